"""Balancing: similarities without rounding, which make the eigenvalues easier to find.

Parlett and Reinsch (1969); Golub and Van Loan, §7.5.

1. Permute. A row or column that is zero off the diagonal shows an eigenvalue. Moved to the bottom
   or the top, it keeps out of the iteration, so a triangular matrix gives its diagonal exactly.
2. Scale. The iteration's errors are ε·‖A‖, and D⁻¹AD may have a far smaller norm than A. Powers of
   two in D give each row about the norm of its column. The diagonal counts in both norms, or a
   nearly triangular matrix would be scaled without need (James, Langou and Lowery, 2014).
"""

import numpy as np

from ...primitives.runtime.jit import kernel, step
from ...primitives.simd.lanes import Array, binade, larger, magnitude, sqrt, zeros

_WIDEST = 2.0**440  # Of a scale. Eigenvectors must stay in range when they are multiplied by it.
_HIGHEST = 2.0**1000
_MOST_PASSES = 1000


@kernel
def permute(a: Array, n: int, order: Array) -> tuple[int, int]:
    """Put row and column `order[i]` in place i. Return the bounds low:high of what is unsolved."""
    counts = zeros((2, n), np.int64)
    in_row, in_column = counts[0], counts[1]  # Nonzeros off the diagonal, within low:high.
    for j in range(n):
        order[j], column, count = j, a[j], 0
        for i in range(n):
            present = column[i] != 0 and i != j
            in_row[i], count = in_row[i] + present, count + present
        in_column[j] = count
    low, high = 0, n
    while low < high:
        i, j = high - 1, low
        while i >= low and in_row[i]:
            i -= 1
        while j < high and in_column[j]:
            j += 1
        if i >= low:
            source, place, high = i, high - 1, high - 1
        elif j < high:
            source, place, low = j, low, low + 1
        else:
            break
        _exchange(a, n, source, place, (order, in_row, in_column))
        for k in range(low, high):
            in_row[k] -= a[place, k] != 0
            in_column[k] -= a[k, place] != 0
    return low, high


@step
def _exchange(a: Array, n: int, p: int, q: int, lists: tuple[Array, Array, Array]) -> None:
    if p != q:
        for k in range(n):
            a[p, k], a[q, k] = a[q, k], a[p, k]
        for k in range(n):
            a[k, p], a[k, q] = a[k, q], a[k, p]
        for numbers in lists:
            numbers[p], numbers[q] = numbers[q], numbers[p]


@kernel
def equalize(a: Array, low: int, high: int, scales: Array, norms: Array) -> None:
    """A ← D⁻¹AD, for the rows and columns low:high, with D's diagonal in `scales`.

    `norms` receives the mean 1-norm of each of those rows and its column, and 0 for the others.
    """
    n = len(scales)
    for i in range(n):
        scales[i], norms[i] = 1.0, 0.0
    for _ in range(_MOST_PASSES):
        balanced = True
        for i in range(low, high):
            column = row = 0.0
            for k in range(low, high):
                column, row = column + magnitude(a[i, k]), row + magnitude(a[k, i])
            norms[i] = (column + row) / 2
            if min(column, row) > 0 and max(column, row) > 2.5 * min(column, row):
                factor = binade(sqrt(row) / sqrt(column) * 1.4142)  # the nearest to √(row/column)
                factor = min(max(factor, 1 / (_WIDEST * scales[i])), _WIDEST / scales[i])
                if factor != 1 and _has_room(a, n, i, factor):
                    balanced, scales[i], diagonal = False, scales[i] * factor, a[i, i]
                    for k in range(n):
                        a[i, k], a[k, i] = a[i, k] * factor, a[k, i] * (1 / factor)
                    a[i, i] = diagonal
        if balanced:
            break


@step
def _has_room(a: Array, n: int, i: int, factor: float) -> bool:
    """Whether the entries that grow stay in range, those outside low:high included."""
    peak = 0.0
    for k in range(n):
        peak = larger(magnitude(a[i, k] if factor > 1 else a[k, i]), peak)
    return peak < _HIGHEST / max(factor, 1 / factor)
