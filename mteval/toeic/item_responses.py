"""A model of learners' marks by segment, which estimates missing marks and finds people who do not fit it.

A mark is modelled as its segment's mean, plus the segment's loading times the learner's level, plus noise.
Levels are standard normal. In every matrix here, rows are learners, columns are segments, and NaN means
not asked.
"""

from dataclasses import dataclass

import msgspec
import numpy as np

from mteval.stats.fitting import TINY, t_quantile

MIN_ANSWERS = 2
"""The answers that a segment needs. With one, its difficulty cannot be told from that learner's ability."""

# How many answers a learner's certified score is worth, when segments' means are estimated.
_SCORE_PULL = 2.0
_POOLED_LEARNERS = 10.0  # How many learners the common value is worth, for a segment's loading and noise.
_MIN_SEGMENTS = 10
_DEVIATIONS = 3


@dataclass(frozen=True)
class Profiles:
    """The segments' parameters, each (segments,). No loading is negative: a better answer never costs."""

    means: np.ndarray
    loadings: np.ndarray
    noises: np.ndarray
    """The variance of each segment's noise."""

    def weighted_marks(self, marks: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each learner's weighted mean over all segments, and the variance that its missing part adds."""
        weights, missing = weights / weights.sum(), np.isnan(marks)
        levels, doubts = self._levels(marks, weights)
        unseen_loading = missing @ (weights * self.loadings)
        means = np.where(missing, self.means, marks) @ weights + unseen_loading * levels
        return means.clip(0, 1), unseen_loading**2 * doubts + missing @ (weights**2 * self.noises)

    def unshrunk_marks(self, marks: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `weighted_marks`, but not drawn towards the average, which would flatten a line through them.

        NaN for a learner who answered none of the weighted segments.
        """
        weights, stretches = weights / weights.sum(), self._stretches(marks, weights)
        excess = np.nan_to_num(marks - self.means) @ weights
        noises = weights**2 * self.noises
        added = stretches**2 * (~np.isnan(marks) @ noises) - noises.sum()
        return weights @ self.means + stretches * excess, added.clip(0)

    def sampling_errors(self, marks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The standard error of each learner's `weighted_marks`, with the segments taken as a sample."""
        answered = ~np.isnan(marks) @ ((weights / weights.sum()) ** 2 * self.noises)
        return np.asarray(np.sqrt(answered + self.weighted_marks(marks, weights)[1]))

    def margins(self, marks: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """Half the 95% intervals of one translator's `unshrunk_marks` and `weighted_marks`, in that order.

        The segments are taken as a sample. The error comes from how these `marks` (segments,) scatter around
        those of a learner at the same level, since a system may not find the same segments hard as people do.
        The learners' own scatter is mixed in, with the weight of two segments.
        """
        weights, asked = weights / weights.sum(), ~np.isnan(marks)
        lead = self.unshrunk_marks(marks[None], weights)[0][0] - weights @ self.means
        reaches = self._reaches()
        gaps = (marks - (self.means + reaches * lead / (weights @ reaches)).clip(0, 1))[asked]
        used = weights[asked]
        count = used.sum() ** 2 / (used @ used)
        own = used**2 @ (gaps - np.average(gaps, weights=used)) ** 2
        variance = (count * own + 2 * used**2 @ self.noises[asked]) / (count + 1)
        stretch, critical = self._stretches(marks[None], weights)[0], t_quantile(count + 1)
        missing = self.weighted_marks(marks[None], weights)[1][0]
        return float(critical * stretch * np.sqrt(variance)), float(critical * np.sqrt(variance + missing))

    def leads(self, marks: np.ndarray) -> np.ndarray:
        """Each learner's unweighted mean over all segments, less an average learner's."""
        return np.asarray(self.weighted_marks(marks, np.ones(len(self.means)))[0] - self.means.mean())

    def filled(self, marks: np.ndarray) -> np.ndarray:
        """`marks`, with each missing one replaced by its estimate."""
        levels, _ = self._levels(marks, np.ones(len(self.means)))
        return np.where(np.isnan(marks), (self.means + np.outer(levels, self.loadings)).clip(0, 1), marks)

    def _reaches(self) -> np.ndarray:
        """The loadings, none so near zero that a few answers could be stretched without limit."""
        return np.asarray(np.maximum(self.loadings, self.loadings.mean() / 4) + TINY)

    def _stretches(self, marks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The whole test's loading over that of the part which each learner answered; NaN if that is none."""
        reaches = weights * self._reaches()
        answered = ~np.isnan(marks) @ reaches
        return np.asarray(reaches.sum() / np.where(answered > 0, answered, np.nan))

    def _levels(self, marks: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of each learner's level, given the weighted sum of their marks."""
        asked = ~np.isnan(marks)
        excess = np.nan_to_num(marks - self.means) @ weights
        signal, noise = asked @ (weights * self.loadings), asked @ (weights**2 * self.noises) + TINY**2
        return signal * excess / (signal**2 + noise), noise / (signal**2 + noise)


def fit_profiles(marks: np.ndarray, scores: np.ndarray) -> Profiles:
    """Fit the model. The `scores`, which may be NaN, help only where learners answered different segments."""
    asked = ~np.isnan(marks)
    per_learner, per_segment = asked.sum(axis=1), asked.sum(axis=0).clip(1)
    abilities = _abilities(marks, scores)

    # A segment's own slope on ability is drawn towards 1, which all segments have on average.
    mean_ability = abilities @ asked / per_segment
    mean_mark = np.nansum(marks, axis=0) / per_segment
    x, y = asked * (abilities[:, None] - mean_ability), np.nan_to_num(marks - mean_mark)
    variance = np.average(abilities**2, weights=per_learner + TINY)
    pull = _POOLED_LEARNERS * variance + TINY
    slopes = (((x * y).sum(axis=0) + pull) / ((x * x).sum(axis=0) + pull)).clip(0)

    squares = ((y - x * slopes) ** 2).sum(axis=0)
    pooled = squares.sum() / max(asked.sum() - sum(asked.shape) + 1, 1)
    noises = (squares + _POOLED_LEARNERS * pooled) / (per_segment - 1 + _POOLED_LEARNERS)
    # Part of the abilities' variance is their own noise.
    true_variance = max(variance - pooled / max(per_learner.mean(), 1), variance / 10)
    return Profiles(mean_mark - slopes * mean_ability, slopes * np.sqrt(true_variance), noises)


def _abilities(marks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The learners' terms in the least-squares fit of mark = segment + learner, centred on zero.

    They are drawn weakly towards a line on the certified scores. That decides between "these segments are
    hard" and "these learners are weak" where two groups have few segments in common, or none. Someone whose
    score is NaN is drawn towards the average.
    """
    asked = ~np.isnan(marks)
    if asked.all():
        return np.asarray(marks.mean(axis=1) - marks.mean())
    per_segment = asked.sum(axis=0).clip(1)
    excess = np.nansum(marks - np.nansum(marks, axis=0) / per_segment, axis=1)
    normal = np.diag(asked.sum(axis=1) + _SCORE_PULL) - (asked / per_segment) @ asked.T
    known = ~np.isnan(scores)
    centred = np.where(known, scores - scores[known].sum() / max(known.sum(), 1), 0)
    # Not quite free along the scores, so that the system has a solution even if the marks say nothing there.
    normal -= 0.999 * _SCORE_PULL * np.outer(centred, centred) / (centred @ centred + TINY)
    return np.linalg.solve(normal, excess)


class PersonFit(msgspec.Struct, frozen=True):
    """The median and the robust standard deviation of the learners' conformity."""

    typical: float
    spread: float

    def is_unusual(self, marks: np.ndarray, means: np.ndarray) -> bool:
        """Whether `marks` conform to the segments' `means` far less than the learners' do."""
        value, chance = conformity(marks, means)
        return bool(value < self.typical - _DEVIATIONS * max(self.spread, chance))


def conformity(marks: np.ndarray, means: np.ndarray) -> tuple[float, float]:
    """One less Sato's caution index, and its standard deviation if the marks were shuffled; NaN if undefined.

    It is the covariance of someone's marks with the segments' means, over the largest that those marks could
    reach in another order: 1 for the learners' order, and near 0 for an unrelated one, at any level.
    """
    asked = ~np.isnan(marks)
    if (count := asked.sum()) < _MIN_SEGMENTS:
        return np.nan, np.nan
    marks, means = marks[asked] - marks[asked].mean(), means[asked] - means[asked].mean()
    if (largest := np.sort(marks) @ np.sort(means)) < TINY:
        return np.nan, np.nan
    return marks @ means / largest, np.sqrt((marks @ marks) * (means @ means) / (count - 1)) / largest


def person_fit(marks: np.ndarray, means: np.ndarray) -> PersonFit | None:
    """The conformity to expect of a newcomer; `None` if it is defined for too few learners."""
    values = np.array([conformity(*pair)[0] for pair in zip(marks, _others_means(marks, means), strict=True)])
    values = values[~np.isnan(values)]
    if len(values) < 3:
        return None
    typical = float(np.median(values))
    return PersonFit(typical, robust_spread(values - typical))


def unusual_learners(marks: np.ndarray, means: np.ndarray) -> list[bool]:
    pattern = person_fit(marks, means)
    pairs = zip(marks, _others_means(marks, means), strict=True)
    return [pattern is not None and pattern.is_unusual(*pair) for pair in pairs]


def outliers(residuals: np.ndarray, step: float) -> list[bool]:
    """For each learner, whether their score is much further from its estimate than the others' are."""
    # A robust spread from few learners is itself unsteady, so the bar is higher there.
    bar = _DEVIATIONS * (1 + 4 / len(residuals)) * max(robust_spread(residuals), step)
    return [bool(abs(residual) > bar) for residual in residuals]


def robust_spread(deviations: np.ndarray) -> float:
    """The median size of `deviations`, scaled to be the standard deviation of normal ones."""
    return float(1.4826 * np.median(np.abs(deviations)))


def _others_means(marks: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The segments' means as each learner would meet them as a newcomer: (learners, segments)."""
    others = ((~np.isnan(marks)).sum(axis=0) - 1).clip(1)
    return np.asarray(means - np.nan_to_num(marks - means) / others)
