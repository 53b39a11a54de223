import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

import linalg_scratch as ls

from ...support import FORMS, assert_same_values, second_difference

MATRIX_FORMS = pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])


def make_complex(rng, m, n):
    return rng.normal(size=(m, n)) + 1j * rng.normal(size=(m, n))


def make_hermitian(rng, n):
    a = make_complex(rng, n, n)
    return a + a.conj().T


def assert_eigenpairs(a, run, expected, b=None):
    values, vectors = run
    weighted = vectors if b is None else b @ vectors
    assert_same_values(values, expected, atol=1e-9)
    assert abs(a @ vectors - weighted * values).max() < 1e-9 * abs(a).max()
    np.testing.assert_allclose(np.vecdot(vectors, weighted, axis=0), 1)


@FORMS
def test_lanczos_on_a_hermitian_matrix(form, rng):
    a = make_hermitian(rng, 90)
    run = ls.lanczos(form(a), 4, which="smallest")
    assert run.eigenvalues.dtype == np.float64
    assert_eigenpairs(a, run, np.linalg.eigvalsh(a)[:4])


@MATRIX_FORMS
def test_lanczos_finds_every_copy_in_a_magnetic_ring(form):
    hopping = np.exp(1j * np.pi / 120) * np.roll(np.eye(120), 1, axis=1)
    a = 2 * np.eye(120) - hopping - hopping.conj().T  # Half a flux quantum doubles every value.
    expected = np.linalg.eigvalsh(a)
    assert_eigenpairs(a, ls.lanczos(form(a), 5, sigma=0), expected[:5])
    assert_eigenpairs(a, ls.lanczos(form(a), 2, sigma=expected[40]), expected[40:42])
    assert_eigenpairs(a, ls.lanczos(form(a), 4), expected[-4:])


@MATRIX_FORMS
@pytest.mark.parametrize("complex_matrices", ["a", "b", "ab"])
def test_a_complex_pencil(form, complex_matrices, rng):
    a, root = make_hermitian(rng, 50), make_complex(rng, 50, 100)
    b = root @ root.conj().T / 100
    a, b = (x if name in complex_matrices else x.real for name, x in (("a", a), ("b", b)))
    expected = scipy.linalg.eigvalsh(a, b)
    assert_eigenpairs(a, ls.lanczos(form(a), 3, b=form(b), which="largest"), expected[-3:], b)
    nearest = expected[np.argsort(abs(expected - 1))[:3]]
    assert_eigenpairs(a, ls.lanczos(form(a), 3, b=form(b), sigma=1), nearest, b)


@FORMS
def test_lanczos_rejects_a_complex_symmetric_matrix(form):
    with pytest.raises(np.linalg.LinAlgError, match=r"not (symmetric|Hermitian)"):
        ls.lanczos(form(second_difference(30) * (1 + 1j)), 2)


@FORMS
def test_arnoldi_on_a_complex_matrix(form, rng):
    a = make_complex(rng, 80, 80)
    values = np.linalg.eigvals(a)
    assert_eigenpairs(a, ls.arnoldi(form(a), 4), values[np.argsort(-abs(values))[:4]])
    assert_eigenpairs(a, ls.arnoldi(form(a), 3, which="smallest"), np.sort(values)[:3])


@MATRIX_FORMS
@pytest.mark.parametrize("shift", [0.5, 2 - 3j])
def test_a_shift_of_a_complex_matrix(form, shift, rng):
    a = make_complex(rng, 60, 60)
    values = np.linalg.eigvals(a)
    nearest = values[np.argsort(abs(values - shift))]
    assert_eigenpairs(a, ls.arnoldi(form(a), 3, sigma=shift), nearest[:3])
    assert_eigenpairs(a, ls.inverse_iteration(form(a), shift), nearest[:1])
    assert_eigenpairs(a, ls.inverse_iteration(form(a), nearest[0]), nearest[:1])


@FORMS
@pytest.mark.parametrize("shape", [(120, 50), (40, 90)], ids=str)
def test_singular_triplets_of_a_complex_matrix(form, shape, rng):
    a = make_complex(rng, *shape)
    expected = np.linalg.svdvals(a)
    u, s, vh = ls.truncated_svd(form(a), 5)
    np.testing.assert_allclose(s, expected[:5], rtol=1e-12)
    np.testing.assert_allclose(a @ vh.conj().T, u * s, atol=1e-8)
    np.testing.assert_allclose(u.conj().T @ a, s[:, None] * vh, atol=1e-8)
    assert ls.spectral_norm(form(a)) == pytest.approx(expected[0], rel=1e-12)
    u, s, vh = ls.randomized_svd(form(a), 5, oversample=50)
    np.testing.assert_allclose(s, expected[:5], rtol=1e-12)
    np.testing.assert_allclose(a @ vh.conj().T, u * s, atol=1e-12)


@pytest.mark.parametrize("solve", [ls.lanczos, ls.arnoldi, ls.truncated_svd])
def test_single_precision_stays_single(solve, rng):
    a = make_hermitian(rng, 40)
    for actual, expected in zip(solve(a.astype("F"), 2), solve(a, 2), strict=True):
        assert actual.dtype.char == {"d": "f", "D": "F"}[expected.dtype.char]
        np.testing.assert_allclose(actual, expected, atol=1e-4)
