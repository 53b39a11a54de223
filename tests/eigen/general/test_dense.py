import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.linalg import LinAlgError

import linalg_scratch as ls
from linalg_scratch import thresholds
from linalg_scratch.study.accuracy import LIMIT, eig_ratios, schur_ratios

from ...support import assert_same_values, public_matrices

ENTRIES = st.one_of(
    st.integers(-1, 1).map(float),
    st.floats(-1e150, 1e150).filter(lambda x: abs(x) > 1e-280),
)


def assert_schur(a, result, note=""):
    t, z = result
    assert max(schur_ratios(a, t, z)) < LIMIT, note
    blocks = np.flatnonzero(t.diagonal(-1))
    assert not np.tril(t, -2).any() and (np.diff(blocks) > 1).all(), note
    assert not (len(blocks) and np.iscomplexobj(t)), note
    for k in blocks:
        assert t[k, k] == t[k + 1, k + 1] and np.sign(t[k, k + 1]) == -np.sign(t[k + 1, k]), note


def assert_eig(a, result, note=""):
    values, vectors = result
    assert max(eig_ratios(a, values, vectors)) < LIMIT, note
    if not np.iscomplexobj(a):
        upper = np.flatnonzero(values.imag > 0)
        np.testing.assert_array_equal(values[upper + 1], values[upper].conj())
        np.testing.assert_array_equal(vectors[:, upper + 1], vectors[:, upper].conj())
        assert not vectors[:, values.imag == 0].imag.any(), note


@pytest.mark.parametrize(
    ("n", "many_from"),
    [(n, 140) for n in (0, 1, 2, 3, 4, 5, 8, 17, 33, 150)] + [(13, 12), (47, 12)],
)
def test_the_gallery(n, many_from, monkeypatch):
    monkeypatch.setattr(thresholds, "MANY_SHIFTS_FROM", many_from)
    for family, scale, a in ls.gallery.unsymmetric_cases(
        [n], ls.gallery.SCALES[: 1 + 2 * (n < 99)]
    ):
        for form in (a, a.T * (0.6 + 0.8j)) if scale == 1 else (a,):
            assert_schur(form, ls.schur(form), (family, scale))
            assert_eig(form, ls.eig(form), (family, scale))
            assert max(schur_ratios(form, *ls.hessenberg(form)[::-1])) < LIMIT


@given(st.integers(1, 9).flatmap(lambda n: arrays(float, (n, n), elements=ENTRIES)))
def test_any_finite_matrix(a):
    assert_schur(a, ls.schur(a))
    assert_schur(a, ls.schur(a, output="complex"))
    assert_eig(a, ls.eig(a))


@pytest.mark.parametrize("imaginary", [0, 1j])
def test_large_enough_for_threads(imaginary, rng):
    a = rng.normal(size=(431, 431)) + imaginary * rng.normal(size=(431, 431))
    result = ls.eig(a)
    assert_eig(a, result)
    assert_same_values(result.eigenvalues, np.linalg.eigvals(a), 1e-10)
    np.testing.assert_array_equal(ls.eigvals(a), result.eigenvalues)


def test_the_usual_assignments():
    values, vectors = ls.eig(chain := ls.gallery.markov(7))
    stationary = vectors[:, abs(values - 1).argmin()].real
    assert (stationary > 0).all()
    np.testing.assert_allclose(chain @ stationary, stationary)
    assert_same_values(
        ls.eigvals(ls.gallery.companion([1, -6, 12, -12, 11, -6])), [1, 2, 3, 1j, -1j]
    )
    assert_same_values(ls.eigvals(ls.gallery.cyclic(8)), np.exp(np.arange(8) * np.pi / 4 * 1j))
    assert ls.eigvals([[0, -1], [1, 0]]).tolist() == [1j, -1j]


def test_balancing_keeps_what_the_entries_determine(rng):
    a, scales = rng.normal(size=(9, 9)), 10.0 ** rng.integers(-100, 100, 9)
    assert_same_values(ls.eigvals(a * scales / scales[:, None]), np.linalg.eigvals(a))
    assert_same_values(ls.eigvals([[1, 1e300], [1e-300, 1]]), [0, 2])
    order = rng.permutation(30)
    assert set(ls.eigvals(ls.gallery.jordan(30, 2.0)[np.ix_(order, order)])) == {2.0}
    np.testing.assert_allclose(sorted(ls.eigvals([[1, 2], [3, 1e20]])), [1, 1e20])


def test_stacks(rng):
    stack = np.array([case.matrix for case in ls.gallery.unsymmetric_cases([6])]).reshape(
        3, -1, 6, 6
    )
    for form in (stack, stack * 1j, rng.normal(size=(2, 1, 120, 120))):
        values, vectors = ls.eig(form)
        np.testing.assert_array_equal(ls.eigvals(form), values)
        for i in np.ndindex(form.shape[:2]):
            assert_eig(form[i], (values[i], vectors[i]))
    stack[1, 2, 3, 4] = np.nan
    with pytest.raises(LinAlgError, match=r"a\[1, 2, 3, 4\] is nan"):
        ls.eig(stack)


def test_a_run_that_is_cut_short_is_still_a_similarity(rng):
    a = rng.normal(size=(7, 7))
    with pytest.raises(ls.ConvergenceError, match="in 2 sweeps") as stopped:
        ls.schur(a, max_iter=2)
    assert max(schur_ratios(a, *stopped.value.result)) < LIMIT


def test_many_shifts_are_traced(rng, monkeypatch):
    monkeypatch.setattr(thresholds, "MANY_SHIFTS_FROM", 12)
    a = rng.normal(size=(24, 24))
    run = ls.schur(a, trace=True)
    np.testing.assert_array_equal(run.T, ls.schur(a).T)
    assert "early deflation" in {step.kind for step in run.trace} and "split off" in ls.explain(
        run
    ).text(False)
    for step in run.trace[::37]:
        assert_same_values(np.linalg.eigvals(step.matrix), run.eigenvalues, 1e-11)


@pytest.mark.parametrize("large", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_public_matrices(data, large):
    chosen = [
        (name, a)
        for name, a in public_matrices(data)
        if a.shape == a.T.shape and (len(a) > 350) == large
    ]
    assert len(chosen) > 10
    for name, a in chosen:
        assert_schur(a, ls.schur(a), name)
        assert_eig(a, ls.eig(a), name)


def make_diagonalizable_matrices(n, rng):
    """Matrices with a repeated eigenvalue and a well-conditioned set of eigenvectors."""
    basis = ls.gallery.with_singular_values(np.linspace(1, 4, n), n, n, seed=rng)
    triangle = np.eye(n) + np.triu(rng.normal(size=(n, n)), 1) / n
    rotations = scipy.linalg.block_diag(*[[[1, 2], [-2, 1]]] * (n // 2), np.eye(n % 2))
    yield np.ones((n, n))
    yield np.outer(rng.integers(1, 9, n), rng.integers(1, 9, n)) * 1.0
    yield np.tile(rng.dirichlet(np.ones(n)), (n, 1))
    yield basis * rng.integers(0, 3, n) @ np.linalg.inv(basis)
    yield basis @ rotations @ np.linalg.inv(basis)
    yield np.triu(triangle * rng.integers(0, 2, n) @ np.linalg.inv(triangle))
    yield np.fft.fft(np.eye(n))


@given(st.sampled_from([3, 4, 5, 8, 33]), st.integers(0, 1000))
def test_a_repeated_value_gets_independent_vectors(n, seed):
    for a in make_diagonalizable_matrices(n, np.random.default_rng(seed)):
        result = ls.eig(a)
        assert_eig(a, result)
        assert np.linalg.cond(result.eigenvectors) < 100


def test_a_rank_one_matrix_is_diagonalized():
    a = [[3, 4, 5], [9, 12, 15], [12, 16, 20]]
    for _, vectors in (ls.eig(a), ls.qr_iteration(a)):
        assert np.linalg.cond(vectors) < 10


@given(
    st.sampled_from(
        [[1e20, 3, 2], [1e12, -3e11, 3, 2, -1], [5, -2, 1e-14], [1e9, 1e4, 1j, -1j, 0]]
    ),
    st.booleans(),
    st.booleans(),
    st.sampled_from([1, 1j]),
)
def test_a_companion_matrix_keeps_its_small_roots(roots, is_transposed, is_reversed, phase):
    roots = np.array(roots) * phase
    a = scipy.linalg.companion(np.poly(roots))
    a = a.T if is_transposed else a
    a = a[::-1, ::-1] if is_reversed else a
    assert_eig(a, ls.eig(a))
    for values in (ls.eigvals(a), ls.eig(a).eigenvalues):
        assert (abs(values[:, None] - roots).min(axis=0) <= 1e-11 * abs(roots)).all()
