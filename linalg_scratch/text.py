"""Laying out tables, with users' text kept as text."""

import html
import re
import traceback
from collections.abc import Sequence
from pathlib import Path

Rows = Sequence[Sequence[str]]
FORMULA = r"^ *[-=+@\t\r]"


def printable(text: object) -> str:
    """Text with its control characters spelled out, so that none can steer a terminal."""
    return "".join(c if c.isprintable() or c == "\xa0" else repr(c)[1:-1] for c in str(text))


def for_a_spreadsheet(text: str) -> str:
    """Text with an apostrophe in front, if a spreadsheet would run it as a formula."""
    return "'" * bool(re.match(FORMULA, text)) + text


def describe_error(error: BaseException | None) -> str:
    """An exception's type and message, and the last line of the user's own code that it passed."""
    frames = traceback.extract_tb(error.__traceback__) if error else []
    theirs = ("site-packages", "dist-packages", "<frozen", str(Path(__file__).parent))
    places = [
        (x.filename, x.lineno) for x in frames if not any(word in x.filename for word in theirs)
    ]
    place = f" at {Path(places[-1][0]).name}, line {places[-1][1]}" if places else ""
    return f"{type(error).__name__}{place}: {str(error)[:300]}".removesuffix(": ")


def counted(count: int, noun: str) -> str:
    """ "1 row", or "2,000 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[object], most: int = 12) -> str:
    """Names with commas between them, cut short if there are many."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(printable, names[:most])) + rest


def text_table(rows: Rows, left: int = 1) -> str:
    """Aligned columns: the first `left` of them to the left, the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligned = (
        (cell.ljust(widths[j]) if j < left else cell.rjust(widths[j]) for j, cell in enumerate(row))
        for row in cells
    )
    return "\n".join("  ".join(row).rstrip() for row in aligned)


def html_table(rows: Rows, caption: str = "") -> str:
    """A table whose first row and column are headings."""

    def cell(text: str, heading: bool) -> str:
        tag = "th" if heading else "td"
        return f"<{tag}>{html.escape(text)}</{tag}>"

    lines = (
        "".join(cell(text, not i * j) for j, text in enumerate(row)) for i, row in enumerate(rows)
    )
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table><caption>{html.escape(caption)}</caption>{body}</table>"
