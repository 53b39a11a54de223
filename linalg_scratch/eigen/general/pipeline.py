"""The phases of `eig`: balance, reduce to Hessenberg form, iterate to Schur form, substitute."""

import math
from typing import Any

import numpy as np

from ...primitives.boundary.copying import PEAK, UNSQUARED_PEAK, load_columns_below, scale_if_needed
from ...primitives.boundary.stack_loop import for_each_matrix
from ...primitives.boundary.status import (
    INVALID_INPUT,
    NEEDS_REFINEMENT,
    NOT_CONVERGED,
    OVERFLOWED,
    SOLVED,
)
from ...primitives.factor.reflectors import back_transform
from ...primitives.runtime.jit import kernel, step
from ...primitives.runtime.threads import Team, cancelled
from ...primitives.simd.lanes import Array, conj, empty, lanes, square_room, zeros
from .balancing import equalize, permute
from .eigenvectors import estimate_rounding_errors, find_eigenvectors
from .francis import SWEEPS_PER_VALUE
from .graded import has_graded_norms, sort_balanced, transpose_schur_form
from .hessenberg import reduce_to_hessenberg
from .multishift import iterate_to_schur

_HARMLESS = 4  # Scales that differ by no more cannot spoil a residual.


@kernel
def solve(team: Team, matrix: Array, large: int, values: Array, vectors: Array) -> int:
    """Fill the complex `values`, and the `vectors` unless they have no rows. Return a status."""
    n = len(matrix)
    a, order = zeros(square_room(n), matrix.dtype), empty(n, np.int64)
    first_unit = load_columns_below(matrix, a, False, UNSQUARED_PEAK)
    if not first_unit:
        return INVALID_INPUT
    low, high = permute(a, n, order)
    row_data = empty((2, n), np.float64)
    scales, norms = row_data[0], row_data[1]
    equalize(a, low, high, scales, norms)
    is_transposed = False
    if has_graded_norms(norms[low:high]):
        is_transposed = sort_balanced(a, low, high, order, scales, norms)
    unit = scale_if_needed(a, n, n, False, PEAK)

    z = reduce_with_vectors(team, a, n, len(vectors) > 0, None)
    _, converged = iterate_to_schur(team, a, z, values, large, sweep_limit(n), None)
    if not converged or cancelled(team):
        return NOT_CONVERGED
    if is_transposed:
        transpose_schur_form(a, z, values)
    if len(vectors):
        error_bounds = estimate_rounding_errors(a, z, norms, unit)
        find_eigenvectors(team, a, z, values, error_bounds, order, scales, vectors)

    min_scale, max_scale = math.inf, 0.0
    for k in range(n):
        values[k] = values[k] * unit * first_unit + 0j  # This turns −0 into 0.
        if not (abs(values[k].real) < math.inf and abs(values[k].imag) < math.inf):
            return OVERFLOWED
        min_scale, max_scale = min(min_scale, scales[k]), max(max_scale, scales[k])
    return NEEDS_REFINEMENT if max_scale > _HARMLESS * min_scale else SOLVED


@kernel
def reduce_with_vectors(team: Team, a: Array, n: int, wanted: bool, tape: Any) -> Array:
    """Turn `a` into H, and return Q's columns as rows: none unless they are `wanted`."""
    shape = len(a) * wanted, a.shape[1]
    reflectors, z = zeros(shape, a.dtype), zeros(shape, a.dtype)
    tau = reduce_to_hessenberg(team, a, n, reflectors, tape)
    if wanted:
        no_order, no_vectors = empty(0, np.int64), empty((0, 0), np.float64)
        back_transform(team, reflectors, tau, no_order, no_vectors, no_order, z[:n, :n], True)
        for j in range(n):
            for at in lanes(z[j], 0, n):
                z[j][at] = conj(z[j][at])
    return z


@step
def sweep_limit(n: int) -> int:
    """The default bound on sweeps."""
    return SWEEPS_PER_VALUE * max(n, 10)


@for_each_matrix
def solve_general_item(
    team: Team, index: int, stack: Array, multishift_from: int, values: Array, vectors: Array
) -> int:
    """`solve` on one matrix of a stack."""
    return solve(team, stack[index], multishift_from, values[index], vectors[index])
