"""Matrix products with a strip: a few dozen columns, packed so that they stay in the cache.

The dense solvers multiply here rather than in BLAS, whose own threads keep spinning after a call
and would take the cores from ours. Strips are independent, which is how threads divide the work.
"""

from typing import Any

import numpy as np

from ..runtime.jit import kernel, step
from ..runtime.target import ROWS_IN_CACHE
from ..runtime.threads import (
    Team,
    cancelled,
    parts_for,
    portion,
    run,
    shared_with_buffers,
)
from ..simd.lanes import (
    STRIP,
    WIDTH,
    Array,
    conj,
    empty,
    lanes,
    round_up,
    shifted,
    where,
    wide_lanes,
    zeros,
)

_COLUMNS_PER_BLOCK = 1024


@step
def multiply_strip(a: Array, conjugate: bool, strip: Array, out: Array, add: bool) -> None:
    """out = a @ strip, or conj(a) @ strip, added to what `out` holds if `add` is set."""
    multiply_stretch(a, conjugate, strip, out, add, 0, out.shape[1])


@step
def multiply_stretch(
    a: Array, conjugate: bool, strip: Array, out: Array, add: bool, start: int, stop: int
) -> None:
    """The same in the wide spans that cover the columns start:stop.

    `a` has any layout, and a multiple of four rows.
    """
    for i in range(0, len(a), ROWS_IN_CACHE):
        for k in range(0, max(a.shape[1], 1), ROWS_IN_CACHE):
            terms = a[i : i + ROWS_IN_CACHE, k : k + ROWS_IN_CACHE]
            _multiply_tiles(terms, conjugate, strip[k:], out[i:], add or k > 0, start, stop)


@step
def _multiply_tiles(
    a: Array, conjugate: bool, strip: Array, out: Array, add: bool, start: int, stop: int
) -> None:
    """Four rows of sums stay in registers, so a number that is read serves at least four times."""
    for i in range(0, a.shape[0], 4):
        a0, a1, a2, a3 = a[i], a[i + 1], a[i + 2], a[i + 3]
        out0, out1, out2, out3 = out[i], out[i + 1], out[i + 2], out[i + 3]
        for at in wide_lanes(out0, start, stop):
            sum0 = sum1 = sum2 = sum3 = 0.0
            if add:
                sum0, sum1, sum2, sum3 = out0[at], out1[at], out2[at], out3[at]
            for k in range(a.shape[1]):
                row = strip[k][at]
                sum0 = sum0 + where(conjugate, conj(a0[k]), a0[k]) * row
                sum1 = sum1 + where(conjugate, conj(a1[k]), a1[k]) * row
                sum2 = sum2 + where(conjugate, conj(a2[k]), a2[k]) * row
                sum3 = sum3 + where(conjugate, conj(a3[k]), a3[k]) * row
            out0[at], out1[at], out2[at], out3[at] = sum0, sum1, sum2, sum3


@step
def copy_rows(source: Array, start: int, width: int, target: Array, place: int) -> None:
    """Copy exactly `width` columns from `start` on to those of `target` from `place` on."""
    for i in range(len(source)):
        x, out = source[i][start:], target[i][place:]
        for at in lanes(x, 0, width & -WIDTH):
            out[at] = x[at]
        for j in range(width & -WIDTH, width):
            out[j] = x[j]


@kernel
def mix_entries(
    team: Team, mixture: Array, rows: Any, vectors: Array, start: int, stop: int
) -> None:
    """vectors[rows[1]] = mixture @ vectors[rows[0]], in place, in the entries start:stop."""
    sources, targets = rows
    strip = zeros((len(sources), STRIP), np.float64)
    product = empty((len(mixture), STRIP), np.float64)
    for column in range(start, stop, STRIP):
        if cancelled(team):
            return
        count = min(STRIP, stop - column)
        for j in range(len(sources)):
            for at in lanes(strip[j], 0, count):
                strip[j][at] = vectors[sources[j]][shifted(at, column)]
        multiply_stretch(mixture, False, strip, product, False, 0, count)
        for i in range(len(targets)):
            copy_rows(product[i : i + 1], 0, count, vectors[targets[i] :], column)


def combine_rows(coefficients: Array, vectors: Array) -> None:
    """Replace the first len(coefficients) padded vectors by `coefficients @ vectors`, in place."""
    count, terms = coefficients.shape
    if coefficients.dtype.kind == "c":
        for start in range(0, vectors.shape[1], _COLUMNS_PER_BLOCK):
            block = vectors[:, start : start + _COLUMNS_PER_BLOCK]
            block[:count] = coefficients @ block[:terms]
    elif count:  # Real coefficients act on real and imaginary parts alike.
        coefficients, parts = np.ascontiguousarray(coefficients), vectors.view(np.float64)
        run(coefficients.size * parts.shape[1], _mix_rows, coefficients, parts)


@kernel
def _mix_rows(team: Team, mixture: Array, vectors: Array) -> None:
    count, terms = mixture.shape
    tiled, rows = zeros((round_up(count, 4), terms + 1), np.float64), empty(terms, np.int64)
    for j in range(terms):
        rows[j] = j
        for i in range(count):
            tiled[i, j] = mixture[i, j]
    parts = parts_for(team, count * terms * vectors.shape[1])
    _mix_stretch(team, parts, team, tiled[:, :terms], (rows, rows[:count]), vectors)


@shared_with_buffers
def _mix_stretch(
    part: int, parts: int, team: Team, mixture: Array, rows: Any, vectors: Array
) -> None:
    mix_entries(team, mixture, rows, vectors, *portion(part, parts, vectors.shape[1], STRIP))
