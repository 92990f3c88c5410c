"""From the percentage of right answers to a score on the paper-based TOEFL's scale."""

from dataclasses import dataclass
from itertools import pairwise

import msgspec
import numpy as np

from mteval.errors import InputError
from mteval.io.frames import TableSource, read_frame_or_table
from mteval.io.text import as_id
from mteval.reasons import Note

PAPER_POINTS = ((55, 465), (56, 471), (58, 477), (68, 518), (74, 544), (76, 550), (91, 620))
"""Tomita et al. 1993, Tables 1 to 4: percent right, and score."""
_SLOPE = 4.219  # Of the least-squares line through those points.
_LOWEST, _HIGHEST = 310, 677
PAPER_CONTROL = 91
"""Percent right on the human translation, in the paper."""
_FAR_FROM_PAPER = 8


class Converted(msgspec.Struct, frozen=True):
    """A percentage of right answers, and its score."""

    percent: float
    score: float
    extrapolated: bool
    band: str | None
    """None with a user's table, whose scale may be any."""
    measured: tuple[float, float]
    """The percentages between which the conversion rests on data."""
    scale: Note
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Conversion:
    """Straight lines between `points`, level beyond them. Only the `measured` percentages rest on data."""

    points: tuple[tuple[float, float], ...]
    measured: tuple[float, float]
    scale: Note

    def convert(self, percent: float) -> Converted:
        if not 0 <= percent <= 100:
            raise InputError(f"{percent:g} is not a percentage. Give a number from 0 to 100.")
        percents, scores = zip(*self.points, strict=True)
        score = round(float(np.interp(percent, percents, scores)), 6)
        inside = self.measured[0] <= percent <= self.measured[1]
        band = _band(round(score)) if self == PAPER else None
        return Converted(percent, score, not inside, band, self.measured, self.scale)


PAPER = Conversion(
    ((55 - (465 - _LOWEST) / _SLOPE, _LOWEST), *PAPER_POINTS, (100, _HIGHEST)),
    (55, 91),
    Note("toefl.paper-scale"),
)


def convert(
    percent: float | str, *, table: "TableSource | None" = None, encoding: str = "utf-8"
) -> Converted:
    """Convert a percentage of right answers, from 0 to 100, by the paper's table or by `table`."""
    try:
        value = float(as_id(str(percent)).removesuffix("%").replace(",", "."))
    except ValueError:
        raise InputError(f"`{percent}` is not a percentage. Give a number from 0 to 100.") from None
    converted = (PAPER if table is None else load_conversion(table, encoding)).convert(value)
    if 0 < value < 1:
        doubt = Note("toefl.maybe-a-share", figures={"percent": value, "meant": 100 * value})
        return msgspec.structs.replace(converted, notes=(doubt,))
    return converted


def suits_paper(control_accuracy: float | None) -> bool:
    """Whether a study's questions are about as hard as those behind the paper's table."""
    return control_accuracy is not None and abs(control_accuracy - PAPER_CONTROL) <= _FAR_FROM_PAPER


def _band(score: int) -> str:
    if score >= 600:
        return "excellent"
    if score >= 550:
        return "university entrance"
    return "below university entrance" if score > 400 else "weak"


def load_conversion(source: TableSource, encoding: str = "utf-8") -> Conversion:
    """A user's table, with the columns `percent` and `score`."""
    table = read_frame_or_table(source, ("percent", "score"), encoding=encoding)
    pairs = zip(table.numbers("percent", 0, 100).tolist(), table.numbers("score").tolist(), strict=True)
    rows = {point: row for row, point in enumerate(pairs)}
    points = tuple(sorted(rows))
    if len(points) < 2 or points[-1][0] <= 1:
        raise InputError(
            f"{table.path} needs two or more rows, with `percent` from 0 to 100 rather than 0 to 1."
        )
    for before, after in pairwise(points):
        if before[0] == after[0] or before[1] > after[1]:
            raise InputError(
                f"{table.where(rows[after])} conflicts with row {table.row_numbers[rows[before]]}. "
                "Give each percent once, with scores that never fall as it rises."
            )
    return Conversion(points, (points[0][0], points[-1][0]), Note("toefl.own-scale", table.path.name))
