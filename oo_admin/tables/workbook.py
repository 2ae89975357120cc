"""Excel workbooks. A formula counts as the value that was last saved for it."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

import openpyxl

from oo_admin.tables.cells import Column
from oo_admin.tables.content import ARCHIVE_ERRORS
from oo_admin.tables.grid import EMPTY, Grid
from oo_admin.tables.names import TOP_ROWS, header_index, quoted
from oo_admin.tables.options import refusal
from oo_admin.tables.python_values import as_written, gather
from oo_admin.tables.strict_workbook import as_ordinary
from oo_admin.tables.table import Origin

# openpyxl lets through whatever the archive, the XML or its own reading of them raises.
_DAMAGE = (*ARCHIVE_ERRORS, SyntaxError, LookupError, ValueError, TypeError, AttributeError)
_LEADING_ZEROS = re.compile("00+")
_ROW_START = re.compile(rb"row[ >/]")
# Excel's longest row has 16,384 cells, of a few tags each.
_MOST_TAGS_A_ROW = 500_000
_PIECE = 2**20


def read_workbook(file: IO[bytes], rows: int | None, sheet: str | None) -> Grid:
    try:
        _check_rows(file)
        file = as_ordinary(file)
        # openpyxl warns of styles and extensions that it drops, none of which holds data.
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            chosen = _sheet_named(book, sheet) if sheet else _sheet_with_the_table(book)
            return _read_sheet(chosen, rows, _origin(book, chosen))
    except _DAMAGE as error:
        raise refusal("The workbook is damaged or cut off. Save it again as xlsx or CSV.") from error


def _check_rows(file: IO[bytes]) -> None:
    """openpyxl holds a whole row before it gives any of it, at some hundred bytes for each tag."""
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if "worksheets/" not in member.filename or member.file_size < _MOST_TAGS_A_ROW:
                continue
            with archive.open(member) as sheet:
                tags = 0
                while piece := sheet.read(_PIECE):
                    tags = 0 if _ROW_START.search(piece) else tags + piece.count(b"<")
                    if tags > _MOST_TAGS_A_ROW:
                        raise refusal("The workbook has a row that is too long. Save the table as CSV.")


def _origin(book: Any, chosen: Any) -> Origin:
    others = tuple(
        sheet.title for sheet in book.worksheets if sheet is not chosen and sheet.sheet_state == "visible"
    )
    note = f"Only the sheet {quoted(chosen.title)} was read, not {' or '.join(map(quoted, others))}."
    return Origin(sheet=chosen.title, other_sheets=others, notes=(note,) if others else ())


def _sheet_named(book: Any, name: str) -> Any:
    """Spreadsheets, too, ignore the case of a sheet's name."""
    alike = [sheet for sheet in book.worksheets if sheet.title.strip().casefold() == name.strip().casefold()]
    if not alike:
        titles = ", ".join(quoted(sheet.title) for sheet in book.worksheets)
        raise refusal(f"The workbook has no sheet {quoted(name)}. Its sheets are {titles}.")
    sheet = next((sheet for sheet in alike if sheet.title == name), alike[0])
    sheet.reset_dimensions()
    return sheet


def _sheet_with_the_table(book: Any) -> Any:
    """The first visible sheet, but a later one with several columns comes before a cover with one."""
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    widths = []
    for sheet in sheets:
        # Some programs state a wrong size, at which openpyxl would stop reading.
        sheet.reset_dimensions()
        filled = [sum(value is not None for value in row) for row in islice(_rows(sheet), TOP_ROWS)]
        if sum(width > 1 for width in filled) > 1:
            return sheet
        widths.append(sum(filled))
    if not any(widths):
        raise refusal(EMPTY)
    return sheets[widths.index(max(widths))]


def _read_sheet(sheet: Any, rows: int | None, origin: Origin) -> Grid:
    remaining = _rows(sheet)
    top = list(islice(remaining, TOP_ROWS))
    texts = [[as_written(value) for value in row] for row in top]
    index = header_index(texts)
    if index is None:
        raise refusal(f"The sheet {quoted(sheet.title)} has no table in its first {TOP_ROWS} rows.")
    names = {str(position): name for position, name in enumerate(texts[index])}
    records = (
        (number, {str(position): value for position, value in enumerate(row) if value is not None})
        for number, row in enumerate(chain(top[index + 1 :], remaining), index + 2)
    )
    # A named column is there even if it has no value.
    named = dict.fromkeys(position for position, name in names.items() if name)
    columns, row_numbers = gather(islice(((at, named | record) for at, record in records if record), rows))
    columns.sort(key=lambda column: int(column.name))
    renamed = [Column(names.get(column.name, ""), column.cells, column.native) for column in columns]
    return Grid(renamed, row_numbers, origin)


def _rows(sheet: Any) -> Iterator[list[object]]:
    for row in sheet.iter_rows():
        yield [_value(cell) for cell in row]


def _value(cell: Any) -> object:
    # An id such as 007 is often the number 7 with a format that pads it.
    if type(cell.value) is int and cell.has_style and _LEADING_ZEROS.fullmatch(cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
