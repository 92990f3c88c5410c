"""JSON Lines: one object, or one string, for each segment."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from mteval.corpus.languages import Pair, parse_tag
from mteval.corpus.units import Content, Role, Status, Unit, checked_units, shown_id
from mteval.errors import InputError
from mteval.io.sidecars import encoding_of
from mteval.io.text import as_id, decoded, nfc, split_lines

_IDS = ("id", "segment", "segment_id")
_SOURCES = ("source", "src")
_OUTPUTS = ("hypothesis", "hyp", "mt", "output", "prediction", "pred")
_TEXTS: dict[Role, tuple[str, ...]] = {
    "source": (*_SOURCES, "text"),
    "reference": ("references", "reference", "refs", "ref", "target", "tgt", "translation", "text"),
    "output": (*_OUTPUTS, "translation", "target", "tgt", "text"),
}
_LANGUAGE = r"[a-z]{2,3}([-_][A-Z]\w+)*"
Record = Mapping[str, object]


def read_jsonl(content: bytes, path: Path, role: Role, pair: Pair, encoding: str) -> Content:
    records = dict(_records(decoded(content, path, encoding_of(path, encoding), normalised=False), path))
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    keys = _keys(names, role, pair)
    if records and ("source" if role == "source" else "target") not in keys:
        raise InputError(
            f"{path} has no key for the {role}'s text. Call it one of: {', '.join(_TEXTS[role])}. "
            f"Its keys are: {', '.join(names[:20])}."
        )
    units = (
        _unit({field: record.get(key) for field, key in keys.items()}, number, path, line, role)
        for number, (line, record) in enumerate(records.items(), 1)
    )
    unread = [name for name in names if name not in (*keys.values(), *_TEXTS["reference"])]
    doubtful = role == "output" and keys.get("target") not in _OUTPUTS
    other_keys = [name for name in unread if doubtful and _may_be_output(name, records.values())]
    return Content(str(path), units=checked_units(str(path), units), other_keys=other_keys)


def _keys(names: Sequence[str], role: Role, pair: Pair) -> dict[str, str]:
    """The key, among the file's `names`, for each field of a unit that the file has."""
    in_source, in_target = (
        [name for name in names if tag.admits(parse_tag(name)) and re.fullmatch(_LANGUAGE, name)]
        for tag in (pair.source_tag, pair.target_tag)
    )
    choices = {
        "id": [name for name in _IDS if name not in (*in_source, *in_target)],  # `id` is also Indonesian.
        "source": [*(_TEXTS["source"] if role == "source" else _SOURCES), *in_source],
        "target": [] if role == "source" else [*_TEXTS[role], *in_target],
        "document": ["document", "doc_id"],
        "tag": ["tag", "domain"],
    }
    present = {field: [key for key in keys if key in names] for field, keys in choices.items()}
    return {field: keys[0] for field, keys in present.items() if keys}


def _may_be_output(key: str, records: Collection[Record]) -> bool:
    """Whether `key` holds text on every line that mostly differs, unlike a label or a comment."""
    values = [record.get(key) for record in records]
    return all(isinstance(value, str) for value in values) and 2 * len(set(values)) > max(len(values), 2)


def _records(text: str, path: Path) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(split_lines(text, path), 1):
        if not line.strip():
            continue
        try:
            record = msgspec.json.decode(line, type=dict[str, object] | str)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}, is not valid JSON Lines ({error}). Write one object on each line."
            ) from None
        if isinstance(record, str):
            record = {"text": record}
        elif isinstance(by_language := record.get("translation"), dict):  # As in Hugging Face's data sets.
            del record["translation"]
            record |= by_language
        yield number, record


def _unit(values: Record, number: int, path: Path, line: int, role: Role) -> Unit:
    def text(field: str, value: object) -> str:
        if value is not None and not isinstance(value, str):
            raise InputError(f"{path}, line {line}: the {field} is not a string. Put it in quotes.")
        return nfc(value or "")

    def label(field: str) -> str | None:
        value = values.get(field)
        # A data frame with a gap writes the number 1 as 1.0.
        number = str(value).removesuffix(".0") if type(value) in (int, float) else None
        return as_id(number or text(field, value)) or None

    if (key := label("id")) is None and "id" in values:
        raise InputError(f"{path}, line {line}, has no id, though other lines have. Give each its own.")
    given = values.get("target")
    targets = tuple(
        text(role, each) for each in (given if isinstance(given, list) and role == "reference" else [given])
    )
    status: Status = "untranslated" if role == "output" and given is None else "translated"
    source = text("source", values.get("source"))
    name = shown_id(key, source, number) if key else str(number)
    return Unit(name, key, line, source, targets, status, label("document"), label("tag"))
