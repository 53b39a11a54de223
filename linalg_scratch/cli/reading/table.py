"""A table as the commands get it, with a report of all that its file held beside the numbers."""

from collections.abc import Sequence
from typing import NamedTuple

lazy import polars as pl
lazy from scipy.sparse import csr_array

from ...inputs import Array

# An alias is evaluated lazily, so that these do not import SciPy or Polars.
type Values = Array | csr_array
type Labels = dict[str, pl.Series]
type Report = dict[str, list[str] | list[int] | int | str]


class Table(NamedTuple):
    """`values` has a column for each of `columns`.

    Attributes:
        names: All columns of the file. They are generated unless it `has_names`.
        labels: The cells of the columns that are carried along.
        encoding: The file's encoding, unless that is UTF-8.
    """

    values: Values
    columns: list[str]
    names: list[str]
    has_names: bool
    labels: Labels
    unused: Sequence[str] = ()
    dropped_count: int = 0
    skipped_lines: Sequence[int] = ()
    encoding: str | None = None

    def build_report(self) -> Report:
        """What is not in `values`, under the keys of the commands' JSON."""
        report: Report = {
            "label_columns": [*self.labels],
            "unused_columns": [*self.unused],
            "skipped_lines": [*self.skipped_lines],
            "dropped_rows": self.dropped_count,
        }
        return report | ({"encoding": self.encoding} if self.encoding else {})


def describe_missing_value(drop_missing: bool | None) -> str:
    """The message for a missing cell. `drop_missing` is None if the command lacks the option."""
    advice = "" if drop_missing is None else "; pass --drop-missing to leave such rows out"
    return f"the value is missing{advice}"
