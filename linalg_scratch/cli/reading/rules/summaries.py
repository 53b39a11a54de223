"""Rows and notes that describe a table's data: totals, metadata and codes for missing values."""

import re
from collections.abc import Iterable

import numpy as np
lazy import polars as pl

from ....inputs import Array
from ..delimited import DelimitedTable, Record
from ..numbers import parse_numbers
from .lines import format_skip_option, has_caption

MAX_SUMMARY_ROWS = 3
_TOTAL_LABEL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|somme):?")
_SUMMARY_LABEL = re.compile(rf"{_TOTAL_LABEL.pattern}|(mean|average|avg|median|sd|std):?")
_MISSING_CODE = re.compile(r"(?<![\w.,])(-[0-9]+([.,][0-9]+)?|999+([.,]9+)?)(?![\w-])")
_MIN_ROWS_ABOVE_BARE_SUM = 4


def has_summary_label(cells: Iterable[str]) -> bool:
    """Whether a cell says that its row is a total or a statistic."""
    return any(map(_SUMMARY_LABEL.fullmatch, cells))


def is_total(row: Record, columns: list[int], above: Array, decimal: str | None) -> bool:
    """A last row is a total if it is so labelled and equals the sums to its printed digits."""
    is_labelled = any(_TOTAL_LABEL.fullmatch(cell) for cell in row.cells) or row.cells[0] == "All"
    return is_labelled and len(above) > 1 and _equals_sums(row, columns, above, decimal)


def _equals_sums(row: Record, columns: list[int], above: Array, decimal: str | None) -> bool:
    cells = [row.cells[j] for j in columns]
    values = parse_numbers(pl.Series(cells), decimal)
    half_units = np.array([_compute_last_digit_unit(cell, decimal or ".") / 2 for cell in cells])
    with np.errstate(all="ignore"):
        sums = above.sum(axis=0, where=~np.isnan(above))
        is_equal = abs(values - sums) <= half_units + 1e-12 * abs(sums)
    is_present = ~np.isnan(values)
    return bool(is_equal[is_present].all() and values[is_present].any())


def _compute_last_digit_unit(cell: str, decimal: str) -> float:
    """The value of 1 in a number's last printed digit: 0.1 for 2.5, and 100 for 2.5e3."""
    fraction = re.search(rf"[{decimal}](\d*)", cell)
    exponent = re.search(r"\d[.,]?[eED]([-+]?\d{1,4})$", cell.replace("−", "-"))
    digit_count = len(fraction[1]) if fraction else 0
    return float(f"1e{(int(exponent[1]) if exponent else 0) - digit_count}")


def require_no_bare_sum(table: DelimitedTable, row: Record, values: Array) -> None:
    """A last row without a label is ambiguous if it equals the sums of several columns."""
    last, above = values[-1], values[:-1]
    if len(above) < _MIN_ROWS_ABOVE_BARE_SUM or len(last) < 2 or not last.all():
        return
    with np.errstate(all="ignore"):
        is_first_sum = np.isclose(last[0], above[:, 0].sum(), rtol=1e-9, atol=0)
        if is_first_sum and np.allclose(last, above.sum(axis=0), rtol=1e-9, atol=0):
            raise create_row_error(table, row, "it equals the sums of the rows above")


def require_no_metadata_row(table: DelimitedTable, rows: list[Record]) -> None:
    """A first row whose label ends with a colon is ambiguous, unless the next one's does too."""
    is_captioned = [has_caption(row) and row.cells[0].endswith(":") for row in rows[:2]]
    if is_captioned == [True, False] and rows[0].line not in table.options.keep_lines:
        raise create_row_error(table, rows[0], f"{rows[0].cells[0]!r} may begin a row of metadata")


def require_no_missing_code(table: DelimitedTable, notes: list[Record], values: Array) -> None:
    """A negative number or a run of nines is ambiguous if a note names it and a cell holds it."""
    for note in notes:
        for match in (
            _MISSING_CODE.finditer(note.text) if re.search(r"[^\W\d]{3}", note.text) else ()
        ):
            code = match[0].replace(",", ".")
            if (values == float(code)).any():
                raise table.create_error(
                    note.line,
                    f"it names {match[0]}, which cells of the table hold; if those are missing, "
                    f"pass --na-values={code}, and otherwise --na-values=NA",
                )


def create_row_error(table: DelimitedTable, row: Record, reason: str) -> ValueError:
    """The error for a row that may or may not be data."""
    return table.create_error(
        row.line,
        f"{reason}; pass {format_skip_option(row.line)} to skip it, or --keep-lines "
        f"{row.line}-{row.line} if it is data",
    )
