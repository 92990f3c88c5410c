"""`mteval lint`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json, progress, say, warn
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
from mteval.report.wording import counted, sentence


def lint(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="HYP...", help="Translations: one per line, TMX, XLIFF, PO or JSON Lines."),
    ],
    pair: PairOption,
    source: Annotated[
        Path | None, typer.Option(help="The source text, unless another file holds it.")
    ] = None,
    references: OptionalReferences = None,
    glossary: Glossary = None,
    off: ChecksOff = None,
    project: ProjectFolder = None,
    withhold_text: WithholdText = False,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """List the faults in translations, with no baseline. Exits 1 if any is of a strict kind."""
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
    notes = list(map(sentence, found.notes))
    for note in notes:
        warn(f"Note: {note}")
    if as_json:
        print_json({"systems": found.systems, "notes": notes})
    for system in () if as_json else found.systems:
        lines = [
            f"{system.name}:{f.segment}{f' (line {f.line})' if f.line else ''}: "
            f"{f.kind}{' (strict)' * f.strict}: {f.message}"
            for f in system.findings
        ]
        kinds = ", ".join(
            f"{count:,} {kind}" for kind, count in Counter(f.kind for f in system.findings).most_common()
        )
        say(
            "\n".join(
                [*lines, f"{system.name}: {kinds or 'no findings'} in {counted(system.segments, 'segment')}."]
            )
        )
    raise typer.Exit(found.exit_code)
