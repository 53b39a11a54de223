import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import linalg_scratch as ls
from linalg_scratch import thresholds
from linalg_scratch.singular import stacks as svd_stacks

from ..support import (
    EIGH_METHODS,
    SVD_METHODS,
    assert_eigh,
    assert_svd,
    assert_values,
    public_matrices,
    run_python,
    symmetric,
)

ENTRIES = st.one_of(
    st.integers(-2, 2).map(float),
    st.floats(-1e150, 1e150, allow_subnormal=False).filter(lambda x: abs(x) > 1e-280),
)


@pytest.mark.parametrize("family", ["uniform", "repeated", "glued wilkinson", "graded", "ones"])
def test_large_enough_for_threads(family):
    a, b = ls.gallery.symmetric(family, 523), ls.gallery.general(family, 480, 517)
    assert_eigh(a, ls.eigh(a))
    assert_values(a, ls.eigvalsh(a), "eigh")
    assert_svd(b, ls.svd(b))
    assert_values(b, ls.svdvals(b), "svd")


@pytest.mark.parametrize("n", [1, 2, 5, 17, 50])
@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_complex(n, dtype, rng, monkeypatch):
    monkeypatch.setattr(thresholds, "TALL_FROM", 0)
    tall = (rng.normal(size=(5 * n, n)) + 1j * rng.normal(size=(5 * n, n))).astype(dtype)
    hermitian = tall[:n] + tall[:n].conj().T
    result = ls.eigh(hermitian, method="divide_conquer")
    assert_eigh(hermitian, result)
    assert (result.eigenvalues.dtype, result.eigenvectors.dtype) == (tall.real.dtype, dtype)
    for a in (tall, tall.T, tall.T.copy(), tall[: n + 1]):
        assert_svd(a, ls.svd(a, False, method="divide_conquer"))


@pytest.mark.parametrize("n", [1, 2, 4, 8, 9])
def test_complex_stacks(n, rng):
    scales = 10.0 ** rng.choice([-290, -150, 0, 0, 0, 150, 290], (23, 1, 1))
    stack = rng.normal(size=(23, n + 2, n)) + 1j * rng.normal(size=(23, n + 2, n))
    stack[0], stack[1], stack[2], stack[3] = 0, 1j, stack[2].real, np.eye(n + 2, n)
    hermitian = (stack[:, :n] + stack[:, :n].conj().mT) * scales
    for a, *pair, values in zip(
        hermitian, *ls.eigh(hermitian), ls.eigvalsh(hermitian), strict=True
    ):
        assert_eigh(a, pair)
        assert_values(a, values, "eigh")
    for form in (stack * scales, (stack * scales).mT):
        for a, *triplet, values in zip(form, *ls.svd(form, False), ls.svdvals(form), strict=True):
            assert_svd(a, triplet)
            assert_values(a, values, "svd")


def test_a_real_only_method_says_so():
    a = np.array([[0.5, 0.5j], [-0.5j, 0.5]])
    np.testing.assert_allclose(ls.eigvalsh(a), [0, 1], atol=1e-15)
    for solve in (ls.eigh, ls.svd):
        with pytest.raises(np.linalg.LinAlgError, match="real matrices only"):
            solve(a, method="jacobi")


@pytest.mark.parametrize("n", [1, 2, 3, 8, 9, 16, 17, 33])
def test_each_matrix_of_a_stack_has_its_own_scale(n):
    stack = np.array([case.matrix for case in ls.gallery.symmetric_cases([n])])
    for a, *pair, values in zip(stack, *ls.eigh(stack), ls.eigvalsh(stack), strict=True):
        assert_eigh(a, pair)
        assert_values(a, values, "eigh")
    for shape, full in (
        ((n, n), True),
        ((n + 2, n), False),
        ((n, n + 3), False),
        ((n + 1, n), True),
    ):
        stack = np.array([case.matrix for case in ls.gallery.general_cases([shape])])
        for a, *triplet, values in zip(stack, *ls.svd(stack, full), ls.svdvals(stack), strict=True):
            assert_svd(a, triplet)
            assert_values(a, values, "svd")


def test_a_stack_shared_among_threads(rng):
    stack = symmetric(rng, 3, 7001, 3)
    np.testing.assert_allclose(ls.eigh(stack).eigenvalues, np.linalg.eigvalsh(stack), atol=1e-13)
    np.testing.assert_allclose(ls.svd(stack).S, np.linalg.svdvals(stack), atol=1e-13)


@pytest.mark.parametrize("n", [3, 20])
def test_an_error_names_the_matrix_in_a_stack(n, rng):
    stack = symmetric(rng, 4, 9, n)
    stack[2, 7, 0, 1] += 1
    with pytest.raises(np.linalg.LinAlgError, match=r"not symmetric: a\[2, 7, 0, 1\]"):
        ls.eigh(stack)
    stack[3, 1, 2, 2] = np.inf
    for solve in (ls.eigh, ls.eigvalsh, ls.svd, ls.svdvals):
        with pytest.raises(np.linalg.LinAlgError, match=r"a\[3, 1, 2, 2\] is inf"):
            solve(stack)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=24), elements=ENTRIES))
def test_any_finite_matrix(a):
    square = a[: min(a.shape), : min(a.shape)]
    for eigh_method, svd_method in zip(EIGH_METHODS, SVD_METHODS, strict=True):
        assert_svd(a, ls.svd(a, method=svd_method), svd_method)
        assert_eigh(square + square.T, ls.eigh(square + square.T, method=eigh_method), eigh_method)
    assert_values(a, ls.svdvals(a, method="bisection"), "svd")
    assert_values(square + square.T, ls.eigvalsh(square + square.T, method="bisection"), "eigh")


def test_numpys_own_tests():
    output = run_python("""
        import os, numpy as np, pytest, linalg_scratch as ls
        for name in "eigh eigvalsh svd svdvals eig eigvals pinv lstsq matrix_rank".split():
            setattr(np.linalg, name, getattr(ls, name))
        chosen = "TestSVD or TestEig or TestPinv or TestLstsq or TestMatrixRank or test_pinv"
        chosen = f"({chosen}) and not test_UPLO"
        options = ["-q", "-p", "no:cacheprovider", "-c", os.devnull, "-k", chosen]
        raise SystemExit(pytest.main([*options, "--pyargs", "numpy.linalg.tests.test_linalg"]))
    """)
    assert " passed" in output


@pytest.mark.parametrize("large", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_public_matrices(data, large):
    checked = 0
    for name, a in public_matrices(data):
        if (min(a.shape) > 900) == large:
            checked += 1
            if np.array_equal(a, a.T):
                assert_eigh(a, ls.eigh(a), name)
                assert_values(a, ls.eigvalsh(a), "eigh", name)
            if name.endswith(".mtx") or not np.array_equal(a, a.T):
                assert_svd(a, ls.svd(a), name)
                assert_values(a, ls.svdvals(a), "svd", name)
    assert checked > 10


@pytest.mark.parametrize("imaginary", [0, 1j])
def test_bands_with_dense_blocks_among_them(imaginary, rng):
    """Columns that need no reflector skip their pass, and must not lose an update that is owed."""

    def block(n, width):
        a = rng.normal(size=(n, n)) + imaginary * rng.normal(size=(n, n)) * (width > 1)
        return np.triu(np.tril(a, width), 0 if width < 2 else -width)

    a = scipy.linalg.block_diag(
        *(block(n, w) for n, w in [(9, 1), (6, 6), (5, 0), (3, 3), (11, 1)])
    )
    a[10, 30] = a[16, 33] = 1
    assert_svd(a, ls.svd(a))
    assert_eigh(a + a.conj().T, ls.eigh(a + a.conj().T))


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (5, 3), (3, 5), (8, 8)])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_rank_deficient_stacks_stay_in_the_lanes(shape, imaginary, rng, monkeypatch):
    monkeypatch.setattr(svd_stacks, "solve_in_turn", lambda *_: pytest.fail("left the lanes"))
    stack = rng.normal(size=(6, 9, *shape)) + imaginary * rng.normal(size=(6, 9, *shape))
    stack[0, :, -1], stack[1, :, :, -1], stack[2, :, 1:], stack[3] = 0, 0, 0, 0
    stack[4, :, 0], stack[5, :, :, 0] = stack[4, :, 1], stack[5, :, :, 1]
    stack = rng.permutation(stack.reshape(-1, *shape))
    for full_matrices in (True, False):
        for a, *triplet in zip(stack, *ls.svd(stack, full_matrices), strict=True):
            assert_svd(a, triplet)


@pytest.mark.parametrize("n", [7, 8, 21, 150])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_the_svd_of_a_hermitian_matrix(n, imaginary, rng):
    a = rng.normal(size=(n, n)) + imaginary * rng.normal(size=(n, n))
    hermitian, low_rank = a + a.conj().T, a[:, :3] @ a[:, :3].conj().T
    almost = hermitian.copy()
    almost[-1, 2] *= 1 + 1e-9
    for matrix in (hermitian, -low_rank, almost, a + a.T, np.eye(n)[::-1]):
        assert_svd(matrix, ls.svd(matrix))
        assert_values(matrix, ls.svdvals(matrix), "svd")
