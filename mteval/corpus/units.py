"""What a source, reference or output file holds: lines, or the units of TMX, XLIFF, PO or JSON Lines."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec

from mteval.corpus.codes import without_codes
from mteval.corpus.languages import Tag, parse_tag
from mteval.errors import InputError
from mteval.io.text import MAX_ROWS, MAX_SEGMENT_CHARACTERS, as_id

Role = Literal["source", "reference", "output"]
Status = Literal["translated", "unreviewed", "fuzzy", "untranslated", "locked", "textless"]
"""`unreviewed` is XLIFF's mark on a draft, which is shipped; gettext does not ship a `fuzzy` entry."""

TRANSLATED: frozenset[Status] = frozenset({"translated", "unreviewed"})
NOT_FOR_TRANSLATION: frozenset[Status] = frozenset({"locked", "textless"})


class Unit(msgspec.Struct, frozen=True, gc=False):
    """One entry of a file, such as a `<tu>` of TMX. Those that are fit to use become segments."""

    id: str
    """Names the unit in results and messages."""
    key: str | None
    """Finds the unit in other files, if its file gives one. Unlike `id`, it may hold the source's text."""
    line: int
    source: str
    targets: tuple[str, ...]
    status: Status = "translated"
    document: str | None = None
    tag: str | None = None
    one_count: bool = False


class Content(msgspec.Struct, frozen=True):
    """What a file holds: `lines` if it is plain text, or else at least one of `units`."""

    name: str
    lines: list[str] = []
    units: Sequence[Unit] = ()
    other_keys: Sequence[str] = ()
    """In JSON Lines whose output was read from a key such as `target`, unknown keys that may hold it."""


def has_sources(units: Iterable[Unit]) -> bool:
    return any(unit.source for unit in units)


def shown_id(key: str, source: str, number: int) -> str:
    """`key`, or `#7` where the key is the source itself, as in Xcode: no id may quote restricted text."""
    return key if key.isdecimal() or key != as_id(source) else f"#{number}"


def status_of(source: str, target: str, marked: Status = "translated") -> Status:
    """The status that the file has `marked`, unless there is no text to bear it out."""
    if marked == "locked":
        return marked
    if not without_codes(source).strip():
        return "textless"
    return marked if without_codes(target).strip() else "untranslated"


@lru_cache
def require_language(path: Path, stated: str | None, wanted: Tag, direction: str) -> None:
    """Refuse a file that states another language. A template's word, such as LANGUAGE, states none."""
    if stated and len((tag := parse_tag(stated.partition("@")[0])).language) <= 3 and not wanted.admits(tag):
        raise InputError(f"{path} translates {direction} {stated}, not {direction} {wanted}. Check the pair.")


def checked_units(name: str, units: Iterable[Unit]) -> list[Unit]:
    """`units` as a list. Repeated ids, an empty file and whatever is over the limits are refused."""
    checked: list[Unit] = []
    line_of: dict[str, int] = {}
    for unit in units:
        if first := line_of.get(unit.id) or line_of.get(unit.key or unit.id):
            raise InputError(
                f"{name}, line {unit.line}: unit `{unit.id}` repeats the id of the unit on line "
                f"{first}. Give each unit its own."
            )
        if max(map(len, (unit.source, *unit.targets))) > MAX_SEGMENT_CHARACTERS:
            raise InputError(
                f"{name}, line {unit.line}: the unit is longer than the limit of "
                f"{MAX_SEGMENT_CHARACTERS:,} characters. Use sentences or paragraphs as segments."
            )
        if len(checked) == MAX_ROWS:
            raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} units. Split it.")
        line_of[unit.id] = line_of[unit.key or unit.id] = unit.line
        checked.append(unit)
    if not checked:
        raise InputError(f"{name} has no units. Export it again.")
    return checked
