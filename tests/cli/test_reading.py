"""Tables and matrices as people save them."""

import contextlib
import csv
import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from linalg_scratch.cli.reading.graphs import read_graph
from linalg_scratch.cli.reading.matrices import read_data, read_matrix
from linalg_scratch.cli.reading.options import GraphOptions, ReadOptions
from linalg_scratch.cli.typed import parse_matrix

CLEAN = "name,höhe,weight\nAnn Lee,1.5,60\nBo,1.75,82.5\nCy,-2,71\nDi,1.25,1200\n"
VALUES = [[1.5, 60], [1.75, 82.5], [-2, 71], [1.25, 1200]]
BARE = "1.5,60\n1.75,82.5\n-2,71\n1.25,1200\n"


@pytest.fixture
def read(tmp_path):
    def reader(content, **options):
        options.setdefault("drop_missing", False)
        (tmp_path / "t.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return read_data(tmp_path / "t.csv", ReadOptions(**options))

    return reader


def matrix_in(path):
    return read_matrix(str(path), ReadOptions(), dense=True).values


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("1.75", '"1,75"')
    .replace("82.5", '"82,5"')
    .replace("1.25", '"1,25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   ").replace("Ann Lee", '"Ann Lee"'),
    "padded": CLEAN.replace(",", " , "),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "minus sign": CLEAN.replace("-", "−"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "closing semicolons": CLEAN.replace("\n", ";;\n"),
    "markdown": "".join(f"| {x.replace(',', ' | ')} |\n" for x in CLEAN.splitlines()).replace(
        "\n", "\n|:---|---|---|\n", 1
    ),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Survey of 2024\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "comments": '# 5" nails, 3, 4\n' + CLEAN.replace("Bo,", "# Zed is away\nBo,"),
    "footer": CLEAN + "\nSource: the survey\n",
    "total": CLEAN + "Total,2.5,1413.5\n",
    "margins": CLEAN + "All,2.5,1413.5\n",
    "title with a year": "Report,2020,\n" + CLEAN,
    "units": CLEAN.replace("weight\n", "weight\n,(m),(kg)\n"),
    "units with a dash": CLEAN.replace("weight\n", "weight\n-,-,[kg]\n"),
    "bare units": CLEAN.replace("weight\n", "weight\n,m,kg\n"),
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "r row names": CLEAN.replace("name,", ""),
    "pandas index": "".join(
        f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())
    ),
    "numbered": "".join(f"{i or 'case'},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "savetxt": "# höhe weight\n" + BARE.replace(",", " "),
    **{
        encoding: CLEAN.encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")
    },
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_gives_the_clean_result(read, content):
    table = read(content)
    assert table.columns == ["höhe", "weight"] and table.values.tolist() == VALUES


@pytest.mark.parametrize(
    ("name", "encoding"), [("Zoë 👨‍🔧 ✅", "utf-8"), ("Größe €", "cp1252"), ("Население", "cp1251")]
)
def test_names_keep_their_letters(read, name, encoding):
    assert read(CLEAN.replace("höhe", name).encode(encoding)).columns[0] == name


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("x;\n10,5;a\n22,5;b\n31,25;c\n", [[10.5], [22.5], [31.25]]),
        ("PAR1,PAR2\n1,2\n5,3\n", [[1, 2], [5, 3]]),
        ("MATLAB,x\n1,2\n5,3\n", [[1, 2], [5, 3]]),
        ("BZh,x\n1,2\n5,3\n", [[1, 2], [5, 3]]),
        (",0,1\n0,5,3\n1,2,9\n2,7,7\n", [[5, 3], [2, 9], [7, 7]]),
        ("1,2;\n3,4;\n5,7;\n", [[1, 2], [3, 4], [5, 7]]),
        ("tag\ta\n#x\t1\n#y\t5\n", [[1], [5]]),
        ("NO,O3\n31,2\n72,4\n95,1\n", [[31, 2], [72, 4], [95, 1]]),
        ("kind,a\nlow,1\nhigh,9\nall,3\n", [[1], [9], [3]]),
    ],
)
def test_tables_that_look_like_others(read, content, values):
    assert read(content).values.tolist() == values


@pytest.mark.parametrize("text", ["1 2 3;\n4 5 6;\n", "[[1 2 3]\n [4 5 6]]", "1 4/2 3\n4 5 6"])
def test_a_matrix_file_written_as_code(text, tmp_path):
    (tmp_path / "a.txt").write_text(text)
    assert matrix_in(tmp_path / "a.txt").tolist() == [
        [1, 2, 3],
        [4, 5, 6],
    ]


@pytest.mark.parametrize(("name", "encoding"), [("Zoë", "utf-8"), ("Zoë Müller", "cp1252")])
def test_the_only_accent_may_come_late(read, name, encoding):
    text = "name,a\n" + f"{'x' * 50},1.5\n" * 30_000 + f"{name},2\n"
    assert read(text.encode(encoding)).labels["name"][-1] == name


def test_an_accent_beyond_the_detected_part_is_read_or_names_the_option(read):
    text = "name,a\n" + f"{'x' * 200},1.5\n" * 25_000 + "Москва,2\n"
    assert read(text).labels["name"][-1] == "Москва"
    with pytest.raises(ValueError, match="pass --encoding"):
        read(text.encode("cp1251"))
    assert read(text.encode("cp1251"), encoding="cp1251").labels["name"][-1] == "Москва"


def test_no_header(read):
    table = read(BARE)
    assert table.columns == ["x1", "x2"] and table.values.tolist() == VALUES


@pytest.mark.parametrize(
    ("header", "label"), [("land,2019,2020", "a,"), ("land,2020,2010", "a,"), (",0,1", "r,")]
)
def test_a_header_of_numbers(read, header, label):
    text = header + "\n" + "".join(f"{label}{line}\n" for line in BARE.splitlines())
    table = read(text, header=None if header.startswith(",") else True)
    assert table.columns == header.split(",")[1:] and table.values.tolist() == VALUES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            CLEAN.replace("82.5", "8x.5"),
            r"line 3, column 'weight': '8x.5' is not a finite number",
        ),
        (CLEAN.replace("60", "6o"), r"line 2, column 'weight': '6o'"),
        (CLEAN.replace("71", "inf"), "'inf' is not a finite number"),
        (CLEAN.replace("71", "7_1"), "'7_1'"),
        (CLEAN.replace("71", "NA"), r"line 4, column 'weight': the value is missing"),
        (CLEAN.replace("1.5,60", ","), r"line 2, column 'höhe': the value is missing"),
        (CLEAN.replace("1.25,1200", "1.25"), "line 5: 2 cells"),
        (CLEAN.replace("Bo,", "Bo,Jr,"), "line 3: 4 cells"),
        (CLEAN.replace("Bo,", '"Bo\nJr,'), "line 3: a quote"),
        (BARE.replace("60", "6o"), "line 1.*'6o'"),
        ("a;b\n1,234;5\n2,345;6\n", "decimals or thousands"),
        (BARE.replace("1.75", "#DIV/0!"), "'#DIV/0!'"),
        ("a,b\n1,5.5 kg\n2,7.0 kg\n", "'5.5 kg'"),
        (BARE.replace("1.75", "#NV"), "'#NV'"),
        (CLEAN + "Papua New Guinea,,\n", "line 6.*missing"),
        (BARE + "3.3 4.4\n", "line 5: 1 cell"),
        ("s,450,520,610\na,0.1,0.2,0.4\nb,0.3,0.1,0.2\n", "could be names"),
        ("0,1\n5,8\n2,4\n7,3\n", "could be names"),
        ("a,b\n1,5%\n2,7%\n", "'5%'"),
        ("a,b\nx,y\n", "no column of numbers"),
        ("", "empty"),
        (b"PK\x03\x04....", "not a zip file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (CLEAN.replace("Bo,", "# Zed,1,2\nBo,"), "line 3: it may be a comment or a row"),
    ],
)
def test_says_what_is_wrong(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_options(read):
    table = read(CLEAN.replace("71", ""), drop_missing=True)
    assert table.dropped_count == 1 and [*table.labels["name"]] == ["Ann Lee", "Bo", "Di"]
    assert read(CLEAN.replace("71", "oops"), exclude=["WEIGHT"]).columns == ["höhe"]
    assert read(CLEAN, columns=["3,höhe"]).columns == ["weight", "höhe"]
    assert read("a;b\n1,234;5\n2,345;6\n", decimal=",").values[0, 0] == 1.234
    with pytest.raises(ValueError, match="'oops'"):
        read(CLEAN.replace("71", "oops"), drop_missing=True)


@given(
    arrays(float, st.tuples(st.integers(2, 6), st.integers(2, 4)), elements=st.floats(-1e30, 1e30)),
    st.sampled_from(",;\t| "),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
    st.booleans(),
)
def test_any_table_survives_any_dialect(
    tmp_path_factory, values, separator, decimal, encoding, header, labels
):
    rows = [
        [f"row {i}"] * labels + [f"{x:.17e}".replace(".", decimal) for x in row]
        for i, row in enumerate(values)
    ]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [[f"c{j}" for j in range(len(rows[0]))]] * header + rows
    )
    path = tmp_path_factory.getbasetemp() / "dialect.txt"
    path.write_bytes(text.getvalue().encode(encoding))
    np.testing.assert_array_equal(read_data(path, ReadOptions()).values, values)


def valid_npy():
    np.save(file := io.BytesIO(), np.eye(3))
    return file.getvalue()


VALID = {
    "t.csv": CLEAN.encode(),
    "t.npy": valid_npy(),
    "t.mtx": b"%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 1 2.5\n3 2 1\n",
    "t.edges": b"from,to,weight\na,b,1\nb,c,2\n",
}


@pytest.mark.parametrize("name", VALID)
@given(
    st.integers(0, 200),
    st.integers(0, 200),
    st.one_of(st.binary(max_size=6), st.text('01,;" \n#-.e', max_size=6).map(str.encode)),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(
    tmp_path_factory, name, start, length, junk
):
    path, start = tmp_path_factory.mktemp("damage") / name, start % len(VALID[name])
    path.write_bytes(VALID[name][:start] + junk + VALID[name][start + length**2 // 200 :])
    with contextlib.suppress(ValueError, MemoryError):
        found = (
            read_graph(path, ReadOptions(), GraphOptions()).links
            if name == "t.edges"
            else matrix_in(path)
        )
        assert found.ndim == 2 or name == "t.npy"


@pytest.mark.parametrize(
    "text", ["3 1; 1 3", "3,1;1,3;", "[[3, 1], [1, 3]]", "[3 1\n 1 3]", "6/2 1; 1e0 +3"]
)
def test_typed_matrices(text):
    assert parse_matrix(text).tolist() == [[3, 1], [1, 3]]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.coo_array])
@pytest.mark.parametrize(
    "matrix",
    [[[1.5, 2, 0], [3, 0, 4]], [[1, 2], [2, 3]], [[0, -2], [2, 0]], [[1, 2j], [-2j, 3]], [[0, 0]]],
)
def test_matrix_market(form, matrix, tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", form(matrix))
    assert matrix_in(tmp_path / "a.mtx").tolist() == matrix


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 1 2,5\n2 1 1\n", "'1 1 2,5'"),
        ("1 1 2\n2 1 1e", "'2 1 1e'"),
        ("1 1 2\n", "promises 2 entries"),
        ("1 1 2\n3 1 1\n", "out of bounds"),
        ("1 2 2\n2 1 2\n", "one triangle"),
    ],
)
def test_a_bad_matrix_market_file(body, cause, tmp_path):
    (tmp_path / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n" + body
    )
    with pytest.raises(ValueError, match=cause):
        matrix_in(tmp_path / "a.mtx")


def test_a_matrix_keeps_a_column_that_counts(tmp_path):
    hankel = np.add.outer(np.arange(5), np.arange(1, 6))
    np.savetxt(tmp_path / "h.txt", hankel, "%d")
    np.testing.assert_array_equal(matrix_in(tmp_path / "h.txt"), hankel)


@pytest.mark.parametrize(
    ("name", "shape", "labels"),
    [
        ("USArrests", (50, 4), ["State"]),
        ("iris", (150, 4), ["species"]),
        ("penguins", (342, 5), ["species", "island", "sex"]),
        ("decathlon", (41, 12), ["row", "Competition"]),
        ("winequality-red", (1599, 12), []),
        ("winequality-red_decimal_comma", (1599, 12), ["Id"]),
    ],
)
def test_public_tables(data, name, shape, labels):
    table = read_data(data / f"tables/{name}.csv", ReadOptions(drop_missing=True))
    assert table.values.shape == shape and list(table.labels) == labels
    if name.startswith("wine"):
        np.testing.assert_allclose(
            table.values, np.loadtxt(data / "tables/winequality-red.csv", delimiter=";", skiprows=1)
        )
