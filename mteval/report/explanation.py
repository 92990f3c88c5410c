"""A verdict in words, with the segments that show it: the record behind the log, the summary and JUnit."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from mteval.gate.comparison import Comparison
from mteval.gate.run import Run, RunHeader, SegmentResult
from mteval.gate.verdict import Status, Verdict
from mteval.report.brief import PLAIN, parts_of
from mteval.report.findings import message
from mteval.report.project import placement_text, reading_text, score_text, toefl_cell
from mteval.report.wording import counted, decimals, sentence

EXAMPLES = 5
LONGEST_EXCERPT = 400
SEVERITY: tuple[Status, ...] = ("error", "regressed", "ungated", "pass")

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Example:
    """The texts are excerpts on one line, or `None` where they are withheld or were not given."""

    segment: str
    kinds: tuple[str, ...]
    """How it broke; empty for a segment that only lost score."""
    source: str | None = None
    old: str | None = None
    new: str | None = None
    messages: tuple[str, ...] = ()
    """What its new findings, and any judge, say of it."""

    @property
    def title(self) -> str:
        return f"Segment {self.segment} ({', '.join(self.kinds) or 'lost score'})"

    def lines(self) -> list[str]:
        texts = {"source:": self.source, "old:": self.old, "new:": self.new}
        shown = [f"{label:7} {text or '(empty)'}" for label, text in texts.items() if text is not None]
        return shown + [f"fault:  {text}" for text in self.messages]


@dataclass(frozen=True)
class Explanation:
    suite: str
    name: str
    """CI follows a test from night to night by its suite and name, so neither holds a score."""
    status: Status
    summary: str
    """One line: the scores, or the cause of the error."""
    reasons: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    notes: tuple[str, ...] = ()
    comparison: Comparison | None = None
    seconds: float = 0.0

    @property
    def label(self) -> str:
        return Verdict(self.status, comparison=self.comparison).label

    @property
    def headline(self) -> str:
        subject = f"{self.name} on {self.suite}"
        if found := self.comparison:
            subject = f"{found.name} ({found.changed:,} of {counted(found.segments, 'segment')} changed)"
        return f"{self.label.upper()}: {subject}"

    def lines(self) -> list[str]:
        """As plain text: what fell, and then where."""
        return [line for part in parts_of([self], PLAIN) for line in part.lines]


def explain(run: Run, name: str | None = None) -> Explanation:
    """A run's verdict in words. `name` is its test's name in CI, by default its system's."""
    run = run.redacted()
    header, verdict = run.header, run.header.verdict
    reasons, examples = tuple(map(sentence, verdict.reasons)), _examples(run)
    withheld = ["The text of this test set is withheld."] if header.withhold_text and examples else []
    return Explanation(
        suite=header.corpus,
        name=name or header.system,
        status=verdict.status,
        summary=reasons[0].partition("\n")[0] if verdict.status == "error" else _summary(header),
        reasons=reasons,
        examples=examples,
        notes=(*map(sentence, verdict.notes), *withheld),
        comparison=verdict.comparison,
        seconds=header.seconds,
    )


def by_severity(explanations: Iterable[Explanation]) -> list[Explanation]:
    return sorted(explanations, key=lambda explanation: SEVERITY.index(explanation.status))


def shared_notes(explanations: Sequence[Explanation]) -> dict[str, list[str]]:
    """The runs that each note is about. A run that has reasons shows its own notes beside them instead."""
    subjects: dict[str, list[str]] = {}
    for explanation in explanations:
        for note in () if explanation.reasons else explanation.notes:
            subjects.setdefault(note, []).append(f"{explanation.name} on {explanation.suite}")
    return subjects


def visible(text: str) -> str:
    """With the characters that XML forbids, and that a page would hide, spelt out as in Python."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def telling_segments(verdict: Verdict) -> list[str]:
    """The segments that best show a regression. Each cause takes its turn, so that none goes without one."""
    if verdict.comparison is None or verdict.status != "regressed":
        return []
    causes = [
        reason.segments or tuple(verdict.comparison.worst)
        for reason in verdict.reasons
        if reason.segments or reason.subject in verdict.comparison.metrics
    ]
    turns = zip_longest(*(cause[:EXAMPLES] for cause in dict.fromkeys(causes)))
    return [segment for segment in dict.fromkeys(chain(*turns)) if segment is not None][:EXAMPLES]


def _summary(header: RunHeader) -> str:
    compared = header.verdict.comparison.metrics if header.verdict.comparison else {}
    scores = [
        f"{name} {score_text(name, score.score)}"
        + (f" ({result.delta:+.{decimals(result.span)}f})" if (result := compared.get(name)) else "")
        for name, score in header.scores.items()
    ]
    parts = [
        ", ".join(scores),
        placement_text(header),
        f"TOEFL-style: {toefl_cell(header)}" if header.toefl else None,
        reading_text(header),
        header.id and f"run {header.id}",
    ]
    return "; ".join(filter(None, parts))


def _examples(run: Run) -> tuple[Example, ...]:
    comparison, shown = run.header.verdict.comparison, telling_segments(run.header.verdict)
    if not (comparison and shown):
        return ()
    lines = {line.segment: line for line in run.segments if line.segment in shown}
    return tuple(
        _example(lines[segment], comparison, run.header.withhold_text)
        for segment in shown
        if segment in lines
    )


def _example(line: SegmentResult, comparison: Comparison, withheld: bool) -> Example:
    findings = [finding for finding in comparison.broken if finding.segment == line.segment]
    kinds = tuple(dict.fromkeys(finding.kind for finding in findings))
    if withheld or line.hypothesis is None:
        return Example(line.segment, kinds)
    start = _first_difference(line.baseline or "", line.hypothesis)
    old = None if line.baseline is None else _excerpt(line.baseline, start)
    said = [*map(message, findings), *(f"({c.severity}) {c.reason}" for c in line.comments if c.reason)]
    messages = tuple(map(_excerpt, said[:EXAMPLES]))
    return Example(
        line.segment, kinds, _excerpt(line.source) or None, old, _excerpt(line.hypothesis, start), messages
    )


def _first_difference(old: str, new: str) -> int:
    """Long texts are shown from just before the first place where they differ."""
    pairs = enumerate(zip(old, new, strict=False))
    same = next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))
    return same - LONGEST_EXCERPT // 4 if same > LONGEST_EXCERPT * 3 // 4 else 0


def _excerpt(text: str, start: int = 0) -> str:
    end = start + LONGEST_EXCERPT
    return f"{'…' if start else ''}{' '.join(text[start:end].split())}{'…' if len(text) > end else ''}"
