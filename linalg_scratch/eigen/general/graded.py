"""Ordering a balanced matrix whose rows still differ in size, to keep its small eigenvalues.

As in the symmetric case, the QR iteration keeps them if the large rows come first. The reduction to
Hessenberg form starts from the first column. If that has fewer nonzeros than the first row, as in a
companion matrix with its coefficients in a row, the transpose is reduced instead. The Schur form of
the matrix follows from that of its transpose: with the reversal J,

    Aᵀ = Z·T·Zᴴ    gives    A = (Z̄J)·(J·Tᵀ·J)·(Z̄J)ᴴ,    where J·Tᵀ·J is upper triangular too.
"""

import math

import numpy as np

from ...primitives.graded.detection import GRADED_RATIO
from ...primitives.graded.sorting import permute_in_place, sort_largest_first
from ...primitives.runtime.jit import kernel, step
from ...primitives.simd.lanes import Array, conj, empty, is_complex


@step
def has_graded_norms(norms: Array) -> bool:
    """Whether these norms of rows differ enough for their order to matter."""
    smallest, largest = math.inf, 0.0
    for norm in norms:
        smallest, largest = min(smallest, norm), max(largest, norm)
    return smallest * GRADED_RATIO < largest


@kernel
def sort_balanced(a: Array, low: int, high: int, order: Array, scales: Array, norms: Array) -> bool:
    """Sort the rows low:high by `norms`, and the three arrays with them. Return `is_transposed`."""
    n, sorted_rows = len(order), sort_largest_first(norms[low:high].copy(), high - low, high - low)
    first, row_surplus = low + sorted_rows[0], 0
    for k in range(low, high):
        row_surplus += int(a[k, first] != 0) - int(a[first, k] != 0)
    is_transposed = row_surplus > 0

    # A transpose stays block upper triangular if the rows that are already solved change ends.
    permutation, start = empty(n, np.int64), n - high if is_transposed else low
    for i in range(n):
        permutation[i] = n - 1 - i if is_transposed else i
    for i in range(high - low):
        permutation[start + i] = low + sorted_rows[i]
    permute_in_place(a, permutation, permutation, False)
    for j in range(n if is_transposed else 0):
        for i in range(j):
            a[j, i], a[i, j] = a[i, j], a[j, i]

    former_order, former_scales, former_norms = order.copy(), scales.copy(), norms.copy()
    for i in range(n):
        order[i] = former_order[permutation[i]]
        scales[i], norms[i] = former_scales[permutation[i]], former_norms[permutation[i]]
    return is_transposed


@kernel
def transpose_schur_form(a: Array, z: Array, values: Array) -> None:
    """Replace T by J·Tᵀ·J and Z by Z̄J, and reverse the eigenvalues. `z` may have no rows."""
    n = len(values)
    last = n - 1
    for j in range(n):
        for i in range(last - j):
            a[j, i], a[last - i, last - j] = a[last - i, last - j], a[j, i]
    for j in range((n + 1) // 2):
        first_value, last_value = values[j], values[last - j]
        if not is_complex(a[0, 0]):  # A conjugate pair keeps its positive imaginary part first.
            first_value, last_value = conj(first_value), conj(last_value)
        values[j], values[last - j] = last_value, first_value
        for i in range(n if len(z) else 0):
            z[j, i], z[last - j, i] = conj(z[last - j, i]), conj(z[j, i])
