"""`mteval promote`."""

from typing import Annotated

import typer

from mteval.cli.console import print_json, print_table, say, warn
from mteval.cli.options import Corpora, Json, RunNames, Systems, require_names_or_filters
from mteval.errors import InputError
from mteval.project import store
from mteval.project.project import Project, find_project
from mteval.project.records import Run, read_run

app = typer.Typer()


@app.command()
def promote(
    names: RunNames = None,
    systems: Systems = None,
    corpora: Corpora = None,
    accept_regression: Annotated[
        bool, typer.Option("--accept-regression", help="Pin a run although it regressed.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Pin runs as baselines: by default, the latest complete run of each system and corpus."""
    project = find_project()
    require_names_or_filters(names, systems, corpora)
    runs = (
        [store.find_run(project, name) for name in names]
        if names
        else _latest(project, systems or [], corpora or [])
    )
    paths = store.promote(project, runs, accept_regression=accept_regression)
    promoted = [
        {"id": run.header.id, "system": run.header.system, "corpus": run.header.corpus, "path": path}
        for run, path in zip(runs, paths, strict=True)
    ]
    if as_json:
        print_json({"promoted": promoted})
    else:
        rows = [
            (run.header.id, path.relative_to(project.root)) for run, path in zip(runs, paths, strict=True)
        ]
        print_table(["run", "pinned as"], rows)
        say("Commit baselines/, so that a fresh checkout is gated too.")


def _latest(project: Project, systems: list[str], corpora: list[str]) -> list[Run]:
    history = store.read_history(project).only(systems, corpora)
    for message in history.unreadable:
        warn(f"Skipped: {message}")
    # The history outlives a system or corpus, whose last run must neither be pinned again nor block the rest.
    latest = [
        entry.path
        for (system, corpus), entry in history.latest(complete=True).items()
        if system in (systems or project.system_files) and corpus in (corpora or project.folders)
    ]
    if not latest:
        raise InputError("There is no complete run to promote. Make one with `mteval run`.")
    return list(map(read_run, latest))
