"""Every format gives the numbers of the plain file, from a path or from standard input."""

import gzip
import io
import json
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from linalg_scratch.cli.main import app
from linalg_scratch.cli.reading import decompression, delimited
from linalg_scratch.cli.reading.graphs import read_graph
from linalg_scratch.cli.reading.matrices import read_data
from linalg_scratch.cli.reading.options import GraphOptions, ReadOptions

A = np.array([[4.5, 1, 0, 2], [1, 3.25, 0, 0], [0, 0, 7, 1 / 3], [2, 0, 1 / 3, 5]])
FRAME = pl.from_numpy(A, ["p", "q", "r", "s"])
SPARSE = scipy.sparse.csr_array(A)


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return file.getvalue()


FILES = {
    "csv": FRAME.write_csv().encode(),
    "parquet": saved(FRAME.with_columns(zip=pl.lit("007")).write_parquet),
    "parquet of vectors": saved(pl.DataFrame({"v": A.tolist()}).write_parquet),
    "excel": workbook(empty=[], data=[["A title"], [], FRAME.columns, *A]),
    "zip": saved(lambda file: FRAME.to_pandas().to_csv(file, index=False, compression="zip")),
    "npy": saved(lambda file: np.save(file, A)),
    "npz": saved(lambda file: np.savez_compressed(file, A)),
    "sparse npz": saved(lambda file: scipy.sparse.save_npz(file, SPARSE)),
    "mat": saved(lambda file: scipy.io.savemat(file, {"a": A, "n": 4, "note": "text"})),
    "sparse mat": saved(lambda file: scipy.io.savemat(file, {"Problem": {"A": SPARSE}})),
    "matrix market": saved(lambda file: scipy.io.mmwrite(file, SPARSE)),
}
FILES |= {
    f"{kind}, {packer}": import_module(f"compression.{packer}").compress(FILES[kind])
    for kind, packer in [
        ("csv", "gzip"),
        ("csv", "bz2"),
        ("npy", "lzma"),
        ("matrix market", "zstd"),
    ]
}


@pytest.mark.parametrize("source", ["file", "-"])
@pytest.mark.parametrize("kind", FILES)
def test_each_command_reads_each_format(cli, kind, source):
    Path("file").write_bytes(FILES[kind])

    def run(*words):
        result = CliRunner().invoke(app, [words[0], source, *words[1:], "--json"], FILES[kind])
        return json.loads(result.stdout)

    variances = np.linalg.eigvalsh(np.cov(A.T))[::-1]
    assert run("pca")["explained_variance"][:3] == pytest.approx(variances[:3], 1e-12)
    assert run("eig")["eigenvalues"] == pytest.approx(np.linalg.eigvalsh(A), 1e-12)
    assert run("svd", "-k", "1")["S"] == pytest.approx([np.linalg.norm(A, 2)])
    assert run("pagerank", "--adjacency")["links"] == 10
    assert run("compress", "-k", "2", "--output", "small.npy")["rows"] == 4


@pytest.mark.parametrize("kind", ["sparse npz", "sparse mat", "matrix market, zstd"])
def test_a_sparse_file_stays_sparse(cli, kind):
    Path("file").write_bytes(FILES[kind])
    assert scipy.sparse.issparse(read_data(Path("file"), ReadOptions()).values)


@pytest.mark.parametrize("kind", [kind for kind in FILES if kind not in ("csv", "matrix market")])
def test_a_file_that_is_cut_off_is_refused(cli, kind):
    Path("file").write_bytes(FILES[kind][: len(FILES[kind]) * 2 // 3])
    result = cli("pca", "file")
    assert result.exit_code == 2 and "cannot read file" in result.stderr


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (workbook(one=A, two=2 * A), "--sheet"),
        (saved(lambda file: np.savez(file, one=A, two=2 * A)), "--variable"),
        (saved(lambda file: scipy.io.savemat(file, {"one": A, "two": 2 * A})), "--variable"),
    ],
    ids=["excel", "npz", "mat"],
)
def test_it_asks_which_of_several(cli, content, option):
    Path("file").write_bytes(content)
    assert f"one, two; pick one with {option}" in cli("svd", "file").stderr
    found = json.loads(cli("svd", "file", option, "two", "--json").stdout)
    assert found["S"][0] == pytest.approx(2 * np.linalg.norm(A, 2))


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"0,0\n" * 50_000),
        saved(lambda file: np.savez_compressed(file, np.zeros((200, 200)))),
        saved(
            lambda file: scipy.io.savemat(file, {"a": np.zeros((200, 200))}, do_compression=True)
        ),
        saved(pl.DataFrame({"a": np.zeros(40_000)}).write_parquet),
    ],
    ids=["gzip", "npz", "mat", "parquet"],
)
def test_the_limit_is_on_what_is_unpacked(cli, monkeypatch, content):
    monkeypatch.setattr(decompression, "MAX_SIZE", 100_000)
    Path("file").write_bytes(content)
    assert len(content) < 100_000 and "the limit" in cli("pca", "file").stderr


def test_all_the_components_of_a_large_sparse_table_are_refused(cli):
    scipy.sparse.save_npz("a.npz", scipy.sparse.eye_array(5000, format="csr"))
    assert "choose how many with -k" in cli("pca", "a.npz").stderr


def test_a_workbooks_numbers_do_not_depend_on_the_decimal_mark(cli):
    Path("file").write_bytes(workbook(data=[["a"], [1.125], ["2,875"]]))
    assert json.loads(cli("pca", "file", "--decimal", ",", "--json").stdout)["mean"] == [2]


def test_a_typo_in_a_workbook_has_its_row(cli):
    Path("file").write_bytes(workbook(data=[["a", "b"], [1, 2], ["oops", 5], [3, 9], [4, 4]]))
    assert "line 3, column 'a': 'oops'" in cli("pca", "file").stderr


def outcome(read, pieces):
    with pytest.MonkeyPatch.context() as patch:
        if pieces:
            patch.setattr(delimited, "HEAD_SIZE", 100)
            patch.setattr(delimited, "CHUNK_SIZE", 150)
        try:
            return read()
        except ValueError as error:
            return str(error)


ODD_ROWS = [
    *["", ";;", "# note", "name;a;b", "x;NA;1", "x;;1", "x;nan;1", ";1;2", "x;1", "x;1;2;3"],
    *["x;1;2;", "x;1o;2", "x;inf;2", "x; 1 ; 2", '"x;y";1;2', '"x\ny";1;2', '5" x;1;2', "x;1_0;2"],
    *["x;1.234;2", "x;1,234;2", "x;1e3;+2", "x;1 000;2", "NA;1;2", "Total;1;2", "x;0x10;2"],
    *["x^2;1;2", "---;---;---", "x\0;1;2", "Source: ONS"],
]


@given(st.sampled_from(ODD_ROWS), st.integers(40, 140), st.sampled_from(".,"), st.booleans())
def test_a_table_in_pieces_reads_as_a_whole_one(tmp_path_factory, odd, place, mark, drop):
    rows = [f"r{i};{i * 7 % 13}{mark}5;{i * i % 11}" for i in range(140)]
    path = tmp_path_factory.getbasetemp() / "pieces.csv"
    path.write_text("\n".join(["name;a;b", *rows[:place], odd, *rows[place:], ""]))

    def read():
        table = read_data(path, ReadOptions(drop_missing=drop))
        return table.values.tolist(), table.labels["name"].to_list(), table.build_report()

    assert outcome(read, pieces=True) == outcome(read, pieces=False)


@given(st.sampled_from(ODD_ROWS), st.integers(40, 140))
def test_an_edge_list_in_pieces_reads_as_a_whole_one(tmp_path_factory, odd, place):
    rows = [f"n{i % 9};n{i * 7 % 13};{i}.5" for i in range(140)]
    path = tmp_path_factory.getbasetemp() / "pieces.txt"
    path.write_text("\n".join(["from;to;weight", *rows[:place], odd, *rows[place:], ""]))

    def read():
        graph = read_graph(path, ReadOptions(), GraphOptions())
        return graph.names, graph.links.toarray().tolist(), graph.report

    assert outcome(read, pieces=True) == outcome(read, pieces=False)


@pytest.mark.parametrize("header", ["from,to,late\n", ""])
def test_a_column_whose_numbers_begin_late_is_not_lost(tmp_path, header):
    rows = (f"{i * i % 11},{i % 3},{i if i > 100 else ''}\n" for i in range(150))
    (path := tmp_path / "t.csv").write_text(header + "".join(rows))
    assert "begins without numbers" in outcome(lambda: read_data(path, ReadOptions()), pieces=True)
    graph = outcome(lambda: read_graph(path, ReadOptions(), GraphOptions()), pieces=True)
    assert "--unweighted" in graph


def test_rows_that_grow_shorter_are_all_kept(tmp_path):
    values = [[i % 7 + 0.5, i % 5] for i in range(400)]
    rows = (f"{'x' * 90 * (i < 30)}y,{a},{b}\n" for i, (a, b) in enumerate(values))
    (path := tmp_path / "t.csv").write_text("name,a,b\n" + "".join(rows))
    assert outcome(lambda: read_data(path, ReadOptions()).values.tolist(), pieces=True) == values


def test_parquet_has_its_index_and_odd_columns_as_labels(cli):
    frame = pd.DataFrame(A, pd.Index([7157, 672, 19, 3], name="gene"), [*"pqrs"])
    frame.to_parquet("plain")
    odd = {"wait": pd.to_timedelta(range(4), "s"), "raw": b"x", "record": [{"a": 1}] * 4}
    frame.assign(**odd, month=pd.period_range("2020", periods=4, freq="M")).to_parquet("odd")
    found = json.loads(cli("pca", "odd", "--json").stdout)
    assert found["columns"] == [*"pqrs"] and found["label_columns"] == ["gene", *odd, "month"]
    found = json.loads(cli("pca", "plain", "--transpose", "--json").stdout)
    assert (found["columns"], found["n_samples"]) == (["7157", "672", "19", "3"], 4)


@pytest.mark.parametrize("odd", ["plain", None, "# 1", 'two\nlines, "quoted"'])
def test_a_long_parquet_file_keeps_its_rows_and_digits(tmp_path, odd):
    values = np.random.default_rng(0).random((30_000, 2)).astype(np.float32)
    values[20_000, 1] = np.nan
    names = [odd if i == 25_000 else f"n{i % 7}" for i in range(30_000)]
    frame = pl.DataFrame({"from": names, "to": "n0", "x": values[:, 0], "y": values[:, 1]})
    frame.write_parquet(path := tmp_path / "t.parquet")
    table = read_data(path, ReadOptions(drop_missing=True))
    np.testing.assert_array_equal(table.values, np.delete(values, 20_000, axis=0))
    assert table.labels["from"][24_999] == odd
    if odd:
        links = read_graph(path, ReadOptions(), GraphOptions(weight="x")).links
        assert links.sum() == pytest.approx(values[:, 0].sum(dtype=float), 1e-12)


def test_an_array_that_is_either_a_matrix_or_links_needs_an_option(tmp_path):
    def read(array, transpose=False, **options):
        np.save(path := tmp_path / "a.npy", array)
        return read_graph(path, ReadOptions(transpose=transpose), GraphOptions(**options))

    square, edge_index = [[0, 2, 1], [1, 0, 3], [4, 1, 1]], [[0, 1, 2], [1, 2, 0]]
    for array, option in (square, "--adjacency"), (edge_index, "--transpose"):
        with pytest.raises(ValueError, match=option):
            read(array)
    assert read(square, adjacency=True).links.toarray().tolist() == square
    assert read(np.array(square, float), endpoints=["1,2"]).names == [*"0124"]
    assert read(edge_index, transpose=True).link_count == 3
    assert read(1 - np.eye(3)).link_count == 6


def test_a_row_of_sources_above_a_row_of_targets(tmp_path):
    np.save(path := tmp_path / "a.npy", [[0, 0, 1, 2], [1, 2, 0, 0]])
    links = read_graph(path, ReadOptions(), GraphOptions()).links
    assert links.toarray().tolist() == [[0, 1, 1], [1, 0, 0], [1, 0, 0]]


def test_a_total_is_found_above_many_empty_rows(tmp_path):
    rows = "".join(f"r{i},{i % 7}.5,{i % 5}\n" for i in range(140))
    (path := tmp_path / "t.csv").write_text(f"name,a,b\n{rows}Total,490,280\n" + ",,\n" * 300)
    assert outcome(lambda: len(read_data(path, ReadOptions()).values), pieces=True) == 140
