"""The one way out: a kernel's values and vectors ordered, signed, in the user's units and type."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import inputs
from ...results import ConvergenceError, EigenRun, SVDRun, too_large
from ...trace import SWITCH, Trace, is_empty
from ..runtime.jit import kernel, step
from ..simd.lanes import (
    WIDTH,
    Array,
    conj,
    copysign,
    greatest,
    lanes,
    larger,
    magnitude,
    real,
    round_up,
    sqrt,
    squared,
    where,
    zeros,
)
from .recording import record

TIE = 1e-9
"""Entries of a float64 vector that agree to this are equally large."""
_LARGEST = {code: float(np.finfo(code).max) for code in "fd"}
_SINGLE = {"f": inputs.FLOAT32, "c": inputs.COMPLEX64}


@kernel
def fix_signs(rows: Array, tie: float) -> Array:
    """Make each row's largest entry positive, and return the signs used. The first wins a tie."""
    signs = zeros(len(rows), np.float64)
    for i in range(len(rows)):
        row, peaks, signs[i] = rows[i], 0.0, 1.0
        for at in lanes(row, 0, len(row) & -WIDTH):
            peaks = larger(abs(row[at]), peaks)
        largest = greatest(peaks)
        for j in range(len(row) & -WIDTH, len(row)):
            largest = max(largest, abs(row[j]))
        for j in range(len(row)):
            if abs(row[j]) >= (1 - tie) * largest:
                signs[i] = copysign(1.0, row[j])
                break
        for j in range(len(row)):
            row[j] = signs[i] * row[j] + 0.0  # Adding zero turns −0 into 0.
    return signs


def fix_phases(rows: Array, tie: float) -> Array:
    """`fix_signs` for real or complex rows. Return the factor that each was multiplied by."""
    if rows.dtype.kind != "c":
        return fix_signs(rows, tie)
    phases = np.ones(len(rows), complex)
    for i, row in enumerate(rows):
        magnitudes = abs(row)
        largest = np.argmax(magnitudes >= (1 - tie) * magnitudes.max())
        phases[i] = row[largest].conjugate() / magnitudes[largest]
        row *= phases[i]
        row[largest] = magnitudes[largest]
    return phases


@step
def normalize_columns(x: Array, width: int, scales: Array, order: Array, tie: float) -> None:
    """Scale the rows of a complex strip. Then give each column length 1, and a positive largest
    entry. The row that is first in `order` wins a tie.
    """
    for at in lanes(x[0], 0, width):
        peak = squares = largest = 0.0 * real(x[0][at])
        for i in range(len(x)):
            x[i][at] *= scales[i]
            peak = larger(magnitude(x[i][at]), peak)
        scale = 1 / larger(peak, 2.0**-1000)
        for i in range(len(x)):
            x[i][at] *= scale
            squares, largest = squares + squared(x[i][at]), larger(squared(x[i][at]), largest)
        winner, leader = largest + len(x), 1.0 * x[0][at]
        for i in range(len(x)):
            wins = (squared(x[i][at]) >= (1 - 2 * tie) * largest) & (winner > order[i])
            winner, leader = where(wins, order[i], winner), where(wins, x[i][at], leader)
        factor = conj(leader) / sqrt(larger(squared(leader) * squares, 2.0**-1000))
        for i in range(len(x)):
            entry = x[i][at] * factor
            x[i][at] = where(winner == order[i], real(entry), entry)


_normalize_columns = kernel(normalize_columns)


def unit_columns(vectors: Array, tie: float = TIE) -> Array:
    """`normalize_columns` on a copy of any real or complex columns."""
    n, k = vectors.shape
    strip = np.zeros((n, round_up(k, WIDTH)), complex)
    strip[:, :k] = vectors
    if vectors.size:
        _normalize_columns(strip, k, np.ones(n), np.arange(n), tie)
    return (strip if np.iscomplexobj(vectors) else strip.real)[:, :k] + 0.0


def tie_for(dtype: np.dtype[Any], tol: float = 0.0) -> float:
    """`TIE`, or what it takes for vectors rounded to this type, or found to this tolerance."""
    return max(1e-6 if dtype.char in "fF" else TIE, min(1000 * tol, 1e-3))


def like(factor: Array, given: Any) -> Array:
    """The factor as an `np.matrix`, if that was `given`."""
    return factor.view(np.matrix) if isinstance(given, np.matrix) and factor.ndim == 2 else factor


def narrowed(factor: Array, dtype: np.dtype[Any], given: Any) -> Array:
    """A finite factor in the precision of `dtype`, and of the class that was `given`."""
    if dtype.char in "fF":
        factor = factor.astype(_SINGLE[factor.dtype.kind], copy=False)
    return like(factor, given)


def in_single_precision(out: tuple[Array, ...]) -> tuple[Array, ...]:
    """Sorted values, and then their factors, narrowed. Raise if a value does not fit."""
    values, limit = out[0], _LARGEST["f"]
    at_ends = values.ndim == 1 and len(values)  # One matrix has its largest value at an end.
    first, last = (values.item(0), values.item(-1)) if at_ends else (abs(values).max(initial=0), 0)
    if not (-limit <= first <= limit and last <= limit):
        raise too_large("f")
    return tuple([factor.astype(_SINGLE[factor.dtype.kind]) for factor in out])


def require_in_range(largest: float, dtype: np.dtype[Any]) -> None:
    """Refuse a value that the result's type cannot hold."""
    if not largest <= _LARGEST[dtype.char.lower()]:
        raise too_large(dtype.char.lower())


@dataclass
class Job:
    """One call of an algorithm by name: what its loader knew, and its result needs.

    The kernels work on a matrix of this `shape`, divided by `unit`. `matrix` goes in the result.
    The steps are in that unit too, unless they are of another operator, with a `tape_unit`.
    """

    method: str
    given: Any
    dtype: np.dtype[Any]
    shape: tuple[int, int]
    unit: float
    tape: Array | None
    matrix: Any
    tol: float = 0.0
    transposed: bool = False
    tape_unit: float | None = None
    initial_shift: float | None = None

    def switch_operator(self, unit: float, sigma: complex | None) -> None:
        """Record that the following steps are in this unit, and use this shift if there is one."""
        if self.tape is None or is_empty(self.tape):
            self.tape_unit, self.initial_shift = unit, None if sigma is None else sigma.real
        else:
            shift = math.nan if sigma is None else sigma.real
            record(self.tape, SWITCH, (0, 0), (shift, unit), {})

    def factor(self, array: Array) -> Array:
        """Vectors, as users get them."""
        return narrowed(array, self.dtype, self.given)

    def in_units(self, array: Array) -> Array:
        """Values, or a matrix of them, as users get them."""
        if array.ndim == 1:
            require_in_range(max(map(abs, array.tolist()), default=0.0) * self.unit, self.dtype)
        elif self.unit > 1 or self.dtype.char in "fF":  # A work array is far from overflow.
            require_in_range(float(abs(array).max(initial=0)) * self.unit, self.dtype)
        return self.factor(array if self.unit == 1 else array * self.unit)

    def eigenpairs(self, values: Array, rows: Array, order: Any, **facts: Any) -> EigenRun:
        """The result, from eigenvectors in rows. An `order` of None is ascending."""
        order = values.argsort(kind="stable") if order is None else order
        order = np.asarray(order, np.intp)
        values, rows = self.in_units(values.take(order)), rows.take(order, 0)
        fix_phases(rows, tie_for(self.dtype, self.tol))
        vectors = self.factor(rows[:, : self.shape[0]].T.copy())
        return self.result(EigenRun, (values, vectors), **facts)

    def general_pairs(self, values: Array, columns: Array, **facts: Any) -> EigenRun:
        """The result, from pairs in order that may be complex. It is real if all of them are."""
        if not (values.imag.any() or self.dtype.kind == "c"):
            values, columns = values.real, columns.real
        vectors = self.factor(unit_columns(columns, tie_for(self.dtype, self.tol)))
        return self.result(EigenRun, (self.in_units(values + 0.0), vectors), **facts)

    def triplets(self, u: Array, values: Array, vh: Array, **facts: Any) -> SVDRun:
        """The result, from triplets that are in order. Each row of Vh is signed, and U follows."""
        vh = np.ascontiguousarray(vh)
        u = np.ascontiguousarray(u)
        phases = fix_phases(vh, tie_for(self.dtype, self.tol))
        u[:, : len(values)] *= phases[: len(values)].conj().astype(u.dtype)
        factors = self.factor(u), self.in_units(values), self.factor(vh)
        return self.result(SVDRun, factors, **facts)

    def result(self, kind: Any, factors: tuple[Any, ...], trouble: str = "", **facts: Any) -> Any:
        """A result of this kind, from finished factors. With any `trouble`, it is raised."""
        if convergence := facts.get("convergence"):
            trouble, facts["iterations"] = convergence.error_message, convergence.iteration_count
            facts["known_residual"] = convergence.relative_residual
        unit, facts = self.tape_unit or self.unit, {"converged": not trouble} | facts
        if self.tape is not None:
            facts["trace"] = Trace(self.tape, self.shape, unit)
            facts["trace"].initial_shift = self.initial_shift
        result = kind(*factors, method=self.method, matrix=self.matrix, **facts)
        if trouble:
            raise ConvergenceError(trouble, result)
        return result
