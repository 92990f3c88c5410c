"""Scores over time, in which a line joins only the runs whose scores can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from mteval.project.records import RunHeader
from mteval.report.axes import Axis, axis_around
from mteval.report.materials import Material
from mteval.report.rulers import made_by
from mteval.toeic.calibration import Calibration

MOST_RUNS = 120


@dataclass(frozen=True)
class Point:
    header: RunHeader
    x: float
    """In percent. Runs are evenly spaced, whatever the time between them."""
    value: float
    basis: tuple[str, str] | None
    """The corpus's fingerprint and the score's signature; `None` for a score comparable with no other."""


@dataclass(frozen=True)
class Chart:
    name: str
    axis: Axis
    points: Sequence[Point]
    lines: Sequence[Sequence[Point]]
    breaks: Sequence[float]
    """Where the test set or a setting changed, in percent."""


@dataclass(frozen=True)
class Trend:
    """One system on one corpus."""

    headers: Sequence[RunHeader]
    failures: Sequence[tuple[RunHeader, float]]
    charts: Sequence[Chart]


def trends_of(material: Material, history: Sequence[RunHeader]) -> list[Trend]:
    """For each of the material's systems that has run more than once. `history` is oldest first."""
    trends = []
    for system in dict.fromkeys(run.header.system for run in material.runs):
        headers = [h for h in history if (h.system, h.corpus) == (system, material.name)][-MOST_RUNS:]
        if len(headers) > 1 and (trend := _trend(headers, material.calibration)).charts:
            trends.append(trend)
    return trends


def _trend(headers: Sequence[RunHeader], calibration: Calibration | None) -> Trend:
    order = axis_around([0, len(headers) - 1])
    series: dict[str, list[Point]] = {}
    for n, header in enumerate(headers):
        for name, (value, signature) in _scores(header, calibration).items():
            # Failed segments go unscored, so such a run was scored on a test set of its own.
            basis = (header.fingerprint, signature) if signature and not header.failed else None
            series.setdefault(name, []).append(Point(header, order.x(n), value, basis))
    failures = [(header, order.x(n)) for n, header in enumerate(headers) if header.status == "failed"]
    return Trend(headers, failures, [_chart(name, points) for name, points in series.items()])


def _scores(header: RunHeader, calibration: Calibration | None) -> dict[str, tuple[float, str | None]]:
    scores: dict[str, tuple[float, str | None]] = {
        n: (s.score, s.signature) for n, s in header.scores.items()
    }
    if placement := header.toeic:
        # A run does not store its scale's signature, so only the marks made by today's are known to compare.
        name = f"{placement.exam} mark{' (simulated panel)' * placement.simulated}"
        scores[name] = (placement.mark, "today" if made_by(calibration, placement) else None)
    if reading := header.reading:
        scores["model-read accuracy"] = (reading.accuracy, reading.signature)
    return scores


def _chart(name: str, points: Sequence[Point]) -> Chart:
    values = [point.value for point in points]
    stretches = [list(group) for basis, group in groupby(points, lambda point: point.basis) if basis]
    return Chart(
        name,
        axis_around(values, least_span=0.05 * max(map(abs, values))),
        points,
        [stretch for stretch in stretches if len(stretch) > 1],
        [(a[-1].x + b[0].x) / 2 for a, b in pairwise(stretches) if a[-1].basis != b[0].basis],
    )
