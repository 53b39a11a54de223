import tracemalloc

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from scipy.sparse.linalg import LinearOperator

import linalg_scratch as ls

from ...support import FORMS, assert_pairs, assert_signed, symmetric, wanted


@FORMS
@pytest.mark.parametrize("which", ["magnitude", "largest", "smallest"])
@pytest.mark.parametrize(("n", "k"), [(5, 5), (45, 44), (301, 1), (301, 12)])
def test_lanczos_against_eigh(form, which, n, k, rng):
    a = symmetric(rng, n)
    result = ls.lanczos(form(a), k, which=which)
    assert_pairs(a, result, wanted(np.linalg.eigvalsh(a), which, k))
    assert_signed(result.eigenvectors.T)


def test_the_double_eigenvalues_of_a_square_membrane():
    line = scipy.sparse.csr_array(ls.gallery.buckling_beam(40) / 41**2)
    modes = 2 - 2 * np.cos(np.arange(1, 41) * np.pi / 41)
    found = ls.lanczos(scipy.sparse.kronsum(line, line, "csr"), 10, which="smallest").eigenvalues
    np.testing.assert_allclose(found, np.sort(np.add.outer(modes, modes).ravel())[:10], rtol=1e-10)


def test_memory_is_proportional_to_nk():
    n = 200_000
    a = scipy.sparse.diags_array(1 / np.arange(1, n + 1)).tocsr()
    ls.lanczos(a, 5)
    tracemalloc.start()
    np.testing.assert_allclose(ls.lanczos(a, 5).eigenvalues, 1 / np.arange(1, 6))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * 70


@pytest.mark.parametrize(
    ("matvec", "cause"),
    [
        (lambda x: x * np.nan, "nan"),
        (lambda x: x[:-1], "wrong shape"),
        (lambda x: x * 1j, "complex"),
        (np.cumsum, "not symmetric"),
    ],
)
def test_a_bad_operator_is_named(matvec, cause):
    with pytest.raises(ValueError, match=cause):
        ls.lanczos(LinearOperator((30, 30), matvec, dtype=float), 2)


def test_an_unreachable_tolerance_is_raised(rng):
    with pytest.raises(ls.ConvergenceError, match="above tol=1e-18"):
        ls.lanczos(symmetric(rng, 60), 2, tol=1e-18)


def test_a_given_start_is_used_and_hides_nothing():
    run = ls.lanczos([[3, 1], [1, 3]], 2, v0=[1, 0], trace=True)
    assert [(s.value, s.residual) for s in run.trace if s.kind == "expansion"] == [(3, 1), (3, 0)]
    a = ls.gallery.buckling_beam(200)  # The start has no part along the antisymmetric modes.
    assert_pairs(a, ls.lanczos(a, 3, v0=np.ones(200)), np.linalg.eigvalsh(a)[:-4:-1])
    apart = np.kron(np.diag([1, 2, 3]), ls.gallery.symmetric("uniform", 10))
    assert_pairs(
        apart,
        ls.lanczos(apart, 1, v0=np.eye(30)[0]),
        wanted(np.linalg.eigvalsh(apart), "magnitude", 1),
    )


def test_max_iter_gives_the_ritz_values_so_far(rng):
    a, v = symmetric(rng, 80), rng.normal(size=80)
    with pytest.raises(ls.ConvergenceError, match="in 5 steps") as stopped:
        ls.lanczos(a, 2, which="largest", v0=v, max_iter=5)
    q = np.linalg.qr(np.transpose([np.linalg.matrix_power(a, j) @ v for j in range(5)])).Q
    np.testing.assert_allclose(
        stopped.value.result.eigenvalues, np.linalg.eigvalsh(q.T @ a @ q)[:-3:-1]
    )


def test_ghosts_appear_only_without_reorthogonalisation():
    a = np.diag([*np.linspace(0, 2, 200), 2.5, 3])
    np.testing.assert_allclose(ls.lanczos(a, 2, reorthogonalize=False, max_iter=120).eigenvalues, 3)
    np.testing.assert_allclose(ls.lanczos(a, 2, reorthogonalize=False).eigenvalues, [3, 2.5])
    np.testing.assert_allclose(ls.lanczos(a, 2).eigenvalues, [3, 2.5])
