"""CSV, TSV and xlsx files as rows of cells, in which text stays text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mteval.errors import InputError
from mteval.io.files import write_atomically
from mteval.io.sidecars import encoding_of
from mteval.io.text import MAX_FILE_BYTES, MAX_ROWS, nfc, read_bytes, read_text

Rows = Iterator[list[str]]

# A spreadsheet runs a CSV cell that starts like this, unless an apostrophe comes first. Counting the
# apostrophes already there makes the guard reversible.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+"')
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# A number format that shows 0.49 as 49%. A sign that is quoted or escaped is only text.
_PERCENT_FORMAT = re.compile(r'(?:"[^"]*"|\\.|[^%])*+%')
_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_576, 32_767


class Uncalculated(str):
    """Stands for a formula whose value the workbook does not hold. It is the cell's name: `Sheet1!E2`."""


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in {".xls", ".ods", ".numbers"}:
        raise InputError(f"{path}: {path.suffix} files are not supported. Use xlsx or CSV.")
    return path.suffix.lower() in {".xlsx", ".xlsm"}


def separated_readings(path: Path, encoding: str) -> Iterator[Rows]:
    """The rows as each separator would give them. Iterating them raises `csv.Error` at a wrong quote.

    The last reading is of TSV without quoting.
    """
    text = read_text(path, encoding_of(path, encoding))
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
    """Each sheet's rows, by its title. A formula is its stored value, or else `Uncalculated`."""
    content = read_bytes(path)
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            sheets = {
                sheet.title: [list(map(_cell_text, row)) for row in islice(sheet.rows, _XLSX_ROWS)]
                for sheet in _worksheets(content, stored_values=False)
            }
            if any(Uncalculated in map(type, row) for rows in sheets.values() for row in rows):
                _fill_in_formulas(sheets, content, archive)
        return sheets
    except Exception as error:  # A damaged workbook can raise nearly anything from openpyxl.
        raise InputError(f"{path} cannot be read as xlsx ({error}). Save it again, or as CSV.") from None


def _worksheets(content: bytes, *, stored_values: bool) -> list[Any]:
    import openpyxl

    sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=stored_values).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state them wrongly.
    return sheets


def _fill_in_formulas(sheets: dict[str, list[list[str]]], content: bytes, archive: zipfile.ZipFile) -> None:
    """Replace each `Uncalculated` cell by the value that a spreadsheet stored for it, if one did.

    A library that writes a formula stores no value, or stores 0 and asks for a calculation on opening.
    """
    books = (archive.read(name) for name in archive.namelist() if name.endswith("book.xml"))
    pending = any(b'fullCalcOnLoad="1"' in book for book in books)
    for sheet in _worksheets(content, stored_values=True):
        for texts, cells in zip(sheets[sheet.title], sheet.rows, strict=False):
            for column, cell in enumerate(cells):
                # A formula that gave an empty text has no value either, but has that type.
                absent = (cell.value is None and cell.data_type != "str") or (pending and cell.value == 0)
                if isinstance(texts[column], Uncalculated) and not absent:
                    texts[column] = _cell_text(cell)


def _cell_text(cell: Any) -> str:
    """The cell as it would be saved in CSV, but with all of a number's digits."""
    value = cell.value
    if cell.data_type == "f":
        return Uncalculated(f"{cell.parent.title}!{cell.coordinate}")
    if type(value) in (int, float):
        if _PERCENT_FORMAT.match(cell.number_format):
            return f"{Decimal(str(value)).scaleb(2):f}%"
        return str(int(value) if value % 1 == 0 else value)
    from openpyxl.utils.escape import unescape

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
