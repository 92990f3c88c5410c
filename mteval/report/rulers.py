"""Systems among the learners: the ruler of an exam, and the line that it rests on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mteval.corpus.panel import TOEIC
from mteval.report.axes import Axis, axis_around
from mteval.report.materials import Material
from mteval.toeic.calibration import Calibration
from mteval.toeic.estimates import CEFR_MINIMA
from mteval.toeic.placement import Placement, half_width

Corner = tuple[float, float]


@dataclass(frozen=True)
class Ruler:
    placements: Sequence[Placement]
    """Of one exam, the best first."""
    axis: Axis
    bands: Sequence[tuple[str, float, float]]
    calibration: Calibration | None
    """`None` where today's scale is not the one that made the placements."""


@dataclass(frozen=True)
class Plot:
    """Score against mark. The line and its 95% prediction band span only the learners' marks."""

    marks: Axis
    scores: Axis
    line: Sequence[Corner]
    band: Sequence[Corner]
    """Like `line`, in percent from the top left."""


def made_by(calibration: Calibration | None, placement: Placement) -> bool:
    """Whether the placement lies on this scale's line, as one made with another panel or marking does not."""
    return calibration is not None and (
        (placement.exam, placement.learners, placement.simulated)
        == (calibration.scale.exam.name, calibration.scale.panel.learners, calibration.scale.simulated)
        and math.isclose(calibration.scale.line.at(placement.mark), placement.line_score, rel_tol=1e-7)
    )


def rulers_of(material: Material) -> list[Ruler]:
    """One for today's scale, and one for each earlier panel that a run was placed on."""
    groups: dict[tuple[object, ...], list[Placement]] = {}
    for p in sorted(filter(None, (run.header.toeic for run in material.runs)), key=lambda p: -p.line_score):
        panel = (p.exam, p.learners, p.panel_low, p.panel_high, p.simulated)
        groups.setdefault(() if made_by(material.calibration, p) else panel, []).append(p)
    return [_ruler(group, None if earlier else material.calibration) for earlier, group in groups.items()]


def _ruler(placements: Sequence[Placement], calibration: Calibration | None) -> Ruler:
    exam = calibration.scale.exam if calibration else TOEIC if placements[0].exam == TOEIC.name else None
    ends = [end for p in placements for end in (p.low, p.high, p.panel_low, p.panel_high) if end is not None]
    edges = pairwise([*CEFR_MINIMA.values(), TOEIC.high])
    bands = [(name, *edge) for name, edge in zip(CEFR_MINIMA, edges, strict=True)] if exam == TOEIC else []
    return Ruler(placements, Axis(exam.low, exam.high) if exam else axis_around(ends), bands, calibration)


def plot_of(calibration: Calibration, placements: Sequence[Placement]) -> Plot:
    scale, margin = calibration.scale, half_width(calibration.scale)
    ends = (scale.panel.lowest_mark, scale.panel.highest_mark)
    band = [(mark, scale.line.at(mark) + margin) for mark in ends]
    band += [(mark, scale.line.at(mark) - margin) for mark in reversed(ends)]
    marks = axis_around([*ends, *(placement.mark for placement in placements)])
    scores = axis_around([scale.panel.lowest_score, scale.panel.highest_score, *(y for _, y in band)])
    line = [(marks.x(mark), scores.y(scale.line.at(mark))) for mark in ends]
    return Plot(marks, scores, line, [(marks.x(mark), scores.y(score)) for mark, score in band])
