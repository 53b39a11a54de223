"""The user's options for reading a file. An option that is None is decided by a rule."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class LineRanges:
    """Line numbers, counted from 1."""

    ranges: tuple[range, ...] = ()

    def __contains__(self, line: int) -> bool:
        return any(line in lines for lines in self.ranges)


class ReadOptions(NamedTuple):
    """The options of the same names. `drop_missing` is None if the command lacks it."""

    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    drop_missing: bool | None = None
    transpose: bool = False
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    comments: bool | None = None
    quotes: bool | None = None
    na_values: Sequence[str] = ()
    skip_lines: LineRanges = LineRanges()
    keep_lines: LineRanges = LineRanges()


NO_OPTIONS = ReadOptions()


class GraphOptions(NamedTuple):
    """The options of `pagerank`. `endpoints` are the columns of the source and the target."""

    endpoints: Sequence[str] = ()
    weighted: bool = True
    weight: str | None = None
    undirected: bool | None = None
    adjacency: bool = False
    any_names: bool = False


def parse_line_ranges(text: str | None, option: str) -> LineRanges:
    """A lone "3" is the first three lines. Otherwise it is a list such as "2-2" or "1,5-7,90-"."""
    if text is None:
        return LineRanges()
    if text.isdecimal():
        return LineRanges((range(1, int(text) + 1),))
    ranges = []
    for item in text.split(","):
        match = re.fullmatch(r"\s*([1-9]\d*)(-(\d*))?\s*", item)
        if match is None or int(match[3] or match[1]) < int(match[1]):
            raise ValueError(
                f"{option} takes a count of leading lines such as 3, or line numbers such as 5-5 "
                f"or 1,5-7,90-, not {text!r}"
            )
        first = int(match[1])
        last = int(match[3] or sys.maxsize - 1) if match[2] else first
        ranges.append(range(first, last + 1))
    return LineRanges(tuple(ranges))


def parse_separator(text: str | None) -> str | None:
    """The value of `--separator` as one character."""
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(text or "", text)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise ValueError(f"--separator takes one ASCII character, tab or space, not {text!r}")
    return separator
