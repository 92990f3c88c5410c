"""What a run cost in time and money, beside its baseline."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from mteval.reasons import Note, Reason

TIMES = ("latency_median", "latency_p95", "seconds")
PRICED_PER = 1_000_000
NOTABLE, NOTABLE_TIME = 1.5, 3.0
"""Without a limit, a ratio to the baseline gets a note from here up. Times vary more by themselves."""
SHORTEST_NOTABLE = 0.02
"""Seconds; a shorter time is mostly our own."""
FEWEST_SEGMENTS = 20
"""With `reuse`, fewer fresh segments than this say too little about a system's speed or cost."""


class Latency(msgspec.Struct, frozen=True):
    """Seconds from sending a request to having its reply."""

    median: float
    p95: float
    requests: int


def latency_of(seconds: Sequence[float]) -> Latency | None:
    if not seconds:
        return None
    median, p95 = np.percentile(seconds, [50, 95]).round(4).tolist()
    return Latency(median, p95, len(seconds))


def cost_of(usage: Mapping[str, int], prices: Mapping[Any, float]) -> float | None:
    """The cost, or `None` if a priced unit was not counted: a part of it would pass for the whole."""
    if not prices or not prices.keys() <= usage.keys():
        return None
    return sum(usage[unit] * price for unit, price in prices.items()) / PRICED_PER


def judge_spending(
    before: Mapping[str, float], after: Mapping[str, float], limits: Mapping[str, float]
) -> Iterator[Reason]:
    """Compare two runs' `RunHeader.spending`. `limits` holds the largest ratios that pass."""
    for name in dict.fromkeys([*limits, *after]):
        if name not in after or name not in before:
            side = "the baseline" if name in after else "this run"
            if name in limits:
                yield Note("gate.spending-unknown", name, figures={"side": side})
            continue
        old, new = before[name], after[name]
        figures = {"baseline": old, "candidate": new, "limit": limits.get(name)}
        if name in limits:
            if new > limits[name] * old:
                yield Reason("gate.spending", name, figures=figures, effect="regressed")
        elif new > NOTABLE_TIME * max(old, SHORTEST_NOTABLE) if name in TIMES else new > NOTABLE * old:
            yield Note("gate.spending", name, figures=figures)
