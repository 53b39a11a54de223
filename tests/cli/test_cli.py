import csv
from pathlib import Path

import numpy as np
import pytest

import linalg_scratch as ls

from ..support import run_python
from . import facts

TABLE = "name,a,b,c\n=SUM(1),1,2,4\n<b>,2,1,7\n$x,4,5,1\nfour,8,3,3\nfive,3,9,2\n"
VALUES = np.array([[1, 2, 4], [2, 1, 7], [4, 5, 1], [8, 3, 3], [3, 9, 2]])


def test_demo(cli):
    assert cli("demo").stdout.count("67% / 33%") == 4
    for example in facts(cli("demo", "--json")).values():
        for solver in ("power", "jacobi", "golub_kahan"):
            for name, expected in example["numpy"].items():
                np.testing.assert_allclose(example[solver][name], expected, atol=1e-9)


@pytest.mark.parametrize("solver", ["power", "jacobi", "golub_kahan", "auto"])
def test_us_arrests_gives_rs_figures(cli, data, solver):
    output = cli("pca", data / "tables/USArrests.csv", "--standardize", "--solver", solver).stdout
    deviations = "Standard deviation 1.5748783 0.9948694 0.5971291 0.4164494"
    for line in (
        deviations,
        "Murder 0.5358995",
        "Assault 0.5831836",
        "UrbanPop 0.2781909",
        "Rape 0.5434321",
    ):
        assert line in " ".join(output.split())


def test_pca_of_a_table_and_of_an_array(cli):
    Path("t.csv").write_text(TABLE)
    np.save("t.npy", VALUES)
    expected = ls.PCA(2).fit(VALUES)
    for file, columns in (("t.csv", ["a", "b", "c"]), ("t.npy", ["x1", "x2", "x3"])):
        found = facts(cli("pca", file, "-k", 2, "--json"))
        assert (found["columns"], found["n_samples"]) == (columns, 5)
        for name in ("explained_variance", "explained_variance_ratio", "components"):
            np.testing.assert_allclose(found[name], getattr(expected, name + "_"))
    assert (
        "Read 5 rows from t.csv\nColumns used (3): a, b, c\nLabel columns: name"
        in cli("pca", "t.csv").stdout
    )


def test_scores_from_a_saved_model(cli):
    Path("t.csv").write_text(TABLE)
    Path("new.csv").write_text("C;extra;A;B\n4;0;1;2\n")
    cli(
        "pca",
        "t.csv",
        "--whiten",
        "-k",
        "90%",
        "--save-model",
        "m.npz",
        "--scores",
        "s.csv",
        "--plot",
        "p.svg",
    )
    header, *rows = csv.reader(Path("s.csv").read_text("utf-8").splitlines())
    assert header == ["name", "PC1", "PC2"] and [row[0] for row in rows[:3]] == [
        "'=SUM(1)",
        "<b>",
        "$x",
    ]
    assert cli("pca", "new.csv", "--model", "m.npz", "--scores", "s.npy").exit_code == 0
    np.testing.assert_allclose(np.load("s.npy"), [[*map(float, rows[0][1:])]])
    cli("pca", "t.csv", "--model", "m.npz", "--columns", "c,b,a", "--scores", "again.csv")
    assert Path("again.csv").read_text("utf-8") == Path("s.csv").read_text("utf-8")
    assert "Biplot" in Path("p.svg").read_text("utf-8")


def test_eig_and_svd_read_every_form(cli):
    np.save("a.npy", [[3, -1], [-1, 3]])
    Path("a.csv").write_text(",p,q\np,3,-1\nq,-1,3\n")
    Path("a.mtx").write_text(
        "%%MatrixMarket matrix coordinate integer symmetric\n2 2 3\n1 1 3\n2 1 -1\n2 2 3\n"
    )
    for source in ("a.npy", "a.csv", "a.mtx", "3 -1; -1 3"):
        assert facts(cli("eig", source, "--json"))["eigenvalues"] == pytest.approx([2, 4])
        assert facts(cli("svd", source, "--json"))["S"] == pytest.approx([4, 2])
        assert facts(cli("eig", source, "-k", 1, "--which", "smallest", "--json"))[
            "eigenvalues"
        ] == pytest.approx([2])
        assert facts(cli("svd", source, "-k", 1, "--json"))["S"] == pytest.approx([4])
    assert "[-4. -2.]" in cli("eig", "-3 1; 1 -3", "--output", "e.npz").stdout
    assert np.load("e.npz")["eigenvectors"].shape == (2, 2)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["0 -1; 1 0"], [[0, 1], [0, -1]]),
        (["1 2; 0 -3"], [-3, 1]),
        (["1 2; 0 -3", "-k", 1, "--tol", 1e-6], [-3]),
        (["1 2; 0 -3", "--sigma", "1"], [1]),
        (["0 -1; 1 0", "--sigma", "-i"], [[0, -1]]),
        (["2 0; 0 6", "--mass", "1 0; 0 2"], [2, 3]),
        (["2 0; 0 6", "--mass", "1 0; 0 2", "--sigma", "2.9", "-k", 2], [3, 2]),
        (["sqrt(2)^2 0; 0 -1/√4"], [-0.5, 2]),
        (["[[2*cos(pi / 3), 0], [0, 2sqrt(4)]]"], [1, 4]),
    ],
)
def test_eig_of_any_problem(cli, words, expected):
    np.testing.assert_allclose(
        facts(cli("eig", *words, "--json"))["eigenvalues"], expected, atol=1e-9
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["pca", "absent.csv"], "absent.csv: No such file"),
        (["pca", "."], "directory"),
        (["pca", "t.csv", "--scores", "./t.csv"], "would overwrite"),
        (["pca", "t.csv", "--scores", "x", "--save-model", "x"], "would overwrite"),
        (["pca", "t.csv", "--scores", "no/s.csv"], "folder does not exist"),
        (["pca", "t.csv", "--columns", "z"], "no column 'z'"),
        (["pca", "t.csv", "-k", "9"], "at most 3"),
        (["pca", "t.csv", "-k", "many"], "count"),
        (["pca", "t.csv", "--model", "t.csv"], "not a PCA model"),
        (["pca", "cut.npy"], "cut off"),
        (["compress", "cut.npy"], "cut off"),
        (["eig", "1 2; 3 4", "--method", "jacobi"], "not symmetric"),
        (["eig", "1 2; 2 4", "--mass", "1 2; 2 1"], "not positive definite"),
        (["eig", "1 2; 2 4", "--tol", "1e-3"], "--tol needs -k"),
        (["eig", "1 __import__('os')"], "is not a number"),
        (["eig", "9^9^9^9"], "is not a number"),
        (["eig", "1 2; 3"], "row 2"),
        (["eig", "1 x"], "'x'"),
        (["eig", "huge.mtx"], "1,000,000,000 × 1,000,000,000"),
        (["svd", "tall.npy", "--full"], "GB"),
        (["explain", "lu", "1"], "must be one of"),
        (["explain", "svd", "1", "--pivot", "cyclic"], "no option --pivot"),
        (["check", "absent.py:eigh"], "no file absent.py"),
        (["bench", "--only", "nothing"], "no solver"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_nothing(cli, words, cause):
    Path("t.csv").write_text(TABLE)
    Path("huge.mtx").write_text(
        f"%%MatrixMarket matrix coordinate real general\n{10**9} {10**9} 1\n1 1 1\n"
    )
    np.save("tall.npy", np.ones((10**6, 1), np.int8))
    Path("cut.npy").write_bytes(Path("tall.npy").read_bytes()[:500])
    result = cli(*words)
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("\n") == 1
    assert Path("t.csv").read_text("utf-8") == TABLE and len(list(Path().iterdir())) == 4


def test_dense_input_does_not_load_scipys_sparse_modules(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    program = """
        import sys, linalg_scratch as ls
        from linalg_scratch.cli.main import app
        app(["pca", "t.csv"], standalone_mode=False)
        ls.lanczos, ls.arnoldi, ls.randomized_svd, ls.power_iteration, ls.inverse_iteration
        print("loaded:", "scipy.sparse" in sys.modules)
    """
    assert run_python(program, tmp_path).endswith("loaded: False")


def test_help_does_not_load_numba():
    output = run_python("""
        import sys
        from linalg_scratch.cli.main import app
        for words in (["--help"], ["pca", "--help"]):
            app(words, standalone_mode=False)
        print("loaded:", "numba" in sys.modules, "numpy" in sys.modules)
    """)
    assert "compress" in output and output.endswith("loaded: False False")


@pytest.mark.parametrize("command", ["pca", "eig", "svd"])
def test_every_command_that_reads_a_table_has_its_options(cli, command):
    text = cli(command, "--help").stdout
    for option in ("columns", "exclude", "drop-missing", "no-header", "decimal", "encoding"):
        assert f"--{option} " in text
    assert "--reading" not in text


@pytest.mark.parametrize("options", [[], ["-k", 2]])
def test_eig_does_not_symmetrize_beyond_rounding(cli, options):
    assert cli("eig", "1e7 5; -5 1e7", *options).stdout.count("5.j") == 2
    chain = "0.9999999 0.0000005; 0.0000001 0.9999995"
    vectors = np.array(facts(cli("eig", chain, "--json", *options))["eigenvectors"])
    np.testing.assert_allclose(vectors[:, 0], np.array([5, 1]) / 26**0.5, rtol=1e-6)
    assert "not symmetric" in cli("eig", chain, "--mass", "1 0; 0 1", *options).stderr
    assert "ascending" in cli("eig", "2 0.3; 0.30000000000000004 2").stdout
