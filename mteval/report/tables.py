"""Runs, comparisons and rankings as tables, the same in the log, the summary and the report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from mteval.metrics.settings import BUILT_IN
from mteval.report.blocks import TitledTable, filled_table
from mteval.report.wording import amount, decimals, p_text, tally

if TYPE_CHECKING:
    from mteval.gate.comparison import Comparison, MetricResult, Slice, SliceChange
    from mteval.gate.ranking import Ranking
    from mteval.gate.run import RunHeader
    from mteval.toeic.placement import Placement

CLUSTERS = (
    "Every system in a cluster is significantly better than every system in a later one. "
    "Within a cluster, the order may be chance. Intervals are 95%."
)


def score_text(name: str, score: float) -> str:
    """A score with two places if it runs from 0 to 100, and with four if it is small, as COMET's is."""
    return f"{score:.2f}" if name in BUILT_IN or abs(score) >= 10 else f"{score:.4f}"


def runs_table(headers: "Sequence[RunHeader]", *, with_ids: bool = False) -> TitledTable:
    """A row for each run: with its id and label, or else with the work that it took."""
    from mteval.report.toefl import run_score_cell

    names = list(dict.fromkeys(name for header in headers for name in header.scores))

    def cells(header: "RunHeader") -> dict[str, str | None]:
        speed, latency = header.segments_per_second, header.latency
        work = {
            "translated": f"{header.translated:,}",
            "reused": f"{header.reused:,}",
            "per second": f"{speed:,.1f}" if speed else None,
        }
        return {
            **({"id": header.id, "label": header.label} if with_ids else {}),
            "system": header.system,
            "corpus": header.corpus,
            "verdict": header.verdict.label,
            **{n: score_text(n, header.scores[n].score) if n in header.scores else None for n in names},
            **({} if with_ids else work),
            "latency, median / 95%": f"{amount(latency.median)} / {amount(latency.p95)} s"
            if latency
            else None,
            "cost": None if header.cost is None else amount(header.cost),
            "placement": _placement_cell(header.toeic) if header.toeic else None,
            "TOEFL-style": run_score_cell(header.toefl) if header.toefl else None,
        }

    return filled_table([cells(header) for header in headers])


def _placement_cell(placement: "Placement") -> str:
    """The figure to quote, with all that must be said beside it."""
    from mteval.report.toeic import caveats, headline

    return "; ".join([headline(placement), *["simulated"] * placement.simulated, *caveats(placement)])


def ranking_table(ranking: "Ranking") -> TitledTable:
    names = list(ranking.systems[0].scores)
    places = {name: 2 if max(abs(s.scores[name].score) for s in ranking.systems) > 1 else 4 for name in names}
    rows = [
        (
            system.cluster,
            system.rank,
            system.name,
            *(with_interval(s.score, s.low, s.high, f".{places[n]}f") for n, s in system.scores.items()),
            findings_text(system.findings) or "none",
        )
        for system in ranking.systems
    ]
    title = f"{ranking.corpus}, by {ranking.by} on {ranking.segments:,} segments"
    return TitledTable(("cluster", "rank", "system", *names, "findings"), rows, title)


def findings_text(counts: Mapping[str, int]) -> str:
    """Counts by kind, the largest first, as in `5 escaped, 3 empty`."""
    return tally(dict(Counter(counts).most_common()))


def with_interval(value: float, low: float | None, high: float | None, style: str) -> str:
    """As in `+1.20 (+0.40 to +2.00)`, where `style` is the format `+.2f`."""
    return f"{value:{style}}" + ("" if low is None else f" ({low:{style}} to {high:{style}})")


def comparison_tables(comparison: "Comparison") -> Iterator[TitledTable]:
    """The tables of metrics, broken segments, tags and lengths; each only if it has something to say."""
    if comparison.metrics:
        yield _metric_table(comparison.metrics)
    if comparison.breakage:
        yield _breakage_table(comparison)
    for label, slices in (("tag", comparison.by_tag), ("length", comparison.by_length)):
        if comparison.changed and len(slices) > 1:
            yield _slice_table(label, slices, comparison.metrics)


def _metric_table(metrics: "Mapping[str, MetricResult]") -> TitledTable:
    columns = ("metric", "baseline", "candidate", "change (95% interval)", "p", "detectable drop", "verdict")
    rows = []
    for name, result in metrics.items():
        style = f".{decimals(result.span)}f"
        rows.append(
            (
                name if result.higher_is_better else f"{name} (lower is better)",
                format(result.baseline, style),
                format(result.candidate, style),
                _change(result, result.span),
                p_text(result.p_value),
                "none: too few differ" if result.detectable is None else format(result.detectable, style),
                _verdict(result.regressed, result.improved) if result.gated else "not gated",
            )
        )
    return TitledTable(columns, rows, "metrics")


def _breakage_table(comparison: "Comparison") -> TitledTable:
    pooled = {"all statistical kinds": comparison.pooled} if comparison.pooled else {}
    rows = [
        (
            kind,
            f"{result.broken:,}",
            f"{result.mended:,}",
            p_text(result.p_value),
            "-" if result.limit is None else f"{result.limit:,}",
            _verdict(result.regressed),
        )
        for kind, result in (comparison.breakage | pooled).items()
    ]
    return TitledTable(("kind", "newly broken", "mended", "p", "limit", "verdict"), rows, "broken segments")


def _slice_table(label: str, slices: "Sequence[Slice]", metrics: "Mapping[str, MetricResult]") -> TitledTable:
    rows = [
        (part.name, f"{part.segments:,}", *(_change(part.metrics[n], metrics[n].span) for n in metrics))
        for part in slices
    ]
    return TitledTable((label, "segments", *metrics), rows, f"change by {label}")


def _change(result: "MetricResult | SliceChange", span: float) -> str:
    return with_interval(result.delta, result.low, result.high, f"+.{decimals(span)}f")


def _verdict(regressed: bool, improved: bool = False) -> str:
    return "REGRESSED" if regressed else "improved" if improved else "pass"
