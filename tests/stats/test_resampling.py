import numpy as np
import pytest
from scipy.stats import binomtest, fisher_exact

from mteval.stats.resampling import bootstrap_sums, rate_test, sign_test, subset_sums


def sums(method, statistics, draws=2000):
    return np.concatenate(list(method(np.asarray(statistics, float), draws, np.random.default_rng(0))))


@pytest.mark.parametrize("rows", [1, 7, 2048, 5000])
def test_every_bootstrap_draw_picks_as_many_rows_as_there_are(rows):
    assert sums(bootstrap_sums, np.ones((rows, 1)), draws=260).tolist() == [[rows]] * 260


def test_bootstrap_has_the_textbook_mean_and_spread_even_when_rows_are_sorted():
    values = np.arange(5000.0)

    found = sums(bootstrap_sums, values[:, None])

    assert found.mean() == pytest.approx(values.sum(), rel=0.001)
    assert found.std() == pytest.approx(values.std() * len(values) ** 0.5, rel=0.05)


def test_every_subset_is_equally_likely():
    counts = np.bincount(sums(subset_sums, [[1], [2], [4]], draws=8000).astype(int).ravel())

    assert counts == pytest.approx([1000] * 8, rel=0.1)


@pytest.mark.parametrize("method", [subset_sums, bootstrap_sums])
@pytest.mark.parametrize("neighbour", [0.1, 2**40 + 1])
def test_a_column_sums_the_same_in_single_precision_as_beside_one_that_needs_double(method, neighbour):
    counts = np.random.default_rng(1).integers(4000, size=(4500, 1))

    together = sums(method, np.hstack([counts, np.full(counts.shape, neighbour)]), draws=50)

    assert np.array_equal(together[:, :1], sums(method, counts, draws=50))


def test_large_counts_are_not_rounded():
    assert sums(bootstrap_sums, [[2**24 + 1]], draws=1).item() == 2**24 + 1


@pytest.mark.parametrize(
    ("against", "in_favour"), [(0, 4), (1, 0), (6, 0), (3, 3), (10, 1), (2, 90), (5100, 4900)]
)
def test_sign_test_is_the_binomial_tail(against, in_favour):
    expected = binomtest(against, against + in_favour, alternative="greater").pvalue

    assert sign_test(against, in_favour) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("counts", [(25, 100, 5, 100), (0, 10, 3, 50), (7, 2000, 0, 900), (40, 40, 39, 40)])
def test_the_test_of_two_rates_is_fishers(counts):
    count, total, other, other_total = counts
    table = [[count, total - count], [other, other_total - other]]

    assert rate_test(*counts) == pytest.approx(fisher_exact(table, alternative="greater").pvalue)
