"""What a reader should know before trusting a verdict, above all a pass."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mteval.corpus.corpus import Segment
from mteval.gate.breakage import Changes
from mteval.gate.records import KindResult, MetricResult
from mteval.gate.rules import Levels, can_reach
from mteval.gate.settings import GateSettings
from mteval.gate.slices import FEWEST_FOR_INTERVAL, MOST_TAGS, document_units
from mteval.gate.wording import counted, kind_change, metric_change


def near_misses(
    metrics: Mapping[str, MetricResult], breakage: Mapping[str, KindResult], changes: Mapping[str, Changes]
) -> Iterator[str]:
    """Findings that did not fail the gate, but that a reader would want to hear of."""
    for name, result in metrics.items():
        if result.p_value <= result.level and not result.regressed:
            excuse = (
                f"That is within the margin of {result.margin:g}." if result.gated else "It is not gated."
            )
            yield f"{metric_change(name, result)} {excuse}"
        elif result.gated and result.detectable is None and not result.regressed and _is_large_drop(result):
            yield f"{metric_change(name, result)} Too few segments differ for any drop to be significant."
    for kind, test in breakage.items():
        if test.broken > test.mended and not test.regressed:
            yield f"{kind_change(kind, test, changes[kind].broken)} That alone does not fail the gate."


def _is_large_drop(result: MetricResult) -> bool:
    return (-result.delta if result.higher_is_better else result.delta) > result.margin


def limits_of(
    segments: Sequence[Segment], gated: Mapping[str, np.ndarray], levels: Levels, settings: GateSettings
) -> Iterator[str]:
    """What the test set cannot show. `gated` holds statistics, which are zero where they do not count."""
    by_document = settings.by_document and any(segment.document is not None for segment in segments)
    units = document_units(segments) if by_document else np.arange(len(segments))
    names_by_count: dict[int, list[str]] = {}
    for name, statistics in gated.items():
        names_by_count.setdefault(len(set(units[statistics.any(axis=1)].tolist())), []).append(name)
    for count, names in names_by_count.items():
        size, metrics = counted(count, "document" if by_document else "segment"), " or ".join(names)
        if not can_reach(levels.metric, count):
            doubt = ", and an interval is too narrow to trust" * (count < FEWEST_FOR_INTERVAL)
            yield f"With only {size}, no drop in {metrics} can be significant{doubt}. Use more of them."
        elif count < FEWEST_FOR_INTERVAL:
            yield f"With only {size}, an interval of {metrics} is too narrow to trust. The p-value holds."
    if settings.by_document and not by_document:
        yield "The test set names no documents, so segments were resampled."
    if len({segment.tag for segment in segments} - {None}) > MOST_TAGS:
        yield f"Results by tag cover the {MOST_TAGS} largest tags."
