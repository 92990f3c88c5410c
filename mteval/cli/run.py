"""`mteval run`."""

import os
from collections.abc import Sequence
from typing import Annotated

import typer

from mteval.cli.console import print_json, print_table, progress, say, warn
from mteval.cli.main import BAD_INPUT, COULD_NOT_RUN, REGRESSED
from mteval.cli.options import Corpora, Json, Systems
from mteval.cli.run_output import print_runs, run_json, write_results
from mteval.project.pipeline import Outcome, Plan, plan, run_all
from mteval.project.preview import preview
from mteval.project.project import find_project
from mteval.project.workspace import open_workspace

app = typer.Typer()


@app.command()
def run(
    systems: Systems = None,
    corpora: Corpora = None,
    label: Annotated[str | None, typer.Option(help="A name for this version, such as v1.4.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue an interrupted run.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be sent, and send nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Translate, score, place, store, gate and report. Exits 1 on a regression, and 3 if a system failed."""
    project = find_project()
    if not dry_run:
        # If this job stops early, a runner that keeps its folder must not publish last night's pass.
        for path in project.ci_files:
            path.unlink(missing_ok=True)
    assignments = project.assignments(systems or (), corpora or ())
    with open_workspace(project, progress) as workspace:
        planned = plan(workspace, assignments)
        for note in planned.notes:
            warn(note)
        if dry_run:
            _print_preview(planned, resume, as_json)
            return
        outcomes = list(run_all(workspace, planned, label=label, resume=resume))
    runs = [outcome.run for outcome in outcomes]
    print_runs(runs, as_json)
    report = write_results(project, runs)
    code = _exit_code(outcomes)
    if as_json:
        print_json({"runs": [run_json(o.run.header) | {"path": o.path} for o in outcomes], "report": report})
    else:
        say(f"Stored as: {' '.join(run.header.id for run in runs)}")
        say(f"Report: {report}")
    raise typer.Exit(code)


def _exit_code(outcomes: Sequence[Outcome]) -> int:
    headers = [outcome.run.header for outcome in outcomes]
    if any(outcome.run.header.status == "failed" and not outcome.bad_input for outcome in outcomes):
        return COULD_NOT_RUN
    if any(header.verdict == "regressed" for header in headers):
        return REGRESSED
    if any(header.error or header.gate_error for header in headers):
        return BAD_INPUT
    if os.environ.get("CI", "").lower() not in ("", "0", "false") and any(o.needs_baseline for o in outcomes):
        warn("Error: in CI, a run without a baseline fails. Promote one, or give the system `gate = false`.")
        return BAD_INPUT
    return 0


def _print_preview(planned: Plan, resume: bool, as_json: bool) -> None:
    previews = [preview(system, bench, resume) for system, bench in planned.work]
    if as_json:
        print_json({"runs": [], "plans": previews})
    else:
        rows = [
            (p.system, p.corpus, f"{p.segments:,}", f"{p.characters:,}", f"{p.reused:,}", p.action)
            for p in previews
        ]
        print_table(["system", "corpus", "segments", "characters", "reused", "would"], rows)
