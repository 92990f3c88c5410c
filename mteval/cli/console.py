"""Results go to stdout; progress and warnings go to stderr. Users' text stays text in both."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import TextIO

import msgspec

from mteval.io.progress import Advance
from mteval.reasons import Note
from mteval.report.blocks import Blocks, TitledTable
from mteval.report.wording import sentence, visible

# CI runners obey `::command::` and `##[command]` in a log.
_CI_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(#)(?=#(?:vso)?\[)", re.MULTILINE)
_SECONDS_BETWEEN_REDRAWS = 0.1
_SECONDS_BETWEEN_LOG_LINES = 15


def printable(text: str) -> str:
    return _CI_COMMAND.sub(r"\g<0> ", visible(text))


def say(text: str = "") -> None:
    _write(sys.stdout, printable(text))


def warn(text: str) -> None:
    _write(sys.stderr, printable(text))


def _write(stream: TextIO, text: str, end: str = "\n") -> None:
    try:
        print(text, file=stream, end=end, flush=True)
    except BrokenPipeError:
        # `mteval run | head` must still write its files and exit with its verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_result(blocks: Blocks, fields: object, as_json: bool, notes: Iterable[Note] = ()) -> None:
    """Print a command's notes, and then either its `fields` as JSON or its `blocks` as text."""
    print_notes(notes)
    if as_json:
        print_json(fields)
    else:
        print_blocks(blocks)


def print_notes(notes: Iterable[Note], prefix: str = "Note: ") -> None:
    for note in notes:
        warn(prefix + sentence(note))


def print_json(value: object) -> None:
    """Print `value`, which may hold records, dataclasses, paths and NumPy values. NaN becomes null."""
    _write(sys.stdout, msgspec.json.format(msgspec.json.encode(value, enc_hook=_plain), indent=2).decode())


def _plain(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def print_blocks(blocks: Blocks) -> None:
    for block in blocks:
        if isinstance(block, str):
            say(block)
        elif block.rows:
            print_table(*block)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    say("\n".join([*TitledTable(columns, list(rows), title).lines(), ""]))


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Advance]:
    """Show how far some work has come: on a terminal in one changing line, and in a log now and then."""
    if not sys.stderr.isatty():
        yield _Progress(label, total, warn, _SECONDS_BETWEEN_LOG_LINES).advance
        return
    _redraw(f"{label}...")
    try:
        yield _Progress(label, total, _redraw, _SECONDS_BETWEEN_REDRAWS).advance
    finally:
        _redraw("")


def _redraw(line: str) -> None:
    # Erase the line, write with wrapping turned off, and go back to the line's start.
    _write(sys.stderr, f"\x1b[K\x1b[?7l{visible(line)}\x1b[?7h", end="\r")


class _Progress:
    def __init__(self, label: str, total: int | None, show: Callable[[str], None], interval: float) -> None:
        self._label, self._total, self._show, self._interval = label, total, show, interval
        self._done, self._shown_at = 0, monotonic()
        self._first: tuple[int, float] | None = None

    def advance(self, count: int) -> None:
        self._done, now = self._done + count, monotonic()
        # The pace is measured from the first step, which may include a model's loading or resumed work.
        first_done, first_time = self._first = self._first or (self._done, now)
        if now - self._shown_at > self._interval:
            line = f"{self._label}: {self._done:,}" + (f" of {self._total:,}" if self._total else "")
            if self._total and first_done < self._done < self._total:
                left = (self._total - self._done) * (now - first_time) / (self._done - first_done)
                line += f", {timedelta(seconds=round(left))} left"
            self._shown_at = now
            self._show(line)
