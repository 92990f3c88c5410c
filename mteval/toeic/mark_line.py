"""The mark that learners earn at each score. Read backwards, it gives a system its score."""

from typing import Annotated

import msgspec
import numpy as np

from mteval.stats.fitting import TINY, Line, fieller, t_quantile

_Variance = Annotated[float, msgspec.Meta(ge=0, le=1e15)]


class MarkLine(msgspec.Struct, frozen=True):
    """Mark regressed on score. At the score `centre`, the errors of its height and slope are independent."""

    line: Line
    centre: float
    height_variance: _Variance
    slope_variance: _Variance
    freedom: Annotated[int, msgspec.Meta(ge=1)]

    @property
    def rises(self) -> bool:
        """Whether the slope is significantly positive. If not, no interval for a score has an end."""
        return bool(self.line.slope > t_quantile(self.freedom) * np.sqrt(self.slope_variance) + TINY)

    def score(self, mark: float) -> float:
        return (mark - self.line.intercept) / self.line.slope

    def interval(self, mark: float, margin: float) -> tuple[float, float]:
        """The 95% interval of the score, for a mark whose own is ± `margin`. The line must rise."""
        height_margin = t_quantile(self.freedom) * np.sqrt(self.height_variance)
        low, high = self.points(mark - self.line.at(self.centre), float(np.hypot(margin, height_margin)))
        return self.centre + low, self.centre + high

    def points(self, gap: float, margin: float) -> tuple[float, float]:
        """The 95% interval, in points, of a difference in marks whose own is ± `margin`."""
        bound = np.diag([margin**2, t_quantile(self.freedom) ** 2 * self.slope_variance])
        ends = fieller(Line(self.line.slope, -gap), bound)
        assert ends is not None
        return ends


def fit_mark_line(scores: np.ndarray, marks: np.ndarray, doubts: np.ndarray) -> MarkLine | None:
    """Regress `marks` on `scores` by weighted least squares; `None` if too few learners have a mark.

    Each array is (learners,). `doubts` are the variances that unasked segments add to the marks: the greater
    a learner's is, the less that learner counts.
    """
    known = ~np.isnan(marks + doubts)
    scores, marks, doubts = scores[known], marks[known], doubts[known]
    if len(scores) < 3 or not np.ptp(scores):
        return None
    _, scatter = _weighted_fit(scores, marks, np.ones(len(scores)))
    own_scatter = max(scatter - doubts.mean(), scatter / 10) + TINY
    return _weighted_fit(scores, marks, 1 / (1 + doubts / own_scatter))[0]


def _weighted_fit(scores: np.ndarray, marks: np.ndarray, weights: np.ndarray) -> tuple[MarkLine, float]:
    """The line, and the variance around it of a learner whose weight is 1."""
    centre, height = float(np.average(scores, weights=weights)), float(np.average(marks, weights=weights))
    spread = float(weights @ (scores - centre) ** 2)
    slope = float(weights @ ((scores - centre) * (marks - height))) / spread
    line, freedom = Line(slope, height - slope * centre), len(scores) - 2
    scatter = float(weights @ (marks - line.at(scores)) ** 2) / freedom
    return MarkLine(line, centre, scatter / float(weights.sum()), scatter / spread, freedom), scatter
