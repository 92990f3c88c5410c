"""Reading a source, a reference or an output in whichever format it is. Content outranks the file's name."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mteval.corpus.languages import Pair
from mteval.errors import InputError
from mteval.io.sidecars import sidecar_of
from mteval.io.text import checked_lines, decoded, located, read_bytes

if TYPE_CHECKING:
    from mteval.corpus.units import Role, Unit

SACREBLEU = "sacrebleu:"
"""Before the name of one of sacrebleu's test sets, where a file could be named."""

_HEAD_BYTES = 2**16
_SUFFIXES = {
    **dict.fromkeys((".tmx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), "xml"),
    **dict.fromkeys((".po", ".pot"), "po"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
}
# A line of plain text may begin with a tag or a brace, so each opening is one that no sentence has.
_OPENINGS = {
    "xml": r"(?:<!--.*?-->\s*)*+<(?:\?xml|!(?i:doctype)|(?:\w+:)?"
    r"(?:tmx|xliff|trans-unit|tu|dataset|(?:src|ref|tst)set|mteval|seg|martif|tbx)[\s>])",
    "po": r'(?:#[^\n]*\s*)*+msg(?:id|ctxt)\s+"',
    "jsonl": r'\{\s*"[^"\n]*"\s*:[^\n]*+\s*+(?:[{"}]|\Z)',
}
_MAY_BE_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?[\s\0]*[<#{m]")
_COLUMNS = {"id", "segment", "source", "src", "reference", "ref", "target", "hypothesis", "translation", "mt"}
_FORMATS = "Give plain text with one segment per line, TMX, XLIFF, PO or JSON Lines."


@dataclass(frozen=True)
class Content:
    """What a file holds: `lines` if it is plain text, or else `units`."""

    name: str
    lines: list[str] = field(default_factory=list)
    units: Sequence["Unit"] | None = None
    rivals: Sequence[str] = ()
    """The keys of JSON Lines that may hold the output, where it was read from one that suits a reference."""


@dataclass(frozen=True)
class SetFiles:
    """The files of a test set."""

    source: Content | None
    references: Sequence[Content]

    @property
    def every(self) -> list[Content]:
        return [*filter(None, [self.source]), *self.references]


def read_test_set(
    references: Sequence[str | Path],
    source: str | Path | None,
    pair: Pair,
    encoding: str,
    folder: Path = Path(),
) -> SetFiles:
    def read(name: str | Path, role: "Role") -> Content:
        if str(name).startswith(SACREBLEU):
            from mteval.corpus.named_sets import read_named_set

            return read_named_set(str(name).removeprefix(SACREBLEU), pair)
        return read_content(located(folder, str(name)), role, pair, encoding)

    return SetFiles(
        read(source, "source") if source else None, [read(name, "reference") for name in references]
    )


def read_content(path: Path, role: "Role", pair: Pair, encoding: str = "utf-8") -> Content:
    content, encoding = read_bytes(path), sidecar_of(path).encoding or encoding
    head = _head(content)
    found = next((name for name, opening in _OPENINGS.items() if re.match(opening, head, re.DOTALL)), None)
    match found or _SUFFIXES.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        case "xml":
            from mteval.corpus.xml_units import read_xml

            return read_xml(content, path, role, pair, encoding)
        case "po":
            from mteval.corpus.po import read_po

            return read_po(content, path, role, pair, encoding)
        case "jsonl":
            from mteval.corpus.jsonl import read_jsonl

            return read_jsonl(content, path, role, pair, encoding)
    if content.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a workbook or another zip archive. {_FORMATS}")
    text = decoded(content, path, encoding)
    if structure := _other_structure(text):
        raise InputError(f"{path} is {structure}. {_FORMATS}")
    return Content(str(path), checked_lines(text, path))


def _head(content: bytes) -> str:
    """Enough of the start to see its markup, which is ASCII in any encoding but UTF-16."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    size = _HEAD_BYTES if wide or _MAY_BE_MARKUP.match(content) else 0
    text = content[:size].decode("utf-16" if wide else "utf-8", "replace")
    return text.removeprefix("\ufeff").replace("\0", "").lstrip()


def _other_structure(text: str) -> str | None:
    """What the text is, if it is neither segments nor a format that we read."""
    first, end = text[:1000].lstrip().partition("\n")[0], text[-200:].rstrip()
    if (
        (tag := re.match(r"<([\w:.-]+)", first))
        and (close := f"</{tag[1]}>") not in first
        and end.endswith(close)
    ):
        return f"markup in a <{tag[1]}> element"
    if len(_COLUMNS.intersection(cell.strip('" \r') for cell in re.split("[,;\t]", first.lower()))) > 1:
        return "a table, which only `table` in corpus.toml reads"
    if first.startswith("[") and end.endswith("]"):
        try:
            return (
                "a JSON array"
                if any(isinstance(item, str | dict) for item in msgspec.json.decode(text))
                else None
            )
        except (msgspec.DecodeError, RecursionError):
            return None
    return None
