"""The separator, the number of columns and the decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..numbers import NUMBER_PATTERNS, is_number

COMMENT_MARK = re.compile(r"\s*(#+|%+|//)(\s+|$)")
"""The start of a comment. Without the space, the line may be a row with a name such as #python."""

_SEPARATORS = "\t;|, "
_UNIT_SEPARATOR = "\x1f"  # For a table of one column, in which no usual character separates.
_MAX_SAMPLE_LINES, _MAX_SAMPLE_SIZE, _MAX_SAMPLE_CELLS = 200, 200_000, 200
_CLOSING_SEMICOLONS = re.compile(rb"(?m);[; \t]*+$")
_SEPARATING_COMMA = re.compile(r"(?<!\d),|,(?!\d)")  # It is not between digits.


class _Split(NamedTuple):
    """How one separator splits the sample. The counts are for the rows of the usual width."""

    separator: str
    width: int
    row_count: int
    splits_all_rows: bool
    digit_count: int


def has_closing_semicolons(head: bytes) -> bool:
    """Semicolons that only end the lines, as in MATLAB's `1 2;`, separate nothing."""
    is_frequent = 2 * len(_CLOSING_SEMICOLONS.findall(head)) > head.count(b"\n")
    return is_frequent and b";" not in remove_closing_semicolons(head)


def remove_closing_semicolons(content: bytes) -> bytes:
    """The content without the semicolons at the ends of its lines."""
    return _CLOSING_SEMICOLONS.sub(b"", content)


def choose_dialect(
    text: str, separator: str | None, has_quotes: bool, has_numbers: bool
) -> tuple[str, int]:
    """The separator, unless it is given, and the usual number of cells.

    The separator is one that splits every line alike, if there is one. Otherwise, or among several,
    it is the one that leaves the most digits in numbers.
    """
    lines = _sample_lines(text)
    splits = [
        _split_lines(lines, each, has_quotes, has_numbers) for each in separator or _SEPARATORS
    ]
    if separator:
        return separator, splits[0].width
    splits = [split for split in splits if split.width > 1]
    if not splits:
        return _UNIT_SEPARATOR, 1
    max_row_count = max(split.row_count for split in splits)
    splits = [split for split in splits if 2 * split.row_count >= max_row_count]
    # Names contain spaces, so spaces separate only if nothing else does, decimal commas aside.
    others = [split for split in splits if split.separator != " "]
    has_only_decimal_commas = not any(map(_SEPARATING_COMMA.search, lines))
    if others and not (has_only_decimal_commas and all(split.separator == "," for split in others)):
        splits = others
    best = max(splits, key=lambda split: (split.splits_all_rows, split.digit_count))
    return best.separator, best.width


def split_cells(
    lines: Iterable[str], separator: str, has_quotes: bool, *, strict: bool = False
) -> Iterator[list[str]]:
    """The cells of each record. A run of spaces after a separator counts for nothing."""
    quote = '"' if has_quotes else None
    return csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )


def _sample_lines(text: str) -> list[str]:
    all_lines = [line + "\n" for line in text.split("\n") if line.strip()]
    lines = [line for line in all_lines if not COMMENT_MARK.match(line)] or all_lines
    line_count = _MAX_SAMPLE_SIZE // max(map(len, lines), default=1)
    return lines[: min(max(line_count, 10), _MAX_SAMPLE_LINES)]


def _split_lines(lines: list[str], separator: str, has_quotes: bool, has_numbers: bool) -> _Split:
    """In a table of numbers, only the rows with a number decide the width."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip(" \n") + "\n" for line in lines]
    rows = [*split_cells(lines, separator, has_quotes)]
    digit_counts = [_count_digits(row[:_MAX_SAMPLE_CELLS]) for row in rows]
    numeric_rows = [row for row, count in zip(rows, digit_counts, strict=True) if count]
    deciding_rows = numeric_rows if has_numbers and numeric_rows else rows
    widths = Counter(map(len, deciding_rows))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    counts = [count for row, count in zip(rows, digit_counts, strict=True) if len(row) == width]
    splits_all_rows = len(counts) == len(rows) and (any(counts) or not has_numbers)
    return _Split(separator, width, len(counts), splits_all_rows, sum(counts))


def _count_digits(cells: list[str]) -> int:
    return sum(map(str.isdigit, "".join(cell for cell in cells if is_number(cell.strip()))))


def choose_decimal_mark(cells: Iterable[str], separator: str, file_name: str) -> str | None:
    """The mark of the first number that can be read in only one way, or None if no cell has a mark.

    If there is none, `1,234` raises. So does `1.234` between semicolons, where it often groups.
    """
    mark, ambiguous_cell = None, None
    for cell in cells:
        if "." not in cell and "," not in cell:
            continue
        marks = [mark for mark, pattern in NUMBER_PATTERNS.items() if re.match(pattern, cell)]
        if len(marks) == 1:
            return marks[0]
        if marks and ("," in cell or separator == ";"):
            ambiguous_cell = ambiguous_cell or cell
        elif marks:
            mark = "."
    if ambiguous_cell:
        raise ValueError(
            f"{file_name}: {ambiguous_cell!r} could have decimals or thousands; pass --decimal , "
            "or --decimal ."
        )
    return mark
