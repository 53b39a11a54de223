import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import LinAlgError
from scipy.sparse import csr_array

import linalg_scratch as ls
from linalg_scratch.study.reference import compute_definite_eigenvalues

from ...support import make_covariance, second_difference, symmetric

CANTILEVER = np.array([1.8751040687, 4.6940911330, 7.8547574382]) ** 4
WAYS = {
    "dense": lambda k, m: [factor[..., :3] for factor in ls.eigh(k, b=m)],
    "lanczos": lambda k, m: ls.lanczos(k, 3, b=m, which="smallest"),
    "sparse": lambda k, m: ls.lanczos(csr_array(k), 3, b=csr_array(m), which="smallest"),
    "sigma": lambda k, m: ls.lanczos(csr_array(k), 3, b=csr_array(m), sigma=0),
}


@pytest.mark.parametrize("solve", WAYS.values(), ids=WAYS)
def test_a_string_and_a_beam_have_their_known_frequencies(solve):
    cosines = np.cos(np.arange(1, 4) * np.pi / 201)
    string = 6 * 201**2 * (1 - cosines) / (2 + cosines)
    np.testing.assert_allclose(string, (np.arange(1, 4) * np.pi) ** 2, rtol=2e-4)
    for (k, m), expected, rtol in (
        (ls.gallery.fe_string(200), string, 1e-10),
        (ls.gallery.fe_beam(60), CANTILEVER, 2e-6),
    ):
        values, v = solve(k, m)
        np.testing.assert_allclose(values, expected, rtol=rtol)
        np.testing.assert_allclose(v.T @ m @ v, np.eye(3), atol=1e-10)


@pytest.mark.parametrize("solve", WAYS.values(), ids=WAYS)
def test_a_penalty_holds_a_node_and_spoils_no_mode(solve):
    k, m = ls.gallery.fe_string(60)
    expected = scipy.linalg.eigvalsh(k[1:, 1:], m[1:, 1:])[:3]
    k[0, 0] = 1e25
    np.testing.assert_allclose(next(iter(solve(k, m))), expected, rtol=1e-9)


@pytest.mark.parametrize("n", [0, 1, 7, 33, 70, 301])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_against_scipy(n, imaginary, rng):
    a, root = rng.normal(size=(2, n, n)) + imaginary * rng.normal(size=(2, n, n))
    a, b = a + a.conj().T, root @ root.conj().T + n * np.eye(n)
    for scale in (1, 1e-280, 1e280):
        values, v = ls.eigh(a * scale, b=b * scale)
        np.testing.assert_allclose(values, scipy.linalg.eigvalsh(a, b), atol=1e-13)
        np.testing.assert_allclose(v.conj().T @ (b * scale) @ v, np.eye(n), atol=1e-12)
        np.testing.assert_allclose((a @ v - b @ v * values) * scale**0.5, 0, atol=1e-12)
    np.testing.assert_allclose(ls.eigvalsh(np.triu(a), "U", b=np.triu(b)), values, atol=1e-13)


def test_stacks_and_types(rng):
    stack, b = symmetric(rng, 2, 3, 4), np.diag([1, 2, 3, 4])
    expected = ls.eigvalsh(stack[1, 2], b=b)
    np.testing.assert_allclose(ls.eigh(stack, b=b).eigenvalues[1, 2], expected, atol=1e-14)
    assert ls.eigh(np.float32(stack), b=np.float32(b)).eigenvectors.dtype == np.float32
    assert ls.eigh(stack, b=b + 0j).eigenvectors.dtype == np.complex128


@pytest.mark.parametrize(
    "solve",
    [
        lambda b: ls.eigh(np.eye(2), b=b),
        lambda b: ls.lanczos(np.eye(2), 1, b=b),
        lambda b: ls.lanczos(csr_array(np.eye(2)), 1, b=csr_array(b), sigma=0.5),
    ],
)
@pytest.mark.parametrize(
    ("b", "cause"),
    [
        ([[1, 2], [2, 1]], "b is not positive definite"),
        ([[0, 1], [1, 0]], "b is not positive definite"),
        ([[2, 1], [0, 2]], r"not symmetric: b\["),
        ([[1, 0], [0, np.nan]], r"b\[1, 1\] is nan"),
        (np.eye(3), "b must have the shape of a"),
    ],
)
def test_a_bad_b_is_named(solve, b, cause):
    with pytest.raises(LinAlgError, match=cause):
        solve(b)


def test_a_singular_b_needs_a_shift():
    b = np.diag([1, 0])
    with pytest.raises(LinAlgError, match="b is not positive definite"):
        ls.eigh(np.eye(2), b=b)
    with pytest.raises(LinAlgError, match="b is singular"):
        ls.lanczos(np.eye(2), 1, b=b)
    assert ls.lanczos(np.eye(2), 1, b=b, sigma=0.5).eigenvalues == pytest.approx([1])


def assert_pencil_pairs(a, b, values, vectors, rtol):
    """The vectors are B-orthonormal, and each Rayleigh quotient matches its own value."""
    adjoint = vectors.conj().mT
    assert abs(adjoint @ b @ vectors - np.eye(a.shape[-1])).max() < 1e-11
    np.testing.assert_allclose(np.einsum("...ij,...ji->...i", adjoint, a @ vectors), values, rtol)


@pytest.mark.parametrize("n", [10, 100, 300])
def test_tiny_masses_leave_the_lowest_modes(n):
    stiffness, mass = second_difference(n), np.diag(np.resize([1, 1e-15], n))
    heavy, light = slice(0, n, 2), slice(1, n, 2)
    condensed = stiffness[heavy, heavy] - stiffness[heavy, light] @ stiffness[light, heavy] / 2
    expected = np.linalg.eigvalsh(condensed)
    np.testing.assert_allclose(ls.eigvalsh(stiffness, b=mass)[: n // 2], expected, rtol=1e-9)
    assert_pencil_pairs(stiffness, mass, *ls.eigh(stiffness, b=mass), rtol=1e-9)


@pytest.mark.parametrize("penalty", [1e16, 1e30, 1e100])
@pytest.mark.parametrize("element_count", [6, 156])
def test_penalty_supports_leave_the_lowest_modes(penalty, element_count):
    stiffness, mass = ls.gallery.fe_beam(element_count)
    supports = np.arange(2, 2 * element_count, 2 * element_count // 3)
    is_free = ~np.isin(np.arange(len(mass)), supports)
    free = np.ix_(is_free, is_free)
    expected = 1 / scipy.linalg.eigvalsh(mass[free], stiffness[free])[:-4:-1]
    stiffness[supports, supports] += penalty
    np.testing.assert_allclose(ls.eigvalsh(stiffness, b=mass)[:3], expected, rtol=1e-6)
    np.testing.assert_allclose(ls.eigh(stiffness, b=mass).eigenvalues[:3], expected, rtol=1e-6)


@given(
    n=st.sampled_from([2, 3, 8, 9, 16, 17, 40]),
    count=st.sampled_from([1, 5, 19]),
    decades=st.sampled_from([0, 3, 12]),
    is_complex=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_stacks_of_graded_pencils(n, count, decades, is_complex, seed):
    rng = np.random.default_rng(seed)
    scales = 10.0 ** (decades * rng.choice([0, 0.4, 1], (2, count, n)))
    a, b = np.array([[make_covariance(row, rng) for row in rows] for rows in scales])
    expected = []
    for a_i, b_i in zip(a, b, strict=True):
        order = np.argsort(a_i.diagonal() / b_i.diagonal())
        a_i, b_i = a_i[np.ix_(order, order)], b_i[np.ix_(order, order)]
        root = np.linalg.cholesky(b_i)
        half = scipy.linalg.solve_triangular(root, a_i, lower=True)
        c = scipy.linalg.solve_triangular(root, half.T, lower=True)
        expected.append(compute_definite_eigenvalues(c))
    if is_complex:
        phases = np.exp(1j * rng.normal(size=n))
        a, b = (x * np.outer(phases, phases.conj()) for x in (a, b))
    values, vectors = ls.eigh(a, b=b)
    np.testing.assert_allclose(values, expected, rtol=1e-11)
    np.testing.assert_allclose(ls.eigvalsh(a, b=b), expected, rtol=1e-11)
    assert_pencil_pairs(a, b, values, vectors, rtol=1e-11)


@given(n=st.sampled_from([2, 3, 5, 12, 40, 150]), seed=st.integers(0, 1000))
def test_a_singular_b_raises_in_any_units_and_type(n, seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(n, n - 1)) * 10 ** rng.uniform(-4, 4, (n, 1))
    b = root @ root.T
    stack = np.tile(np.eye(n), (7, 1, 1))
    stack[4] = b
    for singular in (b, b.astype(np.float32), stack):
        with pytest.raises(LinAlgError, match="singular to working precision"):
            ls.eigvalsh(2 * b, b=singular)
    nearly_singular = b + 1e-12 * np.diag(b.diagonal())
    assert np.isfinite(ls.eigvalsh(np.eye(n), b=nearly_singular)).all()


@pytest.mark.parametrize("n", [2, 20])
def test_an_error_names_the_pencil_in_a_stack(n):
    a, b = np.tile(np.eye(n), (2, 3, 4, 1, 1))
    b[2, 1, :2, :2] = [[0.01, 0.03], [0.03, 0.09]]
    with pytest.raises(LinAlgError, match=r"not positive definite: the matrix at index \[2, 1\]"):
        ls.eigh(a, b=b)
    b[0, 3, 1, 1] = np.nan
    with pytest.raises(LinAlgError, match=r"b\[0, 3, 1, 1\] is nan"):
        ls.eigh(a, b=b)
