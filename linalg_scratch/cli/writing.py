"""Scores and loadings as files."""

from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import polars as pl

from ..files import atomic_write
from ..text import FORMULA
lazy from .reading.columns import deduplicate_names

_SIGNED_NUMBER = r"^[-+][0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?$"
_ROWS_AT_ONCE = 100_000


def write_table(path: Path, labels: dict[str, Any], values: Any) -> None:
    """A column for each component: as `.npy`, or after the labels as `.tsv` or else CSV."""
    with atomic_write(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, values)
            return
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        style: Any = {"include_header": False, "separator": separator, "line_terminator": "\r\n"}
        components = [f"PC{i + 1}" for i in range(values.shape[1])]
        names = _as_text(deduplicate_names([*components, *labels])[len(components) :] + components)
        file.write(names.to_frame().transpose().write_csv(**style).encode())
        texts = [_as_text(cells).alias(f"label {j}") for j, cells in enumerate(labels.values())]
        table = pl.DataFrame(texts + pl.from_numpy(values).get_columns())
        for rows in table.iter_slices(_ROWS_AT_ONCE):
            file.write(rows.write_csv(**style).encode())


def _as_text(cells: Any) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would run."""
    text = pl.Series(cells).cast(pl.String).replace("", None)
    runs = text.str.contains(FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(runs, text)
