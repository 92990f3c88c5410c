"""Living with the checks: sets with no references, waivers, known failures and budgets."""

import pytest

import mteval
from tests.projects import sentences


def with_lines(project, text, rows, lines=None):
    lines = lines or project.output(1)
    project.system([text.format(line) if row in rows else line for row, line in enumerate(lines)])


def remarks(run, kind, among="notes"):
    return [remark for remark in run["grounds"][among] if remark["kind"] == kind]


def segments(run, kind, among="notes"):
    return [segment for remark in remarks(run, kind, among) for segment in remark.get("segments", ())]


def without_references(project, sources, settings=""):
    project.write("corpora/c/corpus.toml", f'pair = "ja-en"\nsource = "s"\n{settings}')
    project.write("corpora/c/s", sources)


@pytest.fixture
def project(project):
    """With sources that hold no number, so that only the planted faults are found."""
    kana = "かきくけこさしすせそ"
    project.sources = [f"これは{a}{b}という名前の町についての文です。" for a in kana for b in kana]
    project.corpus(project.sources, project.references)
    return project


def test_a_set_with_no_references_is_gated_on_checks(project):
    without_references(project, project.sources)
    project.release()
    assert project.run()[1]["verdict"] == "pass"
    with_lines(project, "", [4])

    code, run = project.run()

    assert (code, run["scores"], run["comparison"]["metrics"], run["findings"]["empty"]) == (1, {}, {}, 1)
    assert segments(run, "gate.broken", "reasons") == ["5"]
    assert [project(*command).code for command in (["report"], ["export", "segments"], ["check"])] == [
        0,
        0,
        0,
    ]


def test_losing_all_references_does_not_quietly_end_the_gate_on_metrics(project):
    project.release()
    without_references(project, project.sources)
    project.system(project.output(4))

    assert project.run()[1]["verdict"] == "error"


def test_plain_files_and_lists_need_no_references(project):
    old, new = project.output(1), ["", *project.output(1)[1:]]
    files = [
        project.write(name, lines) for name, lines in (("src", project.sources), ("old", old), ("new", new))
    ]

    compared = project("compare", "--pair", "ja-en", "--source", *files, "--json")
    linted = project("lint", "--pair", "ja-en", "--source", *files, "--json")

    assert (compared.code, linted.code) == (1, 1)
    assert [(f["segment"], f["kind"]) for f in compared.json["comparisons"][0]["broken"]] == [("1", "empty")]
    assert [
        [(f["segment"], f["kind"], f["strict"]) for f in s["findings"] if f["strict"]]
        for s in linted.json["systems"]
    ] == [[], [("1", "empty", True)]]
    assert mteval.compare(old, new, None, "ja-en", project.sources).regressed
    assert not mteval.compare(old, new, None, "ja-en", project.sources, off=["empty"]).regressed
    assert [f.segment for f in mteval.lint(new, project.sources, "ja-en") if f.strict] == ["1"]
    assert project("lint", "--pair", "ja-en", "--source", *files[:2]).code == 0
    assert project("lint", "--pair", "ja-en", "--source", *files, "--off", "emtpy").code == 2


def test_a_segment_that_the_baseline_lacks_fails_only_a_strict_kind(project):
    project.release()
    more = sentences(108)[100:]
    project.corpus(
        [*project.sources, *(f"あれは{k}という新しい村についての文です。" for k in "たちつてとはひふ")],
        [*project.references, *more],
    )

    with_lines(project, "&quot;{}", range(100, 108), [*project.output(1), *more])
    assert project.run()[0] == 0
    with_lines(project, "", [107], [*project.output(1), *more])
    assert segments(project.run()[1], "gate.broken", "reasons") == ["108"]


@pytest.mark.parametrize(("escaped", "verdict"), [(6, "pass"), (25, "regressed")])
def test_sampled_traffic_needs_no_overlap_and_is_held_to_the_baselines_rates(project, escaped, verdict):
    without_references(project, project.sources, "changes_nightly = true")
    with_lines(project, "&quot;{}", range(5))
    project.release()
    project.write("corpora/c/s", [source.replace("町", "駅") for source in project.sources])
    with_lines(project, "&quot;{}", range(50, 50 + escaped))

    _, run = project.run()

    assert (run["verdict"], run["comparison"]["breakage"]["escaped"]["broken"]) == (verdict, escaped)


@pytest.fixture
def waived(project):
    project.release()
    with_lines(project, "", [4, 9])
    project.failed = project.run()[1]["id"]
    assert (
        project("accept", project.failed, "--segment", "5", "10", "--reason", "=left blank on purpose").code
        == 0
    )
    return project


def test_a_waiver_lets_its_finding_pass_and_stays_in_sight(waived):
    code, run = waived.run()

    assert (code, run["comparison"]["broken"], segments(run, "project.waived")) == (0, [], ["5", "10"])
    assert remarks(run, "project.waived")[0]["figures"]["reason"] == "=left blank on purpose"
    assert "left blank on purpose" in (waived.root / "results/report.html").read_text("utf-8")
    assert waived("compare", waived.failed).code == 0


def test_a_waiver_covers_only_its_segment_kind_and_system(waived):
    with_lines(waived, "", [4, 9, 11])
    assert segments(waived.run()[1], "gate.broken", "reasons") == ["12"]

    waived.system(
        ["" if row == 4 else line for row, line in enumerate(waived.output(1))], "t", 'baseline = "s"'
    )
    assert waived.run("--system", "t")[0] == 1


def test_a_waiver_does_not_cover_another_fault_of_its_kind_in_its_segment(project):
    project.corpus(
        ["{name}さんに{count}件の通知です。", *project.sources[1:]],
        ["{name} has {count} notices.", *project.references[1:]],
    )
    with_lines(project, "{{name}} has {{count}} notices.", [0])
    project.release()
    with_lines(project, "You have {{count}} notices.", [0])
    assert project("accept", project.run()[1]["id"], "--segment", "1", "--reason", "shorter").code == 0

    with_lines(project, "There are {{count}} notices.", [0])
    assert project.run()[0] == 0

    with_lines(project, "You have some notices.", [0])
    code, run = project.run()
    assert (code, [finding["expected"] for finding in run["comparison"]["broken"]]) == (1, ["{count}"])

    assert project("accept", run["id"], "--segment", "1", "--reason", "shorter still").code == 0
    assert project.run()[0] == 0


def test_a_waiver_survives_reordering_and_a_new_baseline(waived):
    waived.system(waived.output(1))
    waived.release()
    waived.corpus(waived.sources[::-1], waived.references[::-1])
    with_lines(waived, "", [95, 90], waived.output(1)[::-1])

    code, run = waived.run()

    assert (code, sorted(segments(run, "project.waived"))) == (0, ["91", "96"])


def test_a_waiver_lapses_with_its_source_and_an_idle_one_is_pointed_out(waived):
    waived.corpus(
        [*waived.sources[:4], "あちらの文は書き直されて別の話になりました。", *waived.sources[5:]],
        waived.references,
    )
    with_lines(waived, "", [4])

    code, run = waived.run()

    assert (code, segments(run, "project.waiver-lapsed"), segments(run, "project.waiver-idle")) == (
        1,
        ["5"],
        ["10"],
    )


@pytest.mark.parametrize(("old", "new"), [("empty", "emtpy"), ("'=left blank on purpose", "")])
def test_a_bad_waiver_is_refused_with_its_row_before_anything_runs(waived, old, new):
    path = waived.root / "waivers.csv"
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")

    result = waived("run")

    assert (result.code, "waivers.csv, row 2" in result.stderr, len(mteval.history(waived.root).runs)) == (
        2,
        True,
        2,
    )


@pytest.mark.parametrize(
    "arguments", [["--segment", "6"], ["--segment", "500"], ["--segment", "5", "--kind", "url"]]
)
def test_only_a_finding_can_be_waived(waived, arguments):
    before = (waived.root / "waivers.csv").read_bytes()

    assert waived("accept", waived.failed, *arguments, "--reason", "why").code == 2
    assert (waived.root / "waivers.csv").read_bytes() == before


def test_a_verdict_tells_new_failures_from_known_ones_even_when_lines_move(project):
    project.release()
    with_lines(project, "", [4])
    _, first = project.run()
    project.corpus(project.sources[1:], project.references[1:])
    with_lines(project, "", [3, 50], project.output(1)[1:])

    _, run = project.run()

    assert (segments(run, "project.known"), segments(run, "project.new")) == (["4"], ["51"])
    assert remarks(run, "project.known")[0]["figures"]["since"] == first["time"][:10]


@pytest.mark.parametrize(
    ("nights", "budget"),
    [([[1], [7, 8], [], [20], [30]], 4), ([[1]] * 5, None), ([[1], [7], [9], [20], range(30, 40)], None)],
)
def test_a_budget_is_suggested_only_for_a_kind_that_comes_and_goes_as_usual(project, nights, budget):
    project.release()
    for rows in nights:
        with_lines(project, "", rows)
        _, run = project.run()

    # One line a night on average: Poisson's 99th percentile is 4.
    assert [note["figures"]["budget"] for note in remarks(run, "project.budget")] == (
        [budget] if budget else []
    )
    if budget:
        project.write("mteval.toml", f"[gate]\nmax_new = {{ empty = {budget} }}")
        assert project.run()[0] == 0
