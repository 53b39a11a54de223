"""Bringing a matrix into a kernel's work array: copied, checked and, if need be, scaled.

Kernels square entries freely. So a matrix with an entry whose square could overflow or underflow
is scaled, by a power of two, which changes no digit. Its largest entry goes as high as is safe,
to leave the most room for small ones. A loader returns the `unit` that the matrix was divided by,
or 0 if the matrix must be refused.
"""

import math
from typing import Any

from ..runtime.jit import interruptible, kernel, step
from ..simd.lanes import (
    LINE,
    WIDTH,
    Array,
    anywhere,
    binade,
    conj,
    greatest,
    lanes,
    larger,
    magnitude,
    padded,
    real,
    square_room,
    squared,
    total,
    transpose,
    where,
    zeros,
)
from .symmetry import BOTH, LOWER, ROUNDING

PEAK = 2.0**470
UNSQUARED_PEAK = 2.0**960
_FAINT = 2.0**-400
_SMALLEST_UNIT = 2.0**-1000
_LARGEST_UNIT = 2.0**1000


@step
def unit_for(largest: Any) -> Any:
    """A power of two near `largest` whose reciprocal is a normal number too."""
    return where(largest > _LARGEST_UNIT, _LARGEST_UNIT, larger(binade(largest), _SMALLEST_UNIT))


@step
def scale_if_needed(a: Array, rows: int, length: int, triangle: bool, peak: float) -> Any:
    """Scale a work array, and return its unit: 0 if an entry is not finite."""
    peaks = faint = poison = 0.0
    for j in range(rows):
        row = a[j]
        for at in lanes(row, j if triangle else 0, length):
            size = magnitude(row[at])
            peaks, faint = larger(size, peaks), larger(where(size < _FAINT, size, 0.0), faint)
            poison += 0.0 * row[at]
    largest = greatest(peaks)
    unit = where((largest > peak) | (greatest(faint) > 0), unit_for(largest / peak), 1.0)
    if anywhere(unit != 1):
        for j in range(rows):
            for at in lanes(a[j], j if triangle else 0, length):
                a[j][at] = a[j][at] * (1 / unit)
    return where(squared(total(poison)) == 0, unit, 0.0)


@step
def load_columns(source: Array, a: Array, adjoint: bool) -> Any:
    """Put column j of `source`, or of its conjugate transpose, into a[j]."""
    return load_columns_below(source, a, adjoint, PEAK)


@step
def load_columns_below(source: Array, a: Array, adjoint: bool, peak: float) -> Any:
    """The same, with entries up to about this `peak`."""
    length, rows = source.shape[0], source.shape[1]
    if adjoint:
        length, rows = rows, length
        for j in range(rows):
            for i in range(length):
                a[j, i] = conj(source[j, i])
    else:
        transpose(source, 0, length, rows, a)
    return scale_if_needed(a, rows, length, False, peak)


@step
def _reconciled(lower: Any, mirrored: Any, triangle: int, worst: Any) -> tuple[Any, Any]:
    """The entry to use, and the `worst` mismatch so far that exceeds the entry's own rounding."""
    upper = conj(mirrored)
    mean, mismatch = lower + 0.5 * (upper - lower), magnitude(upper - lower)
    mismatch = where(mismatch > ROUNDING * magnitude(lower), mismatch, 0.0)
    return where(triangle == BOTH, mean, upper), larger(mismatch, worst)


@step
def load_symmetric(source: Array, a: Array, triangle: int, whole: bool) -> Any:
    """Put column j of the symmetric part into a[j], from the span that holds its diagonal on.

    Jacobi's method needs `whole` columns, and squares nothing.
    The test of symmetry is quick but strict. A matrix that fails it gets `symmetric_part`'s.
    """
    n = len(source)
    mismatch, weakest = 0.0, math.inf
    for top in range(0, n, LINE):
        transpose(source, top, min(top + LINE, n), min(top + LINE, n), a)
    mismatches = 0.0
    for j in range(0 if triangle == LOWER else n):
        for at in lanes(a[j], j & -WIDTH, n & -WIDTH):
            a[j][at], mismatches = _reconciled(a[j][at], source[j][at], triangle, mismatches)
        for i in range(n & -WIDTH, n):
            a[j, i], mismatch = _reconciled(a[j, i], source[j, i], triangle, mismatch)
    mismatch = larger(greatest(mismatches), mismatch)
    for j in range(n):
        a[j, j] = real(a[j, j])
        weakest = -larger(-magnitude(a[j, j]), -weakest)
        for i in range(0 if whole else j & -WIDTH, j):
            a[j, i] = conj(a[i, j])
    unit = scale_if_needed(a, n, n, not whole, UNSQUARED_PEAK if whole else PEAK)
    return where((mismatch <= ROUNDING * weakest) | (triangle != BOTH), unit, 0.0)


@interruptible
@kernel
def symmetric_copy(source: Array, triangle: int, whole: bool) -> tuple[Array, float]:
    """A new work array from `load_symmetric`, and its unit."""
    a = zeros(padded(len(source), len(source)), source.dtype)
    return a, load_symmetric(source, a, triangle, whole)


@interruptible
@kernel
def column_copy(source: Array, adjoint: bool) -> tuple[Array, float]:
    """A new work array from `load_columns`, and its unit."""
    rows, columns = source.shape
    a = zeros(padded(rows, columns) if adjoint else padded(columns, rows), source.dtype)
    return a, load_columns(source, a, adjoint)


@interruptible
@kernel
def square_copy(source: Array) -> tuple[Array, float]:
    """The same, with room for chasing bulges."""
    a = zeros(square_room(len(source)), source.dtype)
    return a, load_columns(source, a, False)
