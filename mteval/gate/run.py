"""A run: one output with its evaluation and verdict. It holds all that its report needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from mteval.checks.base import Finding
from mteval.corpus.corpus import Segment
from mteval.corpus.matching import match_texts
from mteval.gate.spending import FEWEST_SEGMENTS, Latency
from mteval.gate.verdict import Verdict
from mteval.io.digests import json_digest
from mteval.metrics.base import Comment, Score
from mteval.reasons import Reason
from mteval.toefl.model_reading import ModelReading
from mteval.toefl.run_score import RunScore
from mteval.toeic.placement import RunPlacement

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
    """Each metric's score of this segment by itself."""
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
    """Orders a history: the time in microseconds, or more if the pair's last run had a clock ahead."""
    mteval: str
    fingerprint: str = ""
    """A digest of the segments that were to be translated, with their references."""
    digest: str = ""
    """A digest of the run's texts. It reveals a damaged file, and an output that has not changed."""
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
    def key(self) -> tuple[str, str]:
        """Its system and corpus, which have one history and one baseline."""
        return self.system, self.corpus

    @property
    def complete(self) -> bool:
        return all(reason.kind != INCOMPLETE for reason in self.verdict.reasons)

    @property
    def spending(self) -> dict[str, float]:
        """Time, cost and usage for each freshly translated segment, and the latency of a request."""
        enough = min(FEWEST_SEGMENTS, self.segments - self.failed)
        if self.translated < enough or not self.segments_per_second:
            return {}
        # Beside reused segments, a system's start-up would be divided among too few.
        totals = {**self.usage, "cost": self.cost, "seconds": None if self.reused else self.seconds}
        figures = {name: total / self.translated for name, total in totals.items() if total is not None}
        if self.latency:
            figures |= {"latency_median": self.latency.median, "latency_p95": self.latency.p95}
        return figures

    def redacted(self, restricted: bool = False) -> "RunHeader":
        """A copy without quoted text or others' messages, if the test set was restricted or now is."""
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

    def test_set(self) -> tuple[Segment, ...]:
        """The segments as they were when this run was made."""
        return tuple(Segment(line.segment, line.source, line.references) for line in self.segments)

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
    findings = tuple(map(Finding.redacted, line.findings))
    # The statistics would give away the exact length of each text.
    return replace(line, references=(), comments=(), findings=findings, statistics={}, **texts)


def microseconds(time: datetime) -> int:
    return round(time.timestamp() * 1e6)


def lines_digest(lines: Sequence[SegmentResult]) -> str:
    return json_digest([(line.segment, line.source, line.hypothesis) for line in lines])[:16]
