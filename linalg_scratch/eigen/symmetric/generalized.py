"""A·x = λ·B·x, for a symmetric or Hermitian A and a positive definite B.

Golub and Van Loan, §8.7.

With the Cholesky factorisation B = RᴴR and y = R·x, this is the ordinary problem

    C·y = λ·y,    where C = R⁻ᴴ·A·R⁻¹.

C is symmetric too. Its orthonormal y's give x = R⁻¹·y, with XᴴBX = I.

R⁻ᴴ adds each row of A to the later rows. So a row with a large a_ii / b_ii, such as that of a tiny
mass or of a penalty support, must come last, or it would hide the small values in the others. C is
then a graded matrix, whose small values the standard solver keeps.
"""

import math

import numpy as np

from ...primitives.blas.products import copy_rows
from ...primitives.boundary.copying import load_symmetric
from ...primitives.boundary.status import INVALID_INPUT, NOT_DEFINITE, OVERFLOWED, SOLVED
from ...primitives.factor.cholesky import factor_cholesky, is_nearly_singular
from ...primitives.factor.triangular import ADJOINT, FROM_THE_RIGHT, UPPER, solve_triangular
from ...primitives.graded.detection import GRADED_RATIO
from ...primitives.graded.sorting import permute_in_place, sort_largest_first
from ...primitives.runtime.jit import kernel, step, step_with_buffers
from ...primitives.runtime.threads import Team
from ...primitives.simd.lanes import (
    Array,
    anywhere,
    conj,
    empty,
    is_complex,
    lanes,
    larger,
    magnitude,
    padded,
    real,
    zeros,
)


@kernel
def reduce_to_standard(
    team: Team, A: Array, B: Array, triangle: int, precision: float, packed: Array, order: Array
) -> int:
    """Put the lower triangle of C in packed[1:], and R above it, to save memory. Return a status.

    Row i of C belongs to row order[i] of A and B. `precision` is the spacing of the numbers in B.
    """
    n = len(A)
    c, r = zeros(padded(n, n), A.dtype), zeros(padded(n, n), A.dtype)
    if load_rows(A, c, triangle) == 0 or load_rows(B, r, triangle) == 0:
        return INVALID_INPUT
    _sort_pencil(c, r, order)
    if factor_cholesky(team, r, n) < n:  # B = RᴴR
        return NOT_DEFINITE
    if is_nearly_singular(r, n, zeros((2, r.shape[1]), A.dtype), precision):
        return NOT_DEFINITE
    solve_triangular(team, r, n, ADJOINT, c, n)  # R⁻ᴴ·A
    solve_triangular(team, r, n, FROM_THE_RIGHT, c, n)  # C = R⁻ᴴ·A·R⁻¹
    return _pack_triangles(c, r, packed)


@kernel
def recover_vectors(team: Team, packed: Array, order: Array, vectors: Array) -> None:
    """Overwrite the eigenvectors y of C with x = R⁻¹·y, in the original order of the rows."""
    n = len(order)
    solve_triangular(team, packed, n, UPPER, vectors, n)
    inverse_order, is_permuted = empty(n, np.int64), False
    for i in range(n):
        inverse_order[order[i]] = i
        is_permuted |= order[i] != i
    if is_permuted:
        permute_in_place(vectors, inverse_order, order[:0], False)


@step
def load_rows(source: Array, a: Array, triangle: int) -> float:
    """Put the whole symmetric matrix in a work array by rows, unscaled. Return 0 if invalid."""
    scale_factor = load_symmetric(source, a, triangle, True)
    if anywhere(scale_factor != 1) or is_complex(a[0, 0]):
        for i in range(len(source)):
            for at in lanes(a[i], 0, len(source)):
                a[i][at] = conj(a[i][at]) * scale_factor
    return scale_factor


@step
def compute_sort_keys(a: Array, b: Array, keys: Array) -> bool:
    """Set keys[i] = −|a_ii / b_ii|. Return whether they differ enough for the order to matter."""
    smallest, largest = math.inf, 0.0
    for i in range(len(keys)):
        ratio = magnitude(a[i, i]) / real(b[i, i])
        keys[i] = -ratio
        smallest, largest = -larger(-ratio, -smallest), larger(ratio, largest)
    return anywhere(largest > GRADED_RATIO * GRADED_RATIO * smallest)


@step_with_buffers
def _sort_pencil(a: Array, b: Array, order: Array) -> None:
    n, keys = len(order), empty(len(order), np.float64)
    for i in range(n):
        order[i] = i
    if compute_sort_keys(a, b, keys):
        sorted_order = sort_largest_first(keys, n, n)
        permute_in_place(a, sorted_order, sorted_order, False)
        permute_in_place(b, sorted_order, sorted_order, False)
        for i in range(n):
            order[i] = sorted_order[i]


@step
def _pack_triangles(c: Array, r: Array, packed: Array) -> int:
    n, status = packed.shape[1], SOLVED
    for i in range(n):
        copy_rows(r[i : i + 1], i, n - i, packed[i:], i)
        copy_rows(c[i : i + 1], 0, i + 1, packed[i + 1 :], 0)
        if 0 * c[i, i] != 0:  # An overflow anywhere reaches the diagonal.
            status = OVERFLOWED
    return status
