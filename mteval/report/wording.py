"""Reasons and notes as sentences, and the phrases and number formats that every output shares."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from mteval.reasons import Reason

Sentences = Mapping[str, str | Callable[[Reason], str]]
"""By kind: a function, or a template of the reason's figures, `subject`, `message`, `count` and `ids`.
A figure that is a list is joined with commas."""

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def sentence(reason: Reason) -> str:
    """A reason or a note in words.

    Its kind's prefix names the module that words it: `toeic.kept-all` is in `SENTENCES` of `report/toeic.py`.
    """
    sentences: Sentences = import_module(f"mteval.report.{reason.kind.partition('.')[0]}").SENTENCES
    wording = sentences[reason.kind]
    if callable(wording):
        return wording(reason)
    parts = {"count": counted(len(reason.segments), "segment"), "ids": listed(reason.segments)}
    figures = {key: ", ".join(map(str, v)) if isinstance(v, list) else v for key, v in reason.figures.items()}
    return wording.format_map({"subject": reason.subject, "message": reason.message, **parts, **figures})


def visible(text: str) -> str:
    """`text` with control characters spelt out: they steer a terminal, break XML, and hide in a page."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(counts: Mapping[Any, int]) -> str:
    """Counts by status or kind, as in `1 error, 2 regressed, 6 passed`."""
    words = {"pass": "passed", "error": "error" if counts.get("error") == 1 else "errors"}
    return ", ".join(f"{count:,} {words.get(name, name)}" for name, count in counts.items())


def listed(ids: Sequence[str], most: int = 20) -> str:
    return ", ".join(ids[:most]) + (f" and {len(ids) - most:,} more" if len(ids) > most else "")


def decimals(span: float) -> int:
    """How many places to show of a score: two if it runs from 0 to 100, and four if from 0 to 1."""
    return min(6, max(2, 4 - round(math.log10(span))))


def p_text(p_value: float) -> str:
    return "< 0.000001" if p_value < 1e-6 else f"{p_value:.{max(3, -math.floor(math.log10(p_value)))}f}"


def amount(value: float) -> str:
    """A time, count or sum of money, to about three digits."""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.6f}" if 0 < value < 1e-4 else f"{value:.3g}"
