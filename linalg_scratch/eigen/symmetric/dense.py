"""`eigh` and `eigvalsh`, with NumPy's signatures."""

import numpy as np
from numpy import empty  # A lookup in `np` would cost a tiny matrix 2% of its time.
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.boundary.driver import Factors, finalize_factors, validate_method
from ...primitives.boundary.status import INVALID_INPUT, SOLVED, raise_for_status
from ...primitives.boundary.symmetry import BOTH, LOWER, UPPER, validate_symmetric
from ...primitives.simd.lanes import Array
from ...results import EigenRun, EighResult, ValuesRun
from .methods import run_kernel, solve_matrices, solve_matrix
from .pencils import solve_pencils
from .traced import solve_with_trace

_TRIANGLES = {None: BOTH, "L": LOWER, "l": LOWER, "U": UPPER, "u": UPPER}
_MEMORY_CHECKED_FROM = 4096  # Entries. The check would slow down a smaller problem.


def eigh(
    a: ArrayLike,
    UPLO: str | None = None,
    *,
    b: ArrayLike | None = None,
    method: str = "auto",
    trace: bool | int = False,
) -> EighResult:
    """The eigenvalues (ascending) and eigenvectors (columns) of a symmetric or Hermitian matrix.

    Args:
        a: A matrix, or a stack of shape (..., n, n).
        UPLO: "L" or "U" reads only that triangle. By default both are read, and must agree
            to about single precision.
        b: A positive definite B, to solve A·x = λ·B·x. The vectors then have VᴴBV = I.
        method: "auto", "qr", "divide_conquer", or "jacobi", which is real only.
        trace: Record divide and conquer on one real matrix. The result unpacks the same, and is
            also a run that `explain` takes.

    Raises:
        LinAlgError: A matrix is not square, finite or symmetric, or b is not positive definite.
    """
    if trace:
        return _decompose_with_trace(a, UPLO, b, method, trace, True)  # type: ignore[return-value]
    # tuple.__new__ skips the Python-level constructor, which counts for a tiny matrix.
    return tuple.__new__(EighResult, _decompose(a, UPLO, b, method, True))


def eigvalsh(
    a: ArrayLike,
    UPLO: str | None = None,
    *,
    b: ArrayLike | None = None,
    method: str = "auto",
    trace: bool | int = False,
) -> Array:
    """The eigenvalues alone.

    The arguments are those of `eigh`; `method` can also be "bisection". `trace` records that
    method by default, and gives a run with the values in `.eigenvalues`.
    """
    if trace:
        return _decompose_with_trace(a, UPLO, b, method, trace, False)  # type: ignore[return-value]
    return _decompose(a, UPLO, b, method, False)[0]


def solve_normwise(matrix: Array) -> Factors:
    """`eigh` of a finite lower triangle, for callers that need only errors of ε·‖A‖."""
    matrix = inputs.for_kernel(matrix)
    factors = empty(len(matrix)), np.empty_like(matrix)
    raise_for_status(run_kernel(matrix, factors, "auto", LOWER))
    return factors


def _decompose(
    a: ArrayLike, UPLO: str | None, b: ArrayLike | None, method: str, with_vectors: bool
) -> Factors:
    """Validate the arguments, solve, and return the factors in the type of the input."""
    is_ready = inputs.is_kernel_ready(a)
    array: Array = a if is_ready else inputs.as_numbers(a)  # type: ignore[assignment]
    shape = array.shape
    if len(shape) != 2 or shape[0] != shape[1] or array.size > _MEMORY_CHECKED_FROM:
        _validate_shape(array, with_vectors)
    if UPLO is not None:
        inputs.choice("UPLO", UPLO, _TRIANGLES)
    if method != "auto":
        validate_method(method, "qr", with_vectors, array)
        with_vectors = with_vectors or method == "divide_conquer"  # Its merges need the vectors.
    if b is not None:
        return solve_pencils(a, array, b, method, _TRIANGLES[UPLO], with_vectors)

    matrix = array if is_ready else inputs.for_kernel(array)
    values = empty(shape[:-1])
    factors = (values, empty(shape, matrix.dtype)) if with_vectors else (values,)
    solve = solve_matrix if len(shape) == 2 else solve_matrices
    status = solve(matrix, factors, method, _TRIANGLES[UPLO]) if matrix.size else SOLVED
    if status != SOLVED:
        if status == INVALID_INPUT:  # The kernel's test of symmetry is quicker, but stricter.
            status = solve(validate_symmetric(array, _TRIANGLES[UPLO]), factors, method, LOWER)
        raise_for_status(status)
    return factors if is_ready else finalize_factors(factors, array, a)


def _validate_shape(array: Array, with_vectors: bool) -> None:
    inputs.require_shape(array.shape, square=True, stacks=True)
    entry_bytes = 16 if array.dtype.kind == "c" else 8
    copy_count = 4 if with_vectors else 1.2
    advice = "lanczos finds a few pairs"
    inputs.require_memory(array.size * entry_bytes * copy_count, array.shape, advice)


def _decompose_with_trace(
    a: ArrayLike,
    UPLO: str | None,
    b: ArrayLike | None,
    method: str,
    trace: bool | int,
    with_vectors: bool,
) -> EigenRun | ValuesRun:
    if b is not None or UPLO:
        raise ValueError("trace= goes with neither b nor UPLO")
    if method in ("qr", "jacobi"):
        raise ValueError(f'to trace method="{method}", call {method}_eigh')
    methods = ["divide_conquer"] if with_vectors else ["divide_conquer", "bisection"]
    inputs.choice("method", method, ["auto", *methods])
    return solve_with_trace(a, methods[-1] if method == "auto" else method, trace)
