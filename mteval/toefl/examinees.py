"""Each reader's result, the flags on it, and trimming (Tomita et al. 1993, section 6)."""

import math
from collections.abc import Sequence
from statistics import fmean, median

import msgspec
import numpy as np
from scipy.special import bdtrc

from mteval.errors import InputError
from mteval.grouping import grouped
from mteval.toefl.responses import Answer, percent_right
from mteval.toefl.waves import Tally

_FEWEST_TO_JUDGE = 12  # With fewer answers, good readers too would fail to beat chance.
_TOO_FAST = 1 / 3  # Of the median reader's time per question.


class ReaderResult(msgspec.Struct, frozen=True):
    name: str
    condition: str | None
    questions: int
    blank: int
    accuracy: float
    adjusted: float
    """Points above or below what other readers get on the same passages and systems."""
    seconds: float | None
    """The mean time for a question."""
    flags: tuple[str, ...]
    """`chance`: not significantly better than guessing. `fast`: under a third of the median time."""
    trimmed: bool


def reader_results(answers: Sequence[Answer], counts: Tally, trim: float = 0) -> list[ReaderResult]:
    """Each reader's result. `trim` is a count, or a share under 0.5, to drop at each end of a condition."""
    by_reader = grouped((answer.reader, answer) for answer in answers)
    effects = np.zeros(len(counts.readers))
    effects[counts.cells.reader] = 100 * counts.cells.effects[0]
    adjusted = {name: round(float(effects[code]), 6) for name, code in counts.readers.items()}
    trimmed = _trimmed(adjusted, {name: own[0].condition for name, own in by_reader.items()}, trim)
    times = {name: _mean_seconds(own) for name, own in by_reader.items()}
    usual = median([time for time in times.values() if time is not None] or [0])
    return [
        ReaderResult(
            name,
            own[0].condition or None,
            len(own),
            sum(answer.blank for answer in own),
            percent_right(own),
            adjusted[name],
            times[name],
            _flags(own, times[name], usual),
            name in trimmed,
        )
        for name, own in sorted(by_reader.items(), key=lambda item: (len(item[0]), item[0]))
    ]


def _mean_seconds(answers: Sequence[Answer]) -> float | None:
    times = [answer.seconds for answer in answers if not math.isnan(answer.seconds)]
    return fmean(times) if times else None


def _flags(answers: Sequence[Answer], seconds: float | None, usual: float) -> tuple[str, ...]:
    right, chance = sum(answer.right for answer in answers), fmean(1 / answer.options for answer in answers)
    raised = {
        "chance": len(answers) >= _FEWEST_TO_JUDGE and bdtrc(right - 1, len(answers), chance) > 0.05,
        "fast": seconds is not None and seconds < _TOO_FAST * usual,
    }
    return tuple(flag for flag, up in raised.items() if up)


def _trimmed(adjusted: dict[str, float], conditions: dict[str, str], trim: float) -> set[str]:
    if not (0 <= trim < 0.5 or (trim >= 1 and float(trim).is_integer())):
        raise InputError(f"Cannot trim {trim:g}. Give a whole number of readers, or a share under 0.5.")
    dropped = set()
    for condition in set(conditions.values()):
        ranked = sorted((value, name) for name, value in adjusted.items() if conditions[name] == condition)
        count = int(trim if trim >= 1 else trim * len(ranked) + 1e-9)
        if 2 * count >= len(ranked):
            raise InputError(
                f"Trimming {count} at each end leaves none of {len(ranked)} readers. Trim fewer."
            )
        dropped |= {name for _, name in ranked[:count] + ranked[len(ranked) - count :]}
    return dropped
