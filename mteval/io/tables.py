"""The one reader of people's tables: finds the header, and reads cells as text, ids or numbers."""

import csv
import difflib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from mteval.errors import InputError
from mteval.io.sheets import Rows, Uncalculated, is_workbook, separated_readings, unguarded, workbook_sheets
from mteval.io.sidecars import sidecar_of, sidecar_path
from mteval.io.text import MAX_SEGMENT_CHARACTERS, as_id

ROWS_ABOVE_HEADER = 50
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
RIGHT_SIGNS, WRONG_SIGNS = frozenset("○◯〇⭕◎"), frozenset("×✕✖✗❌")
"""How a Japanese teacher marks an answer."""

_Headed = tuple[list[str], dict[int, list[str]]]
"""A header's cells, and the rows beneath it by their numbers in the file."""


@dataclass(frozen=True)
class Table:
    """Columns of text. Rows are counted from 0, without the header and the empty rows."""

    path: Path
    columns: Mapping[str, Sequence[str]]
    row_numbers: Sequence[int]
    extra: tuple[str, ...] = ()
    """With `keep_extra`, the columns that were not asked for, under their headers as ids."""
    unnamed: tuple[str, ...] = ()
    """Those of `extra` that are filled but have no header. They are called `(column 3)` and so on."""
    segments: tuple[str, ...] | None = None
    """Those of `extra` that the user has named as segments, if any."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def has(self, column: str) -> bool:
        return column in self.columns

    def where(self, row: int) -> str:
        """The file and row, as a spreadsheet numbers it."""
        return f"{self.path}, row {self.row_numbers[row]}"

    def text(self, column: str) -> list[str]:
        """The cells as typed; all blank for an optional column that is absent."""
        return list(self.columns.get(column, [""] * len(self)))

    def ids(self, column: str, *, allow_blank: bool = False) -> list[str]:
        """The cells without surrounding spaces and at normal width."""
        cells = self.text(column)
        distinct = {cell: as_id(cell) for cell in set(cells)}
        ids = [distinct[cell] for cell in cells]
        if not allow_blank and "" in distinct.values():
            raise InputError(
                f"{self.where(ids.index(''))}: `{column}` is blank. Fill it in, or delete the row."
            )
        return ids

    def names(self, column: str, *, allow_blank: bool = False) -> list[str]:
        """As `ids`, but two that differ only in case are refused: `MT` would pass for a second system."""
        ids, spellings = self.ids(column, allow_blank=allow_blank), dict[str, str]()
        for name in dict.fromkeys(ids):
            if (first := spellings.setdefault(name.casefold(), name)) != name:
                raise InputError(
                    f"{self.where(ids.index(name))}: the {column} `{name}` is `{first}` elsewhere. "
                    "Spell it one way."
                )
        return ids

    def numbers(
        self, column: str, low: float = -math.inf, high: float = math.inf, *, allow_blank: bool = False
    ) -> np.ndarray:
        """Numbers from `low` to `high`, with a decimal point or comma. A blank is NaN where allowed."""
        cells = self.ids(column, allow_blank=allow_blank)
        values = {"": math.nan}
        for cell in filter(None, dict.fromkeys(cells)):
            try:
                values[cell] = as_number(cell, low, high)
            except ValueError as problem:
                raise InputError(f"{self.where(cells.index(cell))}: {column} `{cell}` {problem}.") from None
        return np.array([values[cell] for cell in cells], dtype=float)


def as_number(cell: str, low: float, high: float) -> float:
    """The number in `cell`, from `low` to `high`. Raises `ValueError`.

    `730点` is 730. Where the range is 0 to 1 or 0 to 100, `49%` is read; where it is 0 to 1, so are ○ and ×.
    """
    if (low, high) == (0, 1) and (sign := cell.removesuffix("\ufe0f")) in RIGHT_SIGNS | WRONG_SIGNS:
        return float(sign in RIGHT_SIGNS)
    if low == 0 and high in (1, 100) and cell.endswith("%"):
        return _number(cell[:-1].rstrip(), 0, 100) / (100 / high)
    return _number(cell.removesuffix("点").rstrip(), low, high)


def _number(cell: str, low: float, high: float) -> float:
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise ValueError("is not a number")
    if _MAYBE_THOUSANDS.fullmatch(cell) and value * 1000 <= high:
        raise ValueError(f"could be {value} or {cell.replace(',', '')}; write it without the comma")
    if not low <= value <= high:
        raise ValueError(f"is below {low:g}" if high == math.inf else f"is outside {low:g}-{high:g}")
    return value


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    encoding: str = "utf-8",
    *,
    keep_extra: bool = False,
    may_be_empty: bool = False,
) -> Table:
    """Read CSV, TSV or xlsx. The separator, sheet and header row are whichever yield `required`."""
    sidecar = sidecar_of(path)
    header, rows = find_header(path, required, encoding)
    positions = column_positions(
        path, _renamed(path, header, sidecar.columns), [*required, *optional], keep_extra
    )
    # Files joined end to end repeat their header.
    rows = {number: row for number, row in rows.items() if "".join(row).strip() and row != header}
    if not (rows or may_be_empty):
        raise InputError(f"{path} has a header but no rows.")
    unnamed = _unnamed_positions(header, rows) if keep_extra else {}
    columns = {
        name: [row[position] if position < len(row) else "" for row in rows.values()]
        for name, position in (positions | unnamed).items()
    }
    if is_workbook(path):
        _require_calculated(path, columns)
    else:
        _require_no_surplus(path, rows, len(header))
        columns = {name: list(map(unguarded, cells)) for name, cells in columns.items()}
    extra = tuple(name for name in columns if name not in {*required, *optional})
    named = None if sidecar.segments is None else tuple(map(as_id, sidecar.segments))
    table = Table(path, columns, list(rows), extra, tuple(unnamed), named)
    require_short_cells(table)
    return table


def _renamed(path: Path, header: list[str], columns: Mapping[str, str]) -> list[str]:
    ours = {column_key(theirs): name for name, theirs in columns.items()}
    if absent := set(ours).difference(map(column_key, header)):
        raise InputError(
            f"{sidecar_path(path)} names the column `{min(absent)}`, which {path} lacks. Mend it."
        )
    # Where another column has been given one of our names, the table's own column of that name gives way.
    return [ours.get(key := column_key(cell), "" if key in columns else cell) for cell in header]


def _require_calculated(path: Path, columns: Mapping[str, Sequence[str]]) -> None:
    for cell in chain.from_iterable(columns.values()):
        if isinstance(cell, Uncalculated):
            raise InputError(
                f"{path}, cell {cell}, is a formula with no stored value. "
                "Open the workbook in a spreadsheet and save it, or write values in place of formulas."
            )


def column_positions(path: Path, header: list[str], known: list[str], keep_extra: bool) -> dict[str, int]:
    """The position of each `known` column and, with `keep_extra`, of the rest. A near miss is refused."""
    positions: dict[str, int] = {}
    for position, cell in enumerate(header):
        name = column_key(cell)
        if name not in known:
            # In a wide table, `segment1` is a segment's id and no slip of the finger.
            may_be_id = keep_extra and any(character.isdigit() for character in name)
            if not may_be_id and (near := difflib.get_close_matches(name, known, n=1, cutoff=0.8)):
                raise InputError(
                    f"{path}: is the column `{cell}` meant to be `{near[0]}`? "
                    "If so, use that name, in one column; if not, rename it to something less alike."
                )
            name = as_id(unguarded(cell)) if keep_extra else ""
        if name in positions:
            raise InputError(f"{path} has the column `{name}` twice. Keep one.")
        if name:
            positions[name] = position
    return positions


def _unnamed_positions(header: list[str], rows: Mapping[int, list[str]]) -> dict[str, int]:
    named = {position for position, cell in enumerate(header) if as_id(cell)}
    return {
        f"(column {position + 1})": position
        for position in range(max(map(len, rows.values())))
        if position not in named
        and any(row[position].strip() for row in rows.values() if position < len(row))
    }


def _require_no_surplus(path: Path, rows: Mapping[int, list[str]], width: int) -> None:
    # A stray separator at a row's end is harmless, unless it may be a blank last cell that was pushed along.
    ends_blank = any(len(row) == width and not row[-1].strip() for row in rows.values())
    for number, row in rows.items():
        if len(row) > width and "".join(row[width - ends_blank :]).strip():
            raise InputError(
                f"{path}, row {number}, has {len(row)} cells but the header has {width}. "
                "Put quotes around a cell that holds the separator, such as a comma."
            )


def require_short_cells(table: Table) -> None:
    for name, cells in table.columns.items():
        if len(longest := max(cells, key=len, default="")) > MAX_SEGMENT_CHARACTERS:
            raise InputError(
                f"{table.where(cells.index(longest))}: `{name}` is longer than the limit of "
                f"{MAX_SEGMENT_CHARACTERS:,} characters."
            )


def find_header(path: Path, required: Sequence[str], encoding: str) -> _Headed:
    """The first row that has the `required` columns, under their own or their sidecar's headers."""
    own_headers = sidecar_of(path).columns
    wanted = [column_key(own_headers.get(name, name)) for name in required]
    tried: list[list[str]] = []
    found = (
        _in_workbook(path, wanted, tried) if is_workbook(path) else _in_text(path, wanted, tried, encoding)
    )
    if found:
        return found
    nearest = max(tried, key=lambda row: (-len(_lacking(row, wanted)), len(row)), default=[])
    missing = _lacking(nearest, wanted)
    if set(missing) & set(map(column_key, own_headers.values())):
        remedy = f"See `columns` in {sidecar_path(path)}."
    else:
        setting = ", ".join(f'{name} = "YOUR HEADER"' for name in missing)
        remedy = f"To keep your own headers, write this in {sidecar_path(path)}:\n  columns = {{ {setting} }}"
    raise InputError(f"{missing_columns(path, wanted, nearest)} {remedy}")


def column_key(cell: str) -> str:
    """A header's cell, spelt as columns are asked for: ` Test Date` is `test_date`."""
    return re.sub(r"[\s_-]+", "_", as_id(cell).lower())


def _lacking(header: Sequence[str], required: Sequence[str]) -> list[str]:
    keys = set(map(column_key, header))
    return [name for name in required if name not in keys]


def _header_row(rows: Rows, required: Sequence[str], tried: list[list[str]]) -> tuple[int, list[str]] | None:
    """Consume `rows` up to the header, and return its number and cells. Other rows are added to `tried`."""
    for number, row in enumerate(islice(rows, ROWS_ABOVE_HEADER), 1):
        if not _lacking(row, required):
            return number, row
        tried.append(row)
    return None


def _in_text(path: Path, required: Sequence[str], tried: list[list[str]], encoding: str) -> _Headed | None:
    fault = None
    for reading in separated_readings(path, encoding):
        header, rows = None, {}
        try:
            if header := _header_row(reading, required, tried):
                for number, row in enumerate(reading, header[0] + 1):
                    rows[number] = row
                return header[1], rows
        except csv.Error as error:
            if header:
                fault = InputError(
                    f"{path}, row {header[0] + len(rows) + 1}, cannot be read ({error}). "
                    'Put a cell that holds a quote inside quotes, and double the inner one: "say ""hi""".'
                )
    if fault:
        raise fault
    return None


def _in_workbook(path: Path, required: Sequence[str], tried: list[list[str]]) -> _Headed | None:
    sheets = workbook_sheets(path)
    found = {name: header for name in sheets if (header := _header_row(iter(sheets[name]), required, tried))}
    if not found:
        return None
    if len(found) > 1:
        raise InputError(f"{path}: the sheets {', '.join(found)} all have these columns. Keep only one.")
    [(name, (number, cells))] = found.items()
    return cells, dict(enumerate(sheets[name][number:], number + 1))


def missing_columns(path: Path, required: Sequence[str], header: Sequence[str]) -> str | None:
    """A message if `header` lacks a column. It quotes only near misses: the row may be restricted text."""
    if not (missing := _lacking(header, required)):
        return None
    others = [key for key in map(column_key, header[:1000]) if key not in required]
    hints = [
        f" Is `{near[0]}` meant to be `{name}`?"
        for name in missing
        if (near := difflib.get_close_matches(name, others, n=1))
    ]
    return (
        f"{path} has no column {', '.join(f'`{name}`' for name in missing)}.{''.join(hints)} "
        f"It needs a header row with: {', '.join(required)}."
    )
