"""What a command shows in the terminal: sentences and tables, in order."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mteval.report.wording import visible

_NUMERIC = re.compile(r"[-+<±]?\d[\d.,]*%?|-?")


class TitledTable(NamedTuple):
    """A table for the terminal, the summary or the report."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Cells are shown with `str`, so format numbers first. `None` is a dash."""
    title: str = ""

    def lines(self) -> list[str]:
        """The table as plain text, with numbers aligned right. Nothing is cut or wrapped."""
        body = [
            ["-" if cell is None else visible(" ".join(str(cell).split())) for cell in row]
            for row in self.rows
        ]
        widths = [max(map(_width, column)) for column in zip(self.columns, *body, strict=True)]
        numeric = [all(_NUMERIC.fullmatch(row[n]) for row in body) for n in range(len(self.columns))]

        def line(cells: Sequence[str]) -> str:
            gaps = [" " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True)]
            padded = (g + c if right else c + g for c, g, right in zip(cells, gaps, numeric, strict=True))
            return "  ".join(padded).rstrip()

        rule = ["─" * width for width in widths]
        return [*([self.title] if self.title else []), *map(line, [self.columns, rule, *body])]


Blocks = Iterator[str | TitledTable]
"""A table that has no rows is not shown."""


def filled_table(rows: Sequence[Mapping[str, object]], title: str = "") -> TitledTable:
    """A table of rows whose cells are given by column. A column that no row fills is left out."""
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    return TitledTable(columns, [[row[column] for column in columns] for row in rows], title)


def _width(text: str) -> int:
    """The columns that `text` takes in a terminal: two for a kanji, and none for a combining accent."""
    if text.isascii():
        return len(text)
    spacing = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1 for letter in spacing)
