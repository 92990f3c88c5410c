"""The units of TMX, of XLIFF 1 and 2 with Trados's additions, and of WMT's XML."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from mteval.corpus.formats import Content
from mteval.corpus.languages import Pair, Tag, parse_tag
from mteval.corpus.markup import XML_LANG, Element, InlineText, elements, line_of, local_name, root_of
from mteval.corpus.units import Role, Status, Unit, checked_units, require_language, shown_id, status_of
from mteval.corpus.wmt import read_wmt
from mteval.errors import InputError
from mteval.io.text import as_id, decoded

_DRAFT = re.compile("new|initial|needs-.*|Draft|RejectedTranslation|RejectedSignOff")


def read_xml(content: bytes, path: Path, role: Role, pair: Pair, encoding: str) -> Content:
    content = _parsable(content, path, encoding)
    root = root_of(content, path)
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


def _parsable(content: bytes, path: Path, encoding: str) -> bytes:
    """XML states its own encoding, but an editor that saves it in another leaves the statement as it was."""
    stated = re.match(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)""", content[:200])
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif content.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"
    elif stated and not stated[1].lower().startswith(b"utf"):
        return content
    elif stated and encoding.lower().startswith("utf"):
        encoding = "utf-8"
    text = decoded(content, path, encoding, normalised=False)
    return re.sub(r"\A\s*<\?xml[^>]*>", "", text).encode()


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


def _xliff_units(content: bytes, path: Path, role: Role, pair: Pair, version_2: bool) -> Iterator[Unit]:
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
        file = next(element.iterancestors("{*}file"), element)
        document = file.get("original") or file.get("id")
        units.append(Unit(name, key, line_of(element), source, (target,), status, document))
    if refusal and not units:
        raise refusal
    yield from _told_apart(units)


def _told_apart(units: Sequence[Unit]) -> Iterator[Unit]:
    """An id need be unique only within its <file>."""
    counts = Counter(key for key, _ in {(unit.key, unit.document) for unit in units})
    for unit in units:
        shared = counts[unit.key] > 1
        yield (
            replace(unit, id=f"{unit.document}/{unit.id}", key=f"{unit.document}/{unit.key}")
            if shared
            else unit
        )


def _sides_1(unit: Element) -> tuple[list[Element], list[Element], bool]:
    """The source's elements, the target's, and whether every segment has been translated."""
    targets = list(unit.iterchildren("{*}target"))
    done = {mark.get("mid") for target in targets for mark in target.iter("{*}mrk") if _has_text(mark)}
    segments = [mark for mark in unit.iterfind("{*}seg-source//{*}mrk[@mtype='seg']") if _has_text(mark)]
    whole = not done or all(mark.get("mid") in done for mark in segments)
    return list(unit.iterchildren("{*}source")), targets, whole


def _sides_2(unit: Element, path: Path) -> tuple[list[Element], list[Element], bool]:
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
    inline = InlineText()
    try:
        return [inline.of(side) for side in sides]
    except (ValueError, OverflowError, RecursionError):
        raise InputError(f"{path}, line {line_of(unit)}: the unit's inline codes are malformed.") from None
