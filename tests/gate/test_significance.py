"""Shuffling stops early, but only where going on could not change the verdict."""

import numpy as np
import pytest
from scipy.stats import binom

from mteval.gate import significance
from mteval.gate.significance import pair_up, randomization_test
from mteval.stats.measure import Measure, mean_score

SHARE, LEVEL = 0.02, 1e-4


def paired(*candidates, rows=400):
    """Each candidate loses a point on so many rows and gains one on so many, so its p-value is binomial."""
    sides = [[-1] * lost + [1] * won + [0] * (rows - lost - won) for lost, won in [(0, 0), *candidates]]
    baseline, *others = ({"m": np.column_stack([side, np.ones(rows)])} for side in sides)
    return pair_up([Measure("m", "m", mean_score, span=1)], baseline, others)


def p_values(*candidates):
    return randomization_test(paired(*candidates), SHARE, LEVEL, np.random.default_rng(0))[0][:, 0]


@pytest.mark.parametrize(("lost", "won"), [(50, 50), (60, 40), (66, 34), (72, 28), (11, 0), (16, 0), (95, 5)])
def test_verdict_is_that_of_the_exact_test(lost, won):
    exact, [found] = binom.sf(lost - 1, lost + won, 0.5), p_values((lost, won))

    assert (found <= LEVEL) == (exact <= LEVEL)
    assert exact <= LEVEL or exact / 2 < found < exact * 2


@pytest.mark.parametrize("candidate", [(50, 50), (0, 0), (5, 95), (95, 5)])
def test_plain_case_takes_no_more_shuffles_at_a_lower_level(candidate, monkeypatch):
    asked, sums = [], significance.subset_sums
    monkeypatch.setattr(significance, "subset_sums", lambda s, n, rng: asked.append(n) or sums(s, n, rng))

    p_values(candidate)

    assert asked == [significance.SHUFFLES]


def test_no_candidate_changes_the_result_of_another():
    candidates = [(66, 34), (50, 50), (11, 0), (95, 5)]

    assert p_values(*candidates).tolist() == [p_values(each)[0] for each in candidates]
