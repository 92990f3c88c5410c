"""The commands that run a project's systems, and those that work on its stored runs."""

import os
from collections.abc import Sequence
from typing import Any

from click import Choice, IntRange, argument, command, option

import mteval
from mteval.cli import options
from mteval.cli.console import print_blocks, print_json, print_notes, print_result, progress, say, warn
from mteval.cli.log import add_to_step_summary, print_log
from mteval.cli.main import BAD_INPUT
from mteval.cli.options import file, flag, repeated
from mteval.errors import InputError
from mteval.report import commands
from mteval.report.explanation import explain
from mteval.report.log import runs_log
from mteval.report.verdict_json import header_json


@command
@options.selection
@options.as_json
def check(as_json: bool, **given: Any) -> int:
    """Read all of the project's files, and try each system on one sentence of each of its corpora.

    Each external metric is tried on one sentence too, and the model reader on one question of each study.
    No run is stored.
    """
    trials = mteval.check(**given, track=progress)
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
    return trials.exit_code


@command
@options.selection
@option("--label", help="A name for this version, such as v1.4.")
@flag("--resume", help="Continue an interrupted run.")
@flag("--dry-run", help="Say what would be sent, and send nothing.")
@options.verbose
@options.as_json
def run(label: str | None, dry_run: bool, verbose: bool, as_json: bool, **given: Any) -> int:
    """Run each system on its corpora, and gate its translations against its baseline.

    The runs are stored in results/, with an HTML report, JUnit XML and a Markdown summary.
    Exits 1 on a regression, and 3 if a system or a metric failed.
    """
    if dry_run:
        plans = mteval.preview(**given, track=progress)
        print_result(commands.preview_blocks(plans), {"runs": [], "plans": plans}, as_json)
        return 0
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    job = mteval.run(**given, label=label, require_baseline=in_ci, track=progress)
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
    return job.exit_code


@command
@options.runs
@options.selection
@flag("--accept-regression", help="Pin a run although it regressed, or could not be gated.")
@options.as_json
def promote(as_json: bool, **given: Any) -> None:
    """Pin runs as the baselines that later runs are gated against.

    By default it pins the latest run of each system on each corpus.
    """
    pinned = mteval.promote(**given)
    promoted = [
        {"id": p.header.id, "system": p.header.system, "corpus": p.header.corpus, "path": p.path}
        for p in pinned
    ]
    print_result(commands.promote_blocks(pinned), {"promoted": promoted}, as_json)


@command
@argument("run", help="The run that has the findings, by id, label or file.")
@argument("more", nargs=-1, metavar="[ID]...", help="Further segments, as in --segment 3 4 9.")
@repeated("--segment", "segments", required=True, metavar="ID", help="A segment to waive.")
@option("--reason", required=True, help="Why the findings are acceptable. It shows in every report.")
@option("--kind", metavar="KIND", help="Only this kind of finding. Default: every kind that is new there.")
@options.as_json
def accept(
    run: str, more: Sequence[str], segments: Sequence[str], reason: str, kind: str | None, as_json: bool
) -> None:
    """Waive findings that you have looked at. A waiver lasts until its segment's source changes."""
    accepted = mteval.accept(run, [*segments, *more], reason, kind=kind)
    print_result(commands.accept_blocks(accepted, run), accepted, as_json)


@command
@options.selection
@option("--label", help="Only the runs with this label.")
@option("--segment", metavar="ID", help="Show this segment's translations.")
@option("--last", type=IntRange(1), metavar="N", help="Show only this many of the newest runs.")
@options.as_json
def history(label: str | None, segment: str | None, last: int | None, as_json: bool, **given: Any) -> None:
    """List the stored runs, oldest first; or, with --segment, one segment's translations over time."""
    if segment is not None:
        if label or last:
            raise InputError("--segment shows every translation, so it takes neither --label nor --last.")
        timelines = mteval.segment_history(segment, **given)
        print_result(commands.timeline_blocks(timelines), {"segments": timelines}, as_json)
        return
    found = mteval.history(**given, label=label, last=last)
    for problem in found.unreadable:
        warn(f"Skipped: {problem}")
    if as_json:
        runs = list(map(header_json, found.runs))
        print_json({"runs": runs, "baselines": found.baselines, "unreadable": found.unreadable})
    else:
        print_blocks(commands.history_blocks(found.runs, found.baselines, label))


@command
@option("--keep", type=int, metavar="N", help="Keep this many runs of each system on each corpus.")
@option("--days", type=int, metavar="N", help="Keep the runs that are at most this many days old.")
@options.selection
@flag("--dry-run", help="List the runs that would be deleted, and delete none.")
@options.as_json
def prune(dry_run: bool, as_json: bool, **given: Any) -> None:
    """Delete old runs from the history. Give --keep, --days or both.

    Baselines, the runs that they were pinned from, and each system's latest run always stay.
    """
    pruned = mteval.prune(**given, dry_run=dry_run)
    print_result(commands.prune_blocks(pruned, dry_run), pruned, as_json)


@command
@options.runs
@options.selection
@file("--output", help="The .html file to write, in place of results/report.html.")
@options.as_json
def report(as_json: bool, **given: Any) -> int:
    """Write the HTML report, JUnit XML and Markdown summary of stored runs.

    By default it takes the latest run of each system on each corpus. It exits 0 whatever the verdicts,
    and 2 if a run file that may be the latest cannot be read.
    """
    written = mteval.write_report(**given)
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
    return BAD_INPUT if written.lost else 0


@command
@argument("table", type=Choice(["runs", "segments"]), help="The table to write.")
@options.runs
@options.selection
@file("--output", help="A .csv, .tsv or .xlsx file. Default: results/TABLE.csv.")
@flag("--include-withheld", help="Write the text of restricted test sets too.")
@options.as_json
def export(as_json: bool, **given: Any) -> None:
    """Write stored runs as a table, for a spreadsheet or for pandas.

    `runs` has a row for each stored run. `segments` has a row for each segment of each system's latest run.
    """
    written = mteval.export(**given)
    for problem in written.unreadable:
        warn(f"Skipped: {problem}")
    print_result(commands.export_blocks(written), written, as_json)
