"""Every code block, example, figure and the notebook, run as a reader would."""

import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from .support import ROOT, run_python

DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), *sorted(DOCS.rglob("*.md"))]
EVERY_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(DOCS / f"examples/{name}.py"), run_name="__main__")
        assert Image.open(f"{name}.png").width > 500
        return capsys.readouterr().out

    return run


@EVERY_PAGE
def test_code_blocks(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert {language for language, _ in blocks} <= {"pycon", "bash", "diff", "text"}
    session = "\n".join(code for language, code in blocks if language == "pycon")
    examples = doctest.DocTestParser().get_doctest(session, {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0
    for language, code in blocks:
        if language == "bash" and not code.startswith("python3 -m venv"):  # .ci/run does those two.
            if not shutil.which("bash"):
                pytest.skip("no bash to run the shell blocks with")
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


@EVERY_PAGE
def test_links_and_included_sources_exist(page):
    source_of = runpy.run_path(str(DOCS / "tools/pages.py"))["source_of"]
    for path, name in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / path).exists(), path
        if name and path.endswith(".py"):
            assert f"def {name}(" in source_of(page.parent / path, name)


LABS = (DOCS / "handbook/labs.md").read_text("utf-8").split("\n## ")[1:]


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.split("\n")[0])
def test_a_labs_edit_has_the_effect_shown(lab, copy):
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", lab, re.MULTILINE | re.DOTALL))
    header, *lines = blocks["diff"].splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
    source = copy / header.split()[1]
    assert source.read_text("utf-8").count(old) == 1
    source.write_text(source.read_text("utf-8").replace(old, new), "utf-8")
    code = doctest.script_from_examples(blocks["pycon"])
    assert run_python(code, copy, PYTHONPATH=None, NUMBA_DISABLE_JIT="1") == blocks["text"].strip()


@pytest.mark.parametrize(
    ("page", "loop"),
    [
        ("power", "iterate"),
        ("jacobi", "cyclic_jacobi"),
        ("qr", "reduce_to_tridiagonal"),
        ("qr", "qr_iterate"),
        ("golub_kahan", "reduce_to_bidiagonal"),
        ("golub_kahan", "bidiagonal_qr"),
        ("lanczos", "expand"),
        ("lanczos", "run_restart_loop"),
        ("schur", "reduce_to_hessenberg"),
        ("schur", "francis_iterate"),
        ("arnoldi", "expand"),
    ],
)
def test_each_main_loop_is_quoted_and_short(page, loop):
    source_of = runpy.run_path(str(DOCS / "tools/pages.py"))["source_of"]
    (path,) = re.findall(rf"\(([^()]+)#{loop}\)", (DOCS / f"handbook/{page}.md").read_text("utf-8"))
    source = source_of(DOCS / "handbook" / path, loop)
    assert len(source.splitlines()) <= 25 and not re.search("lanes|parts|cancelled", source)


@pytest.mark.filterwarnings("ignore:Proactor event loop")  # ZeroMQ's remark on Windows.
def test_the_notebook():
    import nbformat
    from nbclient import NotebookClient

    notebook = NotebookClient(nbformat.read(DOCS / "tour.ipynb", 4), timeout=600).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert any("<iframe" in data.get("text/html", "") for data in shown)
    assert any("image/png" in data for data in shown)


def test_the_handbooks_figures_can_be_redrawn(tmp_path):
    runpy.run_path(str(DOCS / "tools/figures.py"))["redraw_handbook"](tmp_path)
    examples = {f"{script.stem}.png" for script in DOCS.glob("examples/*.py")}
    drawn = {path.name for path in tmp_path.iterdir()}
    assert drawn | examples == {path.name for path in DOCS.glob("figures/*.png")}


def test_eigenfaces_from_a_folder(example, rng):
    for person in range(6):
        Path(f"faces/{person}").mkdir(parents=True)
        face = rng.uniform(40, 200, (14, 12))
        for i in range(10):
            Image.fromarray(np.uint8(face + rng.normal(0, 5, face.shape))).save(
                f"faces/{person}/{i}.pgm"
            )
    assert "18 of 18 recognised" in example("eigenfaces", "faces")


def test_eigenfaces_recognise_as_many_as_scikit_learn(example, data):
    from sklearn.decomposition import PCA

    output = example("eigenfaces", data / "faces/orl_faces.npz")
    script = runpy.run_path(str(DOCS / "examples/eigenfaces.py"))
    images, labels = script["load"](data / "faces/orl_faces.npz")
    rows, test = images.reshape(400, -1), script["held_out"](labels)
    scores = PCA(svd_solver="full").fit(rows[~test]).transform(rows)
    counts = re.findall(r"k = +(\d+):.* (\d+) of 120", output)
    assert len(counts) == 6
    for k, hits in counts:
        assert int(hits) == script["recognised"](scores[:, : int(k)], labels, test)


def test_embeddings(example, rng):
    np.save("v.npy", rng.normal(size=(600, 4)) @ rng.normal(size=(4, 24)))
    _, by_pca, truncated = (line.split() for line in example("embeddings", "v.npy").splitlines())
    assert float(by_pca[2]) > 0.99 > float(truncated[2])


def test_low_rank(example):
    np.save("w.npy", np.diag(np.arange(1.0, 31)))
    assert "spectral norm 30.00" in example("low_rank", "--weights", "w.npy")


def test_curvature(example):
    peaks = [
        int(x.replace(",", "")) for x in re.findall(r"peaks at ([\d,]+)", example("curvature"))
    ]
    assert peaks[:2] == [1, 1] and min(peaks[2:]) > 10


def test_pagerank(example):
    np.savetxt("star.txt", [[i, 70] for i in range(9)] + [[70, 3]], "%d")
    assert example("pagerank", "star.txt").startswith("1. node 70")
