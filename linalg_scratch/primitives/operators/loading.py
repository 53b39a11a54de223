"""Input of the iterative solvers: wrap the matrix, estimate its scale, and test its symmetry."""

import math
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse import sparray
lazy from scipy.sparse.linalg import LinearOperator

from ... import inputs
from ...trace import new_tape
from ..blas.forms import Columns, Form, Operator, Rows, SparseColumns, Triangle
from ..blas.matvec import times
from ..blas.vectors import (
    allocate_vectors,
    create_random_state,
    distance,
    divide,
    dot,
    fill_random,
    norm,
    normalize,
)
from ..boundary.finishing import Job
from ..boundary.symmetry import (
    ROUNDING,
    AsymmetryError,
    floor_row_norms,
    get_symmetry_tolerance,
    symmetric_part,
)
from ..runtime.jit import kernel
from ..simd.lanes import EPS, Array, binade
from .linear_map import LinearMap, MatrixLike
from .residual import ROUNDING_MARGIN, sample_rounding_errors
from .wrapping import is_operator, split_rows, wrap_matrix, wrap_user_function

DEFAULT_TOL = 1e-10
_SINGLE_PRECISION_TOL = 1e-5  # For an operator whose products are rounded to float32.
_MAX_EXPLAINED_SIZE = 100  # A traced run keeps a copy of a matrix of up to this many rows.
_MIN_TRIANGLE_ROWS = 72  # Below this, reading whole rows is faster than reading a triangle.
_SAMPLING_MARGIN = 10  # One random product estimates a norm only to within such a factor.


def load_linear_map(
    a: MatrixLike | ArrayLike,
    method: str,
    *,
    square: bool,
    tol: float | None = None,
    seed: int = 0,
    trace: bool | int = False,
) -> tuple[Job, LinearMap]:
    """The job of an iterative solver, and its matrix. A `square` one is tested for symmetry."""
    A = wrap_matrix(a, square=square)
    if trace:
        inputs.require_real(A, "a trace", "an untraced run")
    is_single_precision = A.dtype.char in "fF" and is_operator(a)
    tol = inputs.tolerance(tol, _SINGLE_PRECISION_TOL if is_single_precision else DEFAULT_TOL)
    trace_buffer = new_tape(trace, A.shape[0])
    A.random_state = create_random_state(inputs.count("seed", seed, 0))
    if square:
        detect_symmetry(A, tol)
    else:
        estimate_scale(A)
    explained_matrix = None
    if trace and max(A.shape) <= _MAX_EXPLAINED_SIZE and not is_operator(a):
        explained_matrix = to_dense_copy(A)
    return Job(method, a, A.dtype, A.shape, A.scale_factor, trace_buffer, explained_matrix, tol), A


def to_dense_copy(A: LinearMap) -> Array:
    """The entries of a map that wraps an array or a sparse matrix."""
    source: sparray = A.source
    return np.array(source.toarray() if inputs.is_sparse(source) else source, A.work_type)


def estimate_scale(A: LinearMap, other_form: Form | None = None) -> bool:
    """Set `A.scale_factor` from one random product, which also exposes any NaN or infinity.

    Return whether `other_form` gives the same product.
    """
    workspace = allocate_vectors(3, max(A.shape), A.work_type)
    image_norm, is_equal = A.run(2, _probe, other_form, workspace, A.shape[1], A.random_state)
    if not image_norm < math.inf:
        if isinstance(A.source, np.ndarray):
            for rows in split_rows(A.source):
                inputs.require_finite(A.source[rows], first_row=rows.start)
        source: sparray = A.source
        inputs.refuse(source if inputs.is_sparse(source) else np.zeros(0))
    if image_norm and not 2.0**-300 < image_norm < 2.0**990:
        A.scale_factor = 2.0**32 if image_norm > 1 else max(float(binade(image_norm)), 2.0**-1000)
    return is_equal


@kernel
def _probe(
    A: Operator, other_form: Form | None, workspace: Array, n: int, random_state: Array
) -> tuple[float, bool]:
    x, y, z = workspace[0], workspace[1], workspace[2]
    fill_random(x, n, random_state)
    divide(x, 2 * math.sqrt(n + 1.0), x)  # With ‖x‖ < 1, a finite ‖A‖ cannot overflow.
    times(A.team, A.form, x, y)
    image_norm, is_equal = norm(y), True
    if other_form is not None:
        times(A.team, other_form, x, z)
        is_equal = distance(y, 1.0, z) <= 64 * EPS * image_norm
        for i in range(n):  # Row by row too, because one large entry can dominate the norm.
            is_equal &= abs(y[i] - z[i]) <= 1e-9 * abs(y[i])
    return image_norm, is_equal


def detect_symmetry(A: LinearMap, tol: float, name: str = "a") -> None:
    """Estimate the scale of a square matrix, and set `is_hermitian` or `asymmetry_error`.

    A matrix that is Hermitian only up to rounding is replaced by its Hermitian part.
    """
    try:
        if is_operator(A.source):
            estimate_scale(A)
            _symmetrize_operator(A, tol)
        elif not estimate_scale(A, A.backward):
            part = wrap_matrix(symmetric_part(A.source, name), square=True)
            A.source, A.forward, A.backward = part.source, part.forward, part.backward
    except AsymmetryError as error:
        A.asymmetry_error = error
        return
    if isinstance(A.forward, Rows | Columns):
        A.forward = (Triangle if A.shape[0] >= _MIN_TRIANGLE_ROWS else Rows)(A.forward.array)
    elif isinstance(A.forward, SparseColumns):
        A.forward = A.backward
    A.backward, A.is_hermitian = A.forward, True
    vars(A).pop("adjoint", None)


def _symmetrize_operator(A: LinearMap, tol: float) -> None:
    """Test xᴴ(A·y) = (A·x)ᴴy for random x and y. With an rmatvec, examine any mismatch by rows."""
    n, x, y = A.shape[0], A.draw_sample(0), A.draw_sample(1)
    x_image, y_image = A.multiply(x), A.multiply(y)
    typical_product = (norm(x_image) + norm(y_image)) / math.sqrt(len(x) + 1) or 1.0
    mismatch = abs(dot(x, y_image) - dot(x_image, y)) / typical_product
    if mismatch > _SAMPLING_MARGIN * max(ROUNDING, tol):
        raise AsymmetryError(
            "the operator is not symmetric: xᴴAy and (Ax)ᴴy differ by "
            f"{mismatch:.1e} of their size for random x and y"
        )
    if mismatch <= max(tol / 1e4, 100 * EPS):
        return
    with suppress(TypeError):  # There is no rmatvec.
        differences = abs(x_image - A.adjoint.multiply(x))[:n] * math.sqrt(n)
        differences /= floor_row_norms(A.row_norms[:n])
        allowed = max(get_symmetry_tolerance(n, inputs.precision_of(A)), tol)
        if differences.max() > _SAMPLING_MARGIN * allowed:
            raise AsymmetryError(
                f"the operator is not symmetric: in row {differences.argmax()}, matvec and "
                f"rmatvec differ by {differences.max():.1e} of the row's norm"
            )
        source: LinearOperator = A.source
        A.forward = wrap_user_function(((source + source.H) * 0.5).matvec, n, n)


def require_symmetric_on(A: LinearMap, x: Array) -> None:
    """Test an operator's symmetry in the plane of x and A·x, which random vectors may miss."""
    if not is_operator(A.source):
        return
    x = x / norm(x)
    image = A.multiply(x)
    y = image - dot(x, image) * x
    coupling = normalize(y, y)
    mismatch = abs(dot(x, A.multiply(y)) - dot(image, y))
    errors = (norm(error) for v in (x, y) for error in sample_rounding_errors(A, v))
    if mismatch > max(coupling / 1000, ROUNDING_MARGIN * max(errors)):
        raise AsymmetryError(
            "the operator is not symmetric: xᴴAy and (Ax)ᴴy differ by "
            f"{mismatch * A.scale_factor:.1e} for a computed eigenvector x and a unit vector y; "
            "arnoldi takes unsymmetric operators"
        )
