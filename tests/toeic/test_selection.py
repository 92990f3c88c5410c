import numpy as np
import pytest

from mteval.corpus.panel import SelectionSettings
from mteval.stats.fitting import fit_line
from mteval.toeic.selection import SELECTORS, descended_weights, remaining_after_removal, select
from scripts.benchmarks.toeic_simulation import world

SCORES = np.array([300.0, 400, 500, 600])
# Segments: everyone right; rising; falling; one learner right; no one right.
MARKS = np.array([[1.0, 0, 1, 0, 0], [1, 0, 1, 0, 0], [1, 1, 0, 1, 0], [1, 1, 0, 0, 0]])


def chosen(marks, scores, **settings):
    return np.flatnonzero(select(marks, scores, SelectionSettings(**settings)).weights).tolist()


def test_classical_methods_on_a_panel_worked_by_hand():
    assert chosen(MARKS, SCORES, method="all") == [0, 1, 2, 3, 4]
    assert chosen(MARKS, SCORES, method="discrimination") == [1]
    assert chosen(MARKS, SCORES, method="discrimination", length=2) == [1, 3]
    assert chosen(MARKS, SCORES, method="half-correct") == [1, 2]
    assert chosen(MARKS[:, [0, 3]], SCORES, method="half-correct") == [1]


def test_discrimination_keeps_all_and_says_so_when_nothing_qualifies():
    selection = select(MARKS[:, 1:4] / 4, SCORES, SelectionSettings(method="discrimination"))

    assert selection.kept_all
    assert selection.weights == pytest.approx([1 / 3] * 3)
    assert chosen(MARKS / 4, SCORES, method="discrimination", min_discrimination=0.25) == [1]


def test_random_is_a_seeded_quarter():
    panel = world(0, segments=40).panel(10)
    first, again, other = (
        chosen(panel.marks, panel.scores, method="random", seed=seed) for seed in (0, 0, 1)
    )

    assert len(first) == 10
    assert first == again != other


@pytest.mark.parametrize("method", sorted(set(SELECTORS) - {"all"}))
def test_a_short_test_has_exactly_its_length_and_no_segment_that_tells_nothing(method):
    panel = world(0).panel(22)
    kept = chosen(panel.marks, panel.scores, method=method, length=25)

    assert len(kept) == 25
    assert method == "random" or np.ptp(panel.marks[:, kept], axis=0).all()


def test_climbing_the_correlation_takes_the_same_steps_as_descending_the_error():
    panel = world(1, segments=25, difficulty=0).panel(30)

    def r(weights):
        return np.corrcoef(panel.marks @ weights, panel.scores)[0, 1]

    weights = np.ones(25)
    while True:
        gradient = np.array([r(weights + nudge) - r(weights - nudge) for nudge in 1e-5 * np.eye(25)])
        following = weights + 0.1 * gradient / np.linalg.norm(gradient)
        if r(following) <= r(weights):
            break
        weights = following

    assert np.ptp(weights) > 1
    assert descended_weights(panel.marks, panel.scores) == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize("method", ["min-error", "max-correlation"])
@pytest.mark.parametrize(("worth", "weight", "kept"), [(80, 0.512, [0, 1]), (100, 0.419, [0])])
def test_the_papers_methods_keep_a_segment_whose_weight_ends_at_one_half_or_more(method, worth, weight, kept):
    """Two uncorrelated segments are worth `worth` and 30 points, so the best weights point that way.

    Each step of 0.1 is at right angles to the weights. From (1, 1) at 45 degrees, it turns them by 4.0
    degrees and adds 0.01 to their squared length. The nearest to atan(30/80) = 20.6 is step 6, at 20.9,
    where the second weight is sqrt(2.06) sin 20.9 = 0.512. The nearest to atan(30/100) = 16.7 is step 7,
    where it is sqrt(2.07) sin 16.9 = 0.419.
    """
    marks = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    scores = 400 + marks @ [worth, 30]

    assert descended_weights(marks, scores)[1] == pytest.approx(weight, abs=0.002)
    assert chosen(marks, scores, method=method) == kept


def test_sugayas_search_equals_trying_every_removal_against_the_inverted_line():
    rng = np.random.default_rng(0)
    scores = rng.uniform(300, 800, 15)
    marks = scores[:, None] / 1600 + rng.random((15, 30)) / 2
    line = fit_line(scores, marks.mean(axis=1))

    def error(kept):
        return ((scores - (marks[:, sorted(kept)].mean(axis=1) - line.intercept) / line.slope) ** 2).sum()

    kept = set(range(30))
    while error(best := min((kept - {segment} for segment in kept), key=error)) < error(kept):
        kept = best

    assert len(kept) < 30
    assert set(np.flatnonzero(remaining_after_removal(marks, scores, None))) == kept


def test_auto_weighs_the_segments_that_follow_the_score_over_those_of_another_skill():
    rng = np.random.default_rng(0)
    ability, other = rng.random((2, 80, 1))
    marks = np.hstack([rng.random((80, 30)) < ability, rng.random((80, 30)) < other]).astype(float)
    scores = 300 + 500 * ability[:, 0]

    assert select(marks, scores, SelectionSettings()).weights[:30].sum() > 0.85
    assert max(chosen(marks, scores, length=15)) < 30


def test_a_short_test_prefers_a_new_segment_to_a_copy_of_its_best():
    rng = np.random.default_rng(0)
    level = rng.normal(size=400)
    best, weaker = (0.5 + 0.05 * (level + noise * rng.normal(size=400)) for noise in (1, 1.2))
    marks = np.stack([best, best, weaker], axis=1)

    chosen = select(marks, 500 + 100 * level, SelectionSettings(length=2))

    assert chosen.weights.tolist() == [0.5, 0, 0.5]
