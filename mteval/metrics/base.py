"""The interface of metrics. Each gives statistics per segment, whose sums make the corpus score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import msgspec
import numpy as np

from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import Pair
from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.metrics.settings import MetricSettings
from mteval.reasons import Note, Reason
from mteval.stats.measure import Measure

if TYPE_CHECKING:
    from mteval.checks.base import Found
    from mteval.gate.comparison import MetricResult
    from mteval.gate.settings import EvaluationSettings, GateSettings

References = Sequence[Sequence[str]]
"""One list of references per segment."""


class Score(msgspec.Struct, frozen=True):
    """Two scores of one test set are comparable when their signatures are equal."""

    score: float
    signature: str


class Comment(msgspec.Struct, frozen=True, omit_defaults=True):
    """An error that a metric has marked in a translation. It counts only through that metric's score."""

    severity: str
    reason: str = ""
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class Context:
    """The test set that a metric is built for."""

    corpus: Corpus
    segments: Sequence[Segment]
    """The corpus's segments that this metric scores."""
    settings: MetricSettings
    workspace: Workspace
    project: "EvaluationSettings | None" = None
    """The settings of the project that holds the corpus, if one does."""

    @property
    def pair(self) -> Pair:
        return self.corpus.pair

    @property
    def references(self) -> References:
        return [segment.references for segment in self.segments]


@dataclass(frozen=True)
class Measurement:
    """One metric's result on one output."""

    statistics: np.ndarray
    """(segments, k), and zero where a segment is not counted."""
    counted: np.ndarray
    """(segments,) of bool: whether each segment counts towards the score."""
    summary: msgspec.Struct | None = None
    """What a run shows in place of a bare score, such as a placement."""
    segment_scores: np.ndarray | None = None
    """(segments,), with NaN for none. By default, each counted segment's statistics are scored alone."""
    comments: Mapping[int, tuple[Comment, ...]] = field(default_factory=dict)
    """The errors that the metric marked, by the segment's row."""
    notes: Sequence[Note] = ()


class Metric:
    """A metric bound to one test set, so that many systems share the work on its references."""

    measure: Measure
    notes: Sequence[Note] = ()
    advisory = False
    """If true, it is reported but never compared with a baseline, and its failure is only a note."""
    calls_outside = False
    """Whether it runs a model, a program or a plugin, which `mteval check` tries once."""
    cost: Note | None = None
    """What scoring one output will ask of a model, for a dry run."""
    wanted: np.ndarray | None = None
    """(segments,) of bool, if systems are to translate only some segments."""

    def evaluate(self, output: Output) -> Measurement:
        raise NotImplementedError

    def with_findings(self, measurement: Measurement, output: Output, found: "Found") -> Measurement:
        """The measurement, adjusted for what the checks found in the same output. Most need no change."""
        return measurement

    def is_gated(self, settings: "GateSettings") -> bool:
        return settings.metrics is None or self.measure.name in settings.metrics

    def judge(self, measurement: Measurement, settings: "GateSettings") -> Iterator[Reason]:
        """Reasons and notes that need no baseline, such as a missed floor."""
        return iter(())

    def interpret(self, before: Measurement, after: Measurement, result: "MetricResult") -> Iterator[Note]:
        """Remarks on the change from the baseline, such as its size in an exam's points."""
        return iter(())

    def try_once(self) -> str:
        """One fresh answer from the program or model of a metric that `calls_outside`."""
        raise NotImplementedError

    def score(self, measurement: Measurement) -> Score:
        totals = measurement.statistics.sum(axis=0)
        score = self.measure.score(totals) if measurement.counted.any() else np.nan
        return Score(float(score), self.measure.signature)


class Scorer(Protocol):
    """The simple interface that most metrics implement. `SegmentMetric` makes a `Metric` of it."""

    @property
    def measure(self) -> Measure: ...

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """One hypothesis for each of `context.segments` -> (segments, k), whose sum `measure.score` takes."""
        ...


@runtime_checkable
class Reviewer(Protocol):
    """A `Scorer` that also lists each translation's errors, or gives `None` for one that it cannot judge."""

    def review(self, hypotheses: Sequence[str]) -> Sequence[tuple[Comment, ...] | None]: ...


def reference_signature(references: References, settings: str) -> str:
    """A signature in sacrebleu's form. It also says that we normalise to NFC, which sacrebleu does not."""
    counts = set(map(len, references))
    return f"nrefs:{counts.pop() if len(counts) == 1 else 'var'}|{settings}|unicode:nfc|by:mteval"
