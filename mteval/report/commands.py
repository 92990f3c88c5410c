"""What the commands on projects and plain files print, other than a verdict's log."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mteval.report.blocks import Blocks, TitledTable
from mteval.report.tables import CLUSTERS, findings_text, ranking_table, runs_table, score_text, with_interval
from mteval.report.wording import counted, decimals

if TYPE_CHECKING:
    from mteval.gate.agreement import Agreement
    from mteval.gate.ranking import Ranking
    from mteval.gate.run import RunHeader
    from mteval.metrics.scoring import Scores
    from mteval.project.exports import Exported
    from mteval.project.history import Pruned
    from mteval.project.linting import Lint
    from mteval.project.results import Report
    from mteval.project.store import StoredRun
    from mteval.project.timeline import Timeline
    from mteval.project.trials import Preview, Trials
    from mteval.project.waivers import Accepted

_LONGEST_SAMPLE = 60


def score_blocks(scores: "Scores") -> Blocks:
    rows = [
        [name, *(_score_cell(each[measure.name].score, measure.span) for measure in scores.measures)]
        for name, each in scores.systems.items()
    ]
    yield TitledTable(["system", *(measure.name for measure in scores.measures)], rows)
    for measure in scores.measures:
        yield f"{measure.name}{'' if measure.higher_is_better else ' (lower is better)'}: {measure.signature}"


def _score_cell(score: float, span: float) -> str | None:
    """A judge that could judge nothing has no score."""
    return None if math.isnan(score) else f"{score:.{decimals(span)}f}"


def check_blocks(trials: "Trials") -> Blocks:
    yield TitledTable(
        ["system", "corpus", "status", "baseline", "first translation"],
        [
            (t.system, t.corpus, t.status, "yes" if t.baseline else None, _sample(t.translation))
            for t in trials.systems
        ],
    )
    yield TitledTable(
        ["metric", "corpus", "status", "answer"],
        [(t.name, t.corpus, t.status, _sample(t.answer)) for t in trials.scorers],
    )


def _sample(text: str | None) -> str | None:
    return f"{text[:_LONGEST_SAMPLE]}…" if text and len(text) > _LONGEST_SAMPLE else text


def preview_blocks(previews: "Sequence[Preview]") -> Blocks:
    yield TitledTable(
        ["system", "corpus", "segments", "characters", "reused", "would"],
        [
            (p.system, p.corpus, f"{p.segments:,}", f"{p.characters:,}", f"{p.reused:,}", p.action)
            for p in previews
        ],
    )


def promote_blocks(pinned: "Sequence[StoredRun]") -> Blocks:
    yield TitledTable(["run", "pinned as"], [(p.header.id, Path(*p.path.parts[-3:])) for p in pinned])
    yield "Commit baselines/, so that a fresh checkout is gated too."


def accept_blocks(accepted: "Accepted", run: str) -> Blocks:
    rows = [(w.system, w.corpus, w.segment, w.kind) for w in accepted.waivers]
    yield TitledTable(["system", "corpus", "segment", "kind"], rows)
    yield f"Commit {accepted.path.name}. To see the verdict with these findings waived: mteval compare {run}"


def history_blocks(headers: "Sequence[RunHeader]", baselines: Sequence[str], label: str | None) -> Blocks:
    if not headers:
        yield (
            f"No run has the label `{label}`."
            if label
            else "There are no runs yet. Make one with `mteval run`."
        )
        return
    yield runs_table(headers, with_ids=True)
    if pinned := [header.id for header in headers if header.id in baselines]:
        yield f"Baselines: {', '.join(pinned)}"


def timeline_blocks(timelines: "Sequence[Timeline]") -> Blocks:
    for timeline in timelines:
        metrics = list(dict.fromkeys(name for version in timeline.versions for name in version.scores))
        rows = [
            (
                f"{v.time:%Y-%m-%d}",
                v.label or v.run,
                v.runs,
                v.event,
                *(score_text(name, v.scores[name]) if name in v.scores else None for name in metrics),
                ", ".join(v.findings) or None,
                v.hypothesis,
            )
            for v in timeline.versions
        ]
        columns = ["since", "first run", "runs", "event", *metrics, "findings", "translation"]
        title = f"{timeline.system} on {timeline.corpus}, segment {timeline.segment}: {timeline.source or ''}"
        yield TitledTable(columns, rows, title)
        for version in timeline.versions:
            if version.run == timeline.broke:
                yield f"It broke on {version.time:%Y-%m-%d}, in the run {version.run}.\n"


def prune_blocks(pruned: "Pruned", dry_run: bool) -> Blocks:
    if dry_run:
        yield from pruned.removed
    verb = "Would delete" if dry_run else "Deleted"
    yield f"{verb} {counted(len(pruned.removed), 'run')}, leaving {pruned.kept:,}."


def report_blocks(report: "Report") -> Blocks:
    yield runs_table(
        [run.header for run in report.runs if run.header.id not in report.retired], with_ids=True
    )
    if report.retired:
        yield f"Left out, since the project no longer runs them: {', '.join(report.retired)}."
    yield f"Report: {report.path}"


def export_blocks(exported: "Exported") -> Blocks:
    yield f"Wrote {counted(exported.rows, 'row')} to {exported.path}."
    if exported.withheld:
        yield f"The text of {', '.join(exported.withheld)} is withheld. To write it, add --include-withheld."


def rank_blocks(rankings: "Sequence[Ranking]") -> Blocks:
    yield from map(ranking_table, rankings)
    yield CLUSTERS


def lint_blocks(lint: "Lint") -> Blocks:
    for system in lint.systems:
        lines = [
            f"{system.name}:{f.segment}{f' (line {f.line})' if f.line else ''}: "
            f"{f.kind}{' (strict)' * f.strict}: {f.message}"
            for f in system.findings
        ]
        kinds = findings_text(Counter(finding.kind for finding in system.findings))
        lines.append(f"{system.name}: {kinds or 'no findings'} in {counted(system.segments, 'segment')}.")
        yield "\n".join(lines)


def agreement_blocks(agreement: "Agreement") -> Blocks:
    def estimate(row: Mapping[Hashable, float], name: str, style: str) -> str | None:
        value, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
        return (
            None if math.isnan(value) else with_interval(value, None if math.isnan(low) else low, high, style)
        )

    yield TitledTable(
        ["metric", "segments", "r within a segment (95%)", "pairs", "ordered as by people (95%)"],
        [
            (
                row["metric"],
                f"{row['segments']:,}",
                estimate(row, "correlation", ".3f"),
                row["pairs"],
                estimate(row, "ordered", ".0f") if row["pairs"] else None,
            )
            for row in agreement.metrics.to_dict("records")
        ],
    )
    if agreement.steps.empty:
        yield "People told no two systems apart, so the gate's verdicts cannot be checked."
        return
    steps = {"upgrade": "to the system that people preferred", "downgrade": "back to the other"}
    yield TitledTable(
        ["the gate, on a step", "pairs", "passed", "blocked by a metric", "by checks alone"],
        [[steps[step], *counts] for step, *counts in agreement.gate.itertuples(index=False)],
    )
