"""Differences of corpus scores between a baseline and its candidates, and how far chance explains them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from mteval.errors import InputError, RunError
from mteval.stats.measure import Measure
from mteval.stats.resampling import biased_subset_sums, bootstrap_sums, subset_sums

SHUFFLES = 2000
DRAWS = 1000
SMALLEST_LEVEL = 1e-6
_SPARE_SHUFFLES = 5
"""A fall that this many more shuffles match than twice its level allows is plainly not significant."""
_LEAST_CHANCE = 0.05

ROUNDING = 1e-9
"""Scores closer than this share of their range are equal."""


@dataclass(frozen=True)
class Paired:
    """The statistics of all measures side by side, one row for each unit that is resampled."""

    measures: Sequence[Measure]
    columns: Sequence[slice]
    baseline: np.ndarray
    """(rows, k)"""
    changes: np.ndarray
    """Each candidate less the baseline: (rows, candidates, k)."""

    def scores(self, totals: np.ndarray) -> np.ndarray:
        """(..., k) -> (..., measures)"""
        parts = zip(self.measures, self.columns, strict=True)
        return np.stack([measure.score(totals[..., columns]) for measure, columns in parts], axis=-1)

    def gains(self, deltas: np.ndarray) -> np.ndarray:
        """Differences as shares of each measure's range, positive where better: (..., measures)."""
        return np.asarray(deltas / [m.span if m.higher_is_better else -m.span for m in self.measures])

    @cached_property
    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The baseline's sums, (k,), and the candidates', (candidates, k)."""
        baseline = self.baseline.sum(axis=0)
        return baseline, baseline + self.changes.sum(axis=0)

    def take(self, rows: np.ndarray) -> "Paired":
        return replace(self, baseline=self.baseline[rows], changes=self.changes[rows])

    def only(self, candidate: int, measure: int) -> "Paired":
        """One candidate by one measure, with all the rows that did not change summed into one."""
        columns = self.columns[measure]
        baseline, changes = self.baseline[:, columns], self.changes[:, candidate, None, columns]
        units = np.where(changes.any(axis=(1, 2)), np.arange(len(changes)), -1)
        return Paired([self.measures[measure]], [slice(None)], baseline, changes).merged(units)

    def merged(self, units: np.ndarray | None) -> "Paired":
        """With the rows that share a unit summed into one; `None` leaves each row a unit."""
        if units is None:
            return self
        return replace(self, baseline=unit_sums(self.baseline, units), changes=unit_sums(self.changes, units))


def unit_sums(statistics: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Sum the rows that share a unit, such as a document: (rows, ...) -> (units, ...)."""
    order = np.argsort(units, kind="stable")
    _, starts = np.unique(units[order], return_index=True)
    return np.asarray(np.add.reduceat(statistics[order], starts))


def pair_up(
    measures: Sequence[Measure],
    baseline: Mapping[str, np.ndarray],
    candidates: Sequence[Mapping[str, np.ndarray]],
) -> Paired:
    """Join the measures' statistics. Each side gives them by name, as (segments, k of that measure)."""
    before, *afters = (
        np.hstack([side[m.name] for m in measures], dtype=float) for side in (baseline, *candidates)
    )
    changes = np.stack(afters, axis=1)
    changes -= before[:, None]
    # Every comparison with NaN is false, so it would pass the gate.
    if not np.isfinite(changes).all():
        raise RunError(
            "A metric gave a segment a score that is not a finite number, so nothing can be gated."
        )
    ends = np.cumsum([0, *(baseline[measure.name].shape[1] for measure in measures)]).tolist()
    return Paired(measures, list(map(slice, ends, ends[1:])), before, changes)


def shuffles_for(level: float) -> int:
    """How many shuffles to make: enough that about 20 lie beyond the level, so that luck does not decide."""
    if level < SMALLEST_LEVEL:
        raise InputError(
            f"Each metric would be tested at a level of {level:.1g}, under the limit of {SMALLEST_LEVEL:g}. "
            "Raise `alpha` under [gate], or gate fewer metrics or systems."
        )
    return max(SHUFFLES, math.ceil(20 / level))


def randomization_test(
    paired: Paired, share: float, level: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """One-sided p-values for being worse and for being better, each (candidates, measures).

    If neither side is better, swapping the two translations of any segments makes no difference to the
    distribution of the result. Ties count as extreme, so identical outputs give p = 1.

    Both can be judged at the level `share`. A fall that may reach the lower `level` is tested again.
    """
    shuffles, finest = shuffles_for(share), shuffles_for(level)
    observed = _gains_after(paired, np.zeros((1, paired.changes[0].size)))[0]
    worse, better = np.ones(observed.shape), np.ones(observed.shape)
    for sums in subset_sums(paired.changes.reshape(len(paired.changes), -1), shuffles, rng):
        shuffled = _gains_after(paired, sums)
        worse += (shuffled <= observed + ROUNDING).sum(axis=0)
        better += (shuffled >= observed - ROUNDING).sum(axis=0)
    p_worse = worse / (shuffles + 1)
    if finest > shuffles:
        for n, m in np.argwhere(worse <= _SPARE_SHUFFLES + 2 * level * shuffles).tolist():
            p_value = _small_p_value(paired.only(n, m), observed[n, m], level, deepcopy(rng))
            p_worse[n, m] = np.clip(p_value, 1 / (finest + 1), 1)
    return p_worse, better / (shuffles + 1)


def _gains_after(paired: Paired, sums: np.ndarray) -> np.ndarray:
    """The gains after swapping rows whose changes add up to `sums`: (shuffles, candidates, measures)."""
    baseline, candidates = paired.totals
    swapped = sums.reshape(len(sums), *candidates.shape)
    return paired.gains(paired.scores(candidates - swapped) - paired.scores(baseline + swapped))


def _small_p_value(alone: Paired, observed: float, level: float, rng: np.random.Generator) -> float:
    """One fall's p-value by importance sampling, which takes no more shuffles at a lower level.

    The coins lean towards large falls, and each shuffle is weighted by how much likelier fair coins make it.
    The lean does not depend on which side has which translation, and the observed arrangement counts as one
    of the shuffles, so the p-value is valid however well the lean is chosen (Harrison 2012).
    """
    changes, middle = alone.changes[:, 0], (alone.totals[0] + alone.totals[1][0]) / 2
    effects = alone.gains(alone.scores(middle + changes / 2) - alone.scores(middle - changes / 2))[:, 0]
    chances = _leaning_chances(effects, level)
    log_observed = np.log(0.5 / (1 - chances)).sum()
    log_odds = np.log(chances / (1 - chances))
    total = math.exp(min(log_observed, math.log(SHUFFLES)))  # At this limit the p-value is 1 already.
    for sums in biased_subset_sums(np.column_stack([changes, log_odds]), chances, SHUFFLES, rng):
        extreme = _gains_after(alone, sums[:, :-1])[:, 0, 0] <= observed + ROUNDING
        total += np.exp(log_observed - sums[extreme, -1]).sum()
    return total / (SHUFFLES + 1)


def _leaning_chances(effects: np.ndarray, level: float) -> np.ndarray:
    """Each row's chance of a swap, such that a typical shuffle gives a fall that is just significant."""
    z = -NormalDist().inv_cdf(level)
    # This lean is right for many small effects. Where a few are large, the rest must lean further.
    lean = z * effects / (np.linalg.norm(effects) or 1)
    for stretch in 1.2 ** np.arange(25):
        chances: np.ndarray = np.clip((1 + np.tanh(stretch * lean)) / 2, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
        divergence = chances * np.log(2 * chances) + (1 - chances) * np.log(2 * (1 - chances))
        if divergence.sum() >= 0.8 * z**2 / 2:
            break
    return chances


@dataclass(frozen=True)
class Estimates:
    """Scores, and the paired bootstrap's view of their difference. Each is (candidates, measures)."""

    baseline: np.ndarray
    candidate: np.ndarray
    delta: np.ndarray
    low: np.ndarray
    high: np.ndarray
    standard_error: np.ndarray


def estimate(paired: Paired, rng: np.random.Generator) -> Estimates:
    before, after = np.broadcast_arrays(*map(paired.scores, paired.totals))
    deltas = np.concatenate(list(_bootstrap_deltas(paired, rng)))  # (draws, candidates, measures)
    return Estimates(before, after, after - before, *bootstrap_interval(deltas), deltas.std(axis=0, ddof=1))


def bootstrap_interval(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle 95%: (draws, ...) -> (...), (...)."""
    ordered, tail = np.sort(draws, axis=0), round(0.025 * len(draws))
    return ordered[tail - 1], ordered[-tail]


def _bootstrap_deltas(paired: Paired, rng: np.random.Generator) -> Iterator[np.ndarray]:
    together = np.concatenate([paired.baseline[:, None], paired.changes], axis=1)
    for sums in bootstrap_sums(together.reshape(len(together), -1), DRAWS, rng):
        totals = sums.reshape(len(sums), *together.shape[1:])  # (draws, 1 + candidates, k)
        totals[:, 1:] += totals[:, :1]
        scores = paired.scores(totals)
        yield scores[:, 1:] - scores[:, :1]


def segment_losses(paired: Paired, candidate: int) -> np.ndarray:
    """What the candidate would gain by taking back each row of the baseline alone: (rows, measures)."""
    changes, totals = paired.changes[:, candidate], paired.totals[1][candidate]
    return paired.gains(paired.scores(totals - changes) - paired.scores(totals))
