"""The steps that a solver recorded: their format on the tape, and their form in Python."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TAPE_LIMIT = 32_000_000
"""Numbers that one trace may hold: 256 MB."""

# A tape starts with these places. Steps follow, each a header and then its state.
USED, STEPS_LEFT, OVERFLOWED, VECTOR_LENGTH, SWEEP, SHIFT, FIRST_STEP = range(7)
HEADER = 10  # kind, form, length of the state, two indices, five numbers
_FIRST_NUMBER = 5

# What each kind of step is called, and which of its attributes the five numbers are.
ROTATION, LEFT_ROTATION, RIGHT_ROTATION, REFLECTOR, LEFT_REFLECTOR, RIGHT_REFLECTOR = range(6)
ITERATE, DEFLATION, SPLIT, PAIRING, EXPANSION, RITZ = range(6, 12)
PERMUTATION, HESSENBERG, CHASE, STANDARD_BLOCK, EARLY_DEFLATION, QR_STEP = range(12, 18)
TEAR, LEAVES, MERGE, COUNT, SUBSPACE, SWITCH = range(18, 24)
_TURN = ("cosine", "sine", "value", "shift", "sweep")
_MIRROR = ("tau", "value")
_ESTIMATE = ("value", "residual", "shift")
_KINDS = (
    *((f"{side}rotation", _TURN) for side in ("", "left ", "right ")),
    *((f"{side}reflector", _MIRROR) for side in ("", "left ", "right ")),
    *(
        (name, _ESTIMATE)
        for name in ("iterate", "deflation", "split", "pairing", "expansion", "ritz values")
    ),
    ("permutation", ()),
    ("reflector", _MIRROR),
    ("chase", (*_MIRROR, "sweep")),
    ("standard block", ("count",)),
    ("early deflation", ("count",)),
    ("qr step", ("sweep",)),
    ("tear", ("value",)),
    ("leaves", ("count",)),
    ("merge", ("value",)),
    ("count", ("sweep",)),
    ("subspace", _ESTIMATE),
    ("switch", ("shift",)),  # Its second number is the unit of the steps that follow.
)

# How the state is laid out.
DENSE = 0  # the matrix by rows, then the reflector if there is one
TRIDIAGONAL, BIDIAGONAL = 1, 2  # the bulge's row, column and value, then d, then e
VECTOR = 3
ARRAYS = 4  # any of the following, each as its number, its shape and its entries by rows
MATRIX, ONE_VECTOR, BASIS, TRIANGLE, VALUES, SHIFTS, COUNTS, INTERVALS = range(8)
_ARRAYS = ("matrix", "vector", "basis", "triangle", "values", "shifts", "counts", "intervals")


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a solver, and its working state afterwards, in the units of the input.

    Attributes:
        kind: "rotation", "reflector" (both with "left" or "right" before them in an SVD),
            "split", "iterate", "pairing", "deflation", "expansion" or "ritz values". `schur`
            adds "permutation", "chase", "standard block" and "early deflation"; divide and
            conquer "tear", "leaves" and "merge"; and the others "qr step", "count" and "subspace".
            A "switch" begins a new attempt of a Krylov method, with its `shift` if it has one.
        indices: The plane of a rotation, the row and column that a reflector keeps, the entry
            dropped by a split, the number of the pair and of its iterate, or else the first and
            last row that the step works on. From zero.
        matrix: The matrix after the step, for the dense solvers.
        vector: The iterate, the reflector's v in H = I − τ·v·vᵀ, the wanted Ritz values, a
            permutation's order or a merge's z.
        value: The entry that a rotation or split removed, the entry that a reflector left, or
            the current estimate of the eigenvalue.
        cosine: With `sine`, a rotation that takes rows (p, q) to (c·p + s·q, c·q − s·p).
        shift: The shift of the sweep or iterate. In an SVD it is a singular value, not its square.
        sweep: The number of the sweep that a rotation belongs to, from one.
        residual: ‖Av − λv‖ of an iterate. A Lanczos expansion has its α in `value` and β here.
        bulge: Where the entry outside the band now is, if there is one.
        shifts: Those of a QR step on an unsymmetric matrix: one or two, perhaps complex.
        basis: The Q of a QR step, or the orthonormal columns of a subspace.
        triangle: The R of a QR step.
        values: Estimates of several values; Arnoldi's column of H; a merge's d; a count's x.
        count: Eigenvalues deflated early, real ones in a 2 × 2 block, or leaves solved.
        counts: How many eigenvalues lie above each of those points.
        intervals: A row (low, high) for each eigenvalue that bisection is cornering.
    """

    kind: str
    indices: tuple[int, int]
    matrix: Array | None = None
    vector: Array | None = None
    value: float | None = None
    cosine: float | None = None
    sine: float | None = None
    shift: float | None = None
    sweep: int | None = None
    tau: float | None = None
    residual: float | None = None
    bulge: tuple[int, int] | None = None
    shifts: Array | None = None
    basis: Array | None = None
    triangle: Array | None = None
    values: Array | None = None
    count: int | None = None
    counts: Array | None = None
    intervals: Array | None = None


def new_tape(trace: bool | int, n: int = 0) -> Array | None:
    """The recorder that a `trace=` argument asks for: all steps, the first few, or none."""
    if trace is False:
        return None
    if not isinstance(trace, int | np.integer | np.bool_) or trace < 0:
        raise ValueError(f"trace must be True, False or a number of steps, not {trace!r}")
    if not trace:
        return None
    tape = np.empty(TAPE_LIMIT)  # Pages that are never written cost nothing.
    most = np.inf if isinstance(trace, bool | np.bool_) else trace
    tape[:FIRST_STEP] = FIRST_STEP, most, 0, n, 0, np.nan
    return tape


def is_empty(tape: Array) -> bool:
    """Whether no step has been recorded."""
    return bool(tape[USED] == FIRST_STEP)


def is_tape(array: Array) -> bool:
    """Whether this is a tape, which is only ever appended to."""
    return array.shape == (TAPE_LIMIT,)


def require_room(tape: Array | None) -> None:
    """Refuse a trace that has outgrown its tape."""
    if tape is not None and tape[OVERFLOWED]:
        fitted = len(_find_steps(tape))
        advice = f"pass trace={fitted} or less to keep only the first steps, or " if fitted else ""
        raise ValueError(
            f"this trace would exceed {TAPE_LIMIT * 8 // 10**6} MB: {advice}trace a smaller matrix"
        )


def _find_steps(tape: Array) -> list[int]:
    starts, place = [], FIRST_STEP
    while place < tape[USED]:
        starts.append(place)
        place += HEADER + int(tape[place + 2])
    return starts


class Trace(Sequence[Step]):
    """The steps of one run, in order.

    Attributes:
        shape: The shape of the matrix that the steps work on.
        complete: False if `trace=` was a number, and the run had more steps than that.
        initial_shift: The shift of a Krylov method before any "switch" step, if it has one.
    """

    initial_shift: float | None = None

    def __init__(self, tape: Array, shape: tuple[int, int], unit: float) -> None:
        require_room(tape)
        self._tape, self._starts = tape[: int(tape[USED])].copy(), _find_steps(tape)
        self.shape, self._first_unit = shape, unit
        starts = np.array(self._starts, np.intp)
        self._switch_starts = starts[self._tape[starts] == SWITCH].tolist()
        self.complete = bool(tape[STEPS_LEFT] >= 0)

    def __len__(self) -> int:
        return len(self._starts)

    def __repr__(self) -> str:
        return f"<Trace of {len(self)} steps>"

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, slice):
            return [self._decode(start) for start in self._starts[index]]
        return self._decode(self._starts[index])

    def _decode(self, start: int) -> Step:
        header = self._tape[start : start + HEADER].tolist()
        kind, form, length, i, j = map(int, header[:5])
        name, meanings = _KINDS[kind]
        fields: dict[str, Any] = {}
        unit = 1.0 if kind == SWITCH else self._get_unit(start)
        for meaning, number in zip(meanings, header[5:], strict=False):
            if number == number:  # NaN marks a number that this solver does not have.
                in_units = meaning in ("value", "shift", "residual")
                scaled = number * unit if in_units else number
                fields[meaning] = int(number) if meaning in ("sweep", "count") else scaled
        state = self._tape[start + HEADER : start + HEADER + length]
        arrays = self._arrays(state, unit) if form == ARRAYS else self._unpack(form, state, unit)
        if kind == RITZ:
            arrays["vector"] = arrays["values"]
        return Step(name, (i, j), **fields, **arrays)

    def _get_unit(self, start: int) -> float:
        switch_count = bisect(self._switch_starts, start)
        if not switch_count:
            return self._first_unit
        return float(self._tape[self._switch_starts[switch_count - 1] + _FIRST_NUMBER + 1])

    def _arrays(self, state: Array, unit: float) -> dict[str, Any]:
        arrays = {}
        while len(state):
            which, m, n = map(int, state[:3])
            array, state = state[3 : 3 + m * n].reshape(m, n), state[3 + m * n :]
            array = array * (1.0 if which in (ONE_VECTOR, BASIS, COUNTS) else unit) + 0.0
            if which in (ONE_VECTOR, VALUES, SHIFTS, COUNTS):  # A second row holds imaginary parts.
                array = array[0] + 1j * array[1] if array[1:].any() else array[0]
            arrays[_ARRAYS[which]] = array
        return arrays

    def _unpack(self, form: int, state: Array, unit: float) -> dict[str, Any]:
        if form == VECTOR:
            return {"vector": state.copy()}
        rows, n = self.shape
        if form == DENSE:
            matrix, reflector = state[: rows * n].reshape(rows, n), state[rows * n :]
            return {
                "matrix": matrix * unit,
                "vector": reflector.copy() if len(reflector) else None,
            }
        matrix, i = np.zeros(self.shape), np.arange(n)
        matrix[i, i], matrix[i[:-1], i[1:]] = state[3 : 3 + n], state[3 + n : 2 + 2 * n]
        bulge = (int(state[0]), int(state[1])) if state[2] else None
        if bulge:
            matrix[bulge] = state[2]
        if form == TRIDIAGONAL:
            matrix += np.triu(matrix, 1).T
        return {"matrix": matrix * unit, "bulge": bulge}
