"""The driver of `eigh(a, b=b)`: validate the pair, solve it or a stack of pairs, and finalize."""

from functools import partial

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from ... import inputs
from ...primitives.boundary.driver import Factors, choose_leaf_size
from ...primitives.boundary.finishing import narrowed, require_in_range
from ...primitives.boundary.stack_loop import fits_in_lanes, make_python_loop, solve_stack
from ...primitives.boundary.status import INVALID_INPUT, NOT_DEFINITE, SOLVED, raise_for_status
from ...primitives.boundary.symmetry import LOWER, validate_symmetric
from ...primitives.runtime.threads import WORK_FOR_A_TEAM, run
from ...primitives.simd.lanes import Array
from ...results import not_definite
from . import pencil_stacks
from .generalized import recover_vectors, reduce_to_standard
from .methods import solve_matrix


def solve_pencils(
    argument: ArrayLike, a: Array, b: ArrayLike, method: str, triangle: int, with_vectors: bool
) -> Factors:
    """The factors of a pair of matrices, or of stacks that broadcast. `a` is `argument`'s array."""
    b = inputs.as_numbers(b, "b")
    if b.shape[-2:] != a.shape[-2:]:
        raise LinAlgError(f"b must have the shape of a, {a.shape[-2:]}, not {b.shape}")
    if method == "jacobi":
        inputs.require_real(b, 'method="jacobi"', 'method="auto"')
    result_type = np.promote_types(inputs.result_type(a), inputs.result_type(b))
    pair = _convert_pair(a, b)
    shape, precision = pair[0].shape, inputs.precision_of(b)
    values = np.empty(shape[:-1])
    factors = (values, np.empty(shape, pair[0].dtype)) if with_vectors else (values,)

    solve = _solve_pencil if len(shape) == 2 else _solve_stack
    status = solve(*pair, factors, method, triangle, precision) if values.size else SOLVED
    if status == INVALID_INPUT:  # The kernel's test of symmetry is quicker, but stricter.
        pair = _convert_pair(validate_symmetric(a, triangle), validate_symmetric(b, triangle, "b"))
        status = solve(*pair, factors, method, LOWER, precision)
    if status == NOT_DEFINITE:
        raise _make_definiteness_error()
    raise_for_status(status)

    if result_type.char in "fF":
        require_in_range(max(float(abs(factor).max(initial=0)) for factor in factors), result_type)
    elif a is argument:
        return factors
    return tuple([narrowed(factor, result_type, argument) for factor in factors])


def _convert_pair(a: Array, b: Array) -> tuple[Array, Array]:
    """Both arrays with one shape and one type, in the layout of the kernels."""
    if a.dtype.kind != b.dtype.kind and "c" in (a.dtype.kind, b.dtype.kind):
        a, b = a.astype(complex), b.astype(complex)
    if a.shape != b.shape:
        shape = np.broadcast_shapes(a.shape, b.shape)
        a, b = np.broadcast_to(a, shape), np.broadcast_to(b, shape)
    return inputs.for_kernel(a), inputs.for_kernel(b)


def _solve_pencil(
    a: Array, b: Array, factors: Factors, method: str, triangle: int, precision: float
) -> int:
    n = len(a)
    packed, order = np.empty((n + 1, n), a.dtype), np.empty(n, np.int64)
    status = run(n**3, reduce_to_standard, a, b, triangle, precision, packed, order)
    if status == SOLVED:
        status = solve_matrix(packed[1:], factors, method, LOWER)
    if status == SOLVED and len(factors) > 1:
        run(n**3 // 2, recover_vectors, packed, order, factors[1])
    return status


def _solve_stack(
    a: Array, b: Array, factors: Factors, method: str, triangle: int, precision: float
) -> int:
    n, solvers = a.shape[-1], []
    if fits_in_lanes(a, method):
        solvers.append(partial(pencil_stacks.solve_in_lanes, triangle, precision))
    elif method != "jacobi" and n**3 < WORK_FOR_A_TEAM:
        leaf_size = choose_leaf_size(method, "qr", n, len(factors) > 1)
        solvers.append(partial(pencil_stacks.solve_in_turn, leaf_size, triangle, precision))
    solve_one = partial(_solve_pencil, method=method, triangle=triangle, precision=precision)
    status = solve_stack([a, b], factors, [*solvers, make_python_loop(solve_one)])
    if status.max() == NOT_DEFINITE:
        raise _make_definiteness_error(np.unravel_index(status.argmax(), status.shape))
    return int(status.max())


def _make_definiteness_error(index: tuple[np.intp, ...] = ()) -> LinAlgError:
    subject = f"the matrix at index {inputs.subscript(index)}" if index else "it"
    return not_definite(
        f"{subject} is indefinite, or singular to working precision; if a is positive definite, "
        "solve eigh(b, b=a) and take the reciprocals of its eigenvalues"
    )
