"""The collected answers, as the tables that `toeic calibrate`, `toeic paired` and `toefl score` read."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Generic, Literal, TypeVar

import msgspec

from mteval.collect.people import Person
from mteval.collect.store import Store, as_json
from mteval.collect.tasks import Answer, PairTask, PassageTask, SegmentTask, SentenceTask, Task
from mteval.corpus.corpus import Segment
from mteval.corpus.matching import Key, match_texts
from mteval.toefl.designs import Booklet, Design
from mteval.toefl.study import LETTERS, Passage

T = TypeVar("T", bound=Task)
Kind = Literal["learners", "answers", "judgments", "responses"]
Row = tuple[str | int | float | None, ...]
_Version = list[tuple[str, tuple[str, tuple[str, ...]]]]
"""A corpus as `corpus_versions` stores it: (id, (source, references)) for each segment, in order."""
_Texts = dict[tuple[str, str], tuple[str, ...]]
"""Paragraphs by passage and system."""
_Keys = dict[tuple[str, str, str, tuple[str, ...]], str]
"""The right letter, by passage and by the question's id, words and options."""

REQUIRED: dict[Kind, tuple[str, ...]] = {
    "learners": ("learner", "score"),
    "answers": ("learner", "segment", "translation"),
    "judgments": ("system", "learner", "segment", "outcome"),
    "responses": ("examinee", "passage", "question", "system"),
}


@dataclass(frozen=True)
class AnswerTable:
    """A table to export. `design` and `from_panel`, as in `Terms`, tell `erase` whose ids it holds."""

    name: str
    kind: Kind
    extra: tuple[str, ...]
    """The columns after the required ones."""
    rows: list[Row]
    design: str = ""
    from_panel: bool = False
    left_out: int = 0
    """How many answers were to sentences that the corpus no longer has."""
    corrected: int = 0
    """How many questions are marked by a key that was corrected after they were asked."""

    @property
    def header(self) -> tuple[str, ...]:
        return REQUIRED[self.kind] + self.extra


@dataclass(frozen=True)
class Answered(Generic[T]):
    person: str
    task: T
    answer: Answer
    seconds: float
    """From first being shown to being answered; 0 for a pair that needed no judge."""


def tasks_of(store: Store, person: Person, kind: type[T]) -> list[T]:
    """The person's tasks, answered or not. `kind` is that of their role."""
    rows = store.execute("SELECT task FROM tasks WHERE person = ? ORDER BY position", (person.id,))
    return [msgspec.json.decode(row["task"], type=kind) for row in rows]


def answers_of(store: Store, person: Person, kind: type[T]) -> list[Answered[T]]:
    """The person's answers, in order.

    A judge who stopped midway gets only the walkovers before their last answer, so that walkovers and judged
    pairs stay in proportion.
    """
    rows = store.execute("SELECT * FROM tasks WHERE person = ? ORDER BY position", (person.id,)).fetchall()
    done = list(takewhile(lambda row: row["answer"] is not None, rows))
    while done and len(done) < len(rows) and done[-1]["walkover"]:
        done.pop()
    return [
        Answered(
            person.name,
            msgspec.json.decode(row["task"], type=kind),
            msgspec.json.decode(row["answer"]),
            0.0 if row["walkover"] else max(0.0, row["answered_at"] - row["shown_at"]),
        )
        for row in done
    ]


class SegmentIds:
    """Today's ids for the sentences that people saw, in a corpus that may have been edited since."""

    def __init__(self, store: Store, segments: Sequence[Segment]) -> None:
        self._store = store
        self._today: _Version = [(each.id, (each.source, tuple(each.references))) for each in segments]
        self._by_version: dict[int, dict[Key, str]] = {}

    def save_version(self) -> int:
        """Store the whole corpus, since repeats of a source are told apart by references and neighbours."""
        query = "INSERT INTO corpus_versions (segments) VALUES (?) RETURNING id"
        return int(self._store.execute(query, (as_json(self._today),)).fetchone()[0])

    def find(self, version: int, tasks: Iterable[SegmentTask]) -> dict[Key, str]:
        """Map the `key` of each task from that corpus `version` to its id, unless its source is gone."""
        if not version:
            return self._match(_partial_version({task.key for task in tasks}))
        if version not in self._by_version:
            query = "SELECT segments FROM corpus_versions WHERE id = ?"
            [saved] = self._store.execute(query, (version,)).fetchone()
            self._by_version[version] = self._match(msgspec.json.decode(saved, type=_Version))
        return self._by_version[version]

    def _match(self, seen: _Version) -> dict[Key, str]:
        found = match_texts(*([(name, *texts) for name, texts in version] for version in (self._today, seen)))
        return {
            (segment, source): self._today[position][0]
            for (segment, (source, _)), position in zip(seen, found, strict=True)
            if position is not None
        }


def _partial_version(seen: set[tuple[str, str]]) -> _Version:
    """The corpus as far as tasks show it, for invitations by 0.1.0, which stored no version.

    A blank segment stands for each gap, so that the segments around it do not pass for neighbours.
    """
    ids = {segment for segment, _ in seen}
    version: _Version = []
    for segment, source in sorted(seen, key=lambda key: (len(key[0]), key)):
        if not (segment.isdecimal() and str(int(segment) - 1) in ids):
            version.append(("", ("", ())))
        version.append((segment, (source, ())))
    return version


def learner_tables(store: Store, learners: Sequence[Person], ids: SegmentIds) -> list[AnswerTable]:
    """The learners' scores, and their answers."""
    scores: list[Row] = []
    rows: list[Row] = []
    left_out = 0
    for person in learners:
        found = ids.find(person.terms.corpus_version, tasks_of(store, person, SentenceTask))
        answers = answers_of(store, person, SentenceTask)
        kept = [
            (person.name, found[each.task.key], each.answer.get("translation", ""), round(each.seconds, 1))
            for each in answers
            if each.task.key in found
        ]
        left_out += len(answers) - len(kept)
        rows += kept
        if kept:
            scores.append((person.name, *msgspec.structs.astuple(person.certificate)))
    extra: tuple[str, ...] = ("test_date", "other_exam", "other_score")
    if not any(other_exam for *_, other_exam, _ in scores):
        extra, scores = extra[:1], [row[:3] for row in scores]
    return [
        AnswerTable("learners", "learners", extra, scores),
        AnswerTable("answers", "answers", ("seconds",), rows, left_out=left_out),
    ]


def judgment_tables(
    store: Store, judges: Sequence[Person], learners: Container[str], ids: SegmentIds
) -> list[AnswerTable]:
    """The judgments on the collected `learners` and, in a table apart, those on the corpus's panel."""
    origins = sorted({judge.terms.from_panel for judge in judges})
    tables = []
    for from_panel in origins:
        groups: dict[tuple[str, str, int], list[Answered[PairTask]]] = defaultdict(list)
        for judge in (judge for judge in judges if judge.terms.from_panel == from_panel):
            for each in answers_of(store, judge, PairTask):
                if from_panel or each.task.learner in learners:
                    groups[each.task.system, each.task.learner, judge.terms.corpus_version].append(each)
        rows: list[Row] = []
        for (system, learner, version), answers in sorted(groups.items()):
            found = ids.find(version, (each.task for each in answers))
            for each in answers:
                if (segment := found.get(each.task.key)) is not None:
                    outcome = each.task.outcome(each.answer)
                    rows.append((system, learner, segment, outcome, each.person, round(each.seconds, 1)))
        name = "judgments-on-panel" if from_panel and len(origins) > 1 else "judgments"
        left_out = sum(map(len, groups.values())) - len(rows)
        tables.append(
            AnswerTable(
                name, "judgments", ("judge", "seconds"), rows, from_panel=from_panel, left_out=left_out
            )
        )
    return tables


@dataclass
class _Readers:
    """Readers, and all the texts that they were given."""

    people: list[Person] = field(default_factory=list)
    texts: _Texts = field(default_factory=dict)

    def add(self, people: Sequence[Person], texts: _Texts) -> None:
        self.people += people
        self.texts |= texts

    def agrees_with(self, other: "_Readers") -> bool:
        return all(self.texts.get(name, text) == text for name, text in other.texts.items())


def response_tables(
    store: Store, readers: Sequence[Person], design: Design | None, written: Iterable[Passage]
) -> list[AnswerTable]:
    """The readers' answers: one table for today's `design`, and others for replaced designs and waves.

    The first has choices. The others have marks, by the key that is now `written` for a question unless its
    words or options have changed. Waves share a table only if no system's name stands for two texts in it.
    """
    booklets = {booklet.reader: booklet for booklet in design.booklets} if design else {}
    current: list[Person] = []
    waves: dict[tuple[str, str], _Readers] = defaultdict(_Readers)
    for reader in readers:
        read = {(each.passage, each.system): each.paragraphs for each in tasks_of(store, reader, PassageTask)}
        booklet = booklets.get(reader.name)
        if (
            design
            and booklet
            and reader.terms.design == design.fingerprint
            and read == _texts(design, booklet)
        ):
            current.append(reader)
        else:
            waves[reader.terms.design, reader.terms.wave].add([reader], read)
    apart: dict[str, list[_Readers]] = defaultdict(list)
    for (fingerprint, _), wave in waves.items():
        if agreeing := next((group for group in apart[fingerprint] if group.agrees_with(wave)), None):
            agreeing.add(wave.people, wave.texts)
        else:
            apart[fingerprint].append(wave)
    tables = [_response_table(store, "responses", current, None)] if current else []
    if not apart:
        return tables
    keys = {(p.id, q.id, q.text, q.options): LETTERS[q.key] for p in written for q in p.questions}
    for fingerprint, groups in apart.items():
        for number, group in enumerate(groups, 1):
            name = f"responses-{fingerprint}" + (f"-{number}" if number > 1 else "")
            tables.append(_response_table(store, name, group.people, keys))
    return tables


def _texts(design: Design, booklet: Booklet) -> _Texts:
    return {(each.passage, each.system): design.texts[each.system][each.passage] for each in booklet.readings}


def _response_table(store: Store, name: str, readers: Sequence[Person], keys: _Keys | None) -> AnswerTable:
    """The readers' choices or, with `keys`, their marks."""
    rows: list[Row] = []
    corrected = set()
    for reader in readers:
        for each in answers_of(store, reader, PassageTask):
            task = each.task
            seconds = round(each.seconds / len(task.questions), 2)
            for asked, choice, frozen in zip(
                task.questions, task.choices(each.answer), task.keys, strict=True
            ):
                key = (keys or {}).get((task.passage, asked.id, asked.text, asked.options), frozen)
                if key != frozen:
                    corrected.add((task.passage, asked.id))
                answer = choice if keys is None else int(choice == key)
                rows.append(
                    (
                        *(reader.name, task.passage, asked.id, task.system),
                        *(answer, reader.condition, seconds, reader.terms.design),
                    )
                )
    extra = ("choice" if keys is None else "correct", "condition", "seconds", "design")
    return AnswerTable(name, "responses", extra, rows, readers[0].terms.design, corrected=len(corrected))
