"""The geometry of the report's charts, in percentages so that they fit any screen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from mteval.gate.run import RunHeader

MOST_RUNS = 120


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def x(self, value: float) -> float:
        """Percent from the left. A value beyond an end stands at that end."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def y(self, value: float) -> float:
        """Percent from the top."""
        return round(100 - self.x(value), 2)

    def ticks(self, most: int = 6) -> list[float]:
        """Round values: the multiples of 1, 2 or 5 times a power of ten."""
        least = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(n * step, 12) for n in range(first, last + 1)]


def axis_around(values: Iterable[float], least_span: float = 0) -> Axis:
    """With a little room at each end. `least_span` keeps a tiny wobble from filling the chart."""
    low, high = min(found := list(values)), max(found)
    half = 0.56 * (max(high - low, least_span) or 1)
    return Axis((low + high) / 2 - half, (low + high) / 2 + half)


@dataclass(frozen=True)
class TrendPoint:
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
    points: Sequence[TrendPoint]
    lines: Sequence[Sequence[TrendPoint]]
    breaks: Sequence[float]
    """Where the test set or a setting changed, in percent."""


@dataclass(frozen=True)
class Trend:
    """One system on one corpus."""

    headers: Sequence[RunHeader]
    failures: Sequence[tuple[RunHeader, float]]
    charts: Sequence[Chart]


def trends_of(reported: Sequence[RunHeader], history: Sequence[RunHeader]) -> list[Trend]:
    """For each reported system that has run more than once. A line joins only scores that can be compared."""
    runs: dict[tuple[str, str], list[RunHeader]] = {(header.system, header.corpus): [] for header in reported}
    for header in history:
        runs.get((header.system, header.corpus), []).append(header)
    trends = (_trend(headers[-MOST_RUNS:]) for headers in runs.values() if len(headers) > 1)
    return [trend for trend in trends if trend.charts]


def _trend(headers: Sequence[RunHeader]) -> Trend:
    order = axis_around([0, len(headers) - 1])
    series: dict[str, list[TrendPoint]] = {}
    for n, header in enumerate(headers):
        for name, (value, signature) in _scores(header).items():
            # Failed segments go unscored, so such a run was scored on a test set of its own.
            basis = (header.fingerprint, signature) if signature and not header.failed else None
            series.setdefault(name, []).append(TrendPoint(header, order.x(n), value, basis))
    failures = [(header, order.x(n)) for n, header in enumerate(headers) if header.verdict.status == "error"]
    return Trend(headers, failures, [_chart(name, points) for name, points in series.items()])


def _scores(header: RunHeader) -> dict[str, tuple[float, str | None]]:
    scores: dict[str, tuple[float, str | None]] = {
        n: (s.score, s.signature) for n, s in header.scores.items()
    }
    if placement := header.toeic:
        exam = "panel" if placement.panel_low is None else placement.exam
        name = f"{exam} mark{' (simulated panel)' * placement.simulated}"
        scores[name] = (placement.mark, placement.scale.digest if placement.scale else None)
    if (toefl := header.toefl) and toefl.score is not None:
        # Estimates get a chart of their own, so that none is taken for what people scored.
        name = f"{'estimated ' * toefl.estimated}TOEFL-style score{' (simulated readers)' * toefl.simulated}"
        scores[name] = (toefl.score, toefl.design)
    if reading := header.reading:
        scores["model-read accuracy"] = (reading.accuracy, reading.signature)
    return scores


def _chart(name: str, points: Sequence[TrendPoint]) -> Chart:
    values = [point.value for point in points]
    stretches = [list(group) for basis, group in groupby(points, lambda point: point.basis) if basis]
    return Chart(
        name,
        axis_around(values, least_span=0.05 * max(map(abs, values))),
        points,
        [stretch for stretch in stretches if len(stretch) > 1],
        [(a[-1].x + b[0].x) / 2 for a, b in pairwise(stretches) if a[-1].basis != b[0].basis],
    )
