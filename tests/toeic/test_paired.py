import numpy as np
import pytest

from mteval.corpus.panel import TOEIC
from mteval.errors import InputError
from mteval.toeic.paired_comparison import outcomes_from_marks, place_paired
from scripts.benchmarks.toeic_simulation import world

SCORES = np.array([300.0, 400, 500, 600, 700])


def wins(*counts):
    return (np.arange(10) < np.array(counts)[:, None]).astype(float)


def test_outcomes_follow_the_marks():
    learners = np.array([[0.2, 0.5, 0.52, 0.9, np.nan]])

    np.testing.assert_equal(outcomes_from_marks(np.full(5, 0.5), learners), [[1, 0.5, 0, 0, np.nan]])
    assert outcomes_from_marks(np.full(5, 0.5), learners, tie=0.05)[0, 2] == 0.5


def test_the_score_is_where_the_line_crosses_one_half():
    crossing = place_paired("", wins(8, 7, 6, 5, 4), SCORES, TOEIC)

    assert (crossing.score, crossing.winning_rate) == (600, pytest.approx(0.6))
    assert crossing.low < 600 < crossing.high


@pytest.mark.parametrize("sugaya", [False, True])
def test_a_system_beyond_every_learner_gets_no_score(sugaya):
    falling, perfect, hopeless = (
        place_paired("", outcomes, SCORES, TOEIC, sugaya=sugaya)
        for outcomes in (wins(10, 9, 8, 7, 6), wins(*[10] * 5), wins(*[0] * 5))
    )

    assert (falling.range, falling.score) == ("above", None)
    assert falling.line_score > 700
    assert (perfect.range, perfect.line_score, hopeless.range) == ("above", None, "below")


def test_winning_more_against_better_learners_is_refused():
    with pytest.raises(InputError, match="a win for the system"):
        place_paired("", wins(3, 4, 5, 6, 7), SCORES, TOEIC)


@pytest.mark.parametrize(("sugaya", "asked"), [(False, 1), (False, 0.2), (True, 1)])
def test_the_interval_holds_a_planted_score(sugaya, asked):
    crossings = []
    for seed in range(40):
        made = world(seed, segments=150, second_skill=0, difficulty=0)
        panel = made.panel(22, asked)
        outcomes = outcomes_from_marks(made.answer([520], [0])[0], panel.marks)
        crossings.append(place_paired("", outcomes, panel.scores, TOEIC, sugaya=sugaya))

    assert np.mean([c.low <= 520 <= c.high for c in crossings]) >= 0.9
    assert np.median([c.high - c.low for c in crossings]) < 250


def test_judgments_that_share_no_segment_still_place_a_system():
    outcomes = np.full((5, 50), np.nan)
    for learner, row in enumerate(wins(8, 7, 6, 5, 4)):
        outcomes[learner, 10 * learner : 10 * learner + 10] = row

    assert place_paired("", outcomes, SCORES, TOEIC).score == 600
