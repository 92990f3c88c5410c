"""The HTML report: one file, which opens offline and loads nothing."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import urlencode

from msgspec.structs import replace

from mteval.checks.base import Span
from mteval.corpus.languages import UNSPACED
from mteval.gate.comparison import Comparison, Slice
from mteval.gate.ranking import Ranking
from mteval.gate.run import Run, RunHeader, SegmentResult
from mteval.grouping import grouped
from mteval.io.templates import render_in_pieces
from mteval.reasons import Reason
from mteval.report.blocks import TitledTable
from mteval.report.explanation import SEVERITY, Example, Explanation, explain
from mteval.report.figures import Axis, axis_around
from mteval.report.page_overview import overview, spending_figures, when
from mteval.report.page_segments import Remark, data_elements, remarks_of
from mteval.report.page_trends import Past, later_runs, trends_of
from mteval.report.tables import CLUSTERS, comparison_tables, ranking_table
from mteval.report.toefl_section import StudySection
from mteval.report.toeic import caveats, points
from mteval.report.toeic_figures import rulers_of
from mteval.report.wording import amount, counted, sentence, tally, visible

_AROUND_ID = "\ud800"
"""Sets off the segment ids in a sentence. It is a lone surrogate, which no stored text can hold."""


@dataclass(frozen=True)
class _GateTable:
    """A table of the gate's figures. One by tag or by length also draws each change with its interval."""

    table: TitledTable
    slices: Sequence[Slice]
    """One for each row; none in the other tables."""
    axes: dict[str, Axis]
    """By metric."""


@dataclass(frozen=True)
class _Marks:
    """What to show on one of a run's examples."""

    remarks: Sequence[Remark]
    source: list[Span]
    new: list[Span]


@dataclass(frozen=True)
class _Card:
    """What the page shows of one run, above the table of segments."""

    run: Run
    explanation: Explanation
    counts: dict[str, int]
    """How many segments have a remark in each state; or, if no remark has a state, how many have any."""
    marks: dict[str, _Marks]
    """By the segment of each example."""

    @property
    def header(self) -> RunHeader:
        return self.run.header

    @property
    def by_character(self) -> bool:
        return self.header.pair.partition("-")[2] in UNSPACED


def report_html(
    runs: Sequence[Run], past: Past, rankings: Sequence[Ranking], studies: Sequence[StudySection]
) -> Iterator[bytes]:
    """The report's bytes. They come in pieces, so that only one run's segments are in memory at a time."""
    runs = sorted((run.redacted() for run in runs), key=lambda run: run.header.corpus)
    cards = sorted(map(_card, runs), key=_urgency)
    headers, listed = [card.header for card in cards], [card for card in cards if card.run.segments]

    columns, cells = overview(headers)
    folder = files("mteval.report") / "templates"
    script = "".join((folder / name).read_text("utf-8") for name in ("differences.js", "table.js")).encode()
    functions = (address, amount, counted, gate_tables, pieces, points, sentence, spending_figures, when)
    page = render_in_pieces(
        "page.html",
        "mteval.report",
        script_digest=base64.b64encode(hashlib.sha256(script).digest()).decode(),
        headline=tally(Counter(card.explanation.label for card in cards)),
        gravest=min((card.explanation.status for card in cards), key=SEVERITY.index),
        cards=cards,
        listed=listed,
        systems=grouped((card.header.system, card) for card in cards),
        columns=columns,
        cells=cells,
        notes=_shared_notes(cards),
        caveats=grouped((caveat, h.system) for h in headers if h.toeic for caveat in caveats(h.toeic)),
        retired=past.retired,
        withheld=sorted({card.header.corpus for card in listed if card.header.withhold_text}),
        rulers=rulers_of([run.header for run in runs]),
        studies=studies,
        rankings=[(ranking, ranking_table(ranking), _rank_axis(ranking)) for ranking in rankings],
        clusters=CLUSTERS,
        trends=trends_of(headers, past),
        later=later_runs(headers, past),
        percent=Axis(0, 100),
        **{function.__name__: function for function in functions},
    )
    yield from (visible(piece).encode() for piece in page)
    # The data comes last, so that the verdict shows while a large test set is still loading.
    yield from data_elements(card.run for card in listed)
    yield b"<script>%b</script>\n" % script


def address(header: RunHeader, **state: str) -> str:
    """The link to this run in the table of segments. `table.js` reads it."""
    return f"#segments?{urlencode({'run': header.id, **state})}"


def pieces(reason: Reason) -> tuple[str, ...]:
    """A reason's sentence, cut so that every second piece is a segment's id."""
    fenced = tuple(f"{_AROUND_ID}{segment}{_AROUND_ID}" for segment in reason.segments)
    return tuple(sentence(replace(reason, segments=fenced)).split(_AROUND_ID))


def _card(run: Run) -> _Card:
    loaded = Run(run.header, list(run.segments))
    explanation, remarks = explain(loaded), remarks_of(loaded)
    states = Counter(state for found in remarks.values() for state in {remark.state for remark in found})
    counts = {state: states[state] for state in ("new", "known", "waived", "judged") if states[state]}
    examples = {example.segment: example for example in explanation.examples}
    marks = {
        line.segment: _marks(examples[line.segment], line, remarks.get(line.segment, ()))
        for line in loaded.segments
        if line.segment in examples
    }
    return _Card(run, explanation, counts or ({"flagged": len(remarks)} if remarks else {}), marks)


def _marks(example: Example, line: SegmentResult, remarks: Sequence[Remark]) -> _Marks:
    """Spans count from the start of the whole text, so a text that is shown only in part gets none."""
    whole_source = visible(example.source or "") == line.source
    whole_new = visible(example.new or "") == line.hypothesis
    return _Marks(
        remarks,
        source=[remark.source_span for remark in remarks if remark.source_span and whole_source],
        new=[remark.span for remark in remarks if remark.span and whole_new],
    )


def _urgency(card: _Card) -> tuple[int, bool]:
    """Gated runs come before ungated ones, and among those that pass, the improved."""
    status = card.explanation.status
    return len(SEVERITY) if status == "ungated" else SEVERITY.index(status), card.explanation.label == "pass"


def _shared_notes(cards: Sequence[_Card]) -> list[tuple[Reason, list[RunHeader]]]:
    """Each note with the runs that have it. A run that has reasons shows its own notes beside them."""
    shared: dict[tuple[str, str], tuple[Reason, list[RunHeader]]] = {}
    for header in (card.header for card in cards if not card.header.verdict.reasons):
        for note in header.verdict.notes:
            # A note's segment ids link to one run, so such a note is not shared.
            key = (sentence(note), header.id if note.segments else "")
            shared.setdefault(key, (note, []))[1].append(header)
    return list(shared.values())


def _rank_axis(ranking: Ranking) -> Axis:
    scores = [system.scores[ranking.by] for system in ranking.systems]
    return axis_around(end for score in scores for end in (score.low, score.high))


def gate_tables(header: RunHeader) -> list[_GateTable]:
    if (comparison := header.verdict.comparison) is None:
        return []
    slices = {"tag": comparison.by_tag, "length": comparison.by_length}
    axes = {name: _change_axis(comparison, name) for name in comparison.metrics}
    return [
        _GateTable(table, slices.get(table.columns[0], ()), axes) for table in comparison_tables(comparison)
    ]


def _change_axis(comparison: Comparison, metric: str) -> Axis:
    changes = [part.metrics[metric] for part in (*comparison.by_tag, *comparison.by_length)]
    return axis_around([0, *(end for c in changes for end in (c.low, c.delta, c.high) if end is not None)])
