"""Tags of HTML, XML and XLIFF, and Markdown's links, emphasis and code."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import unescape
from typing import NamedTuple

from mteval.checks.base import Flaw, Lines, originals_containing
from mteval.checks.copies import Piece, differences, flaw, surplus, unexcused
from mteval.checks.placeholders import branches
from mteval.checks.wordlists import lazy_pattern
from mteval.corpus.verbatim import ATTRIBUTE, PRINTF, TAG

_TAG, _ATTRIBUTE = lazy_pattern(TAG), lazy_pattern(ATTRIBUTE)
_DIRECTIVE = lazy_pattern(PRINTF, re.VERBOSE)
_HINTS = "<*`~_]"
_HINT_IN_ORIGINAL = originals_containing(_HINTS)
_HTML = frozenset("a b br code div em h1 h2 h3 h4 hr i li ol p span strong sub sup td th tr u ul wbr".split())
"""Names that make a tag with no partner and no attribute, unlike `<Enter>` or `<your name>`."""
_TRANSLATED = frozenset("alt title placeholder label aria-label aria-description summary value lang".split())


def _enclosed(sign: str) -> str:
    escaped, first = re.escape(sign), re.escape(sign[0])
    return rf"{escaped}(?<!{first}{escaped})(?![\s{first}])[^{first}]{{1,2000}}(?<!\s){escaped}(?!{first})"


_MARKDOWN = {sign: lazy_pattern(_enclosed(sign)) for sign in ("***", "**", "*", "__", "_", "~~", "`")}
_LINK = lazy_pattern(r"\[[^\[\]]{0,500}\]\(((?=[^\s()]{0,200}[/#%{:]|[\w-]{1,200}\.[a-z])[^\s()]{1,2000})")
_QUOTATION_MARK = lazy_pattern(r"[「『“„«»\"‘]|(?<![A-Za-z])'")
_OLD_QUOTATION = lazy_pattern(r"(?<!\S)\\?`[^`']{1,200}'(?![\w`])")
_WORD = lazy_pattern(r"[A-Za-z0-9]")


class _Tag(NamedTuple):
    piece: Piece
    name: str
    closing: bool
    empty: bool
    sure: bool


def markup_lines(lines: Lines) -> Iterator[Flaw]:
    leaked, in_original = lines.having("leaked"), lines.expected(_HINT_IN_ORIGINAL)
    hinted = lines.where(in_original | lines.containing(_HINTS))
    positions = (at for at, _, segment in hinted if in_original[at] or segment.id not in leaked)
    return unexcused(lines, positions, _compare)


def _compare(source: str, line: str) -> Iterator[Flaw]:
    counted = set(_HINTS).isdisjoint(branches(source))
    if ("<" in source or "<" in line) and _TAG.findall(source) != _TAG.findall(line):
        yield from _compare_tags(source, line, counted)
    for sign, pattern in _MARKDOWN.items():
        if sign in source or sign in line:
            yield from _compare_emphasis(source, line, sign, pattern, counted)
    if "](" in source or "](" in line:
        wanted, given = _links(source), _links(line)
        added = surplus(given, wanted, counted=counted) if wanted or "://" in line else []
        yield from differences(surplus(wanted, given, counted=counted), added)


def _compare_tags(source: str, line: str, counted: bool) -> Iterator[Flaw]:
    ours, theirs = _tags(source), _tags(line)
    names = {tag.name for tag in (*ours, *theirs) if tag.sure}
    ours, theirs = ([tag for tag in tags if tag.name in names] for tags in (ours, theirs))
    wanted, given = [tag.piece for tag in ours], [tag.piece for tag in theirs]
    missing, added = surplus(wanted, given, counted=counted), surplus(given, wanted, counted=counted)
    if not ours and "＜" in source:
        return  # Japanese sets off a heading so, and its translation may take the narrow signs.
    # Only a tag of the same name stands in another's place, so that a second fault in a line is a new one.
    sorts = {tag.piece: (tag.name, tag.closing) for tag in (*ours, *theirs)}
    alike: dict[tuple[str, bool], tuple[list[Piece], list[Piece]]] = defaultdict(lambda: ([], []))
    for side, pieces in enumerate((missing, added)):
        for piece in pieces:
            alike[sorts[piece]][side].append(piece)
    for lost, gained in alike.values():
        yield from differences(lost, gained)
    paired = {tag.name for tag in ours if tag.closing}
    if not (missing or added or _misnested(ours, paired)) and (tag := _misnested(theirs, paired)):
        yield flaw("nesting", None, tag.piece)


def _tags(text: str) -> list[_Tag]:
    tags, matches = [], list(_TAG.finditer(text))
    closed = {match[2] for match in matches if match[1]}
    for match in matches:
        closing, name, empty = bool(match[1]), match[2], bool(match[6])
        attributes = sorted(_ATTRIBUTE.findall(match[3] + " ")) if match[3] else []
        valued = any(value for _, value in attributes)
        if attributes and not valued and name not in closed:
            continue  # As in `a <b and c> d`.
        sure = closing or empty or valued or name in _HTML or name == "BR"
        name = name.lower() if name.lower() in _HTML else name
        kept = [(key, _value(value)) for key, value in attributes if key.lower() not in _TRANSLATED]
        piece = Piece(f"{match[1]}{name}{kept}", match[0], match.span())
        tags.append(_Tag(piece, name, closing, empty, sure))
    return tags


def _value(written: str) -> str:
    """Without its quotes. Its printf directives may be renumbered, and are the placeholder check's."""
    return _DIRECTIVE.sub("%", unescape(written.strip("\\\"'")))


def _misnested(tags: Sequence[_Tag], paired: set[str]) -> _Tag | None:
    opened: list[_Tag] = []
    for tag in tags:
        if tag.closing:
            if not opened or opened.pop().name != tag.name:
                return tag
        elif tag.name in paired and not tag.empty:
            opened.append(tag)
    return opened[-1] if opened else None


def _compare_emphasis(
    source: str, line: str, sign: str, pattern: re.Pattern[str], counted: bool
) -> Iterator[Flaw]:
    """Signs that touch a word, as in `2*3*4`, are not asked for, but serve where they are given."""
    ours, theirs = (
        [Piece(sign, f"{sign}…{sign}", match.span()) for match in pattern.finditer(text)]
        for text in (source, line)
    )
    wanted = [piece for piece in ours if _stands_free(piece, source)]
    if sign in "*_" and line.count(sign) % 2 == 0:
        # In "thank you *so* much" it is a tone of voice, which a translation may put into words.
        wanted = [piece for piece in wanted if not source[piece.span[0] + 1].islower()]
    if sign == "`" and (_OLD_QUOTATION.search(source) or _quotes(line) > _quotes(source)):
        wanted = []  # In plain text it is a quotation mark, and a language has its own.
    missing = surplus(wanted, theirs, counted=counted)
    # Models add bold type. Other signs may be a language's way to quote or to stress.
    bold = sign == "**" and (ours or not re.search("[*＊]", source))
    added = [piece for piece in theirs if bold and _stands_free(piece, line)]
    return differences(missing, surplus(added, ours, counted=counted))


def _quotes(text: str) -> int:
    return len(_QUOTATION_MARK.findall(text))


def _stands_free(piece: Piece, text: str) -> bool:
    start, end = piece.span
    touches = _WORD.search(text[start - 1 : start] + text[end : end + 1])
    # A face such as (*^_^*) holds no word.
    return not touches and re.search(r"[^\W_]{2}|[%{]", text[start:end]) is not None


def _links(text: str) -> list[Piece]:
    return [Piece(_value(match[1]), f"[…]({match[1]})", match.span()) for match in _LINK.finditer(text)]
