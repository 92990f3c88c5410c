"""The whole result of a reading study, from marked answers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, get_args, get_type_hints

import msgspec

from mteval.errors import InputError
from mteval.io.frames import records_frame
from mteval.io.settings import suggest
from mteval.reasons import Note
from mteval.toefl.auditing import leaked_words
from mteval.toefl.comparison import (
    FEW_CLUSTERS,
    ConditionEffect,
    Evidence,
    SystemResult,
    TestedDifference,
    condition_effects,
    differences,
    system_results,
    tally,
)
from mteval.toefl.conversion import PAPER, Conversion, load_conversion
from mteval.toefl.designs import Design
from mteval.toefl.examinees import ReaderResult, reader_results
from mteval.toefl.responses import (
    Answer,
    Marked,
    Responses,
    design_answered,
    mark_for_study,
    read_responses,
)
from mteval.toefl.study import Study

if TYPE_CHECKING:
    import pandas as pd

_CONTROL_NAMES = ("control", "human", "reference")
_PAPER_CONTROL = 91  # Percent right on the human translation, in the paper.
_FAR_FROM_PAPER = 8


class AccuracyByTest(msgspec.Struct, frozen=True):
    """A cell of the paper's Table 1."""

    system: str
    condition: str | None
    test: str
    accuracy: float
    answers: int


class FailedQuestion(msgspec.Struct, frozen=True):
    """A question that most of the control's readers got wrong: suspect its wording or its key."""

    passage: str
    question: str
    condition: str | None
    accuracy: float
    answers: int


class WithoutLeaks(msgspec.Struct, frozen=True):
    """The systems again, without the (passage, question) pairs into which any text leaked a source word."""

    questions: list[tuple[str, str]]
    systems: list[SystemResult]


ResultTable = Literal["systems", "differences", "tests", "condition_effects", "failed_questions", "readers"]


class StudyResult(msgspec.Struct, frozen=True, kw_only=True):
    """What readers understood. Accuracies run from 0 to 100; systems go by condition, the best first."""

    systems: list[SystemResult]
    differences: list[TestedDifference]
    simulated: bool
    control: str | None
    scale: Note
    """Which scale the scores are on; show it with them."""
    notes: list[Note]
    """What limits these figures; show them too."""
    tests: list[AccuracyByTest]
    condition_effects: list[ConditionEffect]
    failed_questions: list[FailedQuestion]
    without_leaks: WithoutLeaks | None
    readers: list[ReaderResult]

    def frame(self, table: ResultTable = "systems") -> "pd.DataFrame":
        [kind] = get_args(get_type_hints(StudyResult)[table])
        return records_frame(getattr(self, table), kind)


def score_study(study: Study) -> StudyResult | None:
    """The result from the responses that study.toml names; None until there are any."""
    if not study.responses or not study.responses.exists():
        return None
    responses = read_responses(study.responses, study.settings.encoding)
    return score_responses(responses, study, design_answered(responses, study))


def score_responses(
    responses: Responses,
    study: Study | None = None,
    design: Design | None = None,
    *,
    control: str | None = None,
    conversion: Conversion | None = None,
    trim: float = 0,
) -> StudyResult:
    """Mark and score responses. Whatever is not given comes from the study and its design."""
    marked, design = mark_for_study(responses, study, design)
    systems = {answer.system for answer in marked.answers}
    if control is not None and control not in systems:
        raise InputError(f"There are no answers on the control `{control}`. {suggest(control, systems)}")
    if study and study.settings.conversion and conversion is None:
        conversion = load_conversion(study.folder / study.settings.conversion, study.settings.encoding)
    usual = min((name for name in systems if name.lower() in _CONTROL_NAMES), default=None)
    control = control or (design.control if design else study.control if study else usual)
    leaks = (
        leaked_words(design.passages, design.texts, design.source_language, design.language) if design else []
    )
    leaked = {(leak.passage, leak.question) for leak in leaks}
    return score_answers(marked, control if control in systems else None, conversion or PAPER, trim, leaked)


def score_answers(
    marked: Marked,
    control: str | None = None,
    conversion: Conversion = PAPER,
    trim: float = 0,
    leaked: Collection[tuple[str, str]] = (),
) -> StudyResult:
    everyone = tally(marked.answers)
    readers = reader_results(marked.answers, everyone, trim)
    trimmed = {reader.name for reader in readers if reader.trimmed}
    kept = [answer for answer in marked.answers if answer.reader not in trimmed]
    evidence = Evidence(tally(kept) if trimmed else everyone, everyone)
    if lost := everyone.arms.keys() - evidence.kept.arms.keys():
        raise InputError(f"Trimming leaves {min(lost).system} without a reader. Trim fewer.")
    systems = system_results(evidence, control, conversion)
    notes = [*marked.notes, *_caveats(systems, control, conversion)]
    if trim:
        notes.append(Note("toefl.trimmed", figures={"trimmed": len(trimmed), "readers": len(readers)}))
    return StudyResult(
        systems=systems,
        differences=differences(evidence),
        simulated=marked.simulated,
        control=control,
        scale=conversion.scale,
        notes=notes,
        tests=by_test(kept),
        condition_effects=condition_effects(evidence, conversion),
        failed_questions=failed_questions([answer for answer in kept if answer.system == control]),
        without_leaks=_without_leaks(marked.answers, trimmed, leaked, control, conversion),
        readers=readers,
    )


def _without_leaks(
    answers: Sequence[Answer],
    trimmed: Collection[str],
    leaked: Collection[tuple[str, str]],
    control: str | None,
    conversion: Conversion,
) -> WithoutLeaks | None:
    if not leaked:
        return None
    clean = [answer for answer in answers if (answer.passage, answer.question) not in leaked]
    kept = [answer for answer in clean if answer.reader not in trimmed]
    systems = system_results(Evidence(tally(kept), tally(clean)), control, conversion) if kept else []
    return WithoutLeaks(sorted(leaked), systems)


def _accuracies(
    answers: Sequence[Answer], group: Callable[[Answer], tuple[str, str, str]]
) -> list[tuple[tuple[str, str, str], float, int]]:
    marks = defaultdict(list)
    for answer in answers:
        marks[group(answer)].append(answer.right)
    return [(key, 100 * sum(own) / len(own), len(own)) for key, own in sorted(marks.items())]


def by_test(answers: Sequence[Answer]) -> list[AccuracyByTest]:
    rows = _accuracies(answers, lambda a: (a.condition, a.system, a.test))
    return [
        AccuracyByTest(system, condition or None, test, accuracy, count)
        for (condition, system, test), accuracy, count in rows
        if test
    ]


def failed_questions(control_answers: Sequence[Answer]) -> list[FailedQuestion]:
    rows = _accuracies(control_answers, lambda a: (a.passage, a.question, a.condition))
    return [
        FailedQuestion(passage, question, condition or None, accuracy, count)
        for (passage, question, condition), accuracy, count in rows
        if accuracy < 50 and count > 1  # One reader's slip says nothing of the question.
    ]


def _caveats(systems: Sequence[SystemResult], control: str | None, conversion: Conversion) -> Iterator[Note]:
    controls = {system.condition: system.accuracy for system in systems if system.name == control}
    for condition in dict.fromkeys(system.condition for system in systems):
        if condition not in controls:
            yield Note("toefl.no-control", condition or "")
        elif conversion == PAPER and abs(controls[condition] - _PAPER_CONTROL) > _FAR_FROM_PAPER:
            figures = {"accuracy": controls[condition], "assumed": _PAPER_CONTROL}
            yield Note("toefl.unusual-control", condition or "", figures=figures)
    if few := dict.fromkeys(s.name for s in systems if min(s.readers, s.passages) < FEW_CLUSTERS):
        yield Note("toefl.few-clusters", figures={"fewest": FEW_CLUSTERS, "systems": list(few)})
