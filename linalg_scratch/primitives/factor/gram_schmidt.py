"""Gram-Schmidt orthogonalization, and an orthonormal basis that grows cheaply.

In floating point, Lanczos's new vectors lose orthogonality to the Ritz vectors that have converged.
Comparing each with the whole basis would cost more than the product. So a basis keeps a *sketch*,
a random combination of its vectors, and a new vector is reorthogonalized only if its overlap with
the sketch exceeds a tolerance.
"""

import math
from typing import NamedTuple

import numpy as np

from ..blas.forms import Columns, Rows
from ..blas.matvec import times_columns, times_rows
from ..blas.vectors import divide, dot, fill_random, norm, subtract
from ..runtime.jit import kernel, step, step_with_buffers
from ..runtime.threads import Team, solo
from ..simd.lanes import (
    STRIP,
    TINY,
    Array,
    conj,
    empty,
    is_complex,
    plus_squared,
    round_up,
    total,
    wide_lanes,
    zeros,
)

_MAX_PASSES = 24  # Each gains 16 digits, and float64 spans about 380 below 1e70.
_MIN_PASS_GAIN = 1e3  # A pass that reduces the overlap by less has reached rounding.
_UNDERFLOW_NORM = 1e-305
_MAX_RANDOM_DRAWS = 100
PASSES_AFTER_LOSS = 2
"""A three-term recurrence inherits a loss of orthogonality from both of its last two vectors."""


@kernel
def remove_components(
    team: Team, basis: Array, weights: Array | None, source: Array, x: Array
) -> float:
    """x −= Σ weights_i·(basis_iᴴ·source)·basis_i, by default with 1s. Return the sum's norm."""
    return norm(_remove_components(team, basis, weights, source, x))


@step_with_buffers
def _remove_components(
    team: Team, basis: Array, weights: Array | None, source: Array, x: Array
) -> Array:
    overlaps, workspace = zeros(round_up(len(basis), STRIP), x.dtype), empty(len(x), x.dtype)
    if is_complex(x[0]):
        _conjugate(source, workspace)
        times_rows(team, Rows(basis), workspace, overlaps)
        _conjugate(overlaps, overlaps)
    else:
        times_rows(team, Rows(basis), source, overlaps)
    if weights is not None:
        for i in range(len(basis)):
            overlaps[i] *= weights[i]
    times_columns(team, Columns(basis), overlaps, workspace)
    subtract(x, 1.0, workspace)
    return overlaps


@step
def _conjugate(x: Array, out: Array) -> None:
    for at in wide_lanes(x, 0, len(x)):
        out[at] = conj(x[at])


@kernel
def orthogonalize(team: Team, basis: Array, x: Array, dominant_magnitude: float) -> float:
    """Make x orthogonal to the orthonormal rows of `basis`, and return its norm.

    A pass leaves an overlap of ε times what it removed, so it repeats where most of x cancels. If
    x is a product and `basis` holds an eigenvector whose value has `dominant_magnitude`, the next
    product magnifies that overlap too. The passes then continue for as long as they reduce it.
    """
    removed = math.inf
    for remaining_passes in range(_MAX_PASSES, 0, -1):
        previously_removed, removed = removed, remove_components(team, basis, None, x, x)
        length = norm(x)
        if length < _UNDERFLOW_NORM:
            break
        is_negligible = removed <= _MIN_PASS_GAIN * length * (
            length / (dominant_magnitude + length)
        )
        has_stagnated = _MIN_PASS_GAIN * removed > previously_removed or remaining_passes == 1
        if removed <= length and (is_negligible or has_stagnated):
            return length
    divide(x, 0.0, x)
    return 0.0


@kernel
def draw_start_vector(team: Team, basis: Array, x: Array, n: int, random_state: Array) -> None:
    """Make x a random unit vector orthogonal to `basis`, or zero if that spans all n dimensions."""
    length = 0.0
    for _ in range(_MAX_RANDOM_DRAWS if len(basis) < n else 0):
        fill_random(x, n, random_state)
        length = orthogonalize(team, basis, x, math.inf) if len(basis) else norm(x)
        if length > 0:
            break
    divide(x, length, x)


@kernel
def orthonormalize(rows: Array, n: int, random_state: Array) -> None:
    """Gram-Schmidt on vectors of length n. One that depends on those before becomes random."""
    team = solo()
    for i in range(len(rows)):
        _orthonormalize_row(team, rows, i, n, random_state)


@kernel
def factor_gram_schmidt(rows: Array, n: int, random_state: Array) -> Array:
    """Like `orthonormalize`, and return the R of X = Q·R, where X has these rows as its columns."""
    team, r = solo(), zeros((len(rows), len(rows)), rows.dtype)
    for j in range(len(rows)):
        overlaps = _remove_components(team, rows[:j], None, rows[j], rows[j])
        for i in range(j):
            r[i, j] = overlaps[i]
        r[j, j] = _orthonormalize_row(team, rows, j, n, random_state)
    return r


@step_with_buffers
def _orthonormalize_row(team: Team, rows: Array, i: int, n: int, random_state: Array) -> float:
    length = orthogonalize(team, rows[:i], rows[i], math.inf) if i else norm(rows[i])
    divide(rows[i], length, rows[i])
    if length < _UNDERFLOW_NORM:
        draw_start_vector(team, rows[:i], rows[i], n, random_state)
    return length


class Basis(NamedTuple):
    """A growing orthonormal basis, as the kernels of the recurrences take it.

    Attributes:
        vectors: The vectors of the current factorization, as rows.
        rows: The sketch, the locked vectors, and then `vectors`.
        n: The length of each vector.
        orthogonality_tolerance: The overlap with the sketch that triggers reorthogonalization.
        breakdown_norm: A new vector with at most this norm is rounding error, and counts as zero.
        dominant_magnitude: As for `orthogonalize`.
        pending_passes: In its one entry, how many of the next vectors to reorthogonalize.
        random_state: The source of the sketch's weights, and of a new direction after a breakdown.
    """

    vectors: Array
    rows: Array
    n: int
    orthogonality_tolerance: float
    breakdown_norm: float
    dominant_magnitude: float
    pending_passes: Array
    random_state: Array


@kernel
def project_out(team: Team, basis: Basis, j: int, components: Array) -> None:
    """Orthogonalize vector j once. `components` receives its components along vectors 0 to j − 1.

    The last two vectors usually hold most of it. Removing them first limits the cancellation in
    the full pass, so that a second one is seldom needed.
    """
    w, locked_count = basis.vectors[j], len(basis.rows) - len(basis.vectors) - 1
    for i in range(max(j - 2, 0), j):
        components[i] = dot(basis.vectors[i], w)
        subtract(w, components[i], basis.vectors[i])
    overlaps = _remove_components(team, basis.rows[1 : 1 + locked_count + j], None, w, w)
    for i in range(j):
        components[i] += overlaps[locked_count + i]


@kernel
def append_vector(team: Team, basis: Basis, j: int) -> float:
    """Normalize vector j, after reorthogonalizing it if necessary, and return the norm it had.

    After a breakdown the vector is replaced by a random one, and the norm is 0.
    """
    w, sketch, pending_passes = basis.vectors[j], basis.rows[0], basis.pending_passes
    earlier = basis.rows[1 : len(basis.rows) - len(basis.vectors) + j]
    squares = overlap = 0.0
    for at in wide_lanes(w, 0, len(w)):
        squares, overlap = plus_squared(squares, w[at]), overlap + conj(sketch[at]) * w[at]
    length = math.sqrt(total(squares)) if TINY < total(squares) < math.inf else norm(w)
    if pending_passes[0] == 0 and abs(total(overlap)) >= basis.orthogonality_tolerance * length:
        pending_passes[0] = PASSES_AFTER_LOSS
    if pending_passes[0] > 0:
        length = orthogonalize(team, earlier, w, basis.dominant_magnitude)
        pending_passes[0] -= 1
    is_orthogonal = basis.orthogonality_tolerance < math.inf
    spans_space = is_orthogonal and len(earlier) >= basis.n
    if spans_space or not length > max(basis.breakdown_norm, _UNDERFLOW_NORM):
        length, pending_passes[0] = 0.0, PASSES_AFTER_LOSS * is_orthogonal
        draw_start_vector(team, earlier, w, basis.n, basis.random_state)
    scale, weight = 1 / length if length else 1.0, empty(1, np.float64)
    fill_random(weight, 1, basis.random_state)
    for at in wide_lanes(w, 0, len(w)):
        w[at] = scale * w[at]
        sketch[at] += weight[0] * w[at]
    return length


@kernel
def draw_sketch(team: Team, rows: Array, random_state: Array) -> None:
    """Set the first row to the sum of the others, each with a random weight."""
    weights = zeros(round_up(len(rows), 4), np.float64)
    fill_random(weights, len(rows) - 1, random_state)
    times_columns(team, Columns(rows[1:]), weights, rows[0])
