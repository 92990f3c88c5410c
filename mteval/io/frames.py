"""DataFrames as input tables."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from mteval.errors import InputError
from mteval.io.tables import Table, column_positions, missing_columns, read_table, require_short_cells
from mteval.io.text import nfc

if TYPE_CHECKING:
    import pandas as pd

TableSource: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


def path_of(source: TableSource) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def read_frame_or_table(
    source: TableSource,
    required: Sequence[str],
    optional: Sequence[str] = (),
    encoding: str = "utf-8",
    *,
    keep_extra: bool = False,
    name: str = "The DataFrame",
) -> Table:
    """Read a file, or a DataFrame as if it were one. Messages call it `name`, and count its rows from 0."""
    if isinstance(source, str | os.PathLike):
        return read_table(Path(source), required, optional, encoding, keep_extra=keep_extra)
    import pandas as pd

    if not isinstance(source, pd.DataFrame):
        raise InputError(f"{name} is of type {type(source).__name__}. Give a path or a DataFrame.")
    levels = [level for level in source.index.names if level and level not in source.columns]
    frame = source.reset_index(levels) if levels else source
    label, header, known = Path(name), list(map(_cell_text, frame.columns)), [*required, *optional]
    if problem := missing_columns(label, required, header):
        raise InputError(problem)
    frame = frame.reset_index(drop=True).dropna(how="all")
    if frame.empty:
        raise InputError(f"{name} has no rows.")
    cells = frame.astype(object).where(frame.notna(), None)
    positions = column_positions(label, header, known, keep_extra)
    columns = {column: list(map(_cell_text, cells.iloc[:, at])) for column, at in positions.items()}
    table = Table(label, columns, list(frame.index), tuple(c for c in columns if c not in known))
    require_short_cells(table)
    return table


def _cell_text(value: object) -> str:
    # pandas holds a column of whole numbers as floats if it has a gap.
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return "" if value is None else nfc(str(value))
