import io
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import mpmath
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import strategies as st
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.sparse.linalg import aslinearoperator

from linalg_scratch.study.accuracy import LIMIT, eigh_ratios, svd_ratios, value_ratio
from linalg_scratch.study.gallery import tridiagonal
from linalg_scratch.study.reference import true_values

ROOT = Path(__file__).parents[1]
EPS = np.finfo(float).eps
EIGH_METHODS = ("auto", "jacobi", "qr", "divide_conquer")
SVD_METHODS = ("auto", "jacobi", "golub_kahan", "divide_conquer")
# Both sides of every span, block, leaf and threshold.
SIZES = [0, 1, 2, 3, 4, 5, 7, 8, 9, 11, 12, 15, 16, 17, 20, 21, 24, 25, 31, 32, 33, 63, 65, 97]
FORMS = pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, aslinearoperator])


def wanted(values, which, k):
    merit = {"magnitude": np.abs, "largest": np.positive, "smallest": np.negative}[which]
    return values[np.argsort(-merit(values))[:k]]


def assert_values(a, found, kind, note=""):
    expected = true_values(a, kind)
    assert found.shape == expected.shape and value_ratio(a, found, expected) < LIMIT, note
    assert np.all(np.diff(found) * (1 if kind == "eigh" else -1) >= 0), note


def assert_eigh(a, result, note=""):
    ratios = eigh_ratios(a, *result, true_values(a, "eigh"))
    assert max(ratios) < LIMIT, (note, a.shape, ratios)
    assert np.all(np.diff(next(iter(result))) >= 0), note


def assert_svd(a, result, note=""):
    u, s, vh = result
    ratios = svd_ratios(a, u, s, vh, true_values(a, "svd"))
    assert max(ratios) < LIMIT, (note, a.shape, ratios)
    assert np.all(np.diff(s) <= 0) and np.all(s >= 0), note


def assert_pairs(a, result, expected, tol=1e-10):
    """A few eigenpairs, each within tol of its own value or else of rounding, and orthonormal."""
    values, vectors = result
    rounding = 8 * EPS * np.sqrt(len(a) + 16) * np.abs(np.linalg.eigvalsh(a)).max()
    np.testing.assert_allclose(values, expected, rtol=tol, atol=rounding)
    residuals = np.linalg.norm(a @ vectors - vectors * values, axis=0)
    assert (residuals <= tol * np.abs(values) + rounding).all()
    assert np.abs(vectors.T @ vectors - np.eye(len(values))).max() <= tol


def assert_same_values(found, expected, atol=1e-13):
    """The same complex numbers, in any order."""
    distances = abs(np.subtract.outer(found, expected))
    assert len(found) == len(expected) and distances[linear_sum_assignment(distances)].max() < atol


def assert_general_pairs(a, result, merit):
    """The pairs of most merit, in order, with unit vectors and residuals within the tolerance."""
    (values, vectors), everything = result, np.linalg.eigvals(a)
    np.testing.assert_allclose(
        merit(values), np.sort(merit(everything))[::-1][: len(values)], atol=1e-7
    )
    residuals = np.linalg.norm(a @ vectors - vectors * values, axis=0)
    assert (residuals <= 1e-10 * abs(values) + 100 * EPS * np.linalg.norm(a)).all()
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1)
    assert np.iscomplexobj(vectors) == values.imag.any()


def assert_triplets(a, result, k):
    (u, s, vh), expected = result, np.linalg.svdvals(a)
    rounding = 8 * EPS * np.sqrt(max(a.shape) + 16) * expected[0]
    np.testing.assert_allclose(s, expected[:k], rtol=1e-10, atol=rounding)
    for miss in (a @ vh.T - u * s, a.T @ u - vh.T * s):
        assert (np.linalg.norm(miss, axis=0) <= 1e-10 * s + rounding).all()
    np.testing.assert_allclose([u.T @ u, vh @ vh.T], [np.eye(k)] * 2, atol=1e-13)


def exact_values(a, kind):
    """Eigenvalues ("eigh") or singular values, ascending, from arithmetic with 450 digits."""
    with mpmath.workdps(450):
        m = mpmath.matrix(a.tolist())
        values = mpmath.eigsy(m if kind == "eigh" else m.T * m, eigvals_only=True)
        return np.sort([float(x if kind == "eigh" else mpmath.sqrt(abs(x))) for x in values])


def make_covariance(scales, rng):
    """D·H·D for these scales and a well-conditioned correlation matrix H."""
    return np.cov(rng.normal(size=(len(scales), 8 * len(scales)))) * np.outer(scales, scales)


def second_difference(n):
    return 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)


@st.composite
def badly_scaled(draw, kind, spans=(6, 14, 30)):
    """A small matrix with graded rows or columns, one huge entry or a far offset, and its kind."""
    n, span = draw(st.sampled_from([2, 3, 5, 8, 13, 22, 27])), draw(st.sampled_from(spans))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    m = n if kind == "eigh" else n * draw(st.sampled_from([1, 3]))
    a = rng.normal(size=(m, n))
    if draw(st.booleans()):
        a = np.triu(np.tril(a, 1), -1 if kind == "eigh" else 0)
    arrange = draw(st.sampled_from([np.copy, np.flip, rng.permutation]))
    rows, columns = (arrange(np.logspace(0, -span, length)) for length in a.shape)
    how = draw(st.sampled_from(["rows", "columns", "entry", "offset"]))
    if how == "entry":
        a[(rng.integers(n),) * 2] = 10.0**span
    elif how == "offset":
        a += 10.0 ** min(span, 8)
    elif kind == "eigh":
        a *= np.sqrt(np.outer(rows, rows))
    else:
        a *= rows[:, None] if how == "rows" else columns
    return (a + a.T if kind == "eigh" else a), how


def assert_signed(rows):
    for row in rows:
        assert row[np.flatnonzero(np.abs(row) >= np.abs(row).max() * (1 - 1e-9))[0]] > 0


def symmetric(rng, *shape):
    a = rng.normal(size=(*shape, shape[-1]))
    return a + a.swapaxes(-1, -2)


def public_matrices(folder):
    """Pairs of a file's name and its matrix, from STCollection and SuiteSparse."""
    for path in sorted(folder.glob("stcollection/*.dat")):
        _, d, e = np.loadtxt(path, skiprows=1, ndmin=2).T
        yield path.name, np.triu(tridiagonal(d, e), 0 if path.name.startswith("B_") else -1)
    for path in sorted(folder.glob("matrix_market/*.mtx")):
        yield path.name, scipy.io.mmread(path, spmatrix=False).toarray().astype(float)


def start_python(code, cwd=None, **variables):
    environment = {
        name: value for name, value in (os.environ | variables).items() if value is not None
    }
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.Popen(
        command, cwd=cwd, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def finish(process):
    try:
        output, errors = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == 0, output[-2000:] + errors[-4000:]
    return output.strip()


def run_python(code, cwd=None, **variables):
    """Run code in a process of its own, and return what it printed."""
    return finish(start_python(code, cwd, **variables))


def assert_legible(page, selector, scheme):
    """The page fits its window, and this text has a contrast of 4.5 on a ground of this scheme."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    picture = Image.open(io.BytesIO(page.locator(selector).first.screenshot())).convert("L")
    light = (np.asarray(picture) / 255) ** 2.2 + 0.05
    assert light.max() / light.min() > 4.5 and (np.median(light) > 0.5) == (scheme == "light")
