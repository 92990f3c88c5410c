"""Options that several commands share.

An option's value has the name of the API's parameter, so that a command can pass it straight on.
"""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click
from click import argument, option
from click.core import ParameterSource

from mteval.errors import InputError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

flag = partial(option, is_flag=True)
repeated = partial(option, multiple=True)
file = partial(option, type=Path, metavar="FILE")
folder = partial(option, type=Path, metavar="DIR")


def together(*options: Decorator) -> Decorator:
    """Several options as one, listed in this order."""

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        for each in reversed(options):
            command = each(command)
        return command

    return add


def comma_separated(context: click.Context, parameter: click.Parameter, values: Iterable[str]) -> list[str]:
    """A callback with which a repeated option also takes `a,b`."""
    return [item.strip() for value in values for item in value.split(",")]


def refuse_file_options(allowed: Collection[str]) -> None:
    """Refuse the options that only plain files take, which a project's runs would ignore."""
    context = click.get_current_context()
    for each in context.command.params:
        given = context.get_parameter_source(each.name) is not ParameterSource.DEFAULT
        if given and each.name not in allowed and context.params[each.name] != each.default:
            raise InputError(
                f"{each.opts[0]} is for plain files, which also need --pair. "
                "For a project's runs, leave it out: their settings come from mteval.toml."
            )


as_json = flag("--json", "as_json", help="Print one JSON object in place of tables.")
verbose = flag("--verbose", "-v", help="Show every reason, line, note and table.")
encoding = option(
    "--encoding", default="utf-8", metavar="NAME", help="The input files' encoding, such as cp932."
)
exam = option(
    "--exam",
    type=(str, float, float, float),
    metavar="NAME LOW HIGH STEP",
    help="An exam in place of TOEIC, as in IELTS 0 9 0.5.",
)

# For a project's runs.
runs = argument("runs", nargs=-1, metavar="[RUN]...", help="Runs, by id, label or file.")
selection = together(
    repeated("--system", "systems", metavar="NAME", help="Only this system. Repeat for more."),
    repeated("--corpus", "corpora", metavar="NAME", help="Only this corpus or study. Repeat for more."),
)

# For plain files.
translations = argument(
    "files",
    nargs=-1,
    required=True,
    type=Path,
    metavar="HYP...",
    help="Translations: one per line, TMX, XLIFF, PO or JSON Lines.",
)
pair = partial(option, "--pair", metavar="PAIR", help="Source and target language, such as ja-en.")
references = partial(
    file,
    "--ref",
    "references",
    multiple=True,
    help="References: one per line, TMX, XLIFF, PO, JSON Lines or sacrebleu:NAME. Repeat for more.",
)
source = file("--source", help="The source text, which most checks and some metrics need.")
glossary = file("--glossary", help="Terms that translations must use: a table, or TBX.")
off = repeated(
    "--off",
    metavar="KIND",
    callback=comma_separated,
    help="Turn off a kind of check, or `all`. Repeat for more.",
)
project = folder("--project", help="Use this project's settings, as `mteval run` does.")
withhold_text = flag("--withhold-text", help="Name segments without showing their text.")
