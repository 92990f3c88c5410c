"""TOEIC placement through `mteval run`, on a panel with a planted truth."""

import pytest

import mteval
from mteval.project.runfile import read_header
from mteval.toeic import metric
from tests.project.grounds import notes, reasons
from tests.project.scorers import PANEL, write_panel


def answers(project, right):
    return project.references[:right] + project.output(4)[right:]


@pytest.fixture
def placed(project):
    """A learner with `n` answers right has the score 10 n."""
    panel = write_panel(project, project.references, project.output(4), range(30, 81, 5), points=10)
    project.corpus(project.sources, project.references, settings=panel)
    return project


def test_a_system_that_gives_a_learners_answers_is_placed_as_that_learner(placed):
    placed.system(answers(placed, 55))

    placement = placed.run()[1]["toeic"]

    assert (placement["range"], placement["score"], placement["simulated"]) == ("inside", 550, True)


def test_a_system_that_returns_the_references_is_above_the_panel_and_can_still_regress(placed):
    placed.write("mteval.toml", '[gate]\nmetrics = ["toeic"]')
    placed.system(placed.references)
    placed.release()
    placed.system(answers(placed, 88))

    code, run = placed.run()

    assert (run["toeic"]["range"], run["toeic"]["score"]) == ("above", None)
    assert (code, run["comparison"]["metrics"]["toeic"]["delta"]) == (1, pytest.approx(-0.12))
    change = reasons(run)["toeic.points"]["figures"]
    assert (change["delta"], change["extrapolated"], change["simulated"]) == (pytest.approx(-120), True, True)
    assert change["low"] < -120 < change["high"] < 0
    assert list(reasons(run)) == ["toeic.points"]
    assert run["reasons"][0].startswith(f"TOEIC fell by 120 points ({-change['high']:.0f} to ")


def test_a_gain_is_noted_in_points_and_a_broken_output_has_none(placed):
    placed.system(answers(placed, 55))
    placed.release()

    placed.system(answers(placed, 75))
    better = placed.run()[1]
    placed.system([*[""] * 55, *placed.references[55:]])
    broken = placed.run()[1]

    assert notes(better)["toeic.points"]["figures"]["delta"] == pytest.approx(200)
    assert "toeic.points" not in {*notes(broken), *reasons(broken)}


@pytest.mark.parametrize(("right", "code"), [(10, 1), (55, 1), (60, 0), (100, 0)])
def test_min_toeic_fails_a_lower_placement_or_one_below_the_panel(placed, right, code):
    placed.write("mteval.toml", "[gate]\nmin_toeic = 600")
    placed.system(answers(placed, right))

    exit_code, run = placed.run()

    assert (exit_code, list(reasons(run))) == (code, ["toeic.floor-missed"] * code)


def test_above_the_panel_min_toeic_is_held_against_the_bound(placed):
    placed.system(answers(placed, 85))
    bound = placed.run()[1]["toeic"]["at_least"]

    def outcome(floor):
        placed.write("mteval.toml", f"[gate]\nmin_toeic = {floor}")
        code, run = placed.run()
        return code, list(reasons(run))

    assert 700 <= bound <= 800
    assert (outcome(bound), outcome(bound + 5)) == ((0, []), (1, ["toeic.floor-missed"]))


def test_a_mostly_empty_output_misses_any_floor_even_with_the_checks_off(placed):
    placed.write("mteval.toml", '[gate]\nmin_toeic = 10\n[checks]\noff = ["all"]')
    placed.system([*[""] * 55, *placed.references[55:]])

    code, run = placed.run()

    assert (code, run["toeic"]["no_score"], run["toeic"]["faulty"]) == (1, "broken", 0.55)


def test_min_toeic_on_another_exams_scale_is_noted_as_unchecked(placed):
    exam = 'exam = { name = "Entrance", low = 0, high = 2000, step = 1 }'
    placed.corpus(placed.sources, placed.references, settings=f'{PANEL}method = "all"\n{exam}')
    placed.write("mteval.toml", "[gate]\nmin_toeic = 600")

    code, run = placed.run()

    assert (code, notes(run)["toeic.floor-other-exam"]["figures"]) == (0, {"exam": "Entrance"})


def test_a_panel_is_calibrated_again_only_when_it_changes(placed, monkeypatch):
    calls, calibrate = [], metric.calibrate_panel
    monkeypatch.setattr(metric, "calibrate_panel", lambda *given: calls.append(1) or calibrate(*given))
    placed.system(answers(placed, 55))

    assert placed.run()[1]["toeic"] == placed.run()[1]["toeic"]
    assert len(calls) == 1
    placed.write(
        "corpora/c/learners.csv", ["learner,score", *(f"L{n},{10 * n + 100}" for n in range(30, 81, 5))]
    )
    assert placed.run()[1]["toeic"]["score"] == 650


def test_learners_points_are_in_the_stored_run_but_in_neither_the_log_nor_the_baseline(placed):
    run = placed.run()[1]
    placed("promote")

    stored, pinned = (read_header(placed.root / path) for path in (run["path"], "baselines/s/c.jsonl"))

    assert [score for _, score, _ in stored.toeic.scale.points] == list(range(300, 801, 50))
    assert (run["toeic"]["scale"]["points"], pinned.toeic.scale.points) == ([], [])


def test_a_committed_short_scale_needs_no_answers_and_only_its_segments(placed):
    placed(
        "toeic",
        "calibrate",
        "corpora/c",
        "--method",
        "auto",
        "--length",
        25,
        "--output",
        "corpora/c/scale.json",
    )
    (placed.root / "corpora/c/answers.csv").unlink()
    placed.corpus(placed.sources, placed.references, settings='scale = "scale.json"\nselected_only = true')
    placed.system(answers(placed, 55))

    run = placed.run()[1]

    assert (run["translated"], run["toeic"]["segments"]) == (25, 25)
    assert run["toeic"]["score"] == pytest.approx(550, abs=30)


@pytest.mark.parametrize("at", [0, 20])
def test_a_line_inserted_under_the_panels_answers_is_refused_and_one_at_the_end_is_not(placed, at):
    references = [f"north{n} river{n} table{n} green{n} is open" for n in range(100)]
    rows = [
        f"L{n},{row + 1},{text if row < n else text.replace('open', 'shut')}"
        for n in range(30, 81, 5)
        for row, text in enumerate(references)
    ]
    placed.write("corpora/c/answers.csv", ["learner,segment,translation", *rows])

    def run_with_a_line_at(row):
        sources, texts = ([*lines[:row], "new", *lines[row:]] for lines in (placed.sources, references))
        placed.corpus(sources, texts, settings=PANEL)
        placed.system(texts)
        return placed("run")

    assert run_with_a_line_at(100).code == 0
    placed("toeic", "calibrate", "corpora/c", "--output", "corpora/c/scale.json")

    results = [
        run_with_a_line_at(at),
        placed("toeic", "place", "corpora/c/scale.json", "--answers", "corpora/c/answers.csv"),
    ]

    for refused in results:
        assert refused.code == 2
        assert f"segment `{at + 1}` read like translations of segment `{at + 2}`" in refused.stderr


def test_a_run_that_is_compared_again_without_its_scale_shows_no_old_placement(placed):
    placed.system(answers(placed, 55))
    placed.release()
    placed.corpus(placed.sources, placed.references)

    [again] = mteval.compare_runs(["20"], placed.root).runs

    assert (again.header.verdict.status, again.header.toeic) == ("pass", None)
