"""What every metric is: additive statistics per segment, on one test set."""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np

from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair
from mteval.errors import InputError
from mteval.io.progress import Advance, ignore_progress
from mteval.stats.measure import Measure

References = Sequence[Sequence[str]]
"""One list of references per segment."""


class Score(msgspec.Struct, frozen=True):
    """Two scores of one test set are comparable when their signatures are equal."""

    score: float
    signature: str


class Metric(Protocol):
    """A metric bound to one test set, so that many systems share the work on its references."""

    @property
    def measure(self) -> Measure: ...

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """One hypothesis per segment -> (segments, k), whose sum `measure.score` takes."""
        ...


@dataclass(frozen=True)
class Context:
    """The test set that a metric is built for, and what a slow metric may use."""

    segments: Sequence[Segment]
    pair: Pair
    root: Path = Path()
    cache: MutableMapping[str, float] = field(default_factory=dict)
    """Values by content. It may outlive the process, so a key must hold the metric's identity."""
    advance: Advance = ignore_progress
    """Told how many more segments are done."""


def corpus_score(measure: Measure, statistics: np.ndarray) -> Score:
    return Score(float(measure.score(statistics.sum(axis=0))), measure.signature)


def score_hypotheses(metrics: Sequence[Metric], hypotheses: Sequence[str]) -> dict[str, Score]:
    return {m.measure.name: corpus_score(m.measure, m.statistics(hypotheses)) for m in metrics}


def reference_signature(references: References, settings: str) -> str:
    """sacrebleu's fields, and then who counted: unlike sacrebleu, we normalise text to NFC."""
    counts = set(map(len, references))
    return f"nrefs:{counts.pop() if len(counts) == 1 else 'var'}|{settings}|unicode:nfc|by:mteval"


def require_one_each(hypotheses: Sequence[str], count: int, what: str = "hypotheses") -> None:
    if len(hypotheses) != count:
        raise InputError(
            f"`{what}` has {len(hypotheses)} items but the test set has {count} segments. "
            "Give one string per segment, and an empty one for empty output."
        )
