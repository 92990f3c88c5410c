"""The commands that run a project's systems, and those that work on its stored runs."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

import mteval
from mteval.cli.console import print_blocks, print_json, print_notes, print_result, progress, say, warn
from mteval.cli.log import add_to_step_summary, print_log
from mteval.cli.main import BAD_INPUT
from mteval.cli.options import Corpora, Json, RunNames, Systems, Verbose
from mteval.errors import InputError
from mteval.report import commands
from mteval.report.explanation import explain
from mteval.report.log import runs_log
from mteval.report.verdict_json import header_json


def check(systems: Systems = None, corpora: Corpora = None, as_json: Json = False) -> None:
    """Read all of the project's files, and try each system on one sentence of each of its corpora.

    Each external metric is tried on one sentence too, and the model reader on one question of each study.
    No run is stored.
    """
    trials = mteval.check(systems=systems or (), corpora=corpora or (), track=progress)
    print_notes(trials.notes)
    for corpus, notes in trials.corpus_notes.items():
        print_notes(notes, f"Note ({corpus}): ")
    errors = [(t.system, t.corpus, t.error) for t in trials.systems]
    errors += [(t.name, t.corpus, t.error) for t in trials.scorers]
    for name, corpus, error in errors:
        if error:
            warn(f"Error: {name} on {corpus}: {error}")
    fields = {"ok": not trials.exit_code, "systems": trials.systems, "scorers": trials.scorers}
    print_result(commands.check_blocks(trials), fields, as_json)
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
    """Run each system on its corpora, and gate its translations against its baseline.

    The runs are stored in results/, with an HTML report, JUnit XML and a Markdown summary.
    Exits 1 on a regression, and 3 if a system or a metric failed.
    """
    if dry_run:
        plans = mteval.preview(systems=systems or (), corpora=corpora or (), resume=resume, track=progress)
        print_result(commands.preview_blocks(plans), {"runs": [], "plans": plans}, as_json)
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
    print_log(runs_log(job.runs, verbose=verbose, tables=not as_json), as_json)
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
    """Pin runs as the baselines that later runs are gated against.

    By default it pins the latest run of each system on each corpus.
    """
    pinned = mteval.promote(
        runs=names or (), systems=systems or (), corpora=corpora or (), accept_regression=accept_regression
    )
    promoted = [
        {"id": p.header.id, "system": p.header.system, "corpus": p.header.corpus, "path": p.path}
        for p in pinned
    ]
    print_result(commands.promote_blocks(pinned), {"promoted": promoted}, as_json)


def accept(
    run: Annotated[str, typer.Argument(metavar="RUN", help="The run that has the findings, by id or file.")],
    segments: Annotated[list[str], typer.Option("--segment", metavar="ID...", help="The segments to waive.")],
    reason: Annotated[str, typer.Option(help="Why the findings are acceptable. It shows in every report.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="ID")] = None,
    kind: Annotated[
        str | None, typer.Option(help="Only this kind of finding. Default: every kind that is new there.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Waive findings that you have looked at. A waiver lasts until its segment's source changes."""
    accepted = mteval.accept(run, [*segments, *(more or ())], reason, kind=kind)
    print_result(commands.accept_blocks(accepted, run), accepted, as_json)


def history(
    systems: Systems = None,
    corpora: Corpora = None,
    label: Annotated[str | None, typer.Option(help="Only the runs with this label.")] = None,
    segment: Annotated[
        str | None, typer.Option(metavar="ID", help="Show this segment's translations.")
    ] = None,
    last: Annotated[int | None, typer.Option(min=1, help="Show only this many of the newest runs.")] = None,
    as_json: Json = False,
) -> None:
    """List the stored runs, oldest first; or, with --segment, one segment's translations over time."""
    if segment is not None:
        if label or last:
            raise InputError("--segment shows every translation, so it takes neither --label nor --last.")
        timelines = mteval.segment_history(segment, systems=systems or (), corpora=corpora or ())
        print_result(commands.timeline_blocks(timelines), {"segments": timelines}, as_json)
        return
    found = mteval.history(systems=systems or (), corpora=corpora or (), label=label, last=last)
    for problem in found.unreadable:
        warn(f"Skipped: {problem}")
    if as_json:
        runs = list(map(header_json, found.runs))
        print_json({"runs": runs, "baselines": found.baselines, "unreadable": found.unreadable})
    else:
        print_blocks(commands.history_blocks(found.runs, found.baselines, label))


def prune(
    keep: Annotated[
        int | None, typer.Option(help="Keep this many runs of each system on each corpus.")
    ] = None,
    days: Annotated[
        int | None, typer.Option(help="Keep the runs that are at most this many days old.")
    ] = None,
    systems: Systems = None,
    corpora: Corpora = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the runs that would be deleted, and delete none.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Delete old runs from the history. Give --keep, --days or both.

    Baselines, the runs that they were pinned from, and each system's latest run always stay.
    """
    pruned = mteval.prune(keep=keep, days=days, systems=systems or (), corpora=corpora or (), dry_run=dry_run)
    print_result(commands.prune_blocks(pruned, dry_run), pruned, as_json)


def report(
    names: RunNames = None,
    systems: Systems = None,
    corpora: Corpora = None,
    output: Annotated[
        Path | None, typer.Option(help="The .html file to write, in place of results/report.html.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the HTML report, JUnit XML and Markdown summary of stored runs.

    By default it takes the latest run of each system on each corpus. It exits 0 whatever the verdicts,
    and 2 if a run file that may be the latest cannot be read.
    """
    written = mteval.write_report(
        runs=names or (), systems=systems or (), corpora=corpora or (), output=output
    )
    add_to_step_summary(explain(run) for run in written.runs if run.header.id not in written.retired)
    fields = {
        "report": written.path,
        "runs": [header_json(run.header) for run in written.runs],
        "retired": written.retired,
        "unreadable": written.unreadable,
    }
    print_result(commands.report_blocks(written), fields, as_json)
    for problem in written.unreadable:
        warn(f"Unreadable: {problem}")
    if written.lost:
        warn(
            "Error: a run file cannot be read, and it may be the latest. Restore or delete it, or run again."
        )
        raise typer.Exit(BAD_INPUT)


def export(
    table: Annotated[
        Literal["runs", "segments"], typer.Argument(metavar="TABLE", help="The table to write.")
    ],
    names: RunNames = None,
    systems: Systems = None,
    corpora: Corpora = None,
    output: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv or .xlsx file. Default: results/TABLE.csv.")
    ] = None,
    include_withheld: Annotated[
        bool, typer.Option("--include-withheld", help="Write the text of restricted test sets too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write stored runs as a table, for a spreadsheet or for pandas.

    `runs` has a row for each stored run. `segments` has a row for each segment of each system's latest run.
    """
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
    print_result(commands.export_blocks(written), written, as_json)
