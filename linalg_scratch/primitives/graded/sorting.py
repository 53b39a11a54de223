"""Sorting the rows and columns of a graded matrix A = D₁·H·D₂, largest first, in its work array."""

import math
from typing import NamedTuple

import numpy as np

from ..runtime.jit import kernel, step, step_with_buffers
from ..simd.lanes import (
    LINE,
    WIDTH,
    Array,
    conj,
    empty,
    greatest,
    lanes,
    larger,
    magnitude,
    sqrt,
    zeros,
)
from .detection import GRADED_RATIO, compute_max_norm, has_large_rows

MIN_NORM = 2.0**-1000
"""A lower bound on the norms that are inverted, so that a zero row has a finite reciprocal."""


class SortedAxis(NamedTuple):
    """Row i of the sorted matrix is row `order[i]` of the input, and its entry of D is `scales[i]`.

    The same type describes the columns. An empty `order` stands for the given order.
    """

    order: Array
    scales: Array


@kernel
def sort_symmetric(a: Array, n: int, is_whole: bool) -> SortedAxis:
    """Sort A = D·H·D by D. Unless `is_whole`, `a` holds only the lower triangle.

    d_j² is |a_jj|. An indefinite matrix can have zeros there, so d_j² is also at least each
    a_ij²/r_i, where r_i is the max-norm of row i. A semidefinite matrix meets that bound anyway.
    """
    if not is_whole:
        _mirror_lower_triangle(a, n)
    reciprocal_norms, scales = zeros(a.shape[1], np.float64), zeros(a.shape[1], np.float64)
    for i in range(n):
        reciprocal_norms[i] = 1 / larger(compute_max_norm(a[i], n), MIN_NORM)
    for j in range(n):
        maxima = 0.0
        for at in lanes(a[j], 0, n):
            entries = magnitude(a[j][at])
            maxima = larger(entries * reciprocal_norms[at] * entries, maxima)
        scales[j] = sqrt(larger(magnitude(a[j, j]), greatest(maxima)))
    order = sort_largest_first(scales, n, n)
    permute_in_place(a, order, order, not is_whole)
    return SortedAxis(order, scales)


@kernel
def sort_general(a: Array, m: int, n: int) -> tuple[SortedAxis, SortedAxis]:
    """Sort an m × n matrix, m ≥ n, by its max-norms. Only the n largest rows are put in order."""
    row_norms, column_norms = zeros(a.shape[1], np.float64), zeros(n + LINE, np.float64)
    for j in range(n):
        column_norms[j] = compute_max_norm(a[j], m)
    column_order = sort_largest_first(column_norms, n, n)
    if has_large_rows(a[:n, :m].T, n, column_norms[0] / GRADED_RATIO):  # As in a tall table.
        for i in range(m):
            row_norms[i] = 1.0
        permute_in_place(a, column_order, column_order[:0], False)
        return SortedAxis(column_order[:0], row_norms), SortedAxis(column_order, column_norms)

    for j in range(n):
        for at in lanes(a[j], 0, m):
            row_norms[at] = larger(magnitude(a[j][at]), row_norms[at])
    row_order = sort_largest_first(row_norms, m, n)
    permute_in_place(a, column_order, row_order, False)
    row_scales, column_scales = _equilibrate(a, m, n, row_norms, column_norms)
    return SortedAxis(row_order, row_scales), SortedAxis(column_order, column_scales)


@step_with_buffers
def _equilibrate(
    a: Array, m: int, n: int, row_norms: Array, column_norms: Array
) -> tuple[Array, Array]:
    """The diagonals of D₁ and D₂ for which each row and column of H has a max-norm of 1.

    Either the rows or the columns can be divided by their norms first. Both products of norms bound
    the determinant (Hadamard), and the side with the tighter bound explains the grading better.
    """
    log_ratio = 0.0
    for k in range(n):
        if row_norms[k] > 0 and column_norms[k] > 0:
            log_ratio += math.log(row_norms[k]) - math.log(column_norms[k])

    relative_norms = zeros(len(row_norms) + LINE, np.float64)
    if log_ratio >= 0:
        for j in range(n):
            reciprocal_norm = 1 / larger(column_norms[j], MIN_NORM)
            for at in lanes(a[j], 0, m):
                entries = magnitude(a[j][at]) * reciprocal_norm
                relative_norms[at] = larger(entries, relative_norms[at])
        return relative_norms, column_norms

    reciprocal_norms = zeros(len(row_norms), np.float64)
    for at in lanes(row_norms, 0, m):
        reciprocal_norms[at] = 1 / larger(row_norms[at], MIN_NORM)
    for j in range(n):
        maxima = 0.0
        for at in lanes(a[j], 0, m):
            maxima = larger(magnitude(a[j][at]) * reciprocal_norms[at], maxima)
        relative_norms[j] = greatest(maxima)
    return row_norms, relative_norms


@kernel
def sort_largest_first(keys: Array, length: int, count: int) -> Array:
    """Move the `count` largest of keys[:length] to the front, descending. Return the permutation.

    This is a stable insertion sort into a window of `count` entries.
    """
    order = empty(length, np.int64)
    for i in range(length):
        key, target = keys[i], min(i, count)
        order[i] = i
        if target < i:  # The smallest key in the window leaves it, if this one is larger.
            if key <= keys[count - 1]:
                continue
            target = count - 1
            keys[i], order[i] = keys[target], order[target]
        while target > 0 and keys[target - 1] < key:
            keys[target], order[target] = keys[target - 1], order[target - 1]
            target -= 1
        keys[target], order[target] = key, i
    return order


@kernel
def permute_in_place(a: Array, outer_order: Array, inner_order: Array, is_triangle: bool) -> None:
    """Set a[j, i] to the former a[outer_order[j], inner_order[i]], following each cycle of rows.

    An empty `inner_order` moves whole rows. With `is_triangle`, row j is written only from the
    SIMD register that holds a[j, j].
    """
    is_done, cycle_start = zeros(len(outer_order), np.bool_), empty(a.shape[1], a.dtype)
    for first in range(len(outer_order)):
        if not is_done[first]:
            _gather_entries(a[first], inner_order[:0], cycle_start)
        j = first
        while not is_done[j]:
            source = cycle_start if outer_order[j] == first else a[outer_order[j]]
            start = j & -WIDTH if is_triangle else 0
            _gather_entries(source, inner_order[start:], a[j][start:])
            is_done[j] = True
            j = outer_order[j]


@step
def _gather_entries(source: Array, indices: Array, target: Array) -> None:
    """target = source[indices], or all of `source` if there are no indices."""
    for i in range(0 if len(indices) else len(target)):
        target[i] = source[i]
    for i in range(len(indices)):
        target[i] = source[np.uint64(indices[i])]  # An unsigned index skips the wraparound test.


@step
def _mirror_lower_triangle(a: Array, n: int) -> None:
    """Fill in the upper triangle, a cache line of each row at a time."""
    for left in range(0, n, LINE):
        for j in range(left, n):
            for i in range(min(LINE, j - left)):
                a[j, left + i] = conj(a[left + i, j])
