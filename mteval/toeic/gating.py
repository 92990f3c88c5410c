"""The mark beneath a placement, as a measure that the gate can test like any metric."""

from collections.abc import Mapping, Sequence

import numpy as np

from mteval.corpus.corpus import Segment
from mteval.io.digests import json_digest
from mteval.stats.measure import Measure, mean_score, mean_statistics
from mteval.toeic.scale import Scale


def mark_measure(scale: Scale) -> Measure:
    weights = [(segment.digest, round(segment.weight, 8)) for segment in scale.segments if segment.weight]
    test = json_digest(weights)[:8]
    signature = f"marking:{scale.marking}|method:{scale.method}|segments:{len(weights)}|weights:{test}"
    return Measure("toeic", signature + "|panel:simulated" * scale.simulated, mean_score, span=1.0)


def mark_statistics(scale: Scale, segments: Sequence[Segment], marks: Mapping[str, float]) -> np.ndarray:
    """(segments, 2). A segment that is not selected, or has no mark, has no weight."""
    weights = scale.weights
    return mean_statistics(
        [marks.get(segment.id, 0.0) for segment in segments],
        [weights.get(segment.id, 0.0) * (segment.id in marks) for segment in segments],
    )
