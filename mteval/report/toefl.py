"""A reading study's results as sentences, tables and JSON. Importing this loads none of the statistics."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from mteval.reasons import Note
from mteval.report.blocks import Blocks, TitledTable
from mteval.report.toeic import points
from mteval.report.wording import Sentences, counted, listed, sentence

if TYPE_CHECKING:
    from mteval.toefl.auditing import Audit, WordingFinding
    from mteval.toefl.authoring import StartedStudy
    from mteval.toefl.booklets import PrintedDesign
    from mteval.toefl.comparison import Relative, SystemResult, TestedDifference
    from mteval.toefl.conversion import Converted
    from mteval.toefl.examinees import ReaderResult
    from mteval.toefl.item_analysis import ItemAnalysis, Shortfall
    from mteval.toefl.model_reading import ModelReading, ModelReadings, PairedDifference
    from mteval.toefl.nightly import RunScore
    from mteval.toefl.planning import PowerAnalysis
    from mteval.toefl.scoring import StudyResult


def _no_control(note: Note) -> str:
    return (
        f"There is no control{_under(note)}, so nothing shows whether the questions are as hard as the "
        "conversion assumes. Compare accuracies rather than scores, or name one with --control."
    )


def _unusual_control(note: Note) -> str:
    return (
        f"The control{_under(note)} got {note.figures['accuracy']:.0f}%, far from the "
        f"{note.figures['assumed']}% that the conversion assumes. Compare each system with the control "
        "rather than by its score. No bands are shown."
    )


def _low_power(note: Note) -> str:
    readers = note.figures["readers"]
    return (
        f"With the usual spread, this design has only a {note.figures['power']:.0%} chance of finding a "
        f"difference of {note.figures['difference']} points between two systems. For 80%, it needs "
        f"{f'{readers:,} readers or ' if readers else ''}more passages; see `mteval toefl power`."
    )


def _under(note: Note) -> str:
    return f" under the condition {note.subject}" if note.subject else ""


SENTENCES: Sentences = {
    "toefl.prompts": "give the reader {reader} up to {prompts:,} prompts",
    "toefl.calibration-prompts": (
        "if the text has changed, give that reader up to {prompts:,} more for each text that people read"
    ),
    # Planning
    "toefl.low-power": _low_power,
    "toefl.long-sitting": (
        "A booklet of {passages} passages takes about {minutes:.0f} minutes, and readers tire after "
        "{longest}. Shorten it with --per-reader {per_reader}, which needs more readers."
    ),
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
    "toefl.frozen-design": "Using the frozen design. For a new text, use --add; to start again, --replace.",
    "toefl.frozen-wave": "The newest wave already holds this text, so it is printed again.",
    "toefl.wave-superseded": (
        "{subject} has no score yet. Its booklets still count, but only the new wave's are handed out."
    ),
    "toefl.from-run": "The text of {subject} is that of the run {run}. To translate now, add --fresh.",
    "toefl.translated-now": "No stored run of {subject} has every paragraph, so it was translated now.",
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
        "bounded or tested. For a result on these texts alone, use --passages fixed."
    ),
    "toefl.few-readers": lambda note: (
        f"Fewer than {note.figures['fewest']} readers stand behind {', '.join(note.figures['systems'])}, "
        "so the intervals are wide. With only one, nothing can be bounded or tested."
    ),
    "toefl.fixed-passages": (
        "These results are for these texts: readers are the only sample, and other passages may differ."
    ),
    "toefl.wave": (
        "{subject} was read by wave {wave} on {read} of {passages} passages, allowing for how those readers "
        "differ from the first wave's. Any other passage keeps its earlier answers."
    ),
    "toefl.wave-unread": (
        "{subject} has no score yet. Each of its new passages needs answers from wave {wave}, on the new "
        "text and on an earlier one, under a condition that the first wave had."
    ),
    "toefl.wave-without-design": (
        "{subject} seems to come from a top-up wave, whose readers saw only some passages. Its figures "
        "cannot be compared with the others' unless the design is named with --study or --design."
    ),
    "toefl.no-shortfalls": "There is no control to set the systems beside. Name one with --control.",
    # Why tonight's text has no score
    "toefl.unknown-text": (
        "The answers do not show which text was read. If it was that of the study's design.json, give them "
        "a column `design` with the fingerprint on the booklets' covers."
    ),
    "toefl.no-reader": "To estimate one, name a model under [reader] in mteval.toml.",
    "toefl.useless-reader": (
        "The model reader {subject} is not shown to predict people better than their mean does."
    ),
    "toefl.reader-failed": "The model reader {subject} failed; `mteval toefl read` shows why.",
    "toefl.too-small-to-estimate": "An estimate needs {fewest} passages that people read in two systems.",
    "toefl.untranslated": "Some paragraphs failed to translate.",
    "toefl.unread-passages": lambda note: (
        f"Nobody has read {listed(note.figures['passages'], 5)} in any system."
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


def accuracy_text(result: SystemResult) -> str:
    if result.accuracy_low is None or result.accuracy_high is None:
        return f"{result.accuracy:.1f} (no interval)"
    # Rounding must not put an end where it was ruled out.
    low = max(result.accuracy_low, 0.1) if result.accuracy_low else 0
    high = min(result.accuracy_high, 99.9) if result.accuracy_high < 100 else 100
    return f"{result.accuracy:.1f} ({low:.1f}-{high:.1f})"


def score_text(result: SystemResult | RunScore) -> str:
    if result.score is None:
        return "no score"
    if result.low is None or result.high is None:
        return f"{points(result.score)} (no interval)"
    return f"{points(result.score)} ({points(result.low)}-{points(result.high)})"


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


def tested_cells(difference: TestedDifference) -> list[str]:
    """Its size, interval, p and significance."""
    if (p_value := difference.p_value) is None:
        return [f"{difference.delta:+.1f}", "-", "-", "cannot be tested"]
    return [
        f"{difference.delta:+.1f}",
        f"{difference.low:+.1f} to {difference.high:+.1f}",
        "<0.001" if p_value < 0.001 else ">0.99" if p_value > 0.99 else f"{p_value:.3f}",
        "yes" if difference.significant else "no",
    ]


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


def shortfall_text(found: Shortfall) -> str:
    return (
        f"{named(found.system, found.condition)}, question {found.question} of {found.passage}: "
        f"{found.accuracy:.0f}% of {found.answers} right against {found.control_accuracy:.0f}%, "
        f"{found.delta:+.0f} points ({found.low:+.0f} to {found.high:+.0f})"
    )


def run_score_cell(result: RunScore) -> str:
    """For a table of runs."""
    changed = f"; {result.changed} of {result.segments} unread" * bool(result.changed)
    return f"{'est. ' * result.estimated}{score_text(result)}{changed}{'; simulated' * result.simulated}"


def describe_run_score(result: RunScore, system: str, study: str) -> str:
    """How much of a run's text people have read, its score, and whether new readers are due."""
    who = named("simulated readers" if result.simulated else "readers", result.condition)
    figure = score_text(result) + ", extrapolated" * result.extrapolated
    if result.score is not None and not result.changed:
        return (
            f"TOEFL-style score {figure}; all {counted(result.segments, 'paragraph')} are as {who} saw them."
        )
    if result.obstacle and not result.design:
        return f"This text has no TOEFL-style score. {sentence(result.obstacle)}"
    parts = [f"{result.changed} of {counted(result.segments, 'paragraph')} differ from what {who} saw."]
    if result.obstacle:
        parts += ["This text has no TOEFL-style score.", sentence(result.obstacle)]
    else:
        parts += [
            f"Estimated TOEFL-style score {figure}, from their answers and the model reader {result.reader}."
        ]
    if result.beyond:
        parts += [
            f"It may be far off: the model puts the new text {result.beyond} every system that was read."
        ]
    if result.unproven:
        parts += ["It may be far too high: the model's agreement with people on so few systems can be luck."]
    if result.last_score is not None:
        parts += [f"The last text that they read scored {points(result.last_score)}."]
    if result.readers_due:
        command = shlex.join(["mteval", "toefl", "design", study, "--add", system])
        parts += [f"{result.readers_due} new readers are due: {command}"]
    return " ".join(parts)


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


def named(name: str, condition: str | None) -> str:
    return f"{name} [{condition}]" if condition else name


def _fields(record: object, *names: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}
