"""What each `toefl` command prints, as text and as JSON. Importing this loads none of the statistics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from mteval.report.blocks import Blocks, TitledTable
from mteval.report.toefl import accuracy_text, named, score_text, shortfall_text, tested_cells
from mteval.report.wording import counted, sentence

if TYPE_CHECKING:
    from mteval.toefl.auditing import Audit, WordingFinding
    from mteval.toefl.authoring import StartedStudy
    from mteval.toefl.booklets import PrintedDesign
    from mteval.toefl.comparison import Relative, SystemResult
    from mteval.toefl.conversion import Converted
    from mteval.toefl.examinees import ReaderResult
    from mteval.toefl.item_analysis import ItemAnalysis
    from mteval.toefl.model_reading import ModelReadings, PairedDifference
    from mteval.toefl.planning import PowerAnalysis
    from mteval.toefl.scoring import StudyResult


def started_text(result: StartedStudy) -> Blocks:
    if result.outline:
        yield f"Wrote an outline in {result.folder}. Fill in passages/first.toml; copy it for each passage."
    else:
        counts = f"{counted(result.passages, 'passage')} and {counted(result.questions, 'question')}"
        yield f"Wrote {counts} in {result.folder}."
    commands = (f"  mteval {verb} {result.study}" for verb in ("run --corpus", "toefl audit", "toefl design"))
    yield "\n".join(["Then, with a system of this pair under systems/:", *commands])


def power_json(result: PowerAnalysis) -> dict[str, object]:
    return _fields(result, "difference", "systems", "spread", "plans", "simulated")


def power_text(result: PowerAnalysis) -> Blocks:
    yield TitledTable(
        ["Passages", "Readers", "Passages each", "Minutes each", "Power"],
        [
            [plan.passages, plan.readers, plan.per_reader, round(plan.minutes), f"{plan.power:.0%}"]
            for plan in result.plans
        ],
        f"To detect {result.difference:g} points of accuracy between two of {result.systems} systems",
    )
    spread = result.spread
    yield (
        f"{sentence(result.basis)}: standard deviations of {spread.reader:.1f} points for readers, "
        f"{spread.passage:.1f} for passages, {spread.interaction:.1f} for system by passage, and "
        f"{spread.residual:.1f} for one reading."
    )


def audit_json(result: Audit) -> dict[str, object]:
    return {"study": result.study, "frozen": bool(result.design), **_fields(result, "key_terms", "leaks")}


def audit_text(result: Audit) -> Blocks:
    texts = f"the frozen design {result.design}" if result.design else "the latest translations"
    yield f"Auditing {texts}.\n"
    yield from _findings(
        "Terms of a question that the control passage has and the system's lacks", result.key_terms
    )
    yield from _findings("Source words left in both the passage and a question or its options", result.leaks)
    if result.leaks:
        yield "`mteval toefl score` shows the scores with and without the questions that hold a leak."


def _findings(title: str, findings: Sequence[WordingFinding]) -> Blocks:
    if not findings:
        yield f"{title}: none.\n"
        return
    places = {True: "question or answer", False: "wrong options"}
    rows = [
        [each.system, each.passage, each.question, places[each.decisive], ", ".join(each.words) or None]
        for each in findings
    ]
    yield TitledTable(["System", "Passage", "Question", "In", "Words"], rows, title)
    counts = Counter(each.system for each in findings)
    yield f"Questions affected: {', '.join(f'{name} {count}' for name, count in counts.items())}.\n"


def design_json(result: PrintedDesign) -> dict[str, object]:
    return _fields(
        result, "study", "fingerprint", "readers", "passages", "systems", "wave", "balance", "files"
    )


def design_text(result: PrintedDesign) -> Blocks:
    yield (
        f"Design {result.fingerprint}{f', wave {result.wave}' * (result.wave > 1)}: "
        f"{counted(result.readers, 'reader')}, {counted(result.passages, 'passage')}, "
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
    if result.wave > 1:
        yield "Add this wave's answers to `responses` in study.toml, beside the earlier ones."


def conversion_json(result: Converted) -> dict[str, object]:
    return _fields(result, "score", "extrapolated", "band") | {"scale": sentence(result.scale)}


def conversion_text(result: Converted) -> Blocks:
    yield f"{result.percent:g}% right: {result.score:.0f}" + (f" ({result.band})" if result.band else "")
    if result.extrapolated:
        yield "Extrapolated: the table was measured from {:g}% to {:g}%.".format(*result.measured)
    yield sentence(result.scale)


def study_json(result: StudyResult) -> dict[str, object]:
    return asdict(result) | {"scale": sentence(result.scale), "notes": list(map(sentence, result.notes))}


def study_text(result: StudyResult, all_readers: bool = False) -> Blocks:
    label = ", for these texts" * (result.passages == "fixed") + " (simulated readers)" * result.simulated
    for table in _study_tables(result, all_readers):
        yield table._replace(title=table.title + label)
    yield from map(sentence, [*result.notes, result.scale])
    if result.simulated:
        yield "These readers are simulated: the figures say nothing about how people read."


def _study_tables(result: StudyResult, all_readers: bool) -> Iterator[TitledTable]:
    yield _systems_table("Accuracy and score", result.systems, result.control)
    yield _tests_table(result)
    tested = ["Delta", "95% interval", "p", "Significant"]
    yield TitledTable(
        ["Systems", *tested],
        [[f"{named(each.a, each.condition)} - {each.b}", *tested_cells(each)] for each in result.differences],
        "Differences in accuracy, corrected for their number",
    )
    yield TitledTable(
        ["System", "Conditions", *tested, "Score"],
        [
            [each.system, f"{each.a} - {each.b}", *tested_cells(each), _shown("{:+.0f}%", each.improvement)]
            for each in result.condition_effects
        ],
        "Differences between conditions",
    )
    if leaks := result.without_leaks:
        title = f"Without the questions that hold a leaked source word ({len(leaks.questions)})"
        yield _systems_table(title, leaks.systems, result.control)
    yield TitledTable(
        ["Passage", "Question", "Right", "Answers"],
        [
            [named(each.passage, each.condition), each.question, f"{each.accuracy:.0f}%", each.answers]
            for each in result.failed_questions
        ],
        "Questions that most of the control's readers fail",
    )
    yield _readers_table(result.readers, all_readers)


def _systems_table(title: str, systems: Sequence[SystemResult], control: str | None) -> TitledTable:
    rows = [
        [
            named(each.name, each.condition),
            each.readers,
            accuracy_text(each),
            score_text(each) + " extrapolated" * each.extrapolated,
            each.band,
            "is the control" if each.name == control else _relative(each.relative_to_control),
        ]
        for each in systems
    ]
    columns = ["System", "Readers", "Right % (95%)", "Score (95%)", "Band", "Of the control"]
    return TitledTable(columns, rows, title)


def _relative(relative: Relative | None) -> str | None:
    if relative is None:
        return None
    bounds = "" if relative.low is None else f" ({relative.low:.0%}-{relative.high:.0%})"
    return f"{relative.share:.0%}{bounds}"


def _tests_table(result: StudyResult) -> TitledTable:
    tests = sorted({each.test for each in result.tests}, key=lambda test: (len(test), test))
    cells = {(each.system, each.condition, each.test): f"{each.accuracy:.0f}" for each in result.tests}
    rows = [
        [
            named(each.name, each.condition),
            *(cells.get((each.name, each.condition, test)) for test in tests),
            f"{each.accuracy:.0f}",
        ]
        for each in result.systems
    ]
    return TitledTable(["System", *tests, "All"], rows if len(tests) > 1 else [], "Percent right, by test")


def _readers_table(readers: Sequence[ReaderResult], everyone: bool) -> TitledTable:
    rows = [
        [
            named(each.name, each.condition),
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
    return TitledTable(columns, rows, "Readers" if everyone else f"Flagged readers, of {len(readers)}")


def items_json(result: ItemAnalysis) -> dict[str, object]:
    return asdict(result) | {"notes": list(map(sentence, result.notes))}


def items_text(result: ItemAnalysis) -> Blocks:
    label = " (simulated readers)" * result.simulated
    rows = [
        [
            named(each.passage, each.condition),
            each.question,
            each.answers,
            f"{each.accuracy:.0f}%",
            _shown("{:+.2f}", each.discrimination),
            " ".join(
                f"{letter}{'*' * (letter == each.key)} {share:.0f}" for letter, share in each.choices.items()
            )
            or None,
            ", ".join(each.flags),
        ]
        for each in result.questions
    ]
    columns = ["Passage", "Question", "Answers", "Right", "Discrimination", "Chosen % (* key)", "Flags"]
    yield TitledTable(columns, rows, f"Questions, over all systems{label}")
    for each in result.reliability:
        alpha = _shown("{:.2f}", each.alpha) or "cannot be estimated"
        counts = f"{counted(each.readers, 'reader')}, {counted(each.questions, 'question')}"
        yield f"{named('Reliability', each.condition)}: {alpha} ({counts})."
    if result.shortfalls:
        yield f"\nFurthest below {result.control}{label}. As the largest of many, these gaps are partly luck."
    for shortfall in result.shortfalls:
        yield "\n" + shortfall_text(shortfall)
        if shortfall.text:
            yield f"  {shortfall.text} Answer: {shortfall.answer}"
            yield f"  {shortfall.system}: {' / '.join(shortfall.translation)}"
            yield f"  {result.control}: {' / '.join(shortfall.control_translation)}"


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


def readings_text(result: ModelReadings) -> Blocks:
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
    yield TitledTable(
        ["System", "Accuracy", "95% interval", "No passage", "Gain", "Against control"],
        rows,
        f"Model-read accuracy (%) by {first.reader}: {first.questions} questions, {first.passages} passages",
    )
    yield f"Chance is {first.chance:.1f}. These are a model's answers, not people's: they have no score."


def _signed(difference: PairedDifference | None) -> str | None:
    return _shown("{0.delta:+.1f} ({0.low:+.1f} to {0.high:+.1f})", difference)


def _shown(template: str, value: object) -> str | None:
    return None if value is None else template.format(value)


def _fields(record: object, *names: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}
