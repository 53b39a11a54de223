"""Where a table's header and its first row are."""

import re
from typing import NamedTuple

import numpy as np

from ..delimited import DelimitedTable, Record
from ..numbers import is_number, is_quantity, is_text
from .columns import IDENTIFIER_HEADING, is_counter, is_numeric_column
from .lines import ANY_MARK, format_skip_option, is_comment, is_empty, is_full

_BRACKETED_UNIT = re.compile(r"\(.*\)|\[.*\]|-|")
_YEARS = range(1800, 2200)
_MIN_SORTED_COUNT = 7  # Fewer numbers are too often sorted by chance.
_MAX_COMPARED_ROWS = 200


class Layout(NamedTuple):
    """`names` has a heading for each column, or is empty. `rows` are the head's rows of numbers."""

    header: Record | None
    names: list[str]
    first_line: int
    numeric_columns: list[int]
    rows: list[Record]


def find_layout(table: DelimitedTable, is_matrix: bool) -> Layout:
    """The header is the last row of names above the numbers, and the lines above it are titles."""
    records = [record for record in table.head if not is_empty(record)]
    rows = [
        record
        for record in records
        if is_full(record, table.width)
        and any(map(is_quantity, record.cells))
        and not is_comment(record, table, needs_number=True)
    ]
    columns = zip(*(row.cells[: table.width] for row in rows), strict=True)
    na_values = table.options.na_values
    numeric = [j for j, cells in enumerate(columns) if is_numeric_column(cells, na_values)]
    if not numeric:
        cause = "has no column of numbers; check --separator" if records else "is empty"
        raise ValueError(f"{table.name} {cause}")
    rows = [row for row in rows if any(is_quantity(row.cells[j]) for j in numeric)]
    first_complete = next((row for row in rows if all(row.cells[j] for j in numeric)), rows[0])
    above = [record for record in records if record.line < first_complete.line]

    header, names = None, list[str]()
    if table.options.header is not False:
        header, names = _find_header_of_text(table, above, rows, numeric)
        if header is None and (
            table.options.header or _is_header_of_numbers(table, rows, numeric, is_matrix)
        ):
            header, names = rows[0], rows[0].cells[: table.width]
    if header is None:
        first_line = next(
            r.line for r in [*above, first_complete] if not _is_title(table, r, numeric)
        )
    else:
        below = [record for record in records[: len(above) + 2] if record.line > header.line]
        first_line = (
            below[0].line + 1
            if below and _is_units_row(below[0], header, numeric)
            else header.line + 1
        )
    return Layout(header, names, first_line, numeric, [r for r in rows if r.line >= first_line])


def _is_title(table: DelimitedTable, record: Record, numeric: list[int]) -> bool:
    """Without a header, a title is a comment, one cell of text, or mostly text of another width."""
    if is_comment(record, table, needs_number=True):
        return True
    if is_full(record, table.width):
        return table.width > 1 and is_text(record.cells[0]) and not any(record.cells[1:])
    return 2 * sum(map(is_quantity, record.cells)) < len(record.cells)


def _is_units_row(record: Record, header: Record, numeric: list[int]) -> bool:
    """Units are in brackets, or are text beside a dash or an empty cell where a column has none."""
    cells = record.cells
    if len(cells) != len(header.cells) or len(cells) <= numeric[-1] or any(map(is_quantity, cells)):
        return False
    if all(_BRACKETED_UNIT.fullmatch(cell) for cell in cells):
        return True
    lacks_unit = (
        name and cell in ("", "-") for name, cell in zip(header.cells, cells, strict=True)
    )
    return any(lacks_unit) and any(is_text(cells[j]) for j in numeric)


def _are_names(cells: list[str], numeric: list[int], table: DelimitedTable) -> bool:
    """Names are text above most columns of numbers, an index aside, and no number above any."""
    if len(cells) < table.width or any(cells[table.width :]):
        return False
    if table.width > 1 and not any(cells[1:]):
        return False
    index_count = next((j for j, cell in enumerate(cells) if cell), len(cells))
    headings = [cells[j] for j in numeric if j >= index_count]
    if any(map(is_quantity, headings)) or 2 * sum(map(bool, headings)) <= len(headings):
        return False
    return any(is_text(heading, table.options.na_values) for heading in headings)


def _find_header_of_text(
    table: DelimitedTable, above: list[Record], rows: list[Record], numeric: list[int]
) -> tuple[Record | None, list[str]]:
    candidates: list[Record] = []
    for record in above:
        if (
            candidates
            and any(is_quantity(cell) for cell in record.cells)
            and is_full(record, table.width)
        ):
            break
        is_units = bool(candidates) and _is_units_row(record, candidates[-1], numeric)
        is_plain = not (is_units or is_comment(record, table, needs_number=True))
        if is_plain and _are_names(record.cells, numeric, table):
            candidates.append(record)
    if candidates:
        header = candidates[-1]
        if (
            len(candidates) > 1
            and candidates[-2].line + 1 == header.line
            and not table.options.header
        ):
            raise table.create_error(
                header.line,
                f"it is a second row of names, since {header.cells[numeric[-1]]!r} is not a "
                f"number; pass --header to use it, {format_skip_option(header.line)} to use the "
                "line above, or --na-values if it is a row of missing values",
            )
        return header, header.cells[: table.width]
    titles = [record for record in above if record.line < rows[0].line]
    for record in titles[-1:]:
        for names in _get_alignments(table, record, rows):
            if _are_names(names, numeric, table):
                return record, names[: table.width]
    return None, []


def _get_alignments(table: DelimitedTable, record: Record, rows: list[Record]) -> list[list[str]]:
    """The names that a comment or a short line directly above the numbers may hold."""
    cells, width = record.cells, table.width
    if mark := ANY_MARK.match(record.text):  # As `numpy.savetxt` writes a header.
        if len(cells) == width + 1 and cells[0] == mark[1]:
            return [cells[1:]]
        return [[cells[0].removeprefix("#").strip() or cells[0], *cells[1:]]]
    if len(cells) != width - 1 or not all(cells):
        return []
    if not any(row.cells[width - 1] for row in rows):  # Only the rows end with a separator.
        return [[*cells, ""]]
    return [["", *cells]] if _has_row_names(table, record, rows) else []


def _has_row_names(table: DelimitedTable, record: Record, rows: list[Record]) -> bool:
    """R gives its row names no heading, so its header is one cell short. So may a title be."""
    first_cells = [row.cells[0] for row in rows if row.line > record.line]
    if table.options.header or record.text.startswith(('"', " ")):
        return True
    if any(map(is_text, first_cells)):
        return record.line + 1 >= rows[0].line
    is_repeated = len({*first_cells}) < len(first_cells)
    if is_repeated or not all(map(str.isdecimal, first_cells)) or record.line + 1 < rows[0].line:
        return False
    if is_counter(first_cells) and len(first_cells) > table.width:
        return True
    raise table.create_error(
        record.line,
        "it may be a header without a name for the first column (--header), or a title "
        "(--no-header); for one column with decimal commas, pass --separator ';'",
    )


def _is_header_of_numbers(
    table: DelimitedTable, rows: list[Record], numeric: list[int], is_matrix: bool
) -> bool:
    """A first row with numbers is a header if it heads an index. If it may be one, this raises."""
    first, others = rows[0], rows[1:_MAX_COMPARED_ROWS]
    if not others or first.line in table.options.keep_lines:
        return False
    if IDENTIFIER_HEADING.fullmatch(first.cells[0]) or _is_index_header(first, others, table.width):
        return True
    cells = [first.cells[j] for j in numeric]
    texts = [
        cell
        for cell in cells
        if not is_number(cell) and (is_quantity(cell) or is_text(cell, table.options.na_values))
    ]
    if texts:
        reason = f"{texts[0]!r} is either a name or a damaged number"
    elif not first.cells[0] or _could_be_names(first, others, numeric, table.width, is_matrix):
        reason = "these numbers could be names"
    else:
        return False
    raise table.create_error(first.line, f"{reason}; pass --header or --no-header")


def _is_index_header(first: Record, others: list[Record], width: int) -> bool:
    """pandas leaves the heading of its index empty, and may number or date the other columns."""
    index, headings = [row.cells[0] for row in others], first.cells[1:width]
    if first.cells[0] or not all(headings):
        return False
    is_numbered = is_counter(headings) and (len(headings) > 1 or headings == ["0"])
    return is_numbered or headings == index or (is_counter(index) and index[0] == "0")


def _could_be_names(
    first: Record, others: list[Record], numeric: list[int], width: int, is_matrix: bool
) -> bool:
    """Whether the first row has a pattern that no other row has, such as years or equal steps."""
    has_own_label = any(
        is_text(first.cells[j]) and all(row.cells[j] != first.cells[j] for row in others)
        for j in set(range(width)).difference(numeric)
    )
    patterns = _find_patterns([first.cells[j] for j in numeric])
    if has_own_label and "whole numbers" in patterns:
        return True
    if len(numeric) < 2 or (is_matrix and len(others) + 1 == len(numeric)):
        return False
    if is_matrix or (len(numeric) < 3 and not has_own_label):
        patterns &= {"years", "positions"}
    for row in others:
        if not patterns:
            break
        patterns -= _find_patterns([row.cells[j] for j in numeric])
    return bool(patterns)


def _find_patterns(cells: list[str]) -> set[str]:
    try:
        numbers = np.array([float(cell.replace(",", ".")) for cell in cells])
    except ValueError:
        return set()
    with np.errstate(all="ignore"):
        steps = np.diff(numbers)
        is_sorted = (steps > 0).all() or (steps < 0).all()
        are_whole = all(cell.removeprefix("-").isdecimal() for cell in cells)
        conditions = {
            "whole numbers": are_whole and len({*cells}) == len(cells),
            "positions": are_whole and (numbers == np.arange(len(cells))).all(),
            "years": are_whole and is_sorted and all(number in _YEARS for number in numbers),
            "equal steps": is_sorted and len(steps) > 1 and np.allclose(steps, steps[0], atol=0),
            "sorted": is_sorted and len(cells) >= _MIN_SORTED_COUNT,
        }
    return {pattern for pattern, holds in conditions.items() if holds}
