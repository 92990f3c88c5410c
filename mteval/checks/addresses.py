"""URLs, e-mail addresses and @handles, which a translation keeps as they are."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from mteval.checks.base import REMEMBERED, Flaw, Lines, originals_containing
from mteval.checks.copies import (
    MOST_FLAWS,
    Piece,
    copied_by_references,
    differences,
    narrowed,
    surplus,
    unexcused,
)
from mteval.checks.wordlists import lazy_pattern, load_words
from mteval.corpus.verbatim import ADDRESS, ADDRESS_HINTS

_HANDLE = lazy_pattern(r"@[A-Za-z0-9_]+")
_UP_TO_PATH = lazy_pattern(r"(?:\w+://)?[^/?#]*")
_NOUN_AT = lazy_pattern("[ァ-ヶー一-鿿]@")
_MAY_HAVE_ADDRESS = originals_containing(ADDRESS_HINTS)
_AT_PHRASES = frozenset(f"@{word}" for word in load_words("copies")["after_at"].split())
_LONGEST_MANGLED = 100
_PUNCTUATION = ".:;!?*_~-&$"


def url_lines(lines: Lines) -> Iterator[Flaw]:
    for flaw in unexcused(lines, np.flatnonzero(lines.expected(_MAY_HAVE_ADDRESS)).tolist(), _compare):
        if flaw.expected not in _AT_PHRASES or copied_by_references(
            flaw.expected, lines.segments[flaw.position]
        ):
            yield flaw


def _compare(source: str, line: str) -> Iterator[Flaw]:
    wanted, given = _addresses(source, ADDRESS), _addresses(line, ADDRESS)
    if [piece.key for piece in wanted] == [piece.key for piece in given]:
        return iter(())
    strangers = surplus(given, wanted, counted=False)
    # An address may be given once for twice, but not if another has taken its place.
    missing = surplus(wanted, given, counted=bool(strangers))
    if missing:
        # Without spaces, a handle may touch the word before it; and `example.com` may take a capital.
        lowered = [piece for piece in _addresses(line.lower(), ADDRESS) if "/" not in piece.key]
        touching = _addresses(line.replace("＠", "@"), _HANDLE) + lowered
        missing = surplus(missing, surplus(touching, given, counted=False), counted=False)
    missing = [piece for piece in missing if not _is_place(piece, source, line)]
    remains = strangers or [found for piece in missing[:MOST_FLAWS] if (found := _mangled(piece, line))]
    return differences(missing, remains[: len(missing)])


def _is_place(piece: Piece, source: str, line: str) -> bool:
    """After a Japanese noun, the sign may be the word: ライブ@Zepp is "live at Zepp"."""
    start = piece.span[0]
    return f" at {piece.text[1:]}" in line and bool(_NOUN_AT.match(source, max(start - 1, 0)))


def _mangled(piece: Piece, line: str) -> Piece | None:
    """The address in full-width characters, or with spaces inside it."""
    address, narrow = piece.text[:_LONGEST_MANGLED], narrowed(line)
    if address not in narrow.replace(" ", ""):
        return None
    found = re.search(" ?".join(map(re.escape, address)), narrow)
    if not found or (written := line[slice(*found.span())]) in piece.text:
        return None
    return Piece("", written, found.span())


@lru_cache(REMEMBERED)
def _addresses(text: str, pattern: re.Pattern[str]) -> list[Piece]:
    pieces = []
    for match in pattern.finditer(text):
        address = match[0] if match[0][0] == "@" else match[0].rstrip(_PUNCTUATION)
        # Only a path tells capitals from small letters.
        key = _UP_TO_PATH.sub(lambda host: host[0].lower(), address, count=1)
        span = match.start(), match.start() + len(address)
        pieces.append(Piece(key.replace("&amp;", "&").removesuffix("/"), address, span))
    return pieces
