"""A verdict in words, with the segments that show it: the record behind the log, the summary and JUnit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest

from mteval.gate.comparison import Comparison
from mteval.gate.run import Run, RunHeader, SegmentResult
from mteval.gate.verdict import Status, Verdict
from mteval.report.findings import message
from mteval.report.tables import score_text
from mteval.report.wording import counted, decimals, sentence

EXAMPLES = 5
LONGEST_EXCERPT = 400
SEVERITY: tuple[Status, ...] = ("error", "regressed", "ungated", "pass")


@dataclass(frozen=True)
class Example:
    """A segment that shows a regression. Its texts are one-line excerpts, or `None` if withheld or absent."""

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
    """What `mteval.explain` returns."""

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
        pieces = [
            PLAIN.headline(self),
            *map(PLAIN.reason, self.reasons),
            *map(PLAIN.example, self.examples),
            *map(PLAIN.note, self.notes),
        ]
        return list(chain(*pieces))


@dataclass(frozen=True)
class Style:
    """How each piece of an explanation is written, as lines."""

    headline: Callable[[Explanation], list[str]]
    reason: Callable[[str], list[str]]
    example: Callable[[Example], list[str]]
    note: Callable[[str], list[str]]


PLAIN = Style(
    headline=lambda explanation: [explanation.headline],
    reason=lambda reason: f"  - {reason}".split("\n"),
    example=lambda example: [f"  {example.title}", *(f"    {line}" for line in example.lines())],
    note=lambda note: [f"  Note: {note}"],
)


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
    compared = header.verdict.figures.metrics
    scores = [
        f"{name} {score_text(name, score.score)}"
        + (f" ({result.delta:+.{decimals(result.span)}f})" if (result := compared.get(name)) else "")
        for name, score in header.scores.items()
    ]
    parts = [", ".join(scores)]
    if header.toeic:
        from mteval.report.toeic import describe

        parts.append(describe(header.toeic))
    if header.toefl:
        from mteval.report.toefl import run_score_cell

        parts.append(f"TOEFL-style: {run_score_cell(header.toefl)}")
    if header.reading:
        from mteval.report.toefl import describe_reading

        parts.append(describe_reading(header.reading))
    return "; ".join(filter(None, [*parts, header.id and f"run {header.id}"]))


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
    """Where excerpts of two texts start: at 0, or just before the first difference if that is far in."""
    pairs = enumerate(zip(old, new, strict=False))
    same = next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))
    return same - LONGEST_EXCERPT // 4 if same > LONGEST_EXCERPT * 3 // 4 else 0


def _excerpt(text: str, start: int = 0) -> str:
    end = start + LONGEST_EXCERPT
    return f"{'…' if start else ''}{' '.join(text[start:end].split())}{'…' if len(text) > end else ''}"
