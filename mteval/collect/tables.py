"""The collected answers, as the tables that `toeic calibrate`, `toeic paired` and `toefl score` read."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from mteval.collect.answers import Answered, answers_of, tasks_of
from mteval.collect.people import Person
from mteval.collect.store import Store, as_json
from mteval.collect.tasks import PairTask, PassageTask, SegmentTask, SentenceTask
from mteval.corpus.corpus import Segment
from mteval.corpus.matching import Key, match_texts

Kind = Literal["learners", "answers", "judgments", "responses"]
Row = tuple[str | int | float | None, ...]
_Version = list[tuple[str, tuple[str, tuple[str, ...]]]]
"""A corpus in order, as (id, (source, references)). What is not known is empty."""


REQUIRED: dict[Kind, tuple[str, ...]] = {
    "learners": ("learner", "score"),
    "answers": ("learner", "segment", "translation"),
    "judgments": ("system", "learner", "segment", "outcome"),
    "responses": ("examinee", "passage", "question", "system"),
}


@dataclass(frozen=True)
class AnswerTable:
    """One table. `design` and `from_panel` say whose ids it holds, as in those people's `Terms`."""

    name: str
    kind: Kind
    extra: tuple[str, ...]
    """The columns after the required ones."""
    rows: list[Row]
    design: str = ""
    from_panel: bool = False
    left_out: int = 0
    """Answers to sentences that the corpus no longer has."""

    @property
    def header(self) -> tuple[str, ...]:
        return REQUIRED[self.kind] + self.extra


class SegmentIds:
    """Today's ids for the sentences that people saw, in a corpus that may have been edited since."""

    def __init__(self, store: Store, segments: Sequence[Segment]) -> None:
        self._store = store
        self._today: _Version = [(each.id, (each.source, tuple(each.references))) for each in segments]
        self._by_version: dict[int, dict[Key, str]] = {}

    def save_version(self) -> int:
        """Keep today's corpus, since references and unseen neighbours tell a source's repeats apart."""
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
    """The part of a corpus that tasks show, with a blank for each gap, lest false neighbours meet."""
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
            scores.append((person.name, person.score, person.score_date))
    return [
        AnswerTable("learners", "learners", ("test_date",), scores),
        AnswerTable("answers", "answers", ("seconds",), rows, left_out=left_out),
    ]


def judgment_tables(
    store: Store, judges: Sequence[Person], learners: Container[str], ids: SegmentIds
) -> list[AnswerTable]:
    """Judgments on the collected `learners`; those on the panel's need other scores, so they stay apart."""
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
            rows += [
                (
                    system,
                    learner,
                    segment,
                    each.task.outcome(each.answer),
                    each.person,
                    round(each.seconds, 1),
                )
                for each in answers
                if (segment := found.get(each.task.key)) is not None
            ]
        name = "judgments-on-panel" if from_panel and len(origins) > 1 else "judgments"
        left_out = sum(map(len, groups.values())) - len(rows)
        tables.append(
            AnswerTable(
                name, "judgments", ("judge", "seconds"), rows, from_panel=from_panel, left_out=left_out
            )
        )
    return tables


def response_tables(store: Store, readers: Sequence[Person], current: str | None) -> list[AnswerTable]:
    """One table per design. Designs before the `current` one come marked, as the key has changed."""
    tables = []
    for design in dict.fromkeys(reader.terms.design for reader in readers):
        marked = design != current
        rows = [
            row
            for reader in readers
            if reader.terms.design == design
            for each in answers_of(store, reader, PassageTask)
            for row in _responses(reader, each, marked)
        ]
        extra = ("correct" if marked else "choice", "condition", "seconds", "design")
        tables.append(
            AnswerTable(f"responses-{design}" if marked else "responses", "responses", extra, rows, design)
        )
    return tables


def _responses(reader: Person, answered: Answered[PassageTask], marked: bool) -> list[Row]:
    task = answered.task
    seconds = round(answered.seconds / len(task.questions), 2)
    return [
        (
            *(reader.name, task.passage, question.id, task.system),
            int(choice == key) if marked else choice,
            *(reader.condition, seconds, reader.terms.design),
        )
        for question, choice, key in zip(
            task.questions, task.choices(answered.answer), task.keys, strict=True
        )
    ]
