"""A table from text: its layout, its columns, and the rules that concern whole columns."""

import csv
import io

from .columns import deduplicate_names, resolve_columns, select_columns
from .delimited import DelimitedTable, Record
from .options import LineRanges, ReadOptions
from .rows import RowReader, require_full
from .rules import columns as column_rules
from .rules import lines, summaries
from .rules.header import Layout, find_layout
from .table import Table
from .text import TextFile


def read_text_table(file: TextFile, options: ReadOptions, *, is_matrix: bool = False) -> Table:
    """The table. In a matrix, a column such as 1, 2, 3 is data unless it has an `id` heading."""
    source = original = DelimitedTable(file, options, has_numbers=True)
    if options.transpose:
        source = _transpose_table(original)
    layout = find_layout(source, is_matrix)
    indices, padding_names = _name_columns(layout, source.width)
    names = [*indices]
    data_columns = _select_data_columns(layout)
    numeric_names = [name for name in names if indices[name] in data_columns]
    selection = select_columns(names, numeric_names, options, source.name)

    used = {indices[name]: name for name in selection.used}
    reader = RowReader(source, layout, used, [indices[name] for name in selection.labels])
    values, label_columns = reader.read_rows(is_matrix)
    labels = dict(zip(selection.labels, label_columns, strict=True))
    if not options.columns:
        if not is_matrix:
            column_rules.require_no_axis(values, selection.used, source.name)
        exempt = {*resolve_columns(options.exclude, names, source.name)}
        for name, cells in labels.items():
            if indices[name] not in layout.numeric_columns and name not in exempt:
                column_rules.require_mostly_text(cells, name, options.na_values, source.name)
    for name in padding_names:
        if name in labels and (labels[name] == "").all():
            names.remove(name)
            del labels[name]
    skipped_lines = sorted({*original.skipped_lines})
    unused = selection.unused
    if source is not original:  # Its lines are the file's columns.
        unused = unused + [f"column {line}" for line in source.skipped_lines]
    report = unused, reader.dropped_count, skipped_lines, file.encoding
    return Table(values, selection.used, names, bool(layout.names), labels, *report)


def _name_columns(layout: Layout, width: int) -> tuple[dict[str, int], list[str]]:
    """Each column's index by its name, and the names of the empty columns that have no heading.

    Those come last, so that they take no column's number.
    """
    headings = layout.names or [""] * width
    is_padding = [
        not (headings[j] or any(row.cells[j] for row in layout.rows)) for j in range(width)
    ]
    indices = sorted(range(width), key=is_padding.__getitem__)
    default_names = ["row" if layout.names else "x1", *(f"x{j + 1}" for j in range(1, width))]
    names = deduplicate_names([headings[j] or default_names[j] for j in indices])
    padding_names = [name for name, j in zip(names, indices, strict=True) if is_padding[j]]
    return dict(zip(names, indices, strict=True)), padding_names


def _select_data_columns(layout: Layout) -> set[int]:
    """The numeric columns, without leading ones that have no heading, and without identifiers."""
    if not any(layout.names):
        return {*layout.numeric_columns}
    index_count = next(j for j, name in enumerate(layout.names) if name)
    rows = (
        layout.rows[:-1]
        if layout.rows and summaries.has_summary_label(layout.rows[-1].cells)
        else layout.rows
    )
    return {
        j
        for j in layout.numeric_columns
        if j >= index_count
        and not column_rules.is_identifier(layout.names[j], [row.cells[j] for row in rows])
    }


def _transpose_table(source: DelimitedTable) -> DelimitedTable:
    """The file with its rows as columns. Comments and lines of one cell are skipped first."""

    def is_skipped(record: Record, follows_gap: bool) -> bool:
        lines.require_no_commented_row(record, source)
        is_comment = lines.is_comment(record, source, needs_number=True)
        return is_comment or not any(record.cells[1:])

    records = (record for block in source.read_blocks(lambda *_: False) for record in block.records)
    rows = lines.select_rows(source, records, 1, None, is_skipped)
    if not rows:
        raise ValueError(f"{source.name} has no row of several cells")
    if len(rows[0].cells) == source.width - 1:  # R gives its row names no heading.
        rows[0].cells.insert(0, "")
    for row in rows:
        require_full(source, row)
    separator = ";" if source.separator == ";" else ","  # The decimal rule depends on it.
    text = io.StringIO()
    columns = zip(*(row.cells[: source.width] for row in rows), strict=True)
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(columns)
    file = TextFile(f"{source.name}, transposed", text.getvalue().encode(), separator=separator)
    options = source.options._replace(
        comments=False, quotes=True, skip_lines=LineRanges(), keep_lines=LineRanges()
    )
    return DelimitedTable(file, options, has_numbers=True)
