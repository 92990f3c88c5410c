"""The sentences and phrases of a reading study, which the terminal, the log and the report share."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from mteval.reasons import Note
from mteval.report.gate import metric_change
from mteval.report.toeic import points
from mteval.report.wording import Sentences, counted, listed, sentence

if TYPE_CHECKING:
    from mteval.toefl.comparison import SystemResult, TestedDifference
    from mteval.toefl.item_analysis import Shortfall
    from mteval.toefl.model_reading import ModelReading
    from mteval.toefl.run_score import RunScore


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
    "toefl.model-read-fell": lambda r: f"{metric_change(r)} This is model-read accuracy, not people's.",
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
    "toefl.empty-paragraphs": "{subject} leaves paragraphs empty in: {passages}. Readers will see them so.",
    "toefl.no-control-translation": (
        "The study has no control translation, so its scores will have nothing to stand beside."
    ),
    "toefl.study-changed": (
        "The passages or questions have changed since the design was frozen; these are the old ones."
    ),
    # Scoring
    "toefl.repeated-rows": "Rows that repeat an earlier row were counted once: {rows}.",
    "toefl.unused-booklets": (
        "Booklets with nothing typed were taken as not handed out: {readers}. "
        "If one came back blank, type - as its first choice, and its answers count as wrong."
    ),
    "toefl.skipped-questions": (
        "Questions with no row, on a passage that was given, count as blank: {questions}."
    ),
    "toefl.no-control": _no_control,
    "toefl.unusual-control": _unusual_control,
    "toefl.few-clusters": (
        "Fewer than {fewest} readers or passages stand behind {systems}, so the intervals are wide. With "
        "only one, nothing can be bounded or tested. For a result on these texts alone, use --passages fixed."
    ),
    "toefl.few-readers": (
        "Fewer than {fewest} readers stand behind {systems}, "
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


def labelled_score(result: SystemResult | RunScore) -> str:
    """`score_text`, with the word that must stand beside a score from beyond the conversion's table."""
    return score_text(result) + ", extrapolated" * result.extrapolated


def tested_cells(difference: TestedDifference) -> list[str]:
    """A difference's size, interval, p and significance."""
    if (p_value := difference.p_value) is None:
        return [f"{difference.delta:+.1f}", "-", "-", "cannot be tested"]
    return [
        f"{difference.delta:+.1f}",
        f"{difference.low:+.1f} to {difference.high:+.1f}",
        "<0.001" if p_value < 0.001 else ">0.99" if p_value > 0.99 else f"{p_value:.3f}",
        "yes" if difference.significant else "no",
    ]


def shortfall_text(found: Shortfall) -> str:
    return (
        f"{named(found.system, found.condition)}, question {found.question} of {found.passage}: "
        f"{found.accuracy:.0f}% of {found.answers} right against {found.control_accuracy:.0f}%, "
        f"{found.delta:+.0f} points ({found.low:+.0f} to {found.high:+.0f})"
    )


def run_score_cell(result: RunScore) -> str:
    """A run's score, short enough for a table of runs."""
    parts = ["est. " * result.estimated + labelled_score(result)]
    if result.changed:
        parts.append(f"{result.changed} of {result.segments} unread")
    if result.simulated:
        parts.append("simulated")
    return "; ".join(parts)


def describe_run_score(result: RunScore, system: str, study: str) -> str:
    """How much of a run's text people have read, its score, and whether new readers are due."""
    who = named("simulated readers" if result.simulated else "readers", result.condition)
    figure = labelled_score(result)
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


def named(name: str, condition: str | None) -> str:
    return f"{name} [{condition}]" if condition else name
