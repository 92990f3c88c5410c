"""`mteval lint`."""

from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_result, progress
from mteval.cli.options import (
    ChecksOff,
    Encoding,
    Glossary,
    Json,
    OptionalReferences,
    PairOption,
    ProjectFolder,
    WithholdText,
    comma_separated,
)
from mteval.project.linting import lint_files
from mteval.report.commands import lint_blocks
from mteval.report.wording import sentence


def lint(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="HYP", help="Translations: one per line, TMX, XLIFF, PO or JSON Lines."),
    ],
    pair: PairOption,
    source: Annotated[
        Path | None, typer.Option(help="The source text. A bilingual file, such as PO, needs none.")
    ] = None,
    references: OptionalReferences = None,
    glossary: Glossary = None,
    off: ChecksOff = None,
    project: ProjectFolder = None,
    withhold_text: WithholdText = False,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """List the faults in translations, with no baseline.

    Exits 1 if any is of a strict kind, such as a broken placeholder.
    """
    found = lint_files(
        files,
        pair,
        source,
        references or (),
        glossary=glossary,
        off=comma_separated(off),
        project=project,
        withhold_text=withhold_text,
        encoding=encoding,
        track=progress,
    )
    fields = {"systems": found.systems, "notes": list(map(sentence, found.notes))}
    print_result(lint_blocks(found), fields, as_json, found.notes)
    raise typer.Exit(found.exit_code)
