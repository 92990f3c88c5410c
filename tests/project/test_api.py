"""A project's workflows from Python: each takes the project's folder, and returns data."""

import pytest
import sacrebleu

import mteval
from mteval.io.tables import read_table


@pytest.fixture
def released(project):
    mteval.run(project.root, label="v1")
    mteval.promote(project.root)
    return project


@pytest.fixture
def regressed(released):
    """Tonight's run."""
    released.system(released.output(3))
    return mteval.run(released.root).runs[0]


def kinds(remarks):
    return [remark.kind for remark in remarks]


def test_run_scores_stores_and_reports_without_printing(project, capsys):
    job = mteval.run(str(project.root / "corpora"), label="v1")

    [run], [path] = job.runs, job.paths
    expected = sacrebleu.corpus_chrf(project.output(1), [project.references]).score
    assert (job.exit_code, run.header.verdict.status, run.header.label) == (0, "ungated", "v1")
    assert run.header.scores["chrf"].score == pytest.approx(expected)
    assert [line.hypothesis for line in run.segments] == project.output(1)
    assert (path.stem, path.is_file(), job.report.is_file()) == (run.header.id, True, True)
    assert capsys.readouterr() == ("", "")


def test_a_baseline_is_required_by_the_argument_and_not_by_the_environment(project, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert mteval.run(project.root).exit_code == 0

    job = mteval.run(project.root, require_baseline=True)

    assert (job.exit_code, kinds(job.runs[0].header.verdict.reasons)) == (2, ["project.baseline-required"])
    assert [pinned.header.id for pinned in mteval.promote(project.root)] == [job.runs[0].header.id]


def test_a_failing_system_is_a_result_and_bad_settings_are_an_exception(project):
    project.write("systems/a.toml", 'adapter = "command"\npair = "ja-en"\ncommand = ["false"]')

    job = mteval.run(project.root)

    assert (job.exit_code, [run.header.verdict.status for run in job.runs]) == (3, ["error", "ungated"])
    assert mteval.run(project.root, systems=["s"], corpora=["c"]).exit_code == 0
    with pytest.raises(mteval.InputError, match="`z`"):
        mteval.run(project.root, systems=["z"])


def test_promote_pins_a_regression_only_with_consent(released, regressed):
    with pytest.raises(mteval.InputError, match=regressed.header.id):
        mteval.promote(released.root)

    [pinned] = mteval.promote(released.root, [regressed.header.id], accept_regression=True)

    assert (pinned.header.id, pinned.path) == (regressed.header.id, released.root / "baselines/s/c.jsonl")
    assert mteval.run(released.root).runs[0].header.verdict.status == "pass"


def test_promote_pins_nothing_if_one_run_is_unfit(released, regressed):
    released.system(released.output(1), "a")
    mteval.run(released.root, systems=["a"])

    with pytest.raises(mteval.InputError, match=regressed.header.id):
        mteval.promote(released.root)

    assert not (released.root / "baselines/a").exists()


def test_history_gives_the_headers_that_run_gave_oldest_first(released, regressed):
    listing = mteval.history(released.root)

    first, last = listing.runs
    assert (first.label, listing.baselines, listing.unreadable) == ("v1", [first.id], [])
    assert last == regressed.header
    assert mteval.history(released.root, systems=["s"], last=1).runs == [last]


def test_check_and_preview_store_no_run(project):
    trials, [plan] = mteval.check(project.root), mteval.preview(project.root)

    [trial] = trials.systems
    assert (trials.exit_code, trial.status, trial.translation) == (0, "ok", project.output(1)[0])
    assert (plan.system, plan.corpus, plan.segments, plan.reused) == ("s", "c", 100, 0)
    assert plan.characters == sum(map(len, project.sources))
    assert mteval.history(project.root).runs == []


def test_check_finds_a_damaged_baseline(released):
    released.write("baselines/s/c.jsonl", "<<<<<<< HEAD")

    trials = mteval.check(released.root)

    assert (trials.exit_code, trials.systems[0].status) == (2, "invalid")


def test_write_report_takes_the_latest_run_or_those_named(released, regressed, tmp_path):
    first = mteval.history(released.root).runs[0]

    latest = mteval.write_report(released.root)
    named = mteval.write_report(released.root, [first.id], output=tmp_path / "old.html")

    assert (latest.runs, latest.path) == ([regressed], released.root / "results/report.html")
    assert [run.header for run in named.runs] == [first]
    assert first.id in (tmp_path / "old.html").read_text("utf-8")


def test_export_writes_a_row_for_each_run_or_segment(released, regressed, tmp_path):
    runs = mteval.export("runs", released.root)
    segments = mteval.export("segments", released.root, output=tmp_path / "segments.tsv")

    assert (runs.rows, segments.rows, segments.withheld) == (2, 100, [])
    assert list(read_table(runs.path, ("verdict",), keep_extra=True).text("verdict")) == [
        "ungated",
        "regressed",
    ]
    table = read_table(segments.path, ("hypothesis", "baseline"), keep_extra=True)
    assert (list(table.text("hypothesis")), list(table.text("baseline"))) == (
        released.output(3),
        released.output(1),
    )


def test_stored_runs_and_plain_files_get_the_figures_of_the_nightly_run(released, regressed):
    old, reference = released.write("old.txt", released.output(1)), released.root / "corpora/c/r"
    first = mteval.history(released.root).runs[0].id

    found = [
        mteval.compare_runs([regressed.header.id], released.root),
        mteval.compare_runs([first, regressed.header.id], released.root),
        mteval.compare_files([old, released.root / "out/s.txt"], [reference], "ja-en"),
    ]

    for comparisons in found:
        [result] = comparisons.results
        assert (comparisons.exit_code, result.verdict) == (1, "regressed")
        assert result.metrics == regressed.header.verdict.comparison.metrics
    assert mteval.compare_runs([regressed.header.id, first], released.root).exit_code == 0
    assert len(mteval.history(released.root).runs) == 2


def test_compare_files_takes_a_projects_gate_and_an_argument_outranks_it(project):
    project.write("mteval.toml", "[gate]\nmax_new = { escaped = 0 }")
    lines = project.output(1)
    files = [project.root / "out/s.txt", project.write("new.txt", [f"&amp; {lines[0]}", *lines[1:]])]

    def code(**settings):
        return mteval.compare_files(files, [project.root / "corpora/c/r"], "ja-en", **settings).exit_code

    assert (code(), code(project=project.root)) == (0, 1)
    assert code(project=project.root, gate={"max_new": {"escaped": 1}}) == 0


def test_explain_words_each_reason_and_shows_the_segments_that_fell(released, regressed):
    explanation, verdict = mteval.explain(regressed), regressed.header.verdict

    assert (explanation.status, explanation.name, explanation.suite) == ("regressed", "s", "c")
    assert explanation.reasons == tuple(map(mteval.sentence, verdict.reasons))
    example, row = explanation.examples[0], int(verdict.comparison.worst[0]) - 1
    assert (example.source, example.old, example.new) == (
        released.sources[row],
        released.output(1)[row],
        released.output(3)[row],
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda root: mteval.run(root, systems="s"), "`systems` takes a list"),
        (lambda root: mteval.history(root, corpora="c"), "`corpora` takes a list"),
        (lambda root: mteval.promote(root, "2"), "`runs` takes a list"),
        (lambda root: mteval.compare_runs("2", root), "`runs` takes a list"),
        (
            lambda root: mteval.score_files(["out.txt"], root / "ref.txt", "ja-en"),
            "`references` takes a list",
        ),
        (lambda root: mteval.export("run", root), "Did you mean `runs`"),
    ],
)
def test_a_wrong_argument_is_named(released, call, message):
    with pytest.raises(mteval.InputError, match=message):
        call(released.root)


@pytest.mark.parametrize("where", ["mteval.toml", "corpora/c/corpus.toml"])
def test_nothing_that_is_returned_holds_withheld_text(released, where):
    released.write(where, "withhold_text = true\n" + (released.root / where).read_text())
    released.system(released.output(3))
    job, root = mteval.run(released.root), released.root
    files = [root / "corpora/c/r", root / "out/s.txt"]

    results = [
        job,
        mteval.explain(job.runs[0]),
        mteval.check(root),
        mteval.history(root),
        mteval.write_report(root),
        mteval.compare_runs([job.paths[0]], root),
        mteval.compare_files(files, files[:1], "ja-en", root / "corpora/c/s", project=root),
        mteval.promote(root, accept_regression=True),
    ]

    assert job.exit_code == 1
    for result in results:
        assert not any(text in repr(result) for text in ("zebra", "番の文", *released.references))
