"""The conquering step of divide and conquer, for eigenvalues and for the SVD alike.

Two solved halves, with values d, are coupled by a vector z. What remains is the eigenproblem of
D + z·zᵀ, or for the SVD that of D² + z·zᵀ:

1. Deflate. Where z_j is negligible, d_j and its vector are already right. Where two values
   nearly coincide, a rotation of their vectors makes one of the two z_j zero.
2. Solve the secular equation for the other values.
3. Root λ has the eigenvector with entries z_j / (d_j − λ). Combine the halves' vectors by these.

"Negligible" is judged against the values concerned, not the norm, so small ones keep their digits.
A vector stays in its row throughout. `order` lists the rows by ascending value.
"""

import math
from typing import Any

import numpy as np

from ...primitives.blas.products import mix_entries
from ...primitives.boundary.ordering import merge_orders, sort_indices
from ...primitives.factor.rotations import givens, rotate
from ...primitives.runtime.jit import kernel, step, step_with_buffers
from ...primitives.runtime.threads import Team, parts_for, portion, shared, shared_with_buffers
from ...primitives.simd.lanes import (
    EPS,
    STRIP,
    WIDTH,
    Array,
    binade,
    dot,
    empty,
    lanes,
    padded,
    positions,
    round_up,
    sqrt,
    where,
    zeros,
)
from .qr_iteration import rotated_diagonal
from .secular import find_roots, gap, refit_weights

# Which half of its entries a vector occupies. The product need not multiply the other's zeros.
_FIRST_HALF, _BOTH_HALVES, _SECOND_HALF = 1, 2, 3
_FLOOR = 2.0**-128  # Nothing smaller in the scaled band is distinguished from zero.
TRIDIAGONAL_NORM, BIDIAGONAL_NORM = 2.0**128, 2.0**48
"""The largest norms for which the secular equation cannot overflow, with terms down to _FLOOR."""


@step
def boundary(n: int, count: int, i: int) -> int:
    """Where the i-th of `count` nearly equal blocks begins: on a whole span, unless n is tiny."""
    grain = WIDTH if n > 16 else 1
    return min((n + grain - 1) // grain * i // count * grain, n)


@step
def parts_of_level(team: Team, n: int, blocks: int) -> int:
    """Threads take whole blocks while there are enough, and otherwise share each merge."""
    parts = parts_for(team, 2000 * n)
    return parts if blocks % parts == 0 or blocks > 4 * parts else 1


@step
def plan_division(d: Array, e: Array, rows: int, leaf: int, norm: float) -> tuple[int, float]:
    """The power of two that cuts the rows into blocks of at most `leaf`, and the band's unit.

    The band is divided by that unit, which makes its largest entry about `norm`. One whose rows
    differ too much in size for the squares in the secular equation stays as it is, and whole: the
    QR iteration is quick on it.
    """
    smallest, largest = math.inf, 0.0
    for i in range(len(d)):
        row_norm = max(abs(d[i]), abs(e[i]), abs(e[i - 1]))
        largest = max(largest, row_norm)
        if row_norm:  # In a graded band, the diagonal shows the size of the small values.
            smallest = min(smallest, abs(d[i]) if d[i] else row_norm)
    count, unit = 1, 1.0
    if smallest * norm > _FLOOR / EPS * largest and largest > 0:
        unit = binade(largest) / norm
        while count * leaf < rows:
            count *= 2
    for i in range(len(d)):
        d[i], e[i] = d[i] / unit, e[i] / unit
    return count, unit


@kernel
def merge(
    team: Team, d: Array, z: Array, order: Array, block: Any, vectors: Array, left: Any
) -> None:
    """Solve the rows and columns start:stop, given the halves that meet at `middle`.

    For an SVD, `vectors` are the right ones and `left` the left. The first value in `order` is
    then the zero of the coupling row, and the last row is a null vector that takes no part.
    """
    start, middle, stop = block
    squares = left is not None
    end = stop - 1 if squares else stop
    rows, halves = empty(end - start, np.int64), empty(end - start, np.int64)
    merge_orders(order, d, start, middle, end, rows)
    k = _deflate(d, z, order, block, (rows, halves), vectors, left)
    if k == 0:
        return

    table = zeros((7, round_up(k, WIDTH)), np.float64)
    poles, weights, roots = table[0], table[1], table[2:5]
    _set_up_equation(d, z, rows, k, squares, table)
    parts = parts_for(team, 30 * k * k)
    find_roots(team, parts, poles, weights, k, squares, roots)
    refit_weights(team, parts, poles, weights, k, squares, roots)

    grouped_poles, grouped_z, sources = table[5], table[6], empty(k, np.int64)
    places, terms = _group_by_half(halves[:k])
    for j in range(k):
        place = places[j]
        grouped_poles[place], grouped_z[place], sources[place] = poles[j], weights[j], rows[j]
    mixture = empty(padded(k, k), np.float64)
    parts = parts_for(team, 4 * k * k)
    equation, mixed = (grouped_poles, grouped_z, k, squares, roots), (sources, rows[:k], terms)
    _secular_vectors(team, parts, equation, -1, mixture)
    _combine(team, parts, team, mixture, mixed, block, vectors)
    if left is not None:
        for at in lanes(grouped_z, 0, k):
            grouped_z[at] *= grouped_poles[at]
        _secular_vectors(team, parts, equation, places[0], mixture)
        _combine(team, parts, team, mixture, mixed, block, left)

    for i in range(k):
        origin, offset = roots[0, i], roots[1, i]
        if squares:  # σ = √(origin² + offset), in a form that keeps a tiny offset.
            offset /= origin + sqrt(origin * origin + offset)
        d[rows[i]] = origin + offset
    sort_indices(order, d, start, end)


@step
def _deflate(
    d: Array, z: Array, order: Array, block: Any, out: Any, vectors: Array, left: Any
) -> int:
    """Put the k rows that remain, and the halves they occupy, first in the two arrays of `out`."""
    (start, middle, stop), (rows, halves) = block, out
    # Dropping z_j changes z·zᵀ by |z_j|·‖z‖, but the SVD's matrix, which has z as a row, by |z_j|.
    square = 0.0
    for row in range(start, stop):
        square += z[row] * z[row]
    reach = sqrt(square) if left is None else 1.0
    coupling = reach * reach if left is None else z[rows[0]]
    k = 0
    for place in range(len(rows)):
        row = order[start + place] = rows[place]
        half = _FIRST_HALF if row < middle else _SECOND_HALF
        if left is not None and place == 0:
            half = _BOTH_HALVES
        elif _is_negligible(z[row], d[row], reach, coupling, left is not None):
            continue
        elif k > (0 if left is None else 1):
            other = rows[k - 1]
            spread, square = d[row] - d[other], z[row] * z[row] + z[other] * z[other]
            tol = 2 * EPS * sqrt(abs(d[row] * d[other])) + _FLOOR
            if abs(spread * z[row] * z[other]) <= tol * square:
                c, s, z[row] = givens(z[row], z[other])
                d[row], d[other] = rotated_diagonal(d[row], d[other], 0.0, c, s)
                rotate(vectors[row], vectors[other], c, s, start, stop)
                if left is not None:
                    rotate(left[row], left[other], c, s, start, stop)
                k -= 1
                half = half if half == halves[k] else _BOTH_HALVES
        rows[k], halves[k] = row, half
        k += 1
    if k == 0:
        sort_indices(order, d, start, stop)
    return k


@step
def _is_negligible(z_j: float, d_j: float, reach: float, coupling: float, squares: bool) -> bool:
    """Whether dropping z_j changes the matrix, and its own value d_j, by only a rounding error."""
    if abs(z_j) * reach > 2 * EPS * max(abs(d_j), coupling) + _FLOOR:
        return False
    return squares or z_j * z_j <= 2 * EPS * abs(d_j) + _FLOOR


@step_with_buffers
def _group_by_half(halves: Array) -> tuple[Array, tuple[int, int]]:
    """A place for each term, and where the terms of both halves begin and end.

    Each half of the product then runs over one stretch of terms, and skips the other's zeros.
    """
    places = empty(len(halves), np.int64)
    count = begin = end = 0
    for half in range(_FIRST_HALF, _SECOND_HALF + 1):
        begin, end = end, count
        for j in range(len(halves)):
            if halves[j] == half:
                places[j], count = count, count + 1
    return places, (begin, end)


@step
def _set_up_equation(d: Array, z: Array, rows: Array, k: int, squares: bool, table: Array) -> None:
    """Gather the poles and weights that remain, and the gap above each, as `find_roots` wants."""
    poles, weights, roots = table[0], table[1], table[2:5]
    for j in range(len(poles)):  # Spare lanes repeat the last root.
        poles[j], weights[j] = d[rows[min(j, k - 1)]], z[rows[min(j, k - 1)]]
    if squares:
        # The pole at zero cannot deflate. A change within rounding keeps it apart and in play.
        weights[0] = max(weights[0], _FLOOR)
        for j in range(1, len(poles)):
            poles[j], weights[j] = (
                (max(poles[j], _FLOOR), weights[j]) if k > 1 else (0.0, weights[0])
            )
    # The last root is at most ‖z‖² beyond its pole: in the lower half of a gap over twice as wide.
    beyond = 2.5 * dot(weights, weights, 0, k)
    for j in range(len(poles)):
        if j < k - 1:
            roots[0, j], roots[2, j] = poles[j + 1], weights[j + 1]
            roots[1, j] = gap(poles[j + 1], poles[j], squares)
        else:
            roots[1, j] = beyond


@shared
def _secular_vectors(part: int, parts: int, equation: Any, minus_one: int, out: Array) -> None:
    """Row i of `out` becomes z_j / (d_j − λ_i), normalised, with −1 for the entry `minus_one`."""
    poles, z, k, squares, roots = equation
    for i in range(*portion(part, parts, len(out), 4)):
        row, origin, offset = out[i], roots[0, min(i, k - 1)], roots[1, min(i, k - 1)]
        for at in lanes(row, 0, k):
            distance = where(positions(at) < k, gap(poles[at], origin, squares) - offset, 1.0)
            row[at] = where(positions(at) == minus_one, -1.0, z[at] / distance)
        scale = 1 / sqrt(dot(row, row, 0, k))
        for at in lanes(row, 0, k):
            row[at] *= scale


@shared_with_buffers
def _combine(
    part: int, parts: int, team: Team, mixture: Array, mixed: Any, block: Any, vectors: Array
) -> None:
    """vectors[targets] = mixture @ vectors[sources], each half from the terms that occupy it."""
    (start, middle, stop), (sources, targets, terms) = block, mixed
    for half in range(2):
        edge, width = (middle, stop - middle) if half else (start, middle - start)
        used = slice(terms[0], len(sources)) if half else slice(0, terms[1])
        low, high = portion(parts - 1 - part if half else part, parts, width, STRIP)
        rows = sources[used], targets
        mix_entries(team, mixture[:, used], rows, vectors, edge + low, edge + high)
