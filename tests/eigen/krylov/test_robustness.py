import numpy as np
import pytest
from scipy.sparse import csr_array, diags_array, eye_array, kronsum
from scipy.sparse.linalg import splu

import linalg_scratch as ls
from linalg_scratch.primitives.factor import sparse_lu

from ...support import ROOT, assert_same_values, run_python
from .problems import make_grid


def test_seeded_problems_give_no_crash_and_no_wrong_value():
    """glibc overwrites freed memory, so that a read of it is likely to crash."""
    program = """
        import linalg_scratch as ls
        from tests.eigen.krylov.problems import is_correct, make_problem, solve_problem

        for seed in range(400):
            problem = make_problem(seed)
            try:
                print("solved" if is_correct(problem, solve_problem(problem)) else f"wrong:{seed}")
            except ls.ConvergenceError:
                print("raised")
    """
    outcomes = run_python(program, ROOT, MALLOC_PERTURB_="165").split()
    assert set(outcomes) <= {"solved", "raised"}
    assert outcomes.count("solved") >= 388


@pytest.fixture
def factor_sizes(monkeypatch):
    """The entries of each sparse factorization. A zero pivot fails the test."""
    sizes = []

    def factor_and_count(a, **options):
        try:
            factors = splu(a, **options)
        except RuntimeError as error:
            pytest.fail(f"splu received a singular matrix: {error}")
        sizes.append(factors.nnz)
        return factors

    monkeypatch.setattr(sparse_lu, "splu", factor_and_count)
    return sizes


@pytest.mark.parametrize("diagonal", [0, 1, 2, 3, 4])
def test_splu_never_meets_a_zero_pivot(diagonal, factor_sizes):
    for seed in range(12):
        grid = make_grid(np.random.default_rng(seed), 25 + 13 * seed).a
        a = diagonal * np.eye(len(grid)) - abs(grid - np.diag(grid.diagonal()))
        values = np.linalg.eigvalsh(a)
        actual = ls.lanczos(csr_array(a), 3, sigma=0).eigenvalues
        np.testing.assert_allclose(abs(actual), np.sort(abs(values))[:3], atol=1e-12)
        actual = ls.lanczos(csr_array(a), 3, which="smallest").eigenvalues
        np.testing.assert_allclose(actual, values[:3], atol=1e-12)
    assert len(factor_sizes) >= 12


@pytest.mark.parametrize("sigma", [0, 1, 2, 3.9])
def test_fill_in_is_no_more_than_with_scipys_default(sigma, factor_sizes):
    paths = (diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n)) for n in (60, 61))
    a = kronsum(*paths, "csc")
    ls.lanczos(a, 2, sigma=sigma)
    assert max(factor_sizes) <= 1.05 * splu(a - (sigma + 1e-9) * eye_array(a.shape[0])).nnz


@pytest.mark.parametrize("n", [40, 60, 61, 200])
@pytest.mark.parametrize("sigma", [0.5, 1.5, 2.5])
def test_a_normal_matrix_without_diagonal_dominance(n, sigma):
    cycle, roots = np.roll(np.eye(n), 1, axis=1), np.exp(2j * np.pi * np.arange(n) / n)
    values = 2 - 1.3 * roots - 0.7 / roots
    actual = ls.arnoldi(csr_array(2 * np.eye(n) - 1.3 * cycle - 0.7 * cycle.T), 2, sigma=sigma)
    assert_same_values(abs(actual.eigenvalues - sigma), np.sort(abs(values - sigma))[:2], 1e-12)


def test_inverse_iteration_at_a_defective_value_of_a_large_matrix():
    """The pole is far from a defective shift, and must not lead to another eigenvalue."""
    diagonal = np.r_[0, 0, -0.01, np.linspace(1, 2, 2500)]
    a = diags_array([diagonal, np.ones(len(diagonal) - 1) * (diagonal[:-1] <= 0)], offsets=[0, 1])
    with pytest.raises(ls.ConvergenceError, match=r"shift is an eigenvalue.*defective"):
        ls.inverse_iteration(a.tocsr(), 0)
