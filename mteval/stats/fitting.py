"""Straight lines, and a ridge regression that needs no tuning."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

X = TypeVar("X", float, np.ndarray)

TINY = 1e-12
"""A difference smaller than this is only rounding."""
_MOST_TERMS = 2000

# The variance that the ridge's terms may explain, over the noise's. Zero has half of the prior belief.
_RIDGE_RATIOS = np.concatenate([[0.0], np.logspace(-2, 2, 17)])
_RIDGE_PRIOR = np.concatenate([[0.5], np.full(17, 0.5 / 17)])


@dataclass(frozen=True)
class Line:
    slope: float
    intercept: float

    def at(self, x: X) -> X:
        y: X = self.slope * x + self.intercept
        return y


def fit_line(x: ArrayLike, y: ArrayLike) -> Line:
    """Least squares of `y` on `x`. Where `x` does not vary, the level line through the mean of `y`."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    centred = x - x.mean()
    slope = centred @ (y - y.mean()) / (centred @ centred) if np.ptp(x) > TINY else 0.0
    return Line(float(slope), float(y.mean() - slope * x.mean()))


@lru_cache(maxsize=1024)
def t_quantile(freedom: float, alpha: float = 0.05) -> float:
    """The multiple of a standard error that bounds a two-sided interval, by default of 95%."""
    if 1 <= freedom <= _MOST_TERMS and freedom == int(freedom):
        return _whole_t_quantile(int(freedom), alpha)
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - alpha / 2))


def _whole_t_quantile(freedom: int, alpha: float) -> float:
    """`t_quantile` without scipy, whose import takes a nightly job longer than scoring a system.

    With t = √freedom · tan(angle), the angle's density is proportional to cos(angle)^(freedom - 1). Its
    integral has a recurrence, and is concave, so Newton's method climbs from 0 to the root.
    """

    def integral(angle: float) -> float:
        sin, cos = math.sin(angle), math.cos(angle)
        total = angle if freedom % 2 else sin
        for power in range(3 - freedom % 2, freedom, 2):
            total = (cos ** (power - 1) * sin + (power - 1) * total) / power
        return total

    wanted, angle, step = (1 - alpha) * integral(math.pi / 2), 0.0, 1.0
    while step > TINY:
        step = (wanted - integral(angle)) / math.cos(angle) ** (freedom - 1)
        angle += step
    return math.sqrt(freedom) * math.tan(angle)


def fieller(line: Line, bound: np.ndarray) -> tuple[float, float] | None:
    """The interval of x in which `line` is not significantly off zero; `None` if unbounded (Fieller 1954).

    `bound` is the covariance of (intercept, slope), times the square of the test's critical value.
    """
    terms = np.array([line.intercept, line.slope])
    (constant, linear), (_, square) = np.outer(terms, terms) - bound
    if square <= 0:
        return None
    root = np.sqrt(max(linear**2 - square * constant, 0))
    return float((-linear - root) / square), float((-linear + root) / square)


def correlations(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's r of each column with `y`, or 0 where either is constant: (n, k), (n,) -> (k,)."""
    covariances = (y - y.mean()) @ (columns - columns.mean(axis=0)) / len(y)
    spreads = columns.std(axis=0) * y.std()
    r: np.ndarray = np.divide(covariances, spreads, out=np.zeros(len(spreads)), where=spreads > TINY)
    return r


def ridge_around_mean(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Coefficients of `y` on `columns`, shrunk towards one common value: (n, k), (n,) -> (k,).

    The model is y = b + a * (mean of the columns) + columns @ d + noise, where a and b are free and each
    d has a normal prior around zero. The result is averaged over that prior's variance, each variance
    counting by its restricted marginal likelihood.
    """
    n, k = columns.shape
    centred, y = columns - columns.mean(axis=0), y - y.mean()
    common = centred.mean(axis=1)
    if np.ptp(common) <= TINY:
        return np.zeros(k)
    slope, loadings = common @ y / (common @ common), common @ centred / (common @ common)
    # What the free terms leave unexplained, of y and of each column, has n - 2 degrees of freedom.
    y, centred = y - slope * common, centred - np.outer(common, loadings)
    left, singular, right = np.linalg.svd(centred, full_matrices=False)
    if n < 4 or singular[0] ** 2 < TINY or y @ y < TINY:
        return np.full(k, slope / k)

    projected = y @ left
    variances = _RIDGE_RATIOS[:, None] * (n - 2) / (singular @ singular)  # (ratios, 1)
    inflation = 1 + variances * singular**2  # (ratios, directions)
    misfit = y @ y - (1 - 1 / inflation) @ projected**2
    evidence = -(np.log(inflation).sum(axis=1) + (n - 2) * np.log(misfit)) / 2
    belief = _RIDGE_PRIOR * np.exp(evidence - evidence.max())
    own = (belief @ (variances / inflation) / belief.sum() * singular * projected) @ right
    coefficients: np.ndarray = (slope - loadings @ own) / k + own
    return coefficients
