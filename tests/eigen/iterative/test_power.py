import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.linalg import aslinearoperator

import linalg_scratch as ls

from ...support import assert_pairs, assert_signed

TOP_K = pytest.mark.parametrize("solve", [ls.power_iteration, ls.lanczos])


@TOP_K
@pytest.mark.parametrize(
    ("a", "expected"),
    [
        ([[0, 1], [1, 0]], [1, -1]),
        (np.diag([2, -2, 1]), [2, -2]),
        (5 * np.eye(4) - 1, [5]),
        (np.diag([*range(1, 98), 100, 100, 100]), [100, 100, 100]),
        (np.zeros((4, 4)), [0, 0, 0, 0]),
        (np.ones((5, 5)), [5, 0, 0]),
        (np.diag([-3, 3, -3, 3, 1]), [3, 3, -3, -3, 1]),
        ([[-7]], [-7]),
    ],
)
def test_hard_cases(solve, a, expected):
    for seed in range(5):
        assert_pairs(np.array(a, float), solve(a, len(expected), seed=seed), expected)


@pytest.mark.parametrize("deflation", ["projection", "hotelling"])
@pytest.mark.parametrize("scale", [1, 1e292, 1e-292])
def test_against_eigh(deflation, scale):
    a = ls.gallery.with_eigenvalues((-0.8) ** np.arange(90))
    result = ls.power_iteration(a * scale, 6, deflation=deflation)
    expected = sorted(np.linalg.eigh(a)[0], key=abs, reverse=True)[:6]
    assert_pairs(a, (result.eigenvalues / scale, result.eigenvectors), expected)
    assert_signed(result.eigenvectors.T)
    assert result.residual <= 1e-10


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda a: a.astype(np.int32),
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        scipy.sparse.csr_array,
        scipy.sparse.csc_matrix,
        scipy.sparse.coo_array,
        scipy.sparse.lil_array,
        aslinearoperator,
    ],
)
def test_every_form_of_a_matrix(form, rng):
    a = rng.integers(0, 4, (301, 301)).astype(float)
    for matrix in (a, a + a.T):
        result = ls.power_iteration(form(matrix))
        np.testing.assert_allclose(
            result.eigenvalues, np.linalg.eigvals(matrix).real.max(), rtol=1e-9
        )
        np.testing.assert_allclose(
            matrix @ result.eigenvectors, result.eigenvectors * result.eigenvalues, atol=1e-7
        )


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, np.float32, np.int64, scipy.sparse.csr_array]
)
def test_a_large_matrix_is_not_copied(form):
    a = form(np.ones((1500, 1500)))
    ls.power_iteration(a)
    tracemalloc.start()
    assert ls.power_iteration(a).eigenvalues[0] == pytest.approx(1500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1500 * 1500


@pytest.mark.parametrize(
    ("a", "options", "reason"),
    [
        ([[1, -2], [2, 1]], {}, r"complex pair 1 ± 2i"),
        (np.roll(np.diag([0.5, 1 / 3, 6]), 1, 0), {}, "share the largest modulus"),
        (np.diag([1, 0.99, 0.1]), {"max_iter": 200}, r"observed ratio of 0\.99"),
        (
            ls.gallery.with_eigenvalues([1, 0.5, 1e-9, 1e-10]),
            {"k": 3, "deflation": "hotelling", "tol": 1e-13},
            "projection",
        ),
    ],
)
def test_failure_says_why(a, options, reason):
    with pytest.raises(ls.ConvergenceError, match=reason) as caught:
        ls.power_iteration(a, **options)
    assert not caught.value.result.converged


def test_hotelling_never_returns_vectors_that_lean_on_each_other():
    with pytest.raises(ls.ConvergenceError, match="projection"):
        ls.power_iteration(
            ls.gallery.with_eigenvalues(0.1 ** np.arange(12)), 11, deflation="hotelling"
        )


def test_deflation_refuses_an_unsymmetric_matrix():
    with pytest.raises(np.linalg.LinAlgError, match=r"a\[0, 1\] is 1 but a\[1, 0\] is 0.*k=1"):
        ls.power_iteration([[2, 1], [0, 1]], 2)


@pytest.mark.parametrize(
    ("v0", "cause"), [([0, 0], "zero"), ([1, 2, 3], "2 entries"), ([1, np.nan], "nan")]
)
def test_bad_start(v0, cause):
    with pytest.raises(ValueError, match=cause):
        ls.power_iteration(np.eye(2), v0=v0)


@TOP_K
@given(st.lists(st.integers(-4, 4), min_size=1, max_size=9), st.integers(0, 1000))
def test_any_spectrum_of_small_integers(solve, values, seed):
    a = ls.gallery.with_eigenvalues(values, seed=seed)
    assert_pairs(a, solve(a, len(values), seed=seed), sorted(values, key=lambda x: (-abs(x), -x)))


def test_a_small_residual_does_not_fool_it_without_symmetry():
    assert ls.power_iteration([[1, 1e12], [0, 0.5]]).eigenvalues[0] == pytest.approx(1, rel=1e-8)


@TOP_K
def test_float32_that_is_symmetric_only_to_its_rounding(solve):
    q = ls.gallery.orthogonal(50).astype(np.float32)
    found = solve(q * np.arange(50, dtype=np.float32) @ q.T, 2).eigenvalues
    np.testing.assert_allclose(found, [49, 48], rtol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_wielandt_finds_several_pairs_of_an_unsymmetric_matrix(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(4, 30)
    values = 0.7 ** np.arange(n) * rng.choice([-1, 1], n)
    basis = np.eye(n) + rng.normal(size=(n, n)) / n**0.5 / 2
    a = basis * values @ np.linalg.inv(basis)
    actual, vectors = ls.power_iteration(a, 4, deflation="wielandt")
    np.testing.assert_allclose(actual, values[:4], rtol=1e-8)
    assert (np.linalg.norm(a @ vectors - vectors * actual, axis=0) <= 1e-10 * abs(actual)).all()


@pytest.mark.parametrize(
    ("a", "expected"),
    [
        ([[4, -1, 1], [-1, 3, -2], [1, -2, 3]], [6, 3, 1]),
        ([[-4, 14, 0], [-5, 13, 0], [-1, 0, 2]], [6, 3, 2]),
        ([[3, 0, 1], [0, 3, 1], [0, 0, 1]], [3, 3, 1]),
        ([[1, 2, 3], [2, 4, 6], [0, 0, 2]], [5, 2, 0]),
    ],
)
def test_wielandt_on_small_integer_matrices(a, expected):
    values, vectors = ls.power_iteration(a, 3, deflation="wielandt")
    np.testing.assert_allclose(values, expected, rtol=1e-9)
    np.testing.assert_allclose(a @ vectors, vectors * values, atol=1e-9)
    assert np.linalg.cond(vectors) < 1e3


def test_wielandt_names_a_complex_pair():
    with pytest.raises(ls.ConvergenceError, match=r"pair 2.*complex pair 1 ± 2i"):
        ls.power_iteration([[5, 1, 1], [0, 1, -2], [0, 2, 1]], 2, deflation="wielandt")
