"""The command-line options of every command that reads a file."""

import re
from typing import Annotated

from typer import Option

from .common import with_options
from .reading.options import NO_OPTIONS, ReadOptions, parse_line_ranges, parse_separator


def _gather_file_options(
    header: Annotated[
        bool | None,
        Option(help="Whether the first full row holds names.", show_default=False),
    ] = None,
    separator: Annotated[
        str | None, Option(help="The character between cells, or tab or space.")
    ] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark: . or ,")] = None,
    encoding: Annotated[str | None, Option(help="The text encoding, such as cp1250.")] = None,
    na_values: Annotated[
        list[str] | None,
        Option(help="Further marks of a missing value, such as ND,-999. Repeatable."),
    ] = None,
    skip_lines: Annotated[
        str | None, Option(help="Skip the first lines (3), or the listed ones (5-5, or 1,7-9,90-).")
    ] = None,
    keep_lines: Annotated[
        str | None, Option(help="Read these lines as data, whatever the rules say.")
    ] = None,
    comments: Annotated[
        bool | None,
        Option(help="Whether a full row that begins with #, % or // is one.", show_default=False),
    ] = None,
    quotes: Annotated[
        bool | None, Option(help="Whether double quotes enclose cells.", show_default=False)
    ] = None,
    sheet: Annotated[
        str | None,
        Option(
            "--sheet", "--variable", help="Which one, in a workbook, .npz or .mat with several."
        ),
    ] = None,
    transpose: Annotated[
        bool,
        Option("--transpose", help="Take the file's columns for rows, and its rows for columns."),
    ] = False,
) -> ReadOptions:
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal must be . or , not {decimal!r}")
    for item in na_values or ():
        if re.search(r"\d,\d", item):
            raise ValueError(
                f"--na-values {item!r} may be one number or two; write a decimal point, or repeat "
                "the option"
            )
    marks = [mark.strip() for item in na_values or () for mark in item.split(",")]
    return ReadOptions(
        header=header,
        separator=parse_separator(separator),
        decimal=decimal,
        encoding=encoding,
        na_values=marks,
        skip_lines=parse_line_ranges(skip_lines, "--skip-lines"),
        keep_lines=parse_line_ranges(keep_lines, "--keep-lines"),
        comments=comments,
        quotes=quotes,
        sheet=sheet,
        transpose=transpose,
    )


add_file_options = with_options("reading", _gather_file_options)
"""Give a command the options for any file, in place of its parameter `reading`."""


@add_file_options
def _gather_table_options(
    columns: Annotated[
        list[str] | None, Option(help="Use only these: names or numbers, with commas between.")
    ] = None,
    exclude: Annotated[list[str] | None, Option(help="Leave out these columns.")] = None,
    drop_missing: Annotated[
        bool, Option("--drop-missing", help="Leave out the rows with a missing cell.")
    ] = False,
    reading: ReadOptions = NO_OPTIONS,
) -> ReadOptions:
    return reading._replace(columns=columns or (), exclude=exclude or (), drop_missing=drop_missing)


add_table_options = with_options("reading", _gather_table_options)
"""The same, with the options that choose a table's rows and columns."""
