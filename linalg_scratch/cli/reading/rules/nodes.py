"""Links and nodes of a text file that may be something else: a header, a count or a comment."""

import re

lazy import polars as pl

from ..delimited import DelimitedTable
from .lines import format_skip_option

_MAX_ODD_NODES = 2  # One line that is no link adds this many.
_MIN_LINKS_BELOW_HEADER = 2
_COUNT_NOTE = re.compile(r"(?i)\(?\d+ (edge|link|row|line|node)s\)?")


def require_no_header_link(
    table: DelimitedTable, line: int, endpoints: pl.DataFrame, nodes: pl.Series
) -> None:
    """A first link is ambiguous if it could count the nodes and links, or its names never recur."""
    cells = next(record.cells for record in table.head if record.line >= line)
    counts = re.fullmatch(r"(\d{1,9})( \1)? (\d+)", " ".join(cells).strip())
    if counts and int(counts[1]) >= max(len(nodes) - 2, 2) and int(counts[3]) == len(endpoints) - 1:
        raise table.create_error(
            line, "it may be a link, or count the nodes and links; pass --no-header or --header"
        )
    first, others = endpoints.row(0), endpoints[1:]
    if len(others) >= _MIN_LINKS_BELOW_HEADER and not any(map(str.isdecimal, first)):
        if not any((column == name).any() for column in others for name in first):
            raise table.create_error(
                line,
                "its names occur in no other link, so it may be a header; pass --header or "
                "--no-header",
            )


def require_uniform_names(
    table: DelimitedTable, last_line: int, last_link: tuple[str, ...], nodes: pl.Series
) -> None:
    """`30.0` beside `30`, `#a` beside `a`, a name among numbers, and `6 edges` are ambiguous."""
    is_whole, values = nodes.str.contains("^-?[0-9]+$"), nodes.cast(pl.Float64, strict=False)
    others = nodes.filter(~is_whole)
    if not len(others) <= _MAX_ODD_NODES < len(nodes) - len(others):
        others = nodes.filter(
            ~is_whole & values.is_in(values.filter(is_whole).implode()).fill_null(False)
        )
    for name in others[:1]:
        raise ValueError(
            f"{table.name}: {name[:80]!r} is not written like the other nodes; correct it, or "
            "pass --any-names"
        )
    if _COUNT_NOTE.fullmatch(" ".join(last_link)):
        raise table.create_error(
            last_line,
            f"it may be a link or a count; pass --any-names or {format_skip_option(last_line)}",
        )
    unmarked = nodes.filter(nodes.str.starts_with("#")).str.slice(1)
    for name in (
        nodes.filter(nodes.is_in(unmarked.implode()))[:1] if table.options.comments is None else ()
    ):
        raise ValueError(
            f"{table.name}: '#{name[:80]}' may be a node or begin a comment; pass "
            "--no-comments or --comments"
        )
