"""The geometry of the report's charts, in percentages so that they fit any screen."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

_HOUR, _DAY = 3600, 86400
_TIME_STEPS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, 12 * _HOUR)
_MOST_DATES = 4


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


def dated_ticks(axis: Axis) -> list[tuple[float, str]]:
    """Round times in UTC, on an axis of seconds since 1970: each one's percent from the left, and label."""
    least = (axis.high - axis.low) / _MOST_DATES
    step = next((step for step in _TIME_STEPS if step >= least), _DAY * math.ceil(least / _DAY))
    clock, date = "%H:%M" if step >= 60 else "%H:%M:%S", "%d %b" if step < 60 * _DAY else "%b %Y"
    return [
        (axis.x(time), datetime.fromtimestamp(time, UTC).strftime(clock if time % _DAY else date))
        for time in range(step * math.ceil(axis.low / step), math.floor(axis.high) + 1, step)
    ]
