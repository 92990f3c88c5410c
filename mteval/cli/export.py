"""`mteval export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mteval.api.frames import is_withheld, runs_sheet, segments_sheet
from mteval.cli.console import print_json, say, warn
from mteval.cli.options import Corpora, Json, RunNames, Systems
from mteval.cli.run_choice import chosen_runs
from mteval.errors import InputError
from mteval.gate.wording import counted
from mteval.io.outputs import TABLES, require_output
from mteval.io.sheets import write_table
from mteval.project.project import find_project
from mteval.project.store import read_history

app = typer.Typer()


@app.command()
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
    require_output(output, TABLES)
    project = find_project()
    if table == "runs" and not names:
        history = read_history(project).only(systems or (), corpora or ())
        headers, unreadable = [entry.header for entry in history.entries], history.unreadable
        for message in unreadable:
            warn(f"Skipped: {message}")
        if not headers:
            raise InputError("There is no such run yet. Make one with `mteval run`.")
    else:
        chosen = chosen_runs(project, names or (), systems or (), corpora or ())
        if chosen.lost:
            raise InputError("A latest run cannot be read. Restore its file, or name the runs to export.")
        headers, unreadable = [run.header for run in chosen.runs], chosen.unreadable
    if table == "runs":
        sheet = runs_sheet(project, headers, include_withheld)
    else:
        sheet = segments_sheet(project, chosen.runs, include_withheld)
    path = output or project.results / f"{table}.csv"
    write_table(path, sheet.columns, sheet.rows)
    withheld = sorted({h.corpus for h in headers if not include_withheld and is_withheld(project, h)})
    if as_json:
        print_json({"path": path, "rows": len(sheet.rows), "withheld": withheld, "unreadable": unreadable})
        return
    say(f"Wrote {counted(len(sheet.rows), 'row')} to {path}.")
    if withheld:
        say(f"The text of {', '.join(withheld)} is withheld; --include-withheld writes it.")
