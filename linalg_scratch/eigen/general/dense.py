"""`eig` and `eigvals`, with NumPy's signatures."""

from typing import Any

import numpy as np
from numpy import empty
from numpy.typing import ArrayLike

from ... import inputs, thresholds
from ...inputs import COMPLEX128
from ...primitives.boundary.finishing import narrowed, require_in_range
from ...primitives.boundary.stack_loop import IN_TURN_COST, run_stack_kernel
from ...primitives.boundary.status import (
    INVALID_INPUT,
    NEEDS_REFINEMENT,
    NOT_CONVERGED,
    OVERFLOWED,
    SOLVED,
)
from ...primitives.runtime.threads import ALONE, WORK_FOR_A_TEAM, run
from ...primitives.simd.lanes import Array
from ...results import ConvergenceError, EigResult, too_large
from .pipeline import solve, solve_general_item
from .unbalancing import mend_residuals

_NO_VECTORS = empty((0, 0), COMPLEX128)


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues and right eigenvectors (columns) of any square matrix, or of a stack.

    The values come in no order, but a real matrix's conjugate pairs stand together, with the
    positive imaginary part first. The results are always of a complex type, as NumPy's are. Each
    vector has length 1, and its largest entry is positive. A defective matrix has too few
    eigenvectors, so some columns then nearly coincide.

    Raises:
        LinAlgError: A matrix is not square or not finite. The message names the entry.
    """
    return tuple.__new__(EigResult, _solve(a, True))


def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues alone."""
    return _solve(a, False)[0]


def real_if_exact(a: Array) -> Array:
    """The real part, if that is all there is."""
    return a if a.imag.any() else a.real.copy()


def _solve(a: Any, with_vectors: bool) -> tuple[Array, ...]:
    given = inputs.as_numbers(a)
    shape, is_real = given.shape, given.dtype.kind != "c"
    inputs.require_shape(shape, square=True, stacks=True)
    if given.size > 4096:
        size = given.size * (48 if with_vectors else 10) * (2 - is_real)
        inputs.require_memory(size, shape, "arnoldi finds a few pairs")
    values: Array
    vectors: Array
    matrix, values = inputs.for_kernel(given), empty(shape[:-1], COMPLEX128)
    vectors = empty(shape, COMPLEX128) if with_vectors else _NO_VECTORS
    if not given.size:
        status = SOLVED
    elif len(shape) == 2:
        status = _solve_one(matrix, values, vectors)
    else:
        status = _solve_stack(matrix, values, vectors)
    if status == INVALID_INPUT:
        inputs.refuse(given)
    if status == NOT_CONVERGED:
        raise ConvergenceError("the QR iteration did not converge")
    if status == OVERFLOWED:
        raise too_large(float)
    if given is a and given.dtype.char not in "efF":
        return values, vectors
    dtype = np.promote_types(inputs.result_type(given), np.complex64)
    require_in_range(max(abs(values.real).max(initial=0), abs(values.imag).max(initial=0)), dtype)
    return narrowed(values, dtype, None), narrowed(vectors, dtype, a)


def _work(n: int, vectors: Array) -> float:
    """In multiply-adds, as far as a second thread could share them."""
    return n * n * n * (4 if vectors.size else 1)


def _solve_one(matrix: Array, values: Array, vectors: Array) -> int:
    arguments = matrix, thresholds.MANY_SHIFTS_FROM, values, vectors
    work = _work(len(matrix), vectors)
    status = solve(ALONE, *arguments) if work < WORK_FOR_A_TEAM else run(work, solve, *arguments)
    if status == NEEDS_REFINEMENT and vectors.size:
        mend_residuals(matrix, values, vectors)
    return status


def _solve_stack(stack: Array, values: Array, vectors: Array) -> int:
    n = stack.shape[-1]
    stack, values = stack.reshape(-1, n, n), values.reshape(-1, n)
    vectors = vectors.reshape(len(stack), *(n if vectors.size else 0,) * 2)
    if _work(n, vectors) >= WORK_FOR_A_TEAM:
        return max(map(_solve_one, stack, values, vectors, strict=False))
    arguments = thresholds.MANY_SHIFTS_FROM, values, vectors
    status = run_stack_kernel(solve_general_item, 2 * IN_TURN_COST, stack, *arguments)
    if vectors.size and status.max() == NEEDS_REFINEMENT:
        which = status == NEEDS_REFINEMENT
        own = values[which], vectors[which]
        mend_residuals(stack[which], *own)
        values[which], vectors[which] = own
    return int(status.max())
