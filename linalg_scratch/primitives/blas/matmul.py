"""The product of two whole matrices, from the strips of `products.py`.

A panel of b's strips is packed to stay in the second-level cache. Each block of a's rows then
meets all of them, so a is read from memory once for a panel, and not once for a strip.
"""

import numpy as np

from ..runtime.jit import step
from ..runtime.target import PANEL_STRIPS, PANEL_TERMS, ROWS_IN_CACHE
from ..runtime.threads import Team, cancelled, in_parts
from ..simd.lanes import STRIP, Array, empty, round_up, transpose, zeros
from .products import copy_rows, multiply_stretch


def product(a: Array, b: Array, symmetric: bool = False) -> Array:
    """a @ b for real matrices of any layout. With `symmetric`, half of it is mirrored."""
    out, flipped = np.empty((len(a), b.shape[1])), (a.flags.fnc, b.flags.fnc)
    a, b = (np.require(x.T if x.flags.fnc else x, np.float64, ["C", "W"]) for x in (a, b))
    _multiply(out.size * a.size / max(len(out), 1), a, b, (*flipped, symmetric), out)
    return out


def matmul(a: Array, b: Array) -> Array:
    """a @ b. BLAS takes stacks, complex matrices and products too small to wake its threads."""
    own = a.ndim == b.ndim == 2 and a.dtype == b.dtype == np.float64
    return product(a, b) if own and a.size * b.shape[1] > 250_000 else a @ b


@in_parts
def _multiply(
    part: int, parts: int, team: Team, a: Array, b: Array, form: tuple[bool, ...], out: Array
) -> None:
    a_flipped, b_flipped, symmetric = form
    (m, n), terms, stride = out.shape, len(a) if a_flipped else a.shape[1], parts * STRIP
    count = max(1, min(PANEL_STRIPS, -(-n // stride)))
    panel = zeros((count, PANEL_TERMS, STRIP), np.float64)
    block = zeros((ROWS_IN_CACHE, PANEL_TERMS + 8), np.float64)
    sums = empty((count, round_up(m, 4), STRIP), np.float64)
    for first in range(part * STRIP, n, count * stride):
        strips = min(count, -((first - n) // stride))
        height = min(m, first + (strips - 1) * stride + STRIP) if symmetric else m
        for k in range(0, max(terms, 1), PANEL_TERMS):
            if cancelled(team):
                return
            depth = min(PANEL_TERMS, terms - k)
            for s in range(strips):
                left = first + s * stride
                _pack(b, b_flipped, k, depth, left, min(STRIP, n - left), panel[s])
            for top in range(0, height, ROWS_IN_CACHE):
                rows = min(ROWS_IN_CACHE, height - top)
                _pack(a, a_flipped, top, rows, k, depth, block)
                for s in range(strips):
                    left, tiles = first + s * stride, block[: round_up(rows, 4), :depth]
                    width = min(STRIP, n - left) if not symmetric or top < left + STRIP else 0
                    multiply_stretch(tiles, False, panel[s], sums[s, top:], k > 0, 0, width)
        for s in range(strips):
            left = first + s * stride
            width = min(STRIP, n - left)
            copy_rows(sums[s, : min(m, left + STRIP) if symmetric else m], 0, width, out, left)
            if symmetric:
                transpose(sums[s], 0, left, width, out[left:])


@step
def _pack(x: Array, flipped: bool, top: int, rows: int, left: int, width: int, out: Array) -> None:
    """Copy a block of x, or of its transpose if it is `flipped`."""
    if flipped:
        transpose(x[left:, top:], 0, width, rows, out)
    else:
        copy_rows(x[top : top + rows], left, width, out, 0)
