"""Choosing the storage form of a user's matrix, which is copied only if it is small."""

from collections.abc import Callable

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike
lazy from scipy.sparse import sparray
lazy from scipy.sparse.linalg import aslinearoperator

from ... import inputs
from ..blas.forms import Callback, Columns, Form, Rows, compressed_forms, read_only
from ..simd.lanes import Array
from .linear_map import LinearMap, MatrixLike

type VectorFunction = Callable[[Array], Array]

_MAX_COPIED_ENTRIES = 1 << 16


def is_operator(a: object) -> bool:
    """Whether `a` is known only by its `matvec`."""
    return hasattr(a, "matvec")


def wrap_matrix(a: MatrixLike | ArrayLike, *, square: bool) -> LinearMap:
    """The linear map of an array, a sparse matrix or an operator."""
    if is_operator(a):
        a = aslinearoperator(a)
    is_dense = not (inputs.is_sparse(a) or is_operator(a))
    matrix: MatrixLike = inputs.as_numbers(a) if is_dense else a
    dtype = inputs.result_type(inputs.as_numbers(np.empty(0, matrix.dtype)))
    inputs.require_shape(matrix.shape, square=square)
    m, n = shape = int(matrix.shape[0]), int(matrix.shape[1])
    inputs.require_memory(64 * (m + n), shape)
    if is_dense:
        return LinearMap(matrix, dtype, shape, *_choose_dense_forms(matrix), matrix.size + 100)
    return (_wrap_operator if is_operator(matrix) else _wrap_sparse)(matrix, dtype, shape)


def wrap_function(multiply_by: VectorFunction, input_length: int, output_length: int) -> Callback:
    """The form that calls a Python function of unpadded vectors."""

    def write_product(x: Array, y: Array) -> None:
        with np.errstate(all="ignore"):
            y[:output_length] = multiply_by(x[:input_length])

    return Callback(write_product)


def split_rows(a: Array) -> list[slice]:
    """Ranges of rows that are small enough to copy."""
    height = max(1, _MAX_COPIED_ENTRIES // max(a.shape[1], 1))
    return [slice(top, top + height) for top in range(0, len(a), height)]


def _wrap_sparse(a: sparray, dtype: np.dtype[np.inexact], shape: tuple[int, int]) -> LinearMap:
    is_small, (m, n) = a.nnz <= _MAX_COPIED_ENTRIES, shape
    if a.format in ("lil", "dok") or (a.format != "csc" and is_small):
        a = a.tocsr()
    if a.format in ("csr", "csc") and dtype.kind != "c":
        forms = compressed_forms(a, a.data.astype(np.float64) if is_small else a.data)
    else:
        transpose = a.T
        backward = wrap_function(lambda x: (transpose @ x.conj()).conj(), m, n)
        forms = wrap_function(a.dot, n, m), backward
    return LinearMap(a, dtype, shape, *forms, 6 * a.nnz + 4 * (m + n))


def _choose_dense_forms(a: Array) -> tuple[Form, Form]:
    """Kernels read contiguous real matrices. NumPy multiplies the others."""
    work_type, (m, n) = inputs.get_work_type(a), a.shape
    if a.size <= _MAX_COPIED_ENTRIES:
        a = np.ascontiguousarray(a, work_type)
    if a.dtype in (inputs.FLOAT64, inputs.FLOAT32) and a.flags.aligned:
        if a.flags.c_contiguous:
            return Rows(view := read_only(a)), Columns(view)
        if a.flags.f_contiguous:
            return Columns(view := read_only(a.T)), Rows(view)

    def multiply_blocks(matrix: Array, x: Array) -> Array:
        if matrix.dtype == work_type and matrix.flags.forc:
            return matrix @ x
        return np.concatenate([matrix[rows].astype(work_type) @ x for rows in split_rows(matrix)])

    forward = wrap_function(lambda x: multiply_blocks(a, x), n, m)
    return forward, wrap_function(lambda x: multiply_blocks(a.T, x.conj()).conj(), m, n)


def _wrap_operator(a: sparray, dtype: np.dtype[np.inexact], shape: tuple[int, int]) -> LinearMap:
    m, n = shape
    forward, backward = wrap_user_function(a.matvec, n, m), wrap_user_function(a.rmatvec, m, n)
    return LinearMap(a, dtype, shape, forward, backward, 50 * m)


def wrap_user_function(
    multiply_by: VectorFunction, input_length: int, output_length: int
) -> Callback:
    """Like `wrap_function`, but validating each result."""

    def write_product(x: Array, y: Array) -> None:
        try:
            result = np.asarray(multiply_by(x[:input_length].copy()))  # It may overwrite its input.
        except NotImplementedError as error:
            raise TypeError(
                "the operator needs an rmatvec, its product with the transpose"
            ) from error
        except ValueError as error:
            if "reshape" not in str(error):
                raise
            raise ValueError(
                f"the operator returned the wrong shape, not ({output_length},): {error}"
            ) from error
        if result.dtype.kind == "c" and y.dtype.kind != "c":
            raise LinAlgError("the operator returned complex numbers, but its dtype is real")
        inputs.require_finite(result, "the operator's product")
        y[:output_length] = result

    return Callback(write_product)
