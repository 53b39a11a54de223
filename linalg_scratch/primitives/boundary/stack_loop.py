"""The loops over a stack of matrices, for every dense decomposition."""

from collections.abc import Callable, Sequence
from types import FunctionType

import numpy as np

from ... import thresholds
from ..runtime.jit import step_with_buffers
from ..runtime.threads import Team, cancelled, in_parts, portion, solo
from ..simd.lanes import Array
from .status import OVERFLOWED, SOLVED

type StackSolver = Callable[[Sequence[Array], Sequence[Array]], Array]
"""Takes the input stacks and the stacks of factors to fill. Returns a status for each matrix."""

IN_LANES_COST, IN_TURN_COST = 1, 8
"""The time per matrix of the two kinds of compiled loop, relative to each other."""
# The cost of a small matrix is dominated by latency, which counts like this many more rows.
_OVERHEAD_ROWS = 100


def solve_stack(
    stacks: Sequence[Array], factors: Sequence[Array], solvers: Sequence[StackSolver]
) -> Array:
    """Apply each of the `solvers` to the matrices that the previous one left unfinished.

    The arrays may have any number of leading axes, which the returned status has too.
    """
    stack_shape = stacks[0].shape[:-2]
    axis_count = len(stack_shape)
    stacks = [stack.reshape(-1, *stack.shape[axis_count:]) for stack in stacks]
    factors = [factor.reshape(-1, *factor.shape[axis_count:]) for factor in factors]
    status = solvers[0](stacks, factors)
    for solve in solvers[1:]:
        if not SOLVED < status.max() < OVERFLOWED:
            break
        pending = np.flatnonzero(status)
        pending_factors = [factor[pending] for factor in factors]
        status[pending] = solve([stack[pending] for stack in stacks], pending_factors)
        for factor, pending_factor in zip(factors, pending_factors, strict=True):
            factor[pending] = pending_factor
    return status.reshape(stack_shape)


def make_python_loop(solve_matrix: Callable[..., int]) -> StackSolver:
    """A stack solver that calls `solve_matrix(*matrices, factors)` for one index at a time."""

    def solve_each(stacks: Sequence[Array], factors: Sequence[Array]) -> Array:
        status = np.empty(len(stacks[0]), np.int8)
        for index in range(len(status)):
            matrices = [stack[index] for stack in stacks]
            status[index] = solve_matrix(*matrices, tuple([factor[index] for factor in factors]))
        return status

    return solve_each


def fits_in_lanes(stack: Array, method: str) -> bool:
    """Whether Jacobi's method, with one matrix in each SIMD lane, is the method for this stack."""
    m, n = stack.shape[-2:]
    max_rows = thresholds.BATCH_UP_TO * 8 // stack.itemsize
    is_small = min(m, n) <= max_rows and max(m, n) <= 4 * max_rows
    is_numerous = stack.size >= thresholds.BATCH_FROM * m * n
    return is_small and is_numerous and method in ("auto", "jacobi")


def run_stack_kernel(
    kernel: Callable[..., None], relative_cost: int, stack: Array, *arguments: object
) -> Array:
    """Share `kernel(status, stack, *arguments)` among the threads, and return `status`."""
    status = np.zeros(len(stack), np.int8)
    work = relative_cost * stack.size * (min(stack.shape[1:]) + _OVERHEAD_ROWS)
    kernel(work, status, stack, *arguments)
    return status


def for_each_matrix(solve_item: Callable[..., int]) -> Callable[..., None]:
    """Compile `solve_item(team, index, *arguments)` into a loop that `run_stack_kernel` can run."""
    # The loop takes the name and the file of `solve_item`, which identify it in the cache.
    name = f"{solve_item.__name__}_loop"
    code = _loop.__code__.replace(co_filename=solve_item.__code__.co_filename, co_qualname=name)
    namespace = globals() | {
        "__name__": solve_item.__module__,
        "solve_item": step_with_buffers(solve_item),
    }
    run_loop = in_parts(FunctionType(code, namespace, name))
    return lambda work, status, *arguments: run_loop(work, status, arguments)


def _loop(part: int, parts: int, team: Team, status: Array, arguments: tuple[object, ...]) -> None:
    serial_team = solo()
    for index in range(*portion(part, parts, len(status), 1)):
        if cancelled(team):
            return
        status[index] = solve_item(serial_team, index, *arguments)  # type: ignore[name-defined]  # noqa: F821
