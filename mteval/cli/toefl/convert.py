"""`mteval toefl convert`."""

from typing import Annotated

import msgspec
import typer

from mteval.cli.console import print_json, say, warn
from mteval.cli.options import Encoding, Json
from mteval.cli.toefl.options import TableOption
from mteval.errors import InputError
from mteval.io.text import as_id
from mteval.toefl.conversion import PAPER, load_conversion


def convert(
    percent: Annotated[str, typer.Argument(help="The percentage of right answers, from 0 to 100.")],
    table: TableOption = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Convert a percentage of right answers to a TOEFL-style score."""
    try:
        value = float(as_id(percent).removesuffix("%").replace(",", "."))
    except ValueError:
        raise InputError(f"`{percent}` is not a percentage. Give a number from 0 to 100.") from None
    conversion = load_conversion(table, encoding) if table else PAPER
    converted = conversion.convert(value)
    if 0 < value < 1:
        warn(f"Reading this as {value:g}%. For {100 * value:g}%, give {100 * value:g}.")
    if as_json:
        print_json(msgspec.structs.asdict(converted) | {"scale": conversion.scale})
        return
    say(f"{value:g}% right: {converted.score:.0f}" + (f" ({converted.band})" if converted.band else ""))
    if converted.extrapolated:
        say("Extrapolated: the table was measured from {:g}% to {:g}%.".format(*conversion.measured))
    say(conversion.scale)
