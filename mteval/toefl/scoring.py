"""The whole result of a reading study, from marked answers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import msgspec

from mteval.errors import InputError
from mteval.io.settings import suggest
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
from mteval.toefl.designs import DESIGN_FILE, Design, earlier_designs, find_design
from mteval.toefl.examinees import ReaderResult, reader_results
from mteval.toefl.responses import (
    Answer,
    Marked,
    Responses,
    mark_responses,
    read_responses,
    row_of_other_design,
)
from mteval.toefl.study import Study

_CONTROL_NAMES = ("control", "human", "reference")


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


class StudyResult(msgspec.Struct, frozen=True, kw_only=True):
    """Accuracies run from 0 to 100. Systems are listed by condition, the best first."""

    systems: list[SystemResult]
    differences: list[TestedDifference]
    simulated: bool
    control: str | None
    scale: str
    """A sentence to show with the scores."""
    notes: list[str]
    """What limits these figures; show them too."""
    tests: list[AccuracyByTest]
    condition_effects: list[ConditionEffect]
    failed_questions: list[FailedQuestion]
    without_leaks: WithoutLeaks | None
    readers: list[ReaderResult]


def score_study(study: Study) -> StudyResult | None:
    """The result from the responses that study.toml names; None until there are any."""
    if not study.responses or not study.responses.exists():
        return None
    responses = read_responses(study.responses, study.settings.encoding)
    return score_responses(responses, study, design_answered(responses, study))


def design_answered(responses: Responses, study: Study | None) -> Design | None:
    """The study's design, unless the table may as well answer an earlier one, which dealt other systems."""
    if study is None:
        return None
    table, earlier = responses.table, earlier_designs(study.folder)
    if earlier and not any(table.text("design")) and not all(responses.system):
        raise InputError(
            f"{table.path} does not say which design it answers, and {study.name} has had several: "
            f"{', '.join([DESIGN_FILE, *(path.name for path in earlier)])}. Add a column `design` with the "
            "fingerprint on the booklets' covers, or name the file with `mteval toefl score --design`."
        )
    return find_design(study.folder)


def mark_for_study(
    responses: Responses, study: Study | None, design: Design | None
) -> tuple[Marked, Design | None]:
    """The marked answers, and `design` if they were given under it."""
    # Answers to an earlier design that are already marked need nothing from today's.
    if design and responses.table.has("correct") and row_of_other_design(responses, design) is not None:
        return mark_responses(responses), None
    marked = mark_responses(responses, study, design)
    own = study and study.responses and study.responses.resolve() == responses.table.path.resolve()
    if study and own and study.settings.simulated:
        marked = replace(marked, simulated=True)
    return marked, design


def score_responses(
    responses: Responses,
    study: Study | None = None,
    design: Design | None = None,
    *,
    control: str | None = None,
    conversion: Conversion | None = None,
    trim: float = 0,
) -> StudyResult:
    """Whatever is not given comes from the study and its design."""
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
    notes = [*marked.notes, *control_notes(systems, control, conversion), *size_notes(systems)]
    if trim:
        notes.append(f"The best and worst readers were trimmed: {len(trimmed)} of {len(readers)}.")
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


_PAPER_CONTROL = 91
_FAR = 8


def control_notes(systems: Sequence[SystemResult], control: str | None, conversion: Conversion) -> list[str]:
    controls = {system.condition: system for system in systems if system.name == control}
    notes = []
    for condition in dict.fromkeys(system.condition for system in systems):
        under = f" under the condition {condition}" if condition else ""
        if condition not in controls:
            notes.append(
                f"There is no control{under}, so nothing shows whether the questions are as hard as the "
                "conversion assumes. Compare accuracies rather than scores, or name one with --control."
            )
        elif conversion == PAPER and abs(controls[condition].accuracy - _PAPER_CONTROL) > _FAR:
            notes.append(
                f"The control{under} got {controls[condition].accuracy:.0f}%, far from the "
                f"{_PAPER_CONTROL}% that the conversion assumes. Compare each system with the control rather "
                "than by its score."
            )
    return notes


def size_notes(systems: Sequence[SystemResult]) -> list[str]:
    few = dict.fromkeys(s.name for s in systems if min(s.readers, s.passages) < FEW_CLUSTERS)
    if not few:
        return []
    return [
        f"Fewer than {FEW_CLUSTERS} readers or passages stand behind {', '.join(few)}, so the intervals "
        "are wide. With only one, nothing can be bounded."
    ]
