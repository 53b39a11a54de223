"""What an edge list declares in its comments, and whether it has a header."""

import re
from typing import NamedTuple

from ..delimited import DelimitedTable, Record
from ..numbers import is_number
from ..options import GraphOptions
from .columns import is_counter
from .lines import ANY_MARK, is_comment, is_empty, is_full
from .roles import SOURCE_HEADING, TARGET_HEADING

_DECLARATION = re.compile(r"(?im)^[%#] *(?:undirected graph|(?:a?sym|bip)\b.*)")
_TIME_HEADING = re.compile(r"(?i)time(stamp)?|date|year")  # Such a column holds no weights.
_DECLARATION_SIZE = 500


class EdgeLayout(NamedTuple):
    """`names` has a heading for each column, or is empty."""

    header: Record | None
    names: list[str]
    first_line: int


def apply_declarations(content: bytes, options: GraphOptions) -> tuple[GraphOptions, bool]:
    """The options with what SNAP's or KONECT's comments add, and whether the graph is bipartite."""
    declarations = " ".join(
        _DECLARATION.findall(content[:_DECLARATION_SIZE].decode(errors="ignore"))
    )
    if "unweighted" in declarations and options.weight is None:  # A time may follow the target.
        options = options._replace(weighted=False)
    if options.undirected is None and re.search(r"(?i)undirected|\bsym|\bbip", declarations):
        options = options._replace(undirected=True)
    return options, "bip" in declarations


def find_edge_layout(table: DelimitedTable) -> EdgeLayout:
    """The header is the first line after the titles, or the comment above it, if a rule says so."""
    records = [record for record in table.head if not is_empty(record)]
    first = next((record for record in records if not _is_title(table, record)), None)
    if first is None:
        raise ValueError(f"{table.name} has no links; a line should hold a source and a target")
    if table.options.header is False:
        return EdgeLayout(None, [], first.line)
    above = [record for record in records if record.line < first.line]
    below = [
        r.cells
        for r in records
        if r.line > first.line and not ANY_MARK.match(r.text) and is_full(r, table.width)
    ]
    for record in [*above[-1:], first]:
        names = _get_names(record, table.width)
        if len(names) == table.width and _has_endpoint_headings(names, below):
            return EdgeLayout(record, names, max(first.line, record.line + 1))
    names = _get_names(first, table.width)
    if above and len(commented_names := _get_names(above[-1], table.width)) == table.width:
        is_timed = table.width > 2 and _TIME_HEADING.fullmatch(commented_names[-1])
        if is_timed or (table.options.header and all(map(is_number, first.cells))):
            return EdgeLayout(above[-1], commented_names, first.line)
    if table.options.header or _is_header(table, first, names, below):
        is_count = len(first.cells) < table.width and is_number(first.cells[0])
        return EdgeLayout(first, [] if is_count else names, first.line + 1)
    return EdgeLayout(None, [], first.line)


def _is_title(table: DelimitedTable, record: Record) -> bool:
    """A title is a comment, or has no number and either one cell or too many."""
    if is_comment(record, table, needs_number=False):
        return True
    filled_count = sum(map(bool, record.cells))
    has_wrong_width = filled_count < 2 or filled_count > table.width
    return has_wrong_width and not any(map(is_number, record.cells[:1] + record.cells[-1:]))


def _get_names(record: Record, width: int) -> list[str]:
    """The cells without a comment's mark. R gives its row names no heading."""
    cells = record.cells
    if mark := ANY_MARK.match(record.text):
        cells = (
            cells[1:]
            if cells[0] == mark[1] and len(cells) > width
            else [cells[0].removeprefix(mark[1]).strip(), *cells[1:]]
        )
    elif len(cells) == width - 1 > 1:
        cells = ["", *cells]
    return cells[:width] if not any(cells[width:]) else cells


def _has_endpoint_headings(names: list[str], below: list[list[str]]) -> bool:
    """A header may name the source and the target, in words that are no nodes themselves."""
    headings = [
        next(filter(role.fullmatch, names), None) for role in (SOURCE_HEADING, TARGET_HEADING)
    ]
    is_node = (heading in cells and cells != names for heading in headings for cells in below)
    return all(headings) and not any(is_node)


def _is_header(
    table: DelimitedTable, first: Record, names: list[str], below: list[list[str]]
) -> bool:
    """Text above a column of numbers is a header. So is pandas' `0,1` above text or an index."""
    if not below or len(names) != table.width:
        return False
    is_numeric = [all(is_number(cells[j]) for cells in below) for j in range(table.width)]
    if not any(map(is_number, names)):
        return any(name and numeric for name, numeric in zip(names, is_numeric, strict=True)) or (
            is_numeric[0] and not names[0]
        )
    has_index = not names[0]
    numbers = names[has_index:]
    if numbers[0] != "0" or not is_counter(numbers) or len(first.cells) < table.width:
        return False
    if has_index or not any(is_number(cells[0]) for cells in below):
        return True
    if first.line == 1 and table.separator != " ":
        raise table.create_error(
            1, "it may be a link, or pandas' column numbers; pass --no-header or --header"
        )
    return False
