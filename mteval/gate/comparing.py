"""Comparing candidates with a baseline, on the segments that both have translated."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from mteval.checks.base import Finding
from mteval.checks.registry import FAILED, KINDS, check_changes
from mteval.corpus.corpus import Segment
from mteval.gate.comparison import Comparison, MetricResult
from mteval.gate.evaluator import Evaluation
from mteval.gate.policy import (
    Changes,
    Levels,
    Policy,
    can_reach,
    check_reasons,
    judge_checks,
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


def compare_evaluations(
    baseline: Evaluation, candidates: Sequence[Evaluation], policy: Policy
) -> list[tuple[Comparison, list[Reason]]]:
    """The figures, reasons and notes of each candidate. All must have translated the same segments."""
    settings, evaluator = policy.settings, baseline.evaluator
    shared = _Shared(baseline, candidates[0])
    gated = evaluator.gated(settings)
    levels = split_alpha(policy, len(gated))
    units = document_units(shared.segments) if settings.by_document else None
    parts = dict(islice(rows_by_tag(shared.segments).items(), MOST_TAGS)), rows_by_length(shared.segments)
    limits = [*_limits(shared, gated, levels, settings), *_left_out(baseline, candidates[0])]
    measures, before = [metric.measure for metric in evaluator.compared], shared.statistics(baseline)
    size, results = max(1, _ROWS_AT_ONCE // len(shared.rows)), []
    for group in (candidates[start : start + size] for start in range(0, len(candidates), size)):
        paired = pair_up(measures, before, [shared.statistics(candidate) for candidate in group])
        by_tag, by_length = (slice_results(paired, part, units, settings.seed) for part in parts)
        for n, metrics in enumerate(judge_metrics(paired.merged(units), gated, levels, settings)):
            old, new = baseline.output.hypotheses, group[n].output.hypotheses
            improved = all(result.improved for result in metrics.values() if result.gated)
            kinds = judge_checks(find_changes(baseline, group[n]), levels, settings, improved)
            comparison = Comparison(
                name=group[n].output.name,
                segments=len(shared.rows),
                changed=sum(old[row] != new[row] for row in shared.rows),
                metrics=metrics,
                broken=[Finding(segment, kind) for kind, (_, ids) in kinds.items() for segment in ids],
                breakage={kind: result for kind, (result, _) in kinds.items()},
                worst=_worst(paired, n, metrics, shared.segments),
                by_tag=by_tag[n],
                by_length=by_length[n],
            )
            reasons = [*metric_reasons(metrics), *check_reasons(kinds)]
            results.append((comparison, [*_interpreted(baseline, group[n], metrics), *reasons, *limits]))
    return results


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


def find_changes(baseline: Evaluation, candidate: Evaluation) -> dict[str, Changes]:
    """By kind, in the order of the corpus."""
    corpus, old, new = baseline.evaluator.corpus, baseline.output, candidate.output
    sides = (old, baseline.found), (new, candidate.found)
    before = {**baseline.found, **check_changes(corpus, sides[0], sides[1])}
    after = {**candidate.found, **check_changes(corpus, sides[1], sides[0])}
    changes = {}
    for kind in KINDS:
        paired = old.tried & new.tried if kind == FAILED else old.translated & new.translated
        gained, lost = (
            sorted(corpus.rows[segment] for segment in a[kind] - b[kind])
            for a, b in ((after, before), (before, after))
        )
        changes[kind] = Changes(
            broken=[corpus.segments[row].id for row in gained if paired[row]],
            mended=[corpus.segments[row].id for row in lost if paired[row]],
            unpaired=[corpus.segments[row].id for row in gained if not paired[row]],
        )
    return changes


def _worst(
    paired: Paired, candidate: int, metrics: Mapping[str, MetricResult], segments: Sequence[Segment]
) -> list[str]:
    """By the metrics that regressed, or else by all the gated ones, each as a share of its range."""
    regressed = [result.regressed for result in metrics.values()]
    chosen = regressed if any(regressed) else [result.gated for result in metrics.values()]
    losses = segment_losses(paired, candidate)[:, chosen].sum(axis=1)
    rows = np.argsort(-losses, kind="stable")[:WORST_SEGMENTS]
    return [segments[row].id for row in rows if losses[row] > ROUNDING]


def _interpreted(
    baseline: Evaluation, candidate: Evaluation, metrics: Mapping[str, MetricResult]
) -> Iterator[Note]:
    for metric in baseline.evaluator.compared:
        name = metric.measure.name
        yield from metric.interpret(baseline.measurements[name], candidate.measurements[name], metrics[name])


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
