"""`svd` and `svdvals`, with NumPy's signatures."""

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..eigen.symmetric.dense import eigh, eigvalsh
from ..primitives.boundary.driver import Factors, finalize_factors, validate_method
from ..primitives.boundary.finishing import like
from ..primitives.boundary.status import INVALID_INPUT, SOLVED, raise_for_status
from ..primitives.simd.lanes import Array
from ..results import SVDResult
from .methods import allocate_factors, solve_matrices, solve_matrix

_MEMORY_CHECKED_FROM = 128  # Rows plus columns. The check would slow down a smaller problem.


@overload
def svd(
    a: ArrayLike,
    full_matrices: bool = ...,
    compute_uv: Literal[True] = ...,
    hermitian: bool = ...,
    *,
    method: str = ...,
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike,
    full_matrices: bool = ...,
    compute_uv: bool = ...,
    hermitian: bool = ...,
    *,
    method: str = ...,
) -> Any: ...
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    method: str = "auto",
) -> SVDResult | Array:
    """The singular value decomposition A = U·diag(S)·Vh, with S descending.

    Args:
        a: A real or complex matrix, or a stack of shape (..., m, n).
        full_matrices: Whether U and Vh are square. Otherwise they hold min(m, n) vectors.
        compute_uv: False returns S alone.
        hermitian: Use the faster `eigh`. The matrix must then be symmetric or Hermitian.
        method: "auto", "golub_kahan", "divide_conquer", or the one-sided "jacobi", which is real
            only.

    Raises:
        LinAlgError: A matrix is not finite. The message names the entry.
    """
    if hermitian:
        return _from_eigenpairs(a, compute_uv, "qr" if method == "golub_kahan" else method)
    if not compute_uv:
        return svdvals(a, method=method)
    values, u, vh = _decompose(a, method, True, full_matrices)
    return tuple.__new__(SVDResult, (u, values, vh))


def svdvals(a: ArrayLike, *, method: str = "auto") -> Array:
    """The singular values alone.

    The arguments are those of `svd`; `method` can also be "bisection".
    """
    return _decompose(a, method, False, False)[0]


def _decompose(a: ArrayLike, method: str, with_vectors: bool, full_matrices: bool) -> Factors:
    """Validate the arguments, solve, and return (S,) or (S, U, Vh) in the type of the input."""
    is_ready = inputs.is_kernel_ready(a)
    array: Array = a if is_ready else inputs.as_numbers(a)  # type: ignore[assignment]
    shape = array.shape
    if len(shape) != 2 or shape[0] + shape[1] > _MEMORY_CHECKED_FROM:
        _validate_shape(array, with_vectors, full_matrices)
    if method != "auto":
        validate_method(method, "golub_kahan", with_vectors, array)
        with_vectors = with_vectors or method == "divide_conquer"  # Its merges need the vectors.

    # The transpose of a column-major matrix is solved without a copy.
    is_transposed = not is_ready and len(shape) == 2 and shape[0] != shape[1] and array.flags.fnc
    matrix = array if is_ready else inputs.for_kernel(array.T if is_transposed else array)
    factors = allocate_factors(matrix, with_vectors, full_matrices)
    if matrix.size:
        solve = solve_matrix if len(shape) == 2 else solve_matrices
        status = solve(matrix, factors, method)
        if status != SOLVED:
            if status == INVALID_INPUT:
                inputs.refuse(array)
            raise_for_status(status)
    else:
        for factor in factors[1:]:
            factor[...] = np.eye(*factor.shape[-2:])

    if is_transposed and with_vectors:
        factors = factors[0], factors[2].T, factors[1].T
    return factors if is_ready else finalize_factors(factors, array, a)


def _validate_shape(array: Array, with_vectors: bool, full_matrices: bool) -> None:
    inputs.require_shape(array.shape, square=False, stacks=True)
    *stack_shape, m, n = array.shape
    entry_bytes, k = 16 if array.dtype.kind == "c" else 8, min(m, n)
    if with_vectors and full_matrices:
        inputs.require_full_factor(max(m, n), entry_bytes * math.prod(stack_shape))
    entry_count = 2 * array.size + 4 * k * k if with_vectors else k * k
    advice = "truncated_svd finds a few triplets"
    inputs.require_memory(entry_bytes * entry_count, array.shape, advice)


def _from_eigenpairs(a: ArrayLike, with_vectors: bool, method: str) -> SVDResult | Array:
    if not with_vectors:
        return np.ascontiguousarray(np.sort(np.abs(eigvalsh(a, method=method)))[..., ::-1])
    values, vectors = eigh(a, method=method)
    order = np.argsort(-np.abs(values), kind="stable")
    values = np.take_along_axis(values, order, -1)
    u = np.take_along_axis(np.asarray(vectors), order[..., None, :], -1)
    vh = np.where(values[..., None, :] < 0, -u, u).conj().mT
    return SVDResult(like(u, a), np.abs(values), like(vh, a))
