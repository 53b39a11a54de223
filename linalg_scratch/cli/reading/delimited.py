"""Text as records of cells. The `csv` module splits it, and Polars splits regular chunks."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from ..common import progress_bars
from .options import LineRanges, ReadOptions
from .rules.dialect import (
    COMMENT_MARK,
    choose_dialect,
    has_closing_semicolons,
    remove_closing_semicolons,
    split_cells,
)
from .text import TextFile

HEAD_SIZE, CHUNK_SIZE = 1 << 17, 1 << 23
_MIN_HEAD_ROWS, _TAIL_LINES = 12, 2
_SEPARATOR_HINT = re.compile(rb'"?sep=(.)"?[\t,;]*(?=\n)')  # Excel reads and writes it.
_READER_THREADS = 2  # They parse ahead while the caller stores a frame.
_MAX_CELL_SIZE = 2**31 - 1


class Record(NamedTuple):
    """The stripped cells of one line, or of several if a quoted cell has line breaks."""

    line: int
    cells: list[str]
    text: str


class Block(NamedTuple):
    """Consecutive records, and whether they end the file."""

    records: list[Record]
    is_last: bool


class DelimitedTable:
    """A text file with its separator and its usual number of cells.

    Attributes:
        head: The first records, from which the rules decide the layout.
        skipped_lines: The lines that an option or a rule has skipped so far.
    """

    def __init__(self, file: TextFile, options: ReadOptions, *, has_numbers: bool) -> None:
        csv.field_size_limit(_MAX_CELL_SIZE)
        self.name, self.options, self.encoding = file.name, options, file.encoding
        self.content, self.skipped_lines = _erase_lines(file.content, options.skip_lines)
        self._has_quotes = options.quotes is not False
        separator = file.separator or options.separator
        if hint := _SEPARATOR_HINT.match(self.content):
            self.content, separator = self.content[hint.end() :], separator or hint[1].decode()
        if not separator and has_closing_semicolons(self.content[: _find_head_size(self.content)]):
            self.content = remove_closing_semicolons(self.content)
        head_size = _find_head_size(self.content)
        self.separator, self.width = choose_dialect(
            self.content[:head_size].decode(), separator, self._has_quotes, has_numbers
        )
        self.head, *self._head_end = self._read_records(0, head_size, 1)

    def create_error(self, line: int, message: str) -> ValueError:
        """The error to raise about a line."""
        return ValueError(f"{self.name}, line {line}: {message}")

    def read_blocks(
        self,
        accept_frame: Callable[[pl.DataFrame, int], bool],
        float_columns: Collection[int] = (),
        decimal: str | None = None,
    ) -> Iterator[Block]:
        """The records of the file, apart from the chunks that `accept_frame` takes.

        It is offered each regular chunk between the head and the last lines as a frame, with
        `float_columns` parsed, and the number of its first line.
        """
        (start, line), size = self._head_end, len(self.content)
        tail_start = size
        for _ in range(_TAIL_LINES):
            tail_start = self.content.rfind(b"\n", 0, max(tail_start - 1, 0)) + 1
        if start >= tail_start:
            yield Block(self.head + self._read_records(start, size, line)[0], True)
            return
        yield Block(self.head, False)
        offsets = [start]
        while offsets[-1] < tail_start:
            offsets.append(
                self.content.find(b"\n", offsets[-1] + CHUNK_SIZE, tail_start) + 1 or tail_start
            )
        chunks = [*pairwise(offsets)]

        def read_chunk(chunk: tuple[int, int]) -> pl.DataFrame | None:
            return self._read_frame(self.content[slice(*chunk)], float_columns, decimal)

        with ThreadPoolExecutor(_READER_THREADS) as pool, progress_bars() as show_progress:
            frames = pool.map(read_chunk, chunks, buffersize=_READER_THREADS + 1)
            for (chunk_start, stop), frame in zip(chunks, frames, strict=True):
                show_progress("reading", start, size)
                # A quoted cell of the previous chunk may have reached into this one.
                if start == chunk_start and frame is not None and accept_frame(frame, line):
                    start, line = stop, line + len(frame)
                elif start < stop:
                    records, start, line = self._read_records(start, stop, line)
                    yield Block(records, start == size)
        if start < size:
            yield Block(self._read_records(start, size, line)[0], True)

    def _read_records(self, start: int, stop: int, line: int) -> tuple[list[Record], int, int]:
        """The records that begin in this range of bytes, and the offset and line after them."""
        file, records, texts = io.BytesIO(self.content), [], []
        file.seek(start)

        def read_lines() -> Iterator[str]:
            for content in file:
                texts.append(content.decode())
                yield texts[-1].replace("\t", " ") if self.separator == " " else texts[-1]

        reader = split_cells(read_lines(), self.separator, self._has_quotes)
        while file.tell() < stop:
            cells = next(reader)
            if len(texts) > 1:
                self._require_one_record(texts, line)
            if self.separator == " " and cells and texts[-1].rstrip("\n")[-1] in " \t":
                cells.pop()
            records.append(Record(line, [cell.strip() for cell in cells], texts[0]))
            line += len(texts)
            texts.clear()
        return records, file.tell(), line

    def _require_one_record(self, texts: list[str], line: int) -> None:
        """A stray quote must not join rows into one cell."""
        try:
            next(split_cells(texts, self.separator, True, strict=True))
        except csv.Error:
            message = "a quote is not closed; correct it, or pass --no-quotes"
            raise self.create_error(line, message) from None
        are_full_rows = all(text.count(self.separator) == self.width - 1 for text in texts)
        if are_full_rows and self.width > 1 and self.options.quotes is None:
            raise self.create_error(
                line,
                f"a quote either joins {len(texts)} lines into one row (--quotes), or is part of "
                "a name (--no-quotes)",
            )

    def _read_frame(
        self, chunk: bytes, float_columns: Collection[int], decimal: str | None
    ) -> pl.DataFrame | None:
        """The chunk's rows, or None unless each line is a full row that splits as with `csv`."""
        has_quotes = self._has_quotes and b'"' in chunk
        if has_quotes and chunk.count(b'"') % 2:
            return None
        if decimal == "," and float_columns and b"." in chunk:  # A point may group thousands.
            return None
        if self.separator == " " and b"\t" in chunk:
            return None
        schema = {
            str(j): pl.Float64 if j in float_columns else pl.String for j in range(self.width)
        }
        missing_mark = (*self.options.na_values, "NA")[0]
        null_values = dict.fromkeys(map(str, float_columns), missing_mark)
        try:
            frame = pl.read_csv(
                chunk,
                has_header=False,
                separator=self.separator,
                quote_char='"' if has_quotes else None,
                schema=schema,
                null_values=null_values if missing_mark[:1].encode() in chunk else None,
                decimal_comma=decimal == ",",
            )
        except pl.exceptions.PolarsError, OSError:  # Polars takes `x^` for a zlib signature.
            return None
        if frame[:, -1].has_nulls():  # Polars fills a short row with nulls.
            if chunk.count(self.separator.encode()) != len(frame) * (self.width - 1):
                return None
        frame = frame.with_columns(pl.col(pl.String).fill_null("").str.strip_chars())
        texts = [column for column in frame if column.dtype == pl.String]
        if has_quotes and any(column.str.contains('["\n]').any() for column in texts):
            return None
        if self.separator == " " and any((column == "").any() for column in texts):
            return None
        return frame


def _erase_lines(content: bytes, lines: LineRanges) -> tuple[bytes, list[int]]:
    """The content with these lines left empty, and the numbers of those that it has."""
    if not lines.ranges:
        return content, []
    ends = np.flatnonzero(np.frombuffer(content.removesuffix(b"\n") + b"\n", np.uint8) == ord("\n"))
    numbers = sorted(
        {n for each in lines.ranges for n in each[: max(len(ends) + 1 - each.start, 0)]}
    )
    parts, start = [], 0
    for number in numbers:
        parts.append(content[start : ends[number - 2] + 1 if number > 1 else 0])
        start = ends[number - 1]
    return b"".join([*parts, content[start:]]), numbers


def _find_head_size(content: bytes) -> int:
    """The size of the first lines: at least HEAD_SIZE, with several lines that are no comments."""
    file, row_count = io.BytesIO(content), 0
    for text in file:
        row_count += bool(text.strip()) and not COMMENT_MARK.match(
            text[:20].decode(errors="ignore")
        )
        if file.tell() >= HEAD_SIZE and row_count >= _MIN_HEAD_ROWS:
            break
    return file.tell()
