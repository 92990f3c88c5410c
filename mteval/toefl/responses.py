"""Readers' answers, one row per reader and question: read, checked against the design, and marked."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mteval.errors import InputError
from mteval.io.frames import TableSource, read_frame_or_table
from mteval.io.settings import suggest
from mteval.io.tables import RIGHT_SIGNS, WRONG_SIGNS, Table
from mteval.io.text import as_id, respelt_ids
from mteval.reasons import Note
from mteval.toefl.designs import DESIGN_FILE, Design, earlier_designs, find_design
from mteval.toefl.study import LETTERS, Passage, Question, Study, option_index

ENTRY_COLUMNS = ("examinee", "number", "choice", "passage", "question", "design")
"""Of the sheet that `toefl design` writes for typing in paper answers."""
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
ASSUMED_OPTIONS = 4
ONLY_PASSAGE = "passage"
"""Stands for the id in a table that has no such column."""
_NO_ANSWER = ("", "-", "ー", "−")  # A Japanese keyboard types the last two for the first.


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

    @property
    def names_design(self) -> bool:
        """Only a design's fingerprint ties answers to the texts that were read."""
        return any(self.table.text("design"))


def read_responses(source: TableSource, encoding: str = "utf-8") -> Responses:
    table = read_frame_or_table(source, _REQUIRED, _OPTIONAL, encoding)
    if not table.has("choice") and not table.has("correct"):
        raise InputError(
            f"{table.path} has no answers. Add a column `choice` (A, B ...) or `correct` (1 or 0)."
        )
    simulated = _truths(table, "simulated")
    if any(simulated) and not all(simulated):
        raise InputError(
            f"{table.where(simulated.index(not simulated[0]))}: simulated and real readers are mixed. "
            "Keep them in separate files."
        )
    examinee = table.ids("examinee")
    passage = table.ids("passage") if table.has("passage") else [ONLY_PASSAGE] * len(table)
    readings = [f"{one}'s reading of {other}" for one, other in zip(examinee, passage, strict=True)]
    if not table.has("passage"):
        _require_one_passage(table)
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


def _truths(table: Table, column: str) -> list[bool]:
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


class Answer(NamedTuple):
    """One marked answer. `condition` and `test` are blank, and `seconds` is NaN, where not known."""

    reader: str
    passage: str
    question: str
    system: str
    condition: str
    test: str
    right: bool
    blank: bool
    options: int
    seconds: float
    choice: int | None = None
    """The index of the chosen option, if the table gives it."""
    wave: int = 1


@dataclass(frozen=True)
class Marked:
    answers: list[Answer]
    simulated: bool = False
    notes: tuple[Note, ...] = ()
    text_in_doubt: bool = False
    """Whether these may as well answer a replaced design, which gave the same readers the same systems."""


def _design_answered(responses: Responses, study: Study | None) -> Design | None:
    """The study's design, unless the table may as well answer an earlier one, which gave other systems."""
    if study is None:
        return None
    table, earlier = responses.table, earlier_designs(study.folder)
    if earlier and not responses.names_design and not all(responses.system):
        raise InputError(
            f"{table.path} does not say which design it answers, and {study.name} has had several: "
            f"{', '.join([DESIGN_FILE, *(path.name for path in earlier)])}. Add a column `design` with the "
            "fingerprint on the booklets' covers, or name the file with `mteval toefl score --design`."
        )
    return find_design(study.folder)


def _mark_for_study(
    responses: Responses, study: Study | None, design: Design | None
) -> tuple[Marked, Design | None]:
    """The marked answers, and `design` if they were given under it."""
    # Answers to an earlier design that are already marked need nothing from today's.
    if design and responses.table.has("correct") and _row_of_other_design(responses, design) is not None:
        return mark_responses(responses), None
    marked = mark_responses(responses, study, design)
    path = responses.table.path.resolve()
    if study and study.settings.simulated and path in map(Path.resolve, study.responses):
        marked = replace(marked, simulated=True)
    return marked, design


def mark_tables(
    tables: Sequence[Responses], study: Study | None, design: Design | None = None
) -> tuple[Marked, Design | None]:
    """The answers of several tables as one study's, and their design: the one given, or else the study's."""
    parts = [_mark_for_study(each, study, design or _design_answered(each, study)) for each in tables]
    (first, answered), owners = parts[0], dict[str, int]()
    for number, (marked, own) in enumerate(parts):
        path, other = tables[number].table.path, tables[0].table.path
        if marked.simulated != first.simulated:
            raise InputError(f"Of {other} and {path}, only one has simulated readers. Score them apart.")
        if own != answered:
            raise InputError(f"{other} and {path} answer different designs. Score them apart.")
        for reader in dict.fromkeys(answer.reader for answer in marked.answers):
            if (earlier := owners.setdefault(reader, number)) != number:
                raise InputError(
                    f"{reader} has answers in both {tables[earlier].table.path} and {path}. Keep one set."
                )
    answers = [answer for marked, _ in parts for answer in marked.answers]
    notes = tuple(note for marked, _ in parts for note in marked.notes)
    replaced = bool(study and not design and earlier_designs(study.folder))
    in_doubt = replaced and not all(each.names_design for each in tables)
    return Marked(answers, first.simulated, notes, in_doubt), answered


def mark_study(study: Study) -> tuple[Marked, Design | None]:
    """The answers that study.toml names, of which there must be some, and their design if it is known."""
    tables = [read_responses(path, study.settings.encoding) for path in study.responses]
    # A wave's entry sheet may be named before anything is typed into it.
    filled = [each for each in tables if any(each.table.text("choice")) or any(each.table.text("correct"))]
    marked, design = mark_tables(filled or tables, study)
    return marked, None if marked.text_in_doubt else design


def require_unanswered(study: Study) -> None:
    """Refuse to design over answers that would pass for the new design's: a seed deals the same booklets."""
    for path in study.responses:
        if not read_responses(path, study.settings.encoding).names_design:
            raise InputError(
                f"{path} holds answers, but {study.folder / DESIGN_FILE} is missing. They would be counted "
                "for texts that their readers never saw. Restore that file, or move the answers elsewhere."
            )


def mark_responses(responses: Responses, study: Study | None = None, design: Design | None = None) -> Marked:
    """Mark each answer. A blank is wrong; a passage with no row from a reader was never given to them."""
    table = responses.table
    key = _Key.of(study, design) if study or design else None
    if key and not table.has("passage"):
        if len(key.passages) > 1:
            raise InputError(f"{table.path} has no column `passage`, but the study has several. Add it.")
        responses = replace(responses, passage=[*key.passages] * len(table))
    by_choice = key is not None and table.has("choice")
    if not by_choice and not table.has("correct"):
        raise InputError(f"{table.path} holds choices, which need a key. Name its study with --study.")
    if design and (row := _row_of_other_design(responses, design)) is not None:
        raise InputError(
            f"{table.where(row)} answers the design {table.text('design')[row]}, not {design.fingerprint}. "
            "Name the file of the design that these readers saw with --design."
        )
    column = "choice" if by_choice else "correct"
    typed = table.ids(column, allow_blank=True)
    if not any(typed):
        raise InputError(f"{table.path} is still blank. Type the answers into `{column}`.")
    marks = None if by_choice else _truths(table, "correct")
    answers: dict[tuple[str, ...], tuple[Answer, object, int]] = {}
    for row, answer in enumerate(_unmarked(responses, typed)):
        try:
            answer, choice = _marked(answer, typed[row], None if marks is None else marks[row], key)
        except InputError as problem:
            raise InputError(f"{table.where(row)}: {problem}") from None
        _, earlier, earlier_row = answers.setdefault(answer[:3], (answer, choice, row))
        if earlier != choice:
            raise InputError(
                f"{table.where(row)}: {answer.reader} has a different answer to question {answer.question} "
                f"of {answer.passage} on row {table.row_numbers[earlier_row]}. Keep one."
            )
    return _completed([answer for answer, _, _ in answers.values()], responses, key)


@dataclass(frozen=True)
class _Key:
    """What can be asked, and of whom. Ids are spelt as the table reader spells them."""

    passages: Mapping[str, Passage]
    questions: Mapping[str, Mapping[str, Question]]
    systems: Mapping[str, Mapping[str, str]]
    """By reader and passage; empty without a design."""
    conditions: Mapping[str, str]
    waves: Mapping[str, int]
    withhold_text: bool

    @staticmethod
    def of(study: Study | None, design: Design | None) -> "_Key":
        current = study.passages if study else ()
        passages = {
            as_id(passage.id): passage for passage in (design.corrected(current) if design else current)
        }
        questions = {name: {as_id(q.id): q for q in passage.questions} for name, passage in passages.items()}
        booklets = design.booklets if design else ()
        systems = {b.reader: {as_id(each.passage): each.system for each in b.readings} for b in booklets}
        conditions = {b.reader: b.condition for b in booklets}
        by_wave = design.booklets_by_wave if design else []
        waves = {b.reader: number for number, own in enumerate(by_wave, 1) for b in own}
        withhold_text = bool(study and study.settings.withhold_text)
        return _Key(passages, questions, systems, conditions, waves, withhold_text)

    def look_up(self, answer: Answer) -> tuple[Answer, Question]:
        """The answer with all that the study knows of it."""
        name = _known("passage", answer.passage, self.passages)
        passage, questions = self.passages[name], self.questions[name]
        question = questions[_known("question", answer.question, questions)]
        system, condition = answer.system, answer.condition
        reader, wave = answer.reader, 1
        if self.systems:
            reader = _known("reader", reader, self.systems)
            booklet, wave = self.systems[reader], self.waves[reader]
            if name not in booklet:
                raise InputError(f"{reader}'s booklet lacks {passage.id}. Check the row, or --design.")
            system = _as_designed("system", system, booklet[name])
            condition = _as_designed("condition", condition, self.conditions[reader])
        known = answer._replace(
            reader=reader,
            passage=passage.id,
            question=question.id,
            system=system,
            condition=condition,
            test=answer.test or passage.test,
            options=len(question.options),
            wave=wave,
        )
        return known, question


def _known(kind: str, name: str, known: Mapping[str, object]) -> str:
    if name in known:
        return name
    alike = respelt_ids(name, known)
    if len(alike) != 1:
        raise InputError(f"unknown {kind} `{name}`. {suggest(name, known)}")
    return alike[0]


def _as_designed(kind: str, typed: str, designed: str) -> str:
    if typed and designed and typed != as_id(designed):
        raise InputError(
            f"the {kind} is `{typed}`, but `{designed}` in the design. "
            "Correct the row, or name the design that these readers saw with --design."
        )
    return designed or typed


def _row_of_other_design(responses: Responses, design: Design) -> int | None:
    """The first row whose `design` column names another design."""
    allowed = ("", design.fingerprint)
    typed = responses.table.ids("design", allow_blank=True)
    return next((row for row, cell in enumerate(typed) if cell.lower() not in allowed), None)


def _unmarked(responses: Responses, typed: Iterable[str]) -> Iterator[Answer]:
    r = responses
    rows = zip(
        r.examinee, r.passage, r.question, r.system, r.condition, r.test, typed, r.seconds, strict=True
    )
    for reader, passage, question, system, condition, test, cell, seconds in rows:
        blank = cell in _NO_ANSWER
        yield Answer(
            reader, passage, question, system, condition, test, False, blank, ASSUMED_OPTIONS, seconds
        )


def _marked(answer: Answer, typed: str, mark: bool | None, key: _Key | None) -> tuple[Answer, object]:
    """The marked answer, and what was answered in a form that does not depend on how it was typed."""
    choice, said = None, mark
    if key:
        answer, question = key.look_up(answer)
        if mark is None:
            choice = option_index(typed, answer.options)
            if not answer.blank and choice is None:
                # A form's export holds the option's own words.
                shown = "(withheld)" if key.withhold_text else f"`{typed}`"
                raise InputError(
                    f"unknown choice {shown}. Write A-{LETTERS[answer.options - 1]} or 1-{answer.options}; "
                    "for no answer or a spoilt one, write - or nothing."
                )
            mark = choice == question.key
    if not answer.system:
        raise InputError("no `system` is given. Fill in that column, or name a designed study with --study.")
    return answer._replace(right=bool(mark), choice=choice), (choice, said)


def _completed(answers: list[Answer], responses: Responses, key: _Key | None) -> Marked:
    notes = []
    if repeats := len(responses.table) - len(answers):
        notes.append(Note("toefl.repeated-rows", figures={"rows": repeats}))
    if unused := _unused_booklets(responses):
        notes.append(Note("toefl.unused-booklets", figures={"readers": sorted(unused)}))
        answers = [answer for answer in answers if answer.reader not in unused]
    if key and key.systems and (skipped := list(_skipped(answers, key))):
        notes.append(Note("toefl.skipped-questions", figures={"questions": len(skipped)}))
        answers = answers + skipped
    return Marked(answers, responses.simulated, tuple(notes))


def _unused_booklets(responses: Responses) -> set[str]:
    """The readers with nothing typed on an entry sheet, which lists every booklet, handed out or not."""
    table = responses.table
    if not all(map(table.has, ENTRY_COLUMNS)) or table.has("correct"):
        return set()
    typed = zip(responses.examinee, table.ids("choice", allow_blank=True), strict=True)
    return set(responses.examinee) - {reader for reader, cell in typed if cell}


def _skipped(answers: list[Answer], key: _Key) -> Iterator[Answer]:
    seen = {answer[:3] for answer in answers}
    for answer in {answer[:2]: answer for answer in answers}.values():
        for question in key.questions[as_id(answer.passage)].values():
            if (answer.reader, answer.passage, question.id) not in seen:
                yield answer._replace(
                    question=question.id,
                    right=False,
                    blank=True,
                    options=len(question.options),
                    seconds=math.nan,
                    choice=None,
                )
