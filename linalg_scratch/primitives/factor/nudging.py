"""Jacobi's rotations of vectors: at once, or put off for a set that nothing reads meanwhile.

Putting them off changes no digit. A small set stays one rotation behind, which gives the processor
work while it waits for the next angle's square roots. A large one saves up thousands. Those are
then applied to one strip of entries at a time, which stays in the cache. Threads share the strips.
"""

from typing import Any, NamedTuple

import numpy as np

from ..runtime.jit import step, step_with_buffers
from ..runtime.threads import Team, cancelled, parts_for, portion, shared_with_buffers
from ..simd.lanes import LONG, Array, conj, copy, empty, lanes, long_lanes, zeros

SMALL = 112
"""Entries of a vector, up to which its rotations are not saved up."""
_SAVED_UP = 8192


@step
def nudged(x: Any, y: Any, s: Any, h: Any) -> tuple[Any, Any]:
    """A pair after a rotation by at most 45°, given the sine and h = tan(θ/2).

    The cosine of a small angle rounds to 1, which would lengthen the vectors a little in each of
    thousands of rotations. Rutishauser's form has c = 1 − s·h without ever rounding it.
    """
    return x + s * (y - conj(h) * x), y - conj(s) * (x + h * y)


@step
def nudge(x: Array, y: Array, s: Any, h: Any, start: int, stop: int) -> None:
    """Rotate two vectors so, over the spans that cover start:stop."""
    for at in lanes(x, start, stop):
        x[at], y[at] = nudged(x[at], y[at], s, h)


class Nudging(NamedTuple):
    """Vectors of this length, as rows, and the `owed[0]` rotations that they are still owed.

    Each has a row (p, q, how many entries it changes) in `planes`, and (s, h) in `angles`.
    """

    team: Team
    vectors: Array
    length: int
    planes: Array
    angles: Array
    owed: Array


@step_with_buffers
def begin_nudging(team: Team, vectors: Array) -> Nudging:
    """The vectors have no entries when only values are wanted."""
    length = min(len(vectors), vectors.shape[1])
    count = _SAVED_UP if length > SMALL else 1
    planes = zeros((count + 1, 3), np.int64)
    angles = empty((count, 2) + vectors.shape[2:], vectors.dtype)
    return Nudging(team, vectors, length, planes, angles, planes[count])


@step
def rotate_vectors(V: Nudging, p: int, q: int, J: Any) -> None:
    """V ← V·J, for the rotation J = (tan θ, sin θ, tan θ/2) in the plane (p, q)."""
    rotate_entries(V, p, q, J, V.length)


@step
def rotate_entries(V: Nudging, p: int, q: int, J: Any, length: int) -> None:
    """The same in the first entries alone: whole long spans, and no fewer than the last time."""
    if V.owed[0] == len(V.angles):
        finish_nudging(V)
    i = V.owed[0]
    V.planes[i, 0], V.planes[i, 1], V.planes[i, 2] = p, q, length
    V.angles[i, 0], V.angles[i, 1], V.owed[0] = J[1], J[2], i + 1


@step
def finish_nudging(V: Nudging) -> None:
    """Apply the rotations that are owed."""
    if V.owed[0] == 1:
        x, y = V.vectors[V.planes[0, 0]], V.vectors[V.planes[0, 1]]
        nudge(x, y, V.angles[0, 0], V.angles[0, 1], 0, V.planes[0, 2])
    elif V.owed[0] and not cancelled(V.team):
        _apply_in_strips(V.team, parts_for(V.team, V.owed[0] * V.length), V)
    V.owed[0] = 0


@shared_with_buffers
def _apply_in_strips(part: int, parts: int, V: Nudging) -> None:
    """On a copy, or the processor would read ahead into another thread's entries."""
    vectors, planes, angles, count = V.vectors, V.planes, V.angles, V.owed[0]
    strip = zeros((len(vectors), LONG) + vectors.shape[2:], vectors.dtype)
    start, stop = portion(part, parts, planes[count - 1, 2], LONG)
    for left in range(start, stop, LONG):
        for i in range(len(vectors)):
            copy(vectors[i][left:], strip[i], 0, min(LONG, V.length - left))
        for at in long_lanes(strip[0], 0, LONG):
            p, x = 0, 1.0 * strip[0][at]  # Vector p stays in registers.
            for i in range(count):
                if planes[i, 2] > left:
                    if planes[i, 0] != p:
                        strip[p][at] = x
                        p, x = planes[i, 0], 1.0 * strip[planes[i, 0]][at]
                    y = strip[planes[i, 1]]
                    x, y[at] = nudged(x, y[at], angles[i, 0], angles[i, 1])
            strip[p][at] = x
        for i in range(len(vectors)):
            copy(strip[i], vectors[i][left:], 0, min(LONG, V.length - left))
