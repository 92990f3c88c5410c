"""Small p-values, against exact ones."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from mteval.gate.significance import pair_up, randomization_test
from mteval.metrics.bleu import bleu_score
from mteval.stats.measure import Measure, mean_score

SHARE, LEVEL = 0.02, 1e-4


def paired(*candidates, rows=400):
    """Each candidate loses a point on so many rows and gains one on so many, so its p-value is binomial."""
    sides = [[-1] * lost + [1] * won + [0] * (rows - lost - won) for lost, won in [(0, 0), *candidates]]
    baseline, *others = ({"m": np.column_stack([side, np.ones(rows)])} for side in sides)
    return pair_up([Measure("m", "m", mean_score, span=1)], baseline, others)


def p_values(*candidates):
    return randomization_test(paired(*candidates), SHARE, LEVEL, np.random.default_rng(0))[0][:, 0]


@pytest.mark.parametrize(("lost", "won"), [(50, 50), (66, 34), (72, 28), (11, 0), (16, 0), (95, 5), (10, 1)])
def test_verdict_is_that_of_the_exact_test(lost, won):
    exact, [found] = binom.sf(lost - 1, lost + won, 0.5), p_values((lost, won))

    assert (found <= LEVEL) == (exact <= LEVEL)
    assert exact <= LEVEL or found == pytest.approx(exact, rel=0.35)


def test_small_p_value_of_bleu_is_that_of_all_the_swaps():
    """BLEU is no sum over rows, and one row here outweighs the rest."""
    rng = np.random.default_rng(1)
    lengths = np.array([200, *rng.integers(8, 30, 15)])[:, None]
    totals = lengths - np.arange(4)
    matches = rng.binomial(totals, [0.7, 0.5, 0.3, 0.2])
    fewer = rng.binomial(matches, 0.7)
    fewer[-2:] = matches[-2:] + 1
    old, new = (np.hstack([lengths, lengths, each, totals]) for each in (matches, fewer))
    swapped = np.array(list(product([0, 1], repeat=16))) @ (new - old)
    gains = bleu_score(new.sum(axis=0) - swapped) - bleu_score(old.sum(axis=0) + swapped)
    both = pair_up([Measure("bleu", "", bleu_score, span=100)], {"bleu": old}, [{"bleu": new}])

    found = randomization_test(both, SHARE, LEVEL, rng)[0].item()

    assert found == pytest.approx((gains <= gains[0]).mean(), rel=0.25)


def test_no_candidate_changes_the_result_of_another():
    candidates = [(66, 34), (50, 50), (11, 0), (95, 5)]

    assert p_values(*candidates).tolist() == [p_values(each)[0] for each in candidates]
