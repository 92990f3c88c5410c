"""A table of readers' answers, with one row per reader and question."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mteval.errors import InputError
from mteval.io.frames import TableSource, read_frame_or_table
from mteval.io.tables import RIGHT_SIGNS, WRONG_SIGNS, Table
from mteval.toefl.designs import WAVE_READER

ENTRY_COLUMNS = ("examinee", "number", "choice", "passage", "question", "design")
"""The columns of the sheet that `toefl design` writes for typing in paper answers."""
_REQUIRED = ("examinee", "question")
_OPTIONAL = (
    "passage",
    "system",
    "choice",
    "correct",
    "condition",
    "test",
    "seconds",
    "simulated",
    "design",
    "number",
)
_TRUE = {"1", "1.0", "1,0", "true", "yes", "right", "correct", *RIGHT_SIGNS}
_FALSE = {"", "0", "0.0", "0,0", "false", "no", "wrong", "incorrect", *WRONG_SIGNS}
_ONLY_PASSAGE = "passage"
"""Stands for the id in a table that has no such column."""


class Answer(NamedTuple):
    """One reader's answer to one question. `condition` and `test` are blank where they are not known."""

    reader: str
    passage: str
    question: str
    system: str
    condition: str = ""
    test: str = ""
    right: bool = False
    blank: bool = False
    options: int = 4
    """The number of options. Four are assumed without a study."""
    seconds: float = math.nan
    choice: int | None = None
    """The index of the chosen option, if the table gives it."""
    wave: int = 1


@dataclass(frozen=True)
class Responses:
    """A table, with an answer for each of its rows that is not yet marked."""

    table: Table
    rows: list[Answer]
    simulated: bool

    @property
    def names_design(self) -> bool:
        """Whether it gives a design's fingerprint, which alone ties answers to the texts that were read."""
        return any(self.table.text("design"))

    @property
    def has_waves(self) -> bool:
        """Whether some readers are of a top-up wave, whose answers only their design can link to the rest."""
        return any(map(WAVE_READER.fullmatch, {row.reader for row in self.rows}))


def read_responses(source: TableSource, encoding: str = "utf-8") -> Responses:
    table = read_frame_or_table(source, _REQUIRED, _OPTIONAL, encoding)
    if not table.has("choice") and not table.has("correct"):
        raise InputError(
            f"{table.path} has no answers. Add a column `choice` (A, B ...) or `correct` (1 or 0)."
        )
    simulated = truths(table, "simulated")
    if any(simulated) and not all(simulated):
        raise InputError(
            f"{table.where(simulated.index(not simulated[0]))}: simulated and real readers are mixed. "
            "Keep them in separate files."
        )
    examinee = table.ids("examinee")
    passage = table.ids("passage") if table.has("passage") else [_ONLY_PASSAGE] * len(table)
    readings = [f"{one}'s reading of {other}" for one, other in zip(examinee, passage, strict=True)]
    if not table.has("passage"):
        _require_one_passage(table)
    columns = zip(
        examinee,
        passage,
        table.ids("question"),
        _one_each(table, "system", readings),
        _one_each(table, "condition", examinee),
        _one_each(table, "test", passage),
        table.numbers("seconds", low=0, allow_blank=True).tolist(),
        strict=True,
    )
    rows = [
        Answer(reader, passage, question, system, condition, test, seconds=seconds)
        for reader, passage, question, system, condition, test, seconds in columns
    ]
    return Responses(table, rows, simulated[0])


def _require_one_passage(table: Table) -> None:
    """A reader who answers one question twice, or sees two systems, has read several passages."""
    asked: set[tuple[str, str]] = set()
    systems: dict[str, str] = {}
    rows = zip(
        table.ids("examinee"), table.ids("question"), table.ids("system", allow_blank=True), strict=True
    )
    for row, (reader, question, system) in enumerate(rows):
        if (reader, question) in asked or (system and systems.setdefault(reader, system) != system):
            raise InputError(
                f"{table.where(row)}: {reader} seems to have read several passages, but there is no column "
                "`passage`. Add it. It can be left out only where everyone read the same one."
            )
        asked.add((reader, question))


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
    for row, (owner, cell) in enumerate(zip(owners, table.names(column, allow_blank=True), strict=True)):
        if cell and values.setdefault(owner, cell) != cell:
            raise InputError(
                f"{table.where(row)}: {owner} has the {column} `{cell}` here, but `{values[owner]}` on an "
                "earlier row. It can have only one: correct the row."
            )
    return [values.get(owner, "") for owner in owners]


def percent_right(answers: Sequence[Answer]) -> float:
    return 100 * sum(answer.right for answer in answers) / len(answers)
