"""A stored run as the log, JUnit and the Markdown summary show it."""

from collections.abc import Sequence
from dataclasses import replace

from mteval.corpus.corpus import Segment
from mteval.gate.explanation import Explanation, explain
from mteval.metrics.settings import BUILT_IN
from mteval.project.records import Run, RunHeader
from mteval.report.ci import Check, Status
from mteval.report.toeic import describe
from mteval.toefl import model_reading

WITHHELD_ERROR = "The run failed. Its message may quote the test set, so it is only in the run file."


def status_of(header: RunHeader) -> Status:
    if header.status == "failed" or (header.gate_error and header.verdict != "regressed"):
        return "failed"
    return header.verdict


def score_text(name: str, score: float) -> str:
    """Two places for a score from 0 to 100, and four for a small one, such as COMET's."""
    return f"{score:.2f}" if name in BUILT_IN or abs(score) >= 10 else f"{score:.4f}"


def problem_of(header: RunHeader, withhold_text: bool) -> str | None:
    """Why the run failed or could not be gated."""
    if header.error:
        return WITHHELD_ERROR if withhold_text else header.error
    return header.gate_error


def check_of(run: Run, withhold_text: bool = False) -> Check:
    header = run.header
    withhold_text = withhold_text or header.withhold_text
    problem = problem_of(header, withhold_text)
    return Check(
        suite=header.corpus,
        name=header.system,
        status=status_of(header),
        summary=problem.splitlines()[0] if problem else f"{_scores(header)}; run {header.id}",
        comparison=header.comparison,
        explanation=_explanation(run, withhold_text, problem),
        seconds=header.seconds,
    )


def _scores(header: RunHeader) -> str:
    parts = [", ".join(f"{name} {score_text(name, score.score)}" for name, score in header.scores.items())]
    parts += [describe(header.toeic)] if header.toeic else []
    parts += [model_reading.describe(header.reading)] if header.reading else []
    return "; ".join(parts)


def _explanation(run: Run, withhold_text: bool, problem: str | None) -> Explanation:
    header, subject = run.header, f"{run.header.system} on {run.header.corpus}"
    reasons = (*header.reasons, *([problem] if problem else []))
    status = (
        "NOT GATED" if header.status == "ok" and status_of(header) == "failed" else status_of(header).upper()
    )
    if header.comparison is None:
        return Explanation(f"{status}: {subject}", reasons, (), tuple(header.notes))
    # Only a regression is shown with examples.
    shown = run.segments if header.comparison.regressed else ()
    lines = [line for line in shown if line.hypothesis is not None]
    new = [line.hypothesis or "" for line in lines]
    old = [text if line.baseline is None else line.baseline for line, text in zip(lines, new, strict=True)]
    segments = [Segment(line.segment, line.source, ()) for line in lines]
    found = explain(header.comparison, segments, old, new, withhold_text)
    headline = f"{status}: {found.headline.partition(': ')[2]}"
    notes = (*found.notes, *header.notes)
    if header.verdict == "ungated" and not problem:
        # With `gate = false`, a fall is news but no failure.
        return Explanation(headline, (), (), (*found.reasons, *notes))
    return replace(found, headline=headline, reasons=reasons, notes=notes)


def shared_notes(checks: Sequence[Check]) -> dict[str, list[str]]:
    """The runs that each note is about. A run that failed shows its own beside its reasons instead."""
    subjects: dict[str, list[str]] = {}
    for check in checks:
        for note in check.explanation.notes if check.explanation and not check.explanation.reasons else ():
            subjects.setdefault(note, []).append(f"{check.name} on {check.suite}")
    return subjects
