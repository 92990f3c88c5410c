"""Reasons and notes as sentences, and the small phrases that every output shares."""

import math
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from mteval.reasons import Reason

Sentences = Mapping[str, str | Callable[[Reason], str]]
"""By kind: a function, or a template of the reason's figures, `subject`, `message`, `count` and `ids`."""


def sentence(reason: Reason) -> str:
    """The kind `toeic.kept-all` is worded by the `SENTENCES` of `report/toeic.py`."""
    sentences: Sentences = import_module(f"mteval.report.{reason.kind.partition('.')[0]}").SENTENCES
    wording = sentences[reason.kind]
    if callable(wording):
        return wording(reason)
    parts = {"count": counted(len(reason.segments), "segment"), "ids": listed(reason.segments)}
    return wording.format_map(
        {"subject": reason.subject, "message": reason.message, **parts, **reason.figures}
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(counts: Mapping[Any, int]) -> str:
    """Counts by status, as in `1 error, 2 regressed, 6 passed`."""
    words = {"pass": "passed", "error": "error" if counts.get("error") == 1 else "errors"}
    return ", ".join(f"{count} {words.get(status, status)}" for status, count in counts.items())


def listed(ids: Sequence[str], most: int = 20) -> str:
    return ", ".join(ids[:most]) + (f" and {len(ids) - most:,} more" if len(ids) > most else "")


def decimals(span: float) -> int:
    """Two places for a score from 0 to 100, and four for one from 0 to 1."""
    return min(6, max(2, 4 - round(math.log10(span))))


def p_text(p_value: float) -> str:
    return "< 0.000001" if p_value < 1e-6 else f"{p_value:.{max(3, -math.floor(math.log10(p_value)))}f}"


def amount(value: float) -> str:
    """A time, count or sum of money, to about three digits."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1e-4 else f"{value:.6f}"
