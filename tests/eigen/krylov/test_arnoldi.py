import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.linalg import aslinearoperator

import linalg_scratch as ls

from ...support import FORMS, assert_general_pairs

MERITS = {"magnitude": np.abs, "largest": np.real, "smallest": lambda x: -np.real(x)}


@FORMS
@pytest.mark.parametrize("which", MERITS)
@pytest.mark.parametrize(("n", "k"), [(5, 5), (30, 29), (200, 1), (200, 7)])
def test_against_eig(form, which, n, k, rng):
    a = rng.normal(size=(n, n))
    assert_general_pairs(a, ls.arnoldi(form(a), k, which=which), MERITS[which])


@given(
    st.integers(0, 10**6),
    st.sampled_from([3, 20, 90]),
    st.sampled_from(["exact", "real", "complex"]),
)
def test_the_nearest_to_any_shift(seed, n, place):
    rng = np.random.default_rng(seed)
    a, k = rng.normal(size=(n, n)), int(rng.integers(1, min(n, 6) + 1))
    sigma = {"exact": np.linalg.eigvals(a)[0], "real": 0.4, "complex": 0.4 - 1j}[place]
    run = ls.arnoldi(csr_array(a) if seed % 2 else a, k, sigma=sigma)
    assert_general_pairs(a, run, lambda x: -abs(x - sigma))


def test_a_chain_with_three_closed_classes_has_three_stationary_vectors():
    a = np.kron(np.eye(3), ls.gallery.markov(60))
    values, vectors = ls.arnoldi(csr_array(a), 3)
    np.testing.assert_allclose(values, 1)
    assert values.dtype == float and ls.matrix_rank(vectors, 0.1) == 3


def test_a_generators_zero_and_a_small_value_beside_a_huge_one(rng):
    rates = rng.random((80, 80))
    assert ls.arnoldi(rates - np.diag(rates.sum(axis=0)), 1, which="largest").eigenvalues == 0
    a = np.triu(rng.normal(size=(50, 50)), 1) / 9 + np.diag([1e15, *range(1, 50)])
    np.testing.assert_allclose(ls.arnoldi(a, 3).eigenvalues, [1e15, 49, 48], rtol=1e-9)


def test_a_start_in_an_invariant_subspace_hides_nothing():
    a = np.diag(np.arange(1.0, 101)) + np.eye(100, k=1)
    np.testing.assert_allclose(ls.arnoldi(a, 2, v0=np.eye(100)[0]).eigenvalues, [100, 99])


def test_limits_and_refusals(rng):
    a = rng.normal(size=(99, 99))
    with pytest.raises(ls.ConvergenceError, match="in 12 steps") as stopped:
        ls.arnoldi(a, 3, max_iter=12)
    assert stopped.value.result.eigenvectors.shape == (99, 3)
    with pytest.raises(TypeError, match="not an operator"):
        ls.arnoldi(aslinearoperator(a), 1, sigma=1)
    with pytest.raises(ValueError, match="which must be"):
        ls.arnoldi(a, 1, sigma=1, which="smallest")
