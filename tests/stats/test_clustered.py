import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from mteval.stats.clustered import Cells, accuracy, accuracy_interval, contrast


def grid(right, asked=4, system=None):
    """Cells from a table of readers by passages."""
    right = np.array(right)
    reader, passage = np.indices(right.shape).reshape(2, -1)
    systems = np.zeros_like(reader) if system is None else system(reader, passage)
    return Cells(reader, passage, systems, right.ravel(), np.full(right.size, asked))


def latin(reader, passage):
    return (reader + passage) % 2


def test_when_only_passages_differ_the_error_is_that_of_their_mean():
    passages = [0, 1, 3, 4, 4, 2]

    estimate = accuracy(grid([passages] * 30), 0)

    assert (estimate.value, estimate.freedom) == (pytest.approx(14 / 24), 5)
    assert estimate.error == pytest.approx(stats.sem(np.array(passages) / 4))


def test_the_two_way_variance_of_a_case_worked_by_hand():
    # Influences are -1/8, 0, 0 and 1/8: 1/16 by reader, 1/16 by passage, and 1/24 by cell.
    assert accuracy(grid([[0, 2], [2, 4]]), 0).error ** 2 == pytest.approx(1 / 16 + 1 / 16 - 1 / 24)


def test_a_negative_two_way_variance_gives_way_to_that_of_independent_answers():
    chequered = np.indices((6, 6)).sum(axis=0) % 2 * 4

    assert accuracy(grid(chequered), 0).error == pytest.approx(np.sqrt(0.25 / 144))


def test_a_perfect_accuracy_is_less_sure_than_independent_answers_would_make_it():
    low, high = accuracy_interval(accuracy(grid(np.full((10, 6), 4)), 0))

    assert high == 1
    assert 0.8 < low < stats.binomtest(240, 240).proportion_ci().low
    assert accuracy_interval(accuracy(grid(np.zeros((10, 6))), 0)) == pytest.approx((0, 1 - low))


def test_one_wrong_answer_does_not_raise_the_lower_bound():
    perfect = np.full((10, 6), 4)
    slip = perfect.copy()
    slip[0, 0] = 3

    lows = [accuracy_interval(accuracy(grid(right), 0))[0] for right in (slip, perfect)]

    assert lows[0] <= lows[1] + 1e-12


def test_one_passage_bounds_nothing():
    cells = grid([[4]] * 10 + [[0]] * 10, system=lambda reader, _: reader // 10)

    assert accuracy_interval(accuracy(cells, 0)) == (0, 1)
    assert contrast(cells, 0, 1).p_value is None


def test_all_right_against_all_wrong_is_significant_only_with_enough_clusters():
    def p_value(size):
        return contrast(grid(np.indices((size, size)).sum(axis=0) % 2 * 4, system=latin), 0, 1).p_value

    assert p_value(2) > 0.05 > p_value(12)


def test_with_a_reader_for_each_cell_a_difference_is_the_paired_t_test_over_passages():
    a, b = np.array([90, 20, 60, 75, 40, 85]), np.array([50, 30, 20, 70, 10, 45])
    cells = Cells(
        np.arange(12), np.tile(np.arange(6), 2), np.repeat([0, 1], 6), np.r_[a, b], np.full(12, 100)
    )

    assert contrast(cells, 0, 1).p_value == pytest.approx(stats.ttest_rel(a, b).pvalue)


@given(arrays(int, st.tuples(st.integers(2, 6), st.integers(1, 6)), elements=st.integers(0, 4)))
def test_any_answers_give_an_interval_of_some_width_around_the_estimate(right):
    cells = grid(right, system=latin)
    estimate, gap = accuracy(cells, 0), contrast(cells, 0, 1)
    low, high = accuracy_interval(estimate)

    assert 0 <= low <= estimate.value <= high <= 1
    assert low < high
    assert gap.margin > 0
    assert gap.p_value == pytest.approx(contrast(cells, 1, 0).p_value)
    assert (gap.p_value is not None and gap.p_value < 0.05) == (abs(gap.value) > gap.margin)


def test_intervals_cover_when_a_few_passages_hold_most_of_the_questions():
    rng = np.random.default_rng(0)
    reader, passage = np.indices((40, 12)).reshape(2, -1)
    asked, covered = np.where(passage < 2, 20, 2), []
    for _ in range(400):
        right = rng.binomial(asked, rng.beta(5, 5, (12, 2))[passage, latin(reader, passage)])
        cells = Cells(reader, passage, latin(reader, passage), right, asked)
        low, high = accuracy_interval(accuracy(cells, 0))
        covered.append((low <= 0.5 <= high, contrast(cells, 0, 1).p_value > 0.05))

    assert np.mean(covered, axis=0).min() >= 0.92
