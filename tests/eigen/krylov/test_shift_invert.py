import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import scipy.io
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, diags_array

import linalg_scratch as ls

from ...support import assert_pairs, second_difference, symmetric


@given(st.integers(0, 10**6), st.sampled_from([2, 9, 80]), st.booleans(), st.booleans())
def test_a_shift_that_is_an_eigenvalue(seed, n, diagonal, sparse):
    rng = np.random.default_rng(seed)
    values, k = rng.integers(-3, n, n) * 1.0, int(rng.integers(1, min(n, 7) + 1))
    a = np.diag(values) if diagonal else ls.gallery.with_eigenvalues(values, seed=seed)
    run = ls.lanczos(csr_array(a) if sparse else a, k, sigma=values[0])
    np.testing.assert_allclose(
        abs(run.eigenvalues - values[0]), np.sort(abs(values - values[0]))[:k], atol=1e-9
    )
    assert_pairs(a, run, run.eigenvalues)


def test_a_laplacians_zeros_are_exact():
    path = second_difference(70)
    path[0, 0] = path[-1, -1] = 1
    a = csr_array(np.kron(np.eye(3), path))
    for run in ls.lanczos(a, 4, sigma=0), ls.lanczos(a, 4, which="smallest"):
        np.testing.assert_allclose(
            run.eigenvalues, [0, 0, 0, 2 - 2 * np.cos(np.pi / 70)], rtol=1e-10
        )


@pytest.mark.parametrize("offset", [0.0, -5.0, 3.0])
def test_the_smallest_of_a_sparse_matrix_take_few_steps(offset):
    n = 3000
    a = diags_array([-1.0, 2 + offset, -1], offsets=[-1, 0, 1], shape=(n, n))
    run = ls.lanczos(a, 3, which="smallest")
    expected = offset + 4 * np.sin(np.arange(1, 4) * np.pi / (2 * n + 2)) ** 2
    np.testing.assert_allclose(run.eigenvalues, expected, rtol=1e-9)
    assert run.iterations < 1000 and run.options["sigma"] < expected[0]


def test_a_stiffness_matrix(data):
    a = scipy.io.mmread(data / "matrix_market/bcsstk13.mtx", spmatrix=False)
    run = ls.lanczos(a, 4, which="smallest")
    np.testing.assert_allclose(run.eigenvalues, ls.eigvalsh(a.toarray())[:4], rtol=1e-6)
    assert run.iterations < 500


@pytest.mark.parametrize("which", ["magnitude", "largest", "smallest"])
def test_the_ends_of_a_pencil(which, rng):
    a, b = symmetric(rng, 90), ls.gallery.fe_string(90)[1]
    expected = scipy.linalg.eigvalsh(a, b)
    merit = {"magnitude": abs(expected), "largest": expected, "smallest": -expected}[which]
    values, v = ls.lanczos(a, 3, b=csr_array(b), which=which)
    np.testing.assert_allclose(values, expected[np.argsort(-merit)[:3]], rtol=1e-10)
    np.testing.assert_allclose(v.T @ b @ v, np.eye(3), atol=1e-10)


def test_exactly_singular_shifts_do_not_crash_the_sparse_factorization():
    program = """
        import numpy as np
        from scipy.sparse import csr_array, diags_array, kronsum
        import linalg_scratch as ls

        for n in range(20, 200, 10):
            star = np.zeros((n, n))
            star[0, 1:] = star[1:, 0] = 1
            assert ls.lanczos(csr_array(star), 1, sigma=0).eigenvalues[0] == 0
        path = diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(60, 60))
        np.testing.assert_allclose(ls.lanczos(kronsum(path, path), 2, sigma=4).eigenvalues, 4)
    """
    environment = os.environ | {"MALLOC_PERTURB_": "165"}
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], env=environment, check=True)


def test_a_trace_has_every_step_and_the_switch_to_a_shift():
    path = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(300, 300))
    run = ls.lanczos(path - scipy.sparse.eye_array(300), 1, which="smallest", trace=True)
    kinds = [step.kind for step in run.trace]
    assert kinds.count("expansion") == run.iterations and kinds.count("switch") == 1
    sigma = run.trace[kinds.index("switch")].shift
    assert sigma + 1 / run.trace[-1].values[0] == pytest.approx(run.eigenvalues[0])
    before, after = ls.explain(run).text(abridge=False).split("· switch")
    assert "by A," in before and "by A," not in after and "by (A − σI)⁻¹," in after
