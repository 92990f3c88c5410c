"""The collected answers, as the tables that `toeic calibrate`, `toeic paired` and `toefl score` read."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from mteval.collect.alignment import Alignment
from mteval.collect.answers import Answered, answers_of
from mteval.collect.people import Person
from mteval.collect.store import Store
from mteval.collect.tasks import PairTask, PassageTask, SentenceTask
from mteval.corpus.corpus import Segment

Kind = Literal["learners", "answers", "judgments", "responses"]
Row = tuple[str | int | float | None, ...]
S = TypeVar("S", SentenceTask, PairTask)

REQUIRED: dict[Kind, tuple[str, ...]] = {
    "learners": ("learner", "score"),
    "answers": ("learner", "segment", "translation"),
    "judgments": ("system", "learner", "segment", "outcome"),
    "responses": ("examinee", "passage", "question", "system"),
}


@dataclass(frozen=True)
class Sheet:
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


def learner_sheets(store: Store, learners: Sequence[Person], segments: Sequence[Segment]) -> list[Sheet]:
    alignment = Alignment(segments)
    scores: list[Row] = []
    rows: list[Row] = []
    left_out = 0
    for person in learners:
        answers = answers_of(store, person, SentenceTask)
        kept = _aligned(answers, alignment)
        left_out += len(answers) - len(kept)
        rows += [
            (person.name, segment, each.answer.get("translation", ""), round(each.seconds, 1))
            for segment, each in kept
        ]
        if kept:
            scores.append((person.name, person.score, person.score_date))
    return [
        Sheet("learners", "learners", ("test_date",), scores),
        Sheet("answers", "answers", ("seconds",), rows, left_out=left_out),
    ]


def learners_translations(
    store: Store, learners: Sequence[Person], segments: Sequence[Segment]
) -> dict[str, dict[str, str]]:
    """By learner, and then by today's segment id."""
    alignment = Alignment(segments)
    translations: dict[str, dict[str, str]] = defaultdict(dict)
    for person in learners:
        for segment, each in _aligned(answers_of(store, person, SentenceTask), alignment):
            translations[person.name][segment] = each.answer.get("translation", "")
    return dict(translations)


def judgment_sheets(
    store: Store, judges: Sequence[Person], learners: Container[str], segments: Sequence[Segment]
) -> list[Sheet]:
    """Judgments on the collected `learners`; those on the panel's need other scores, so they stay apart."""
    alignment = Alignment(segments)
    origins = sorted({judge.terms.from_panel for judge in judges})
    sheets = []
    for from_panel in origins:
        groups: dict[tuple[str, str], list[Answered[PairTask]]] = defaultdict(list)
        for judge in (judge for judge in judges if judge.terms.from_panel == from_panel):
            for each in answers_of(store, judge, PairTask):
                if from_panel or each.task.learner in learners:
                    groups[each.task.system, each.task.learner].append(each)
        rows: list[Row] = [
            (system, learner, segment, each.task.outcome(each.answer), each.person, round(each.seconds, 1))
            for (system, learner), answers in sorted(groups.items())
            for segment, each in _aligned(answers, alignment)
        ]
        name = "judgments-on-panel" if from_panel and len(origins) > 1 else "judgments"
        left_out = sum(map(len, groups.values())) - len(rows)
        sheets.append(
            Sheet(name, "judgments", ("judge", "seconds"), rows, from_panel=from_panel, left_out=left_out)
        )
    return sheets


def response_sheets(store: Store, readers: Sequence[Person], current: str | None) -> list[Sheet]:
    """One table per design. Those before the `current` one come marked, as the study has another key now."""
    sheets = []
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
        sheets.append(
            Sheet(f"responses-{design}" if marked else "responses", "responses", extra, rows, design)
        )
    return sheets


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


def _aligned(answers: Sequence[Answered[S]], alignment: Alignment) -> list[tuple[str, Answered[S]]]:
    ids = alignment.ids([(each.task.segment, each.task.source) for each in answers])
    return [(segment, each) for segment, each in zip(ids, answers, strict=True) if segment is not None]
