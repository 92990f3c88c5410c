"""Which segments make the test, and how much each counts.

A selector takes complete marks (learners, segments), scores (learners,) and the settings, and returns
weights (segments,), none of them negative. All zero means that no segment qualifies.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mteval.corpus.panel import MethodName, SelectionSettings
from mteval.stats.fitting import TINY, ridge_around_mean
from mteval.toeic.search import descended_weights, remaining_after_removal
from mteval.toeic.shortening import short_test

Selector = Callable[[np.ndarray, np.ndarray, SelectionSettings], np.ndarray]


@dataclass(frozen=True)
class Selection:
    weights: np.ndarray
    """(segments,), summing to 1."""
    kept_all: bool = False
    """No segment met the method's criterion."""


def select(marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings) -> Selection:
    """Never refuses: where a method finds nothing, all of its candidates are kept."""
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
    """By how much the top 27% of learners, by score, beat the bottom 27% on each segment."""
    size = max(1, round(0.27 * len(scores)))
    order = np.argsort(scores, kind="stable")
    return np.asarray(marks[order[-size:]].mean(axis=0) - marks[order[:size]].mean(axis=0))


def _best(merits: np.ndarray, count: int) -> np.ndarray:
    weights = np.zeros(len(merits))
    weights[np.argsort(-merits.round(12), kind="stable")[:count]] = 1
    return weights


def _at_least(merits: np.ndarray, threshold: float, length: int | None) -> np.ndarray:
    return _best(merits, length) if length else merits >= threshold - TINY


def _auto(marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings) -> np.ndarray:
    if not settings.length:
        return ridge_around_mean(marks, scores).clip(0)
    return short_test(marks, scores, settings.length)


def _all(marks: np.ndarray, _scores: np.ndarray, _settings: SelectionSettings) -> np.ndarray:
    return np.ones(marks.shape[1])


def _gradient(marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings) -> np.ndarray:
    return _at_least(descended_weights(marks, scores), 0.5, settings.length)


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
