"""The eigenvectors of A = Z·T·Zᴴ, by back substitution in its Schur form.

Golub and Van Loan, §7.6.4.

For the eigenvalue λ in row k, (T − λI)·x = 0 has a solution with x_k = 1 and zeros below. Above,

    x_i = Σ_{j>i} t_ij·x_j / (λ − t_ii),

or the like for a 2 × 2 block. Then Z·x is an eigenvector of A.

A repeated eigenvalue would divide by zero. If it has enough eigenvectors, the sum is zero too, up
to rounding. Any x_i will then do, and x_i = 0 keeps the vectors independent. Otherwise the divisor
is kept above ε·|λ|, which changes T by no more than rounding did. x may then grow by 1/ε in every
row, so it is scaled down as it grows.

A strip of eigenvalues is solved at once, each in its own lane. Of a conjugate pair, one is enough.
"""

from typing import Any, NamedTuple

import numpy as np

from ...primitives.blas.products import multiply_stretch
from ...primitives.boundary.finishing import TIE, normalize_columns
from ...primitives.runtime.jit import kernel, step
from ...primitives.runtime.threads import Team, cancelled, parts_for, shared_with_buffers
from ...primitives.simd.lanes import (
    EPS,
    STRIP,
    Array,
    anywhere,
    binade,
    clear,
    conj,
    copysign,
    empty,
    lanes,
    larger,
    magnitude,
    quotient,
    real,
    round_up,
    sqrt,
    squared,
    total,
    where,
    zeros,
)
from .blocks import block_ending_at, is_pair

# With T's entries below 2, two divisions from _TALL stay in range.
_LEAST_DIVISOR, _TALL = 2.0**-400, 2.0**100
_ROUNDING_COUNT = 4  # The error of an entry of T is at most this times √n·ε of its scale.
_GROUP = 16  # Rows whose terms reach the rows above as one matrix product.


class Targets(NamedTuple):
    """For each lane, its eigenvalue, that value's error bound, and the largest entry of its x."""

    values: Array
    error_bounds: Array
    max_entries: Array


@step
def substitute(
    T: Array,
    i: int,
    size: int,
    row_error: float,
    targets: Targets,
    x: Array,
    sums: Array,
    at: slice,
) -> float:
    """Solve the block at row i for the eigenvalues in these lanes. Return the largest entries."""
    value, error_bound = targets.values[at], larger(targets.error_bounds[at], row_error)
    gap, floor = value - T[i, i], larger(EPS * magnitude(value), _LEAST_DIVISOR)
    sum_error_bound = error_bound * targets.max_entries[at]
    if size == 1:
        is_free = (magnitude(gap) <= error_bound) & (magnitude(sums[i][at]) <= sum_error_bound)
        x[i][at] += where(is_free, 0.0, quotient(sums[i][at], at_least(gap, floor)))
        return magnitude(x[i][at])

    # [[gap, −b], [−c, gap]]·x = (r, s), by elimination with the larger pivot.
    b, c, r, s = T[i, i + 1], T[i + 1, i], sums[i][at], sums[i + 1][at]
    swap = magnitude(c) > magnitude(gap)
    first_pivot, off_diagonal = where(swap, -c, gap), where(swap, gap, -b)
    inverse = quotient(1.0, at_least(first_pivot, floor))
    multiplier, r, s = where(swap, gap, -c) * inverse, where(swap, s, r), where(swap, r, s)
    second_pivot, s = where(swap, -b, gap) - multiplier * off_diagonal, s - multiplier * r
    # A repeated complex pair has a second pivot at the level of rounding, and a repeated real value
    # that rounding has made complex has two.
    is_free = (magnitude(second_pivot) <= 2 * error_bound) & (magnitude(s) <= 2 * sum_error_bound)
    second = where(is_free, 0.0, quotient(s, at_least(second_pivot, floor)))
    r = r - off_diagonal * second
    is_free = (magnitude(first_pivot) <= error_bound) & (magnitude(r) <= sum_error_bound)
    first = where(is_free, 0.0, r * inverse)
    x[i][at] += first
    x[i + 1][at] += second
    return larger(magnitude(x[i][at]), magnitude(second))


@step
def at_least(divisor: Any, floor: Any) -> Any:
    return where(magnitude(divisor) < floor, floor, divisor)


@step
def start_vector(T: Array, k: int, pair: bool, error_bound: float, x: Array) -> None:
    """The entries of x in its eigenvalue's own block."""
    x[k] = 1.0
    if pair:
        b, c = sqrt(magnitude(T[k, k + 1])), sqrt(magnitude(T[k + 1, k]))
        if max(b, c) * max(b, c) <= error_bound:  # Rounding has split a repeated real value.
            b = c = 1.0
        x[k], x[k + 1] = copysign(b, real(T[k, k + 1])) / max(b, c), complex(0.0, c / max(b, c))


@step
def back_substitute(
    T: Array, end: int, error_bounds: Array, targets: Targets, x: Array, sums: Array, width: int
) -> None:
    """Fill in x above each lane's own block, from row `end` up. `sums` gathers Σ t_ij·x_j."""
    terms, totals, span = x.view(T.dtype), sums.view(T.dtype), width * x.itemsize // T.itemsize
    top = i = end
    while i > 0:
        bottom, top = top, max(top - _GROUP, 0)
        top -= block_ending_at(T, top) - 1
        while i > top:
            size = block_ending_at(T, i - 1)
            i -= size
            for at in lanes(targets.values, 0, width):
                height = substitute(T, i, size, error_bounds[i], targets, x, sums, at)
                targets.max_entries[at] = larger(height, targets.max_entries[at])
                if anywhere(height > _TALL):
                    scale = where(height > _TALL, 1 / larger(height, 1.0), 1.0)
                    targets.max_entries[at] *= scale
                    for j in range(end):
                        x[j][at], sums[j][at] = x[j][at] * scale, sums[j][at] * scale
            for j in range(i, i + size):
                for row in range(top, i):
                    for at in lanes(terms[j], 0, span):
                        totals[row][at] += T[row, j] * terms[j][at]
        above = T[: round_up(top, 4), top:bottom]
        multiply_stretch(above, False, terms[top:], totals, True, 0, span)


@kernel
def estimate_rounding_errors(a: Array, z: Array, norms: Array, scale_factor: float) -> Array:
    """A bound on the rounding error in each row of T, which is A / `scale_factor` in the basis Z.

    `norms` are those of A's rows. In a graded A = D·H·D, norms[k]² / max(norms) is about d_k², and
    the errors of a row of T have the scale of the rows that its Schur vector occupies.
    """
    n, largest_norm = len(norms), 2.0**-1000
    for k in range(n):
        largest_norm = larger(norms[k], largest_norm)
    workspace = zeros((2, z.shape[1]), np.float64)
    row_scales, error_bounds = workspace[0], workspace[1]
    for k in range(n):
        row_scales[k] = norms[k] / largest_norm * (norms[k] / scale_factor)
    for j in range(n):
        weighted_scales = 0.0
        for at in lanes(z[j], 0, n):
            weighted_scales += squared(z[j][at]) * row_scales[at]
        error_bounds[j] = total(weighted_scales)
        for at in lanes(a[j], 0, j + 1):  # The substitution's own sums round at this scale.
            error_bounds[at] = larger(magnitude(a[j][at]), error_bounds[at])
    for at in lanes(error_bounds, 0, n):
        error_bounds[at] *= _ROUNDING_COUNT * sqrt(float(n)) * EPS
    return error_bounds


@kernel
def find_eigenvectors(
    team: Team,
    a: Array,
    z: Array,
    values: Array,
    error_bounds: Array,
    order: Array,
    scales: Array,
    out: Array,
) -> None:
    """Set column k of `out` to the unit eigenvector for values[k]. T and its bounds are rescaled.

    Row i of Z·x is multiplied by `scales[i]` and goes to row `order[i]`, which undoes balancing.
    """
    n, count, peak = len(values), 0, 2.0**-1000
    rows = empty(n, np.int64)
    for k in range(n):
        for i in range(min(k + 2, n)):
            peak = larger(magnitude(a[k, i]), peak)
        if not (is_pair(a, values[k]) and values[k].imag < 0):
            rows[count], count = k, count + 1
    scale = 1 / binade(peak)
    for k in range(n):
        error_bounds[k] *= scale
        for at in lanes(a[k], 0, min(k + 2, n)):
            a[k][at] *= scale
    problem = a.T, z.T, values, error_bounds, scale, rows[:count]
    _solve_strips(team, parts_for(team, n * n * n // 4), team, problem, (order, scales), out)


@shared_with_buffers
def _solve_strips(part: int, parts: int, team: Team, problem: Any, undo: Any, out: Array) -> None:
    (T, Z, values, error_bounds, scale, rows), (order, scales) = problem, undo
    n, full = len(values), STRIP * T.itemsize // 16
    room = empty((2, round_up(n, 4) + 1, full), np.complex128)
    x, y, lane_data = room[0], room[1], zeros((2, full), np.float64)
    targets = Targets(zeros(full, np.complex128), lane_data[0], lane_data[1])
    for left in range(part * full, len(rows), parts * full):
        if cancelled(team):
            return
        own = rows[left : left + full]
        end = own[-1] + 1 + is_pair(T, values[own[-1]])
        for i in range(round_up(end, 4)):
            clear(x[i], 0, full)
            clear(y[i], 0, full)
        for lane, k in enumerate(own):
            targets.values[lane], targets.error_bounds[lane] = values[k] * scale, error_bounds[k]
            targets.max_entries[lane] = 1.0
            is_block = is_pair(T, values[k]) and T[k + 1, k] != 0
            start_vector(T, k, is_block, error_bounds[k], x[:, lane])
        back_substitute(T, end, error_bounds, targets, x, y, len(own))
        span, vectors = len(own) * 16 // T.itemsize, Z[: round_up(n, 4), :end]
        multiply_stretch(vectors, False, x.view(T.dtype), y.view(T.dtype), False, 0, span)
        normalize_columns(y[:n], len(own), scales, order, TIE)
        for i in range(n):
            row = out[order[i]]
            for lane, k in enumerate(own):
                row[k] = y[i, lane] + 0j  # This turns −0 into 0.
                if is_pair(T, values[k]):
                    row[k + 1] = conj(y[i, lane]) + 0j
