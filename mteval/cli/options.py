"""Options that several commands share."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from mteval.errors import InputError

_REFERENCES = "References: one per line, TMX, XLIFF, PO, JSON Lines or sacrebleu:NAME. Repeat for more."

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of tables.")]
Encoding = Annotated[str, typer.Option("--encoding", help="The input files' encoding, such as cp932.")]
PairOption = Annotated[str, typer.Option("--pair", help="Source and target language, such as ja-en.")]
References = Annotated[list[Path], typer.Option("--ref", metavar="FILE", help=_REFERENCES)]
Systems = Annotated[
    list[str] | None, typer.Option("--system", metavar="NAME", help="Only this system. Repeat for more.")
]
Corpora = Annotated[
    list[str] | None,
    typer.Option("--corpus", metavar="NAME", help="Only this corpus or study. Repeat for more."),
]


RunNames = Annotated[list[str] | None, typer.Argument(metavar="RUN", help="Runs, by id, label or file.")]
OptionalReferences = Annotated[list[Path] | None, typer.Option("--ref", metavar="FILE", help=_REFERENCES)]
Glossary = Annotated[
    Path | None,
    typer.Option("--glossary", metavar="FILE", help="Terms that translations must use: a table, or TBX."),
]
ChecksOff = Annotated[
    list[str] | None,
    typer.Option("--off", metavar="KIND", help="Turn off a kind of check, or `all`. Repeat for more."),
]
ProjectFolder = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="Use this project's settings, as `mteval run` does."),
]
WithholdText = Annotated[
    bool, typer.Option("--withhold-text", help="Name segments without showing their text.")
]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show every reason, line, note and table.")]


def refuse_file_options(context: typer.Context, allowed: Collection[str]) -> None:
    """Refuse the options that only plain files take, which a project's runs would ignore."""
    for option in context.command.params:
        if option.name not in allowed and context.params.get(option.name or "") not in (
            option.default,
            (),
            [],
        ):
            raise InputError(
                f"{option.opts[0]} is for plain files, which also need --pair. "
                "For a project's runs, leave it out: their settings come from mteval.toml."
            )


def comma_separated(values: list[str] | None) -> list[str]:
    return [item.strip() for value in values or () for item in value.split(",")]
