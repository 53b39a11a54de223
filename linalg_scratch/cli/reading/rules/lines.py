"""Lines that cannot be data. Tables and edge lists share these rules."""

import re
from collections.abc import Callable, Iterable

lazy import polars as pl

from ..delimited import DelimitedTable, Record
from ..numbers import is_number, is_quantity, is_text
from .dialect import COMMENT_MARK

ANY_MARK = re.compile(r"\s*(#+|%+|//)\s*")
_RULED_LINE = re.compile(r"[+:|,;#\s]*+(---|===|```)[-=`+:|,;#\s]*")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z][A-Z/0!?]+")  # #N/A, in any language.
_CAPTION = re.compile(r"[^\W\d][\w ]*:( |$)")  # Source: a survey
_MIN_SENTENCE_WORDS = 4
_LETTER = re.compile(r"[^\W\d_]")


def is_empty(record: Record) -> bool:
    """A line is empty if it has only separators, or is a rule or a code fence."""
    return not any(record.cells) or bool(_RULED_LINE.fullmatch(record.text))


def is_full(record: Record, width: int) -> bool:
    """Whether a record has the table's number of cells. Further empty ones do not count."""
    return len(record.cells) >= width and not any(record.cells[width:])


def is_comment(record: Record, table: DelimitedTable, *, needs_number: bool) -> bool:
    """A line that begins with #, % or // is a comment, unless it is a full row such as `#tag,1`.

    With `needs_number`, as in a table, a full row must have a number.
    """
    if not ANY_MARK.match(record.text):
        return False
    if not is_full(record, table.width):
        return True
    if needs_number and _SPREADSHEET_ERROR.fullmatch(record.cells[0]):
        return False
    if needs_number and not any(map(is_quantity, record.cells)):
        return True
    if table.options.comments is not None:
        return table.options.comments
    return bool(COMMENT_MARK.match(record.text))


def require_no_commented_row(record: Record, table: DelimitedTable) -> None:
    """In a table, a comment that is a full row with a number is ambiguous."""
    if table.options.comments is None and COMMENT_MARK.match(record.text):
        if is_full(record, table.width) and any(map(is_quantity, record.cells)):
            message = "it may be a comment or a row; pass --comments or --no-comments"
            raise table.create_error(record.line, message)


def has_caption(record: Record) -> bool:
    """Whether the line begins with words and a colon, as in `Source: a survey`."""
    return bool(_CAPTION.match(record.cells[0]))


def is_note(record: Record, width: int, follows_gap: bool) -> bool:
    """A note is text that does not fill a row. It has a caption or follows a gap.

    Or else it has the wrong number of cells, and is a sentence or has no digit.
    """
    first, others = record.cells[0], record.cells[1:]
    if is_full(record, width) and (any(others) or width == 1):
        return has_caption(record) and not any(map(is_quantity, record.cells))
    if not is_text(first) or 2 * sum(map(is_quantity, record.cells)) >= len(record.cells):
        return False
    is_set_apart = follows_gap or first.startswith("(")
    if has_caption(record) or (is_set_apart and _LETTER.search(record.text)):
        return True
    is_sentence = sum(map(str.isalpha, first.split())) >= _MIN_SENTENCE_WORDS
    return len(record.cells) != width and (is_sentence or not re.search(r"\d", record.text))


def select_rows(
    table: DelimitedTable,
    records: Iterable[Record],
    first_line: int,
    header: Record | None,
    is_skipped: Callable[[Record, bool], bool],
) -> list[Record]:
    """The records that are rows of data. Every other line with content is reported as skipped.

    `is_skipped` gets each record from `first_line` on, and whether the line above it was skipped.
    """
    rows, follows_gap, keep_lines = [], False, table.options.keep_lines
    for record in records:
        is_blank = len(record.cells) < 2 and not record.text.strip()
        if record is header:
            follows_gap = False
        elif (keep_lines.ranges and record.line in keep_lines and not is_blank) or not (
            record.line < first_line
            or is_empty(record)
            or (header and record.cells == header.cells and not all(map(is_number, record.cells)))
            or is_skipped(record, follows_gap)
        ):
            rows.append(record)
            follows_gap = False
        else:
            follows_gap = True
            if not is_blank or (table.width == 1 and record.line >= first_line):
                table.skipped_lines.append(record.line)
    return rows


def has_plain_first_cells(frame: pl.DataFrame, header: Record | None) -> bool:
    """Whether no row of a frame could be a comment, a ruled line, a note or a repeated header."""
    cells = frame[:, 0]
    if cells.dtype != pl.String:
        return not cells.has_nulls()
    is_special = cells.str.contains(r"^(#|%|//|[-=+:|]*$)|:( |$)")
    return not (is_special.any() or (header and (cells == header.cells[0]).any()))


def format_skip_option(line: int) -> str:
    """The option that skips this one line."""
    return f"--skip-lines {line}-{line}"
