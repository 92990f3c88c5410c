"""From an evaluation to the header and lines of a run, and from a stored run back to an output."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from mteval import __version__
from mteval.checks.base import Finding
from mteval.corpus.corpus import Segment
from mteval.corpus.output import Output
from mteval.errors import InputError
from mteval.gate.evaluator import Evaluation, Evaluator
from mteval.gate.gating import LEAST_SHARED
from mteval.gate.run import Run, RunHeader, SegmentResult
from mteval.gate.verdict import Verdict
from mteval.grouping import grouped
from mteval.metrics.base import Measurement
from mteval.metrics.settings import CORPUS_METRICS


def judged(header: RunHeader, evaluation: Evaluation, verdict: Verdict) -> RunHeader:
    """`header` with the verdict, the counts of findings, and each metric's score or else its summary."""
    scores = {}
    summaries = dict.fromkeys(CORPUS_METRICS)  # A stored run that is judged again keeps none of its old ones.
    for metric in evaluation.evaluator.metrics:
        measurement = evaluation.measurements.get(name := metric.measure.name)
        if measurement and measurement.summary:
            summaries[name] = measurement.summary
        elif measurement and measurement.counted.any():
            scores[name] = metric.score(measurement)
    return replace(header, verdict=verdict, scores=scores, findings=evaluation.counts, **summaries)


def bare_lines(segments: Sequence[Segment], output: Output, rows: Sequence[int]) -> Iterator[SegmentResult]:
    """The lines of a run that has no scores or findings."""
    for row in rows:
        segment = segments[row]
        yield SegmentResult(
            segment=segment.id,
            source=segment.source,
            references=segment.references,
            hypothesis=output.hypotheses[row],
            failure=output.failures.get(row),
            tag=segment.tag,
        )


def scored_lines(
    evaluation: Evaluation, baseline: Evaluation | None, verdict: Verdict, rows: Sequence[int]
) -> list[SegmentResult]:
    """A run's lines, each with its scores and findings, and the baseline's translation where it differs."""
    old = baseline.output.hypotheses if baseline else evaluation.output.hypotheses
    new_scores = _segment_scores(evaluation, rows)
    old_scores = _segment_scores(baseline, rows) if baseline and baseline is not evaluation else new_scores
    findings = grouped((finding.segment, finding) for finding in all_findings(evaluation, verdict))
    commented = [each.comments for each in evaluation.measurements.values() if each.comments]
    bare, lines = bare_lines(evaluation.evaluator.corpus.segments, evaluation.output, rows), []
    counts = _segment_statistics(evaluation, rows)
    for line, row, after, before, statistics in zip(bare, rows, new_scores, old_scores, counts, strict=True):
        line = replace(
            line,
            scores=after,
            statistics=statistics,
            findings=tuple(findings.get(line.segment, ())),
            comments=tuple(comment for marked in commented for comment in marked.get(row, ())),
        )
        if line.hypothesis is not None and old[row] not in (None, line.hypothesis):
            deltas = {name: round(score - before[name], 4) for name, score in after.items() if name in before}
            line = replace(line, baseline=old[row], deltas=deltas)
        lines.append(line)
    return lines


def all_findings(evaluation: Evaluation, verdict: Verdict) -> list[Finding]:
    """The output's own findings, and those that showed only beside the baseline."""
    own = (finding for found in evaluation.found.values() for finding in found)
    return list(dict.fromkeys([*own, *verdict.figures.broken, *verdict.figures.waived]))


def _segment_scores(evaluation: Evaluation, rows: Sequence[int]) -> list[dict[str, float]]:
    scores: list[dict[str, float]] = [{} for _ in rows]
    for name in evaluation.evaluator.measures:
        for own, value in zip(scores, evaluation.segment_scores(name)[rows].round(4).tolist(), strict=True):
            if not math.isnan(value):
                own[name] = value
    return scores


def _segment_statistics(evaluation: Evaluation, rows: Sequence[int]) -> list[dict[str, tuple[float, ...]]]:
    statistics: list[dict[str, tuple[float, ...]]] = [{} for _ in rows]
    for metric in evaluation.evaluator.repeatable:
        measurement = evaluation.measurements[name := metric.measure.name]
        for own, row, counts in zip(statistics, rows, measurement.statistics[rows].tolist(), strict=True):
            if measurement.counted[row]:
                own[name] = tuple(counts)
    return statistics


def stored_measurements(run: Run, evaluator: Evaluator) -> dict[str, Measurement]:
    """By name, the run's measurements that `evaluator` would only repeat.

    The release of mteval, the test set and the metric's signature must all be the same.
    """
    header, size = run.header, len(evaluator.corpus.segments)
    if (header.mteval, header.fingerprint) != (__version__, evaluator.fingerprint):
        return {}
    measurements = {}
    for metric in evaluator.repeatable:
        name, lines = metric.measure.name, zip(evaluator.rows, run.segments, strict=False)
        by_row = {row: line.statistics[name] for row, line in lines if name in line.statistics}
        if by_row and name in header.scores and header.scores[name].signature == metric.measure.signature:
            stored = np.array(list(by_row.values()))
            statistics, counted = np.zeros((size, stored.shape[1]), stored.dtype), np.zeros(size, bool)
            statistics[list(by_row)], counted[list(by_row)] = stored, True
            measurements[name] = Measurement(statistics, counted)
    return measurements


def output_of(name: str, lines: Sequence[SegmentResult | None]) -> Output:
    """Stored lines as an output. `lines` has one, or `None`, for each segment of today's corpus."""
    failures = {row: line.failure or "" for row, line in enumerate(lines) if line and line.hypothesis is None}
    return Output(name, [line.hypothesis if line else None for line in lines], failures)


def stored_output(run: Run, evaluator: Evaluator) -> Output:
    """A run's translations of the segments that today's corpus still has."""
    wanted, paired = set(evaluator.rows), run.paired_with(evaluator.corpus.segments, loosely=True)
    lines = [line if row in wanted else None for row, line in enumerate(paired)]
    if (count := sum(map(bool, lines))) < LEAST_SHARED * min(len(wanted), len(run.segments)):
        raise InputError(
            f"Only {count:,} of the {len(run.segments):,} segments of {run.header.id} are in today's "
            f"{evaluator.corpus.name}, which holds the references. Run the system again."
        )
    return output_of(run.header.system, lines)
