"""The report's first table: each run's verdict, with its scores, speed and cost."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import NamedTuple

from mteval.gate.comparison import MetricResult
from mteval.gate.run import RunHeader
from mteval.report import toefl, toeic
from mteval.report.tables import score_text
from mteval.report.wording import amount, decimals
from mteval.toeic.placement import Placement

_SPENDING = {
    "seconds": "seconds per 1,000 segments",
    "latency_median": "median latency, s",
    "latency_p95": "95th-percentile latency, s",
}


class Cell(NamedTuple):
    figure: str
    detail: str = ""
    change: str = ""
    """The change from the baseline."""
    tone: str = "muted"
    """The CSS class of `change`."""


def when(header: RunHeader) -> str:
    return f"{header.time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def exam_name(placement: Placement, suffix: str = "") -> str:
    exam = "Panel" if placement.panel_low is None else placement.exam
    return f"{exam}{suffix}{' (simulated panel)' * placement.simulated}"


def spending_figures(header: RunHeader) -> dict[str, float]:
    """A run's time, cost and usage, each under a name that gives its unit."""
    return {
        _SPENDING.get(name, f"{name.replace('_', ' ')} per 1,000 segments"): (
            value if name.startswith("latency") else 1000 * value
        )
        for name, value in header.spending.items()
    }


def overview(headers: Sequence[RunHeader]) -> tuple[list[str], dict[str, dict[str, Cell]]]:
    """The columns that any run fills, and each run's cells, by its id and then by column."""
    cells: dict[str, dict[str, Cell]] = {header.id: {} for header in headers}
    columns: dict[str, None] = {}
    for group in (_placement, _reading, _metrics, _spending):
        for header in headers:
            found = dict(group(header))
            cells[header.id] |= found
            columns |= dict.fromkeys(found)
    return list(columns), cells


def _placement(header: RunHeader) -> Iterator[tuple[str, Cell]]:
    if (p := header.toeic) is None:
        return
    if p.score is not None:
        cell = Cell(f"{p.score:g}", f"({p.low:g}-{p.high:g})")
    elif p.no_score == "no-scores":
        cell = Cell("", toeic.headline(p))
    elif p.no_score:
        cell = Cell("", "no score")
    elif p.at_least is not None:
        cell = Cell(f"≥ {p.at_least:g}", "above the panel")
    else:
        cell = Cell("", f"{p.range} the panel")
    detail = cell.detail + " *" * bool(toeic.caveats(p))
    remarks = (*header.verdict.reasons, *header.verdict.notes)
    moved = next((remark.figures for remark in remarks if remark.kind == "toeic.points"), None)
    result = header.verdict.figures.metrics.get("toeic")
    if result and moved and moved["delta"] and not moved["extrapolated"] and p.score is not None:
        change = "+" * (moved["delta"] > 0) + toeic.points(moved["delta"])
        yield exam_name(p), Cell(cell.figure, detail, *_change(change, result))
    else:
        yield exam_name(p), Cell(cell.figure, detail)


def _change(text: str, result: MetricResult) -> tuple[str, str]:
    """A cell's `change` and `tone`. A significant change gets an arrow as well as a colour."""
    if result.regressed:
        return f"▼ {text}", "bad"
    return (f"▲ {text}", "good") if result.improved else (text, "muted")


def _reading(header: RunHeader) -> Iterator[tuple[str, Cell]]:
    if result := header.toefl:
        figure, _, interval = toefl.score_text(result).partition(" ")
        cell = Cell("", "no score") if result.score is None else Cell(figure, interval)
        remarks = (
            ", estimated" * result.estimated
            + ", extrapolated" * result.extrapolated
            + f", {result.changed} of {result.segments} unread" * bool(result.changed)
        )
        name = f"TOEFL-style reading{' (simulated readers)' * result.simulated}"
        yield name, cell._replace(detail=cell.detail + remarks)
    if read := header.reading:
        yield "Model-read accuracy", Cell(f"{read.accuracy:.1f}%", f"({read.low:.1f}-{read.high:.1f})")


def _metrics(header: RunHeader) -> Iterator[tuple[str, Cell]]:
    for name, score in header.scores.items():
        figure, result = score_text(name, score.score), header.verdict.figures.metrics.get(name)
        if result and result.delta:
            yield name, Cell(figure, "", *_change(f"{result.delta:+.{decimals(result.span)}f}", result))
        else:
            yield name, Cell(figure)


def _spending(header: RunHeader) -> Iterator[tuple[str, Cell]]:
    if speed := header.segments_per_second:
        yield "Speed (segments/s)", Cell(amount(speed))
    if header.latency:
        median = f"{amount(header.latency.median)} s"
        yield "Latency (median)", Cell(median, "", *_rise(header, "latency_median"))
    if header.cost is not None:
        yield "Cost", Cell(amount(header.cost), "", *_rise(header, "cost"))


def _rise(header: RunHeader, name: str) -> tuple[str, str]:
    """How many times the baseline's figure this one is, where the gate remarked on it."""
    for reason in (*header.verdict.reasons, *header.verdict.notes):
        if (reason.kind, reason.subject) == ("gate.spending", name) and reason.figures["baseline"]:
            times = f"{reason.figures['candidate'] / reason.figures['baseline']:.1f}× baseline"
            return (f"✕ {times}", "bad") if reason in header.verdict.reasons else (times, "muted")
    return "", "muted"
