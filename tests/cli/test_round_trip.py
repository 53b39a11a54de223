"""A table that a library has written is read exactly, or rejected. No row disappears."""

import csv
import io
import os
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from linalg_scratch.cli.reading.matrices import read_data
from linalg_scratch.cli.reading.numbers import is_text
from linalg_scratch.cli.reading.options import ReadOptions

EXAMPLE_COUNT = int(os.environ.get("LINALG_SCRATCH_TABLE_COUNT", "300"))
AWKWARD_LABELS = ["ALL", "Total", "mean", "#1 seed", "# a", "%", "//x", "NA", "", "a:", "---", "id"]
AWKWARD_LABELS += ['5" nail', '"', "a,b", "a;1", "a\tb", "two\nlines", "Room 12", "1e5", "(kg)"]
WORDS = ["height", "Ann Lee", "São Paulo", "Smith, J.", "O'Neil", "ALL", "x 1", "mass (kg)", "東京"]
WORDS += ["#python", "2020-01-31", "a/b", 'the "best"', "A;B", "NO2", "p53", "12:30", "50+", "é"]


def write_table(writer, separator, names, rows):
    if writer == "csv":
        csv.writer(text := io.StringIO(), delimiter=separator).writerows([names, *rows])
        return text.getvalue()
    if writer == "polars":
        frame = pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
        return frame.write_csv(separator=separator)
    return pd.DataFrame(rows, columns=names).to_csv(sep=separator, index=writer == "pandas index")


def read_or_reject(path, text, rows, label_index):
    """Whether the table was read. If so, each of its rows is used exactly, or is reported."""
    path.write_text(text, "utf-8", newline="")
    try:
        table = read_data(path, ReadOptions(drop_missing=True))
    except ValueError:
        return False
    expected = [[cell for j, cell in enumerate(row) if j != label_index] for row in rows]
    if label_index is not None and rows[-1][label_index] == "Total" and table.skipped_lines:
        *above, total = np.array(expected, float)
        sums = np.nansum(above, axis=0)
        if np.allclose(np.where(np.isnan(total), sums, total), sums) and np.nansum(abs(total)):
            expected[-1] = [None]  # It is a total, and must be reported.
    complete_rows = [row for row in expected if None not in row]
    assert table.values.tolist() == complete_rows
    assert len(complete_rows) + table.dropped_count + len({*table.skipped_lines} - {1}) == len(rows)
    return True


WRITERS = ["csv", "polars", "pandas", "pandas index"]
LABELS = st.sampled_from(AWKWARD_LABELS) | st.text(
    st.characters(categories=["L", "N", "P", "S", "Zs"])
)


@settings(max_examples=EXAMPLE_COUNT // 2)
@given(st.data(), st.sampled_from(WRITERS), st.sampled_from(",;\t|"), st.integers(1, 4))
def test_any_labels_give_the_exact_table_or_an_error(
    tmp_path_factory, data, writer, separator, width
):
    numbers = data.draw(st.sampled_from([st.integers(-999, 9999), st.floats(-1e30, 1e30)]))
    row_strategy = st.lists(numbers | numbers | st.none(), min_size=width, max_size=width)
    rows = data.draw(st.lists(row_strategy, max_size=8))
    rows.insert(data.draw(st.integers(0, len(rows))), [data.draw(numbers) for _ in range(width)])
    labels = data.draw(st.lists(LABELS, min_size=len(rows), max_size=len(rows)))
    if not any(is_text(label.strip()) for label in labels):  # They would be a column of numbers.
        labels[0] = "first"
    names = [f"{data.draw(LABELS)}{letter}" for letter in "pqrst"[: width + 1]]
    label_index = data.draw(st.integers(0, width))
    for row, label in zip(rows, labels, strict=True):
        row.insert(label_index, label)
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    read_or_reject(path, write_table(writer, separator, names, rows), rows, label_index)


def test_clean_tables_are_seldom_rejected(tmp_path):
    outcomes = Counter()
    for seed in range(EXAMPLE_COUNT):
        rng = np.random.default_rng(seed)
        shape = rng.choice([2, 3, 5, 8, 20, 60]), rng.integers(1, 7)
        values = rng.normal(size=shape) * 10.0 ** rng.integers(-2, 5)
        rows = [values, values.round(2), rng.integers(0, 100, shape)][rng.integers(3)].tolist()
        label_index = rng.choice([None, 0, shape[1]])
        for row in rows if label_index is not None else ():
            row.insert(label_index, str(rng.choice(WORDS)))
        names = rng.choice(WORDS, len(rows[0]), replace=False).tolist()
        text = write_table(rng.choice(WRITERS), str(rng.choice([*",;\t|"])), names, rows)
        outcomes[read_or_reject(tmp_path / "t.csv", text, rows, label_index)] += 1
    assert outcomes[False] < EXAMPLE_COUNT / 100
