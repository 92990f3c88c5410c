"""A reading study's results as sentences, tables and JSON. Importing this loads none of the statistics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import asdict

from mteval.reasons import Note
from mteval.report.wording import Sentences, sentence

if TYPE_CHECKING:
    from mteval.toefl.auditing import Audit, WordingFinding
    from mteval.toefl.booklets import PrintedDesign
    from mteval.toefl.comparison import Relative, SystemResult, TestedDifference
    from mteval.toefl.conversion import Converted
    from mteval.toefl.examinees import ReaderResult
    from mteval.toefl.model_reading import ModelReading, ModelReadings, PairedDifference
    from mteval.toefl.planning import PowerAnalysis
    from mteval.toefl.scoring import StudyResult


class TextTable(NamedTuple):
    """A table for the terminal. One with no rows is not shown."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


Text = Iterator[str | TextTable]


def _no_control(note: Note) -> str:
    return (
        f"There is no control{_under(note)}, so nothing shows whether the questions are as hard as the "
        "conversion assumes. Compare accuracies rather than scores, or name one with --control."
    )


def _unusual_control(note: Note) -> str:
    return (
        f"The control{_under(note)} got {note.figures['accuracy']:.0f}%, far from the "
        f"{note.figures['assumed']}% that the conversion assumes. Compare each system with the control "
        "rather than by its score."
    )


def _under(note: Note) -> str:
    return f" under the condition {note.subject}" if note.subject else ""


SENTENCES: Sentences = {
    "toefl.prompts": "give the reader {reader} up to {prompts:,} prompts",
    # Planning
    "toefl.assumed-spread": "Assumed, at {accuracy:g}% right and {questions:g} questions a passage",
    "toefl.pilot": "Estimated from the pilot",
    "toefl.simulated-pilot": "Estimated from the pilot (simulated readers)",
    "toefl.power-not-reached": (
        "No such study reaches a power of {power:.0%}. Allow more passages and readers, or a larger "
        "difference."
    ),
    # Auditing
    "toefl.terms-unchecked": "Key terms were not checked: that needs a control translation.",
    "toefl.words-withheld": "The words of {subject} are withheld; --include-withheld shows them.",
    # Designing
    "toefl.frozen-design": "Using the frozen design. To translate again and make a new one, add --replace.",
    "toefl.design-kept": "The earlier design is kept as {subject}. Score its readers with --design.",
    "toefl.empty-paragraphs": lambda note: (
        f"{note.subject} leaves paragraphs empty in: {', '.join(note.figures['passages'])}. "
        "Readers will see them so."
    ),
    "toefl.no-control-translation": (
        "The study has no control translation, so its scores will have nothing to stand beside."
    ),
    "toefl.study-changed": (
        "The passages or questions have changed since the design was frozen; these are the old ones."
    ),
    # Scoring
    "toefl.repeated-rows": "Rows that repeat an earlier row were counted once: {rows}.",
    "toefl.unused-booklets": lambda note: (
        f"Booklets with nothing typed were taken as not handed out: {', '.join(note.figures['readers'])}. "
        "If one came back blank, type - as its first choice, and its answers count as wrong."
    ),
    "toefl.skipped-questions": (
        "Questions with no row, on a passage that was given, count as blank: {questions}."
    ),
    "toefl.no-control": _no_control,
    "toefl.unusual-control": _unusual_control,
    "toefl.few-clusters": lambda note: (
        f"Fewer than {note.figures['fewest']} readers or passages stand behind "
        f"{', '.join(note.figures['systems'])}, so the intervals are wide. With only one, nothing can be "
        "bounded."
    ),
    "toefl.trimmed": "The best and worst readers were trimmed: {trimmed} of {readers}.",
    # Converting
    "toefl.paper-scale": (
        "Scores are estimates on the retired paper-based TOEFL scale (310-677), not the iBT's, and are not "
        "official."
    ),
    "toefl.own-scale": "Scores are estimates from the table {subject}.",
    "toefl.maybe-a-share": "Reading this as {percent:g}%. For {meant:g}%, give {meant:g}.",
    # The model reader
    "toefl.no-gain": (
        "{subject} is not clearly better with the {passages} passages than with none, so these accuracies "
        "may say nothing of the translations. Use a stronger reader, or more passages."
    ),
    "toefl.unanswered": "{subject}: {replies} replies named no option; each counts as a blind guess.",
}


def power_json(result: PowerAnalysis) -> dict[str, object]:
    return _fields(result, "difference", "systems", "spread", "plans", "simulated")


def power_text(result: PowerAnalysis) -> Text:
    yield TextTable(
        f"To detect {result.difference:g} points of accuracy between two of {result.systems} systems",
        ["Passages", "Readers", "Passages each", "Power"],
        [[plan.passages, plan.readers, plan.per_reader, f"{plan.power:.0%}"] for plan in result.plans],
    )
    spread = result.spread
    yield (
        f"{sentence(result.basis)}: standard deviations of {spread.reader:.1f} points for readers, "
        f"{spread.passage:.1f} for passages, {spread.interaction:.1f} for system by passage, and "
        f"{spread.residual:.1f} for one reading."
    )


def audit_json(result: Audit) -> dict[str, object]:
    return {"study": result.study, "frozen": bool(result.design), **_fields(result, "key_terms", "leaks")}


def audit_text(result: Audit) -> Text:
    yield f"Auditing {f'the frozen design {result.design}' if result.design else 'fresh translations'}.\n"
    yield from _findings(
        "Terms of a question that the control passage has and the system's lacks", result.key_terms
    )
    yield from _findings("Source words left in both the passage and a question or its options", result.leaks)
    if result.leaks:
        yield "`mteval toefl score` shows the scores with and without the questions that hold a leak."


def _findings(title: str, findings: Sequence[WordingFinding]) -> Text:
    if not findings:
        yield f"{title}: none.\n"
        return
    places = {True: "question or answer", False: "wrong options"}
    rows = [
        [each.system, each.passage, each.question, places[each.decisive], ", ".join(each.words) or None]
        for each in findings
    ]
    yield TextTable(title, ["System", "Passage", "Question", "In", "Words"], rows)
    counts = Counter(each.system for each in findings)
    yield f"Questions affected: {', '.join(f'{name} {count}' for name, count in counts.items())}.\n"


def design_json(result: PrintedDesign) -> dict[str, object]:
    return _fields(result, "study", "fingerprint", "readers", "passages", "systems", "balance", "files")


def design_text(result: PrintedDesign) -> Text:
    yield (
        f"Design {result.fingerprint}: {result.readers} readers, {result.passages} passages, "
        f"in {', '.join(result.systems)}."
    )
    balance = result.balance
    held, read = (
        " to ".join(map(str, sorted(set(ends))))
        for ends in (balance.passages_per_system, balance.readers_per_text)
    )
    counts = f"Passages per system in a booklet: {held}. Readers per passage and system: {read}."
    if balance.exact:
        yield f"The balance is exact. {counts}\n"
    else:
        yield f"An exact balance is impossible, and this is the nearest. {counts}"
        yield (
            f"For an exact one, make the readers a multiple of {balance.readers_multiple} and the passages "
            f"in a booklet a multiple of {len(result.systems)}.\n"
        )
    for name, path in result.files.items():
        yield f"{name.replace('_', ' ').capitalize():14} {path}"
    yield "\nShow readers only what is under readers/."


def conversion_json(result: Converted) -> dict[str, object]:
    return _fields(result, "score", "extrapolated", "band") | {"scale": sentence(result.scale)}


def conversion_text(result: Converted) -> Text:
    yield f"{result.percent:g}% right: {result.score:.0f}" + (f" ({result.band})" if result.band else "")
    if result.extrapolated:
        yield "Extrapolated: the table was measured from {:g}% to {:g}%.".format(*result.measured)
    yield sentence(result.scale)


def study_json(result: StudyResult) -> dict[str, object]:
    return asdict(result) | {"scale": sentence(result.scale), "notes": list(map(sentence, result.notes))}


def study_text(result: StudyResult, all_readers: bool = False) -> Text:
    label = " (simulated readers)" if result.simulated else ""
    for table in _study_tables(result, all_readers):
        yield table._replace(title=table.title + label)
    yield from map(sentence, [*result.notes, result.scale])
    if result.simulated:
        yield "These readers are simulated: the figures say nothing about how people read."


def _study_tables(result: StudyResult, all_readers: bool) -> Iterator[TextTable]:
    yield _systems_table("Accuracy and score", result.systems, result.control)
    yield _tests_table(result)
    tested = ["Delta", "95% interval", "p", "Significant"]
    yield TextTable(
        "Differences in accuracy, corrected for their number",
        ["Systems", *tested],
        [[f"{_named(each.a, each.condition)} - {each.b}", *_tested(each)] for each in result.differences],
    )
    yield TextTable(
        "Differences between conditions",
        ["System", "Conditions", *tested, "Score"],
        [
            [each.system, f"{each.a} - {each.b}", *_tested(each), _shown("{:+.0f}%", each.improvement)]
            for each in result.condition_effects
        ],
    )
    if leaks := result.without_leaks:
        title = f"Without the questions that hold a leaked source word ({len(leaks.questions)})"
        yield _systems_table(title, leaks.systems, result.control)
    yield TextTable(
        "Questions that most of the control's readers fail",
        ["Passage", "Question", "Right", "Answers"],
        [
            [_named(each.passage, each.condition), each.question, f"{each.accuracy:.0f}%", each.answers]
            for each in result.failed_questions
        ],
    )
    yield _readers_table(result.readers, all_readers)


def _systems_table(title: str, systems: Sequence[SystemResult], control: str | None) -> TextTable:
    rows = [
        [
            _named(each.name, each.condition),
            each.readers,
            f"{each.accuracy:.1f} ({each.accuracy_low:.1f}-{each.accuracy_high:.1f})",
            f"{each.score:.0f} ({each.low:.0f}-{each.high:.0f}){' extrapolated' * each.extrapolated}",
            each.band,
            "is the control" if each.name == control else _relative(each.relative_to_control),
        ]
        for each in systems
    ]
    columns = ["System", "Readers", "Right % (95%)", "Score (95%)", "Band", "Of the control"]
    return TextTable(title, columns, rows)


def _relative(relative: Relative | None) -> str | None:
    if relative is None:
        return None
    bounds = "" if relative.low is None else f" ({relative.low:.0%}-{relative.high:.0%})"
    return f"{relative.share:.0%}{bounds}"


def _tests_table(result: StudyResult) -> TextTable:
    tests = sorted({each.test for each in result.tests}, key=lambda test: (len(test), test))
    cells = {(each.system, each.condition, each.test): f"{each.accuracy:.0f}" for each in result.tests}
    rows = [
        [
            _named(each.name, each.condition),
            *(cells.get((each.name, each.condition, test)) for test in tests),
            f"{each.accuracy:.0f}",
        ]
        for each in result.systems
    ]
    return TextTable("Percent right, by test", ["System", *tests, "All"], rows if len(tests) > 1 else [])


def _tested(difference: TestedDifference) -> list[str]:
    return [
        f"{difference.delta:+.1f}",
        f"{difference.low:+.1f} to {difference.high:+.1f}",
        "<0.001" if difference.p_value < 0.001 else f"{difference.p_value:.3f}",
        "yes" if difference.significant else "no",
    ]


def _readers_table(readers: Sequence[ReaderResult], everyone: bool) -> TextTable:
    rows = [
        [
            _named(each.name, each.condition),
            each.questions,
            each.blank,
            f"{each.accuracy:.0f}%",
            f"{each.adjusted:+.0f}",
            _shown("{:.0f}", each.seconds),
            ", ".join([*each.flags, *(["trimmed"] if each.trimmed else [])]),
        ]
        for each in readers
        if everyone or each.flags or each.trimmed
    ]
    columns = ["Reader", "Questions", "Blank", "Right", "Against peers", "Seconds", "Flags"]
    return TextTable("Readers" if everyone else f"Flagged readers, of {len(readers)}", columns, rows)


def describe_reading(reading: ModelReading) -> str:
    """A model reader's result as one phrase for a log or a report."""
    caveat = "" if reading.gain.low > 0 else "; not clearly better with the passage"
    return (
        f"model-read accuracy {reading.accuracy:.1f}% ({reading.low:.1f} to {reading.high:.1f}), "
        f"{reading.no_passage:.1f}% with no passage{caveat}; read by {reading.reader}"
    )


def readings_json(result: ModelReadings) -> dict[str, object]:
    systems = [
        {
            "name": name,
            **asdict(reading),
            "marks": [_fields(each, "passage", "question", "mark") for each in result.questions[name]],
        }
        for name, reading in result.systems.items()
    ]
    differences = [{"a": name, "b": result.control, **asdict(d)} for name, d in result.differences.items()]
    return {"study": result.study, "kind": "model-read", "systems": systems, "differences": differences}


def readings_text(result: ModelReadings) -> Text:
    first = next(iter(result.systems.values()))
    rows = [
        [
            name,
            f"{reading.accuracy:.1f}",
            f"{reading.low:.1f} to {reading.high:.1f}",
            f"{reading.no_passage:.1f}",
            _signed(reading.gain),
            _signed(result.differences.get(name)),
        ]
        for name, reading in result.systems.items()
    ]
    yield TextTable(
        f"Model-read accuracy (%) by {first.reader}: {first.questions} questions, {first.passages} passages",
        ["System", "Accuracy", "95% interval", "No passage", "Gain", "Against control"],
        rows,
    )
    yield f"Chance is {first.chance:.1f}. These are a model's answers, not people's: they have no score."


def _signed(difference: PairedDifference | None) -> str | None:
    return _shown("{0.delta:+.1f} ({0.low:+.1f} to {0.high:+.1f})", difference)


def _shown(template: str, value: object) -> str | None:
    return None if value is None else template.format(value)


def _named(name: str, condition: str | None) -> str:
    return f"{name} [{condition}]" if condition else name


def _fields(record: object, *names: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}
