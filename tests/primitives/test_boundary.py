"""The rules that hold for every function."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.linalg import LinAlgError
from scipy.sparse.linalg import LinearOperator

import linalg_scratch as ls

A = np.array([[4.0, 1, 2], [1, 3, 0], [2, 0, 5]])
SYMMETRIC = {
    "jacobi_eigh": ls.jacobi_eigh,
    "qr_eigh": ls.qr_eigh,
    "eigh": ls.eigh,
    "eigvalsh": lambda a: [ls.eigvalsh(a)],
    "power_iteration": partial(ls.power_iteration, k=2),
    "lanczos with sigma": partial(ls.lanczos, k=1, sigma=1.5),
    "lanczos": partial(ls.lanczos, k=2),
    "tridiagonalize": ls.tridiagonalize,
}
GENERAL = {
    "golub_kahan_svd": ls.golub_kahan_svd,
    "svd": ls.svd,
    "svdvals": lambda a: [ls.svdvals(a)],
    "truncated_svd": partial(ls.truncated_svd, k=2),
    "qr": ls.qr,
    "eig": ls.eig,
    "eigvals": lambda a: [ls.eigvals(a)],
    "schur": ls.schur,
    "hessenberg": ls.hessenberg,
    "qr_iteration": ls.qr_iteration,
    "inverse_iteration": partial(ls.inverse_iteration, shift=1),
    "subspace_iteration": partial(ls.subspace_iteration, k=2),
    "arnoldi": partial(ls.arnoldi, k=2),
    "randomized_svd": partial(ls.randomized_svd, k=2),
    "pinv": lambda a: [ls.pinv(a)],
    "cond": lambda a: [ls.cond(a)],
    "lstsq": lambda a: ls.lstsq(a, np.ones(3, "f"))[::3],
    "bidiagonalize": ls.bidiagonalize,
    "pagerank": lambda a: [ls.pagerank(a)],
    "pca_from_scratch": partial(ls.pca_from_scratch, k=2),
}
ALL = SYMMETRIC | GENERAL
EVERY_FUNCTION = pytest.mark.parametrize("solve", ALL.values(), ids=ALL)
COMPLEX_TOO = ("eigh", "eigvalsh", "svd", "svdvals", "qr", "tridiagonalize", "bidiagonalize")
COMPLEX_TOO += ("eig", "eigvals", "schur", "hessenberg", "qr_iteration", "pinv", "cond", "lstsq")
COMPLEX_TOO += ("lanczos", "lanczos with sigma", "arnoldi", "inverse_iteration")
COMPLEX_TOO += ("truncated_svd", "randomized_svd")


def read_only(a):
    a = a.copy()
    a.flags.writeable = False
    return a


@EVERY_FUNCTION
def test_every_form_gives_the_same_answer(solve):
    expected = list(solve(A.copy()))
    forms = [
        A.copy(),
        A.tolist(),
        A.astype(np.int8),
        A.astype(">f8"),
        A.astype(object),
        np.asfortranarray(A),
        read_only(A),
        np.repeat(A, 2, 1)[:, ::2],
        pd.DataFrame(A),
        np.ma.array(A),
    ]
    for form in forms:
        for found, wanted in zip(solve(form), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)
        np.testing.assert_array_equal(np.asarray(form, float), A)


@EVERY_FUNCTION
def test_float32_in_gives_float32_out(solve):
    for found, wanted in zip(solve(A.astype(np.float32)), solve(A), strict=True):
        assert found.dtype == (np.complex64 if np.iscomplexobj(wanted) else np.float32)
        np.testing.assert_allclose(found, wanted, atol=1e-5)


@EVERY_FUNCTION
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", [(0, 0), (0, 2), (2, 1)])
def test_an_entry_that_is_not_finite_is_named(solve, bad, place):
    a = A.copy()
    a[place] = bad
    with pytest.raises(LinAlgError, match=rf"\[{place[0]}, {place[1]}\] is {bad}"):
        solve(a)


@EVERY_FUNCTION
def test_masks_text_and_wrong_shapes_are_refused(solve):
    with pytest.raises(LinAlgError, match=r"\[1, 2\] is masked"):
        solve(np.ma.masked_equal(A, 0))
    with pytest.raises(TypeError, match="numbers"):
        solve([["a", "b"], ["c", "d"]])
    with pytest.raises(ValueError, match="differ in length"):
        solve([[1, 2], [3]])
    with pytest.raises(ValueError, match=r"shape is \(3,\)"):
        solve(A[0])


@pytest.mark.parametrize("name", [name for name in ALL if name not in COMPLEX_TOO])
def test_an_imaginary_part_is_never_dropped(name):
    with pytest.raises(LinAlgError, match="complex"):
        ALL[name](np.array([[0.5, 0.5j], [-0.5j, 0.5]]))


@pytest.mark.parametrize("solve", SYMMETRIC.values(), ids=SYMMETRIC)
@pytest.mark.parametrize("n", [5, 300])
def test_asymmetry_is_refused_but_rounding_is_not(solve, n):
    q = ls.gallery.orthogonal(n)
    a = q * 0.5 ** np.arange(n) * 1.1 @ q.T
    assert not np.array_equal(a, a.T)
    assert np.isfinite(next(iter(solve(a)))).all()
    a[1, 3] += 1e-5
    with pytest.raises(LinAlgError, match=r"not symmetric: a\[1, 3\]"):
        solve(a)
    with pytest.raises(LinAlgError, match="square"):
        solve(a[:2])


@pytest.mark.parametrize(
    "solve",
    [ls.eigh, ls.eig, ls.schur, ls.svdvals, ls.jacobi_eigh, ls.golub_kahan_svd, ls.power_iteration],
)
def test_a_value_beyond_the_type_is_an_error(solve):
    for a in (np.full((3, 3), 1e308), np.full((3, 3), 3e38, np.float32)):
        with pytest.raises(LinAlgError, match="overflow"):
            solve(a)


@pytest.mark.parametrize(
    ("solve", "options"),
    [
        (ls.jacobi_eigh, {"pivot": "largest"}),
        (ls.jacobi_eigh, {"tol": -1}),
        (ls.jacobi_eigh, {"trace": "yes"}),
        (ls.golub_kahan_svd, {"max_iter": 1.5}),
        (ls.qr_eigh, {"shift": 3}),
        (ls.qr_iteration, {"shift": "francis"}),
        (ls.qr_iteration, {"shift": np.nan}),
        (ls.schur, {"output": "upper"}),
        (ls.lanczos, {"sigma": 1j, "k": 1}),
        (ls.arnoldi, {"max_iter": 0, "k": 1}),
        (ls.randomized_svd, {"oversample": -1, "k": 1}),
        (ls.pinv, {"rcond": np.nan}),
        (ls.eigh, {"UPLO": "x"}),
        (ls.svd, {"method": "qr"}),
        (ls.power_iteration, {"k": 4}),
        (ls.power_iteration, {"k": 0}),
        (ls.lanczos, {"k": 1.0}),
        (ls.truncated_svd, {"k": 4}),
    ],
)
def test_a_bad_option_is_named(solve, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        solve(A, **options)


def test_what_cannot_fit_in_memory_is_refused_at_once():
    for solve in (ls.svd, partial(ls.golub_kahan_svd, full_matrices=True)):
        with pytest.raises(MemoryError, match="full_matrices=False"):
            solve(np.ones((2_000_000, 2)))
    for solve in (
        ls.eigh,
        ls.eig,
        ls.schur,
        ls.jacobi_eigh,
        ls.svdvals,
        ls.pinv,
        ls.cond,
        ls.matrix_rank,
    ):
        with pytest.raises(MemoryError, match="GB"):
            solve(np.broadcast_to(1.0, (10**6, 10**6)))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_gives_matrices():
    a = np.asmatrix(A)
    for u, s, vh in (
        ls.svd(a),
        ls.svd(a, hermitian=True),
        ls.golub_kahan_svd(a),
        ls.truncated_svd(a, 3),
    ):
        np.testing.assert_allclose(u * np.diag(s) * vh, A, atol=1e-13)
    for solve in (
        ls.eigh,
        ls.eig,
        ls.qr_iteration,
        ls.jacobi_eigh,
        ls.qr_eigh,
        partial(ls.lanczos, k=3),
    ):
        values, vectors = solve(a)
        assert type(values) is np.ndarray
        np.testing.assert_allclose(vectors * np.diag(values) * vectors.T, A, atol=1e-13)
    q, r = ls.qr(a)
    np.testing.assert_allclose(q * r, A, atol=1e-13)


@pytest.mark.parametrize("n", [5, 300])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("form", [scipy.sparse.csr_array, scipy.sparse.csc_array])
def test_a_sparse_matrix_with_unsorted_indices_is_untouched(n, dtype, form, rng):
    dense = rng.integers(1, 9, (n, n)).astype(dtype)
    a = form((dense.ravel(), np.tile(np.arange(n)[::-1], n), np.arange(n + 1) * n), (n, n))
    expected = np.linalg.eigvals(a.toarray().astype(float)).real.max()
    for array in (a.data, a.indices, a.indptr):
        array.flags.writeable = False
    assert ls.power_iteration(a).eigenvalues[0] == pytest.approx(expected, rel=1e-6)
    assert ls.spectral_norm(a) >= expected and ls.pagerank(a).sum() == pytest.approx(1)
    assert ls.PCA(2).fit_transform(a).shape == (n, 2)
    with pytest.raises(LinAlgError, match="not symmetric"):
        ls.lanczos(a, 1)
    assert a.indices[0] == n - 1


def test_odd_types_of_operator_and_sparse_matrix():
    class Untyped(LinearOperator):
        def _matvec(self, x):
            return A @ x

    found = ls.lanczos(Untyped(None, A.shape), 3, which="smallest").eigenvalues
    np.testing.assert_allclose(found, np.linalg.eigvalsh(A))
    if np.finfo(np.longdouble).bits > 64:
        long = scipy.sparse.csr_array(np.ones((300, 300), np.longdouble))
        for solve in (ls.power_iteration, ls.spectral_norm, ls.pagerank, ls.PCA(1).fit):
            with pytest.raises(TypeError, match="convert it to float64"):
                solve(long)
