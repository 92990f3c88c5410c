"""The commands of a project's nightly round: `check`, `run`, `promote`, `history`, `report` and `export`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import mteval
from mteval.cli.console import print_json, print_notes, print_table, progress, say, warn
from mteval.cli.log import add_to_step_summary, print_headers, print_runs
from mteval.cli.main import BAD_INPUT
from mteval.cli.options import Corpora, Json, RunNames, Systems, Verbose
from mteval.errors import InputError
from mteval.report.explanation import explain
from mteval.report.project import score_text
from mteval.report.verdict_json import header_json
from mteval.report.wording import counted

if TYPE_CHECKING:
    from mteval.project.timeline import Timeline
    from mteval.project.trials import Preview


def check(systems: Systems = None, corpora: Corpora = None, as_json: Json = False) -> None:
    """Validate the project, and try each system on one sentence of each of its corpora. Stores no run.

    Each external metric is tried on one sentence too, and the model reader on one question of each study.
    """
    trials = mteval.check(systems=systems or (), corpora=corpora or (), track=progress)
    print_notes(trials.notes)
    for corpus, notes in trials.corpus_notes.items():
        print_notes(notes, f"{corpus}: ")
    errors = [(t.system, t.corpus, t.error) for t in trials.systems] + [
        (t.name, t.corpus, t.error) for t in trials.scorers
    ]
    for name, corpus, error in errors:
        if error:
            warn(f"Error: {name} on {corpus}: {error}")
    if as_json:
        print_json({"ok": not trials.exit_code, "systems": trials.systems, "scorers": trials.scorers})
    else:
        rows = [
            (
                t.system,
                t.corpus,
                t.status,
                "yes" if t.baseline else None,
                t.translation and t.translation[:60],
            )
            for t in trials.systems
        ]
        print_table(["system", "corpus", "status", "baseline", "first translation"], rows)
        if answers := [(t.name, t.corpus, t.status, t.answer and t.answer[:60]) for t in trials.scorers]:
            print_table(["metric", "corpus", "status", "answer"], answers)
    raise typer.Exit(trials.exit_code)


def run(
    systems: Systems = None,
    corpora: Corpora = None,
    label: Annotated[str | None, typer.Option(help="A name for this version, such as v1.4.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue an interrupted run.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be sent, and send nothing.")
    ] = False,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Translate, score, place, store, gate and report. Exits 1 on a regression, and 3 if a system failed."""
    if dry_run:
        _print_previews(
            mteval.preview(systems=systems or (), corpora=corpora or (), resume=resume, track=progress),
            as_json,
        )
        return
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    job = mteval.run(
        systems=systems or (),
        corpora=corpora or (),
        label=label,
        resume=resume,
        require_baseline=in_ci,
        track=progress,
    )
    print_notes(job.notes)
    print_runs(job.runs, as_json, verbose)
    add_to_step_summary(map(explain, job.runs))
    if as_json:
        runs = [
            header_json(run.header) | {"path": path} for run, path in zip(job.runs, job.paths, strict=True)
        ]
        print_json({"runs": runs, "report": job.report})
    else:
        say(f"Stored as: {' '.join(run.header.id for run in job.runs)}")
        say(f"Report: {job.report}")
    raise typer.Exit(job.exit_code)


def _print_previews(previews: "Sequence[Preview]", as_json: bool) -> None:
    if as_json:
        print_json({"runs": [], "plans": previews})
    else:
        rows = [
            (p.system, p.corpus, f"{p.segments:,}", f"{p.characters:,}", f"{p.reused:,}", p.action)
            for p in previews
        ]
        print_table(["system", "corpus", "segments", "characters", "reused", "would"], rows)


def promote(
    names: RunNames = None,
    systems: Systems = None,
    corpora: Corpora = None,
    accept_regression: Annotated[
        bool,
        typer.Option("--accept-regression", help="Pin a run although it regressed, or could not be gated."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Pin runs as baselines: by default, the latest run of each system and corpus."""
    pinned = mteval.promote(
        runs=names or (), systems=systems or (), corpora=corpora or (), accept_regression=accept_regression
    )
    if as_json:
        promoted = [
            {"id": p.header.id, "system": p.header.system, "corpus": p.header.corpus, "path": p.path}
            for p in pinned
        ]
        print_json({"promoted": promoted})
    else:
        print_table(["run", "pinned as"], [(p.header.id, Path(*p.path.parts[-3:])) for p in pinned])
        say("Commit baselines/, so that a fresh checkout is gated too.")


def accept(
    run: Annotated[
        str, typer.Argument(metavar="RUN", help="The id or file of the run that has the findings.")
    ],
    segments: Annotated[list[str], typer.Option("--segment", metavar="ID...", help="The segments to waive.")],
    reason: Annotated[str, typer.Option(help="Why the findings are acceptable. It shows in every report.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="ID")] = None,
    kind: Annotated[
        str | None, typer.Option(help="Only this kind of finding. Default: all that are new.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Waive findings that you have looked at. A waiver lasts until its segment's source changes."""
    accepted = mteval.accept(run, [*segments, *(more or ())], reason, kind=kind)
    if as_json:
        print_json(accepted)
    else:
        print_table(
            ["system", "corpus", "segment", "kind"],
            [(w.system, w.corpus, w.segment, w.kind) for w in accepted.waivers],
        )
        say(f"Commit {accepted.path.name}. To see the verdict without these: mteval compare {run}")


def history(
    systems: Systems = None,
    corpora: Corpora = None,
    label: Annotated[str | None, typer.Option(help="Only the runs with this label.")] = None,
    segment: Annotated[
        str | None, typer.Option(metavar="ID", help="Show this segment's translations.")
    ] = None,
    last: Annotated[int | None, typer.Option(min=1, help="Only the newest runs, this many.")] = None,
    as_json: Json = False,
) -> None:
    """List the stored runs, oldest first; or, with --segment, one segment's translations over time."""
    if segment is not None:
        if label or last:
            raise InputError("--segment shows every translation, so it takes neither --label nor --last.")
        _print_timelines(
            mteval.segment_history(segment, systems=systems or (), corpora=corpora or ()), as_json
        )
        return
    found = mteval.history(systems=systems or (), corpora=corpora or (), label=label, last=last)
    for problem in found.unreadable:
        warn(f"Skipped: {problem}")
    if as_json:
        runs = list(map(header_json, found.runs))
        print_json({"runs": runs, "baselines": found.baselines, "unreadable": found.unreadable})
    elif not found.runs:
        say(
            f"No run has the label `{label}`."
            if label
            else "There are no runs yet. Make one with `mteval run`."
        )
    else:
        print_headers(found.runs, with_ids=True)
        if pinned := [header.id for header in found.runs if header.id in found.baselines]:
            say(f"Baselines: {', '.join(pinned)}")


def _print_timelines(timelines: "Sequence[Timeline]", as_json: bool) -> None:
    if as_json:
        print_json({"segments": timelines})
        return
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
        title = f"{timeline.system} on {timeline.corpus}, segment {timeline.segment}: {timeline.source or ''}"
        print_table(["since", "run", "runs", "event", *metrics, "findings", "translation"], rows, title)
        for version in timeline.versions:
            if version.run == timeline.broke:
                say(f"It broke on {version.time:%Y-%m-%d}, in the run {version.run}.\n")


def prune(
    keep: Annotated[
        int | None, typer.Option(help="Keep this many runs of each system on each corpus.")
    ] = None,
    days: Annotated[int | None, typer.Option(help="Keep the runs of this many days.")] = None,
    systems: Systems = None,
    corpora: Corpora = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and delete nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Delete old runs from the history. Baselines, their runs and the latest runs always stay."""
    pruned = mteval.prune(keep=keep, days=days, systems=systems or (), corpora=corpora or (), dry_run=dry_run)
    if as_json:
        print_json(pruned)
    else:
        verb = "Would delete" if dry_run else "Deleted"
        summary = f"{verb} {counted(len(pruned.removed), 'run')}, leaving {pruned.kept:,}."
        say("\n".join([*pruned.removed, summary] if dry_run else [summary]))


def report(
    names: RunNames = None,
    systems: Systems = None,
    corpora: Corpora = None,
    output: Annotated[
        Path | None, typer.Option(help="The .html file to write, in place of results/report.html.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the report, JUnit XML and summary: by default, of the latest run of each system and corpus.

    It does not gate: it exits 0 whatever the verdicts, and 2 if what may be a latest run cannot be read.
    """
    written = mteval.write_report(
        runs=names or (), systems=systems or (), corpora=corpora or (), output=output
    )
    current = [run for run in written.runs if run.header.id not in written.retired]
    add_to_step_summary(map(explain, current))
    if as_json:
        print_json(
            {
                "report": written.path,
                "runs": [header_json(run.header) for run in written.runs],
                "retired": written.retired,
                "unreadable": written.unreadable,
            }
        )
    else:
        print_headers([run.header for run in current], with_ids=True)
        if written.retired:
            say(f"Left out, since the project no longer runs them: {', '.join(written.retired)}.")
        say(f"Report: {written.path}")
    for problem in written.unreadable:
        warn(f"Unreadable: {problem}")
    if written.lost:
        warn("Error: what may be a latest run cannot be read. Restore or delete its file, or run again.")
        raise typer.Exit(BAD_INPUT)


def export(
    table: Annotated[Literal["runs", "segments"], typer.Argument(help="What each row is.")],
    names: RunNames = None,
    systems: Systems = None,
    corpora: Corpora = None,
    output: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv or .xlsx file. By default, results/TABLE.csv.")
    ] = None,
    include_withheld: Annotated[
        bool, typer.Option("--include-withheld", help="Write the text of restricted test sets too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a table: of every stored run, or of the segments of each system's latest run on each corpus."""
    written = mteval.export(
        table,
        runs=names or (),
        systems=systems or (),
        corpora=corpora or (),
        output=output,
        include_withheld=include_withheld,
    )
    for problem in written.unreadable:
        warn(f"Skipped: {problem}")
    if as_json:
        print_json(written)
        return
    say(f"Wrote {counted(written.rows, 'row')} to {written.path}.")
    if written.withheld:
        say(f"The text of {', '.join(written.withheld)} is withheld; --include-withheld writes it.")
