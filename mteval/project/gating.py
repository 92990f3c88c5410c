"""Handing a candidate and a stored baseline to the gate, on the segments that both have."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from mteval.errors import InputError
from mteval.gate.comparison import Side, compare_sides
from mteval.gate.records import Comparison
from mteval.gate.settings import GateSettings
from mteval.gate.wording import counted, listed
from mteval.project.bench import Bench, Hypotheses, Scored
from mteval.project.pairing import pair_by_source
from mteval.project.project import ProjectSettings
from mteval.project.records import BaselineUse, Run, SegmentResult
from mteval.report.toeic import points
from mteval.toeic.placement import difference

LEAST_SHARED = 0.9


@dataclass(frozen=True)
class Judgment:
    comparison: Comparison
    use: BaselineUse
    baseline: Scored


def gate_settings(settings: ProjectSettings) -> GateSettings:
    """`gate = true` under [reader] holds even where [gate] lists its metrics."""
    gate = settings.gate
    if settings.reader and settings.reader.gate and gate.metrics and "reading" not in gate.metrics:
        return msgspec.structs.replace(gate, metrics=(*gate.metrics, "reading"))
    return gate


def gates_reading(settings: ProjectSettings) -> bool:
    return bool(settings.reader and (settings.reader.gate or "reading" in (settings.gate.metrics or ())))


def judge(bench: Bench, name: str, candidate: Scored, failed: Sequence[str], baseline: Run) -> Judgment:
    """`failed` holds the ids of the segments that the candidate tried and could not translate."""
    project, tried = bench.workspace.project, set(failed)
    tried.update(
        s.id for s, text in zip(bench.segments, candidate.hypotheses, strict=True) if text is not None
    )
    lines = pair_by_source(bench.segments, baseline.segments)
    paired = {s.id: line for s, line in zip(bench.segments, lines, strict=True) if line and s.id in tried}
    use = _baseline_use(bench, baseline, tried, paired)
    old = [
        line.hypothesis if line and text is not None else None
        for line, text in zip(lines, candidate.hypotheses, strict=True)
    ]
    new = [None if before is None else text for before, text in zip(old, candidate.hypotheses, strict=True)]
    before = candidate if old == list(candidate.hypotheses) else bench.score(old)
    measures, statistics = list(bench.measures), [dict(before.statistics), dict(candidate.statistics)]
    if gates_reading(project.settings):
        for side, hypotheses in zip(statistics, (old, new), strict=True):
            if reading := bench.reading_statistics(hypotheses):
                measures, side["reading"] = [*bench.measures, reading[0]], reading[1]
    failed_before = [segment for segment, line in paired.items() if line.hypothesis is None]
    [comparison] = compare_sides(
        _side(old, statistics[0]),
        {name: _side(new, statistics[1])},
        measures,
        [segment for segment, text in zip(bench.segments, new, strict=True) if text is not None],
        bench.corpus.pair,
        gate_settings(project.settings),
        family=project.gated_pairs,
        failed=[segment for segment in failed if segment in paired],
        failed_before=failed_before,
    )
    coverage = _coverage_notes(use, failed_before)
    notes = [*_in_points(bench, comparison, candidate, before), *comparison.notes, *coverage]
    return Judgment(msgspec.structs.replace(comparison, notes=notes), use, before)


def _side(hypotheses: Hypotheses, statistics: dict[str, np.ndarray]) -> Side:
    rows = np.array([text is not None for text in hypotheses])
    return Side(
        [t for t in hypotheses if t is not None], {name: part[rows] for name, part in statistics.items()}
    )


def _baseline_use(
    bench: Bench, baseline: Run, tried: set[str], paired: dict[str, SegmentResult]
) -> BaselineUse:
    header = baseline.header
    if header.pair != str(bench.corpus.pair):
        raise InputError(f"The baseline {header.id} is for {header.pair}, not for {bench.corpus.pair}.")
    if len(paired) < LEAST_SHARED * len(tried):
        raise InputError(
            f"Only {len(paired):,} of the {len(tried):,} segments are in the baseline {header.id}; "
            f"a comparison needs {LEAST_SHARED:.0%}. "
            f"Run the release on today's {bench.corpus.name}, and promote that run."
        )
    kept = {line.segment for line in paired.values()}
    return BaselineUse(
        id=header.id,
        system=header.system,
        label=header.label,
        added=[segment.id for segment in bench.segments if segment.id in tried and segment.id not in paired],
        dropped=[line.segment for line in baseline.segments if line.segment not in kept],
    )


def _in_points(bench: Bench, comparison: Comparison, candidate: Scored, baseline: Scored) -> list[str]:
    """The gate tests the mark, but a team thinks in the exam's points."""
    mark = comparison.metrics.get("toeic")
    if not (bench.scale and mark and (mark.regressed or mark.improved)):
        return []
    gap = difference(bench.scale, candidate.marks, baseline.marks)
    interval = (
        ""
        if gap.low is None or gap.high is None
        else f" (95% interval {points(gap.low)} to {points(gap.high)})"
    )
    caveats = (
        ", extrapolated beyond the panel" * gap.extrapolated + "; the learners are simulated" * gap.simulated
    )
    return [f"The mark's change is {points(gap.delta)} {bench.scale.exam.name} points{interval}{caveats}."]


def _coverage_notes(use: BaselineUse, failed_before: Sequence[str]) -> list[str]:
    changes = {
        "added since the baseline, and not gated": use.added,
        "dropped since the baseline": use.dropped,
        "failed in the baseline, and not gated": failed_before,
    }
    return [
        f"{counted(len(ids), 'segment')} {how}: {listed(ids, 10)}." for how, ids in changes.items() if ids
    ]
