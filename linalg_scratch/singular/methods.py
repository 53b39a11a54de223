"""Choosing and running the kernel for the SVD of a matrix or a stack of them.

`factors` is (S,) or (S, U, Vh). Each function that fills it returns a status.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import empty  # A lookup in `np` would cost a tiny matrix 2% of its time.

from .. import inputs, thresholds
from ..primitives.boundary.driver import Factors, choose_leaf_size, copy_factors
from ..primitives.boundary.stack_loop import fits_in_lanes, make_python_loop, solve_stack
from ..primitives.boundary.status import (
    INVALID_INPUT,
    NEEDS_DEFLATION,
    NEEDS_REFINEMENT,
    OVERFLOWED,
    SOLVED,
    raise_for_status,
)
from ..primitives.graded.deflation import deflate_triplets, needs_deflation
from ..primitives.graded.detection import has_large_rows, is_bidiagonal
from ..primitives.runtime.threads import ALONE, WORK_FOR_A_TEAM, run
from ..primitives.simd.lanes import Array
from . import pipeline, stacks
from .hermitian import is_hermitian, solve_hermitian
from .one_sided_jacobi import solve_by_jacobi
from .tall import expand_blocks, shorten

# The QR factorization of a long matrix does not sort its rows. It keeps every singular value to
# about this many ε, provided that n of the rows are within this ratio of the largest.
_MAX_ROW_RATIO = 10_000
_PRETEST_UP_TO = 24


def allocate_factors(matrix: Array, with_vectors: bool, full_matrices: bool) -> Factors:
    """Uninitialized (S,) or (S, U, Vh) for a matrix or a stack."""
    shape = matrix.shape
    stack_shape, m, n = shape[:-2], shape[-2], shape[-1]
    k = m if m < n else n
    values = empty(stack_shape + (k,))
    if not with_vectors:
        return (values,)
    u = empty(stack_shape + (m, m if full_matrices else k), matrix.dtype)
    vh = empty(stack_shape + (n if full_matrices else k, n), matrix.dtype)
    return values, u, vh


def solve_matrix(matrix: Array, factors: Factors, method: str) -> int:
    """Fill `factors` for one matrix, with the small values as accurate as its entries allow."""
    m, n = matrix.shape
    if m != n:
        if m * n >= thresholds.TALL_FROM and _is_long(matrix, factors):
            status = _solve_after_qr(matrix, factors, method)
            if status is not None:
                return status
    elif n >= thresholds.SVD_BY_EIGH_FROM and method == "auto":
        # A small matrix has one pair compared first, since a kernel call would cost it 5%.
        if (n > _PRETEST_UP_TO or matrix.item(1) == matrix.item(n)) and is_hermitian(matrix):
            return solve_hermitian(matrix, factors)
    status = run_kernel(matrix, factors, method)
    if NEEDS_REFINEMENT <= status <= NEEDS_DEFLATION:
        return recover_small_values(matrix, factors, method)
    return status


def run_kernel(matrix: Array, factors: Factors, method: str) -> int:
    """Choose the kernel from `method` and the size, and run it once."""
    if method == "jacobi":
        return solve_by_jacobi(matrix, *factors)
    k, with_vectors = len(factors[0]), len(factors) > 1
    leaf_size = choose_leaf_size(method, "golub_kahan", k, with_vectors)
    kernel: Callable[..., int]
    kernel, work = pipeline.solve_singular_values, 2 * matrix.size * k
    if with_vectors:
        kernel, work = pipeline.solve_triplets, 2 * work
        if matrix.size > k * k:
            work += (factors[1].size + factors[2].size) * k
    if work < WORK_FOR_A_TEAM:  # `run` would add a tenth to the time of a tiny matrix.
        return kernel(ALONE, matrix, leaf_size, *factors)
    return run(work, kernel, matrix, leaf_size, *factors)


def recover_small_values(matrix: Array, factors: Factors, method: str) -> int:
    """Improve the `factors` of a matrix, which are accurate only to ε·‖A‖."""
    values, with_vectors = factors[0], len(factors) > 1
    columns = np.ascontiguousarray(matrix if len(matrix) < matrix.shape[1] else matrix.T)
    k, m = columns.shape
    if not is_bidiagonal(columns, m, k):
        _deflate(matrix, factors, method)
        return SOLVED
    # Bisection finds the singular values of an upper bidiagonal matrix to high relative accuracy.
    square = np.zeros((k + 1, k + 1), matrix.dtype)
    square[:k, : min(m, k + 1)] = columns[:, : k + 1]
    if not square.diagonal(1).any():
        square = square.T.copy()
    refined_values = empty(k + 1)
    status = run_kernel(square, (refined_values,), "bisection")
    refined_values = refined_values[:k]
    if with_vectors and needs_deflation(matrix, values, refined_values):
        _deflate(matrix, factors, method)
    values[:] = refined_values
    return status


def solve_matrices(stack: Array, factors: Factors, method: str) -> int:
    """Fill `factors` for a stack, in compiled loops as far as possible."""
    (m, n), k = stack.shape[-2:], factors[0].shape[-1]
    solvers = [stacks.solve_in_lanes] if fits_in_lanes(stack, method) else []
    if method != "jacobi" and m * n * k < WORK_FOR_A_TEAM:
        leaf_size = choose_leaf_size(method, "golub_kahan", k, len(factors) > 1)
        solvers.append(partial(stacks.solve_in_turn, leaf_size))
    python_loop = make_python_loop(partial(solve_matrix, method=method))
    return int(solve_stack([stack], factors, [*solvers, python_loop]).max())


def _is_long(matrix: Array, factors: Factors) -> bool:
    """Whether the matrix is much longer than wide, and its long factor is not to be square."""
    k = len(factors[0])
    is_thin = all(factor.size <= matrix.size for factor in factors)
    return is_thin and matrix.size >= thresholds.TALL_RATIO * k * k


def _solve_after_qr(matrix: Array, factors: Factors, method: str) -> int | None:
    """Solve the triangular factors of blocks of rows. Return None if the rows need sorting."""
    k, with_vectors, is_wide = len(factors[0]), len(factors) > 1, len(matrix) < matrix.shape[1]
    shortened = shorten(matrix, keep=with_vectors)
    if shortened is None:
        return INVALID_INPUT
    triangles, reflectors, tau = shortened
    largest_entry = float(np.abs(triangles).max())
    if not largest_entry < np.inf:
        return OVERFLOWED
    rows = matrix.T if is_wide else matrix
    if largest_entry > 0 and not has_large_rows(rows, k, largest_entry / _MAX_ROW_RATIO):
        return None

    short_factors = allocate_factors(triangles, with_vectors, False)
    status = run_kernel(triangles, short_factors, method)
    if NEEDS_REFINEMENT <= status <= NEEDS_DEFLATION:
        status = recover_small_values(triangles, short_factors, method)
    factors[0][:] = short_factors[0]
    if status == SOLVED and with_vectors:
        _, short_u, short_vh = short_factors
        long_factor, square_factor = (factors[2], factors[1]) if is_wide else factors[1:]
        work = 2 * matrix.size * (k + 32)
        run(work, expand_blocks, reflectors, tau, short_u, np.arange(k), long_factor)
        square_factor[:] = short_vh.conj().T if is_wide else short_vh
    return status


def _deflate(matrix: Array, factors: Factors, method: str) -> None:
    """Deflation needs the dominant vectors, which a run for values alone has not computed."""
    with_vectors, triplets = len(factors) > 1, factors
    full_matrices = any(factor.size > matrix.size for factor in factors)
    if not with_vectors:
        triplets = allocate_factors(matrix, True, False)
        raise_for_status(run_kernel(matrix, triplets, method))

    def solve_submatrix(submatrix: Array) -> Factors:
        subfactors = allocate_factors(submatrix, with_vectors, full_matrices)
        raise_for_status(solve_matrix(inputs.for_kernel(submatrix), subfactors, method))
        return subfactors

    copy_factors(deflate_triplets(matrix, triplets, solve_submatrix), factors)
