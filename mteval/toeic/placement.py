"""Placing someone who was marked like the learners, and the difference between two who were."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from mteval.corpus.panel import TOEIC, Exam
from mteval.errors import InputError
from mteval.stats.fitting import t_quantile
from mteval.toeic.item_responses import Profiles
from mteval.toeic.scale import Scale, ScaleSegment

Range = Literal["inside", "above", "below"]
CEFR_MINIMA = {"A1": 120, "A2": 225, "B1": 550, "B2": 785, "C1": 945}
"""On TOEIC Listening and Reading."""
ROUNDING = 1e-9


class PanelEstimate(msgspec.Struct, frozen=True, kw_only=True):
    """A score with a 95% interval, both in the exam's steps and within its range."""

    name: str
    range: Range
    """Where it lies among the learners. Outside, `score`, `low`, `high` and `band` are `None`."""
    score: float | None
    low: float | None
    high: float | None
    band: str | None
    exam: str
    learners: int
    panel_low: float
    panel_high: float
    """The lowest and highest certified score in the panel."""
    simulated: bool


class Placement(PanelEstimate, frozen=True, kw_only=True):
    """A mark on a scale. `low` and `high` predict the certified score of a learner who earns it."""

    mark: float
    line_score: float
    answered: int
    segments: int
    """How many of the scale's selected segments were marked, and how many it has."""
    unusual: bool
    """Fails easy segments and passes hard ones as the learners do not, so the score means less."""


class PlacementDifference(msgspec.Struct, frozen=True, kw_only=True):
    """One placement less another in the exam's points, with a 95% interval unless from one segment."""

    delta: float
    low: float | None
    high: float | None
    segments: int
    extrapolated: bool
    simulated: bool


class _Check(NamedTuple):
    score: float
    range: Range
    unusual: bool


def estimate(
    name: str,
    exam: Exam,
    where: Range,
    interval: tuple[float, float, float],
    panel: tuple[int, float, float],
    simulated: bool,
) -> PanelEstimate:
    """A score as it is reported, from an unrounded (score, low, high) and the panel's (size, least, most)."""
    score = low = high = None
    if where == "inside":
        score, (low, high) = exam.nearest(interval[0]), exam.span(*interval[1:])
    return PanelEstimate(
        name=name,
        range=where,
        score=score,
        low=low,
        high=high,
        band=band(exam, score),
        exam=exam.name,
        learners=panel[0],
        panel_low=float(panel[1]),
        panel_high=float(panel[2]),
        simulated=simulated,
    )


def range_of(value: float, lowest: float, highest: float) -> Range:
    return "above" if value > highest + ROUNDING else "below" if value < lowest - ROUNDING else "inside"


def band(exam: Exam, score: float | None) -> str | None:
    """The CEFR band of a TOEIC score."""
    if score is None or exam != TOEIC:
        return None
    return next((name for name, least in reversed(CEFR_MINIMA.items()) if score >= least), "below A1")


def place(scale: Scale, name: str, marks: Mapping[str, float]) -> Placement:
    """Place marks given by segment id. Missing segments are estimated, and widen the interval."""
    selected = [segment for segment in scale.segments if segment.weight]
    given, weights, profiles = _as_arrays(selected, marks)
    if np.isnan(given).all():
        raise InputError(f"`{name}` has no mark on any of the scale's {len(selected)} selected segments.")
    mark, variance = (float(values[0]) for values in profiles.weighted_marks(given[None], weights))

    line_score, margin, panel = scale.line.at(mark), half_width(scale, variance), scale.panel
    where = range_of(mark, panel.lowest_mark, panel.highest_mark)
    low, high = line_score - margin, line_score + margin
    unusual = scale.pattern is not None and scale.pattern.is_unusual(given, profiles.means)
    if check := _without_selection(scale, marks):
        # A selection cannot tell apart those who get all of it right, or none. The other segments can.
        if (check.range, round(mark, 9)) in {("above", 1), ("below", 0)}:
            where = check.range
        unusual |= check.unusual or _contradicts(scale, check.score, line_score, margin)
        low, high = min(low, check.score), max(high, check.score)
    extent = (panel.learners, panel.lowest_score, panel.highest_score)
    placed = estimate(name, scale.exam, where, (line_score, low, high), extent, scale.simulated)
    return Placement(
        **msgspec.structs.asdict(placed),
        mark=mark,
        line_score=line_score,
        answered=int((~np.isnan(given)).sum()),
        segments=len(selected),
        unusual=unusual,
    )


def _as_arrays(
    segments: Sequence[ScaleSegment], marks: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray, Profiles]:
    """The marks, with NaN for missing ones; the weights; and the profiles."""
    rows = [(marks.get(s.id, np.nan), s.weight, s.mean, s.loading, s.noise) for s in segments]
    given, weights, *columns = np.array(rows, dtype=float).T
    return given, weights, Profiles(*columns)


def _without_selection(scale: Scale, marks: Mapping[str, float]) -> _Check | None:
    """The placement by all segments, counted equally; `None` if only selected ones were answered.

    A segment that every learner gets right has no weight, yet a system can fail it.
    """
    given, weights, profiles = _as_arrays(scale.segments, marks)
    whole = scale.whole
    if whole is msgspec.UNSET or whole.line.slope <= 0 or np.isnan(given[weights == 0]).all():
        return None
    lead = float(profiles.leads(given[None])[0])
    return _Check(
        whole.line.at(lead),
        range_of(lead, whole.lowest_lead, whole.highest_lead),
        whole.pattern is not None and whole.pattern.is_unusual(given, profiles.means),
    )


def _contradicts(scale: Scale, score: float, line_score: float, margin: float) -> bool:
    """Whether two scores differ by over the margin. Lines diverge beyond the panel, so both are clipped."""
    ends = scale.line.at(scale.panel.lowest_mark), scale.line.at(scale.panel.highest_mark)
    return bool(np.ptp(np.clip([score, line_score], *ends)) > margin + scale.exam.step)


def half_width(scale: Scale, missing_variance: float = 0.0) -> float:
    """Half of the prediction interval, for a mark to which missing segments add `missing_variance`."""
    extra = max(missing_variance - scale.panel.missing_variance, 0) * scale.line.slope**2
    return t_quantile(scale.panel.learners - 2) * float(np.sqrt(scale.rms_error**2 + extra))


def difference(
    scale: Scale, marks_a: Mapping[str, float], marks_b: Mapping[str, float]
) -> PlacementDifference:
    """`a` less `b`, paired by segment. The intercept and the learners' scatter cancel; the slope does not."""
    shared = {s: weight for s, weight in scale.weights.items() if s in marks_a and s in marks_b}
    if not shared:
        raise InputError("The two have none of the scale's selected segments in common.")
    weights = np.array(list(shared.values())) / sum(shared.values())
    gaps = np.array([marks_a[segment] - marks_b[segment] for segment in shared])
    gap, count = float(weights @ gaps), 1 / float(weights @ weights)
    delta = scale.line.slope * gap
    low = high = None
    if count > 1 + ROUNDING:
        gap_error = np.sqrt(weights**2 @ (gaps - gap) ** 2 * count / (count - 1))
        margin = float(
            np.hypot(
                t_quantile(max(count - 1, 1)) * scale.line.slope * gap_error,
                t_quantile(scale.panel.learners - 2) * scale.slope_error * gap,
            )
        )
        low, high = delta - margin, delta + margin
    outside = any(place(scale, "", marks).range != "inside" for marks in (marks_a, marks_b))
    return PlacementDifference(
        delta=delta, low=low, high=high, segments=len(shared), extrapolated=outside, simulated=scale.simulated
    )
