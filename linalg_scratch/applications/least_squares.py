"""What the SVD is for: rank, condition, the pseudoinverse and least squares, as in NumPy.

Golub and Van Loan, §5.3 and §5.5; Trefethen and Bau, Lectures 11 and 18.

With A = U·Σ·Vᴴ, the x that makes ‖A·x − b‖ least, and is itself the shortest such, is V·Σ⁺·Uᴴ·b.
Σ⁺ inverts the singular values above a cutoff. The others are taken for rounding, and give 0.
"""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from .. import inputs
from ..primitives.blas.matmul import matmul
from ..primitives.boundary.finishing import like, narrowed, require_in_range
from ..primitives.simd.lanes import EPS, Array
from ..singular.dense import svd, svdvals
from .squaring import least_squares


def matrix_rank(A: ArrayLike, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    """The number of singular values above a cutoff, for a matrix or each of a stack.

    Args:
        A: The matrix. A vector has rank 1 unless it is zero.
        tol: The cutoff itself.
        hermitian: Use the faster `eigvalsh`.
        rtol: The cutoff over the largest singular value. The default is max(m, n)·ε.
    """
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    a = inputs.as_numbers(A)
    if a.ndim < 2:
        inputs.require_finite(a.ravel())
        return int(a.any())
    values = svd(_in_double(a), False, False, hermitian)
    if tol is None:
        return (values > _cutoff("rtol", rtol, _noise(a)) * values[..., :1]).sum(axis=-1)
    return (values > _cutoff("tol", tol, 0.0)).sum(axis=-1)


def cond(x: ArrayLike, p: Any = None) -> Any:
    """σ₁/σₙ of a matrix or each of a stack: infinite if σₙ is 0. With `p=-2`, its reciprocal.

    p = None and p = 2 are the same. The other norms do not come from the SVD, and are refused.
    """
    if not (p is None or (isinstance(p, int | float | np.number) and abs(p) == 2)):
        raise ValueError(f"p must be None, 2 or -2, the norms that the SVD gives, not {p!r}")
    a = inputs.as_numbers(x)
    values = svdvals(_in_double(a))
    if not values.shape[-1]:
        raise LinAlgError("an empty matrix has no condition number")
    over, under = (values[..., 0], values[..., -1])[:: -1 if p == -2 else 1]
    with np.errstate(all="ignore"):
        return np.where(under > 0, over / under, np.inf).astype(inputs.result_type(a.real))[()]


def pinv(a: ArrayLike, rcond: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    """The pseudoinverse V·Σ⁺·Uᴴ of a matrix, or of each in a stack.

    Args:
        a: The matrix.
        rcond: Singular values up to this share of the largest count as zero. The default is
            max(m, n)·ε, for the ε of the input's type, as in SciPy.
        hermitian: Use the faster `eigh`.
        rtol: Another name for `rcond`.

    Raises:
        LinAlgError: A matrix is not finite, or its pseudoinverse overflows.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    given = inputs.as_numbers(a)
    name, fraction = ("rcond", rcond) if rtol is None else ("rtol", rtol)
    cutoff = _cutoff(name, fraction, _noise(given))
    u, values, vh = svd(_in_double(given), False, True, hermitian)
    values[values <= cutoff * values[..., :1]], dtype = np.inf, inputs.result_type(given)
    require_in_range(1 / max(min(values.ravel().tolist(), default=1.0), 1e-309), dtype)
    vh /= values[..., None]
    adjoint = matmul(u, vh)
    return narrowed(adjoint.conj().mT if dtype.kind == "c" else adjoint.mT, dtype, a)


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, int, Array]:
    """The shortest x among those that make ‖a·x − b‖ least.

    Args:
        a: An m × n matrix.
        b: m numbers, or m rows with a column for each problem.
        rcond: Singular values up to this share of the largest count as zero. The default is
            max(m, n)·2⁻⁵², and a negative number means 2⁻⁵³.

    Returns:
        x; each column's ‖a·x − b‖², or none unless m > n = rank; the rank; the singular values.

    Raises:
        LinAlgError: The shapes do not fit, an entry is not finite, or x overflows.
    """
    matrix, given = inputs.as_numbers(a), inputs.as_numbers(b, "b")
    inputs.require_shape(matrix.shape, square=False)
    m, n = matrix.shape
    if given.ndim not in (1, 2) or len(given) != m:
        shapes = f"a is {inputs.describe(matrix.shape)}, so b needs {m:,} rows, not {given.shape}"
        raise LinAlgError(f"Incompatible dimensions: {shapes}")
    cutoff = EPS * max(m, n) if rcond is None else inputs.to_vector([rcond], "rcond")[0]
    columns = given[:, None] if given.ndim == 1 else given
    x, squares, rank, values = least_squares(matrix, columns, cutoff if cutoff >= 0 else EPS / 2)
    dtype = np.promote_types(inputs.result_type(matrix), inputs.result_type(given))
    if dtype.char in "fF":
        require_in_range(float(max(abs(x).max(initial=0), values.max(initial=0))), dtype)
        with np.errstate(over="ignore"):
            x, squares, values = (narrowed(part, dtype, None) for part in (x, squares, values))
    x = x[:, 0] if given.ndim == 1 else x
    if isinstance(b, np.matrix):
        x, squares = like(x, b), like(squares[None], b)
    return x, squares, rank, values


def _in_double(a: Array) -> Array:
    return inputs.for_kernel(a) if a.dtype.char in "efF" else a


def _noise(a: Array) -> float:
    return max(a.shape[-2:], default=0) * inputs.precision_of(a)


def _cutoff(name: str, given: Any, default: float) -> Any:
    """One number, or one for each matrix of a stack, shaped to compare with singular values."""
    if given is None:
        return default
    numbers = inputs.as_numbers(given, name)
    if numbers.dtype.kind == "c" or np.isnan(numbers).any():
        raise ValueError(f"{name} must be a real number, not {given!r}")
    return np.maximum(numbers[..., None], 0.0)
