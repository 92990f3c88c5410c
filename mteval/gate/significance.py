"""Differences of corpus scores between a baseline and its candidates, and how far chance explains them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from mteval.errors import InputError, RunError
from mteval.stats.measure import Measure
from mteval.stats.resampling import bootstrap_sums, subset_sums

SHUFFLES = 2000
DRAWS = 1000
SMALLEST_LEVEL = 1e-6
_DISCOUNT = 0.8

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
        order = np.argsort(units, kind="stable")
        _, starts = np.unique(units[order], return_index=True)
        baseline, changes = (np.add.reduceat(part[order], starts) for part in (self.baseline, self.changes))
        return replace(self, baseline=baseline, changes=changes)


def pair_up(
    measures: Sequence[Measure],
    baseline: Mapping[str, np.ndarray],
    candidates: Sequence[Mapping[str, np.ndarray]],
) -> Paired:
    """From each side's statistics, by the measure's name: (segments, k of that measure)."""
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
    """Enough that about 20 shuffles lie beyond the level, so that reaching it is not a matter of luck."""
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

    Both can be judged at the level `share`. A fall gets more shuffles while it may reach the lower `level`.
    """
    first, most = shuffles_for(share), shuffles_for(level)
    baseline, candidates = paired.totals()
    observed = paired.gains(paired.scores(candidates) - paired.scores(baseline))
    worse, better, squares = np.ones(observed.shape), np.ones(observed.shape), np.zeros(observed.shape)
    for shuffled in _shuffled_gains(paired, first, rng):
        worse += (shuffled <= observed + ROUNDING).sum(axis=0)
        better += (shuffled >= observed - ROUNDING).sum(axis=0)
        squares += (shuffled**2).sum(axis=0)
    p_worse = worse / (first + 1)
    undecided = (worse <= level * (most + 1)) & (most > first)
    for n, m in np.argwhere(undecided).tolist():
        alone = paired.only(n, m)
        if worse[n, m] == 1 and _chance_bound(alone, observed[n, m], squares[n, m] / first) <= 1 / (most + 1):
            p_worse[n, m] = 1 / (most + 1)
        else:
            p_worse[n, m] = _shuffled_on(alone, observed[n, m], worse[n, m], first, level, deepcopy(rng))
    return p_worse, better / (first + 1)


def _shuffled_gains(paired: Paired, shuffles: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Blocks of (some of the shuffles, candidates, measures)."""
    baseline, candidates = paired.totals()
    for sums in subset_sums(paired.changes.reshape(len(paired.changes), -1), shuffles, rng):
        swapped = sums.reshape(len(sums), *candidates.shape)  # (shuffles, candidates, k)
        yield paired.gains(paired.scores(candidates - swapped) - paired.scores(baseline + swapped))


def _shuffled_on(
    alone: Paired, observed: float, extreme: float, done: int, level: float, rng: np.random.Generator
) -> float:
    """The p-value of one fall, stopping once it cannot reach `level` (after Besag and Clifford 1991)."""
    most = shuffles_for(level)
    for shuffled in _shuffled_gains(alone, most - done, rng):
        extreme += int((shuffled <= observed + ROUNDING).sum())
        done += len(shuffled)
        if extreme > level * (most + 1):
            break
    return extreme / (done + 1)


def _chance_bound(alone: Paired, observed: float, variance: float) -> float:
    """Hoeffding's bound on the p-value of one fall: exp(-z^2 / 2), for a sum of terms with random signs.

    A corpus score is only nearly such a sum. So z is taken both from the shuffles' `variance` and from each
    row's own loss, and the smaller is discounted. A fall that rests on few rows never gets a low bound.
    """
    losses = segment_losses(alone, 0)
    if not (variance and losses.sum() > 0):
        return 1.0
    squared = min(observed**2 / variance, losses.sum() ** 2 / (losses**2).sum())
    return math.exp(-_DISCOUNT * squared / 2)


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
    before, after = np.broadcast_arrays(*map(paired.scores, paired.totals()))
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
    changes = paired.changes[:, candidate]
    totals = paired.baseline.sum(axis=0) + changes.sum(axis=0)
    return paired.gains(paired.scores(totals - changes) - paired.scores(totals))
