"""Reading a glossary from a table or from TBX."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from mteval.corpus.languages import Pair, Tag, language_name, parse_tag
from mteval.corpus.markup import XML_LANG, elements
from mteval.errors import InputError
from mteval.io.sheets import is_workbook, separated_readings, workbook_sheets
from mteval.io.sidecars import sidecar_of
from mteval.io.tables import ROWS_ABOVE_HEADER, column_key, read_table
from mteval.io.text import nfc, read_bytes

_STATUSES = ("", "required", "preferred")
_REJECTED = re.compile(r"deprecated|superseded|notRecommended|obsolete|forbidden", re.IGNORECASE)
_IN_JAPANESE = {"ja": "日本語", "en": "英語"}
_JAPANESE = re.compile(r"[ぁ-ヿ一-鿿]")


class Entry(NamedTuple):
    """A source term and its accepted targets. A term that is its own target is not to be translated."""

    source: str
    targets: tuple[str, ...]
    preferred: bool = False


def read_glossary(path: Path, pair: Pair, encoding: str = "utf-8") -> list[Entry]:
    is_tbx = path.suffix.lower() in (".tbx", ".xml")
    entries = list(_tbx_entries(path, pair) if is_tbx else _table_entries(path, pair, encoding))
    if not entries:
        raise InputError(f"{path} has no term in both languages of {pair}. Check the pair, or add terms.")
    # A glossary of the other direction would match nothing, and so pass everything.
    sources = sum(bool(_JAPANESE.search(entry.source)) for entry in entries)
    targets = sum(bool(_JAPANESE.search(entry.targets[0])) for entry in entries)
    wrong, right = (sources, targets) if pair.target == "ja" else (targets, sources)
    if "ja" in (pair.source, pair.target) and "zh" not in (pair.source, pair.target) and wrong > 2 * right:
        raise InputError(
            f"{path} seems to run the other way from {pair}. Head its columns with their languages, "
            f"`{pair.source}` and `{pair.target}`, and it serves both directions."
        )
    return entries


def _table_entries(path: Path, pair: Pair, encoding: str) -> Iterator[Entry]:
    columns = _term_columns(path, pair, encoding)
    if not columns and path.suffix.lower() in (".tsv", ".txt"):
        # As OmegaT and DeepL keep them: source, target and any comment, with no header.
        *_, unquoted = separated_readings(path, encoding)
        for number, cells in enumerate(unquoted, 1):
            if "".join(cells).strip() and not cells[0].startswith("#"):
                yield from _row(f"{path}, row {number}", cells[0], "".join(cells[1:2]), "")
        return
    source, target = columns or ("source", "target")
    table = read_table(path, (source, target), ("status",), encoding)
    rows = zip(table.text(source), table.text(target), table.ids("status", allow_blank=True), strict=True)
    for row, (term, accepted, status) in enumerate(rows):
        yield from _row(table.where(row), term, accepted, status)


def _term_columns(path: Path, pair: Pair, encoding: str) -> tuple[str, str] | None:
    """The headers of the two columns, which are `source` and `target`, or name their languages."""
    if sidecar_of(path).columns.keys() & {"source", "target"}:
        return "source", "target"
    readings = workbook_sheets(path).values() if is_workbook(path) else separated_readings(path, encoding)
    for reading in readings:
        with suppress(csv.Error):  # Another separator may do. If none does, `read_table` says where.
            for row in islice(reading, ROWS_ABOVE_HEADER):
                keys = [column_key(cell) for cell in row]
                sources = _columns_for(keys, pair.source_tag, "source", "原文", "原語")
                targets = _columns_for(keys, pair.target_tag, "target", "訳文", "訳語")
                if sources and targets:
                    return _only(sources, path), _only(targets, path)
    return None


def _columns_for(keys: Sequence[str], language: Tag, *names: str) -> list[str]:
    """The columns that may hold one side's terms. `English` outranks `English definition` and the like."""
    code = language.language
    spellings = map(column_key, (str(language), code, language_name(code), _IN_JAPANESE.get(code, code)))
    exact = [key for key in (*names, *spellings) if key in keys]
    return exact[:1] or [key for key in keys if language.admits(parse_tag(key))]


def _only(columns: Sequence[str], path: Path) -> str:
    if len(columns) > 1:
        raise InputError(
            f"{path} may have its terms under `{'` or `'.join(columns)}`. "
            "Head the two columns to use `source` and `target`, or state the region in the pair: `en_GB-ja`."
        )
    return columns[0]


def _row(where: str, source: str, target: str, status: str) -> Iterator[Entry]:
    sources, targets = (
        [term for term in map(str.strip, cell.split("|")) if term] for cell in (source, target)
    )
    if not (sources and targets):
        raise InputError(
            f"{where}: the {'target' if sources else 'source'} term is blank. Fill it in, or delete the row. "
            "For a term that must not be translated, write it in both columns."
        )
    if status.lower() not in _STATUSES:
        raise InputError(f"{where}: status `{status}` is not `required`, `preferred` or blank.")
    return (Entry(term, tuple(targets), status.lower() == "preferred") for term in sources)


def _tbx_entries(path: Path, pair: Pair) -> Iterator[Entry]:
    """TBX 2008 has `termEntry` and `langSet`; TBX 2019 has `conceptEntry` and `langSec`."""
    content = read_bytes(path)
    for concept in chain(elements(content, path, "termEntry"), elements(content, path, "conceptEntry")):
        sources = [text for text, _ in _tbx_terms(concept, pair.source_tag)]
        targets = tuple(text for text, accepted in _tbx_terms(concept, pair.target_tag) if accepted)
        yield from (Entry(source, targets) for source in sources if targets)


def _tbx_terms(concept: Any, language: Tag) -> Iterator[tuple[str, bool]]:
    """Each term of `language`, and whether its status allows its use."""
    for section in concept.iter("{*}langSet", "{*}langSec"):
        for term in section.iter("{*}term") if language.admits(parse_tag(section.get(XML_LANG, ""))) else ():
            notes = term.getparent().iter("{*}termNote", "{*}administrativeStatus", "{*}usageStatus")
            statuses = (
                n.text or "" for n in notes if re.search("Status|Authorization", n.get("type", n.tag))
            )
            if text := " ".join(nfc("".join(term.itertext())).split()):
                yield text, not any(map(_REJECTED.search, statuses))
