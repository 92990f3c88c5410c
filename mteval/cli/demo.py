"""`mteval demo`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from mteval.adapters.file import FileAdapter
from mteval.cli.console import print_json, progress, say
from mteval.cli.options import Json
from mteval.cli.run_output import print_headers, print_runs, run_json, write_results
from mteval.cli.toefl.results import print_study
from mteval.project.pipeline import plan, run_all
from mteval.project.project import Assignment, Project, find_project
from mteval.project.records import Run
from mteval.project.scaffold import copy_example
from mteval.project.workspace import open_workspace
from mteval.toefl.scoring import score_study
from mteval.toefl.study import load_study

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new or empty folder.")] = Path(
        "mteval-demo"
    ),
    as_json: Json = False,
) -> None:
    """Copy out the example project, run both workflows and the gate, and catch a planted regression."""
    copy_example(folder)
    project = find_project(folder)
    _run(project, [_recorded_version(project, "nightly-previous", gate=False)], "v1.0")
    release = _run(project, project.assignments(), "v1.1")
    [tonight] = _run(project, [_recorded_version(project, "nightly-next", gate=True)], "v1.2")
    study = score_study(load_study(project.folder("reading")))
    latest = [tonight, *(run for run in release if run.header.system != tonight.header.system)]
    report = write_results(project, latest)
    if as_json:
        runs = [run_json(run.header) for run in [*release, tonight]]
        print_json({"root": project.root, "runs": runs, "study": study, "report": report})
        return
    say(f"The example is in {folder}. Its texts are model-written, and its people are simulated.\n")
    say("1. The release: each system is scored, and marked alongside the learners.\n")
    print_headers([run.header for run in release])
    if study:
        say("2. The reading study: how much do readers understand of each translation?\n")
        print_study(study)
    say("\n3. The gate: the next version of `nightly` has faults planted in it. In CI this would exit 1.\n")
    print_runs([tonight], as_json=False)
    say(f"Report: {report}")


def _recorded_version(project: Project, version: str, *, gate: bool) -> Assignment:
    """The system `nightly` as it was or will be, without a change to the example's files."""
    [assignment] = project.assignments(["nightly"], ["travel"])
    system = dataclasses.replace(
        assignment.system,
        adapter=FileAdapter(path=f"systems/recorded/{version}/{{corpus}}.txt"),
        settings=msgspec.structs.replace(assignment.system.settings, gate=gate),
    )
    return Assignment(system, assignment.corpus)


def _run(project: Project, assignments: list[Assignment], label: str) -> list[Run]:
    with open_workspace(project, progress) as workspace:
        return [outcome.run for outcome in run_all(workspace, plan(workspace, assignments), label=label)]
