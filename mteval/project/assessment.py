"""From one system's translations to a run: scores, placement and verdict."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from mteval.errors import InputError, MtevalError
from mteval.gate.wording import counted, listed
from mteval.metrics.base import corpus_score
from mteval.project.bench import Bench, Scored
from mteval.project.gating import Judgment, gates_reading, judge
from mteval.project.records import Run, RunHeader, SegmentResult
from mteval.project.store import load_baseline
from mteval.project.systems import System
from mteval.report.toeic import describe
from mteval.toeic.placement import place


def assess(bench: Bench, system: System, run: Run) -> Run:
    """`run` holds a translation or a failure for each of the bench's segments, and nothing more yet."""
    scored = bench.score([line.hypothesis for line in run.segments])
    failed = [line.segment for line in run.segments if line.hypothesis is None]
    header = _with_scores(bench, scored, run.header)
    if failed:
        header = _noted(
            header, f"{counted(len(failed), 'segment')} failed, and went unscored: {listed(failed)}."
        )
    header = _with_reading(bench, scored, header)
    judgment = None
    project = bench.workspace.project
    try:
        if baseline := load_baseline(project, system.baseline_name, bench.corpus.name):
            judgment = judge(bench, f"{system.name} on {bench.corpus.name}", scored, failed, baseline)
        elif system.settings.gate:
            whose = f" of `{system.baseline_name}`" if system.settings.baseline else ""
            header = _noted(
                header, f"There is no baseline{whose}. Pin one with `mteval promote`, and commit it."
            )
    except InputError as error:
        header = (
            replace(header, gate_error=str(error)) if system.settings.gate else _noted(header, str(error))
        )
    if judgment:
        header = replace(header, comparison=judgment.comparison, baseline=judgment.use)
    if system.settings.gate:
        header = _with_verdict(bench, header)
    return Run(header, list(detailed(bench, run.segments, scored, judgment)))


def _noted(header: RunHeader, *notes: str) -> RunHeader:
    return replace(header, notes=[*header.notes, *notes])


def _with_scores(bench: Bench, scored: Scored, header: RunHeader) -> RunHeader:
    rows = np.array([hypothesis is not None for hypothesis in scored.hypotheses])
    measures = [metric.measure for metric in bench.metrics]
    scale = bench.scale if bench.scale and scored.marks.keys() & bench.scale.weights else None
    return replace(
        _noted(header, *bench.notes),
        scores={m.name: corpus_score(m, scored.statistics[m.name][rows]) for m in measures},
        toeic=place(scale, header.system, scored.marks) if scale else None,
    )


def _with_reading(bench: Bench, scored: Scored, header: RunHeader) -> RunHeader:
    try:
        return replace(header, reading=bench.reading(scored.hypotheses))
    except MtevalError as error:
        if gates_reading(bench.workspace.project.settings):
            raise
        cause = "its message may quote the text; see `mteval toefl read`." if header.withhold_text else error
        return _noted(header, f"The model reader, which is not gated, could not read: {cause}")


def _with_verdict(bench: Bench, header: RunHeader) -> RunHeader:
    reasons = list(header.comparison.reasons) if header.comparison else []
    floor, placement = bench.workspace.project.settings.gate.min_toeic, header.toeic
    if floor is not None and bench.calibration and bench.calibration.scale.exam.name == "TOEIC":
        if placement is None:
            header = replace(header, gate_error="`min_toeic` is set, but this run could not be placed.")
        elif placement.range == "below" or (placement.score is not None and placement.score < floor):
            reasons.append(f"The placement misses `min_toeic` = {floor:g}: {describe(placement)}.")
        elif placement.range == "above" and floor > placement.panel_high:
            header = _noted(header, f"`min_toeic` = {floor:g} is above every learner, so it was not checked.")
    if reasons:
        return replace(header, verdict="regressed", reasons=reasons)
    return replace(header, verdict="pass" if header.comparison and not header.gate_error else "ungated")


def detailed(
    bench: Bench, lines: Sequence[SegmentResult], scored: Scored, judgment: Judgment | None
) -> Iterator[SegmentResult]:
    """`lines` with each segment's own scores, and with the baseline's translation where it differs."""
    new = _segment_scores(bench, scored)
    old = _segment_scores(bench, judgment.baseline) if judgment else []
    for row, line in enumerate(lines):
        before = judgment.baseline.hypotheses[row] if judgment else None
        if before is None or before == line.hypothesis:
            yield replace(line, scores=new[row], baseline=None, deltas={})
        else:
            deltas = {name: round(value - old[row][name], 4) for name, value in new[row].items()}
            yield replace(line, scores=new[row], baseline=before, deltas=deltas)


def _segment_scores(bench: Bench, scored: Scored) -> list[dict[str, float]]:
    measures = [metric.measure for metric in bench.metrics]
    table = np.stack([measure.score(scored.statistics[measure.name]) for measure in measures], axis=1)
    names = [measure.name for measure in measures]
    scores = []
    for segment, hypothesis, row in zip(
        bench.segments, scored.hypotheses, table.round(4).tolist(), strict=True
    ):
        mark = {"toeic": round(scored.marks[segment.id], 4)} if segment.id in scored.marks else {}
        scores.append({} if hypothesis is None else dict(zip(names, row, strict=True)) | mark)
    return scores
