"""The units of TMX, of XLIFF 1 and 2 with Trados's additions, and of WMT's XML."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from mteval.corpus.languages import Pair, Tag, parse_tag
from mteval.corpus.markup import XML_LANG, Element, elements, line_of, local_name, root_of
from mteval.corpus.units import (
    Content,
    Role,
    Status,
    Unit,
    checked_units,
    require_language,
    shown_id,
    status_of,
)
from mteval.corpus.wmt import read_wmt
from mteval.errors import InputError
from mteval.io.sidecars import encoding_of
from mteval.io.text import as_id, decoded, nfc

_DRAFT = re.compile("new|initial|needs-.*|Draft|RejectedTranslation|RejectedSignOff")
# The elements of inline codes, in all three formats.
_WRAPPERS = {"g", "pc"}
_STANDALONE = {"x", "ph", "it", "ut"}
_STARTS, _ENDS = {"bpt", "bx", "sc"}, {"ept", "ex", "ec"}


def read_xml(content: bytes, path: Path, role: Role, pair: Pair, encoding: str) -> Content:
    content = _as_utf8(content, path, encoding_of(path, _declared_encoding(content) or encoding))
    root = root_of(content, path)
    units: Iterable[Unit]
    if local_name(root) == "tmx":
        units = _tmx_units(content, path, role, pair)
    elif local_name(root) == "xliff":
        units = _xliff_units(content, path, role, pair, root.get("version", "").startswith("2"))
    elif local_name(root) == "dataset" and role != "output":
        units = (
            Unit(str(n), None, n, each.source, each.references, "translated", each.document, each.domain)
            for n, each in enumerate(read_wmt(content, path, pair), 1)
        )
    else:
        raise InputError(
            f"{path} is XML in a <{local_name(root)}> element, which cannot be read as the {role}. "
            "Give TMX, XLIFF, or plain text with one segment per line."
        )
    return Content(str(path), units=checked_units(str(path), units))


def _declared_encoding(content: bytes) -> str | None:
    """The encoding that the byte order mark states, or else the XML declaration."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # A declaration that can be read as ASCII is not in UTF-16, though .NET writes that it is.
    if re.match(rb"""\xef\xbb\xbf|\s*<\?xml[^>]*encoding=["'](?i:utf)""", content):
        return "utf-8"
    declared = re.match(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)""", content)
    return declared[1].decode() if declared else None


def _as_utf8(content: bytes, path: Path, encoding: str) -> bytes:
    """The document in UTF-8, without the declaration that may say otherwise."""
    return re.sub(r"\A\s*<\?xml[^>]*>", "", decoded(content, path, encoding, normalised=False)).encode()


def _tmx_units(content: bytes, path: Path, role: Role, pair: Pair) -> Iterator[Unit]:
    languages: set[str] = set()
    found = False

    @cache
    def chosen(stated: tuple[str, ...]) -> tuple[int | None, int | None]:
        languages.update(stated)
        return _variant(stated, pair.source_tag, path), _variant(stated, pair.target_tag, path)

    named = b"tuid" in content
    for number, unit in enumerate(elements(content, path, "tu"), 1):
        variants = list(unit.iterchildren("{*}tuv"))
        sides = chosen(tuple(each.get(XML_LANG) or each.get("lang") or "" for each in variants))
        found = found or (sides[0] is not None and (sides[1] is not None or role == "source"))
        texts = (() if at is None else list(variants[at].iterchildren("{*}seg")) for at in sides)
        source, target = _texts(path, unit, *texts)
        key = as_id(unit.get("tuid", "")) or None
        # Where only some have ids, a number could be one of them.
        name = shown_id(key, source, number) if key else f"{'#' * named}{number}"
        yield Unit(name, key, line_of(unit), source, (target,), status_of(source, target))
    if languages and not found:
        raise InputError(
            f"{path} has no unit in {pair.source_tag} and {pair.target_tag}. "
            f"Its languages are {', '.join(sorted(languages))}. Check the pair."
        )


def _variant(stated: Sequence[str], wanted: Tag, path: Path) -> int | None:
    """The position of the one language among `stated` that is meant."""
    tags = list(map(parse_tag, stated))
    fitting = [at for at, tag in enumerate(tags) if wanted.admits(tag)]
    fitting = [at for at in fitting if tags[at] == wanted] or fitting
    if len({tags[at] for at in fitting}) > 1:
        first = str(tags[fitting[0]]).replace("-", "_")
        raise InputError(
            f"{path} has units in both {' and '.join(stated[at] for at in fitting)}. "
            f"Say which in the pair, as `{first}` in place of `{wanted.language}`."
        )
    return next(iter(fitting), None)


def _xliff_units(content: bytes, path: Path, role: Role, pair: Pair, version_2: bool) -> list[Unit]:
    units: list[Unit] = []
    refusal = None
    for element in elements(content, path, "unit" if version_2 else "trans-unit"):
        source_language = _inherited(element, "srcLang" if version_2 else "source-language")
        target_language = _inherited(element, "trgLang" if version_2 else "target-language")
        try:
            require_language(path, source_language, pair.source_tag, "from")
            require_language(path, None if role == "source" else target_language, pair.target_tag, "into")
        except InputError as error:
            refusal = refusal or error  # Another <file> may be of this pair.
            continue
        if not (key := as_id(element.get("id") or element.get("resname") or "")):
            raise InputError(f"{path}, line {line_of(element)}: the unit has no id. Give each unit its own.")
        sources, targets, whole = _sides_2(element, path) if version_2 else _sides_1(element)
        source, target = _texts(path, element, sources, targets)
        name = shown_id(key, source, len(units) + 1)
        status = status_of(source, target if whole else "", _marked(element))
        if role == "reference" and status == "unreviewed" and target == source:
            status = "untranslated"  # Many tools start a new unit with a copy of its source.
        file = next(element.iterancestors("{*}file"), element)
        document = file.get("original") or file.get("id")
        units.append(Unit(name, key, line_of(element), source, (target,), status, document))
    if refusal and not units:
        raise refusal
    return _with_unique_ids(units)


def _with_unique_ids(units: Sequence[Unit]) -> list[Unit]:
    """XLIFF's ids are unique only within a <file>, so one that two of them share becomes `FILE/id`."""
    files = Counter(key for key, _ in {(unit.key, unit.document) for unit in units})
    return [
        replace(unit, id=f"{unit.document}/{unit.id}", key=f"{unit.document}/{unit.key}")
        if files[unit.key] > 1
        else unit
        for unit in units
    ]


def _sides_1(unit: Element) -> tuple[list[Element], list[Element], bool]:
    """In XLIFF 1: the source's elements, the target's, and whether every sentence is translated."""
    targets = list(unit.iterchildren("{*}target"))
    done = {mark.get("mid") for target in targets for mark in target.iter("{*}mrk") if _has_text(mark)}
    segments = [mark for mark in unit.iterfind("{*}seg-source//{*}mrk[@mtype='seg']") if _has_text(mark)]
    whole = not done or all(mark.get("mid") in done for mark in segments)
    return list(unit.iterchildren("{*}source")), targets, whole


def _sides_2(unit: Element, path: Path) -> tuple[list[Element], list[Element], bool]:
    """As `_sides_1`, in XLIFF 2, where the target's sentences may state another order."""
    sources, targets, whole = [], [], True
    for position, part in enumerate(unit.iterchildren("{*}segment", "{*}ignorable"), 1):
        source, target = part.find("{*}source"), part.find("{*}target")
        if source is None:
            raise InputError(f"{path}, line {line_of(part)}: the segment has no <source>. Export it again.")
        sources.append(source)
        if local_name(part) == "ignorable":
            target = source if target is None else target
        elif _has_text(source) and (target is None or not _has_text(target)):
            whole = False
        if target is not None:
            order = target.get("order", "")
            targets.append((int(order) if order.isdecimal() else position, target))
    return sources, [target for _, target in sorted(targets, key=lambda each: each[0])], whole


def _has_text(element: Element) -> bool:
    return any(text.strip() for text in element.itertext())


def _marked(unit: Element) -> Status:
    """The status that XLIFF's attributes, or those of Trados, give the unit."""
    trados = unit.findall("{*}seg-defs/{*}seg")
    locked = [segment.get("locked") == "true" for segment in trados]
    if _inherited(unit, "translate") == "no" or (locked and all(locked)):
        return "locked"
    states = [part.get("state") for part in unit.iterchildren("{*}target", "{*}segment")]
    states += [segment.get("conf") for segment in trados]
    return "unreviewed" if any(state and _DRAFT.fullmatch(state) for state in states) else "translated"


def _inherited(element: Element, attribute: str) -> str | None:
    return next(filter(None, (each.get(attribute) for each in (element, *element.iterancestors()))), None)


def _texts(path: Path, unit: Element, *sides: Sequence[Element]) -> list[str]:
    inline = _InlineText()
    try:
        return [inline.of(side) for side in sides]
    except (ValueError, OverflowError, RecursionError):
        raise InputError(f"{path}, line {line_of(unit)}: the unit's inline codes are malformed.") from None


@dataclass
class _Half:
    """The start or end of a code, which is half of a pair only if the other half nests with it."""

    id: str
    link: str
    starts: bool
    paired: bool = False

    def __str__(self) -> str:
        if self.paired:
            return f'<g id="{self.id}">' if self.starts else "</g>"
        return f'<x id="{"" if self.starts else "/"}{self.id}"/>'


class _InlineText:
    """Spells one unit's inline codes alike in every format: `<x id="1"/>` and `<g id="1">text</g>`."""

    def __init__(self) -> None:
        self._unnamed: dict[str, int] = {}

    def of(self, parts: Sequence[Element]) -> str:
        if len(parts) == 1 and not len(parts[0]):
            return nfc(parts[0].text or "")
        pieces = [piece for part in parts for piece in self._pieces(part)]
        open_halves: list[_Half] = []
        for half in (piece for piece in pieces if isinstance(piece, _Half)):
            if half.starts:
                open_halves.append(half)
            elif any(start.link == half.link for start in open_halves):
                while (start := open_halves.pop()).link != half.link:
                    pass
                start.paired = half.paired = True
        return nfc("".join(map(str, pieces)))

    def _pieces(self, element: Element) -> Iterator[str | _Half]:
        yield element.text or ""
        for child in element:
            name = local_name(child)
            if name in _WRAPPERS:
                code = self._id(child)
                yield _Half(code, f"{name} {code}", starts=True)
                yield from self._pieces(child)
                yield _Half(code, f"{name} {code}", starts=False)
            elif name in _STANDALONE:
                yield f'<x id="{self._id(child)}"/>'
            elif name in _STARTS or name in _ENDS:
                code = self._id(child)
                yield _Half(code, child.get("rid") or child.get("i") or code, starts=name in _STARTS)
            elif name == "cp":
                yield chr(int(child.get("hex", ""), 16)).encode().decode()
            else:
                yield from self._pieces(child)
            yield child.tail or ""

    def _id(self, code: Element) -> str:
        """A code without an id is known by what it stands for, so that it is the same on both sides."""
        if name := code.get("id") or code.get("startRef") or code.get("x") or code.get("i"):
            return name.replace('"', "'")
        return f"c{self._unnamed.setdefault(code.text or '', len(self._unnamed) + 1)}"
