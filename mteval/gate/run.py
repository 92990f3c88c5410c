"""A run: one output with its evaluation and verdict. It holds all that its report needs."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from mteval import __version__
from mteval.checks.base import Finding
from mteval.corpus.corpus import Segment
from mteval.corpus.matching import match_texts
from mteval.corpus.output import Output
from mteval.gate.spending import FEWEST_SEGMENTS, Latency
from mteval.gate.verdict import Verdict
from mteval.io.digests import json_digest
from mteval.metrics.base import Comment, Measurement, Score
from mteval.reasons import Reason
from mteval.toefl.model_reading import ModelReading
from mteval.toefl.nightly import RunScore
from mteval.toeic.placement import RunPlacement

if TYPE_CHECKING:
    from mteval.gate.evaluator import Evaluation, Evaluator

FORMAT = 2
INCOMPLETE = "gate.incomplete"
"""The kind of reason that a run has when its system or a metric failed, so that it has no scores."""

FileName = Annotated[str, msgspec.Meta(pattern=r"^[^./\\\x00][^/\\\x00]*$")]


class SegmentResult(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One line of a run. It has either a `hypothesis` or a `failure`."""

    segment: str
    source: str
    references: tuple[str, ...] = ()
    hypothesis: str | None = None
    failure: str | None = None
    tag: str | None = None
    scores: dict[str, float] = {}
    """By each metric alone."""
    baseline: str | None = None
    """The baseline's translation, where it differs. With it, a run explains its verdict by itself."""
    deltas: dict[str, float] = {}
    findings: tuple[Finding, ...] = ()
    comments: tuple[Comment, ...] = ()
    """The errors that a judge marked."""
    statistics: dict[str, tuple[int | float, ...]] = {}
    """The counts behind each built-in metric's score, which spare a baseline from being scored again."""


class BaselineUse(msgspec.Struct, frozen=True, kw_only=True):
    """The run that this one was compared with, and the ids of the segments that only one of them has."""

    id: str
    system: str
    label: str | None = None
    added: list[str] = []
    dropped: list[str] = []


class RunHeader(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    id: FileName
    system: FileName
    corpus: FileName
    pair: str
    label: str | None = None
    commit: str | None = None
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    sequence: int = 0
    """Orders a history: the time in microseconds, or more if an earlier run's clock was ahead."""
    mteval: str
    fingerprint: str = ""
    """Of the segments that were to be translated, with their references."""
    digest: str = ""
    """Of the lines that follow: shows a damaged file, and an output that has not changed."""
    verdict: Verdict = msgspec.field(default=Verdict("ungated"), name="grounds")
    scores: dict[str, Score] = {}
    toeic: RunPlacement | None = None
    reading: ModelReading | None = None
    toefl: RunScore | None = None
    """Like `toeic` and `reading`, the summary of the metric of this name."""
    findings: dict[str, int] = {}
    """By kind, the number of segments that have it, whether or not the baseline had."""
    baseline: BaselineUse | None = None
    segments: int = 0
    translated: int = 0
    reused: int = 0
    failed: int = 0
    seconds: float = 0.0
    """Spent translating."""
    segments_per_second: float | None = None
    latency: Latency | None = None
    usage: dict[str, int] = {}
    cost: float | None = None
    """By the system's `prices`."""
    withhold_text: bool = False

    @property
    def complete(self) -> bool:
        return all(reason.kind != INCOMPLETE for reason in self.verdict.reasons)

    @property
    def spending(self) -> dict[str, float]:
        """Time, cost and usage for each freshly translated segment, and the latency of a request."""
        if (
            self.translated < min(FEWEST_SEGMENTS, self.segments - self.failed)
            or not self.segments_per_second
        ):
            return {}
        # Beside reused segments, a system's start-up would be divided among too few.
        totals = {**self.usage, "cost": self.cost, "seconds": None if self.reused else self.seconds}
        latency = (
            {"latency_median": self.latency.median, "latency_p95": self.latency.p95} if self.latency else {}
        )
        return {
            name: total / self.translated for name, total in totals.items() if total is not None
        } | latency

    def redacted(self, restricted: bool = False) -> "RunHeader":
        """Without outside messages or quoted text, if the test set was restricted, or now is."""
        if not (restricted or self.withhold_text):
            return self
        verdict = replace(
            self.verdict, reasons=_silenced(self.verdict.reasons), notes=_silenced(self.verdict.notes)
        )
        if found := verdict.comparison:
            broken, waived = (list(map(Finding.redacted, some)) for some in (found.broken, found.waived))
            verdict = replace(verdict, comparison=replace(found, broken=broken, waived=waived))
        return replace(self, verdict=verdict, withhold_text=True)


class Deferred(Sequence[SegmentResult]):
    """A run's lines, fetched each time that they are wanted, so that a job need not hold them."""

    def __init__(
        self, count: int, fetch: Callable[[], Sequence[SegmentResult]], withheld: bool = False
    ) -> None:
        self._count, self._fetch, self._withheld = count, fetch, withheld

    def without_text(self) -> "Deferred":
        return Deferred(self._count, self._fetch, withheld=True)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[SegmentResult]:
        return map(_without_text, self._fetch()) if self._withheld else iter(self._fetch())

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return list(self)[at]
        return _without_text(self._fetch()[at]) if self._withheld else self._fetch()[at]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


@dataclass(frozen=True)
class Run:
    header: RunHeader
    segments: Sequence[SegmentResult]

    def redacted(self, restricted: bool = False) -> "Run":
        """As `RunHeader.redacted`, and with every text empty. All that is rendered comes through here."""
        header = self.header.redacted(restricted)
        if not header.withhold_text:
            return self
        if isinstance(lines := self.segments, Deferred):
            return Run(header, lines.without_text())
        return Run(header, list(map(_without_text, lines)))

    def paired_with(
        self, segments: Sequence[Segment], *, loosely: bool = False
    ) -> list[SegmentResult | None]:
        """For each of today's `segments`, this run's line of the same source, if it has one."""
        found = match_texts(
            [(line.segment, line.source.strip(), line.references) for line in self.segments],
            [(segment.id, segment.source.strip(), segment.references) for segment in segments],
            loosely=loosely,
        )
        return [None if position is None else self.segments[position] for position in found]


def _silenced(reasons: Sequence[Reason]) -> tuple[Reason, ...]:
    return tuple(replace(reason, message=None) for reason in reasons)


def _without_text(line: SegmentResult) -> SegmentResult:
    texts = {name: getattr(line, name) and "" for name in ("source", "hypothesis", "failure", "baseline")}
    return replace(
        line, references=(), comments=(), findings=tuple(map(Finding.redacted, line.findings)), **texts
    )


def output_of(name: str, lines: Sequence[SegmentResult | None]) -> Output:
    """Stored lines, one or none for each segment of today's corpus, as an output."""
    failures = {row: line.failure or "" for row, line in enumerate(lines) if line and line.hypothesis is None}
    return Output(name, [line.hypothesis if line else None for line in lines], failures)


def microseconds(time: datetime) -> int:
    return round(time.timestamp() * 1e6)


def lines_digest(lines: Sequence[SegmentResult]) -> str:
    return json_digest([(line.segment, line.source, line.hypothesis) for line in lines])[:16]


def judged(header: RunHeader, evaluation: "Evaluation", verdict: Verdict) -> RunHeader:
    """With each metric's score, or its summary where it makes one."""
    scores, summaries = {}, {}
    for metric in evaluation.evaluator.metrics:
        measurement = evaluation.measurements.get(name := metric.measure.name)
        if measurement and measurement.summary:
            summaries[name] = measurement.summary
        elif measurement and measurement.counted.any():
            scores[name] = metric.score(measurement)
    return replace(header, verdict=verdict, scores=scores, findings=evaluation.counts, **summaries)


def bare_lines(segments: Sequence[Segment], output: Output, rows: Sequence[int]) -> Iterator[SegmentResult]:
    for row in rows:
        segment = segments[row]
        yield SegmentResult(
            segment=segment.id,
            source=segment.source,
            references=segment.references,
            hypothesis=output.hypotheses[row],
            failure=output.failures.get(row),
            tag=segment.tag,
        )


def scored_lines(
    evaluation: "Evaluation", baseline: "Evaluation | None", verdict: Verdict, rows: Sequence[int]
) -> list[SegmentResult]:
    """With each segment's own scores and findings, and with the baseline's translation where it differs."""
    old = baseline.output.hypotheses if baseline else evaluation.output.hypotheses
    new_scores = _segment_scores(evaluation, rows)
    old_scores = _segment_scores(baseline, rows) if baseline and baseline is not evaluation else new_scores
    findings: dict[str, list[Finding]] = {}
    for finding in all_findings(evaluation, verdict):
        findings.setdefault(finding.segment, []).append(finding)
    commented = [each.comments for each in evaluation.measurements.values() if each.comments]
    bare, lines = bare_lines(evaluation.evaluator.corpus.segments, evaluation.output, rows), []
    counts = _segment_statistics(evaluation, rows)
    for line, row, after, before, statistics in zip(bare, rows, new_scores, old_scores, counts, strict=True):
        line = replace(
            line,
            scores=after,
            statistics=statistics,
            findings=tuple(findings.get(line.segment, ())),
            comments=tuple(comment for marked in commented for comment in marked.get(row, ())),
        )
        if line.hypothesis is not None and old[row] not in (None, line.hypothesis):
            deltas = {name: round(score - before[name], 4) for name, score in after.items() if name in before}
            line = replace(line, baseline=old[row], deltas=deltas)
        lines.append(line)
    return lines


def all_findings(evaluation: "Evaluation", verdict: Verdict) -> list[Finding]:
    """Its own, and those that showed only beside the baseline."""
    beside = [*verdict.comparison.broken, *verdict.comparison.waived] if verdict.comparison else []
    return list(
        dict.fromkeys([*(finding for found in evaluation.found.values() for finding in found), *beside])
    )


def _segment_scores(evaluation: "Evaluation", rows: Sequence[int]) -> list[dict[str, float]]:
    scores: list[dict[str, float]] = [{} for _ in rows]
    for name in evaluation.evaluator.measures:
        for own, value in zip(scores, evaluation.segment_scores(name)[rows].round(4).tolist(), strict=True):
            if not math.isnan(value):
                own[name] = value
    return scores


def _segment_statistics(evaluation: "Evaluation", rows: Sequence[int]) -> list[dict[str, tuple[float, ...]]]:
    statistics: list[dict[str, tuple[float, ...]]] = [{} for _ in rows]
    for metric in evaluation.evaluator.repeatable:
        measurement = evaluation.measurements[name := metric.measure.name]
        for own, row, counts in zip(statistics, rows, measurement.statistics[rows].tolist(), strict=True):
            if measurement.counted[row]:
                own[name] = tuple(counts)
    return statistics


def stored_measurements(run: Run, evaluator: "Evaluator") -> dict[str, Measurement]:
    """By name, the run's measurements that `evaluator` would only repeat.

    The release of mteval, the test set and the metric's signature must all be the same.
    """
    header, size = run.header, len(evaluator.corpus.segments)
    if (header.mteval, header.fingerprint) != (__version__, evaluator.fingerprint):
        return {}
    measurements = {}
    for metric in evaluator.repeatable:
        name, lines = metric.measure.name, zip(evaluator.rows, run.segments, strict=False)
        by_row = {row: line.statistics[name] for row, line in lines if name in line.statistics}
        if by_row and name in header.scores and header.scores[name].signature == metric.measure.signature:
            stored = np.array(list(by_row.values()))
            statistics, counted = np.zeros((size, stored.shape[1]), stored.dtype), np.zeros(size, bool)
            statistics[list(by_row)], counted[list(by_row)] = stored, True
            measurements[name] = Measurement(statistics, counted)
    return measurements
