"""The top of the report: each run's verdict, with the gate's figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mteval.corpus.languages import UNSPACED
from mteval.gate.records import Comparison, Slice
from mteval.gate.tables import TextTable, comparison_tables
from mteval.gate.wording import counted
from mteval.project.records import RunHeader
from mteval.report.axes import Axis, axis_around
from mteval.report.checks import check_of
from mteval.report.ci import SEVERITY, Check
from mteval.report.materials import Material

_OUTCOMES = {
    "failed": "could not be judged",
    "regressed": "regressed",
    "ungated": "not gated",
    "pass": "passed",
}


@dataclass(frozen=True)
class Figure:
    """A table of the gate's. One by tag or length has a slice for each row, and an axis for each metric."""

    table: TextTable
    slices: Sequence[Slice]
    axes: dict[str, Axis]


@dataclass(frozen=True)
class Verdict:
    header: RunHeader
    check: Check
    figures: Sequence[Figure]
    by_character: bool
    has_segments: bool


def verdicts_of(materials: Sequence[Material]) -> list[Verdict]:
    """The gravest first."""
    verdicts = [
        Verdict(
            run.header,
            check_of(run, material.withheld),
            _figures(run.header.comparison) if run.header.comparison else [],
            run.header.pair.partition("-")[2] in UNSPACED,
            bool(run.segments),
        )
        for material in materials
        for run in material.runs
    ]
    return sorted(verdicts, key=lambda verdict: SEVERITY.index(verdict.check.status))


def headline(verdicts: Sequence[Verdict]) -> str:
    """As in `1 run regressed, 6 passed`."""
    counts = Counter(verdict.check.status for verdict in verdicts)
    return ", ".join(
        f"{count if n else counted(count, 'run')} {_OUTCOMES[status]}"
        for n, (status, count) in enumerate(counts.items())
    )


def _figures(comparison: Comparison) -> list[Figure]:
    slices = {"tag": comparison.by_tag, "length": comparison.by_length}
    axes = {name: _change_axis(comparison, name) for name in comparison.metrics}
    return [Figure(table, slices.get(table.columns[0], ()), axes) for table in comparison_tables(comparison)]


def _change_axis(comparison: Comparison, metric: str) -> Axis:
    changes = [part.metrics[metric] for part in (*comparison.by_tag, *comparison.by_length)]
    return axis_around([0, *(end for c in changes for end in (c.low, c.delta, c.high) if end is not None)])
