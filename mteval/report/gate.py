"""The wording of the reasons and notes that `gate/` gives."""

from mteval.reasons import Reason
from mteval.report.wording import Sentences, amount, counted, decimals, listed, p_text


def p_clause(p_value: float) -> str:
    return f"p {p_text(p_value)}" if p_value < 1e-6 else f"p = {p_text(p_value)}"


def metric_change(reason: Reason) -> str:
    f = reason.figures
    places = decimals(f["span"])
    return (
        f"{reason.subject} {'fell' if f['delta'] < 0 else 'rose'} by {abs(f['delta']):.{places}f}, "
        f"from {f['baseline']:.{places}f} to {f['candidate']:.{places}f} "
        f"(95% interval {f['low']:+.{places}f} to {f['high']:+.{places}f}, {p_clause(f['p_value'])})."
    )


_STATES = "empty untranslated truncated repeated escaped leaked shifted garbled tokenized".split()
"""The kinds of check whose names read as adjectives, as in "newly empty"."""


def _kind_change(reason: Reason) -> str:
    f, kind, one = reason.figures, reason.subject, reason.figures["broken"] == 1
    if f["limit"] is not None:
        ground = f"the limit is {f['limit']}"
    elif "baseline_rate" in f:
        rates = f"{f['broken'] / f['tried']:.1%}, against {f['baseline_rate']:.1%} in the baseline"
        ground = f"{rates}, {p_clause(f['p_value'])}"
    else:
        ground = f"{f['mended']} mended, {p_clause(f['p_value'])}"
    if kind in _STATES or not kind:
        state = f"{'is' if one else 'are'} newly {kind or 'broken, in several ways'}"
    else:
        state = "failed" if kind == "failed" else f"newly {'fails' if one else 'fail'} the `{kind}` check"
    if one:
        return f"Segment {listed(reason.segments)} {state} ({ground})."
    return f"{counted(f['broken'], 'segment')} {state} ({ground}): {listed(reason.segments)}."


def _too_small(reason: Reason) -> str:
    f = reason.figures
    drop = "only a collapse" if f["collapse_shows"] else "no drop"
    doubt = ", and the interval is narrower than it should be" * f["narrow"]
    return (
        f"With only {counted(f['units'], f['unit'])}, {drop} in {' or '.join(f['metrics'])} "
        f"can be significant{doubt}. Use more {f['unit']}s."
    )


def _narrow_interval(reason: Reason) -> str:
    f = reason.figures
    return (
        f"With only {counted(f['units'], f['unit'])}, the interval of {' or '.join(f['metrics'])} "
        "is narrower than it should be. The p-value can still be trusted."
    )


def _advisory_failed(reason: Reason) -> str:
    cause = reason.message or "its message may quote the test set, so it is only in the run file."
    return f"`{reason.subject}`, which is not gated, could not be scored: {cause}"


def _spending(reason: Reason) -> str:
    f, name = reason.figures, reason.subject
    scale, unit = (1, "s a request") if name.startswith("latency") else (1000, "for 1,000 segments")
    times = f" ({f['candidate'] / f['baseline']:.1f} times)" if f["baseline"] else ""
    limit = (
        f"the limit is {f['limit']:g} times" if f["limit"] else "to limit that, set `max_ratio` under [gate]"
    )
    old, new = (amount(scale * f[side]) for side in ("baseline", "candidate"))
    return f"{name} rose from {old} to {new} {unit}{times}; {limit}."


SENTENCES: Sentences = {
    "gate.spending": _spending,
    "gate.spending-unknown": "`max_ratio` for `{subject}` was not checked, since {side} has no such figure.",
    "gate.metric-fell": metric_change,
    "gate.within-margin": lambda r: (
        f"{metric_change(r)} That is within the margin of {r.figures['margin']:g}."
    ),
    "gate.not-gated": lambda r: f"{metric_change(r)} It is not gated.",
    "gate.too-few-differ": lambda r: (
        f"{metric_change(r)} Too few segments differ for any drop to be significant."
    ),
    "gate.broken": _kind_change,
    "gate.pooled": _kind_change,
    "gate.better-but-broken": lambda r: (
        f"Better on every metric, with {counted(len(r.segments), 'line')} to fix or accept."
    ),
    "gate.checks-only": "The test set has no references, so only the checks are gated.",
    "gate.by-rates": "The test set changes nightly, so only the rates of findings are gated.",
    "gate.few-broken": lambda r: f"{_kind_change(r)} That alone does not fail the gate.",
    "gate.too-small": _too_small,
    "gate.narrow-interval": _narrow_interval,
    "gate.no-documents": "The test set names no documents, so segments were resampled.",
    "gate.many-tags": "Results by tag cover the {most} largest tags.",
    "gate.added": "Only strict checks apply to {count} that the baseline lacks: {ids}.",
    "gate.failed-before": "Only strict checks apply to {count} that the baseline failed to translate: {ids}.",
    "gate.little-shared": (
        "Only {shared:,} of the {tried:,} segments are in the baseline {subject}; a comparison needs "
        "{least:.0%}. Run the release on today's corpus, and pin that run with "
        "`mteval promote --accept-regression`."
    ),
    "gate.unreviewed": (
        "`{subject}` gave no usable reply for {count} of {system}, which its score leaves out: {ids}."
    ),
    "gate.little-reviewed": (
        "`{subject}` judged only {judged:,} of the {segments:,} segments in both versions, which is too few "
        "to gate on. Look at the others, or choose a model that follows instructions better."
    ),
    "gate.unscored": "The scores leave out {count} that failed: {ids}.",
    "gate.unreferenced": "The metrics that need a reference leave out {count} without one: {ids}.",
    "gate.advisory-failed": _advisory_failed,
    "gate.incomplete": lambda r: (
        r.message or "The run failed. Its message may quote the test set, so it is only in the run file."
    ),
    "gate.as-stated": "{text}",
}
