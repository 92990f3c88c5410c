"""Telling which format a source, a reference or an output is in, and reading it."""

import codecs
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from mteval.corpus.languages import Pair, language_code
from mteval.corpus.units import Content, Role, Unit
from mteval.errors import InputError, RunError
from mteval.io.settings import suggest
from mteval.io.sidecars import encoding_of
from mteval.io.text import checked_lines, decoded, located, read_aligned, read_bytes, read_lines

_SACREBLEU = "sacrebleu:"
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
_COLUMNS = {"id", "segment", "source", "src", "reference", "ref", "target", "hypothesis", "translation", "mt"}
_FORMATS = "Give plain text with one segment per line, TMX, XLIFF, PO or JSON Lines."


def read_named(name: str | Path, folder: Path, role: Role, pair: Pair, encoding: str) -> Content:
    """A test set's source or references: a file in `folder`, or `sacrebleu:NAME`."""
    if str(name).startswith(_SACREBLEU):
        return _read_sacrebleu(str(name).removeprefix(_SACREBLEU), pair)
    return read_content(located(folder, str(name)), role, pair, encoding)


def read_content(path: Path, role: Role, pair: Pair, encoding: str) -> Content:
    """`encoding` is for a file that does not state its own."""
    content = read_bytes(path)
    match _format_by_opening(content) or _SUFFIXES.get(Path(path.name.lower().removesuffix(".gz")).suffix):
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
    text = decoded(content, path, encoding_of(path, encoding))
    if structure := _other_structure(text):
        raise InputError(f"{path} is {structure}. {_FORMATS}")
    return Content(str(path), checked_lines(text, path))


def _format_by_opening(content: bytes) -> str | None:
    """The format that the file's first characters show. Markup is ASCII in any encoding but UTF-16."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    head = content[:_HEAD_BYTES].decode("utf-16" if wide else "utf-8-sig", "replace")
    head = head.replace("\0", "").lstrip()
    if not head.startswith(("<", "#", "msg", "{")):  # Spares plain text the compiling of the patterns.
        return None
    return next((name for name, opening in _OPENINGS.items() if re.match(opening, head, re.DOTALL)), None)


def _other_structure(text: str) -> str | None:
    """What the text is, if it is neither segments nor a format that we read."""
    first, end = text[:1000].lstrip().partition("\n")[0], text[-200:].rstrip()
    tag = re.match(r"<([\w:.-]+)", first)
    if tag and f"</{tag[1]}>" not in first and end.endswith(f"</{tag[1]}>"):
        return f"markup in a <{tag[1]}> element"
    if len(_COLUMNS.intersection(cell.strip('" \r') for cell in re.split("[,;\t]", first.lower()))) > 1:
        return "a table, which only `table` in corpus.toml reads"
    if first.startswith("[") and end.endswith("]"):
        with suppress(msgspec.DecodeError, RecursionError):
            if any(isinstance(item, str | dict) for item in msgspec.json.decode(text)):
                return "a JSON array"
    return None


def _read_sacrebleu(name: str, pair: Pair) -> Content:
    """The sources and the references that `sacrebleu -t NAME` scores against, with documents and domains."""
    from sacrebleu.dataset import DATASETS

    if name not in DATASETS:
        raise InputError(f"sacrebleu has no test set `{name}`. {suggest(name, DATASETS)}")
    dataset: Any = DATASETS[name]
    pairs = [each for each in dataset.langpairs if "-".join(map(language_code, each.split("-"))) == str(pair)]
    if not pairs:
        raise InputError(f"sacrebleu's {name} has no {pair}. Its pairs are: {', '.join(dataset.langpairs)}.")
    try:
        files = dict(zip(dataset.fieldnames(pairs[0]), dataset.get_files(pairs[0]), strict=True))
        reference_files = dataset.get_reference_files(pairs[0])
    except (Exception, SystemExit) as error:  # It exits on a wrong checksum, after saying so.
        raise RunError(
            f"sacrebleu could not fetch {name} ({type(error).__name__}: {error}). Without a network, "
            "set SACREBLEU to a folder into which it has been downloaded."
        ) from None
    sources = read_lines(Path(files["src"]))
    references = [read_aligned(Path(file), len(sources)) for file in reference_files]
    documents, tags = (
        read_aligned(Path(files[field]), len(sources)) if field in files else [""] * len(sources)
        for field in ("docid", "domain")
    )
    rows = enumerate(zip(sources, documents, tags, *references, strict=True), 1)
    units = [
        Unit(str(n), None, n, source, tuple(targets), "translated", document or None, tag or None)
        for n, (source, document, tag, *targets) in rows
    ]
    return Content(_SACREBLEU + name, units=units)
