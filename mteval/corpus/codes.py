"""Inline codes, which every format spells alike in a segment: `<x id="1"/>` and `<g id="1">text</g>`."""

import re

_CODE = re.compile(r'<x id="[^"]*"/>|<g id="[^"]*">|</g>')


def has_codes(text: str) -> bool:
    return "<" in text and _CODE.search(text) is not None


def without_codes(text: str) -> str:
    return _CODE.sub("", text) if "<" in text else text


def span_with_codes(text: str, span: tuple[int, int]) -> tuple[int, int]:
    """Where a span of `without_codes(text)` lies in `text`."""
    start, end = span
    for code in _CODE.finditer(text):
        start += len(code[0]) if code.start() <= start else 0
        end += len(code[0]) if code.start() < end else 0
    return start, end
