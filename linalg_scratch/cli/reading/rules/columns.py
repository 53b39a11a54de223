"""Which columns of a table hold data, and which only label its rows."""

import re
from collections.abc import Collection, Iterable

import numpy as np
lazy import polars as pl

from ....frames import UNNAMED_INDEX
from ....inputs import Array
from ..numbers import QUANTITY_PATTERN, is_quantity, is_text, mark_missing

IDENTIFIER_HEADING = re.compile(
    rf"(?i:id|.*[ _.]id|unnamed: 0(\.\d)?|{UNNAMED_INDEX.pattern})|.*[a-z]I[Dd]"
)
_COUNTER_HEADING = re.compile(
    r"(?i)#|index|idx|row|n[or]\.?|obs|case|number|sample|subject|rownames"
)
_KEY_HEADING = re.compile(
    r"(?i).*id|(.*[ _.])?(id|code|key|zip|index|date|timestamp)([ _.].*)?|.*code"
)
_WHOLE_NUMBER = re.compile(r"[0-9]+(\.0*)?")
_MIN_SEQUENCE_LENGTH, _MAX_SEQUENCE_LENGTH = 4, 1000
_DATE_SERIALS = 20_000, 60_000  # A spreadsheet's numbers for the years 1954 to 2064.


def is_numeric_column(cells: Iterable[str], na_values: Collection[str]) -> bool:
    """A column holds numbers unless most of its distinct cells are text. An empty one does not."""
    distinct_cells = set(cells)
    others = [cell for cell in distinct_cells if not is_quantity(cell)]
    text_count = sum(is_text(cell, na_values) for cell in others)
    return len(distinct_cells) - len(others) >= max(text_count, 1)


def require_mostly_text(
    cells: pl.Series, name: str, na_values: Collection[str], file_name: str
) -> None:
    """A column that began as a label must still be one by the same rule, in the whole file."""
    distinct_cells = cells.unique()
    number_count = distinct_cells.str.contains(QUANTITY_PATTERN).sum()
    if number_count and 2 * number_count >= (~mark_missing(distinct_cells, na_values)).sum():
        reason = "begins without numbers, but has them further down"
        raise create_column_error(file_name, name, reason)


def is_counter(cells: Iterable[str]) -> bool:
    """Whether whole numbers go up by 1 from row to row."""
    numbers = [float(cell) if _WHOLE_NUMBER.fullmatch(cell) else np.nan for cell in cells]
    return bool(np.isfinite(numbers).all() and (np.diff(numbers) == 1).all())


def is_identifier(heading: str, cells: Collection[str]) -> bool:
    """Whole numbers under `id` or `…_id` are labels, and so is a counter under `row` or `no`."""
    if IDENTIFIER_HEADING.fullmatch(heading):
        return all(_WHOLE_NUMBER.fullmatch(cell) for cell in cells if is_quantity(cell))
    return bool(_COUNTER_HEADING.fullmatch(heading)) and is_counter(cells)


def require_no_axis(values: Array, names: list[str], file_name: str) -> None:
    """Whole numbers in equal steps, ascending dates, or under a heading like `zip`, are ambiguous.

    A heading of one lowercase letter, such as x, names a variable.
    """
    first_rows = values[:_MAX_SEQUENCE_LENGTH]
    if len(first_rows) < _MIN_SEQUENCE_LENGTH:
        return
    for j in np.flatnonzero((np.rint(first_rows) == first_rows).all(axis=0)):
        name, column = names[j], first_rows[:, j]
        steps = np.diff(column)
        is_date = (steps > 0).all() and _DATE_SERIALS[0] < column[0] < column[-1] < _DATE_SERIALS[1]
        has_equal_steps = steps[0] != 0 and (steps == steps[0]).all()
        if is_date or (has_equal_steps and not re.fullmatch("[a-z]", name)):
            raise create_column_error(
                file_name, name, "may be data, or may number or date the rows"
            )
        if _KEY_HEADING.fullmatch(name):
            raise create_column_error(file_name, name, "may be data, or may identify the rows")


def create_column_error(file_name: str, name: str, reason: str) -> ValueError:
    """The error for a column that could be a label or data."""
    return ValueError(
        f"{file_name}: column {name!r} {reason}; --exclude it, or name it in --columns"
    )
