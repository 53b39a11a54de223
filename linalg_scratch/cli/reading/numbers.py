"""What a cell holds: a number in either decimal convention, a missing value, or text."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np
lazy import polars as pl

from ...inputs import Array

_GROUP_SPACES = " \xa0\u202f'’"
_EXPONENT = "([eE][-+−]?[0-9]+|D[-+][0-9]+)?"
NUMBER_PATTERNS = {
    decimal: rf"^[-+−]?(([0-9]+|[1-9][0-9]{{0,2}}([{group}{_GROUP_SPACES}][0-9]{{3}})+)"
    rf"([{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}$"
    for decimal, group in (".,", ",.")
}
"""The numbers with each decimal mark. The other mark may group thousands."""
NUMBER_PATTERN = "|".join(NUMBER_PATTERNS.values())
MISSING_PATTERN = r"(?i)^(n/?a|n\.a\.|nan|null|none|<na>|#n/a|[-–—?]|--|\.{0,2})$"

_DIGITS = r"[-+−]?[0-9.,]*[0-9][0-9.,]*([eE][-+]?[0-9]+)?"
_DECORATED_NUMBERS = (
    rf"[-+−(]?\s?[$€£¥]\s?{_DIGITS}\)?",  # $5
    rf"{_DIGITS}\s?[%$€£¥;]+",  # 45%
    rf"[<>≤≥] ?{_DIGITS}",  # <0.1
    rf"[(\[]+{_DIGITS}\)?|{_DIGITS}(\]+;?| +#.*)",  # (12), or part of a printed array
    r"[-+−]?[0-9]+[.,][0-9]*\s?[a-zA-Zµ°/²]{1,5}",  # 5.5 kg
    r"[-+]?(?i:inf(inity)?)",
)
QUANTITY_PATTERN = f"{NUMBER_PATTERN}|^({'|'.join(_DECORATED_NUMBERS)})$"
"""A number, or one with a unit or a sign that keeps it from being used, such as 45% or <0.1."""

_NUMBER, _QUANTITY, _MISSING = map(re.compile, (NUMBER_PATTERN, QUANTITY_PATTERN, MISSING_PATTERN))


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return _NUMBER.match(cell) is not None


def is_quantity(cell: str) -> bool:
    """Whether the cell matches `QUANTITY_PATTERN`."""
    return _QUANTITY.match(cell) is not None


def is_text(cell: str, na_values: Collection[str] = ()) -> bool:
    """Whether the cell is neither a quantity nor missing."""
    return not (is_quantity(cell) or _MISSING.match(cell) or cell in na_values)


def mark_missing(cells: pl.Series, na_values: Collection[str]) -> pl.Series:
    """Whether each cell is empty, a usual mark of a missing value, or one of `na_values`."""
    return cells.str.contains(MISSING_PATTERN) | cells.is_in([*na_values, ""])


def parse_numbers(cells: pl.Series, decimal: str | None) -> Array:
    """The cells as floats, with NaN for each that is not a number.

    Without a `decimal` mark, a comma could have either meaning, and is not accepted.
    """
    values = cells.cast(pl.Float64, strict=False)
    needs_rewriting = values.is_null()
    if decimal == ",":
        needs_rewriting |= cells.str.contains(".", literal=True)
    indices = needs_rewriting.arg_true()
    unusual = cells[indices]
    is_valid = unusual.str.contains(NUMBER_PATTERNS[decimal or "."])
    if decimal is None:
        is_valid &= ~unusual.str.contains(",", literal=True)
    replacements = {
        **dict.fromkeys(".," + _GROUP_SPACES, ""),
        decimal or ".": ".",
        "−": "-",
        "D": "e",
    }
    rewritten = unusual.set(~is_valid, None).str.replace_many(replacements)
    return values.scatter(indices, rewritten.cast(pl.Float64)).to_numpy(writable=True)


def parse_missing_codes(na_values: Collection[str]) -> list[float]:
    """Those of `na_values` that are numbers, such as -999. They match in any notation."""
    codes = []
    for value in na_values:
        with suppress(ValueError):
            codes.append(float(value))
    return [code for code in codes if np.isfinite(code)]
