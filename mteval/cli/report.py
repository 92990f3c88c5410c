"""`mteval report`."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from mteval.api.frames import is_withheld
from mteval.cli.console import print_json, say, warn
from mteval.cli.main import BAD_INPUT
from mteval.cli.options import Corpora, Json, RunNames, Systems
from mteval.cli.run_choice import chosen_runs
from mteval.cli.run_output import print_headers, run_json, write_results
from mteval.io.outputs import require_output
from mteval.project.project import find_project

app = typer.Typer()


@app.command()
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

    It does not gate: it exits 0 whatever the verdicts, and 2 if a latest run cannot be read.
    """
    require_output(output, (".html", ".htm"))
    project = find_project()
    chosen = chosen_runs(project, names or (), systems or (), corpora or ())
    path = write_results(project, chosen.runs, output)
    headers = [replace(run.header, withhold_text=is_withheld(project, run.header)) for run in chosen.runs]
    if as_json:
        print_json({"report": path, "runs": list(map(run_json, headers)), "unreadable": chosen.unreadable})
    else:
        print_headers(headers, with_ids=True)
        say(f"Report: {path}")
    if chosen.lost:
        warn(
            "Error: a latest run cannot be read, so it is reported as failed. Restore its file, or run again."
        )
        raise typer.Exit(BAD_INPUT)
