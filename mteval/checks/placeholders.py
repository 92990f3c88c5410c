"""Placeholders that a program fills in: printf, Qt, braces, template variables and ICU messages."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from mteval.checks.base import Flaw, Lines, original, originals_containing
from mteval.checks.copies import Piece, copied_by_references, differences, flaw, narrowed, surplus, unexcused
from mteval.checks.wordlists import lazy_pattern, load_words
from mteval.corpus.corpus import Segment
from mteval.corpus.verbatim import FIELD, PRINTF, VARIABLE

_HINTS = "%{$\\"
_HINT_IN_ORIGINAL = originals_containing(_HINTS)
_PERCENT = r"%% | (?P<encoded>%[0-9A-F]{2}(?=%[0-9A-F]{2}))"
_QT = r"(?P<qt>%L?[1-9](?![\d$]|[.,]\d) | %L?n(?![A-Za-z]))"
_TOKEN = lazy_pattern(
    rf"""(?=[%{{}}$<\\]) (?: {_PERCENT} | (?P<variable>{VARIABLE}) | (?P<printf>{PRINTF}) | {_QT}
    | (?P<field>{FIELD}) | (?P<lone>%) )""",
    re.VERBOSE,
)
_ENCODED_URL = lazy_pattern(r"(?<=://)[!#-;=?-~]+")
_ENCODED = lazy_pattern(r"%(?=[0-9A-Fa-f]{2})")
_DATE_FORMAT = lazy_pattern(r"%(?<!\d%)(?:-?[YyHMBmI]|-[de]|b %-?[de]|[de] %b)(?![A-Za-z])")
_PERCENT_FIRST = ("tr", "eu", "ku")
"""Languages in which `%5` is five per cent."""
_TICKER = lazy_pattern(r"\$(?!name|user|count|date|time|file|path|value|url|link|num|item|title)[a-z]{3,5}")
"""It may be a share's symbol, unless the translation shows by its own `$` that it is a variable."""
_COUNT = lazy_pattern(r"%(?:\d\$|\(\w+\))?'?[hljz]{0,2}[diu]|%?\{(?:n|num|count)\}|%\((?:n|num|count)\)s")
_WORD_IN_BRACES = lazy_pattern(r"\{[^\W\d_]{1,60}\}")
_MOODS = frozenset(f"{{{word}}}" for word in load_words("copies")["moods"].split())
_SPACED_OUT = lazy_pattern(r"[%$]\s?[\d$(\[]{0,3}\s?\w{0,30}[)\]]?\s?[a-z@]?|\{+[^{}]{0,40}\}*", re.ASCII)

_ICU_HINT = lazy_pattern(
    r"\{(?<!\{\{)\s*\w+\s*,\s*(?:plural|select|number|date|time|spellout|ordinal|duration)"
)
_ICU_CHOICE = lazy_pattern(r",\s*(?:plural|select|selectordinal)\s*,")
_ICU_ARGUMENT = lazy_pattern(
    r"""\{\s*(\w+)\s*(?: \} | ,\s*(?:number|date|time|spellout|ordinal|duration)\s*(?:,[^{}]*)?\}
    | ,\s*(plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)? )""",
    re.VERBOSE,
)
_ICU_BRANCH = lazy_pattern(r"\s*(?:(=?[\w.-]+)\s*\{|\})")
_ICU_SIGN = lazy_pattern(r"'[{}][^']{0,200}'|[{}#]")
_PLURAL_FORM = lazy_pattern(r"zero|one|two|few|many|other|=[\d.]+")
_GENDERS = {"male", "female", "masculine", "feminine", "neuter", "other"}
_DEEPEST = 20


@dataclass
class _Message:
    """The placeholders of one text."""

    pieces: list[Piece] = field(default_factory=list)
    needed: list[Piece] = field(default_factory=list)
    """Those that no language can do without, unlike the ones in a plural form that it lacks."""
    fault: Piece | None = None
    """Where its ICU syntax breaks."""

    def add(self, piece: Piece, *, needed: bool = True) -> None:
        self.pieces.append(piece)
        if needed:
            self.needed.append(piece)


def placeholder_lines(lines: Lines) -> Iterator[Flaw]:
    qt = lines.pair.source not in _PERCENT_FIRST
    for position, line, segment in lines.where(lines.expected(_HINT_IN_ORIGINAL) | lines.containing(_HINTS)):
        source = original(segment)
        if not _plainly_alike(source, line):
            compare = partial(_compare, qt=qt, asides=_asides(segment), one_count=segment.one_count)
            # A name may be said once for twice, so copies count only where the references keep their number.
            counted = bool(segment.source and segment.references) and not any(
                any(compare(source, reference, counted=True)) for reference in segment.references
            )
            yield from unexcused(lines, [position], partial(compare, counted=counted))


def _asides(segment: Segment) -> set[str]:
    """The words in braces that are text to translate, such as {笑}.

    They are the listed moods, and any word beyond ASCII that no reference copies.
    """
    asides = set()
    for word in _WORD_IN_BRACES.findall(original(segment)):
        mood = word in _MOODS and not (segment.source and copied_by_references(word, segment))
        uncopied = segment.references and not any(word in text for text in segment.references)
        if mood or (uncopied and not word.isascii()):
            asides.add(word)
    return asides


def branches(text: str) -> str:
    """The part of `text` that holds ICU branches, of which a translation may have more or fewer."""
    first = _ICU_CHOICE.search(text)
    return text[first.start() : text.rfind("}")] if first else ""


def _plainly_alike(source: str, line: str) -> bool:
    return _TOKEN.findall(source) == _TOKEN.findall(line) and not _ICU_HINT.search(source)


def _compare(
    source: str, line: str, *, qt: bool, asides: set[str], one_count: bool, counted: bool
) -> Iterator[Flaw]:
    tokens, given_tokens = _tokens(source), _tokens(line)
    # In a format string every directive is live. In prose, "50%off" holds none.
    styles = {token.lastgroup for token in tokens if _is_sure(token)} - {None if qt else "qt"}
    dated = _DATE_FORMAT.search(source) is not None
    wanted, given = _Message(), _Message()
    if _ICU_HINT.search(source):
        _read_icu(source, wanted)
    if icu := bool(wanted.pieces and not wanted.fault):
        _read_icu(line, given)
        if given.fault:
            yield flaw("syntax", None, given.fault)
            return
    else:
        wanted = _Message()
    for message, found in ((wanted, tokens), (given, given_tokens)):
        live = [token for token in found if _is_live(token, styles, dated=dated, icu=icu)]
        for piece in _pieces(live):
            message.add(piece)
    counted = counted and not icu
    if "$" not in line and "＄" not in line:
        wanted.needed = [piece for piece in wanted.needed if not _TICKER.fullmatch(piece.text)]
    numbered = not icu and any(token["position"] or token["go"] for token in tokens)
    remains = [] if icu else _lookalikes(line, given.pieces)
    damaged = len(remains) > len(_lookalikes(source, wanted.pieces))
    missing = surplus(wanted.needed, given.needed, counted=counted or numbered or damaged)
    mixed = numbered and _unnumbered(given_tokens) > _unnumbered(tokens)
    added = surplus(given.pieces, wanted.pieces, counted=counted or mixed)
    if added and not wanted.pieces:
        # Brackets of another width, or a sign that the source spells out, are no new placeholder.
        signs = unicodedata.normalize("NFKC", source)
        added = [piece for piece in added if piece.text[0] not in signs]
    if translated := sum(piece.text in asides for piece in missing):
        missing = [piece for piece in missing if piece.text not in asides]
        words = [piece for piece in added if _WORD_IN_BRACES.fullmatch(piece.text)]
        # A word that can stand for a missing placeholder is taken for that one.
        renderings = words[len(missing) :][:translated]
        added = [piece for piece in added if piece not in renderings]
    if one_count and not damaged and len(odd := missing + added) == 1 and _COUNT.fullmatch(odd[0].text):
        return
    if missing and sorted(piece.text for piece in missing) == sorted(piece.text for piece in added):
        yield flaw("order", missing[0], added[0])
        return
    yield from differences(missing, added or (remains[: len(missing)] if damaged else []))
    if "printf" in styles and not missing and "%%" in source and not _lone_signs(tokens):
        for sign in _lone_signs(given_tokens)[:1]:
            start = source.index("%%")
            yield flaw("changed", Piece("", "%%", (start, start + 2)), Piece("", "%", sign.span()))


def _tokens(text: str) -> list[re.Match[str]]:
    if "://" in text:
        text = _ENCODED_URL.sub(lambda url: _ENCODED.sub("_", url[0]), text)
    return list(_TOKEN.finditer(text))


def _unnumbered(tokens: Sequence[re.Match[str]]) -> int:
    return sum(bool(token["printf"]) and not (token["position"] or token["go"]) for token in tokens)


def _lone_signs(tokens: Sequence[re.Match[str]]) -> list[re.Match[str]]:
    return [token for token in tokens if token.lastgroup == "lone"]


def _is_sure(token: re.Match[str]) -> bool:
    """Whether it cannot be a percentage that has lost its space."""
    if token.lastgroup not in ("printf", "qt") or token["position"] or token["go"] or token["key"]:
        return True
    text, (start, end) = token.string, token.span()
    in_word = text[end : end + 1].isascii() and text[end : end + 1].isalpha()
    return not (text[start - 1 : start].isdigit() or (in_word and token[0][-1] not in "sdf@123456789"))


def _is_live(token: re.Match[str], styles: set[str | None], *, dated: bool, icu: bool) -> bool:
    match token.lastgroup:
        case "printf":
            # A source with a bare "5%" has percentages, as "5%iger" is one.
            if "lone" in styles and token.string[token.start() - 1 : token.start()].isdigit():
                return _is_sure(token)
            # The fields of a date, such as `%b %d`, differ by language.
            return not dated and ("printf" in styles or (_is_sure(token) and not token[0][1].isdigit()))
        case "qt":
            return "qt" in styles
        case "variable" | "field":
            return not (icu and "{" in token[0])
    return False


def _pieces(tokens: Sequence[re.Match[str]]) -> Iterator[Piece]:
    """A directive's key is its argument and its type, so that `%s %d` and `%2$d %1$s` agree."""
    argument, fields = 0, 0
    for token in tokens:
        key = token[0]
        if token.lastgroup == "printf":
            name = token["position"] or token["key"] or token["ruby"]
            if not name:
                argument = int(token["go"] or argument + 1 + key.count("*"))  # A `*` takes an argument too.
            form = "s" if token["form"].endswith("s") else token["form"]  # A text's limit may differ.
            key = f"%{name or argument}${form}"
        elif token.lastgroup == "field" and key[1] in "}:!":
            key, fields = f"{{{fields}{key[1:]}", fields + 1
        elif key.startswith(("{{", "{%", "<%", "{ $", "{$", "{ -", "{-")):
            key = re.sub(r"""\s|"[^"]*"|'[^']*'""", "", key)  # Quoted text in a template is translated.
        yield Piece(key, token[0], token.span())


def _lookalikes(line: str, sound: Sequence[Piece]) -> list[Piece]:
    """What may be left of a placeholder, such as `％s`, `% s` or `{name`."""
    narrow, starts = narrowed(line), {piece.span[0] for piece in sound}
    spans = (match.span() for match in _SPACED_OUT.finditer(narrow) if match.start() not in starts)
    texts = (
        (line[start:end].rstrip(), start) for start, end in spans if not line[start - 1 : start].isdigit()
    )
    return [Piece("", text, (start, start + len(text))) for text, start in texts if len(text) > 1]


def _read_icu(
    text: str, message: _Message, at: int = 0, depth: int = 0, count: str = "", needed: bool = True
) -> int:
    """Read a message, or a branch up to its closing brace. `count` is the argument that `#` prints."""
    while not message.fault and (sign := _ICU_SIGN.search(text, at)):
        at = sign.end()
        if sign[0] == "}" and depth:
            return at
        if sign[0] == "#" and count:
            message.add(Piece(f"{{{count}}}", "#", sign.span()), needed=needed)
        elif sign[0] in "{}":
            argument = _ICU_ARGUMENT.match(text, sign.start())
            if not argument or depth > _DEEPEST:
                message.fault = _excerpt(text, sign.start())
            elif argument[2]:
                at = _read_branches(argument, message, depth + 1, count, needed)
            else:
                message.add(Piece(f"{{{argument[1]}}}", argument[0], argument.span()), needed=needed)
                at = argument.end()
    if depth and not message.fault:
        message.fault = _excerpt(text, max(len(text) - 20, 0))
    return at


def _read_branches(argument: re.Match[str], message: _Message, depth: int, count: str, needed: bool) -> int:
    text, name, at, labels = argument.string, argument[1], argument.end(), []
    plural = argument[2] != "select"
    message.add(Piece(f"{{{name}}}", f"{{{name}}}", argument.span()), needed=False)
    while (branch := _ICU_BRANCH.match(text, at)) and (label := branch[1]) and not message.fault:
        labels.append(label)
        if plural and not _PLURAL_FORM.fullmatch(label):
            message.fault = _excerpt(text, branch.start(1))
        elif not plural and label not in _GENDERS:
            message.add(Piece(f"{name} {label}", f"{label} {{…}}", branch.span(1)), needed=needed)
        universal = label == "other" or not (plural or label in _GENDERS)
        at = _read_icu(text, message, branch.end(), depth, name if plural else count, needed and universal)
    # Angular, unlike ICU itself, allows a `select` with no `other`.
    if not message.fault and not (branch and labels and ("other" in labels or not plural)):
        message.fault = _excerpt(text, argument.start())
    return branch.end() if branch else at


def _excerpt(text: str, start: int) -> Piece:
    shown = text[start : start + 30]
    return Piece("", shown, (start, start + len(shown)))
