"""Accuracies and their differences when readers, and usually passages too, are samples.

Variances are clustered both ways (Cameron, Gelbach and Miller 2011): by reader, plus by passage, less
by cell. With few clusters that sum can come out small or negative, so it is never taken below either
one-way variance. Everything here is a share, from 0 to 1.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, stdtr

from mteval.stats.fitting import TINY, t_quantile


@dataclass(frozen=True)
class Cells:
    """One entry per reader and passage. `reader`, `passage` and `system` are codes from 0."""

    reader: np.ndarray
    passage: np.ndarray
    system: np.ndarray
    right: np.ndarray
    asked: np.ndarray

    def where(self, keep: np.ndarray) -> "Cells":
        return Cells(
            self.reader[keep], self.passage[keep], self.system[keep], self.right[keep], self.asked[keep]
        )

    @cached_property
    def residual(self) -> np.ndarray:
        """Each cell's share of right answers, less its system's."""
        return centred(self.right / self.asked, self.system, self.asked)

    @cached_property
    def residual_in_text(self) -> np.ndarray:
        """Each cell's residual about its text (its passage in its system), or its system if it is alone."""
        _, text = np.unique(self.passage * (self.system.max() + 1) + self.system, return_inverse=True)
        within = centred(self.residual, text, self.asked)
        residual: np.ndarray = np.where(
            np.bincount(text)[text] > 1,
            within * _fit_allowance(text),
            self.residual * _fit_allowance(self.system),
        )
        return residual

    @cached_property
    def effects(self) -> tuple[np.ndarray, np.ndarray]:
        """The parts of `residual` that are due to each cell's reader and to its passage, by backfitting."""
        reader = passage = np.zeros(len(self.asked))
        for _ in range(5):
            passage = group_means(self.residual - reader, self.passage, self.asked)
            reader = group_means(self.residual - passage, self.reader, self.asked)
        return reader, passage

    @cached_property
    def fit_allowances(self) -> tuple[np.ndarray, np.ndarray]:
        """The `_fit_allowance` of each cell's reader, and of its passage."""
        return _fit_allowance(self.reader), _fit_allowance(self.passage)

    @cached_property
    def passages(self) -> int:
        return len(np.unique(self.passage))

    @cached_property
    def interaction_allowance(self) -> np.ndarray:
        """The `_interaction_allowance` of each cell's reader."""
        return _interaction_allowance(np.bincount(self.reader)[self.reader], self.passages)


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error, on `freedom` degrees of freedom.

    At or near an accuracy of 0 or 1 the answers show almost no error, though the truth may be well away.
    `unseen` is that distance; it fades to nothing further in.
    """

    value: float
    error: float
    freedom: int
    unseen: float = 0.0

    @property
    def margin(self) -> float:
        """Half of a 95% interval; infinite with one reader or one passage."""
        return math.hypot(t_quantile(self.freedom) * self.error, self.unseen) if self.freedom else math.inf

    @property
    def p_value(self) -> float | None:
        """Two-sided, against a true value of 0. None if nothing can be tested."""
        if not self.freedom:
            return None
        if not self.margin:
            return float(not self.value)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.margin * t_quantile(self.freedom)))

    def no_surer_than(self, other: "Estimate") -> "Estimate":
        return replace(self, error=max(self.error, other.error))


def group_means(values: np.ndarray, group: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each entry, the mean of its group, weighted if there are `weights`."""
    totals = np.bincount(group, values if weights is None else values * weights)
    return np.asarray(totals[group] / np.bincount(group, weights)[group])


def centred(values: np.ndarray, group: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Each entry less its `group_means`."""
    return np.asarray(values - group_means(values, group, weights))


def accuracy(cells: Cells, system: int) -> Estimate:
    own = np.flatnonzero(cells.system == system)
    reader, passage, asked = cells.reader[own], cells.passage[own], cells.asked[own]
    value = float(cells.right[own].sum() / asked.sum())
    freedom = min(_freedom(reader, asked), _freedom(passage, asked))
    if not freedom:
        return Estimate(value, 0.0, 0)
    influence = cells.residual[own] * asked / asked.sum()
    variance = _two_way(*(_one_way(influence, asked, cluster) for cluster in (reader, passage, None)))
    error = math.sqrt(max(variance, value * (1 - value) / asked.sum()))
    return Estimate(value, error, freedom, _unseen(value, freedom, len(asked)))


def _unseen(value: float, freedom: int, cells: int) -> float:
    """The distance from `value` to the exact binomial bound after no failure (Korn and Graubard 1998).

    Each cell counts once, and less where clusters are few.
    """
    bound: float = 1 - 0.025 ** ((t_quantile(freedom) / 1.96) ** 2 / cells)
    return max(0.0, bound - min(value, 1 - value))


def accuracy_interval(estimate: Estimate) -> tuple[float, float]:
    """The 95% interval of an accuracy, symmetric on the logit scale."""
    if not estimate.freedom:
        return 0.0, 1.0
    value = low = high = estimate.value
    if 0 < value < 1:
        half = t_quantile(estimate.freedom) * estimate.error / (value * (1 - value))
        low, high = float(expit(logit(value) - half)), float(expit(logit(value) + half))
    # What was not seen lies towards the middle.
    if value >= 0.5:
        low = min(low, value - estimate.unseen)
    if value <= 0.5:
        high = max(high, value + estimate.unseen)
    return short_of_certain(value, low, high)


def short_of_certain(value: float, low: float, high: float) -> tuple[float, float]:
    """Keep an interval off 0 and 1. The exact bound of an outcome seen once is a fortieth of its share."""
    return max(low, value / 40), min(high, 1 - (1 - value) / 40)


def weighted_accuracy(
    cells: Cells, weights: np.ndarray, *, fixed: bool, shifts: np.ndarray | None = None
) -> Estimate:
    """The accuracy `weights @ share`. Weights sum to 1, and some are negative where waves are linked.

    With `fixed` passages, readers are the only sample. `shifts`, (passages,), are added to the passages'
    own accuracies as if they were known.
    """
    value, deviations = _by_passage(cells, weights, shifts)
    value = min(max(round(value, 12), 0.0), 1.0)
    used = np.flatnonzero(weights)
    freedom = _freedom(cells.reader[used], np.abs(weights[used]))
    if not fixed:
        freedom = min(freedom, _freedom(cells.passage[used], weights[used]))
    if not freedom:
        return Estimate(value, 0.0, 0)
    variance = _weighted_variance(cells, weights, None if fixed else deviations)
    independent = value * (1 - value) * float((weights**2 / cells.asked).sum())
    # On the same questions every time, their unequal difficulty lowers the variance.
    error = math.sqrt(max(variance, independent / 2 if fixed else independent))
    # With fixed passages a reader's answers may be one cell, though they are many.
    trials = int(cells.asked[used].sum() + len(used)) // 2 if fixed else len(used)
    return Estimate(value, error, freedom, _unseen(value, freedom, trials))


def weighted_contrast(
    cells: Cells, a: np.ndarray, b: np.ndarray, weight_b: float = 1.0, *, fixed: bool
) -> Estimate:
    """One `weighted_accuracy` less `weight_b` times another. Cells that both weigh alike cancel."""
    first, second = (weighted_accuracy(cells, side, fixed=fixed) for side in (a, b))
    value, freedom = first.value - weight_b * second.value, min(first.freedom, second.freedom)
    weights = a - weight_b * b
    if len(used := np.flatnonzero(np.abs(weights) > TINY)):
        freedom = min(freedom, _freedom(cells.reader[used], np.abs(weights[used])))
    if not freedom:
        return Estimate(value, 0.0, 0)
    deviations = None if fixed else _by_passage(cells, a)[1] - weight_b * _by_passage(cells, b)[1]
    spreads = np.where(weights > 0, first.value * (1 - first.value), second.value * (1 - second.value))
    independent = float((spreads * weights**2 / cells.asked).sum())
    error = math.sqrt(max(_weighted_variance(cells, weights, deviations), independent / 2))
    blind = [_blindness(cells.where(side != 0)) for side in (a, b)]
    unseen = math.hypot(first.unseen * blind[0], weight_b * second.unseen * blind[1])
    return Estimate(value, error, freedom, unseen)


def _by_passage(
    cells: Cells, weights: np.ndarray, shifts: np.ndarray | None = None
) -> tuple[float, np.ndarray]:
    """The weighted accuracy, and each passage's pull on it, scaled up as in `_one_way`."""
    mass = np.bincount(cells.passage, weights)
    totals = np.bincount(cells.passage, weights * cells.right / cells.asked)
    if shifts is not None:
        totals = totals + mass * shifts
    return float(totals.sum()), (totals - mass * totals.sum()) / np.sqrt(np.maximum(1 - mass, TINY))


def _weighted_variance(cells: Cells, weights: np.ndarray, deviations: np.ndarray | None) -> float:
    """Clustered by reader, and by passage too if their `deviations` are given."""
    influence = weights * cells.residual_in_text
    by_reader = float((np.bincount(cells.reader, influence) ** 2).sum())
    if deviations is None:
        return by_reader
    return _two_way(by_reader, float(deviations @ deviations), float(influence @ influence))


def contrast(cells: Cells, a: int, b: int, weight_b: float = 1.0) -> Estimate:
    """The accuracy of system `a`, less `weight_b` times that of `b`.

    Where a reader or a passage serves both systems, its effect cancels in the difference. That much of
    it is taken out of the residuals too; left in, it would drown the variance that matters in noise.
    """
    first, second = accuracy(cells, a), accuracy(cells, b)
    value, freedom = first.value - weight_b * second.value, min(first.freedom, second.freedom)
    if not freedom:
        return Estimate(value, 0.0, 0)
    pair = np.flatnonzero((cells.system == a) | (cells.system == b))
    both = cells.where(pair)
    asked_a, asked_b = both.asked[both.system == a].sum(), both.asked[both.system == b].sum()
    weight = np.where(both.system == a, 1 / asked_a, -weight_b / asked_b)
    influence = weight * cells.residual[pair]
    for group, effect in zip((both.reader, both.passage), cells.effects, strict=True):
        influence -= centred(weight, group, both.asked) * effect[pair]
    influence *= both.asked
    variance = _restored_variance(cells, pair, influence, np.abs(weight) * both.asked)
    # The more that had to be restored, beyond what complete booklets lose, the less sure the variance is.
    complete = _interaction_allowance(np.array(cells.passages), cells.passages)
    kept = float(complete / cells.interaction_allowance[pair].mean())
    freedom = min(freedom, math.ceil(_freedom(both.passage, both.asked) * kept - 1e-9))
    # Pairing can beat independent answers, but not by more than about half: less is luck.
    independent = (
        first.value * (1 - first.value) / asked_a + weight_b**2 * second.value * (1 - second.value) / asked_b
    )
    blind = [_blindness(both.where(both.system == side)) for side in (a, b)]
    unseen = math.hypot(first.unseen * blind[0], weight_b * second.unseen * blind[1])
    return Estimate(value, math.sqrt(max(variance, independent / 2)), freedom, unseen)


def _restored_variance(cells: Cells, pair: np.ndarray, influence: np.ndarray, size: np.ndarray) -> float:
    """The two-way variance of the cells at `pair`, with what fitting readers and passages took out of it."""
    reader, passage = cells.reader[pair], cells.passage[pair]
    reader_fit, passage_fit = (allowance[pair] for allowance in cells.fit_allowances)
    interaction, counted = (
        _one_way(influence * scale, size, passage) - _one_way(influence * scale, size, None)
        for scale in (cells.interaction_allowance[pair], reader_fit)
    )
    return _two_way(
        _one_way(influence * passage_fit, size, reader),
        _one_way(influence * reader_fit, size, passage) + max(0.0, interaction - counted),
        _one_way(influence * reader_fit * passage_fit, size, None),
    )


def paired_difference(gained: np.ndarray, asked: np.ndarray) -> Estimate:
    """A difference in accuracy where one reader reads both sides, so that passages are the only sample.

    `gained` is each passage's right answers on one side less those on the other: (passages,).
    """
    value, freedom = float(gained.sum() / asked.sum()), _freedom(np.arange(len(asked)), asked)
    if not freedom:
        return Estimate(value, 0.0, 0)
    # Sides that agree on a few passages may still differ wholly on the next. So the variance is at least that
    # of one whole passage's changing. Where most passages differ alike, the sample says little about the
    # rest, and up to two more such passages are added.
    whole = float(asked.mean()) ** 2
    alike = np.unique(gained / asked, return_counts=True)[1].max() / len(asked)
    variance = _one_way(gained - value * asked, asked, None) + 2 * whole * np.clip(4 * alike - 2, 0, 1)
    return Estimate(value, math.sqrt(max(variance, whole)) / float(asked.sum()), freedom)


def _blindness(own: Cells) -> float:
    """1 when all of a system's answers are alike, falling to 0 once four cells show the rarer outcome."""
    rarer = min(np.count_nonzero(own.right), np.count_nonzero(own.asked - own.right))
    return max(0.0, 1 - int(rarer) / 4)


def _fit_allowance(group: np.ndarray) -> np.ndarray:
    """The factor that restores a residual about the mean of n cells: sqrt(n / (n - 1))."""
    size = np.bincount(group)[group]
    allowance: np.ndarray = np.sqrt(size / np.maximum(size - 1, 1))
    return allowance


def _interaction_allowance(size: np.ndarray, passages: int) -> np.ndarray:
    """The factor that restores the system-by-passage effect once a reader's mean is taken out.

    The mean of n cells, of P passages, absorbs P / (n (P - 1)) of that effect. Unlike noise, the loss is the
    same for all of a passage's readers, so it never averages out.
    """
    passages = max(passages, 3)
    return np.where(size > 1, 1 / (1 - passages / (np.maximum(size, 2) * (passages - 1))), 1.0)


def _freedom(cluster: np.ndarray, asked: np.ndarray) -> int:
    """The number of clusters less one. Unequal ones count as fewer (Satterthwaite's approximation)."""
    variances = np.bincount(cluster, asked) ** 2
    return math.ceil(float(variances.sum() ** 2 / (variances @ variances)) - 1e-9) - 1


def _one_way(influence: np.ndarray, size: np.ndarray, cluster: np.ndarray | None) -> float:
    """The variance, clustered one way. Without `cluster`, each cell is its own.

    A cluster draws the mean towards itself by its share of `size`, so its residual is scaled up again.
    With n equal clusters that is the usual n / (n - 1).
    """
    if cluster is not None:
        influence, size = np.bincount(cluster, influence), np.bincount(cluster, size)
    return float((influence**2 / (1 - size / size.sum())).sum())


def _two_way(by_reader: float, by_passage: float, by_cell: float) -> float:
    return max(by_reader + by_passage - by_cell, by_reader, by_passage)
