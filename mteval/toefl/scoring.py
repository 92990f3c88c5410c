"""The whole result of a reading study, from marked answers."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import msgspec

from mteval.errors import InputError
from mteval.grouping import grouped
from mteval.io.records import Frame, field_frame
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
)
from mteval.toefl.conversion import PAPER, PAPER_CONTROL, Conversion, load_conversion, suits_paper
from mteval.toefl.designs import Design
from mteval.toefl.examinees import ReaderResult, reader_results
from mteval.toefl.marking import Marked, mark_study
from mteval.toefl.responses import Answer, percent_right
from mteval.toefl.study import Study

Passages = Literal["sampled", "fixed"]
"""Whether a study's passages stand for others like them, or its results are for these texts alone."""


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
    """The systems' results without the (passage, question) pairs that hold a leaked source word."""

    questions: list[tuple[str, str]]
    systems: list[SystemResult]


ResultTable = Literal["systems", "differences", "tests", "condition_effects", "failed_questions", "readers"]


class StudyResult(msgspec.Struct, frozen=True, kw_only=True):
    """What readers understood. Accuracies run from 0 to 100; systems go by condition, the best first."""

    systems: list[SystemResult]
    differences: list[TestedDifference]
    passages: Passages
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

    def frame(self, table: ResultTable = "systems") -> Frame:
        return field_frame(self, table)


def score_study(study: Study) -> StudyResult | None:
    """The result from the responses that study.toml names; None until there are any."""
    return score_marked(mark_study(study)) if study.responses else None


def conversion_of(study: Study | None) -> Conversion:
    if study and study.settings.conversion:
        return load_conversion(study.folder / study.settings.conversion, study.settings.encoding)
    return PAPER


def are_fixed(marked: Marked, passages: Passages | None = None) -> bool:
    """Whether results are for these passages alone: as given, as study.toml says, or if there is only one."""
    if passages not in (None, *get_args(Passages)):
        raise InputError(f"Passages are `sampled` or `fixed`, not `{passages}`.")
    passages = passages or (marked.study.settings.passages if marked.study else None)
    return passages == "fixed" if passages else len({answer.passage for answer in marked.answers}) == 1


def score_marked(
    marked: Marked,
    control: str | None = None,
    *,
    conversion: Conversion | None = None,
    trim: float = 0,
    passages: Passages | None = None,
) -> StudyResult:
    """Score marked answers. Whatever is not given comes from their study and its design."""
    control, design = marked.control(control), marked.design
    conversion = conversion or conversion_of(marked.study)
    evidence = Evidence.of(marked.answers, design, are_fixed(marked, passages))
    if not evidence.everyone.weights:
        raise InputError(
            "These answers are all from a top-up wave, which is scored through the earlier readers. "
            "Give their table too."
        )
    readers = reader_results(marked.answers, evidence.everyone.counts, trim)
    if trimmed := {reader.name for reader in readers if reader.trimmed}:
        evidence = Evidence.of(marked.answers, design, evidence.fixed, trimmed)
    if lost := evidence.everyone.weights.keys() - evidence.kept.weights.keys():
        raise InputError(f"Trimming leaves {min(lost).system} without a reader. Trim fewer.")
    systems = system_results(evidence, control, conversion)
    notes = [
        *marked.notes,
        *_caveats(systems, control, conversion, evidence.fixed),
        *(_on_waves(systems, design) if design else ()),
    ]
    if trim:
        notes.append(Note("toefl.trimmed", figures={"trimmed": len(trimmed), "readers": len(readers)}))
    first = [answer for answer in marked.answers if answer.reader not in trimmed and answer.wave == 1]
    without_leaks = None
    leaks = leaked_words(design.passages, design.texts, design.source_language) if design else []
    if leaked := {(leak.passage, leak.question) for leak in leaks}:
        clean = [answer for answer in marked.answers if (answer.passage, answer.question) not in leaked]
        rest = []
        if any(answer.reader not in trimmed for answer in clean):
            rest = system_results(Evidence.of(clean, design, evidence.fixed, trimmed), control, conversion)
        without_leaks = WithoutLeaks(sorted(leaked), rest)
    return StudyResult(
        systems=systems,
        differences=differences(evidence),
        passages="fixed" if evidence.fixed else "sampled",
        simulated=marked.simulated,
        control=control,
        scale=conversion.scale,
        notes=notes,
        tests=_by_test(first),
        condition_effects=condition_effects(evidence, conversion),
        failed_questions=_failed_questions([answer for answer in first if answer.system == control]),
        without_leaks=without_leaks,
        readers=readers,
    )


def _by_test(answers: Sequence[Answer]) -> list[AccuracyByTest]:
    groups = grouped(((a.condition, a.system, a.test), a) for a in answers)
    return [
        AccuracyByTest(system, condition or None, test, percent_right(own), len(own))
        for (condition, system, test), own in sorted(groups.items())
        if test
    ]


def _failed_questions(control_answers: Sequence[Answer]) -> list[FailedQuestion]:
    groups = grouped(((a.passage, a.question, a.condition), a) for a in control_answers)
    return [
        FailedQuestion(passage, question, condition or None, percent_right(own), len(own))
        for (passage, question, condition), own in sorted(groups.items())
        if percent_right(own) < 50 and len(own) > 1  # One reader's slip says nothing of the question.
    ]


def _caveats(
    systems: Sequence[SystemResult], control: str | None, conversion: Conversion, fixed: bool
) -> Iterator[Note]:
    controls = {system.condition: system.accuracy for system in systems if system.name == control}
    for condition in dict.fromkeys(system.condition for system in systems):
        if condition not in controls:
            yield Note("toefl.no-control", condition or "")
        elif conversion == PAPER and not suits_paper(controls[condition]):
            figures = {"accuracy": controls[condition], "assumed": PAPER_CONTROL}
            yield Note("toefl.unusual-control", condition or "", figures=figures)
    if fixed:
        yield Note("toefl.fixed-passages")
    clusters = [(s.name, s.readers if fixed else min(s.readers, s.passages)) for s in systems]
    if few := dict.fromkeys(name for name, count in clusters if count < FEW_CLUSTERS):
        kind = "toefl.few-readers" if fixed else "toefl.few-clusters"
        yield Note(kind, figures={"fewest": FEW_CLUSTERS, "systems": list(few)})


def _on_waves(systems: Sequence[SystemResult], design: Design) -> Iterator[Note]:
    names = {system.name for system in systems}
    for number, wave in enumerate(design.waves, 2):
        figures = {"wave": number, "read": len(wave.passages), "passages": len(design.passages)}
        yield Note(
            "toefl.wave" if wave.version in names else "toefl.wave-unread", wave.version, figures=figures
        )
