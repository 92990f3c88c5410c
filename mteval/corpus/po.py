"""The entries of a gettext catalogue."""

import gettext
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from babel.core import UnknownLocaleError
from babel.messages.catalog import Catalog, Message
from babel.messages.plurals import get_plural
from babel.messages.pofile import PoFileError, PoFileParser

from mteval.corpus.languages import Pair, language_code
from mteval.corpus.units import Content, Role, Unit, checked_units, require_language, status_of
from mteval.errors import InputError
from mteval.io.sidecars import encoding_of
from mteval.io.text import decoded, split_lines

_MOST_FORMS = 6
# Babel would take a string that was cut off, less its last character.
_LINE = re.compile(
    r'\s*(?:#.*|(?:(msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?)\s*)?("(?:[^"\\]|\\.)*+"))?\s*'
)


class _Forms(NamedTuple):
    """A language's plural forms."""

    number: int
    singular: int | None
    """The form that translates `msgid`, if one is used for 1 and for no greater count."""
    of_one_count: frozenset[int] = frozenset()
    """The forms that are each used for a single count, as Arabic has for 0, 1 and 2."""


_ONE_FORM, _TWO_FORMS = _Forms(1, None), _Forms(2, 0, frozenset({0}))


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
    usual = _usual_forms(pair.target)
    # A template's header, or that of a catalogue in another language, says nothing of the target's forms.
    own = role != "source" or language_code(fields.get("Language", "")) == pair.target
    forms = (_stated_forms(fields.get("Plural-Forms", "")) if own else None) or usual
    messages = [entry for entry in entries if entry.id or entry.context]
    return Content(str(path), units=checked_units(str(path), _units(messages, forms, usual)))


def _charset(content: bytes) -> str | None:
    """The encoding that the header states. A template has the word CHARSET in its place."""
    stated = re.search(rb'"Content-Type:[^"]*charset=(?!CHARSET)([\w-]+)', content)
    return stated[1].decode() if stated else None


def _parsed(text: str, path: Path) -> list[Message]:
    lines = []
    for number, line in enumerate(split_lines(text, path), 1):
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


def _stated_forms(header: str) -> _Forms | None:
    """The forms of a header such as `nplurals=2; plural=(n != 1);`, if it is valid."""
    if stated := re.search(r"nplurals\s*=\s*([1-6])[\s;]*plural\s*=([^;]+)", header):
        with suppress(ValueError, ZeroDivisionError):
            return _forms_by(stated[2])._replace(number=int(stated[1]))
    return None


def _usual_forms(language: str) -> _Forms:
    with suppress(UnknownLocaleError, ValueError):
        return _forms_by(get_plural(language).plural_expr)
    return _TWO_FORMS


def _forms_by(rule: str) -> _Forms:
    """The forms that everyday counts take. French has a third for millions, which most catalogues lack."""
    form_of = list(map(gettext.c2py(rule), range(200)))
    uses, singular = Counter(form_of), None if form_of[1] in form_of[2:] else form_of[1]
    return _Forms(len(uses), singular, frozenset(form for form in uses if uses[form] == 1))


def _units(entries: list[Message], stated: _Forms, usual: _Forms) -> Iterator[Unit]:
    for number, entry in enumerate(entries, 1):
        # Many Japanese catalogues keep the header of English, but fill in only one form.
        forms = usual if usual == _ONE_FORM and not any((entry.string or ())[1:]) else stated
        for form, (key, source, target) in enumerate(_texts(entry, forms)):
            yield Unit(
                id=f"{number}[{form}]" if form else str(number),
                key=f"{entry.context or ''}\x04{key}",
                line=entry.lineno or 0,
                source=source,
                targets=(target,),
                status=status_of(source, target, "fuzzy" if entry.fuzzy else "translated"),
                one_count=entry.pluralizable and form in forms.of_one_count,
            )


def _texts(entry: Message, forms: _Forms) -> Iterator[tuple[str, str, str]]:
    """The key, source and translation of each form of `entry`.

    A form that serves more counts than one translates `msgid_plural`, which holds the number. So it is with
    the only form of Japanese, and with the first of Russian, which also serves 21.
    """
    if isinstance(entry.id, str):
        yield entry.id, entry.id, str(entry.string)
        return
    (singular, plural), targets = entry.id[:2], list(entry.string or ())
    # The plurals are counted apart, so that they pair with those of a catalogue that has no singular.
    plurals = count(1)
    for form, target in enumerate(targets[: forms.number]):
        if form == forms.singular:
            yield singular, singular, target
        else:
            yield f"{singular}\x04{next(plurals)}", plural, target
