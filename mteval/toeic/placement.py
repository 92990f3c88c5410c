"""Placing someone who was marked like the learners, and the difference between two who were."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from mteval.corpus.panel import TOEIC, Exam
from mteval.errors import InputError
from mteval.stats.fitting import TINY, Line, t_quantile
from mteval.toeic.item_responses import Profiles
from mteval.toeic.mark_line import MarkLine
from mteval.toeic.scale import Scale, ScaleSegment, Scoring
from mteval.toeic.standing import ROUNDING, Standing

Range = Literal["inside", "above", "below"]
CEFR_MINIMA = {"A1": 120, "A2": 225, "B1": 550, "B2": 785, "C1": 945}
"""The lowest TOEIC Listening and Reading score of each band."""
NoScore = Literal["broken", "unseen-faults", "no-scores", "weak-panel"]
_MOST_VARIANCE = 0.25
"""The largest variance that a mark from 0 to 1 can have."""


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
    panel_low: float | None
    panel_high: float | None
    """The lowest and highest certified score in the panel."""
    simulated: bool


class Placement(PanelEstimate, frozen=True, kw_only=True):
    """A system's or a person's mark on a scale."""

    mark: float
    line_score: float | None
    """By the paper's line, unrounded; `None` if the panel has no scores."""
    answered: int
    segments: int
    """How many of the scale's selected segments were marked, and how many it has."""
    unusual: bool
    """Fails easy segments and passes hard ones as the learners do not, so the score means less."""
    placed_as: Literal["system", "person"] = "person"
    """A system's score is the one at which learners earn its mark on average. A person's is the paper's
    line, and its interval predicts their certificate."""
    beats: int | None = None
    """How many of the panel, professionals aside, have a lower mark."""
    at_least: float | None = None
    """Above the panel: the lower end of the interval, or the panel's highest score if that is less."""
    assured: float | None = None
    """What a system's floor is compared with: its score, or near the panel's top its bound."""
    no_score: NoScore | None = None
    """Why there is neither score nor bound, apart from being below the panel."""
    standing: Standing | None = None
    professionals: Standing | None = None
    faulty: float | None = None
    """The share of a system's sentences in which a check finds a fault; `None` if placed from marks."""
    behind: float | None = None
    """The share of its sentences that are marked below the panel's mean on them."""

    @property
    def is_rejected(self) -> bool:
        """Whether the output's faults make its mark say nothing of its ability."""
        return self.no_score in ("broken", "unseen-faults")


P = TypeVar("P", bound=Placement)


class ScaleSketch(msgspec.Struct, frozen=True, kw_only=True):
    """As much of a scale as a run needs to draw it. It names no learner."""

    digest: str
    """Identifies the scale. Placements compare only where it is the same."""
    exam: Exam
    method: str
    about: str | None = None
    line: Line | None = None
    """This and the rest are absent if the panel has no scores."""
    mark_line: MarkLine | None = None
    half_width: float = 0.0
    mean_error: float = 0.0
    mark_range: tuple[float, float] = (0.0, 1.0)
    points: list[tuple[float, float, bool]] = []
    """Each learner's mark and score, and whether they answer unusually or lie far from the line."""


class RunPlacement(Placement, frozen=True, kw_only=True):
    """A placement as a run stores it."""

    scale: ScaleSketch | None = None
    """Absent from runs of format 1."""


class PlacementDifference(msgspec.Struct, frozen=True, kw_only=True):
    """One placement less another in the exam's points, with a 95% interval unless from one segment."""

    delta: float
    low: float | None
    high: float | None
    segments: int
    extrapolated: bool
    simulated: bool


class _WholeTest(NamedTuple):
    """A placement by all segments, counted equally."""

    person_score: float
    system_score: float | None
    range: Range
    unusual: bool


class _Score(NamedTuple):
    """A score and its 95% interval, unrounded."""

    value: float
    low: float
    high: float


def estimate(
    name: str,
    exam: Exam,
    where: Range,
    interval: tuple[float, float, float] | None,
    panel: tuple[int, float | None, float | None],
    simulated: bool,
) -> PanelEstimate:
    """A score as it is reported, from an unrounded (score, low, high) and the panel's (size, least, most)."""
    score = low = high = None
    if where == "inside" and interval:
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
        panel_low=None if panel[1] is None else float(panel[1]),
        panel_high=None if panel[2] is None else float(panel[2]),
        simulated=simulated,
    )


def range_of(value: float, lowest: float, highest: float) -> Range:
    return "above" if value > highest + ROUNDING else "below" if value < lowest - ROUNDING else "inside"


def lower_bound(exam: Exam, low: float, panel_high: float) -> float:
    """The least score of someone above the panel, cut off where the panel's own scores end."""
    return exam.span(min(low, panel_high), exam.high)[0]


def band(exam: Exam, score: float | None) -> str | None:
    """The CEFR band of a TOEIC score."""
    if score is None or exam != TOEIC:
        return None
    return next((name for name, least in reversed(CEFR_MINIMA.items()) if score >= least), "below A1")


def place_person(scale: Scale, name: str, marks: Mapping[str, float]) -> Placement:
    """Place a person by the paper's line, from their marks by segment id.

    Missing marks are estimated, and widen the interval.
    """
    return _place(scale, name, marks, is_system=False)


def place_system(scale: Scale, name: str, marks: Mapping[str, float]) -> Placement:
    """Place a system at the score at which learners earn its mark on average.

    An outdated scale lacks that line, and places it as a person.
    """
    placed = _place(scale, name, marks, is_system=not scale.is_outdated)
    gaps = [marks[segment.id] - segment.mean for segment in scale.segments if segment.id in marks]
    placed = replace(placed, behind=float(np.mean(np.less(gaps, -ROUNDING))))
    # No marks at all are what an empty file earns, even if a learner did no better.
    return placed if any(map(marks.get, scale.selected)) else without_score(placed, placed.no_score)


def without_score(placement: P, why: NoScore | None) -> P:
    """`placement` moved below the panel, whatever its mark."""
    nothing = dict.fromkeys(("score", "low", "high", "band", "at_least", "assured"))
    return replace(placement, range="below", no_score=why, **nothing)


def _place(scale: Scale, name: str, marks: Mapping[str, float], is_system: bool) -> Placement:
    selected = [segment for segment in scale.segments if segment.weight]
    given, weights, profiles = _as_arrays(selected, marks)
    if np.isnan(given).all():
        raise InputError(f"`{name}` has no mark on any of the scale's {len(selected)} selected segments.")
    mark, variance = (float(values[0]) for values in profiles.weighted_marks(given[None], weights))
    unshrunk_margin, margin = profiles.margins(given, weights)
    unusual = scale.pattern is not None and scale.pattern.is_unusual(given, profiles.means)
    standing, professionals = (
        group.standing(mark, margin) if group else None for group in (scale.people, scale.professionals)
    )

    score, scoring = None, scale.scoring
    extent: tuple[int, float | None, float | None]
    if scoring:
        extent = (scoring.panel.learners, scoring.panel.lowest_score, scoring.panel.highest_score)
        where = range_of(mark, scoring.panel.lowest_mark, scoring.panel.highest_mark)
        if is_system:
            unshrunk = float(profiles.unshrunk_marks(given[None], weights)[0][0])
            score = _system_score(scoring, unshrunk, unshrunk_margin)
        else:
            score = _person_score(scoring, mark, variance)
    else:
        group = scale.people or scale.professionals
        assert group is not None
        extent, where = (len(group.marks), None, None), range_of(mark, group.marks[0][0], group.marks[-1][0])

    if scoring and (check := _without_selection(scale, marks)):
        # A selection cannot tell apart those who get all of it right, or none. The other segments can.
        if (check.range, round(mark, 9)) in {("above", 1), ("below", 0)}:
            where = check.range
        unusual |= check.unusual or _contradicts(scale, check.person_score, mark, variance)
        if score and (other := check.system_score if is_system else check.person_score) is not None:
            score = score._replace(low=min(score.low, other), high=max(score.high, other))

    placed = estimate(name, scale.exam, where, score, extent, scale.simulated)
    at_least = assured = None
    if scoring and score and where == "above":
        at_least = lower_bound(scale.exam, score.low, scoring.panel.highest_score)
        assured = at_least if is_system else None
    elif is_system and score and placed.score is not None:
        assured = min(placed.score, _most_assured(scale, score.low))
    return Placement(
        **asdict(placed),
        mark=mark,
        line_score=scoring.line.at(mark) if scoring else None,
        answered=int((~np.isnan(given)).sum()),
        segments=len(selected),
        unusual=unusual,
        placed_as="system" if is_system else "person",
        beats=standing.beats if standing else None,
        at_least=at_least,
        assured=assured,
        no_score=None if score else "weak-panel" if scoring else "no-scores",
        standing=standing,
        professionals=professionals,
    )


def _person_score(scoring: Scoring, mark: float, missing_variance: float) -> _Score:
    score, margin = scoring.line.at(mark), scoring.half_width(missing_variance)
    return _Score(score, score - margin, score + margin)


def _system_score(scoring: Scoring, mark: float, margin: float) -> _Score | None:
    line = scoring.mark_line
    if line is None or not line.rises:
        return None
    return _Score(line.score(mark), *line.interval(mark, margin))


def _most_assured(scale: Scale, low: float) -> float:
    """The least bound that a system whose interval starts at `low` could have, once it rose above the panel.

    If its score counted for more, it could pass a floor, improve, and then miss it. Its marks may scatter
    more as they improve, so this allows for twice the learners' scatter, whatever its own is today.
    """
    scoring = scale.require_scoring()
    assert scoring.mark_line is not None
    top_low, _ = scoring.mark_line.interval(scoring.panel.highest_mark, _learners_margin(scale, scatter=2))
    return lower_bound(scale.exam, max(low, top_low), scoring.panel.highest_score)


def _learners_margin(scale: Scale, scatter: float = 1) -> float:
    """Half the 95% interval of a mark whose segments scatter so many times as much as a learner's."""
    variance = sum(s.weight**2 * min(scatter**2 * s.noise, _MOST_VARIANCE) for s in scale.segments)
    return t_quantile(len(scale.selected) + 1) * float(np.sqrt(variance))


def _as_arrays(
    segments: Sequence[ScaleSegment], marks: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray, Profiles]:
    """The marks, with NaN for missing ones; the weights; and the profiles."""
    rows = [(marks.get(s.id, np.nan), s.weight, s.mean, s.loading, s.noise) for s in segments]
    given, weights, *columns = np.array(rows, dtype=float).T
    return given, weights, Profiles(*columns)


def _without_selection(scale: Scale, marks: Mapping[str, float]) -> _WholeTest | None:
    """The placement by all segments, counted equally; `None` if only selected ones were answered.

    A segment that every learner gets right has no weight, yet a system can fail it.
    """
    given, weights, profiles = _as_arrays(scale.segments, marks)
    whole = scale.require_scoring().whole
    if whole is None or whole.line.slope <= 0 or np.isnan(given[weights == 0]).all():
        return None
    lead, earned = float(profiles.leads(given[None])[0]), whole.lead_line
    return _WholeTest(
        whole.line.at(lead),
        (lead - earned.intercept) / earned.slope if earned and earned.slope > TINY else None,
        range_of(lead, whole.lowest_lead, whole.highest_lead),
        whole.pattern is not None and whole.pattern.is_unusual(given, profiles.means),
    )


def _contradicts(scale: Scale, score: float, mark: float, missing_variance: float) -> bool:
    """Whether `score` is outside the mark's interval. Lines diverge beyond the panel, so both are clipped."""
    scoring = scale.require_scoring()
    ends = scoring.line.at(scoring.panel.lowest_mark), scoring.line.at(scoring.panel.highest_mark)
    gap = np.ptp(np.clip([score, scoring.line.at(mark)], *ends))
    return bool(gap > scoring.half_width(missing_variance) + scale.exam.step)


def system_half_width(scale: Scale, learners: int | None = None) -> float | None:
    """Half the interval of a system in the middle of the panel, as it is or if it had so many `learners`."""
    scoring = scale.require_scoring()
    if (line := scoring.mark_line) is None or not line.rises:
        return None
    if learners:
        share = scoring.panel.learners / learners
        variances = {name: getattr(line, name) * share for name in ("height_variance", "slope_variance")}
        line = replace(line, freedom=learners - 2, **variances)
    margin = _learners_margin(scale)
    return line.interval(line.line.at(line.centre), margin)[1] - line.centre if line.rises else None


def difference(
    scale: Scale, marks_a: Mapping[str, float], marks_b: Mapping[str, float], *, of_systems: bool = False
) -> PlacementDifference | None:
    """The score of `a` less that of `b`, paired by segment; `None` if the scale gives them no scores.

    The line's intercept and the learners' scatter cancel out of its interval, but the slope's error does not.
    """
    shared = {s: weight for s, weight in scale.weights.items() if s in marks_a and s in marks_b}
    if not shared:
        raise InputError("The two have none of the scale's selected segments in common.")
    placed = [_place(scale, "", marks, of_systems and not scale.is_outdated) for marks in (marks_a, marks_b)]
    if (scoring := scale.scoring) is None or placed[0].no_score:
        return None
    weights = np.array(list(shared.values())) / sum(shared.values())
    gaps = np.array([marks_a[segment] - marks_b[segment] for segment in shared])
    gap, count = float(weights @ gaps), 1 / float(weights @ weights)
    error = np.sqrt(weights**2 @ (gaps - gap) ** 2 * count / max(count - 1, ROUNDING))
    margin = t_quantile(max(count - 1, 1)) * float(error)
    if of_systems and scoring.mark_line:
        delta, (low, high) = gap / scoring.mark_line.line.slope, scoring.mark_line.points(gap, margin)
    else:
        slope_margin = t_quantile(scoring.panel.learners - 2) * scoring.slope_error * gap
        delta, margin = scoring.line.slope * gap, float(np.hypot(scoring.line.slope * margin, slope_margin))
        low, high = delta - margin, delta + margin
    widest = scale.exam.high - scale.exam.low
    delta, low, high = np.clip([delta, low, high], -widest, widest).tolist()
    return PlacementDifference(
        delta=delta,
        low=low if count > 1 + ROUNDING else None,
        high=high if count > 1 + ROUNDING else None,
        segments=len(shared),
        extrapolated=any(each.range != "inside" for each in placed),
        simulated=scale.simulated,
    )
