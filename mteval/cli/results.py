"""A command's notes, and its result as JSON or as text."""

from collections.abc import Iterable

from mteval.cli.console import print_json, print_table, say, warn
from mteval.reasons import Note
from mteval.report.blocks import Blocks
from mteval.report.wording import sentence


def print_notes(notes: Iterable[Note], prefix: str = "") -> None:
    for note in notes:
        warn(prefix + sentence(note))


def print_result(blocks: Blocks, fields: object, as_json: bool, notes: Iterable[Note] = ()) -> None:
    print_notes(notes)
    if as_json:
        print_json(fields)
    else:
        print_blocks(blocks)


def print_blocks(blocks: Blocks) -> None:
    for block in blocks:
        if isinstance(block, str):
            say(block)
        elif block.rows:
            print_table(*block)
