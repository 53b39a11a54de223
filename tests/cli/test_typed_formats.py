"""Typed and compressed formats keep their rows and their types."""

import bz2
import gzip
import io
import lzma
import struct
import uuid
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter

import linalg_scratch as ls

from . import facts

FIRST_ROWS, LAST_ROWS = b"a,b\n1,2\n5,3\n", b"3,9\n8,1\n"


@pytest.mark.parametrize("module", [lzma, bz2, gzip])
def test_every_compressed_stream_is_read_or_reported(cli, module):
    first, second = module.compress(FIRST_ROWS), module.compress(LAST_ROWS)
    Path("padded").write_bytes(first + bytes(4) + second + bytes(8))
    assert facts(cli("pca", "padded", "--json"))["n_samples"] == 4
    for damaged in b"\xff" + second[1:], second[:-9]:
        Path("damaged").write_bytes(first + damaged)
        assert "cannot read damaged" in cli("pca", "damaged").stderr


def test_a_zipped_directory_of_one_file(cli):
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.mkdir("data")
        archive.writestr("data/t.csv", FIRST_ROWS)
    assert facts(cli("pca", "t.zip", "--json"))["n_samples"] == 2


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łódź", "Kraków", "Poznań"]),
        ("shift_jis", ["東京", "大阪", "名古屋"]),
        ("cp1253", ["Αθήνα", "Πάτρα", "Λάρισα"]),
    ],
)
def test_labels_keep_their_letters_and_the_encoding_is_reported(cli, encoding, names):
    rows = (f"{name},{i}.5,{i * i}\n" for i, name in enumerate(names))
    Path("t.csv").write_bytes(("city,a,b\n" + "".join(rows)).encode(encoding))
    reported = facts(cli("pca", "t.csv", "--scores", "s.csv", "--json"))["encoding"]
    assert pl.read_csv("s.csv")["city"].to_list() == names
    assert f"Encoding: {reported}\n" in cli("pca", "t.csv").stdout
    assert "pass --encoding" in cli("pca", "t.csv", "--encoding", "utf-8").stderr


@pytest.mark.parametrize("index", [0, 2])
@pytest.mark.parametrize("file", ["t.parquet", "t.xlsx"])
def test_a_row_of_missing_cells_is_reported(cli, file, index):
    rows = [[1.5, 2.0], [5.0, 3.5], [3.0, 9.0]]
    rows.insert(index, [None, None])
    pl.DataFrame(rows, ["a", "b"], orient="row").write_parquet("t.parquet")
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([["a", "b"], *rows]):
            for j, cell in enumerate(row):
                sheet.write(i, j, *([cell] if cell else ["=NA()", None, "#N/A"]))
    assert "column 'a': the value is missing" in cli("pca", file).stderr
    actual = facts(cli("pca", file, "--drop-missing", "--json"))
    assert (actual["columns"], actual["n_samples"], actual["dropped_rows"]) == (["a", "b"], 3, 1)


def test_no_text_rule_applies_to_parquet(cli):
    columns = {"name": [*"pq", "# r", "s:", "t", "Total"], "a": [1, 2, 1, 3, 2, 9]}
    pl.DataFrame(columns | {"b": [2, 1, 1, 1, 3, 8]}).write_parquet("t.parquet")
    assert facts(cli("pca", "t.parquet", "--json"))["n_samples"] == 6


def test_parquet_keeps_its_types(cli, rng):
    values = rng.normal(size=(40, 2)).astype("f")
    frame = pd.DataFrame({"a": values[:, 0], "b": values[:, 1], "sum": values.sum(axis=1)})
    frame["group"] = pd.Categorical(rng.integers(3, size=40))
    keys = [uuid.UUID(int=i + 1) for i in range(40)]
    table = pa.Table.from_pandas(frame)
    table = table.append_column("key", pa.array([key.bytes for key in keys], pa.uuid()))
    pq.write_table(table, "t.parquet")
    actual = facts(cli("pca", "t.parquet", "--scores", "s.csv", "--json"))
    assert (actual["label_columns"], actual["rank"]) == (["group", "key"], 2)
    assert pl.read_csv("s.csv")["key"].to_list() == [*map(str, keys)]


@pytest.mark.parametrize("index_name", [None, "gene"])
def test_the_index_in_an_arrow_table_is_no_feature(rng, index_name):
    frame = pd.DataFrame(rng.normal(size=(4, 2)), pd.Index([70, 6, 19, 3], name=index_name))
    model = ls.PCA().fit(pa.Table.from_pandas(frame.rename(columns=str)))
    np.testing.assert_array_equal(model.components_, ls.PCA().fit(frame).components_)


def test_a_struct_array_has_a_variable_for_each_element(cli):
    runs = np.array([(np.eye(2),), (3 * np.eye(2),)], [("x", object)])
    scipy.io.savemat("t.mat", {"runs": runs})
    assert "runs(1).x, runs(2).x; pick one" in cli("svd", "t.mat").stderr
    assert facts(cli("svd", "t.mat", "--variable", "runs(2).x", "--json"))["S"] == [3, 3]


def test_the_pages_of_a_matlab_stack_are_on_its_last_axis(cli, rng):
    pages = rng.normal(size=(4, 2, 3))
    scipy.io.savemat("t.mat", {"a": np.moveaxis(pages, 0, -1)})
    np.testing.assert_allclose(facts(cli("svd", "t.mat", "--json"))["S"], np.linalg.svdvals(pages))


def test_matlab_objects_and_their_workspace_are_no_data(cli):
    def encode_element(data_type, data):
        return struct.pack("<II", data_type, len(data)) + data + bytes(-len(data) % 8)

    def encode_matrix(matlab_class, *parts):
        flags = encode_element(6, struct.pack("<II", matlab_class, 0))
        return encode_element(14, flags + b"".join(parts))

    shape, no_name = encode_element(5, struct.pack("<ii", 1, 8)), encode_element(1, b"")
    workspace = encode_matrix(9, shape, no_name, encode_element(2, bytes(range(8))))
    string_names = (encode_element(1, text) for text in (b"label", b"MCOS", b"string"))
    string = encode_matrix(17, *string_names, workspace)
    scipy.io.savemat(file := io.BytesIO(), {"a": np.diag([3.0, 1.0])})
    Path("t.mat").write_bytes(file.getvalue() + string + workspace)
    assert facts(cli("svd", "t.mat", "--json"))["S"] == [3, 1]


def test_valid_matrix_market_files(cli):
    banner = "%%MatrixMarket matrix coordinate real symmetric"
    Path("a.mtx").write_text(f"{banner}\n3 3 2\n2 1 3\n2 3 4\n")
    assert facts(cli("eig", "a.mtx", "--json"))["eigenvalues"] == pytest.approx([-5, 0, 5])
    scipy.io.mmwrite("b.mtx", scipy.sparse.coo_array(np.diag([3, 1]).astype(np.uint32)))
    assert facts(cli("svd", "b.mtx", "--json"))["S"] == [3, 1]
