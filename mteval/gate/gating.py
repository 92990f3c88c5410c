"""The gate: from the evaluations of a baseline and a candidate to a verdict."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice, repeat

import numpy as np
from msgspec.structs import replace

from mteval.corpus.corpus import Segment
from mteval.gate.breakage import judge_checks
from mteval.gate.comparison import Comparison, MetricResult
from mteval.gate.evaluator import Evaluation
from mteval.gate.policy import Levels, Policy, can_reach, judge_metrics, metric_reasons, split_alpha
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
from mteval.gate.verdict import Verdict, decide
from mteval.grouping import grouped
from mteval.reasons import Note, Reason

LEAST_SHARED = 0.9
"""The share of a candidate's segments that its baseline must have."""
WORST_SEGMENTS = 10

# Candidates share their draws in groups of at most this many rows, which bounds the memory.
_ROWS_AT_ONCE = 100_000


_Compared = tuple[Comparison, list[Reason]]
"""A candidate's figures, with the reasons and notes that they give."""


def gate(
    baseline: Evaluation | None, candidate: Evaluation, policy: Policy, given: Sequence[Reason] = ()
) -> Verdict:
    """The candidate's verdict. `given` adds the caller's own remarks, such as why there is no baseline."""
    return gate_each(baseline, [candidate], policy, given)[0]


def gate_each(
    baseline: Evaluation | None,
    candidates: Sequence[Evaluation],
    policy: Policy,
    given: Sequence[Reason] = (),
) -> list[Verdict]:
    """`gate` for each candidate. They share the work of resampling, but no verdict depends on another."""
    verdicts = []
    for _, alike in groupby(candidates, _coverage):
        group = list(alike)
        refusal = list(_too_little_shared(baseline, group[0])) if baseline and not policy.rates else []
        compared = _compare(baseline, group, policy) if baseline and not refusal else repeat((None, refusal))
        for candidate, (comparison, found) in zip(group, compared, strict=False):
            remarks = [*found, *_floors(candidate, policy), *candidate.notes, *given]
            verdicts.append(decide(remarks, comparison, policy.enforced))
    return verdicts


def _coverage(evaluation: Evaluation) -> list[bytes]:
    """Which segments it tried, translated and was scored on. Candidates alike in this share their draws."""
    masks = [evaluation.output.translated, evaluation.output.tried]
    return [mask.tobytes() for mask in (*masks, *(m.counted for m in evaluation.measurements.values()))]


def _too_little_shared(baseline: Evaluation, candidate: Evaluation) -> Iterator[Reason]:
    old, new = baseline.output, candidate.output
    shared = int((old.tried & new.tried).sum()) if (old.translated & new.translated).any() else 0
    if not shared or shared < LEAST_SHARED * new.tried.sum():
        figures = {"shared": shared, "tried": int(new.tried.sum()), "least": LEAST_SHARED}
        yield Reason("gate.little-shared", old.name, figures=figures, effect="invalid")


def _floors(candidate: Evaluation, policy: Policy) -> Iterator[Reason]:
    """What the metrics hold against a candidate whatever its baseline, such as a missed `min_toeic`."""
    for metric in candidate.evaluator.metrics if policy.enforced else ():
        if measurement := candidate.measurements.get(metric.measure.name):
            yield from metric.judge(measurement, policy.settings)


def _compare(baseline: Evaluation, candidates: Sequence[Evaluation], policy: Policy) -> Iterator[_Compared]:
    """Test each candidate's metrics and findings. All must have translated the same segments."""
    shared = _Shared(baseline, candidates[0])
    gated = [] if policy.rates else baseline.evaluator.gated(policy.settings)
    levels = split_alpha(policy, len(gated))
    unscored = Comparison(name=""), [Note("gate.by-rates" if policy.rates else "gate.checks-only")]
    scored = (
        _score(baseline, candidates, shared, gated, levels, policy.settings) if gated else repeat(unscored)
    )
    left_out = [] if policy.rates else list(_left_out(baseline, candidates[0]))
    for candidate, (figures, remarks) in zip(candidates, scored, strict=False):
        old, new = baseline.output.hypotheses, candidate.output.hypotheses
        checks = judge_checks(baseline, candidate, policy, levels.share)
        rows = np.flatnonzero(candidate.output.translated).tolist() if policy.rates else shared.rows
        comparison = replace(
            figures,
            name=candidate.output.name,
            segments=len(rows),
            changed=sum(old[row] != new[row] for row in rows),
            broken=checks.broken,
            breakage=checks.results,
            pooled=checks.pooled,
            waived=checks.waived,
        )
        summary = _better_but_broken(comparison, checks.reasons)
        yield comparison, [*summary, *remarks, *checks.reasons, *left_out]


def _score(
    baseline: Evaluation,
    candidates: Sequence[Evaluation],
    shared: "_Shared",
    gated: Sequence[str],
    levels: Levels,
    settings: GateSettings,
) -> Iterator[_Compared]:
    """The metrics' part of each comparison."""
    units = document_units(shared.segments) if settings.by_document else None
    parts = dict(islice(rows_by_tag(shared.segments).items(), MOST_TAGS)), rows_by_length(shared.segments)
    limits = list(_limits(shared, units, gated, levels, settings))
    measures, before = list(baseline.evaluator.measures.values()), shared.statistics(baseline)
    size = max(1, _ROWS_AT_ONCE // len(shared.rows))
    for group in (candidates[start : start + size] for start in range(0, len(candidates), size)):
        paired = pair_up(measures, before, [shared.statistics(candidate) for candidate in group])
        by_tag, by_length = (slice_results(paired, part, units, settings.seed) for part in parts)
        for n, metrics in enumerate(judge_metrics(paired.merged(units), gated, levels, settings)):
            worst = _worst(paired, n, metrics, shared.segments)
            figures = Comparison(
                name="", metrics=metrics, worst=worst, by_tag=by_tag[n], by_length=by_length[n]
            )
            yield figures, [*_metric_remarks(baseline, group[n], metrics), *limits]


def _better_but_broken(comparison: Comparison, reasons: Sequence[Reason]) -> Iterator[Note]:
    gated = [result for result in comparison.metrics.values() if result.gated]
    lines = dict.fromkeys(segment for reason in reasons if reason.effect for segment in reason.segments)
    if lines and gated and all(result.improved for result in gated):
        yield Note("gate.better-but-broken", segments=tuple(lines))


class _Shared:
    """The segments that both sides have translated, and those of them that each metric counts on both."""

    def __init__(self, baseline: Evaluation, candidate: Evaluation) -> None:
        evaluator = baseline.evaluator
        translated = baseline.output.translated & candidate.output.translated
        self.rows: list[int] = np.flatnonzero(translated).tolist()
        self.segments = [evaluator.corpus.segments[row] for row in self.rows]
        self.counted = {
            name: (baseline.measurements[name].counted & candidate.measurements[name].counted)[self.rows]
            for name in evaluator.measures
        }

    def statistics(self, evaluation: Evaluation) -> dict[str, np.ndarray]:
        return {
            name: evaluation.measurements[name].statistics[self.rows] * counted[:, None]
            for name, counted in self.counted.items()
        }


def _worst(
    paired: Paired, candidate: int, metrics: Mapping[str, MetricResult], segments: Sequence[Segment]
) -> list[str]:
    """The ids of the segments that lost most by the metrics that regressed, or else by all gated ones."""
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


def _limits(
    shared: _Shared,
    documents: np.ndarray | None,
    gated: Sequence[str],
    levels: Levels,
    settings: GateSettings,
) -> Iterator[Note]:
    """Notes on what the test set cannot show, above all for being too small."""
    segments = shared.segments
    units, unit = (np.arange(len(segments)), "segment") if documents is None else (documents, "document")
    names_by_count = grouped((len(set(units[shared.counted[name]].tolist())), name) for name in gated)
    for count, names in names_by_count.items():
        narrow = count < FEWEST_FOR_INTERVAL
        figures = {"units": count, "unit": unit, "metrics": names, "narrow": narrow}
        if not can_reach(levels.metric, count):
            yield Note("gate.too-small", figures=figures | {"collapse_shows": can_reach(levels.share, count)})
        elif narrow:
            yield Note("gate.narrow-interval", figures=figures)
    if settings.by_document and documents is None:
        yield Note("gate.no-documents")
    if len({segment.tag for segment in segments} - {None}) > MOST_TAGS:
        yield Note("gate.many-tags", figures={"most": MOST_TAGS})


def _left_out(baseline: Evaluation, candidate: Evaluation) -> Iterator[Note]:
    """Notes on the candidate's translations that the baseline has none to compare with."""
    old, segments = baseline.output, baseline.evaluator.corpus.segments
    for kind, rows in (("gate.added", ~old.tried), ("gate.failed-before", old.tried & ~old.translated)):
        if ids := tuple(segments[row].id for row in np.flatnonzero(rows & candidate.output.translated)):
            yield Note(kind, segments=ids)
