"""Readers' answers as they were typed or exported: one row per reader and question."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mteval.errors import InputError
from mteval.io.tables import Table, read_table

ENTRY_COLUMNS = ("examinee", "number", "choice", "passage", "question", "design")
"""Of the sheet that `toefl design` writes for typing in paper answers."""
_REQUIRED = ("examinee", "passage", "question")
_OPTIONAL = ("system", "choice", "correct", "condition", "test", "seconds", "simulated", "design", "number")
_TRUE = {"1", "1.0", "1,0", "true", "yes", "right", "correct", "○", "◯", "〇"}
_FALSE = {"", "0", "0.0", "0,0", "false", "no", "wrong", "incorrect", "×", "✕"}


@dataclass(frozen=True)
class Responses:
    """Columns of a responses table. One that the file lacks is blank; `table.has` tells which."""

    table: Table
    examinee: list[str]
    passage: list[str]
    question: list[str]
    system: list[str]
    condition: list[str]
    test: list[str]
    seconds: np.ndarray
    """NaN where not recorded."""
    simulated: bool


def read_responses(path: Path, encoding: str = "utf-8") -> Responses:
    table = read_table(path, _REQUIRED, _OPTIONAL, encoding)
    if not table.has("choice") and not table.has("correct"):
        raise InputError(f"{path} has no answers. Add a column `choice` (A, B ...) or `correct` (1 or 0).")
    simulated = truths(table, "simulated")
    if any(simulated) and not all(simulated):
        raise InputError(
            f"{table.where(simulated.index(not simulated[0]))}: simulated and real readers are mixed. "
            "Keep them in separate files."
        )
    examinee, passage = table.ids("examinee"), table.ids("passage")
    readings = [f"{one}'s reading of {other}" for one, other in zip(examinee, passage, strict=True)]
    return Responses(
        table,
        examinee,
        passage,
        table.ids("question"),
        system=_one_each(table, "system", readings),
        condition=_one_each(table, "condition", examinee),
        test=_one_each(table, "test", passage),
        seconds=table.numbers("seconds", low=0, allow_blank=True),
        simulated=simulated[0],
    )


def truths(table: Table, column: str) -> list[bool]:
    """A column of 1 and 0, however a spreadsheet writes them. A blank is 0."""
    cells = [cell.lower() for cell in table.ids(column, allow_blank=True)]
    if unknown := set(cells) - _TRUE - _FALSE:
        row = next(row for row, cell in enumerate(cells) if cell in unknown)
        raise InputError(f"{table.where(row)}: {column} `{cells[row]}` is neither 1 nor 0.")
    return [cell in _TRUE for cell in cells]


def _one_each(table: Table, column: str, owners: Sequence[str]) -> list[str]:
    """A column that has one value per owner, which need be written on only one of the owner's rows."""
    values: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for row, (owner, cell) in enumerate(zip(owners, table.ids(column, allow_blank=True), strict=True)):
        if (first := spellings.setdefault(cell.lower(), cell)) != cell:
            raise InputError(
                f"{table.where(row)}: the {column} `{cell}` is `{first}` elsewhere. Spell it one way."
            )
        if cell and values.setdefault(owner, cell) != cell:
            raise InputError(
                f"{table.where(row)}: {owner} has the {column} `{cell}` here, but `{values[owner]}` on an "
                "earlier row. It can have only one: correct the row."
            )
    return [values.get(owner, "") for owner in owners]
