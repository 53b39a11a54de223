"""The reduction of a graded symmetric matrix to tridiagonal form, with its small values intact.

The rows are sorted, largest first. By the implicit Q theorem, T then depends only on the first
column of Q, which is e₁ in the textbook's reduction. The components of that vector along the
eigenvectors of the small values grow from step to step, and cause the growth that `growth.py`
measures. Starting from A·e₁, one step of power iteration, shrinks those components in advance.
"""

import math

import numpy as np

from ...primitives.boundary.status import NEEDS_DEFLATION, SOLVED
from ...primitives.factor.reflectors import make_reflector
from ...primitives.factor.symmetric_update import reflect_symmetric
from ...primitives.graded.growth import VALUE_TOLERANCE, has_tridiagonal_growth
from ...primitives.graded.sorting import sort_symmetric
from ...primitives.runtime.jit import kernel, step_with_buffers
from ...primitives.runtime.threads import Team
from ...primitives.simd.lanes import (
    STRIP,
    Array,
    anywhere,
    copy,
    empty,
    larger,
    positions,
    round_up,
    wide_lanes,
    zeros,
)
from .sturm import by_pivots
from .tridiagonal import reduce_to_tridiagonal

_STEEP_RATIO = 1e4  # Of neighbouring diagonal entries. It bounds the growth in one rotation.

type Reflector = tuple[Array, complex]
"""v and τ of I − τ·v·vᴴ."""


@step_with_buffers
def reduce_graded(
    team: Team, a: Array, n: int
) -> tuple[Array, Array, Array, Reflector, Array, int]:
    """Return d, e and τ of `reduce_to_tridiagonal`, the first reflector, the order and a status."""
    row_order, scales = sort_symmetric(a, n, False)

    v = zeros(a.shape[1], a.dtype)
    _, first_tau = make_reflector(a[0], 0, n, v)  # Its first column is parallel to A·e₁.
    reflect_symmetric(a, n, v, first_tau)

    d, e, tau = reduce_to_tridiagonal(team, a, n, None)
    status = NEEDS_DEFLATION if has_tridiagonal_growth(d, e, a, scales) else SOLVED
    return d, e, tau, (v, first_tau), row_order, status


@step_with_buffers
def prepend_reflector(first: Reflector, reflectors: Array, tau: Array) -> Array:
    """Move each row of `reflectors` down by one, and put `first` on top. Return the longer τ."""
    all_tau, length = empty(len(tau) + 1, tau.dtype), reflectors.shape[1]
    for k in range(len(tau), 0, -1):
        copy(reflectors[k - 1], reflectors[k], 0, length)
        all_tau[k] = tau[k - 1]
    copy(first[0], reflectors[0], 0, length)
    all_tau[0] = first[1]
    return all_tau


@kernel
def copy_if_steep(d: Array, e: Array) -> Array:
    """The rows d and e for `has_inaccurate_values`, or empty rows if no check is needed.

    Where the diagonal falls steeply, the implicit QR iteration takes its rotations from numbers
    that are mostly rounding error. Such a rotation occasionally mixes a large row into a small one.
    """
    is_steep = False
    for k in range(len(d) - 1):
        is_steep |= abs(d[k]) > _STEEP_RATIO * abs(d[k + 1]) > 0
    band = zeros((2, len(d) + 1 if is_steep else 0), np.float64)
    for k in range(len(d) if is_steep else 0):
        band[0, k], band[1, k + 1] = d[k], e[k]
    return band


@kernel
def has_inaccurate_values(band: Array, values: Array, order: Array) -> bool:
    """Whether Sturm counts put an eigenvalue of the `band` far from its computed value.

    values[order] ascends.
    """
    if not band.size:
        return False
    n = len(values)
    d, e = band[0, :n], band[1]
    smallest_pivot = math.inf
    for k in range(n):
        smallest_pivot = min(smallest_pivot, abs(d[k]) if d[k] else math.inf)
    sorted_values = zeros(round_up(n, STRIP), np.float64)
    for i in range(n):
        sorted_values[i] = values[order[i]]
    for at in wide_lanes(sorted_values, 0, n):
        value, index = sorted_values[at], positions(at)
        tolerance = VALUE_TOLERANCE * larger(abs(value), smallest_pivot)
        too_high = by_pivots(d, e, value - tolerance)[0] < n - index
        too_low = by_pivots(d, e, value + tolerance)[0] >= n - index
        if anywhere((too_high | too_low) & (index < n)):
            return True
    return False
