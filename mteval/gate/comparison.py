"""The gate: has a candidate regressed against its baseline?"""

import operator
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair
from mteval.errors import InputError
from mteval.gate.breakage import Changes, find_changes
from mteval.gate.differences import ROUNDING, Paired, pair_up, segment_losses
from mteval.gate.notes import limits_of, near_misses
from mteval.gate.records import Broken, Comparison, MetricResult, Slice
from mteval.gate.rules import Levels, judge_breakage, judge_metrics, split_alpha
from mteval.gate.settings import GateSettings
from mteval.gate.slices import MOST_TAGS, document_units, rows_by_length, rows_by_tag, slice_results
from mteval.gate.wording import kind_change, metric_change
from mteval.stats.measure import Measure

WORST_SEGMENTS = 10

# Candidates share their draws in groups of at most this many rows, which bounds the memory.
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Side:
    """One system's output on the test set."""

    hypotheses: Sequence[str]
    statistics: Mapping[str, np.ndarray]
    """By the measure's name: (segments, k)."""


@dataclass(frozen=True)
class _Scored:
    """What the metrics say of one candidate."""

    metrics: dict[str, MetricResult]
    worst: list[str]
    by_tag: list[Slice]
    by_length: list[Slice]


def compare_sides(
    baseline: Side,
    candidates: Mapping[str, Side],
    measures: Sequence[Measure],
    segments: Sequence[Segment],
    pair: Pair,
    settings: GateSettings,
    *,
    family: int = 1,
    failed: Collection[str] = (),
    failed_before: Collection[str] = (),
) -> list[Comparison]:
    """Gate each candidate by itself: its result does not depend on the others.

    `family` is the project's number of gated pairs of system and corpus. `failed` and `failed_before` hold
    the ids of the segments that the candidate and the baseline could not translate, which the caller has left
    out of both sides.
    """
    if not segments:
        raise InputError("The baseline and the candidate have no segment in common, so nothing can be gated.")
    gated = settings.gated([measure.name for measure in measures])
    levels = split_alpha(settings.alpha, len(gated), family)
    sides = list(candidates.values())
    scored = _score(baseline, sides, measures, segments, gated, levels, settings)
    changes = find_changes(baseline.hypotheses, [side.hypotheses for side in sides], segments, pair.target)
    failures = Changes(_without(failed, failed_before), _without(failed_before, failed))
    notes = list(limits_of(segments, {name: baseline.statistics[name] for name in gated}, levels, settings))
    return [
        _conclude(name, baseline, side, found, kinds | {"failed": failures}, levels, settings, notes)
        for (name, side), found, kinds in zip(candidates.items(), scored, changes, strict=True)
    ]


def _without(ids: Collection[str], others: Collection[str]) -> list[str]:
    return sorted(set(ids) - set(others), key=lambda segment: (len(segment), segment))


def _score(
    baseline: Side,
    candidates: Sequence[Side],
    measures: Sequence[Measure],
    segments: Sequence[Segment],
    gated: Collection[str],
    levels: Levels,
    settings: GateSettings,
) -> Iterator[_Scored]:
    units = document_units(segments) if settings.by_document else None
    tags, lengths = dict(islice(rows_by_tag(segments).items(), MOST_TAGS)), rows_by_length(segments)
    group = max(1, _ROWS_AT_ONCE // len(segments))
    for start in range(0, len(candidates), group):
        statistics = [side.statistics for side in candidates[start : start + group]]
        paired = pair_up(measures, baseline.statistics, statistics)
        by_tag, by_length = (slice_results(paired, parts, units, settings.seed) for parts in (tags, lengths))
        for n, metrics in enumerate(judge_metrics(paired.merged(units), gated, levels, settings)):
            yield _Scored(metrics, _worst(paired, n, metrics, segments), by_tag[n], by_length[n])


def _worst(
    paired: Paired, candidate: int, metrics: Mapping[str, MetricResult], segments: Sequence[Segment]
) -> list[str]:
    """By the metrics that regressed, or else by all the gated ones, each as a share of its range."""
    regressed = [result.regressed for result in metrics.values()]
    chosen = regressed if any(regressed) else [result.gated for result in metrics.values()]
    losses = segment_losses(paired, candidate)[:, chosen].sum(axis=1)
    rows = np.argsort(-losses, kind="stable")[:WORST_SEGMENTS]
    return [segments[row].id for row in rows if losses[row] > ROUNDING]


def _conclude(
    name: str,
    baseline: Side,
    candidate: Side,
    scored: _Scored,
    changes: Mapping[str, Changes],
    levels: Levels,
    settings: GateSettings,
    notes: Sequence[str],
) -> Comparison:
    improved = all(result.improved for result in scored.metrics.values() if result.gated)
    breakage = judge_breakage(changes, levels, settings, improved)
    reasons = [metric_change(metric, result) for metric, result in scored.metrics.items() if result.regressed]
    reasons += [
        kind_change(k, result, changes[k].broken) for k, result in breakage.items() if result.regressed
    ]
    return Comparison(
        name=name,
        verdict="regressed" if reasons else "pass",
        reasons=reasons,
        notes=[*notes, *near_misses(scored.metrics, breakage, changes)],
        segments=len(candidate.hypotheses),
        changed=sum(map(operator.ne, baseline.hypotheses, candidate.hypotheses)),
        metrics=scored.metrics,
        broken=[Broken(segment, kind) for kind in breakage for segment in changes[kind].broken],
        breakage=breakage,
        worst=scored.worst,
        by_tag=scored.by_tag,
        by_length=scored.by_length,
    )
