"""`mteval init`."""

from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json, say
from mteval.cli.options import Json
from mteval.project.scaffold import start_project

app = typer.Typer()

_NEXT_STEPS = """
Next:
  1. Add a test set and a system, as the two .example files show, and try them: mteval check
  2. Evaluate the release and pin it: mteval run && mteval promote
  3. Commit everything, baselines/ included. GitHub reads .github/ only at the repository's root.
  4. Set the repository variable MTEVAL_SOURCE to the git URL from which the workflow installs mteval."""


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The project's root.")] = Path(),
    as_json: Json = False,
) -> None:
    """Start a project, with a nightly GitHub Actions workflow. Existing files are kept."""
    started = start_project(folder)
    if as_json:
        print_json({"root": folder.absolute(), "written": started.written, "kept": started.kept})
        return
    say(
        "\n".join(
            [*(f"Wrote {name}" for name in started.written), *(f"Kept {name}" for name in started.kept)]
        )
    )
    say(_NEXT_STEPS)
