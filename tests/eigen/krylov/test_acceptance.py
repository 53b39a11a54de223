"""A pair is returned only if it is accurate, and is reported against the user's matrices."""

import numpy as np
import pytest
import scipy.io
import scipy.linalg
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import aslinearoperator

import linalg_scratch as ls

from ...support import assert_same_values, second_difference


def test_an_ill_conditioned_value_raises_with_its_estimate():
    diagonal = np.linspace(0.5, 0.9, 80)
    a = diags_array([diagonal, 1 - diagonal[:-1]], offsets=[0, 1])
    with pytest.raises(ls.ConvergenceError, match=r"estimated error.*condition number") as caught:
        ls.arnoldi(a, 1)
    partial_run = caught.value.result
    error = abs(partial_run.eigenvalues[0] - 0.9)
    assert not partial_run.converged
    assert error / 100 < partial_run.convergence.value_errors[0] < 100 * error


def test_a_penalty_row_does_not_spoil_the_smallest_value():
    a = 2 * np.eye(60) - 1.05 * np.eye(60, k=-1) - 0.95 * np.eye(60, k=1)
    a[0, :2] = 1e12, -1e12
    smallest = ls.arnoldi(csr_array(a), 2, sigma=0).eigenvalues[0]
    assert smallest == pytest.approx(2.66578e-5, rel=1e-5)


def test_a_metastable_chain_has_its_mass_in_the_deeper_well():
    x = np.linspace(-1.6, 1.6, 400)
    potential = 20 * ((x**2 - 1) ** 2 + 0.05 * x)
    up, down = (np.minimum(1, np.exp(sign * np.diff(potential))) / 2 for sign in (-1, 1))
    chain = np.diag(up, 1) + np.diag(down, -1)
    chain += np.diag(1 - chain.sum(axis=1))
    actual = ls.arnoldi(csr_array(chain.T), 1).eigenvectors[:, 0]
    expected = np.exp(-potential)
    # The gap is 3e-12, so a residual of 1e-14 allows this error in the vector.
    assert actual[:200].sum() / actual.sum() == pytest.approx(
        expected[:200].sum() / expected.sum(), abs=3e-3
    )


def test_an_operator_with_one_unsymmetric_entry_is_rejected():
    a = diags_array(np.r_[1, 2, np.linspace(3000, 4000, 9998)], format="lil")
    a[0, 1] = 1
    with pytest.raises(np.linalg.LinAlgError, match="not symmetric"):
        ls.lanczos(aslinearoperator(a.tocsr()), 2, which="smallest")


def test_the_residuals_are_those_of_the_pencil(data):
    a = scipy.io.mmread(data / "matrix_market/bcsstk13.mtx", spmatrix=False).tocsr()
    b = diags_array(a.diagonal())
    values, vectors = run = ls.lanczos(a, 5, b=b, which="largest")
    weighted = b @ vectors
    residuals = np.linalg.norm(a @ vectors - weighted * values, axis=0)
    residuals /= np.linalg.norm(weighted, axis=0)
    assert (residuals <= 1e-10 * values).all()
    np.testing.assert_allclose(run.convergence.residuals, residuals, rtol=0.01, atol=1e-13)
    assert run.residual == pytest.approx(residuals.max() / values[0], rel=0.01, abs=1e-13)


@pytest.mark.parametrize("solve", [ls.lanczos, ls.arnoldi, ls.power_iteration, ls.truncated_svd])
def test_convergence_info_describes_the_run(solve):
    run = solve(np.diag(0.9 ** np.arange(200)), 3)
    info = run.convergence
    assert isinstance(info, ls.ConvergenceInfo)
    assert (info.iteration_count, info.converged_count, info.error_message) == (
        run.iterations,
        3,
        "",
    )
    assert len(info.residuals) == 3 and info.residuals.max() == pytest.approx(run.residual, abs=0)


@pytest.mark.parametrize("n", [3, 9, 31])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_well_conditioned_zero_is_returned(n, form):
    path = form(np.eye(n, k=1) + np.eye(n, k=-1))
    assert ls.inverse_iteration(path, 0.01).eigenvalues[0] == 0
    assert ls.arnoldi(path, 1, sigma=0.01).eigenvalues[0] == 0


def test_a_defective_zero_is_named():
    a = 1.0 * (np.random.default_rng(8).random((100, 100)) < 0.02)
    with pytest.raises(ls.ConvergenceError, match="defective zero"):
        ls.arnoldi(csr_array(a), 3, sigma=0.1)
    assert_same_values(ls.arnoldi(csr_array(a), 100).eigenvalues, ls.eigvals(a))


@pytest.mark.parametrize("options", [{"sigma": 0}, {"which": "smallest"}], ids=str)
@pytest.mark.parametrize("mass", ["diagonal", "coupled"])
def test_a_semidefinite_mass(options, mass):
    a = second_difference(100)
    b = (
        np.diag(np.arange(100) % 2.0)
        if mass == "diagonal"
        else np.kron(np.eye(50), np.ones((2, 2)))
    )
    values, vectors = ls.lanczos(csr_array(a), 3, b=csr_array(b), **options)
    np.testing.assert_allclose(values, 1 / scipy.linalg.eigvalsh(b, a)[:-4:-1], rtol=1e-10)
    np.testing.assert_allclose(vectors.T @ b @ vectors, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(a @ vectors, b @ vectors * values, atol=1e-11)


def test_a_mass_that_cannot_be_used_names_the_remedy():
    a = csr_array(second_difference(20))
    with pytest.raises(np.linalg.LinAlgError, match=r"lanczos\(b, k, b=a\)"):
        ls.lanczos(a, 1, b=a - diags_array(np.ones(20)), sigma=0)
    with pytest.raises(np.linalg.LinAlgError, match=r"infinite.*pass sigma"):
        ls.lanczos(a, 1, b=diags_array(np.arange(20) % 2.0))
    with pytest.raises(np.linalg.LinAlgError, match="only 10 nonzero rows"):
        ls.lanczos(a, 11, b=diags_array(np.arange(20) % 2.0), sigma=0)
