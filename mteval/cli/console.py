"""Results go to stdout; progress and warnings go to stderr. Users' text stays text in both."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import msgspec

from mteval.io.progress import Advance
from mteval.reasons import Note
from mteval.report.blocks import Blocks
from mteval.report.wording import sentence

# Control characters steer a terminal, and CI runners obey `::command::` and `##[command]` in a log.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CI_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(#)(?=#(?:vso)?\[)", re.MULTILINE)
_NUMERIC = re.compile(r"[-+<±]?\d[\d.,]*%?|-?")
_SECONDS_BETWEEN_LOG_LINES = 15


def printable(text: str) -> str:
    visible = _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
    return _CI_COMMAND.sub(r"\g<0> ", visible)


def say(text: str = "") -> None:
    _write(sys.stdout, printable(text))


def warn(text: str) -> None:
    _write(sys.stderr, printable(text))


def _write(stream: TextIO, text: str) -> None:
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        # `mteval run | head` must still write its files and exit with its verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(value: object) -> None:
    """Records, dataclasses and NumPy values are all welcome. NaN becomes null."""
    _write(sys.stdout, msgspec.json.format(msgspec.json.encode(value, enc_hook=_plain), indent=2).decode())


def _plain(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    say("\n".join(table_lines(columns, rows, title)))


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


def table_lines(
    columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> list[str]:
    """Cells are shown with `str`, so format numbers first; `None` is a dash. Nothing is cut or wrapped."""
    # Laying out a rich table takes longer than scoring the files in it; only its character widths are needed.
    from rich.cells import cell_len

    body = [["-" if cell is None else printable(" ".join(str(cell).split())) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(columns, *body, strict=True)]
    numeric = [all(_NUMERIC.fullmatch(row[n]) for row in body) for n in range(len(columns))]

    def line(cells: Sequence[str]) -> str:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)]
        padded = (g + c if right else c + g for c, g, right in zip(cells, gaps, numeric, strict=True))
        return "  ".join(padded).rstrip()

    rule = ["─" * width for width in widths]
    return [*([title] if title else []), *map(line, [columns, rule, *body]), ""]


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Advance]:
    """Yields `advance(count)`. A terminal gets a bar; a log gets a line now and then."""
    if not sys.stderr.isatty():
        yield _log_progress(label, total)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(label)), total=total)
        yield lambda count: bar.advance(task, count)


def _log_progress(label: str, total: int | None) -> Advance:
    done, shown = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, shown
        done += count
        if time.monotonic() - shown > _SECONDS_BETWEEN_LOG_LINES:
            shown = time.monotonic()
            warn(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

    return advance
