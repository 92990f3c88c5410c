"""A comparison's figures as rows of text, the same in the log and in the summary."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mteval.gate.comparison import Comparison, MetricResult, Slice, SliceChange
from mteval.report.wording import decimals, p_text

if TYPE_CHECKING:
    from mteval.gate.ranking import Ranking

CLUSTERS = (
    "Every system in a cluster is significantly better than every system in a later one. "
    "Within a cluster, the order may be chance. Intervals are 95%."
)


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


def ranking_table(ranking: "Ranking") -> TextTable:
    names = list(ranking.systems[0].scores)
    places = {name: 2 if max(abs(s.scores[name].score) for s in ranking.systems) > 1 else 4 for name in names}
    rows = [
        (
            str(system.cluster),
            str(system.rank),
            system.name,
            *(
                f"{s.score:.{places[n]}f} ({s.low:.{places[n]}f} to {s.high:.{places[n]}f})"
                for n, s in system.scores.items()
            ),
            ", ".join(f"{count:,} {kind}" for kind, count in Counter(system.findings).most_common())
            or "none",
        )
        for system in ranking.systems
    ]
    subject = f"{ranking.corpus}, by {ranking.by} on {ranking.segments:,} segments"
    return TextTable(subject, ("cluster", "rank", "system", *names, "findings"), rows)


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
            _verdict(result.regressed, result.improved) if result.gated else "not gated",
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


def _verdict(regressed: bool, improved: bool = False) -> str:
    return "REGRESSED" if regressed else "improved" if improved else "pass"
