"""Operations on the real or complex vectors of the iterative solvers, which are zero-padded."""

import math

import numpy as np
from numpy.typing import DTypeLike

from ..runtime.jit import kernel, step
from ..simd.lanes import (
    STRIP,
    TINY,
    Array,
    conj,
    plus_squared,
    round_up,
    sqrt,
    total,
    wide_lanes,
    zeros,
)

RANDOM_MODULUS = 2**31 - 1
_RESCALE_FACTOR = 2.0**600
_MIN_ALIGNED_LENGTH = 200  # For shorter vectors, aligning costs more than it saves.


def allocate_vectors(count: int, length: int, dtype: DTypeLike = np.float64) -> Array:
    """Zeros for `count` padded vectors, as rows."""
    allocate = zeros if length > _MIN_ALIGNED_LENGTH else np.zeros
    return allocate((count, round_up(length + 1, STRIP)), dtype)


@kernel
def dot(x: Array, y: Array) -> complex:
    """xᴴy, which is a float for real vectors."""
    sums = 0.0
    for at in wide_lanes(x, 0, len(x)):
        sums += conj(x[at]) * y[at]
    return total(sums)


@kernel
def distance(x: Array, factor: complex, y: Array) -> float:
    """‖x − factor·y‖, also where its square would overflow or underflow."""
    square = _compute_squared_distance(x, factor, y, 1.0)
    if TINY < square < math.inf:
        return sqrt(square)
    scale = _RESCALE_FACTOR if square < 1 else 1 / _RESCALE_FACTOR
    return sqrt(_compute_squared_distance(x, factor, y, scale)) / scale


@step
def _compute_squared_distance(x: Array, factor: complex, y: Array, scale: float) -> float:
    squares = 0.0
    for at in wide_lanes(x, 0, len(x)):
        squares = plus_squared(squares, (x[at] - factor * y[at]) * scale)
    return total(squares)


@kernel
def norm(x: Array) -> float:
    """‖x‖."""
    square = dot(x, x).real
    return sqrt(square) if TINY < square < math.inf else distance(x, 0.0, x)


@kernel
def subtract(x: Array, factor: complex, y: Array) -> None:
    """x −= factor·y."""
    for at in wide_lanes(x, 0, len(x)):
        x[at] -= factor * y[at]


@kernel
def divide(x: Array, divisor: float, out: Array) -> None:
    """out = x / divisor, or zero if the divisor has underflowed. `out` may be x."""
    factor = 1 / divisor if abs(divisor) > 1e-308 else 0.0
    for at in wide_lanes(x, 0, len(x)):
        out[at] = factor * x[at]


@step
def normalize(x: Array, out: Array) -> float:
    """out = x / ‖x‖. Return ‖x‖."""
    length = norm(x)
    divide(x, length, out)
    return length


def create_random_state(seed: int) -> Array:
    """The state of `fill_random`."""
    return np.array([(seed + 1) * 2_654_435_761 % (RANDOM_MODULUS - 1) + 1])


@step
def get_next_random(number: int) -> int:
    """The successor of a number from 1 to RANDOM_MODULUS − 1 in Park and Miller's generator."""
    return number * 48_271 % RANDOM_MODULUS


@kernel
def fill_random(x: Array, n: int, state: Array) -> None:
    """Uniform real entries in (−1, 1) from Park and Miller's generator.

    A start vector needs no more, and seeding one of NumPy's takes longer than a small solve.
    """
    number = state[0]
    for i in range(n):
        number = get_next_random(number)
        x[i] = number * (2 / RANDOM_MODULUS) - 1
    state[0] = number
