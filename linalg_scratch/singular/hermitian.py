"""The SVD of a symmetric or Hermitian matrix, from its eigendecomposition at half the cost.

A = V·Λ·Vᴴ gives A = V·|Λ|·(V·sign Λ)ᴴ, so only the order and the signs change.
"""

import numpy as np

from ..eigen.symmetric import methods as symmetric_methods
from ..primitives.boundary.driver import Factors
from ..primitives.boundary.status import SOLVED
from ..primitives.boundary.symmetry import BOTH
from ..primitives.runtime.jit import kernel, kernel_without_buffers
from ..primitives.simd.lanes import EPS, LINE, Array, conj, empty, magnitude, transpose

_MAX_MISMATCH = 4 * EPS  # Of mirrored entries, relative to themselves: a rounding error of each.


def solve_hermitian(matrix: Array, factors: Factors) -> int:
    """Fill (S,) or (S, U, Vh) for a matrix that `is_hermitian`, and return a status."""
    status = symmetric_methods.solve_matrix(matrix, factors[:2], "auto", BOTH)
    if status == SOLVED:
        convert = convert_eigenpairs if len(factors) > 1 else convert_eigenvalues
        convert(*factors)
    return status


@kernel_without_buffers
def is_hermitian(matrix: Array) -> bool:
    """Whether the mirrored entries of a square matrix agree to their last bits."""
    n, is_equal = len(matrix), True
    for left in range(0, n, LINE):  # A cache line of each row at a time.
        for i in range(left, n):
            for j in range(left, min(left + LINE, i + 1)):
                mismatch = magnitude(matrix[i, j] - conj(matrix[j, i]))
                is_equal &= mismatch <= _MAX_MISMATCH * magnitude(matrix[i, j])
            if not is_equal:
                return False
    return True


@kernel
def convert_eigenvalues(values: Array) -> Array:
    """Replace ascending eigenvalues by their descending magnitudes. Return their former indices.

    The largest remaining magnitude is always at one of the two ends.
    """
    eigenvalues, order = values.copy(), empty(len(values), np.int64)
    low, high = 0, len(values) - 1
    for k in range(len(values)):
        if -eigenvalues[low] > eigenvalues[high]:
            order[k], low = low, low + 1
        else:
            order[k], high = high, high - 1
        values[k] = abs(eigenvalues[order[k]])
    return order


@kernel
def convert_eigenpairs(values: Array, u: Array, vh: Array) -> None:
    """Replace the eigenvalues, and the eigenvectors in the columns of u, by S, U and Vh."""
    n, eigenvalues = len(values), values.copy()
    order, row = convert_eigenvalues(values), empty(n, u.dtype)
    for i in range(n):
        for k in range(n):
            row[k] = u[i, order[k]]
        for k in range(n):
            u[i, k] = row[k]
    for top in range(0, n, LINE):
        transpose(u, top, min(top + LINE, n), n, vh)
    for k in range(n):
        sign = -1.0 if eigenvalues[order[k]] < 0 else 1.0
        for i in range(n):
            vh[k, i] = sign * conj(vh[k, i]) + 0.0  # Adding zero turns −0 into 0.
