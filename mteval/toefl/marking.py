"""Marking readers' answers against a study's key, and checking them against the design that was read."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mteval.errors import InputError
from mteval.io.settings import suggest
from mteval.io.text import as_id, respelt_ids
from mteval.reasons import Note
from mteval.toefl.designs import DESIGN_FILE, Design, earlier_designs, find_design
from mteval.toefl.responses import ENTRY_COLUMNS, Answer, Responses, read_responses, truths
from mteval.toefl.study import LETTERS, Passage, Study, option_index

_CONTROL_NAMES = ("control", "human", "reference")
_NO_ANSWER = ("", "-", "ー", "−")  # A Japanese keyboard types the last two for the first.


@dataclass(frozen=True)
class Marked:
    """Marked answers, with their study and design where those are known."""

    answers: list[Answer]
    simulated: bool = False
    notes: tuple[Note, ...] = ()
    study: Study | None = None
    design: Design | None = None
    passages: tuple[Passage, ...] = ()
    """Those whose keys marked the answers."""
    text_in_doubt: bool = False
    """Whether the answers may be to a replaced design, which gave the same readers the same systems."""

    def control(self, named: str | None = None) -> str | None:
        """The control, if it has answers: the one `named`, the study's, or one with a usual name."""
        systems = {answer.system for answer in self.answers}
        if named is not None and named not in systems:
            raise InputError(f"There are no answers on the control `{named}`. {suggest(named, systems)}")
        usual = min((name for name in systems if name.lower() in _CONTROL_NAMES), default=None)
        owner = self.design or self.study
        control = named or (owner.control if owner else usual)
        return control if control in systems else None


def mark_study(study: Study) -> Marked:
    """Mark the tables that study.toml names. The result has no design if the text is in doubt."""
    tables = [read_responses(path, study.settings.encoding) for path in study.responses]
    # A wave's entry sheet may be named before anything is typed into it.
    filled = [each for each in tables if any(each.table.text("choice")) or any(each.table.text("correct"))]
    marked = mark_tables(filled or tables, study)
    return replace(marked, design=None) if marked.text_in_doubt else marked


def mark_tables(tables: Sequence[Responses], study: Study | None, design: Design | None = None) -> Marked:
    """Mark several tables of different readers as one, under `design` or else the study's own."""
    parts = [_mark_table(each, study, design or _study_design(each, study)) for each in tables]
    first, paths = parts[0], [each.table.path for each in tables]
    table_of: dict[str, int] = {}
    for number, (path, part) in enumerate(zip(paths, parts, strict=True)):
        if part.simulated != first.simulated:
            raise InputError(f"Of {paths[0]} and {path}, only one has simulated readers. Score them apart.")
        if part.design != first.design:
            raise InputError(f"{paths[0]} and {path} answer different designs. Score them apart.")
        for reader in dict.fromkeys(answer.reader for answer in part.answers):
            if (earlier := table_of.setdefault(reader, number)) != number:
                raise InputError(f"{reader} has answers in both {paths[earlier]} and {path}. Keep one set.")
    replaced = bool(study and not design and earlier_designs(study.folder))
    return replace(
        first,
        answers=[answer for part in parts for answer in part.answers],
        notes=tuple(note for part in parts for note in part.notes),
        text_in_doubt=replaced and not all(each.names_design for each in tables),
    )


def require_unanswered(study: Study) -> None:
    """Refuse to make a design if old answers would pass for its own, since a seed gives the same booklets."""
    for path in study.responses:
        if not read_responses(path, study.settings.encoding).names_design:
            raise InputError(
                f"{path} holds answers, but {study.folder / DESIGN_FILE} is missing. They would be counted "
                "for texts that their readers never saw. Restore that file, or move the answers elsewhere."
            )


def _study_design(responses: Responses, study: Study | None) -> Design | None:
    """The study's design. Once one was replaced, a table must name its design or give its own systems."""
    if study is None:
        return None
    earlier = earlier_designs(study.folder)
    if earlier and not responses.names_design and not all(row.system for row in responses.rows):
        raise InputError(
            f"{responses.table.path} does not say which design it answers, and {study.name} has had several: "
            f"{', '.join([DESIGN_FILE, *(path.name for path in earlier)])}. Add a column `design` with the "
            "fingerprint on the booklets' covers, or name the file with `mteval toefl score --design`."
        )
    return find_design(study.folder)


def _mark_table(responses: Responses, study: Study | None, design: Design | None) -> Marked:
    """A blank is wrong. A passage with no row from a reader was never given to them."""
    table, key = responses.table, _Key(study, design) if study or design else None
    if design and (row := _row_of_other_design(responses, design)) is not None:
        if not table.has("correct"):
            raise InputError(
                f"{table.where(row)} answers the design {table.text('design')[row]}, not "
                f"{design.fingerprint}. Name the file of the design that these readers saw with --design."
            )
        # Answers to an earlier design that are already marked need nothing from today's.
        key = design = None
    if design is None and responses.has_waves:
        raise InputError(
            f"{table.path} has readers of a top-up wave, who cannot be compared with the others without "
            "their design. Name its file with --design."
        )
    answers, notes = _mark_rows(responses, key), []
    if repeats := len(table) - len(answers):
        notes.append(Note("toefl.repeated-rows", figures={"rows": repeats}))
    if unused := _unused_booklets(responses):
        notes.append(Note("toefl.unused-booklets", figures={"readers": sorted(unused)}))
        answers = [answer for answer in answers if answer.reader not in unused]
    if key and design and (skipped := list(key.skipped(answers))):
        notes.append(Note("toefl.skipped-questions", figures={"questions": len(skipped)}))
        answers += skipped
    simulated = responses.simulated or bool(
        study and study.settings.simulated and table.path.resolve() in map(Path.resolve, study.responses)
    )
    return Marked(
        answers, simulated, tuple(notes), study, design, tuple(key.passages.values()) if key else ()
    )


def _mark_rows(responses: Responses, key: "_Key | None") -> list[Answer]:
    """One answer for each reader and question: a row that repeats another is dropped."""
    table, rows = responses.table, responses.rows
    if key and not table.has("passage"):
        if len(key.passages) > 1:
            raise InputError(f"{table.path} has no column `passage`, but the study has several. Add it.")
        [only] = key.passages
        rows = [row._replace(passage=only) for row in rows]
    column = "choice" if key and table.has("choice") else "correct"
    if not table.has(column):
        raise InputError(f"{table.path} holds choices, which need a key. Name its study with --study.")
    typed = table.ids(column, allow_blank=True)
    if not any(typed):
        raise InputError(f"{table.path} is still blank. Type the answers into `{column}`.")
    marks = truths(table, column) if column == "correct" else None
    answers: dict[tuple[str, ...], tuple[Answer, int]] = {}
    for row, (answer, cell) in enumerate(zip(rows, typed, strict=True)):
        try:
            answer = answer._replace(right=bool(marks and marks[row]), blank=cell in _NO_ANSWER)
            if key:
                answer = key.complete(answer, None if marks else cell)
            if not answer.system:
                raise InputError(
                    "no `system` is given. Fill in that column, or name a designed study with --study."
                )
        except InputError as problem:
            raise InputError(f"{table.where(row)}: {problem}") from None
        earlier, earlier_row = answers.setdefault(answer[:3], (answer, row))
        if (earlier.choice, earlier.right) != (answer.choice, answer.right):
            raise InputError(
                f"{table.where(row)}: {answer.reader} has a different answer to question {answer.question} "
                f"of {answer.passage} on row {table.row_numbers[earlier_row]}. Keep one."
            )
    return [answer for answer, _ in answers.values()]


class _Key:
    """A study's questions and a design's booklets, under their ids as a table spells them."""

    def __init__(self, study: Study | None, design: Design | None) -> None:
        written = study.passages if study else ()
        self.passages = {as_id(p.id): p for p in (design.corrected(written) if design else written)}
        self._questions = {name: {as_id(q.id): q for q in p.questions} for name, p in self.passages.items()}
        self._readers = {
            booklet.reader: (wave, booklet.condition, {as_id(r.passage): r.system for r in booklet.readings})
            for wave, booklets in enumerate(design.booklets_by_wave if design else [], 1)
            for booklet in booklets
        }
        self._withhold_text = bool(study and study.settings.withhold_text)

    def complete(self, answer: Answer, typed_choice: str | None) -> Answer:
        """The answer with all that the study knows of it, and with its mark if a choice is given."""
        name = _known("passage", answer.passage, self.passages)
        passage, questions = self.passages[name], self._questions[name]
        question = questions[_known("question", answer.question, questions)]
        reader, system, condition, wave = answer.reader, answer.system, answer.condition, 1
        if self._readers:
            reader = _known("reader", reader, self._readers)
            wave, designed_condition, systems = self._readers[reader]
            if name not in systems:
                raise InputError(f"{reader}'s booklet lacks {passage.id}. Check the row, or --design.")
            system = _as_designed("system", system, systems[name])
            condition = _as_designed("condition", condition, designed_condition)
        options = len(question.options)
        choice = None if typed_choice is None or answer.blank else self._option(typed_choice, options)
        return answer._replace(
            reader=reader,
            passage=passage.id,
            question=question.id,
            system=system,
            condition=condition,
            test=answer.test or passage.test,
            right=answer.right or choice == question.key,
            options=options,
            choice=choice,
            wave=wave,
        )

    def _option(self, typed: str, count: int) -> int:
        if (index := option_index(typed, count)) is None:
            # A form's export holds the option's own words.
            shown = "(withheld)" if self._withhold_text else f"`{typed}`"
            raise InputError(
                f"unknown choice {shown}. Write A-{LETTERS[count - 1]} or 1-{count}; "
                "for no answer or a spoilt one, write - or nothing."
            )
        return index

    def skipped(self, answers: Sequence[Answer]) -> Iterator[Answer]:
        """A blank answer for each question that has none, on the passages that each reader was given."""
        seen = {answer[:3] for answer in answers}
        for answer in {answer[:2]: answer for answer in answers}.values():
            blank = answer._replace(right=False, blank=True, seconds=math.nan, choice=None)
            for question in self._questions[as_id(answer.passage)].values():
                if (answer.reader, answer.passage, question.id) not in seen:
                    yield blank._replace(question=question.id, options=len(question.options))


def _known(kind: str, name: str, known: Mapping[str, object]) -> str:
    """`name` as `known` spells it: a spreadsheet may have made 1 of 01."""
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


def _unused_booklets(responses: Responses) -> set[str]:
    """The readers with nothing typed on an entry sheet, which lists every booklet, handed out or not."""
    table, readers = responses.table, [row.reader for row in responses.rows]
    if not all(map(table.has, ENTRY_COLUMNS)) or table.has("correct"):
        return set()
    typed = zip(readers, table.ids("choice", allow_blank=True), strict=True)
    return set(readers) - {reader for reader, cell in typed if cell}
