"""Comparing candidates with a baseline, on the segments that both have translated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, repeat

import numpy as np
from msgspec.structs import replace

from mteval.corpus.corpus import Segment
from mteval.gate.breakage import judge_checks
from mteval.gate.comparison import Comparison, MetricResult
from mteval.gate.evaluator import Evaluation
from mteval.gate.policy import (
    Levels,
    Policy,
    can_reach,
    judge_metrics,
    metric_reasons,
    split_alpha,
)
from mteval.gate.settings import GateSettings
from mteval.gate.significance import ROUNDING, Paired, pair_up, segment_losses
from mteval.gate.slices import (
    FEWEST_FOR_INTERVAL,
    MOST_TAGS,
    document_units,
    rows_by_length,
    rows_by_tag,
    slice_results,
)
from mteval.reasons import Note, Reason

WORST_SEGMENTS = 10

# Candidates share their draws in groups of at most this many rows, which bounds the memory.
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class _Scored:
    """What the metrics say of one candidate."""

    figures: Comparison
    remarks: Sequence[Reason]


def compare_evaluations(
    baseline: Evaluation, candidates: Sequence[Evaluation], policy: Policy
) -> list[tuple[Comparison, list[Reason]]]:
    """The figures, reasons and notes of each candidate. All must have translated the same segments."""
    shared = _Shared(baseline, candidates[0])
    gated = [] if policy.rates else baseline.evaluator.gated(policy.settings)
    levels = split_alpha(policy, len(gated))
    unscored = _Scored(Comparison(name=""), [Note("gate.by-rates" if policy.rates else "gate.checks-only")])
    scored = (
        _score(baseline, candidates, shared, gated, levels, policy.settings) if gated else repeat(unscored)
    )
    left_out, results = [] if policy.rates else list(_left_out(baseline, candidates[0])), []
    for candidate, metrics in zip(candidates, scored, strict=False):
        old, new = baseline.output.hypotheses, candidate.output.hypotheses
        checks = judge_checks(baseline, candidate, policy, levels.share)
        rows = np.flatnonzero(candidate.output.translated).tolist() if policy.rates else shared.rows
        comparison = replace(
            metrics.figures,
            name=candidate.output.name,
            segments=len(rows),
            changed=sum(old[row] != new[row] for row in rows),
            broken=checks.broken,
            breakage=checks.results,
            pooled=checks.pooled,
            waived=checks.waived,
        )
        summary = _better_but_broken(comparison, checks.reasons)
        results.append((comparison, [*summary, *metrics.remarks, *checks.reasons, *left_out]))
    return results


def _score(
    baseline: Evaluation,
    candidates: Sequence[Evaluation],
    shared: "_Shared",
    gated: Sequence[str],
    levels: Levels,
    settings: GateSettings,
) -> Iterator[_Scored]:
    units = document_units(shared.segments) if settings.by_document else None
    parts = dict(islice(rows_by_tag(shared.segments).items(), MOST_TAGS)), rows_by_length(shared.segments)
    limits = list(_limits(shared, gated, levels, settings))
    measures, before = [metric.measure for metric in baseline.evaluator.compared], shared.statistics(baseline)
    size = max(1, _ROWS_AT_ONCE // len(shared.rows))
    for group in (candidates[start : start + size] for start in range(0, len(candidates), size)):
        paired = pair_up(measures, before, [shared.statistics(candidate) for candidate in group])
        by_tag, by_length = (slice_results(paired, part, units, settings.seed) for part in parts)
        for n, metrics in enumerate(judge_metrics(paired.merged(units), gated, levels, settings)):
            worst = _worst(paired, n, metrics, shared.segments)
            figures = Comparison(
                name="", metrics=metrics, worst=worst, by_tag=by_tag[n], by_length=by_length[n]
            )
            yield _Scored(figures, [*_metric_remarks(baseline, group[n], metrics), *limits])


def _better_but_broken(comparison: Comparison, reasons: Sequence[Reason]) -> Iterator[Note]:
    gated = [result for result in comparison.metrics.values() if result.gated]
    lines = dict.fromkeys(segment for reason in reasons if reason.effect for segment in reason.segments)
    if lines and gated and all(result.improved for result in gated):
        yield Note("gate.better-but-broken", segments=tuple(lines))


class _Shared:
    """The segments that both sides have translated, and those of them that each metric counts on both."""

    def __init__(self, baseline: Evaluation, candidate: Evaluation) -> None:
        evaluator = baseline.evaluator
        self.rows: list[int] = np.flatnonzero(
            baseline.output.translated & candidate.output.translated
        ).tolist()
        self.segments = [evaluator.corpus.segments[row] for row in self.rows]
        self.counted = {
            name: (baseline.measurements[name].counted & candidate.measurements[name].counted)[self.rows]
            for name in (metric.measure.name for metric in evaluator.compared)
        }

    def statistics(self, evaluation: Evaluation) -> dict[str, np.ndarray]:
        return {
            name: evaluation.measurements[name].statistics[self.rows] * counted[:, None]
            for name, counted in self.counted.items()
        }


def _worst(
    paired: Paired, candidate: int, metrics: Mapping[str, MetricResult], segments: Sequence[Segment]
) -> list[str]:
    """By the metrics that regressed, or else by all the gated ones, each as a share of its range."""
    regressed = [result.regressed for result in metrics.values()]
    chosen = regressed if any(regressed) else [result.gated for result in metrics.values()]
    losses = segment_losses(paired, candidate)[:, chosen].sum(axis=1)
    rows = np.argsort(-losses, kind="stable")[:WORST_SEGMENTS]
    return [segments[row].id for row in rows if losses[row] > ROUNDING]


def _metric_remarks(
    baseline: Evaluation, candidate: Evaluation, metrics: Mapping[str, MetricResult]
) -> list[Reason]:
    """A metric that words its own fall, as the TOEIC mark does in points, needs no second reason for it."""
    remarks, plain = list[Reason](), {}
    for metric in baseline.evaluator.compared:
        name = metric.measure.name
        own = list(metric.interpret(baseline.measurements[name], candidate.measurements[name], metrics[name]))
        remarks += own
        if not any(remark.effect == "regressed" for remark in own):
            plain[name] = metrics[name]
    return [*remarks, *metric_reasons(plain)]


def _limits(shared: _Shared, gated: Sequence[str], levels: Levels, settings: GateSettings) -> Iterator[Note]:
    """What the test set is too small to show."""
    segments = shared.segments
    by_document = settings.by_document and any(segment.document is not None for segment in segments)
    units = document_units(segments) if by_document else np.arange(len(segments))
    names_by_count: dict[int, list[str]] = {}
    for name in gated:
        names_by_count.setdefault(len(set(units[shared.counted[name]].tolist())), []).append(name)
    for count, names in names_by_count.items():
        narrow, unit = count < FEWEST_FOR_INTERVAL, "document" if by_document else "segment"
        figures = {"units": count, "unit": unit, "metrics": names, "narrow": narrow}
        if not can_reach(levels.metric, count):
            yield Note("gate.too-small", figures=figures | {"collapse_shows": can_reach(levels.share, count)})
        elif narrow:
            yield Note("gate.narrow-interval", figures=figures)
    if settings.by_document and not by_document:
        yield Note("gate.no-documents")
    if len({segment.tag for segment in segments} - {None}) > MOST_TAGS:
        yield Note("gate.many-tags", figures={"most": MOST_TAGS})


def _left_out(baseline: Evaluation, candidate: Evaluation) -> Iterator[Note]:
    old, tried, segments = baseline.output, candidate.output.tried, baseline.evaluator.corpus.segments
    for kind, rows in (("gate.added", ~old.tried), ("gate.failed-before", old.tried & ~old.translated)):
        if ids := tuple(segments[row].id for row in np.flatnonzero(rows & tried)):
            yield Note(kind, segments=ids)
