"""The dense solvers keep every small value that NumPy keeps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linalg_scratch as ls
from linalg_scratch import thresholds
from linalg_scratch.eigen.symmetric import methods as eigh_methods
from linalg_scratch.singular import methods as svd_methods
from linalg_scratch.study.reference import (
    compute_accurate_singular_values,
    compute_definite_eigenvalues,
)

from ..support import (
    EIGH_METHODS,
    SVD_METHODS,
    assert_eigh,
    assert_svd,
    badly_scaled,
    exact_values,
    make_covariance,
    public_matrices,
    second_difference,
)


def assert_as_accurate(ours, numpys, a, exact):
    """Each value's error is within 100 times NumPy's, or 1e-13 of the value.

    One error of NumPy's can be near zero by luck, so its size is taken from four multiples of a.
    """
    theirs = np.max([abs(np.sort(numpys(c * a)) / c - exact) for c in (1, 1.1, 1.3, 1.7)], axis=0)
    assert (abs(np.sort(ours) - exact) <= np.maximum(100 * theirs, 1e-13 * abs(exact))).all()


@given(badly_scaled("eigh"))
def test_eigenvalues(case):
    a, exact = case[0], exact_values(case[0], "eigh")
    assert_as_accurate(ls.eigvalsh(a), np.linalg.eigvalsh, a, exact)
    assert_as_accurate(ls.eigh(a)[0], lambda x: np.linalg.eigh(x)[0], a, exact)
    assert_as_accurate(ls.qr_eigh(a).eigenvalues, lambda x: np.linalg.eigh(x)[0], a, exact)
    assert_eigh(a, ls.eigh(a))
    assert_eigh(a, ls.qr_eigh(a))


@given(badly_scaled("svd"), st.booleans())
def test_singular_values(case, wide):
    a, exact = case[0].T if wide else case[0], exact_values(case[0], "svd")
    assert_as_accurate(ls.svdvals(a), np.linalg.svdvals, a, exact)
    assert_as_accurate(ls.svd(a)[1], lambda x: np.linalg.svd(x)[1], a, exact)
    assert_as_accurate(ls.golub_kahan_svd(a).S, lambda x: np.linalg.svd(x)[1], a, exact)
    assert_svd(a, ls.svd(a))
    assert_svd(a, ls.golub_kahan_svd(a))


@pytest.mark.parametrize("method", EIGH_METHODS)
@pytest.mark.parametrize("huge", [1e20, 1e40, 1e250])
@pytest.mark.parametrize("n", [3, 12, 300])
def test_a_stiff_end(method, huge, n):
    a = second_difference(n)
    a[0, 0], expected = huge, 4 * np.sin(np.arange(1, n) * np.pi / 2 / n) ** 2
    for stiff in (a, a[::-1, ::-1]):
        for values, vectors in (ls.eigh(stiff, method=method), ls.qr_eigh(stiff)):
            np.testing.assert_allclose(values[:-1], expected, rtol=1e-15 * n * n)
            assert vectors[:, 0] @ stiff @ vectors[:, 0] == pytest.approx(expected[0], rel=1e-9)
        np.testing.assert_allclose(
            ls.eigvalsh(stiff, method=method)[:-1], expected, rtol=1e-15 * n * n
        )


@pytest.mark.parametrize("method", SVD_METHODS)
def test_graded_columns(method, rng):
    tiny = np.logspace(0, -20, 12)
    np.testing.assert_allclose(ls.svdvals(np.diag(tiny), method=method), tiny, rtol=1e-15)
    a = rng.normal(size=(300, 100)) * np.logspace(0, -14, 100)
    expected = np.linalg.svdvals(a)
    for form in (a, a.T, a[:, rng.permutation(100)]):
        np.testing.assert_allclose(ls.svdvals(form, method=method), expected, rtol=1e-13)
        u, s, vh = ls.svd(form, False, method=method)
        np.testing.assert_allclose(s, expected, rtol=1e-13)
        assert_svd(form, (u, s, vh))
    np.testing.assert_allclose(ls.golub_kahan_svd(a).S, expected, rtol=1e-13)


def test_stacks_and_complex_matrices(rng):
    d = np.logspace(-12, 0, 20)
    h = np.corrcoef(rng.normal(size=(20, 60)))
    a, phases = (h + h.T) * np.outer(d, d), np.exp(1j * rng.normal(size=20))
    exact = exact_values(a, "eigh")
    for form in (np.array([np.eye(20), a]), (a * np.outer(phases, phases.conj()))[None]):
        np.testing.assert_allclose(ls.eigh(form).eigenvalues[-1], exact, rtol=1e-11)
        np.testing.assert_allclose(ls.svdvals(form)[-1, ::-1], exact, rtol=1e-11)


@pytest.mark.parametrize("n", [5, 22, 70, 300])
def test_a_bidiagonal_with_one_tiny_value(n):
    a = np.eye(n) + 2 * np.eye(n, k=1)  # The determinant is 1.
    for s in (ls.svdvals(a), ls.svdvals(a.T), ls.svd(a).S, ls.svd(a.T).S, ls.golub_kahan_svd(a).S):
        assert np.prod(s) == pytest.approx(1, rel=1e-14 * n)


def test_public_bidiagonals(data):
    for name, a in public_matrices(data):
        if name.startswith("B_") and len(a) < 500:
            expected = np.linalg.svdvals(a)
            for s in (ls.svdvals(a), ls.svd(a).S):
                np.testing.assert_allclose(s, expected, 1e-13, 1e-280 * expected[0], err_msg=name)


@pytest.mark.parametrize("place", [0, 144, 288])
def test_one_huge_entry_in_a_large_sparse_pattern(place):
    line = second_difference(17)
    a = np.kron(line, np.eye(17)) + np.kron(np.eye(17), line)
    expected = np.linalg.eigvalsh(np.delete(np.delete(a, place, 0), place, 1))
    a[place, place], phases = 1e20, 1j ** np.arange(289)
    for form in (a, a * np.outer(phases, phases.conj())):
        for found in (
            ls.eigvalsh(form),
            ls.eigh(form)[0],
            ls.svdvals(form)[::-1],
            ls.svd(form).S[::-1],
        ):
            np.testing.assert_allclose(found[:-1], expected, rtol=1e-12)


# Both sides of the limits of the QR iterations, of a batch, of a leaf, and of one thread.
THRESHOLD_SIZES = [3, 7, 8, 10, 11, 16, 17, 20, 21, 33, 113, 145, 183, 257]
SCALINGS = {
    "geometric": lambda n, rng: rng.permutation(np.linspace(0, 1, n)),
    "log-uniform": lambda n, rng: rng.random(n),
    "staircase": lambda n, rng: rng.integers(0, 5, n) / 4,
    "two groups": lambda n, rng: np.arange(n) % 2,
    "few large": lambda n, rng: rng.permutation(n) < 2,
    "few small": lambda n, rng: rng.permutation(n) >= 2,
}


@st.composite
def draw_scales(draw, sizes=THRESHOLD_SIZES):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    exponents = SCALINGS[draw(st.sampled_from(list(SCALINGS)))](draw(st.sampled_from(sizes)), rng)
    return 10.0 ** (exponents * draw(st.sampled_from([1, 2, 3, 6, 10, 16]))), rng


def make_well_conditioned(m, n, rng):
    left, right = (np.linalg.qr(rng.normal(size=(rows, n))).Q for rows in (m, n))
    return left * np.linspace(1, 3, n) @ right


@given(draw_scales(), st.booleans())
def test_covariances_keep_every_value_and_vector(case, is_complex):
    scales, rng = case
    a = make_covariance(scales, rng)
    expected = compute_definite_eigenvalues(a)
    if is_complex:
        phases = np.exp(1j * rng.normal(size=len(a)))
        a = a * np.outer(phases, phases.conj())
    else:
        np.testing.assert_allclose(ls.qr_eigh(a).eigenvalues, expected, rtol=1e-11)
    values, vectors = ls.eigh(a)
    rayleigh_quotients = np.einsum("ij,ij->j", vectors.conj(), a @ vectors)
    singular_values = (ls.svdvals(a, method=method)[::-1] for method in ("auto", "bisection"))
    for actual in (values, rayleigh_quotients, ls.eigvalsh(a), *singular_values):
        np.testing.assert_allclose(actual, expected, rtol=1e-11)
    assert_eigh(a, (values, vectors))


@given(draw_scales([3, 8, 11, 17, 21, 33]))
def test_indefinite_matrices_keep_every_value(case):
    scales, rng = case
    n = len(scales)
    noise = rng.normal(size=(n, n)) / (8 * np.sqrt(n))
    a = (np.diag(rng.choice([-1.0, 1.0], n)) + noise + noise.T) * np.outer(scales, scales)
    expected = ls.jacobi_eigh(a).eigenvalues
    for actual in (ls.eigvalsh(a), ls.eigh(a).eigenvalues, ls.eigvalsh(np.tile(a, (7, 1, 1)))[3]):
        np.testing.assert_allclose(actual, expected, rtol=1e-11)
    for method in ("auto", "golub_kahan"):
        result = ls.svd(a, method=method)
        np.testing.assert_allclose(result.S[::-1], np.sort(abs(expected)), rtol=1e-11)
        assert_svd(a, result)


@given(draw_scales(), st.sampled_from([1, 2, 9]), st.booleans(), st.booleans())
def test_scaled_columns_or_rows_keep_every_singular_value(case, aspect, scales_rows, is_wide):
    scales, rng = case
    n = len(scales)
    a = make_well_conditioned(aspect * n, n, rng)
    if scales_rows:
        a[:n] = make_well_conditioned(n, n, rng) * scales[:, None]
        a = rng.permutation(a)
    else:
        a *= scales
    expected, a = compute_accurate_singular_values(a), a.T.copy() if is_wide else a
    for result in (ls.svd(a, False), ls.svd(a, aspect < 9), ls.golub_kahan_svd(a)):
        _, values, _ = result
        np.testing.assert_allclose(values, expected, rtol=1e-11)
        assert_svd(a, result)
    np.testing.assert_allclose(ls.svdvals(a), expected, rtol=1e-11)


@given(draw_scales([3, 8, 16, 17, 33]))
def test_stacks_keep_every_value(case):
    scales, rng = case
    stack = np.array([make_covariance(rng.permutation(scales), rng) for _ in range(7)])
    expected = np.array([compute_definite_eigenvalues(a) for a in stack])
    for actual in (ls.eigvalsh(stack), ls.eigh(stack).eigenvalues, ls.svd(stack).S[:, ::-1]):
        np.testing.assert_allclose(actual, expected, rtol=1e-11)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_the_two_stage_kernel_keeps_small_values(scaling, rng, monkeypatch):
    monkeypatch.setattr(thresholds, "TWO_STAGES_FROM", 50)
    a = make_covariance(1e10 ** SCALINGS[scaling](90, rng), rng)
    np.testing.assert_allclose(ls.eigvalsh(a), compute_definite_eigenvalues(a), rtol=1e-11)


@pytest.mark.parametrize("n", [13, 30, 200])
@pytest.mark.parametrize("scaling", ["geometric", "log-uniform", "few large"])
def test_smooth_scaling_is_solved_once(n, scaling, rng, monkeypatch):
    for module in (eigh_methods, svd_methods):
        monkeypatch.setattr(module, "recover_small_values", None)
    scales = 1e6 ** SCALINGS[scaling](n, rng)
    a = scales[:, None] * np.corrcoef(rng.normal(size=(n, 4 * n))) * scales  # Symmetric to rounding
    expected = compute_definite_eigenvalues(a)
    for actual in (ls.eigvalsh(a), ls.eigh(a)[0], ls.svdvals(a)[::-1], ls.svd(a).S[::-1]):
        np.testing.assert_allclose(actual, expected, rtol=1e-11)


@pytest.mark.parametrize("n", [6, 40])
def test_a_trace_keeps_the_given_order_and_the_small_values(n, rng):
    a = make_covariance(np.logspace(-8, 0, n), rng)
    expected = compute_definite_eigenvalues(a)
    for solve in (ls.qr_eigh, ls.eigh, ls.eigvalsh):
        run = solve(a, trace=1)
        np.testing.assert_allclose(run.eigenvalues, expected, rtol=1e-11)
        assert run.trace[0].matrix[0, 0] == a[0, 0]
    np.testing.assert_allclose(ls.golub_kahan_svd(a, trace=1).S[::-1], expected, rtol=1e-11)


def test_a_gapped_tridiagonal_has_accurate_vectors():
    scales = np.resize([1, 1e8], 300)
    a = second_difference(300) * np.outer(scales, scales)
    values, vectors = ls.eigh(a)
    np.testing.assert_allclose(values, compute_definite_eigenvalues(a), rtol=1e-10)
    np.testing.assert_allclose(np.einsum("ij,ij->j", vectors, a @ vectors), values, rtol=1e-9)


@pytest.mark.parametrize("n", [3, 8, 16])
@pytest.mark.parametrize("ratio", [10, 1e4])
def test_stacks_of_bidiagonals(n, ratio):
    a = np.eye(n) + ratio * np.eye(n, k=1)  # The determinant is 1.
    for stack in (np.tile(a, (7, 1, 1)), np.tile(a.T, (7, 1, 1))):
        np.testing.assert_allclose(ls.svdvals(stack).prod(axis=1), 1, rtol=1e-11)
