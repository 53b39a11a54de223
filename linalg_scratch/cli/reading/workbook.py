"""A sheet of an Excel or OpenDocument workbook, as the CSV that it would be saved as."""

import csv
import io
from datetime import date, time, timedelta

from python_calamine import CalamineWorkbook

from .columns import choose_member
from .options import ReadOptions
from .text import TextFile

_TEXT_TYPES = (str, int, date, time, timedelta)


def read_workbook(content: bytes, name: str, options: ReadOptions) -> TextFile:
    """The named sheet, or the only one with content. A line of the text is a row of the sheet."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {
        title: book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names
    }
    titles = [title for title, sheet in sheets.items() if sheet.height]
    sheet = sheets[choose_member(titles, options.sheet, "--sheet")]
    text, decimal = io.StringIO(), options.decimal or "."
    csv.writer(text, lineterminator="\n").writerows(
        [_format_cell(cell, decimal) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    )
    return TextFile(name, text.getvalue().encode(), separator=",")


def _format_cell(cell: object, decimal: str) -> str:
    """A number gets the decimal mark of the numbers in text cells. An error value is missing."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).replace("\r", "\n") if isinstance(cell, _TEXT_TYPES) else "#N/A"
