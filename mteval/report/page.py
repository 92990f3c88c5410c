"""The HTML report: one file, which opens offline and loads nothing."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from mteval.corpus.languages import UNSPACED
from mteval.gate.comparison import Comparison, Slice
from mteval.gate.ranking import Ranking
from mteval.gate.run import Run, RunHeader
from mteval.io.templates import render
from mteval.report.charts import Axis, axis_around, trends_of
from mteval.report.explanation import SEVERITY, Explanation, explain, shared_notes, visible
from mteval.report.gate import decimals, p_text
from mteval.report.project import score_text
from mteval.report.segments import data_elements
from mteval.report.tables import CLUSTERS, TextTable, comparison_tables, ranking_table
from mteval.report.toefl_section import StudySection
from mteval.report.toeic import points
from mteval.report.toeic_figures import rulers_of
from mteval.report.wording import counted, sentence, tally

_FUNCTIONS = (counted, decimals, p_text, points, score_text, sentence)


@dataclass(frozen=True)
class _Figure:
    """A table of the gate's. One by tag or length has a slice for each row, and an axis for each metric."""

    table: TextTable
    slices: Sequence[Slice]
    axes: dict[str, Axis]


@dataclass(frozen=True)
class _Card:
    header: RunHeader
    explanation: Explanation
    figures: Sequence[_Figure]
    by_character: bool
    has_segments: bool


def report_html(
    runs: Sequence[Run],
    history: Sequence[RunHeader],
    rankings: Sequence[Ranking],
    studies: Sequence[StudySection],
) -> bytes:
    """`runs` are the ones reported on, and `history`, oldest first, gives their trends."""
    runs = sorted((run.redacted() for run in runs), key=lambda run: run.header.corpus)
    cards = sorted(map(_card, runs), key=lambda card: SEVERITY.index(card.explanation.status))
    folder = files("mteval.report") / "templates"
    script = "".join((folder / name).read_text("utf-8") for name in ("differences.js", "table.js")).encode()
    page = render(
        "page.html",
        "mteval.report",
        script_digest=base64.b64encode(hashlib.sha256(script).digest()).decode(),
        headline=tally(Counter(card.explanation.label for card in cards)),
        cards=cards,
        notes=shared_notes([card.explanation for card in cards]),
        metrics=list(dict.fromkeys(name for card in cards for name in card.header.scores)),
        withheld=sorted({run.header.corpus for run in runs if run.header.withhold_text and run.segments}),
        rulers=rulers_of([run.header for run in runs]),
        studies=studies,
        rankings=list(map(ranking_table, rankings)),
        clusters=CLUSTERS,
        trends=trends_of([card.header for card in cards], history),
        percent=Axis(0, 100),
        **{function.__name__: function for function in _FUNCTIONS},
    )
    # The data comes last, so that the verdict shows while a large test set is still loading.
    return b"".join([visible(page).encode(), *data_elements(runs), b"<script>", script, b"</script>\n"])


def _card(run: Run) -> _Card:
    comparison, target = run.header.verdict.comparison, run.header.pair.partition("-")[2]
    figures = _figures(comparison) if comparison else []
    return _Card(run.header, explain(run), figures, target in UNSPACED, bool(run.segments))


def _figures(comparison: Comparison) -> list[_Figure]:
    slices = {"tag": comparison.by_tag, "length": comparison.by_length}
    axes = {name: _change_axis(comparison, name) for name in comparison.metrics}
    return [_Figure(table, slices.get(table.columns[0], ()), axes) for table in comparison_tables(comparison)]


def _change_axis(comparison: Comparison, metric: str) -> Axis:
    changes = [part.metrics[metric] for part in (*comparison.by_tag, *comparison.by_length)]
    return axis_around([0, *(end for c in changes for end in (c.low, c.delta, c.high) if end is not None)])
