import json
import shutil

import pytest
import sacrebleu

from tests.project.grounds import notes, reasons


def test_a_run_scores_as_sacrebleu_does_and_is_ungated_until_promoted(project):
    code, run = project.run()

    assert (code, run["status"], run["verdict"], run["comparison"], run["toeic"]) == (
        0,
        "ok",
        "ungated",
        None,
        None,
    )
    expected = sacrebleu.corpus_chrf(project.output(1), [project.references]).score
    assert run["scores"]["chrf"]["score"] == pytest.approx(expected)
    assert (run["translated"], run["reused"]) == (100, 0)


def test_in_ci_a_missing_baseline_fails_unless_the_system_is_not_gated(project, monkeypatch):
    monkeypatch.setenv("CI", "true")

    code, run = project.run()
    assert (code, run["verdict"], list(reasons(run))) == (2, "error", ["project.baseline-required"])
    project.system(project.output(1), settings="gate = false")
    assert project("run").code == 0


def test_an_unchanged_output_passes_on_a_fresh_runner_and_is_called_unchanged(project):
    project.release()
    shutil.rmtree(project.root / "results")
    shutil.rmtree(project.root / ".mteval")

    code, run = project.run()

    assert (code, run["verdict"], run["comparison"]["metrics"]["chrf"]["p_value"]) == (0, "pass", 1)
    assert "project.same-file" in notes(run)


def test_a_regression_exits_1_and_explains_itself_first(project):
    project.release()
    project.system(project.output(3))

    result = project("run")

    assert result.code == 1
    assert result.stdout.startswith("REGRESSED: s on c")
    assert "chrf fell by" in result.stdout
    assert all(label in "".join(result.stdout.splitlines()[:8]) for label in ("source:", "old:", "new:"))
    assert "<failure" in (project.root / "results/junit.xml").read_text()


def test_only_promote_changes_a_baseline_and_a_regression_needs_consent(project):
    project.release()
    project.system(project.output(3))

    assert [project("run").code, project("run").code] == [1, 1]
    refused = project("promote")
    assert (refused.code, "--accept-regression" in refused.stderr) == (2, True)
    assert project("promote", "--accept-regression").code == 0
    assert project("run").code == 0


def test_both_sides_are_scored_with_todays_references(project):
    project.release()
    project.corpus(project.sources, project.output(4))

    code, run = project.run()

    assert (code, run["comparison"]["metrics"]["bleu"]["delta"]) == (0, 0)


def test_a_grown_and_reordered_test_set_stays_gated(project):
    project.release()
    project.corpus(["新しい文。", *project.sources[:0:-1]], ["a new one", *project.references[:0:-1]])
    project.system(["a fresh one", *project.output(1)[:0:-1]])

    code, run = project.run()

    assert (code, run["comparison"]["changed"], run["comparison"]["segments"]) == (0, 0, 99)
    assert (run["baseline"]["added"], run["baseline"]["dropped"]) == (["1"], ["1"])


def test_a_test_set_that_is_mostly_new_is_refused_until_its_run_is_promoted_with_consent(project):
    project.release()
    texts = (project.sources, project.references)
    project.corpus(*([f"new {line}" for line in lines[:11]] + lines[11:] for lines in texts))

    code, run = project.run()

    assert (code, run["verdict"]) == (2, "error")
    assert reasons(run)["gate.little-shared"]["figures"] == {"shared": 89, "tried": 100, "least": 0.9}
    assert project("promote").code == 2
    assert [project("promote", "--accept-regression").code, project("run").code] == [0, 0]


def test_reworded_sources_stay_gated_by_their_references(project):
    project.release()
    project.corpus([f"別の{s}" for s in project.sources[:20]] + project.sources[20:], project.references)
    project.system(project.output(4)[:20] + project.output(1)[20:])

    code, run = project.run()

    assert (code, run["comparison"]["segments"], run["comparison"]["changed"]) == (1, 100, 20)


def test_a_few_blank_references_are_left_out_but_a_fall_cannot_hide_behind_many(project):
    project.release()
    project.corpus(project.sources, [""] * 10 + project.references[10:])
    code, run = project.run()
    assert (code, notes(run)["gate.unreferenced"]["segments"]) == (0, [str(n) for n in range(1, 11)])

    project.corpus(project.sources, [""] * 11 + project.references[11:])
    project.system(project.output(4)[:11] + project.output(1)[11:])

    assert project("run").code == 2


def test_repeated_sources_keep_their_own_translations(project):
    project.corpus(["はい。"] * 100, project.references)
    project.release()

    assert project.run()[1]["comparison"]["changed"] == 0


def test_a_system_can_be_gated_against_another(project):
    project.release()
    project.system(project.output(3), "challenger", 'baseline = "s"')

    code, run = project.run("--system", "challenger")

    assert (code, run["baseline"]["system"]) == (1, "s")


def test_the_level_is_shared_among_all_gated_pairs_whichever_are_run(project):
    project.system(project.output(1), "second")
    project.system(project.output(1), "third", "gate = false")
    project.release()

    level = project.run("--system", "s")[1]["comparison"]["metrics"]["chrf"]["level"]

    assert level == pytest.approx(0.05 / 3 / 2)


def test_a_failure_outranks_a_regression_which_outranks_a_missing_baseline(project, monkeypatch):
    project.release()
    monkeypatch.setenv("CI", "true")
    project.system(project.output(3))
    project.system(project.output(1), "new")
    assert project("run").code == 1

    project.write(
        "systems/crash.toml", 'adapter = "command"\npair = "ja-en"\ncommand = ["{python}", "-c", "1/0"]'
    )
    result = project("run", "--json")

    assert result.code == 3
    assert "ZeroDivisionError" in result.stderr
    assert [(run["system"], run["verdict"], run["status"]) for run in result.json["runs"]] == [
        ("crash", "error", "failed"),
        ("new", "error", "failed"),
        ("s", "regressed", "ok"),
    ]


def test_an_output_one_line_short_is_bad_input(project):
    project.system(project.output(1)[:-1])

    result = project("run")

    assert result.code == 2
    assert "s.txt has 99 lines but the test set has 100" in result.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[: len(text) // 2],
        lambda text: "".join(text.splitlines(keepends=True)[:-1]),
        lambda text: text.replace("zebra", "zebu", 1),
        lambda text: f"<<<<<<< HEAD\n{text}",
        lambda text: text.replace('"format":2', '"format":3'),
    ],
)
def test_a_damaged_or_newer_baseline_is_named_and_never_passes(project, damage):
    project.release()
    path = project.root / "baselines/s/c.jsonl"
    path.write_text(damage(path.read_text("utf-8")), "utf-8")

    result = project("run")

    assert result.code == 2
    assert "c.jsonl" in result.stderr


def test_a_baseline_checked_out_with_windows_line_ends_still_gates(project):
    project.release()
    path = project.root / "baselines/s/c.jsonl"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))

    assert project.run()[1]["verdict"] == "pass"


def test_compare_takes_stored_runs(project):
    good = project.run()[1]["id"]
    project("promote")
    project.system(project.output(3))
    bad = project.run()[1]

    forward = project("compare", good, bad["id"], "--json")

    assert forward.code == 1
    assert forward.json["comparisons"][0]["metrics"] == bad["comparison"]["metrics"]
    assert [project("compare", bad["id"], good).code, project("compare", bad["id"]).code] == [0, 1]


def test_withheld_text_reaches_neither_the_log_nor_the_ci_files(project, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.root / "step.md"))
    project.corpus(project.sources, project.references, settings="withhold_text = true")
    project.release()
    project.system(project.output(3))

    result = project("run")

    files = [project.root / "step.md", *(project.root / "results").glob("*.*")]
    assert (result.code, len(files)) == (1, 4)
    for text in [result.stdout, result.stderr, *(path.read_text("utf-8") for path in files)]:
        assert not any(word in text for word in ("zebra", "番の文", json.dumps("番の文")[1:-1]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mteval.toml", "[gate]\nalpah = 0.1", "Did you mean `alpha`"),
        ("mteval.toml", "[gate]\nmin_toeic = 600", "no corpus has a `scale`"),
        ("mteval.toml", '[gate]\nmetrics = ["chfr"]', "Did you mean `chrf`"),
        (
            "systems/s.toml",
            'adapter = "file"\npair = "ja-en"\npath = "x"\nreusee = true',
            "Did you mean `reuse`",
        ),
        ("systems/s.toml", 'adapter = "flie"\npair = "ja-en"', "Did you mean `file`"),
        (
            "systems/s.toml",
            'adapter = "file"\npair = "de-en"\npath = "x"',
            "no corpus or study for the pair de-en",
        ),
        (
            "systems/s.toml",
            'adapter = "file"\npair = "ja-en"\npath = "x"\ncorpora = ["d"]',
            "`d` is not a ja-en",
        ),
        ("corpora/d/corpsu.toml", 'pair = "ja-en"', "needs either a corpus.toml"),
    ],
)
def test_a_mistake_in_the_settings_stops_the_run_before_it_starts(project, name, content, message):
    project.write(name, content)

    result = project("run")

    assert (result.code, message in result.stderr) == (2, True)
    assert not (project.root / "results").exists()


def test_a_misspelt_baseline_is_refused_and_a_retired_systems_is_not(project):
    project.system(project.output(1), "release")
    project.release()
    (project.root / "systems/release.toml").unlink()

    project.system(project.output(3), settings='baseline = "relaese"')
    result = project("run")
    assert (result.code, "Did you mean `release`" in result.stderr) == (2, True)

    project.system(project.output(3), settings='baseline = "release"')
    assert project("run").code == 1


def test_the_log_and_the_summary_give_the_id_that_promote_takes(project):
    log = project("run").stdout

    [path] = (project.root / "results/runs").iterdir()
    assert path.stem in log
    assert path.stem in (project.root / "results/summary.md").read_text("utf-8")


def test_a_run_that_stops_early_leaves_no_earlier_verdict_for_ci_to_publish(project):
    project.release()
    project.write("corpora/c/r", project.references[1:])

    assert project("run").code == 2
    assert [path.name for path in (project.root / "results").glob("[!.]*")] == ["runs"]


def test_segments_that_failed_in_the_baseline_are_named_as_not_gated(project):
    table = dict(zip(project.sources[2:], project.references[2:], strict=True))
    project.write("engine.py", f"def translate(sources):\n    return map({table}.get, sources)")
    project.write(
        "systems/s.toml", 'adapter = "python"\npair = "ja-en"\ncallable = "engine:translate"\nmax_failed = 2'
    )
    project.release()
    project.system([*project.output(4)[:2], *project.references[2:]])

    code, run = project.run()

    assert code == 0
    assert notes(run)["gate.failed-before"]["segments"] == ["1", "2"]
