"""Comparing stored runs with each other, after the fact."""

from collections.abc import Sequence

from msgspec.structs import replace

from mteval.errors import InputError
from mteval.project.assessment import detailed
from mteval.project.bench import Bench
from mteval.project.gating import LEAST_SHARED, judge
from mteval.project.pairing import pair_by_source
from mteval.project.records import Run, SegmentResult
from mteval.project.store import load_baseline
from mteval.project.workspace import Workspace


def compare_runs(workspace: Workspace, baseline: Run | None, candidates: Sequence[Run]) -> list[Run]:
    """Each candidate as if it had been gated against `baseline`, or else its pinned one. Stores nothing."""
    for run in [*candidates, *([baseline] if baseline else [])]:
        if run.header.status != "ok":
            raise InputError(f"The run {run.header.id} failed, so it cannot be compared.")
    benches = {name: Bench(workspace, name) for name in {run.header.corpus for run in candidates}}
    return [
        _compare(benches[run.header.corpus], baseline or _pinned(workspace, run), run) for run in candidates
    ]


def _pinned(workspace: Workspace, run: Run) -> Run:
    header, system = run.header, workspace.project.systems.get(run.header.system)
    baseline = load_baseline(
        workspace.project, system.baseline_name if system else header.system, header.corpus
    )
    if baseline is None:
        raise InputError(
            f"{header.system} has no baseline on {header.corpus}. Name two runs, the older first."
        )
    return baseline


def _compare(bench: Bench, baseline: Run, run: Run) -> Run:
    found = pair_by_source(bench.segments, run.segments)
    if (count := sum(line is not None for line in found)) < LEAST_SHARED * min(len(found), len(run.segments)):
        raise InputError(
            f"Only {count:,} of the {len(run.segments):,} segments of {run.header.id} are in today's "
            f"{bench.corpus.name}, which holds the references. Run the system again."
        )
    lines = [
        replace(line, segment=segment.id)
        if line
        else SegmentResult(segment=segment.id, source=segment.source)
        for segment, line in zip(bench.segments, found, strict=True)
    ]
    scored = bench.score([line.hypothesis for line in lines])
    judgment = judge(bench, run.header.id, scored, [line.segment for line in lines if line.failure], baseline)
    comparison = judgment.comparison
    header = replace(
        run.header,
        comparison=comparison,
        baseline=judgment.use,
        verdict=comparison.verdict,
        reasons=comparison.reasons,
        gate_error=None,
        notes=[],
    )
    return Run(header, list(detailed(bench, lines, scored, judgment)))
