"""A language model as a study's reader: a nightly proxy for people, whose own accuracy is never a score.

Each question is asked once per rotation of its options, so the key stands at every letter once and a
liking for one letter earns exactly chance. A question's mark is the share of its rotations answered right.
"""

from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import msgspec
import numpy as np

from mteval.errors import RunError
from mteval.io.digests import json_digest
from mteval.io.progress import Advance, ignore_progress
from mteval.io.records import Frame, records_frame, rows_frame
from mteval.reasons import Note
from mteval.stats.measure import Measure, mean_score
from mteval.toefl.study import LETTERS, Passage, Question, Study, Texts

MOST_UNANSWERED = 0.2
"""Beyond this share of replies that name no option, an accuracy says more of the reader than of the text."""
NO_CHOICE = -1
"""Stands for a complete reply that names no option."""


@dataclass(frozen=True)
class Item:
    """One question, with its options in one order."""

    where: str
    """Names the question in a message."""
    passage: str | None
    """None asks the question with no passage at all; an empty translation is an empty passage."""
    question: str
    options: tuple[str, ...]

    def prompt(self, instruction: str) -> str:
        passage = [] if self.passage is None else [f"Passage:\n{self.passage}"]
        options = "\n".join(f"{LETTERS[index]}. {option}" for index, option in enumerate(self.options))
        return "\n\n".join([instruction, *passage, f"Question: {self.question}\n{options}", "Answer:"])


class Reader(Protocol):
    """A language model that picks options. It loads or contacts nothing until it is asked."""

    name: str
    instruction: str
    choices: dict[str, float]
    """Its choices so far, by prompt, so that a baseline and a candidate get the same answer to one prompt."""

    @property
    def identity(self) -> str:
        """All that decides a choice besides the prompt. Holds no secret."""

    @property
    def pins_model(self) -> bool:
        """Whether `identity` changes with the model, so that its choices may be kept for another day."""

    def choose(self, items: Sequence[Item]) -> Iterator[Mapping[int, int]]:
        """Yield finished batches: a position in `items` to the index of the chosen option, or `NO_CHOICE`."""


class QuestionResult(msgspec.Struct, frozen=True):
    """A model reader's choices on one question: for each rotation, the index of an option, or None."""

    passage: str
    question: str
    key: int
    choices: tuple[int | None, ...]

    @property
    def mark(self) -> float:
        """The share answered right. A reply that names no option earns what a blind guess would."""
        count = len(self.choices)
        return (self.choices.count(self.key) + self.choices.count(None) / count) / count


class PairedDifference(msgspec.Struct, frozen=True):
    """A difference in points of accuracy, paired by passage, with its 95% interval."""

    delta: float
    low: float
    high: float


class ModelReading(msgspec.Struct, frozen=True, kw_only=True):
    """One model reader's accuracy on one translation, from 0 to 100, with a 95% interval over passages."""

    kind: Literal["model-read"] = "model-read"
    reader: str
    signature: str
    """Accuracies compare only where this is the same."""
    accuracy: float
    low: float
    high: float
    no_passage: float
    chance: float
    gain: PairedDifference
    """`accuracy` less `no_passage`."""
    passages: int
    questions: int
    unanswered: int
    """Replies with the passage that named no option."""


class ModelReadings(msgspec.Struct, frozen=True, kw_only=True):
    """One model reader's results on a study, by system."""

    study: str
    control: str | None
    systems: dict[str, ModelReading]
    differences: dict[str, PairedDifference]
    """Each system's accuracy less the control's."""
    questions: dict[str, list[QuestionResult]]
    notes: list[Note]

    def frame(self, table: Literal["systems", "differences", "questions"] = "systems") -> Frame:
        if table == "questions":
            rows = [
                (name, q.passage, q.question, q.mark) for name, own in self.questions.items() for q in own
            ]
            return rows_frame(rows, ["system", "passage", "question", "mark"])
        records = getattr(self, table)
        frame = records_frame([*records.values()], ModelReading if table == "systems" else PairedDifference)
        frame.insert(0, "system", list(records))
        return frame


def prompt_count(passages: Sequence[Passage]) -> int:
    """The number of prompts that `answer_questions` makes of these passages."""
    return sum(len(question.options) for _, question in _questions(passages))


def answer_questions(
    reader: Reader,
    passages: Sequence[Passage],
    texts: Texts | None,
    cache: MutableMapping[str, float],
    advance: Advance = ignore_progress,
) -> list[QuestionResult]:
    """Have the reader answer the passages' questions from their `texts`, or with None from no passage."""
    items = [
        item
        for passage, question in _questions(passages)
        for item in _rotations(passage, question, None if texts is None else "\n".join(texts[passage.id]))
    ]
    choices = _choices(reader, items, cache if reader.pins_model else {}, advance)
    if texts is not None:
        _require_answers(reader, choices)
    remaining = iter(choices)
    return [
        QuestionResult(passage.id, question.id, question.key, _unrotated(remaining, len(question.options)))
        for passage, question in _questions(passages)
    ]


def longest_item(passages: Sequence[Passage]) -> Item:
    """The longest prompt on the control passages, which is the likeliest to be too long for a reader."""
    items = (next(_rotations(p, question, "\n".join(p.control))) for p, question in _questions(passages))
    return max(items, key=lambda item: len(item.prompt("")))


def summarise(
    reader: Reader, results: Sequence[QuestionResult], no_passage: Sequence[QuestionResult]
) -> ModelReading:
    """The accuracy and gain, from two results of `answer_questions`: with a translation, and with None."""
    # Imported here because it loads scipy, which opening a run file should not.
    from mteval.stats.clustered import Cells, accuracy, accuracy_interval

    right, asked = np.array([*_by_passage(results).values()]).T
    # One reader reads everything, so passages are the only sample: they stand for both kinds of cluster.
    passage = np.arange(len(asked))
    read = accuracy(Cells(passage, passage, np.zeros_like(passage), right, asked), 0)
    low, high = accuracy_interval(read)
    return ModelReading(
        reader=reader.name,
        signature=reading_measure(reader).signature,
        accuracy=100 * read.value,
        low=100 * low,
        high=100 * high,
        no_passage=100 * float(np.mean([result.mark for result in no_passage])),
        chance=100 * float(np.mean([1 / len(result.choices) for result in results])),
        gain=difference(results, no_passage),
        passages=len(passage),
        questions=len(results),
        unanswered=sum(result.choices.count(None) for result in results),
    )


def difference(a: Sequence[QuestionResult], b: Sequence[QuestionResult]) -> PairedDifference:
    """The accuracy of `a` less that of `b`, paired by passage."""
    from mteval.stats.clustered import paired_difference

    (first, asked), (second, _) = (np.array([*_by_passage(side).values()]).T for side in (a, b))
    gap = paired_difference(first - second, asked)
    delta, margin = gap.value, gap.margin
    return PairedDifference(100 * delta, 100 * max(delta - margin, -1.0), 100 * min(delta + margin, 1.0))


def compare_readings(
    reader: Reader,
    study: Study,
    results: dict[str, list[QuestionResult]],
    no_passage: Sequence[QuestionResult],
) -> ModelReadings:
    """Summarise each system's results, and set them beside the control's."""
    readings = {name: summarise(reader, own, no_passage) for name, own in results.items()}
    control = study.control
    best = readings[control] if control else max(readings.values(), key=lambda reading: reading.accuracy)
    notes = []
    if best.gain.low <= 0:
        notes.append(
            Note("toefl.no-gain", reader.name, figures={"passages": "control" if control else "best"})
        )
    for name, reading in readings.items():
        if reading.unanswered:
            notes.append(Note("toefl.unanswered", name, figures={"replies": reading.unanswered}))
    return ModelReadings(
        study=study.name,
        control=control,
        systems=readings,
        differences={
            name: difference(own, results[control])
            for name, own in results.items()
            if control and name != control
        },
        questions=results,
        notes=notes,
    )


def reading_measure(reader: Reader) -> Measure:
    signature = (
        f"model-read|reader:{reader.name}|id:{json_digest([reader.identity, reader.instruction])[:12]}"
    )
    return Measure("reading", signature, lambda totals: 100 * mean_score(totals), span=100)


def reading_statistics(study: Study, results: Sequence[QuestionResult]) -> np.ndarray:
    """Marks earned and questions asked: (segments of `study.corpus`, 2).

    A passage's totals stand on its first paragraph, so that the gate shuffles whole passages.
    """
    totals = _by_passage(results)
    return np.array([totals.pop(segment.document or "", (0.0, 0.0)) for segment in study.corpus.segments])


def passage_accuracies(results: Sequence[QuestionResult]) -> dict[str, float]:
    """The share right on each passage."""
    return {passage: earned / asked for passage, (earned, asked) in _by_passage(results).items()}


def _questions(passages: Sequence[Passage]) -> Iterator[tuple[Passage, Question]]:
    return ((passage, question) for passage in passages for question in passage.questions)


def _rotations(passage: Passage, question: Question, text: str | None) -> Iterator[Item]:
    where, options = f"question {question.id} of {passage.id}", question.options
    for shift in range(len(options)):
        yield Item(where, text, question.text, options[shift:] + options[:shift])


def _unrotated(choices: Iterator[int], count: int) -> tuple[int | None, ...]:
    shown = [next(choices) for _ in range(count)]
    return tuple(None if at == NO_CHOICE else (at + shift) % count for shift, at in enumerate(shown))


def _choices(
    reader: Reader,
    items: Sequence[Item],
    cache: MutableMapping[str, float],
    advance: Advance,
) -> list[int]:
    """The choice on each item. Only new prompts are asked, so an unchanged passage keeps its answers."""
    known = reader.choices
    keys = [json_digest([reader.identity, item.prompt(reader.instruction)]) for item in items]
    known.update({key: cache[key] for key in keys if key not in known and key in cache})
    wanted = {key: item for key, item in zip(keys, items, strict=True) if key not in known}
    advance(len(items) - len(wanted))
    order = list(wanted)
    for batch in reader.choose(list(wanted.values())) if wanted else ():
        finished = {order[position]: choice for position, choice in batch.items()}
        known.update(finished)
        cache.update({key: choice for key, choice in finished.items() if choice != NO_CHOICE})
        advance(len(finished))
    return [int(known[key]) for key in keys]


def _require_answers(reader: Reader, choices: list[int]) -> None:
    if (count := choices.count(NO_CHOICE)) > MOST_UNANSWERED * len(choices):
        raise RunError(
            f"The reader {reader.name} named no single option in {count:,} of its {len(choices):,} replies. "
            "Choose a model that follows instructions better, or reword `instruction` in [reader]."
        )


def _by_passage(results: Sequence[QuestionResult]) -> dict[str, tuple[float, float]]:
    """Each passage's sum of marks and number of questions."""
    totals: dict[str, tuple[float, float]] = {}
    for result in results:
        earned, asked = totals.get(result.passage, (0.0, 0.0))
        totals[result.passage] = (earned + result.mark, asked + 1)
    return totals
