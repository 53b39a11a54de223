"""Detecting graded and banded matrices, whose entries determine their small values accurately.

A matrix is graded if it is D₁·H·D₂, where the diagonal matrices D₁ and D₂ have entries of very
different magnitudes. If H is well conditioned, the entries determine even the smallest eigenvalues
or singular values to nearly full relative accuracy (Demmel and Veselić, 1992). A Householder
reduction usually preserves that accuracy if the large rows and columns come first. `sorting.py`
puts them first, and `growth.py` checks that the reduction preserved it.

The parameter `a` is a work array, in which a[j] is column j of the matrix.
"""

import math

import numpy as np

from ..runtime.jit import kernel_without_buffers, step
from ..simd.lanes import EPS, Array, greatest, lanes, larger, magnitude, sqrt

GRADED_RATIO = 64
"""The ratio of row norms above which a matrix is graded. Below it, an error of ε·‖A‖ is at most
about 64²·ε ≈ 1e-12 of the scale of any eigenvalue."""


@step
def has_small_values(smallest: float, largest: float, n: int) -> bool:
    """Whether an error of ε·largest is more than the usual n·ε relative error of `smallest`."""
    return smallest < largest / (256 + 32 * n)


@kernel_without_buffers
def needs_bisection(values: Array) -> bool:
    """`has_small_values` for these unordered values of a tridiagonal or bidiagonal matrix."""
    smallest, largest = math.inf, 0.0
    for i in range(len(values)):
        smallest, largest = min(smallest, abs(values[i])), max(largest, abs(values[i]))
    return has_small_values(smallest, largest, len(values))


@step
def is_tridiagonal(a: Array, n: int) -> bool:
    """Whether a symmetric matrix, stored as its lower triangle, is tridiagonal."""
    return is_banded(a, n, n, 1, n)


@step
def is_bidiagonal(a: Array, m: int, n: int) -> bool:
    """Whether an m × n matrix is upper or lower bidiagonal."""
    return is_banded(a, m, n, 0, 1) or is_banded(a, m, n, 1, 0)


@kernel_without_buffers
def is_banded(a: Array, m: int, n: int, lower_bandwidth: int, upper_bandwidth: int) -> bool:
    """Whether an m × n matrix is zero outside this band. A dense matrix returns at once."""
    for j in range(n):
        if _has_entry_above(a[j, j + lower_bandwidth + 1 : m], 0.0):
            return False
        if _has_entry_above(a[j, : max(j - upper_bandwidth, 0)], 0.0):
            return False
    return True


@kernel_without_buffers
def is_symmetric_graded(a: Array, n: int) -> bool:
    """Whether some row of a symmetric matrix, stored as its lower triangle, has no large entry."""
    maxima = 0.0
    for j in range(n):
        for at in lanes(a[j], j, n):
            maxima = larger(magnitude(a[j][at]), maxima)
    threshold = greatest(maxima) / GRADED_RATIO
    for j in range(n):
        if not (_has_entry_above(a[j, j:n], threshold) or _has_entry_above(a[:j, j], threshold)):
            return threshold > 0
    return False


@kernel_without_buffers
def is_general_graded(a: Array, m: int, n: int) -> bool:
    """Whether an m × n matrix, m ≥ n, has fewer than n columns or n rows with a large entry."""
    smallest_norm, largest_norm = math.inf, 0.0
    for j in range(n):
        column_norm = compute_max_norm(a[j], m)
        smallest_norm = min(smallest_norm, column_norm)
        largest_norm = max(largest_norm, column_norm)
    threshold = largest_norm / GRADED_RATIO
    if smallest_norm < threshold:
        return True
    return threshold > 0 and not has_large_rows(a[:n, :m].T, n, threshold)


@kernel_without_buffers
def has_large_rows(matrix: Array, row_count: int, threshold: float) -> bool:
    """Whether at least `row_count` rows of a matrix have an entry above `threshold`."""
    large_count = 0
    for i in range(len(matrix)):
        large_count += _has_entry_above(matrix[i], threshold)
        if large_count == row_count:
            return True
    return False


def is_graded(matrix: Array) -> bool:
    """Whether the nonzero rows or columns of an ordinary array differ by over GRADED_RATIO."""
    magnitudes = np.abs(matrix)
    norms = np.concatenate([magnitudes.max(axis, initial=0.0) for axis in (0, 1)])
    return bool(norms[norms > 0].min(initial=np.inf) < norms.max(initial=0.0) / GRADED_RATIO)


def may_lose_small_values(matrix: Array, values: Array) -> bool:
    """Whether errors of ε·‖A‖ in these `values` exceed what a graded matrix determines."""
    return needs_bisection(values) and is_graded(matrix)


@step
def drop_rounding_errors(d: Array, e: Array) -> float:
    """Set to zero the entries of e that are within the errors of reducing an ungraded matrix.

    A matrix of low rank has many, and its zero values would otherwise be computed to all digits.
    Return the absolute tolerance beyond which the values have no meaningful digits.
    """
    largest = 0.0
    for k in range(len(d)):
        largest = max(largest, abs(d[k]), abs(e[k]))
    threshold = (1 + sqrt(float(len(d))) / 8) * EPS * largest  # The typical error of an entry.
    for k in range(len(d)):
        e[k] = e[k] if abs(e[k]) > threshold else 0.0
    return threshold / 32


@step
def compute_max_norm(vector: Array, length: int) -> float:
    """The largest magnitude in a padded vector."""
    maxima = 0.0
    for at in lanes(vector, 0, length):
        maxima = larger(magnitude(vector[at]), maxima)
    return greatest(maxima)


@step
def _has_entry_above(vector: Array, threshold: float) -> bool:
    index = 0
    while index < len(vector) and magnitude(vector[index]) <= threshold:
        index += 1
    return index < len(vector)
