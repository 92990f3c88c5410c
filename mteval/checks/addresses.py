"""URLs, e-mail addresses and @handles, which a translation keeps as they are."""

import re
from collections.abc import Iterator

from mteval.checks.base import Flaw, Lines
from mteval.checks.copies import Piece, differences, surplus, unexcused
from mteval.corpus.verbatim import ADDRESS, may_have_address

_ADDRESS = re.compile(ADDRESS, re.VERBOSE)
_HANDLE = re.compile(r"@[A-Za-z0-9_]+")
_UP_TO_PATH = re.compile(r"(?:\w+://)?[^/?#]*")
_PUNCTUATION = ".:;!?*_~-&$"


def url_lines(lines: Lines) -> Iterator[Flaw]:
    return unexcused(
        lines, (n for n, segment in enumerate(lines.segments) if may_have_address(segment.source)), _compare
    )


def _compare(source: str, line: str) -> Iterator[Flaw]:
    wanted, given = _addresses(source, _ADDRESS), _addresses(line, _ADDRESS)
    strangers = surplus(given, wanted, counted=False)
    # An address may be given once for twice, but not if another has taken its place.
    missing = surplus(wanted, given, counted=bool(strangers))
    if missing:
        # Without spaces, a handle may touch the word before it; and `example.com` may take a capital.
        lowered = [piece for piece in _addresses(line.lower(), _ADDRESS) if "/" not in piece.key]
        touching = _addresses(line.replace("＠", "@"), _HANDLE) + lowered
        missing = surplus(missing, surplus(touching, given, counted=False), counted=False)
    return differences(missing, strangers[: len(missing)])


def _addresses(text: str, pattern: re.Pattern[str]) -> list[Piece]:
    pieces = []
    for match in pattern.finditer(text):
        address = match[0] if match[0][0] == "@" else match[0].rstrip(_PUNCTUATION)
        # Only a path tells capitals from small letters.
        key = _UP_TO_PATH.sub(lambda host: host[0].lower(), address, count=1)
        span = match.start(), match.start() + len(address)
        pieces.append(Piece(key.replace("&amp;", "&").removesuffix("/"), address, span))
    return pieces
