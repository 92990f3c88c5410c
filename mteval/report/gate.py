"""The gate's reasons and notes in words, the same in the log, the summary and the report."""

import math

from mteval.reasons import Reason
from mteval.report.wording import Sentences, counted, listed


def decimals(span: float) -> int:
    """Two places for a score from 0 to 100, and four for one from 0 to 1."""
    return min(6, max(2, 4 - round(math.log10(span))))


def p_text(p_value: float) -> str:
    return "< 0.000001" if p_value < 1e-6 else f"{p_value:.{max(3, -math.floor(math.log10(p_value)))}f}"


def _p_clause(p_value: float) -> str:
    return f"p {p_text(p_value)}" if p_value < 1e-6 else f"p = {p_text(p_value)}"


def _metric_change(reason: Reason) -> str:
    f = reason.figures
    places = decimals(f["span"])
    return (
        f"{reason.subject} {'fell' if f['delta'] < 0 else 'rose'} by {abs(f['delta']):.{places}f}, "
        f"from {f['baseline']:.{places}f} to {f['candidate']:.{places}f} "
        f"(95% interval {f['low']:+.{places}f} to {f['high']:+.{places}f}, {_p_clause(f['p_value'])})."
    )


def _kind_change(reason: Reason) -> str:
    f, kind = reason.figures, reason.subject
    over_limit = f["limit"] is not None and f["broken"] > f["limit"]
    ground = (
        f"the limit is {f['limit']}" if over_limit else f"{f['mended']} mended, {_p_clause(f['p_value'])}"
    )
    state = "failed" if kind == "failed" else f"{'is' if f['broken'] == 1 else 'are'} newly {kind}"
    return f"{counted(f['broken'], 'segment')} {state} ({ground}): {listed(reason.segments)}."


def _too_small(reason: Reason) -> str:
    f = reason.figures
    drop = "only a collapse" if f["collapse_shows"] else "no drop"
    doubt = ", and an interval is too narrow to trust" * f["narrow"]
    return (
        f"With only {counted(f['units'], f['unit'])}, {drop} in {' or '.join(f['metrics'])} "
        f"can be significant{doubt}. Use more of them."
    )


def _narrow_interval(reason: Reason) -> str:
    f = reason.figures
    return (
        f"With only {counted(f['units'], f['unit'])}, an interval of {' or '.join(f['metrics'])} "
        "is too narrow to trust. The p-value holds."
    )


def _advisory_failed(reason: Reason) -> str:
    cause = reason.message or "its message may quote the test set, so it is only in the run file."
    return f"`{reason.subject}`, which is not gated, could not be scored: {cause}"


SENTENCES: Sentences = {
    "gate.metric-fell": _metric_change,
    "gate.within-margin": lambda r: (
        f"{_metric_change(r)} That is within the margin of {r.figures['margin']:g}."
    ),
    "gate.not-gated": lambda r: f"{_metric_change(r)} It is not gated.",
    "gate.too-few-differ": lambda r: (
        f"{_metric_change(r)} Too few segments differ for any drop to be significant."
    ),
    "gate.broken": _kind_change,
    "gate.few-broken": lambda r: f"{_kind_change(r)} That alone does not fail the gate.",
    "gate.too-small": _too_small,
    "gate.narrow-interval": _narrow_interval,
    "gate.no-documents": "The test set names no documents, so segments were resampled.",
    "gate.many-tags": "Results by tag cover the {most} largest tags.",
    "gate.added": "{count} added since the baseline, and held only to hard limits: {ids}.",
    "gate.failed-before": "{count} failed in the baseline, and held only to hard limits: {ids}.",
    "gate.little-shared": (
        "Only {shared:,} of the {tried:,} segments are in the baseline {subject}; a comparison needs "
        "{least:.0%}. Run the release on today's corpus, and pin that run with "
        "`mteval promote --accept-regression`."
    ),
    "gate.unscored": "{count} failed, and went unscored: {ids}.",
    "gate.unreferenced": "The metrics that need a reference leave out {count} with none: {ids}.",
    "gate.advisory-failed": _advisory_failed,
    "gate.incomplete": lambda r: (
        r.message or "The run failed. Its message may quote the test set, so it is only in the run file."
    ),
    "gate.as-stated": "{text}",
}
