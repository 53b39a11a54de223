"""Copying a kernel's working state to a tape, in the format of `trace.py`.

Every function does nothing when the tape is None, and Numba then compiles the call away.
"""

from typing import Any

import numpy as np

from ... import trace
from ...trace import ARRAYS, DENSE, HEADER, OVERFLOWED, SHIFT, STEPS_LEFT, SWEEP, USED
from ..factor.reduction import Reduction, entry
from ..factor.rotating import ABANDONED, Rotating
from ..runtime.jit import kernel, step, step_with_buffers
from ..simd.lanes import Array, is_complex, zeros

_ABSENT = float("nan")


@step
def open_step(tape: Array, kind: int, form: int, length: int, at: Any, numbers: Any) -> int:
    """Write a header, and return where the state goes: 0 if this step is not to be kept."""
    start = int(tape[USED])
    tape[STEPS_LEFT] -= 1
    if tape[STEPS_LEFT] < 0 or tape[OVERFLOWED]:
        return 0
    if start + HEADER + length > len(tape):
        tape[OVERFLOWED] = 1
        return 0
    tape[start], tape[start + 1], tape[start + 2] = kind, form, length
    tape[start + 3], tape[start + 4] = at
    for i in range(5, HEADER):
        tape[start + i] = _ABSENT
    for i in range(len(numbers)):
        tape[start + 5 + i] = numbers[i]
    tape[USED] = start + HEADER + length
    return start + HEADER


@kernel
def attach(tape: Array, start: int, which: int, array: Array) -> None:
    """Add a real 2-dimensional array to the last step, which was opened at `start`."""
    (m, n), end = array.shape, int(tape[USED])
    if end + 3 + m * n > len(tape) and start:
        tape[OVERFLOWED], tape[USED] = 1, min(end, start - HEADER)
    if start and not tape[OVERFLOWED]:
        tape[end], tape[end + 1], tape[end + 2] = which, m, n
        for i in range(m * n):
            tape[end + 3 + i] = array[i // n, i % n]
        tape[USED] = end = end + 3 + m * n
        tape[start - HEADER + 2] = end - start


def record(tape: Array | None, kind: int, at: Any, numbers: Any, arrays: dict[int, Any]) -> None:
    """Record a step of a loop that runs in Python."""
    if tape is not None:
        start = open_step(tape, kind, ARRAYS, 0, at, numbers)
        for which, array in arrays.items() if start else ():
            rows = [np.real(array), np.imag(array)] if np.ndim(array) == 1 else array
            attach(tape, start, which, np.array(rows, np.float64, order="C"))
        trace.require_room(tape)


def record_ritz(tape: Array, values: Array, residuals: Array, wanted: int, steps: int) -> None:
    """Record a check of these Ritz values."""
    numbers = values[0].real, abs(residuals).max()
    record(tape, trace.RITZ, (wanted, steps), numbers, {trace.VALUES: values})


@step
def record_sweep(tape: Array | None, shift: float | None) -> None:
    """Note that a sweep begins, and its shift if the method has one."""
    if tape is not None:
        tape[SWEEP] += 1
        if shift is not None:
            tape[SHIFT] = shift


@step
def record_jacobi(tape: Array | None, A: Rotating, p: int, q: int, J: Any, removed: Any) -> None:
    """Record one of Jacobi's rotations. A run that has outgrown its tape is abandoned."""
    if tape is not None:
        n, numbers = A.n, (1 - J[1] * J[2], J[1], removed, tape[SHIFT], tape[SWEEP])
        start = open_step(tape, trace.ROTATION, DENSE, n * n, (p, q), numbers)
        A.state[ABANDONED] = tape[OVERFLOWED]
        for i in range(n * n if start else 0):
            tape[start + i] = A.a[i // n, i % n]


@step
def record_rotation(
    tape: Array | None, kind: int, d: Array, e: Array, k: int, turn: Any, bulge: float
) -> None:
    """Record a band's rotation in the plane (k, k + 1). `turn` is (c, s, the entry removed)."""
    if tape is not None:
        form = trace.TRIDIAGONAL if kind == trace.ROTATION else trace.BIDIAGONAL
        row, column = (k + 1, k) if kind == trace.RIGHT_ROTATION else (k, k + 2)
        numbers = turn + (tape[SHIFT], tape[SWEEP])
        _record_band(tape, kind, form, d, e, k, numbers, (row, column, bulge))


@step
def split_at(tape: Array | None, form: int, d: Array, e: Array, k: int) -> None:
    """Set a negligible e[k] to zero, which splits the problem in two."""
    dropped, e[k] = e[k], 0.0
    if tape is not None:
        if dropped != 0:
            _record_band(tape, trace.SPLIT, form, d, e, k, (dropped,), (0, 0, 0.0))


@step
def _record_band(
    tape: Array, kind: int, form: int, d: Array, e: Array, k: int, numbers: Any, bulge: Any
) -> None:
    n = len(d)
    start = open_step(tape, kind, form, 2 * n + 3, (k, k + 1), numbers)
    if start:
        tape[start], tape[start + 1], tape[start + 2] = bulge
        for i in range(n):
            tape[start + 3 + i], tape[start + 3 + n + i] = d[i], e[i]


@kernel
def record_estimate(tape: Array | None, kind: int, at: Any, numbers: Any, v: Array) -> None:
    """Record a step whose state is a vector. The loops that call this may be running in Python."""
    if tape is not None:
        n = min(len(v), int(tape[trace.VECTOR_LENGTH]))
        start = open_step(tape, kind, trace.VECTOR, n, at, numbers)
        for i in range(n if start else 0):
            tape[start + i] = v[i]


@step
def record_reflector(tape: Array | None, kind: int, A: Reduction, v: Array, tau: Any) -> None:
    """Record a matrix in the middle of its reduction, and the reflector that it has just had."""
    if tape is not None:
        m, n, k = A.m, A.n, A.corner[1] - 1
        left, length = (A.d[k], m) if kind == trace.LEFT_REFLECTOR else (A.e[k], n)
        at = k + (kind == trace.REFLECTOR), k + (kind == trace.RIGHT_REFLECTOR)
        start = open_step(tape, kind, DENSE, m * n + length, at, (tau, left)) if tau else 0
        for i in range(m * n + length if start else 0):
            tape[start + i] = entry(A, i // n, i % n) if i < m * n else v[i - m * n]


@kernel
def record_arnoldi(tape: Array | None, j: int, h: Array, v: Array) -> None:
    """Record basis vector j, and its column of H."""
    if tape is not None:
        start = open_step(tape, trace.EXPANSION, ARRAYS, 0, (0, j), (h[j].real, h[j + 1].real))
        attach(tape, start, trace.ONE_VECTOR, _split_parts(v[: int(tape[trace.VECTOR_LENGTH])]))
        attach(tape, start, trace.VALUES, _split_parts(h[: j + 2]))


@step_with_buffers
def _split_parts(x: Array) -> Array:
    """A row of real parts, and for a complex x, a row of imaginary parts."""
    parts = zeros((2, len(x)), np.float64)
    for i in range(len(x)):
        parts[0, i], parts[1, i] = x[i].real, x[i].imag
    return parts if is_complex(x[0]) else parts[:1]
