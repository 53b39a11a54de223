"""Collecting the rows of a text table, block by block, with their numbers parsed."""

import numpy as np
lazy import polars as pl

from ...inputs import Array
from ...text import counted
from .delimited import Block, DelimitedTable, Record
from .numbers import mark_missing, parse_missing_codes, parse_numbers
from .rules import lines, summaries
from .rules.dialect import choose_decimal_mark
from .rules.header import Layout
from .table import describe_missing_value


class RowReader:
    """`used` has the data columns' names by index."""

    def __init__(
        self, source: DelimitedTable, layout: Layout, used: dict[int, str], label_columns: list[int]
    ) -> None:
        self._label_columns = label_columns
        self._source, self._layout, self._used, self._options = source, layout, used, source.options
        cells = (row.cells[j] for row in layout.rows for j in used)
        self._decimal = self._options.decimal or choose_decimal_mark(
            cells, source.separator, source.name
        )
        self._missing_codes = parse_missing_codes(self._options.na_values)
        head_size = sum(len(record.text) for record in source.head)
        estimated_row_count = len(source.head) * len(source.content) // head_size
        self._values, self._row_count = np.empty((2 * estimated_row_count, len(used))), 0
        self._last_rows: list[Record] = []  # They are held back, since they may be a summary.
        self._label_blocks: list[list[pl.Series]] = []
        self._notes: list[Record] = []
        self.dropped_count = 0

    def read_rows(self, is_matrix: bool) -> tuple[Array, list[pl.Series]]:
        """The numbers, and the cells of the label columns."""
        source = self._source
        summaries.require_no_metadata_row(source, self._layout.rows)
        for block in source.read_blocks(self._accept_frame, self._used, self._decimal):
            rows = self._last_rows + self._select_rows(block)
            self._append_rows(rows[: -summaries.MAX_SUMMARY_ROWS])
            self._last_rows = rows[-summaries.MAX_SUMMARY_ROWS :]
        self._append_last_rows(is_matrix)
        values = self._values[: self._row_count]
        labels = [pl.concat(parts) for parts in zip(*self._label_blocks, strict=True)]
        if not self._options.na_values:
            summaries.require_no_missing_code(source, self._notes, values)
        if self._options.drop_missing:
            is_complete = ~np.isnan(values).any(axis=1)
            self.dropped_count = len(values) - int(is_complete.sum())
            if self.dropped_count:
                values, labels = (
                    values[is_complete],
                    [cells.filter(is_complete) for cells in labels],
                )
        if not len(values):
            raise ValueError(f"{source.name} has no complete row; --exclude its emptiest columns")
        return values, labels

    def _append_rows(self, rows: list[Record]) -> None:
        labels = [
            pl.Series([row.cells[j] for row in rows], dtype=pl.String) for j in self._label_columns
        ]
        self._append_block(self._parse_rows(rows), labels)

    def _append_block(self, values: Array, labels: list[pl.Series]) -> None:
        """Rows of `_values` that are never written take no memory."""
        start, self._row_count = self._row_count, self._row_count + len(values)
        if self._row_count > len(self._values):
            previous, self._values = self._values, np.empty((2 * self._row_count, len(self._used)))
            self._values[:start] = previous[:start]
        self._values[start : self._row_count] = values
        self._label_blocks.append(labels)

    def _accept_frame(self, frame: pl.DataFrame, first_line: int) -> bool:
        """Append a frame, unless it has a cell to report or a row that could be empty or a note."""
        if not lines.has_plain_first_cells(frame, self._layout.header):
            return False
        labels = [frame[:, j] for j in self._label_columns]
        if any(
            summaries.has_summary_label(cells[-summaries.MAX_SUMMARY_ROWS :]) for cells in labels
        ):
            return False
        values = frame[[*map(str, self._used)]].to_numpy(writable=True)
        self._erase_missing_codes(values)
        if not np.isfinite(values).all():
            has_invalid_row = np.isinf(values).any() or np.isnan(values).all(axis=1).any()
            if has_invalid_row or not self._options.drop_missing:
                return False
        if self._last_rows:
            self._append_rows(self._last_rows)
            self._last_rows = []
        self._append_block(values, labels)
        return True

    def _erase_missing_codes(self, values: Array) -> None:
        for code in self._missing_codes:
            values[values == code] = np.nan

    def _select_rows(self, block: Block) -> list[Record]:
        source, layout = self._source, self._layout

        def is_skipped(record: Record, follows_gap: bool) -> bool:
            is_comment = lines.is_comment(record, source, needs_number=True)
            return is_comment or lines.is_note(record, source.width, follows_gap)

        previous_count = len(source.skipped_lines)
        rows = lines.select_rows(
            source, block.records, layout.first_line, layout.header, is_skipped
        )
        skipped_lines = {*source.skipped_lines[previous_count:]}
        notes = [record for record in block.records if record.line in skipped_lines]
        for note in notes:
            if layout.header is None or note.line > layout.header.line:
                lines.require_no_commented_row(note, source)
        self._notes += notes
        for row in rows:
            require_full(source, row)
        return rows

    def _append_last_rows(self, is_matrix: bool) -> None:
        """Append the rows that were held back, apart from a total."""
        source, rows, keep_lines = self._source, self._last_rows, self._options.keep_lines
        for row in rows:
            is_checked = row.line not in keep_lines
            if is_checked and row is rows[-1]:
                above = self._values[: self._row_count]
                if summaries.is_total(row, [*self._used], above, self._decimal):
                    source.skipped_lines.append(row.line)
                    return
            if is_checked and summaries.has_summary_label(row.cells):
                reason = "its label suggests a total or a statistic"
                raise summaries.create_row_error(source, row, reason)
            self._append_rows([row])
        if rows and rows[-1].line not in keep_lines and not is_matrix:
            summaries.require_no_bare_sum(source, rows[-1], self._values[: self._row_count])

    def _parse_rows(self, rows: list[Record]) -> Array:
        """The numbers of these rows. A missing cell raises, or with `--drop-missing` is NaN."""
        columns, options = [*self._used], self._options
        cells = pl.Series([row.cells[j] for row in rows for j in columns], dtype=pl.String)
        values = parse_numbers(cells, self._decimal)
        is_invalid = ~np.isfinite(values)
        is_invalid[is_invalid] = ~mark_missing(
            cells.filter(is_invalid), options.na_values
        ).to_numpy()
        self._erase_missing_codes(values)
        is_reported = is_invalid if options.drop_missing else ~np.isfinite(values)
        for index in np.flatnonzero(is_reported)[:1].tolist():
            line, name = rows[index // len(columns)].line, self._used[columns[index % len(columns)]]
            message = describe_missing_value(options.drop_missing)
            if is_invalid[index]:
                message = _describe_invalid_cell(cells[index], line)
            raise ValueError(f"{self._source.name}, line {line}, column {name!r}: {message}")
        return values.reshape(len(rows), len(columns))


def _describe_invalid_cell(cell: str, line: int) -> str:
    if lines.ANY_MARK.match(cell):
        remedy = "--comments if it begins a comment, or --na-values if it is a missing value"
    elif "," in cell or cell.count(".") > 1:
        remedy = "--decimal or --separator if it is misread"
    else:
        remedy = f"--na-values if it is a missing value, {lines.format_skip_option(line)}"
    return (
        f"{cell[:80]!r} is not a finite number; correct it, pass {remedy}, or --exclude the column"
    )


def require_full(source: DelimitedTable, row: Record) -> None:
    if not lines.is_full(row, source.width):
        raise source.create_error(
            row.line,
            f"{counted(len(row.cells), 'cell')}, where other rows have {source.width}; correct it, "
            f"or pass {lines.format_skip_option(row.line)} or --separator",
        )
