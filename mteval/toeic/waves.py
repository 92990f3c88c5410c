"""Learners who were recruited later: how they are linked to the earlier ones, and whether they differ."""

from dataclasses import replace

import msgspec
import numpy as np

from mteval.errors import InputError
from mteval.stats.fitting import TINY, t_quantile
from mteval.stats.holm import holm
from mteval.toeic.item_responses import MIN_ANSWERS
from mteval.toeic.panel import Panel

MIN_COMMON = 10
_ALPHA = 0.05


class WaveLink(msgspec.Struct, frozen=True, kw_only=True):
    """How one wave compares with all those before it, on the segments that both answered."""

    wave: str
    learners: int
    common: int
    shift: float | None
    """Its mean mark less that of earlier learners with the same score; `None` with too few scores."""
    low: float | None
    high: float | None
    drifted: tuple[str, ...]
    """The segments that it finds easier or harder than the earlier waves did, allowing for its level."""

    @property
    def shifted(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > TINY or self.high < -TINY)


def link_waves(panel: Panel) -> tuple[Panel, tuple[WaveLink, ...]]:
    """The panel without each wave's answers to the segments that drifted, and each later wave's link."""
    marks, links = panel.marks.copy(), []
    for number, name in list(enumerate(panel.wave_names))[1:]:
        earlier, later = panel.waves < number, panel.waves == number
        if not (earlier.any() and later.any()):
            continue
        asked = ~np.isnan(marks)
        common = np.flatnonzero((asked[earlier].sum(axis=0) >= MIN_ANSWERS) & asked[later].any(axis=0))
        if len(common) < min(MIN_COMMON, len(panel.segments)):
            raise InputError(
                f"The wave `{name}` has {len(common)} segments in common with the learners before it, and "
                f"needs {MIN_COMMON} to join them. Give it more of their segments, or a panel of its own."
            )
        rows = (earlier | later) & asked[:, common].any(axis=1)
        drifted = _drifted(marks[np.ix_(rows, common)], later[rows])
        marks[np.ix_(later, common[drifted])] = np.nan
        rows &= ~np.isnan(marks[:, common[~drifted]]).all(axis=1) & panel.scored
        shift, low, high = _shift(marks[np.ix_(rows, common[~drifted])], panel.scores[rows], later[rows])
        ids = tuple(panel.segments[column] for column in common[drifted])
        counts = {"learners": int(later.sum()), "common": len(common)}
        links.append(WaveLink(wave=name, **counts, shift=shift, low=low, high=high, drifted=ids))
    return replace(panel, marks=marks), tuple(links)


def _leads(marks: np.ndarray) -> np.ndarray:
    """Each learner's mean lead over those who answered the same segments."""
    means = np.nansum(marks, axis=0) / (~np.isnan(marks)).sum(axis=0).clip(1)
    return np.asarray(np.nanmean(marks - means, axis=1))


def _drifted(marks: np.ndarray, later: np.ndarray) -> np.ndarray:
    """A mask of the segments on which the wave differs from earlier learners of the same overall mark."""
    from scipy.special import stdtr

    leads = _leads(marks)
    # A segment's own scatter is unsteady in a small panel, so none is taken to be under the usual one.
    usual = float(np.nanmean(np.nanvar(marks - leads[:, None], axis=0)))
    p_values = []
    for column in marks.T:
        asked = ~np.isnan(column)
        effect = _wave_effect(column[asked], leads[asked], later[asked], usual)
        p_values.append(2 * float(stdtr(effect[2], -abs(effect[0]) / (effect[1] + TINY))) if effect else 1.0)
    return np.array(holm(p_values)) < _ALPHA


def _shift(marks: np.ndarray, scores: np.ndarray, later: np.ndarray) -> tuple[float | None, ...]:
    if not len(scores) or (effect := _wave_effect(_leads(marks), scores, later)) is None:
        return None, None, None
    shift, margin = effect[0], effect[1] * t_quantile(effect[2], _ALPHA)
    return shift, shift - margin, shift + margin


def _wave_effect(
    values: np.ndarray, level: np.ndarray, later: np.ndarray, least_variance: float = 0.0
) -> tuple[float, float, int] | None:
    """The wave's term in the regression of `values` on `level` and the wave, its error and its freedom."""
    design = np.stack([np.ones(len(level)), level - level.mean(), later], axis=1)
    if (freedom := len(values) - 3) < 1 or np.linalg.matrix_rank(design) < 3:
        return None
    influence = np.linalg.pinv(design)  # (terms, learners)
    variance = max(((values - design @ influence @ values) ** 2).sum() / freedom, least_variance)
    return float(influence[2] @ values), float(np.sqrt(variance * influence[2] @ influence[2])), freedom
