"""What every score is made of: statistics per segment, which are summed and then scored once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Measure:
    """How to turn summed statistics into a score, and how to read that score."""

    name: str
    signature: str
    score: Callable[[np.ndarray], np.ndarray]
    """Sums of statistics to scores, for any number of resamples at once: (..., k) -> (...)."""
    span: float
    """The width of the score's usual range: 100 for BLEU, 1 for a mark."""
    higher_is_better: bool = True
    lowest: float = 0.0
    """Where that range starts."""


def mean_statistics(values: ArrayLike, weights: ArrayLike = 1.0) -> np.ndarray:
    """Statistics whose `mean_score` is the weighted mean of `values`: (segments,) -> (segments, 2)."""
    values, weights = np.broadcast_arrays(np.asarray(values, float), np.asarray(weights, float))
    return np.stack([values * weights, weights], axis=-1)


def mean_score(totals: np.ndarray) -> np.ndarray:
    """The mean behind sums of `mean_statistics`, or 0 where nothing has weight: (..., 2) -> (...)."""
    total, weight = totals[..., 0], totals[..., 1]
    mean: np.ndarray = np.divide(total, weight, out=np.zeros(total.shape), where=weight > 0)
    return mean
