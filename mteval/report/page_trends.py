"""A system's history up to the run that is reported: charts of its figures, and a list of what happened."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate, groupby, pairwise
from typing import Literal, NamedTuple

from mteval.gate.run import RunHeader
from mteval.grouping import grouped
from mteval.report import toefl as toefl_wording
from mteval.report.figures import Axis, axis_around
from mteval.report.page_overview import exam_name, spending_figures, when
from mteval.report.tables import score_text
from mteval.report.wording import amount, counted, sentence

MOST_RUNS = 120
_LONGEST_CAUSE = 300
_BROKEN = "segments broken since the baseline"
_HOUR, _DAY = 3600, 86400
_TIME_STEPS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, 12 * _HOUR)
_MOST_DATES = 4

EventKind = Literal["error", "regressed", "recovered", "partial", "change", "baseline"]


class _Value(NamedTuple):
    """One figure of one run."""

    value: float
    text: str
    signature: str | None
    """`None` for a figure that is comparable with no other."""
    from_zero: bool = False


class TrendPoint(NamedTuple):
    x: float
    y: float
    """Both in percent."""
    shape: str
    title: str


@dataclass(frozen=True)
class Chart:
    name: str
    current: str | None
    """The figure of the reported run, if it has one."""
    axis: Axis
    points: Sequence[TrendPoint]
    lines: Sequence[Sequence[TrendPoint]]
    breaks: Sequence[float]
    """Where the test set or a setting changed, in percent."""
    gaps: Sequence[float]
    """Where a run ended in an error, without this figure."""


@dataclass
class Event:
    """Something that happened in one run, or in several in a row. `text` describes the last."""

    kind: EventKind
    text: str
    runs: list[RunHeader]


@dataclass(frozen=True)
class Trend:
    """One system on one corpus."""

    headers: Sequence[RunHeader]
    """Oldest first. The last is the reported run."""
    dates: Sequence[tuple[float, str]]
    charts: Sequence[Chart]
    promotions: Sequence[float]
    """Where the first run against each new baseline lies."""
    events: Sequence[Event]
    """Newest first."""
    pinned: RunHeader | None
    """Today's baseline, if it was pinned after the last gated run."""


@dataclass(frozen=True)
class Past:
    """What a project holds beside the reported runs. It is read for one system and corpus at a time."""

    history_of: Callable[[str, str], Sequence[RunHeader]]
    """A system's runs on a corpus, oldest first."""
    baseline_of: Callable[[str, str], RunHeader | None]
    retired: Sequence[RunHeader] = ()
    """The last run of each system and corpus that was left out, since the project no longer runs it."""
    is_latest: bool = False
    """The reported runs are known to be the latest, which saves looking for later ones."""


def trends_of(reported: Sequence[RunHeader], past: Past) -> Iterator[Trend]:
    """A trend for each reported system that had run before."""
    for pair, own in grouped((header.key, header) for header in reported).items():
        last, restricted = max(own, key=_order), any(header.withhold_text for header in own)
        by_id = {header.id: header for header in (*past.history_of(*pair), *own)}
        ordered = sorted(by_id.values(), key=_order)
        until = [header for header in ordered if _order(header) <= _order(last)][-MOST_RUNS:]
        if len(until) > 1:
            pinned = _newly_pinned(until, past) if last.id == ordered[-1].id else None
            yield _trend([header.redacted(restricted) for header in until], pinned)


def later_runs(reported: Sequence[RunHeader], past: Past) -> list[RunHeader]:
    """The runs that came after a reported one, for the first that has any."""
    for header in () if past.is_latest else reported:
        if later := [other for other in past.history_of(*header.key) if other.sequence > header.sequence]:
            return later
    return []


def _order(header: RunHeader) -> tuple[int, str]:
    return header.sequence, header.id


def _newly_pinned(headers: Sequence[RunHeader], past: Past) -> RunHeader | None:
    used = next((header.baseline for header in reversed(headers) if header.baseline), None)
    pinned = past.baseline_of((used or headers[-1]).system, headers[-1].corpus)
    return None if pinned and used and pinned.id == used.id else pinned


def _trend(headers: Sequence[RunHeader], pinned: RunHeader | None) -> Trend:
    # A run whose clock was ahead must not make a line double back.
    times = list(accumulate((header.time.timestamp() for header in headers), max))
    axis = axis_around(times, least_span=2)
    xs = {header.id: axis.x(time) for header, time in zip(headers, times, strict=True)}
    titles = {h.id: ", ".join(filter(None, (h.verdict.status, when(h), h.label))) for h in headers}
    series: dict[str, dict[str, _Value]] = {}
    for header in headers:
        for name, figure in _values(header):
            series.setdefault(name, {})[header.id] = figure
    if len(series) > 1 and not any(figure.value for figure in series.get(_BROKEN, {}).values()):
        series.pop(_BROKEN, None)
    spent = {name for header in headers for name in spending_figures(header)}
    names, events = sorted(series, key=lambda name: (name in spent, name == _BROKEN)), _events(headers)
    return Trend(
        headers,
        dated_ticks(axis),
        [_chart(name, series[name], headers, xs, titles) for name in names],
        [xs[event.runs[0].id] for event in events if event.kind == "baseline"],
        events,
        pinned,
    )


def dated_ticks(axis: Axis) -> list[tuple[float, str]]:
    """Round times in UTC, on an axis of seconds since 1970: each one's percent from the left, and label."""
    least = (axis.high - axis.low) / _MOST_DATES
    step = next((step for step in _TIME_STEPS if step >= least), _DAY * math.ceil(least / _DAY))
    clock, date = "%H:%M" if step >= 60 else "%H:%M:%S", "%d %b" if step < 60 * _DAY else "%b %Y"
    return [
        (axis.x(time), datetime.fromtimestamp(time, UTC).strftime(clock if time % _DAY else date))
        for time in range(step * math.ceil(axis.low / step), math.floor(axis.high) + 1, step)
    ]


def _values(header: RunHeader) -> Iterator[tuple[str, _Value]]:
    yield from _scores(header).items()
    if comparison := header.verdict.comparison:
        count = len({finding.segment for finding in comparison.broken})
        yield _BROKEN, _Value(count, f"{count:,}", "count", from_zero=True)
    for name, value in spending_figures(header).items():
        yield name, _Value(value, amount(value), "spent", from_zero=True)


def _scores(header: RunHeader) -> dict[str, _Value]:
    scores = {n: _Value(s.score, score_text(n, s.score), s.signature) for n, s in header.scores.items()}
    if placement := header.toeic:
        digest = placement.scale.digest if placement.scale else None
        scores[exam_name(placement, " mark")] = _Value(placement.mark, f"{placement.mark:.4f}", digest)
    if (toefl := header.toefl) and toefl.score is not None:
        # Estimates get a chart of their own, so that none is taken for what people scored.
        name = f"{'estimated ' * toefl.estimated}TOEFL-style score{' (simulated readers)' * toefl.simulated}"
        scores[name] = _Value(toefl.score, toefl_wording.labelled_score(toefl), toefl.design)
    if reading := header.reading:
        text = f"{reading.accuracy:.1f}%"
        scores["model-read accuracy"] = _Value(reading.accuracy, text, reading.signature)
    return scores


def _chart(
    name: str,
    figures: dict[str, _Value],
    headers: Sequence[RunHeader],
    xs: dict[str, float],
    titles: dict[str, str],
) -> Chart:
    """`figures`, `xs` and `titles` are by run id. A line joins only figures that can be compared."""
    values = [figure.value for figure in figures.values()]
    axis = axis_around(values, least_span=0.05 * max(map(abs, values)))
    from_zero = next(iter(figures.values())).from_zero
    if from_zero:
        axis = Axis(0, max(1.1 * max(values), 4 if name == _BROKEN else 0) or 1)
    points, bases, joined = [], [], []
    for header in headers:
        if figure := figures.get(header.id):
            # Failed segments go unscored, so such a run was scored on a test set of its own.
            partial, status = header.failed and not from_zero, header.verdict.status
            shape = "partial" if partial and status in ("pass", "ungated") else status
            title = f"{figure.text}, {titles[header.id]}"
            points.append(TrendPoint(xs[header.id], axis.y(figure.value), shape, title))
            bases.append((header.fingerprint, figure.signature))
            joined.append(bases[-1] if figure.signature and not partial else None)
    stretches = groupby(zip(joined, points, strict=True), lambda pair: pair[0])
    lines = [[point for _, point in group] for basis, group in stretches if basis]
    current = figures.get(headers[-1].id)
    return Chart(
        name,
        current.text if current else None,
        axis,
        points,
        [line for line in lines if len(line) > 1],
        [(a.x + b.x) / 2 for (a, old), (b, new) in pairwise(zip(points, bases, strict=True)) if old != new],
        [xs[h.id] for h in headers if h.verdict.status == "error" and h.id not in figures],
    )


def _events(headers: Sequence[RunHeader]) -> list[Event]:
    events: list[Event] = []
    going_on: dict[Hashable, Event] = {}
    signatures: dict[str, str | None] = {}
    for n, header in enumerate(headers):
        before, going_on, earlier = going_on, {}, headers[:n]
        now = {name: value.signature for name, value in _scores(header).items()}
        changed = {
            name: (signatures[name], new) for name, new in now.items() if signatures.get(name, new) != new
        }
        signatures |= now
        for kind, cause, text in (*_changes(header, earlier, changed), *_outcomes(header, earlier)):
            if (event := before.get((kind, cause))) is None:
                events.append(event := Event(kind, text, []))
            event.text = text
            event.runs.append(header)
            going_on[kind, cause] = event
    return events[::-1]


_Happening = tuple[EventKind, Hashable, str]
"""An event's kind, cause and sentence. Runs in a row that share a kind and a cause make one event."""


def _outcomes(header: RunHeader, earlier: Sequence[RunHeader]) -> Iterator[_Happening]:
    status, reasons = header.verdict.status, header.verdict.reasons
    if header.failed and header.complete:
        yield "partial", None, f"{counted(header.failed, 'segment')} failed, and could not be scored."
    if status == "error" or status == "regressed":
        causes = [sentence(reason).partition("\n")[0] for reason in reasons]
        text = " ".join(c if len(c) <= _LONGEST_CAUSE else f"{c[:_LONGEST_CAUSE]}…" for c in causes)
        worded = status == "error" or any(reason.kind == "gate.as-stated" for reason in reasons)
        yield status, text if worded else frozenset((r.kind, r.subject) for r in reasons), text
    elif status == "pass" and earlier and earlier[-1].verdict.reasons:
        yield "recovered", None, "The gate passed again."


def _changes(
    header: RunHeader, earlier: Sequence[RunHeader], signatures: Mapping[str, tuple[str | None, str | None]]
) -> Iterator[_Happening]:
    """`signatures` holds the old and the new signature of each score whose settings changed in this run."""
    if not earlier:
        return
    if header.fingerprint != (last := earlier[-1]).fingerprint:
        size = (
            f", from {last.segments:,} to {header.segments:,} segments"
            if last.segments != header.segments
            else " in its sources or references"
        )
        yield "change", None, f"The test set changed{size}. Scores before and after cannot be compared."
    for name, (old, new) in signatures.items():
        how = f", from {old} to {new}" if name in header.scores else ""
        yield "change", name, f"The settings behind {name} changed{how}."
    used = next((h.baseline.id for h in reversed(earlier) if h.baseline), None)
    if (baseline := header.baseline) and baseline.id != used:
        name = f"{baseline.label} (run {baseline.id})" if baseline.label else f"run {baseline.id}"
        yield "baseline", baseline.id, f"From this run on, the baseline is {name}."
