"""Selection: which segments make the test, and how much each counts.

A selector takes complete marks (learners, segments), scores (learners,) and the settings, and returns
weights (segments,), none of them negative. All zero means that no segment qualifies.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mteval.corpus.panel import MethodName, SelectionSettings
from mteval.stats.fitting import TINY, correlations, fit_line, ridge_around_mean

Selector = Callable[[np.ndarray, np.ndarray, SelectionSettings], np.ndarray]

_KEPT_WEIGHT = 0.5  # With the step, from Akiba et al. 2004, section 3.2.
_STEP = 0.1
_MAX_STEPS = 10_000  # The paper has no limit. On some panels the error falls forever, by less and less.

# A correlation measured on n learners has a variance of about 0.8 / n, and true ones differ between
# segments by an SD of about 0.2. So the mean over segments is worth 0.8 / 0.2 ** 2 learners.
_PRIOR_LEARNERS = 20
# Likewise, two segments' errors correlate by about 0.07 either way, so zero is worth 1 / 0.07 ** 2.
_PRIOR_LEARNERS_OF_PAIRS = 200


@dataclass(frozen=True)
class Selection:
    weights: np.ndarray
    """(segments,), summing to 1."""
    kept_all: bool = False
    """Whether all were kept because none met the method's criterion."""


def select(marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings) -> Selection:
    """Weigh the segments by the settings' method. Where it finds nothing, all of its candidates are kept."""
    candidates = np.ptp(marks, axis=0) > TINY
    if settings.method in {"all", "random"}:
        candidates[:] = True
    weights = np.zeros(marks.shape[1])
    if candidates.any():
        weights[candidates] = SELECTORS[settings.method](marks[:, candidates], scores, settings)
    if weights.any():
        return Selection(weights / weights.sum())
    kept = candidates if candidates.any() else ~candidates
    return Selection(kept / kept.sum(), kept_all=True)


def discriminations(marks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The lead of the top 27% of learners, by score, over the bottom 27% on each segment."""
    size = max(1, round(0.27 * len(scores)))
    order = np.argsort(scores, kind="stable")
    return np.asarray(marks[order[-size:]].mean(axis=0) - marks[order[:size]].mean(axis=0))


def descended_weights(marks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The last weights that lowered the squared error (Akiba et al. 2004, section 3.2, steps 1 to 3).

    This is both of the paper's methods. Once the line is refitted, the squared error is a constant times
    1 - r**2, so while r is positive its gradient points straight against that of r, and steps of a fixed
    length are the same.
    """
    marks, scores = marks - marks.mean(axis=0), scores - scores.mean()
    best = weights = np.ones(marks.shape[1])
    least = np.inf
    for _ in range(_MAX_STEPS):
        totals = marks @ weights
        slope = totals @ scores / (totals @ totals + TINY)
        residuals = scores - slope * totals
        if (error := residuals @ residuals) >= least:
            break
        best, least = weights, error
        downhill = slope * (residuals @ marks)
        if (length := np.sqrt(downhill @ downhill)) < 1e-9:
            break
        weights = weights + _STEP / length * downhill
    return best


def remaining_after_removal(marks: np.ndarray, scores: np.ndarray, length: int | None) -> np.ndarray:
    """Sugaya et al. 2002: remove the segment that lowers the error most, until none does or `length` remain.

    The line of mean mark on score is fitted once. The error of its inverse is a constant times its own
    (Akiba et al. 2004, section 2.2), so the search can work in marks.
    """
    line = fit_line(scores, marks.mean(axis=1))
    gaps = marks - line.at(scores)[:, None]
    total, squares = gaps.sum(axis=1), (gaps**2).sum(axis=0)
    kept = np.ones(marks.shape[1], dtype=bool)
    for count in range(len(kept), length or 1, -1):
        # The squared length of the total without each segment, expanded so that no matrix is built.
        without = np.where(kept, total @ total - 2 * (total @ gaps) + squares, np.inf)
        worst = without.round(9).argmin()  # Of segments with the same marks, the first goes first.
        if not length and without[worst] / (count - 1) ** 2 >= total @ total / count**2 - TINY:
            break
        kept[worst] = False
        total = total - gaps[:, worst]
    return kept


def short_test(marks: np.ndarray, scores: np.ndarray, length: int) -> np.ndarray:
    """A mask of `length` segments, added one by one: (learners, segments), (learners,) -> (segments,).

    A mark is a signal, which follows the score, plus an error. The segment added is the one that gives
    the total the highest correlation with the score, by shrunken estimates of both parts.
    """
    n, spreads, r = len(scores), marks.std(axis=0), correlations(marks, scores)
    signals = spreads * (n * r + _PRIOR_LEARNERS * max(r.mean(), 0)) / (n + _PRIOR_LEARNERS)
    standard_scores = (scores - scores.mean()) / (scores.std() + TINY)
    errors = marks - marks.mean(axis=0) - np.outer(standard_scores, r * spreads)
    errors /= np.sqrt(n + _PRIOR_LEARNERS_OF_PAIRS)  # Their products are now shrunken covariances.

    kept = np.zeros(len(r), dtype=bool)
    signal = noise = 0.0
    # What each segment would add to the variance of the total's error.
    added_noise = np.maximum(spreads**2 - signals**2, (errors**2).sum(axis=0))
    for _ in range(min(length, len(r))):
        totals = signal + signals
        merits = totals / np.sqrt(totals**2 + noise + added_noise + TINY)
        best = np.where(kept, -np.inf, merits.round(12)).argmax()
        kept[best] = True
        signal, noise = totals[best], noise + added_noise[best]
        added_noise += 2 * errors[:, best] @ errors
    return kept


def hard_test(marks: np.ndarray, scores: np.ndarray, length: int) -> np.ndarray:
    """A mask of the `length` segments that say most about those who are as good as the best learners.

    An item's information is the square of its discrimination times the variance of its mark (Birnbaum
    1968). That variance is taken among the top third, with the other learners counting as one more.
    """
    n, r = len(scores), correlations(marks, scores)
    sharpness = ((n * r + _PRIOR_LEARNERS * max(r.mean(), 0)) / (n + _PRIOR_LEARNERS)).clip(0)
    order, size = np.argsort(-scores, kind="stable"), max(n // 3, 2)
    top = marks[order[:size]]
    variances = (size * top.var(axis=0) + marks.var(axis=0)) / (size + 1)
    # Better translators than these can gain only where these still lose marks.
    headroom = 1 - (size * top.mean(axis=0) + marks.mean(axis=0)) / (size + 1)
    return _best(sharpness**2 * variances * headroom, length)


def _best(merits: np.ndarray, count: int) -> np.ndarray:
    weights = np.zeros(len(merits))
    weights[np.argsort(-merits.round(12), kind="stable")[:count]] = 1
    return weights


def _at_least(merits: np.ndarray, threshold: float, length: int | None) -> np.ndarray:
    return _best(merits, length) if length else merits >= threshold - TINY


def _auto(marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings) -> np.ndarray:
    if not settings.length:
        return ridge_around_mean(marks, scores).clip(0)
    if settings.strongest:
        return hard_test(marks, scores, settings.length)
    return short_test(marks, scores, settings.length)


def _all(marks: np.ndarray, _scores: np.ndarray, _settings: SelectionSettings) -> np.ndarray:
    return np.ones(marks.shape[1])


def _gradient(marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings) -> np.ndarray:
    return _at_least(descended_weights(marks, scores), _KEPT_WEIGHT, settings.length)


def _sugaya(marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings) -> np.ndarray:
    return remaining_after_removal(marks, scores, settings.length)


def _discrimination(marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings) -> np.ndarray:
    return _at_least(discriminations(marks, scores), settings.min_discrimination, settings.length)


def _half_correct(marks: np.ndarray, _scores: np.ndarray, settings: SelectionSettings) -> np.ndarray:
    nearness = -np.abs(marks.mean(axis=0) - 0.5)
    return _at_least(nearness, min(-0.05, nearness.max()), settings.length)


def _random(marks: np.ndarray, _scores: np.ndarray, settings: SelectionSettings) -> np.ndarray:
    count: int = marks.shape[1]
    return _best(np.random.default_rng(settings.seed).random(count), settings.length or max(1, count // 4))


SELECTORS: dict[MethodName, Selector] = {
    "auto": _auto,
    "all": _all,
    "min-error": _gradient,
    "max-correlation": _gradient,
    "sugaya": _sugaya,
    "discrimination": _discrimination,
    "half-correct": _half_correct,
    "random": _random,
}
