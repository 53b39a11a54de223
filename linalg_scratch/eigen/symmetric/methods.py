"""Choosing and running the kernel for a symmetric matrix or a stack of them.

`triangle` says which entries are read: BOTH, LOWER or UPPER. Each function returns a status.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ... import thresholds
from ...primitives.boundary.copying import symmetric_copy
from ...primitives.boundary.driver import Factors, choose_leaf_size, copy_factors
from ...primitives.boundary.finishing import Job
from ...primitives.boundary.stack_loop import fits_in_lanes, make_python_loop, solve_stack
from ...primitives.boundary.status import (
    INVALID_INPUT,
    NEEDS_DEFLATION,
    NEEDS_REFINEMENT,
    NOT_CONVERGED,
    SOLVED,
    raise_for_status,
    write_values,
)
from ...primitives.boundary.symmetry import BOTH, LOWER, mirror_triangle
from ...primitives.factor.rotations import identity
from ...primitives.graded.deflation import deflate_eigenpairs, needs_deflation
from ...primitives.graded.detection import is_symmetric_graded, is_tridiagonal, needs_bisection
from ...primitives.graded.sorting import sort_symmetric
from ...primitives.runtime.jit import interruptible
from ...primitives.runtime.threads import ALONE, WORK_FOR_A_TEAM, run
from ...primitives.simd.lanes import EPS, Array
from . import pipeline, stacks
from .jacobi import MAX_SWEEPS, cyclic_jacobi


def solve_matrix(matrix: Array, factors: Factors, method: str, triangle: int) -> int:
    """Fill `factors` for one matrix, with the small values as accurate as its entries allow."""
    status = run_kernel(matrix, factors, method, triangle)
    if NEEDS_REFINEMENT <= status <= NEEDS_DEFLATION:
        return recover_small_values(mirror_triangle(matrix, triangle), factors, method)
    return status


def run_kernel(matrix: Array, factors: Factors, method: str, triangle: int) -> int:
    """Choose the kernel from `method` and the size, and run it once."""
    if method == "jacobi":
        return _solve_by_jacobi(matrix, factors, triangle)
    n, with_vectors = len(matrix), len(factors) > 1
    leaf_size = choose_leaf_size(method, "qr", n, with_vectors)
    kernel: Callable[..., int]
    if with_vectors:
        kernel, work = pipeline.solve_eigenpairs, 2 * n * n * n
    elif n < thresholds.TWO_STAGES_FROM or leaf_size is None:
        kernel, work = pipeline.solve_eigenvalues, n * n * n
    else:
        kernel, work = pipeline.solve_eigenvalues_in_two_stages, n * n * n
    if work < WORK_FOR_A_TEAM:  # `run` would add a tenth to the time of a tiny matrix.
        return kernel(ALONE, matrix, leaf_size, triangle, *factors)
    return run(work, kernel, matrix, leaf_size, triangle, *factors)


def recover_small_values(matrix: Array, factors: Factors, method: str) -> int:
    """Improve the `factors` of a whole symmetric matrix, which are accurate only to ε·‖A‖."""
    values, with_vectors = factors[0], len(factors) > 1
    if not is_tridiagonal(matrix, len(matrix)):
        _deflate(matrix, factors, method)
        return SOLVED
    # Bisection finds the eigenvalues of a tridiagonal matrix to high relative accuracy.
    refined_values = np.empty_like(values)
    status = run_kernel(matrix, (refined_values,), "bisection", LOWER)
    if with_vectors and needs_deflation(matrix, values, refined_values):
        _deflate(matrix, factors, method)
    values[:] = refined_values
    return status


def recover_job_values(job: Job, factors: Factors, method: str) -> None:
    """`recover_small_values` for a solver by name, whose `factors` are in the job's scale."""
    raise_for_status(
        recover_small_values(mirror_triangle(job.matrix / job.unit, BOTH), factors, method)
    )


def solve_matrices(stack: Array, factors: Factors, method: str, triangle: int) -> int:
    """Fill `factors` for a stack, in compiled loops as far as possible."""
    n, with_vectors = stack.shape[-1], len(factors) > 1
    solvers = []
    if fits_in_lanes(stack, method):
        solvers.append(partial(stacks.solve_in_lanes, triangle))
    elif method != "jacobi" and n**3 < WORK_FOR_A_TEAM:
        leaf_size = choose_leaf_size(method, "qr", n, with_vectors)
        solvers.append(partial(stacks.solve_in_turn, leaf_size, triangle))
    python_loop = make_python_loop(partial(solve_matrix, method=method, triangle=triangle))
    return int(solve_stack([stack], factors, [*solvers, python_loop]).max())


def _deflate(matrix: Array, factors: Factors, method: str) -> None:
    """Deflation needs the dominant eigenvectors, which a run for values alone has not computed."""
    with_vectors, eigenpairs = len(factors) > 1, factors
    if not with_vectors:
        eigenpairs = factors[0], np.empty_like(matrix)
        raise_for_status(run_kernel(matrix, eigenpairs, method, LOWER))

    def solve_submatrix(submatrix: Array) -> Factors:
        values = np.empty(len(submatrix))
        subfactors = (values, np.empty_like(submatrix)) if with_vectors else (values,)
        raise_for_status(solve_matrix(submatrix, subfactors, method, LOWER))
        return subfactors

    copy_factors(deflate_eigenpairs(matrix, eigenpairs, solve_submatrix), factors)


def _solve_by_jacobi(matrix: Array, factors: Factors, triangle: int) -> int:
    """Jacobi's method has no reduction, and so no growth. It too does best with sorted rows."""
    n, (values, *vectors) = len(matrix), factors
    a, scale_factor = symmetric_copy(matrix, triangle, True)
    if not scale_factor:
        return INVALID_INPUT
    is_reduced = is_tridiagonal(a, n)
    row_order = (
        interruptible(sort_symmetric)(a, n, True).order
        if is_symmetric_graded(a, n)
        else slice(None)
    )
    rows = identity(n) if vectors else np.empty((n, 0))
    _, converged = run(12 * n**3, cyclic_jacobi, a, rows, EPS, MAX_SWEEPS, None)
    if not converged:
        return NOT_CONVERGED
    order = np.argsort(a.diagonal()[:n], kind="stable")
    if vectors:
        vectors[0][row_order] = rows[order, :n].T
    with np.errstate(over="ignore"):
        status = write_values(a.diagonal(), order, scale_factor, values)
    return max(status, NEEDS_REFINEMENT) if is_reduced and needs_bisection(values) else status
