"""CSV, TSV and xlsx files as rows of cells, in which text stays text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mteval.errors import InputError
from mteval.io.files import write_atomically
from mteval.io.text import MAX_FILE_BYTES, MAX_ROWS, nfc, read_bytes, read_text

Rows = Iterator[list[str]]

# A spreadsheet runs a CSV cell that starts like this, unless an apostrophe comes first. Counting the
# apostrophes already there makes the guard reversible.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+"')
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FORMULA_ELEMENT = re.compile(rb"<(?:\w+:)?f[ />]")
_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_576, 32_767


class Uncalculated(str):
    """In place of a formula whose value the workbook does not hold: the cell's name, as in `Sheet1!E2`."""


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in {".xls", ".ods", ".numbers"}:
        raise InputError(f"{path}: {path.suffix} files are not supported. Use xlsx or CSV.")
    return path.suffix.lower() in {".xlsx", ".xlsm"}


def separated_readings(path: Path, encoding: str) -> Iterator[Rows]:
    """The rows under each separator. Iterating them raises `csv.Error` where the quotes are wrong."""
    # Files joined end to end each bring their byte order mark.
    text = read_text(path, encoding).replace("\n\ufeff", "\n")
    if text.count("\n") > MAX_ROWS:
        raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it.")
    for separator in ",;" if _quotes_swallow_rows(text) else ",;\t":
        yield csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, strict=True, skipinitialspace=True
        )
    # Spreadsheets quote TSV cells; most other programs treat a quote as any other character.
    yield csv.reader(io.StringIO(text, newline=""), delimiter="\t", quoting=csv.QUOTE_NONE)


def _quotes_swallow_rows(text: str) -> bool:
    """Whether, as quoted TSV, a quotation that runs over several segments would join their rows into one."""
    for cell in _QUOTED_TSV_CELL.finditer(text) if "\t" in text and not text.startswith('"') else ():
        if "\t" in cell[0] and "\n" in cell[0]:
            start, end = text.rfind("\n", 0, cell.start()) + 1, text.find("\n", cell.end())
            lines = text[start : end if end >= 0 else None].split("\n")
            if len({line.count("\t") for line in lines if line.strip()}) == 1:
                return True
    return False


def unguarded(cell: str) -> str:
    """A CSV cell as it was before `write_table` guarded it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def workbook_sheets(path: Path) -> dict[str, list[list[str]]]:
    content = read_bytes(path)
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            sheets = {
                sheet.title: [list(map(_cell_text, row)) for row in islice(sheet.values, _XLSX_ROWS)]
                for sheet in _worksheets(content, stored_values=True)
            }
            for title, cell in _uncalculated(content, archive):
                sheets[title][cell.row - 1][cell.column - 1] = Uncalculated(f"{title}!{cell.coordinate}")
        return sheets
    except Exception as error:  # A damaged workbook can raise nearly anything from openpyxl.
        raise InputError(f"{path} cannot be read as xlsx ({error}). Save it again, or as CSV.") from None


def _worksheets(content: bytes, *, stored_values: bool) -> list[Any]:
    import openpyxl

    sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=stored_values).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state them wrongly.
    return sheets


def _uncalculated(content: bytes, archive: zipfile.ZipFile) -> Iterator[tuple[str, Any]]:
    """Libraries cannot calculate. Some store no value; others store 0 and ask for it to be done later."""
    names = archive.namelist()
    if not any(_FORMULA_ELEMENT.search(archive.read(name)) for name in names if "worksheets/" in name):
        return
    pending = any(b'fullCalcOnLoad="1"' in archive.read(name) for name in names if name.endswith("book.xml"))
    views = (_worksheets(content, stored_values=each) for each in (False, True))
    for written, stored in zip(*views, strict=True):
        cells = (chain.from_iterable(islice(sheet.rows, _XLSX_ROWS)) for sheet in (written, stored))
        for cell, result in zip(*cells, strict=True):
            # A formula that gave an empty text has no value either, but has that type.
            absent = result.value is None and result.data_type != "str"
            if cell.data_type == "f" and (absent or (pending and result.value == 0)):
                yield written.title, cell


def _cell_text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else nfc(unescape(str(value)))


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write xlsx, TSV or CSV, by the suffix. `None` is a blank cell."""
    table = chain([header], rows)
    write_atomically(path, _as_xlsx(path, list(table)) if is_workbook(path) else _as_separated(path, table))


def _as_separated(path: Path, rows: Iterable[Sequence[object]]) -> bytes:
    output = io.StringIO()
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    # Quoting all text keeps a cell whole in a spreadsheet that splits at semicolons.
    csv.writer(output, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    # Without a byte order mark, Excel misreads Japanese.
    return output.getvalue().encode("utf-8" if output.getvalue().isascii() else "utf-8-sig")


def _as_xlsx(path: Path, rows: Sequence[Sequence[object]]) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    if len(rows) > _XLSX_ROWS or any(len(str(cell)) > _XLSX_CHARACTERS for row in rows for cell in row):
        raise InputError(
            f"{path}: xlsx holds {_XLSX_ROWS:,} rows and {_XLSX_CHARACTERS:,} characters a cell. Use CSV."
        )
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def text_cell(text: str) -> object:
        cell = WriteOnlyCell(sheet, _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text))
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    output = io.BytesIO()
    workbook.save(output)
    return output.getvalue()
