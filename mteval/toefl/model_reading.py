"""A language model as a study's reader: a nightly proxy for people, whose own accuracy is never a score.

Each question is asked once per rotation of its options, so the key stands at every letter once and a
liking for one letter earns exactly chance. A question's mark is the share of its rotations answered right.
"""

from collections.abc import Iterator, MutableMapping, Sequence
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np

from mteval.errors import RunError
from mteval.io.digests import json_digest
from mteval.io.progress import Advance, ignore_progress
from mteval.reasons import Note
from mteval.stats.measure import Measure, mean_score
from mteval.toefl.reader import NO_CHOICE, Item, Reader
from mteval.toefl.study import Passage, Question, Study

if TYPE_CHECKING:
    import pandas as pd

MOST_UNANSWERED = 0.2
"""Beyond this share of replies that name no option, an accuracy says more of the reader than of the text."""


class QuestionResult(msgspec.Struct, frozen=True):
    """A model reader's choices on one question: per rotation, an index into its options, or None."""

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

    def frame(self, table: Literal["systems", "differences", "questions"] = "systems") -> "pd.DataFrame":
        import pandas as pd

        from mteval.io.frames import records_frame

        if table == "questions":
            rows = [
                (name, q.passage, q.question, q.mark) for name, own in self.questions.items() for q in own
            ]
            return pd.DataFrame(rows, columns=["system", "passage", "question", "mark"])
        records = getattr(self, table)
        frame = records_frame([*records.values()], ModelReading if table == "systems" else PairedDifference)
        frame.insert(0, "system", list(records))
        return frame


def prompt_count(study: Study) -> int:
    """How far one call of `read_study` advances."""
    return sum(len(question.options) for _, question in _questions(study))


def read_study(
    reader: Reader,
    study: Study,
    hypotheses: Sequence[str] | None,
    cache: MutableMapping[str, float] | None,
    advance: Advance = ignore_progress,
) -> list[QuestionResult]:
    """Answer every question from `hypotheses`, one per segment of `study.corpus`; None gives no passage."""
    texts = None if hypotheses is None else study.passage_texts(hypotheses)
    items = [
        item
        for passage, question in _questions(study)
        for item in _rotations(passage, question, None if texts is None else "\n".join(texts[passage.id]))
    ]
    choices = _choices(reader, items, cache if reader.pins_model else None, advance)
    if texts is not None:
        _require_answers(reader, choices)
    remaining = iter(choices)
    return [
        QuestionResult(passage.id, question.id, question.key, _unrotated(remaining, len(question.options)))
        for passage, question in _questions(study)
    ]


def longest_item(study: Study) -> Item:
    """The longest prompt on the control passages, which is the likeliest to be too long for a reader."""
    items = (next(_rotations(p, question, "\n".join(p.control))) for p, question in _questions(study))
    return max(items, key=lambda item: len(item.prompt("")))


def summarise(
    reader: Reader, results: Sequence[QuestionResult], no_passage: Sequence[QuestionResult]
) -> ModelReading:
    """The accuracy and gain, from two results of `read_study`: with a translation, and with None."""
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


def _questions(study: Study) -> Iterator[tuple[Passage, Question]]:
    return ((passage, question) for passage in study.passages for question in passage.questions)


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
    cache: MutableMapping[str, float] | None,
    advance: Advance,
) -> list[int]:
    """The choice on each item. Only new prompts are asked, so an unchanged passage keeps its answers."""
    known = reader.choices
    keys = [json_digest([reader.identity, item.prompt(reader.instruction)]) for item in items]
    if cache is not None:
        known.update({key: cache[key] for key in keys if key not in known and key in cache})
    wanted = {key: item for key, item in zip(keys, items, strict=True) if key not in known}
    advance(len(items) - len(wanted))
    order = list(wanted)
    for batch in reader.choose(list(wanted.values())) if wanted else ():
        finished = {order[position]: choice for position, choice in batch.items()}
        known.update(finished)
        if cache is not None:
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
