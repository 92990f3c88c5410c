"""Item analysis: how well a study's questions work, and on which of them a system loses its readers."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

from mteval.grouping import grouped
from mteval.io.records import Frame, field_frame
from mteval.reasons import Note
from mteval.stats.clustered import centred, group_means
from mteval.stats.fitting import TINY
from mteval.toefl.designs import Design
from mteval.toefl.marking import Marked
from mteval.toefl.responses import Answer, percent_right
from mteval.toefl.study import LETTERS, Question

_FEWEST_TO_FLAG = 20
"""A question with fewer answers gets no flags."""
_EASY, _WEAK = 95, 0.1


class Reliability(msgspec.Struct, frozen=True):
    """How much of the spread between readers' totals is not luck, from 0 to 1. None if they do not differ."""

    condition: str | None
    alpha: float | None
    readers: int
    questions: int


class QuestionStatistics(msgspec.Struct, frozen=True, kw_only=True):
    """One question, over all systems. `accuracy`, in percent, is what testers call its difficulty."""

    passage: str
    question: str
    condition: str | None
    answers: int
    accuracy: float
    discrimination: float | None
    """Its correlation with the reader's other answers, after allowing for the systems."""
    key: str | None
    choices: dict[str, float]
    """The percentage who chose each letter. Empty where answers came marked."""
    flags: tuple[str, ...]
    """`easy`, `weak` (low discrimination), `misleading` (a wrong option beats the key), `unused-option`."""


class Shortfall(msgspec.Struct, frozen=True, kw_only=True):
    """A question on which a system's readers did worse than the control's. The texts may be withheld."""

    system: str
    passage: str
    question: str
    condition: str | None
    accuracy: float
    control_accuracy: float
    delta: float
    low: float
    high: float
    """Newcombe's 95% interval, which does not allow for these being the largest of many."""
    answers: int
    text: str | None = None
    answer: str | None = None
    translation: tuple[str, ...] = ()
    control_translation: tuple[str, ...] = ()


class ItemAnalysis(msgspec.Struct, frozen=True, kw_only=True):
    reliability: list[Reliability]
    questions: list[QuestionStatistics]
    shortfalls: list[Shortfall]
    """For each system, the largest first."""
    control: str | None
    simulated: bool
    notes: list[Note]

    def frame(self, table: Literal["questions", "shortfalls", "reliability"] = "questions") -> Frame:
        frame = field_frame(self, table)
        choices: list[Any] = [question.choices for question in self.questions]
        return frame.assign(choices=choices) if table == "questions" else frame


def analyse_items(
    marked: Marked, control: str | None, top: int = 3, *, withhold_text: bool = False
) -> ItemAnalysis:
    """Analyse each condition apart. Each system's `top` shortfalls get their texts if those are known."""
    design, asked = marked.design, {(p.id, q.id): q for p in marked.passages for q in p.questions}
    reliability, questions, shortfalls = [], list[QuestionStatistics](), list[Shortfall]()
    for _, answers in sorted(grouped((a.condition, a) for a in marked.answers).items()):
        answers.sort(key=lambda a: (a.passage, len(a.question), a.question, a.reader))
        reader, item, arm = (
            _codes(answers, key)
            for key in (lambda a: a.reader, lambda a: (a.passage, a.question), lambda a: a.system)
        )
        residual = _residuals(np.array([answer.right for answer in answers], float), item, arm)
        alpha = _alpha(residual, reader, int(item.max() + arm.max() + 1))
        counts = int(reader.max()) + 1, int(item.max()) + 1
        reliability.append(Reliability(answers[0].condition or None, alpha, *counts))
        others = np.bincount(reader)[reader] - 1
        rest = (np.bincount(reader, residual)[reader] - residual) / np.maximum(others, 1)
        for rows in np.split(np.arange(len(item)), np.flatnonzero(np.diff(item)) + 1):
            own = [answers[row] for row in rows]
            question = asked.get((own[0].passage, own[0].question))
            questions.append(_statistics(own, question, _correlation(residual[rows], rest[rows])))
        for _, found in sorted(grouped((s.system, s) for s in _shortfalls(answers, control)).items()):
            shortfalls += sorted(found, key=lambda each: (each.delta, each.high))[:top]
    notes = [*marked.notes, *([] if control else [Note("toefl.no-shortfalls")])]
    if design and withhold_text:
        notes.append(Note("toefl.words-withheld", design.study))
    if marked.text_in_doubt:
        notes.append(Note("toefl.unknown-text"))
    elif design and not withhold_text:
        shortfalls = [
            _with_texts(each, asked[each.passage, each.question], design, control) for each in shortfalls
        ]
    return ItemAnalysis(
        reliability=reliability,
        questions=questions,
        shortfalls=shortfalls,
        control=control,
        simulated=marked.simulated,
        notes=notes,
    )


def _codes(answers: Sequence[Answer], key: Callable[[Answer], Hashable]) -> np.ndarray:
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(key(answer), len(codes)) for answer in answers])


def _residuals(right: np.ndarray, item: np.ndarray, arm: np.ndarray) -> np.ndarray:
    """Marks less the questions' and systems' effects, so that no reader is blamed for a hard booklet."""
    residual = right
    for group in (item, arm) * 3:
        residual = centred(residual, group)
    return residual


def _alpha(residual: np.ndarray, reader: np.ndarray, fitted: int) -> float | None:
    """Hoyt's (1941) analysis of variance, which is KR-20 where everyone answers the same questions."""
    means, readers = group_means(residual, reader), int(reader.max())
    freedom, between = len(residual) - fitted - readers, means @ means
    if readers < 1 or freedom < 1 or between < TINY:
        return None
    return max(0.0, float(1 - (residual @ residual - between) / freedom / (between / readers)))


def _correlation(x: np.ndarray, y: np.ndarray) -> float | None:
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 and min(x.std(), y.std()) > TINY else None


def _statistics(
    own: Sequence[Answer], question: Question | None, correlation: float | None
) -> QuestionStatistics:
    accuracy = percent_right(own)
    chosen = Counter(answer.choice for answer in own if answer.choice is not None)
    counts = [chosen[option] for option in range(len(question.options))] if question and chosen else []
    # Where all answers are alike, only the systems' effects are left to correlate.
    discrimination = correlation if 0 < accuracy < 100 else None
    raised = {
        "easy": accuracy >= _EASY,
        "weak": discrimination is not None and discrimination < _WEAK,
        "misleading": question is not None and max(counts, default=0) > chosen[question.key],
        "unused-option": 0 in counts,
    }
    return QuestionStatistics(
        passage=own[0].passage,
        question=own[0].question,
        condition=own[0].condition or None,
        answers=len(own),
        accuracy=accuracy,
        discrimination=discrimination,
        key=LETTERS[question.key] if question else None,
        choices={LETTERS[option]: 100 * count / len(own) for option, count in enumerate(counts)},
        flags=tuple(flag for flag, up in raised.items() if up and len(own) >= _FEWEST_TO_FLAG),
    )


def _shortfalls(answers: Sequence[Answer], control: str | None) -> Iterator[Shortfall]:
    """Each text is set beside the control as the same wave read it, and only in its own first wave."""
    groups = grouped(((a.wave, a.system, a.passage, a.question), a) for a in answers)
    first = {system: wave for wave, system, *_ in sorted(groups, reverse=True)}
    for (wave, system, passage, question), own in groups.items():
        theirs = groups.get((wave, control or "", passage, question))
        if system == control or wave != first[system] or not theirs:
            continue
        (share, low, high), (base, base_low, base_high) = _wilson(own), _wilson(theirs)
        if share < base:
            yield Shortfall(
                system=system,
                passage=passage,
                question=question,
                condition=own[0].condition or None,
                accuracy=100 * share,
                control_accuracy=100 * base,
                delta=round(100 * (share - base), 9),
                low=100 * (share - base - math.hypot(share - low, base_high - base)),
                high=100 * (share - base + math.hypot(high - share, base - base_low)),
                answers=len(own),
            )


def _wilson(answers: Sequence[Answer]) -> tuple[float, float, float]:
    """The share right, and its 95% interval."""
    count, z = len(answers), 1.96
    share = sum(answer.right for answer in answers) / count
    centre, half = (
        share + z**2 / (2 * count),
        z * math.sqrt(share * (1 - share) / count + (z / count) ** 2 / 4),
    )
    return share, (centre - half) / (1 + z**2 / count), (centre + half) / (1 + z**2 / count)


def _with_texts(found: Shortfall, question: Question, design: Design, control: str | None) -> Shortfall:
    return msgspec.structs.replace(
        found,
        text=question.text,
        answer=question.options[question.key],
        translation=design.texts[found.system][found.passage],
        control_translation=design.texts[control or ""][found.passage],
    )
