"""`mteval history`."""

from typing import Annotated

import typer

from mteval.cli.console import print_json, say, warn
from mteval.cli.options import Corpora, Json, Systems
from mteval.cli.run_output import print_headers, run_json
from mteval.project.project import find_project
from mteval.project.store import read_baselines, read_history

app = typer.Typer()


@app.command()
def history(
    systems: Systems = None,
    corpora: Corpora = None,
    last: Annotated[int | None, typer.Option(min=1, help="Only the newest runs, this many.")] = None,
    as_json: Json = False,
) -> None:
    """List the stored runs, oldest first."""
    project = find_project()
    stored, baselines = read_history(project).only(systems or (), corpora or ()), read_baselines(project)
    unreadable = [*stored.unreadable, *baselines.unreadable]
    for message in unreadable:
        warn(f"Skipped: {message}")
    headers = [entry.header for entry in stored.entries][-(last or 0) :]
    pinned = [entry.header.id for entry in baselines.entries]
    if as_json:
        print_json(
            {"runs": [run_json(header) for header in headers], "baselines": pinned, "unreadable": unreadable}
        )
    elif not headers:
        say("There are no runs yet. Make one with `mteval run`.")
    else:
        print_headers(headers, with_ids=True)
        if shown := [header.id for header in headers if header.id in pinned]:
            say(f"Baselines: {', '.join(shown)}")
