"""The entries of a gettext catalogue."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from babel.core import UnknownLocaleError
from babel.messages.catalog import Catalog, Message
from babel.messages.plurals import get_plural
from babel.messages.pofile import PoFileError, PoFileParser

from mteval.corpus.languages import Pair
from mteval.corpus.units import Content, Role, Unit, checked_units, require_language, status_of
from mteval.errors import InputError
from mteval.io.sidecars import encoding_of
from mteval.io.text import decoded, split_lines

_MOST_FORMS = 6
# Babel would take a string that was cut off, less its last character.
_LINE = re.compile(
    r'\s*(?:#.*|(?:(msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?)\s*)?("(?:[^"\\]|\\.)*+"))?\s*'
)


class _Entries(Catalog):
    """Every entry as it stands, where a `Catalog` would merge repeats and interpret the header."""

    num_plurals = _MOST_FORMS

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Message] = []

    def __setitem__(self, id: object, message: Message) -> None:
        self.entries.append(message)


def read_po(content: bytes, path: Path, role: Role, pair: Pair, encoding: str) -> Content:
    entries = _parsed(decoded(content, path, encoding_of(path, _charset(content) or encoding)), path)
    header = next((str(entry.string) for entry in entries if not (entry.id or entry.context)), "")
    fields = {name: value.strip() for name, _, value in (line.partition(":") for line in header.split("\n"))}
    require_language(path, fields.get("X-Source-Language"), pair.source_tag, "from")
    require_language(path, None if role == "source" else fields.get("Language"), pair.target_tag, "into")
    stated = (
        re.search(r"nplurals\s*=\s*([1-6])", fields.get("Plural-Forms", "")) if role != "source" else None
    )
    forms = int(stated[1]) if stated else _usual_forms(pair.target)
    messages = [entry for entry in entries if entry.id or entry.context]
    return Content(
        str(path), units=checked_units(str(path), _units(messages, min(forms, _usual_forms(pair.target))))
    )


def _charset(content: bytes) -> str | None:
    """The encoding that the header states. A template has the word CHARSET in its place."""
    stated = re.search(rb'"Content-Type:[^"]*charset=(?!CHARSET)([\w-]+)', content)
    return stated[1].decode() if stated else None


def _parsed(text: str, path: Path) -> list[Message]:
    lines = []
    for number, line in enumerate(split_lines(text), 1):
        if not (parts := _LINE.fullmatch(line)):
            raise InputError(
                f"{path}, line {number}, is not valid PO. Look for a missing or unescaped quote."
            )
        # Of the comments only flags matter, and Babel refuses some others.
        comment = line if line.lstrip().startswith(("#,", "#~")) and "#~|" not in line else ""
        lines.append(" ".join(filter(None, parts.groups())) or comment)
    catalog = _Entries()
    parser = PoFileParser(catalog, ignore_obsolete=True, abort_invalid=True)
    try:
        parser.parse(lines)
    except (PoFileError, IndexError) as error:
        number = getattr(error, "lineno", parser.offset) + 1
        raise InputError(f"{path}, line {number}, is not valid PO. Each msgid needs its msgstr.") from None
    return catalog.entries


def _usual_forms(language: str) -> int:
    with suppress(UnknownLocaleError, ValueError):
        return get_plural(language).num_plurals
    return 2


def _units(entries: list[Message], forms: int) -> Iterator[Unit]:
    """Each plural form is a unit. A language's only form translates the plural, which holds the number."""
    for number, entry in enumerate(entries, 1):
        if isinstance(entry.id, str):
            singular, texts = entry.id, [(entry.id, str(entry.string))]
        else:
            singular, plural = entry.id[:2]
            sources = [plural] if forms == 1 else [singular, *[plural] * (forms - 1)]
            texts = list(zip(sources, entry.string or (), strict=False))
        for form, (source, target) in enumerate(texts):
            suffix = f"[{form}]" if form else ""
            status = status_of(source, target, "fuzzy" if entry.fuzzy else "translated")
            key = f"{entry.context or ''}\x04{singular}\x04{form}"
            yield Unit(f"{number}{suffix}", key, entry.lineno or 0, source, (target,), status)
