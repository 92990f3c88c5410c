"""The figures of a placement: the ruler, the calibration, and error against length."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from mteval.corpus.panel import TOEIC
from mteval.errors import InputError
from mteval.gate.run import RunHeader
from mteval.report.figures import Axis, Figure, axis_around, draw
from mteval.report.toeic import caveats, headline, panel_name, panel_phrase, standing_phrases
from mteval.toeic.placement import CEFR_MINIMA, Placement, RunPlacement, ScaleSketch

if TYPE_CHECKING:
    from mteval.toeic.panel_workflows import Validation

_LINE_HEIGHT, _TRACK_HEIGHT, _BANDS_HEIGHT, _TICKS_HEIGHT = 18, 28, 22, 38
_PLOT_HEIGHT, _PHONE_LETTERS = 310, 38
_PIN_WIDTH = 12  # In percent, on a phone.


class _Bar(NamedTuple):
    """On a ruler's axis. With no `value`, an arrow from `low` to the end at `high`."""

    value: float | None
    low: float
    high: float


class _Pin(NamedTuple):
    """The systems numbered from `first` to `last`, at a place in percent."""

    first: int
    last: int
    side: str
    x: float
    y: float


class _Lane(NamedTuple):
    top: int
    name: str
    figures: str
    remarks: Sequence[str]
    bar: _Bar | None

    @property
    def wraps(self) -> bool:
        """Whether its figures go beneath its name, as they must to fit a phone."""
        return len(self.name) + len(self.figures) > _PHONE_LETTERS

    @property
    def track(self) -> int:
        """Where its bar's strip begins, beneath its text."""
        return self.top + _LINE_HEIGHT * (1 + self.wraps + len(self.remarks)) + 4


@dataclass(frozen=True)
class Ruler:
    """Systems or people among the panel of one scale."""

    corpus: str
    placements: Sequence[Placement]
    scale: ScaleSketch | None

    def figure(self) -> Figure:
        """On the exam's scale, or where there are no scores, by how many of the panel each one beats."""
        first, axis = self.placements[0], self._axis()
        is_toeic = first.exam == TOEIC.name and (not self.scale or self.scale.exam == TOEIC)
        edges = zip(CEFR_MINIMA, pairwise([*CEFR_MINIMA.values(), TOEIC.high]), strict=True)
        bands = [(name, *edge) for name, edge in edges] if is_toeic and self._has_scores else []
        lanes, top = [], _BANDS_HEIGHT if bands else 0
        for number, p in enumerate(self.placements, 1):
            remarks = [*standing_phrases(p)[0 if self._has_scores else 1 :], *caveats(p)]
            lanes.append(_Lane(top, f"{number}. {p.name}", headline(p), remarks, self._bar(p, axis)))
            top = lanes[-1].track + _TRACK_HEIGHT
        panel = None
        if first.panel_low is not None and first.panel_high is not None:
            extent = _Bar(None, first.panel_low, first.panel_high)
            panel = _Lane(top, panel_name(first), f"{extent.low:g}-{extent.high:g}", (), extent)
            top = panel.track + _TRACK_HEIGHT
        return draw(
            "ruler.svg",
            f"Placement among {panel_name(first)}",
            top + _TICKS_HEIGHT,
            axis=axis,
            unit=f"{first.exam}, estimated" if self._has_scores else f"number beaten, of {panel_name(first)}",
            bands=bands,
            lanes=lanes,
            panel=panel,
            scores=[score for _, score, _ in self.scale.points] if self.scale else [],
        )

    def calibration(self) -> Figure | None:
        scale = self.scale
        if scale is None or scale.line is None:
            return None
        return calibration_figure(scale, panel_name(self.placements[0]), self.placements)

    @property
    def _has_scores(self) -> bool:
        return self.placements[0].panel_low is not None

    def _axis(self) -> Axis:
        if not self._has_scores:
            return Axis(0, self.placements[0].learners)
        if self.scale or self.placements[0].exam == TOEIC.name:
            exam = self.scale.exam if self.scale else TOEIC
            return Axis(exam.low, exam.high)
        ends = (end for p in self.placements for end in (p.low, p.high, p.panel_low, p.panel_high))
        return axis_around(end for end in ends if end is not None)

    def _bar(self, p: Placement, axis: Axis) -> _Bar | None:
        if p.panel_low is None or p.panel_high is None:
            standing = None if p.no_score == "broken" else p.standing or p.professionals
            return _Bar(standing.beats, standing.low, standing.high) if standing else None
        if p.no_score:
            return None
        if p.score is not None and p.low is not None and p.high is not None:
            return _Bar(p.score, p.low, p.high)
        if p.range == "above":
            return _Bar(None, p.panel_high if p.at_least is None else p.at_least, axis.high)
        return _Bar(None, p.panel_low, axis.low)


def rulers_of(headers: Sequence[RunHeader]) -> list[Ruler]:
    """One for each scale that a run was placed on, with the best first."""
    groups: dict[tuple[str, object], list[RunPlacement]] = {}
    for header in headers:
        if p := header.toeic:
            panel = (p.exam, p.learners, p.panel_low, p.panel_high, p.simulated)
            groups.setdefault((header.corpus, p.scale.digest if p.scale else panel), []).append(p)
    return [
        Ruler(corpus, sorted(group, key=lambda p: -p.mark), group[0].scale)
        for (corpus, _), group in groups.items()
    ]


def calibration_figure(scale: ScaleSketch, panel: str, placements: Sequence[Placement] = ()) -> Figure:
    """Score against mark. The lines, and a person's 95% interval, span only the learners' marks."""
    assert scale.line is not None
    ends = scale.mark_range
    band = [(mark, scale.line.at(mark) + scale.half_width) for mark in ends]
    band += [(mark, scale.line.at(mark) - scale.half_width) for mark in reversed(ends)]
    lines = {"trace": [(mark, scale.line.at(mark)) for mark in ends]}
    if scale.mark_line and scale.mark_line.rises:
        lines["trace series-1"] = [(mark, scale.mark_line.score(mark)) for mark in ends]
    drawn = [score for _, score in band] + [score for line in lines.values() for _, score in line]
    marks = axis_around([*ends, *(placement.mark for placement in placements)])
    scores = axis_around([*drawn, *(score for _, score, _ in scale.points)])

    def outline(corners: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
        return [(marks.x(mark), scores.y(score)) for mark, score in corners]

    return draw(
        "calibration.svg",
        f"{scale.exam.name} against mark, {panel}",
        _PLOT_HEIGHT,
        marks=marks,
        scores=scores,
        band=outline(band),
        lines={kind: outline(line) for kind, line in lines.items()},
        learners=scale.points,
        pins=_pins(placements, marks, scores),
    )


def _pins(placements: Sequence[Placement], marks: Axis, scores: Axis) -> list[_Pin]:
    """The placements come in the order of their marks. Neighbours that would overlap share a pin."""
    pins: list[_Pin] = []
    for number, p in enumerate(placements, 1):
        side = "inside" if p.score is not None else "above" if p.range == "above" else "below"
        x, y = marks.x(p.mark), scores.y(p.score) if p.score is not None else 4 if side == "above" else 96
        if pins and pins[-1].side == side and abs(pins[-1].x - x) < _PIN_WIDTH:
            pins[-1] = pins[-1]._replace(last=number)
        else:
            pins.append(_Pin(number, number, side, x, y))
    return pins


def length_figure(result: "Validation") -> Figure:
    """Each method's mean error against the length of the test."""
    if not result.by_length:
        raise InputError("The figure shows error against length. Give some, such as `--lengths 20,40,80`.")
    tables = result.by_length
    lengths = axis_around(tables)
    errors = axis_around(each.mean_error for table in tables.values() for each in table.values())
    curves = {
        name: [(lengths.x(length), errors.y(table[name].mean_error)) for length, table in tables.items()]
        for name in result.methods
    }
    panel = panel_phrase(result.learners, result.simulated)
    return draw(
        "lengths.svg",
        f"Mean {result.exam} error, {panel}"
        + (", optimistic" if result.protocol == "fixed" else ", held out"),
        _PLOT_HEIGHT + _LINE_HEIGHT * ((len(curves) + 3) // 4),
        lengths=lengths,
        errors=errors,
        curves=curves,
    )
