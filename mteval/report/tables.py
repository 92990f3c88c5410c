"""A comparison's figures as rows of text, the same in the log and in the summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mteval.gate.comparison import Comparison, MetricResult, Slice, SliceChange
from mteval.report.gate import decimals, p_text


@dataclass(frozen=True)
class TextTable:
    subject: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


def comparison_tables(comparison: Comparison) -> list[TextTable]:
    """The metrics, and then whichever other tables have something to say."""
    tables = [_metric_table(comparison.metrics)] if comparison.metrics else []
    if comparison.breakage:
        tables.append(_breakage_table(comparison))
    for label, slices in (("tag", comparison.by_tag), ("length", comparison.by_length)):
        if comparison.changed and len(slices) > 1:
            tables.append(_slice_table(label, slices, comparison.metrics))
    return tables


def _metric_table(metrics: Mapping[str, MetricResult]) -> TextTable:
    columns = ("metric", "baseline", "candidate", "change (95% interval)", "p", "detectable drop", "verdict")
    rows = [
        (
            name if result.higher_is_better else f"{name} (lower is better)",
            f"{result.baseline:.{decimals(result.span)}f}",
            f"{result.candidate:.{decimals(result.span)}f}",
            _change(result, decimals(result.span)),
            p_text(result.p_value),
            "none: too few differ"
            if result.detectable is None
            else f"{result.detectable:.{decimals(result.span)}f}",
            _verdict(result.regressed) if result.gated else "not gated",
        )
        for name, result in metrics.items()
    ]
    return TextTable("metrics", columns, rows)


def _breakage_table(comparison: Comparison) -> TextTable:
    rows = [
        (
            kind,
            f"{result.broken:,}",
            f"{result.mended:,}",
            p_text(result.p_value),
            "-" if result.limit is None else f"{result.limit:,}",
            _verdict(result.regressed),
        )
        for kind, result in [
            *comparison.breakage.items(),
            *([("all statistical", comparison.pooled)] if comparison.pooled else []),
        ]
    ]
    return TextTable("broken segments", ("kind", "newly broken", "mended", "p", "limit", "verdict"), rows)


def _slice_table(label: str, slices: Sequence[Slice], metrics: Mapping[str, MetricResult]) -> TextTable:
    rows = [
        (
            part.name,
            f"{part.segments:,}",
            *(_change(part.metrics[name], decimals(metrics[name].span)) for name in metrics),
        )
        for part in slices
    ]
    return TextTable(f"change by {label}", (label, "segments", *metrics), rows)


def _change(result: MetricResult | SliceChange, places: int) -> str:
    interval = "" if result.low is None else f" ({result.low:+.{places}f} to {result.high:+.{places}f})"
    return f"{result.delta:+.{places}f}{interval}"


def _verdict(regressed: bool) -> str:
    return "REGRESSED" if regressed else "pass"
