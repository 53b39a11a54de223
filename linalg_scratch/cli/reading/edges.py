"""An edge list in text: on each line a source, a target and perhaps a weight."""

import re
from unicodedata import normalize

import numpy as np
lazy import polars as pl

from ...inputs import Array
from .columns import deduplicate_names
from .delimited import DelimitedTable, Record
from .graph import Graph, build_graph, find_invalid_weight
from .numbers import parse_missing_codes, parse_numbers
from .options import GraphOptions, ReadOptions
from .rules import lines, nodes
from .rules.dialect import choose_decimal_mark
from .rules.edge_header import EdgeLayout, apply_declarations, find_edge_layout
from .rules.roles import find_roles
from .text import TextFile

_NETWORKX_ATTRIBUTES = re.compile(rb"(?m)([ \t,;|])\{('.*)?\}$")
_NETWORKX_WEIGHT = re.compile(rb"'weight': (?:np\.\w+\()?([^,})]+)")
_DECIMAL_SAMPLE_LENGTH = 1000


def read_edge_list(file: TextFile, read_options: ReadOptions, options: GraphOptions) -> Graph:
    """The graph. The user's options come first, and then what the file declares."""
    options, is_bipartite = apply_declarations(file.content, options)
    table = DelimitedTable(
        file._replace(content=_normalize_notation(file.content)), read_options, has_numbers=False
    )
    layout = find_edge_layout(table)
    cells, line_numbers = _read_cells(table, layout)
    links = _name_columns(cells, layout.names)
    roles = find_roles(links, bool(layout.names), options, file.name)
    is_incomplete = links[roles.source].is_in(["", *read_options.na_values]) | links[
        roles.target
    ].is_in(["", *read_options.na_values])
    for index in is_incomplete.arg_true()[:1]:
        raise _create_incomplete_error(table, int(line_numbers[index]))
    if is_bipartite:  # Each side numbers its nodes from 1.
        links = links.with_columns(
            ("left " + links[roles.source]).alias(roles.source),
            ("right " + links[roles.target]).alias(roles.target),
        )
    weights = (
        None if roles.weight is None else _parse_weights(links[roles.weight], line_numbers, table)
    )
    graph = build_graph(links, roles, weights, options)

    endpoints, names = links[[roles.source, roles.target]], pl.Series(graph.names)
    if (
        read_options.header is None
        and layout.header is None
        and layout.first_line not in read_options.keep_lines
    ):
        nodes.require_no_header_link(table, layout.first_line, endpoints, names)
    if not options.any_names:
        nodes.require_uniform_names(table, int(line_numbers[-1]), endpoints.row(-1), names)
    graph.report["skipped_lines"] = sorted({*table.skipped_lines})
    if file.encoding:
        graph.report["encoding"] = file.encoding
    return graph._replace(header=[*filter(None, layout.names)])


def _normalize_notation(content: bytes) -> bytes:
    """Keep only the weight of NetworkX's attributes, drop arrows, and spell each accent one way."""

    def extract_weight(attributes: re.Match[bytes]) -> bytes:
        weight = _NETWORKX_WEIGHT.search(attributes[0])
        return attributes[1] + (weight[1] if weight else b"1") if has_weights else b""

    if b"}" in content:
        has_weights = b"'weight': " in content
        content = _NETWORKX_ATTRIBUTES.sub(extract_weight, content)
    if not content.isascii():
        content = normalize("NFC", content.decode()).encode()
    return content.replace(b" -> ", b" ") if b">" in content else content


def _read_cells(table: DelimitedTable, layout: EdgeLayout) -> tuple[pl.DataFrame, Array]:
    """The cells of all links, and the line of each. A link may lack its last cells."""
    frames, line_numbers, width = list[pl.DataFrame](), list[Array](), table.width
    schema = dict.fromkeys(map(str, range(width)), pl.String)

    def accept_frame(frame: pl.DataFrame, first_line: int) -> bool:
        if is_plain := lines.has_plain_first_cells(frame, layout.header):
            frames.append(frame)
            line_numbers.append(np.arange(first_line, first_line + len(frame), dtype=np.uint32))
        return is_plain

    def is_skipped(record: Record, follows_gap: bool) -> bool:
        if lines.is_comment(record, table, needs_number=False):
            return True
        is_link = 2 <= sum(map(bool, record.cells)) <= width
        return (
            not is_link
            and (follows_gap or lines.has_caption(record))
            and lines.is_note(record, width, follows_gap)
        )

    for block in table.read_blocks(accept_frame):
        rows = lines.select_rows(table, block.records, layout.first_line, layout.header, is_skipped)
        if block.is_last and len(rows) > 1 and _is_closing_note(table, rows[-1], rows[-2]):
            table.skipped_lines.append(rows.pop().line)
        for row in rows:
            if any(row.cells[width:]):
                raise _create_incomplete_error(table, row.line)
        padded = [(row.cells + [""] * width)[:width] for row in rows]
        frames.append(pl.DataFrame(padded, schema, orient="row"))
        line_numbers.append(np.array([row.line for row in rows], np.uint32))
    if not any(map(len, frames)):
        raise ValueError(f"{table.name} has no links; a line should hold a source and a target")
    return pl.concat(frames), np.concatenate(line_numbers)


def _is_closing_note(table: DelimitedTable, last: Record, previous: Record) -> bool:
    """A last line such as `Source: a survey` is a note, even if it splits like a link."""
    is_kept = last.line in table.options.keep_lines
    return lines.has_caption(last) and not lines.has_caption(previous) and not is_kept


def _name_columns(cells: pl.DataFrame, headings: list[str]) -> pl.DataFrame:
    """The columns under their names, without empty ones that have none, and without an index."""
    has_index = len(headings) > 2 and not headings[0] and all(headings[1:3])
    named = zip(cells, headings or [""] * cells.width, strict=True)
    columns = [(column, heading) for column, heading in named if heading or (column != "").any()]
    if has_index and not columns[0][1]:
        del columns[0]
    if len(columns) < 2:
        columns = [(column, "") for column in cells]
    names = deduplicate_names([heading or f"x{j + 1}" for j, (_, heading) in enumerate(columns)])
    return pl.DataFrame(
        column.alias(name) for (column, _), name in zip(columns, names, strict=True)
    )


def _create_incomplete_error(table: DelimitedTable, line: int) -> ValueError:
    return table.create_error(
        line,
        f"expected a source and a target in {table.width} cells; correct it, or pass "
        f"{lines.format_skip_option(line)} or --separator",
    )


def _parse_weights(cells: pl.Series, line_numbers: Array, table: DelimitedTable) -> Array:
    sample = cells.filter(cells.str.contains("[.,]"))[:_DECIMAL_SAMPLE_LENGTH]
    weights = parse_numbers(
        cells, table.options.decimal or choose_decimal_mark(sample, table.separator, table.name)
    )
    weights[np.isin(weights, parse_missing_codes(table.options.na_values))] = np.nan
    if (index := find_invalid_weight(weights)) is not None:
        raise table.create_error(
            int(line_numbers[index]),
            f"the weight {cells[index][:80]!r} is not a number of 0 or more; correct it, or pass "
            "--unweighted",
        )
    return weights
