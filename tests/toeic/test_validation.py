import numpy as np
import pytest

from mteval.corpus.panel import TOEIC, SelectionSettings
from mteval.toeic.selection import SELECTORS, Selection
from mteval.toeic.validation import (
    folds,
    guessing_error,
    held_out,
    paper_candidates,
    plain_marks,
    summarise,
)
from scripts.benchmarks.toeic_simulation import world


def error(marks, scores, method, protocol="nested"):
    return np.abs(held_out(marks, scores, SelectionSettings(method=method), protocol).residuals).mean()


def test_without_selection_the_residuals_are_the_textbooks_press_residuals():
    panel = world(0).panel(22)
    design = np.stack([np.ones(22), panel.marks.mean(axis=1)], axis=1)
    hat = design @ np.linalg.pinv(design)

    residuals = held_out(panel.marks, panel.scores, SelectionSettings(method="all")).residuals

    assert residuals == pytest.approx((panel.scores - hat @ panel.scores) / (1 - np.diag(hat)))


@pytest.mark.parametrize("method", SELECTORS)
@pytest.mark.parametrize("asked", [1, 0.5])
def test_a_learners_own_score_has_no_part_in_their_estimate(method, asked):
    panel = world(0, segments=60).panel(12, asked)
    changed = panel.scores + 300 * (np.arange(12) == 3)

    before, after = (
        scores - held_out(panel.marks, scores, SelectionSettings(method=method)).residuals
        for scores in (panel.scores, changed)
    )

    assert after[3] == pytest.approx(before[3])


@pytest.mark.parametrize("method", SELECTORS)
@pytest.mark.parametrize("hole", [0, np.nan])
def test_a_fold_with_no_spread_is_not_refused(method, hole):
    marks = np.zeros((5, 4))
    marks[4], marks[0, 0] = 1, hole

    residuals = held_out(
        marks, np.array([400.0, 400, 400, 400, 800]), SelectionSettings(method=method)
    ).residuals

    assert residuals[4] == pytest.approx(400)
    assert np.isfinite(residuals).all()


def test_on_pure_noise_only_the_fixed_protocol_finds_a_signal():
    rng = np.random.default_rng(0)
    panels = [(rng.integers(2, size=(22, 100)) * 1.0, rng.uniform(255, 745, 22)) for _ in range(10)]
    guess = np.mean([guessing_error(scores) for _, scores in panels])

    assert np.mean([error(*panel, "min-error", "fixed") for panel in panels]) < 0.7 * guess
    for method in SELECTORS:
        assert np.mean([error(*panel, method) for panel in panels]) > 0.95 * guess


def test_auto_beats_no_selection_where_segments_load_on_a_second_skill():
    panels = [world(seed).panel(100) for seed in range(3)]

    assert (
        np.mean([error(p.marks, p.scores, "auto") / error(p.marks, p.scores, "all") for p in panels]) < 0.87
    )


def test_auto_is_no_worse_than_no_selection_on_sparse_panels():
    panels = [world(seed, second_skill=0).panel(25, asked=0.1) for seed in range(8)]

    assert (
        np.mean([error(p.marks, p.scores, "auto") / error(p.marks, p.scores, "all") for p in panels]) < 1.02
    )


def test_above_100_learners_there_are_ten_folds_and_everyone_is_left_out_once():
    assert folds(np.arange(100)).shape == (100, 100)
    assert folds(np.arange(101)).shape == (10, 101)
    assert (folds(np.arange(101)).sum(axis=0) == 1).all()


def test_the_papers_filter_keeps_those_who_beat_everyone_with_a_lower_score():
    marks = np.array([[0.2], [0.5], [0.4], [0.5], [0.6]])

    assert paper_candidates(marks, np.arange(5.0)).tolist() == [True, True, False, False, True]


def test_summary_of_errors_worked_by_hand():
    errors = summarise(np.array([-10.0, 40, 70]), Selection(np.array([0, 0.5, 0.5])), TOEIC)

    assert (errors.mean_error, errors.min_error, errors.max_error, errors.segments) == (40, 10, 70, 2)
    assert (errors.standard_error, errors.within_69) == pytest.approx((30 / 3**0.5, 2 / 3))


@pytest.mark.parametrize("shared", [0, 10])
def test_marks_are_adjusted_when_stronger_learners_were_given_harder_segments(shared):
    rng = np.random.default_rng(0)
    scores = np.linspace(300, 800, 40)
    whole = scores[:, None] / 2000 + np.linspace(0.5, 0, 100) + rng.normal(0, 0.03, (40, 100))
    marks = whole.copy()
    marks[:20, 50 + shared :] = marks[20:, :50] = np.nan

    assert np.corrcoef(np.nanmean(marks, axis=1), scores)[0, 1] < 0
    assert plain_marks(marks, scores) == pytest.approx(whole.mean(axis=1), abs=0.02)
