"""Starting a study: from a spreadsheet with one row per question, or from an outline to fill in."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import tomlkit

from mteval.corpus.languages import Pair
from mteval.errors import InputError
from mteval.io.files import write_atomically
from mteval.io.frames import TableSource, read_frame_or_table
from mteval.io.tables import Table
from mteval.io.text import as_id
from mteval.toefl.study import LETTERS, STUDY_FILE, Passage, Question, make_question, split_paragraphs

_OPTIONS = tuple(LETTERS.lower())
_ID = re.compile(r"\w[\w .-]{0,79}")

OUTLINE = Passage(
    "first",
    "1",
    ("Write the passage here, in the source language.", "Leave a blank line between paragraphs."),
    ("Write a good translation of it here.", "Give it the same paragraphs."),
    (
        Question(
            "1", "Ask a question, in the readers' language.", ("Wrong", "Right", "Also wrong", "Wrong too"), 1
        ),
    ),
)


class StartedStudy(msgspec.Struct, frozen=True):
    """The study that was written. `outline` says that its one passage only shows what to fill in."""

    study: str
    folder: Path
    passages: int
    questions: int
    outline: bool


def write_study(folder: Path, pair: str, passages: Sequence[Passage]) -> None:
    for passage in passages:
        write_atomically(folder / "passages" / f"{passage.id}.toml", _passage_toml(passage))
    # Last, so that a folder which was left half written is no study.
    write_atomically(folder / STUDY_FILE, tomlkit.dumps({"pair": pair, "responses": ["responses.csv"]}))


def _passage_toml(passage: Passage) -> str:
    texts = {"source": passage.paragraphs, "control": passage.control}
    blocks = {key: tomlkit.string("\n\n".join(own), multiline=True) for key, own in texts.items() if own}
    questions = [
        {"id": each.id, "text": each.text, "options": list(each.options), "answer": LETTERS[each.key]}
        for each in passage.questions
    ]
    return tomlkit.dumps({"test": passage.test, **blocks, "questions": questions})


def read_passages(source: TableSource, pair: Pair, encoding: str) -> list[Passage]:
    """Read a table with one row per question. A blank `passage` continues the one above, as if merged."""
    required, optional = ("passage", "source", "question", "answer"), ("control", "test", "id", *_OPTIONS)
    table = read_frame_or_table(source, required, optional, encoding)
    rows: dict[str, list[int]] = {}
    name = ""
    for row, cell in enumerate(table.ids("passage", allow_blank=True)):
        name = cell or name
        twin = next((other for other in rows if other.casefold() == name.casefold()), name)
        if not _ID.fullmatch(name) or twin != name:
            raise InputError(
                f"{table.where(row)}: `passage` names a file, so give a short id of letters, digits, - and _ "
                "that differs from the others by more than case. The passage itself goes under `source`."
            )
        rows.setdefault(name, []).append(row)
    passages = [_passage(table, name, own, pair) for name, own in rows.items()]
    if 0 < len(lacking := [passage.id for passage in passages if not passage.control]) < len(passages):
        raise InputError(
            f"{table.where(rows[lacking[0]][0])} has no `control`. Give one to every passage, or to none."
        )
    return passages


def _passage(table: Table, name: str, rows: Sequence[int], pair: Pair) -> Passage:
    where = table.where(rows[0])
    # In a cell, one line break is all that people type between paragraphs.
    source, control = (
        split_paragraphs("\n\n".join(_once(table, column, rows).splitlines()), language)
        for column, language in (("source", pair.source), ("control", pair.target))
    )
    if not source:
        raise InputError(f"{where}: {name} has no `source`. Give it on one of the passage's rows.")
    if control and len(control) != len(source):
        raise InputError(
            f"{where}: `source` has {len(source)} paragraphs but `control` has {len(control)}. "
            "Start a new line at the same places in both."
        )
    questions = tuple(_question(table, row, number) for number, row in enumerate(rows, 1))
    if len({question.id for question in questions}) < len(questions):
        raise InputError(f"{where}: two questions of {name} have the same `id`. Change one.")
    return Passage(name, _once(table, "test", rows) or "1", source, control, questions)


def _once(table: Table, column: str, rows: Sequence[int]) -> str:
    """A passage's value in a column, which may stand on one of its rows or be repeated."""
    cells = table.text(column)
    filled = [row for row in rows if cells[row].strip()]
    for row in filled:
        if as_id(cells[row]).split() != as_id(cells[filled[0]]).split():
            raise InputError(
                f"{table.where(row)}: `{column}` differs from that on row {table.row_numbers[filled[0]]}, "
                "of the same passage. Keep one, or give this row's passage its own id."
            )
    return cells[filled[0]].strip() if filled else ""


def _question(table: Table, row: int, number: int) -> Question:
    def cell(column: str) -> str:
        return table.columns[column][row].strip() if table.has(column) else ""

    options = [cell(letter) for letter in _OPTIONS]
    while options and not options[-1]:
        options.pop()
    if not options:
        raise InputError(f"{table.where(row)} has no options. Put them in columns named A, B, C and so on.")
    return make_question(
        table.where(row), cell("id") or str(number), cell("question"), options, cell("answer")
    )
