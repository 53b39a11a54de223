"""The smallest eigenvalues of a Hermitian pencil, by products or by solves, whichever is cheaper.

Products need no factorization, but converge slowly where the smallest values are close together
beside the largest. So they run only until they have cost as much as a factorization would. Their
estimate then gives a σ below the spectrum, and shift-and-invert takes over.
"""

from numpy.linalg import LinAlgError

from ... import inputs
from ...primitives.factor.sparse_lu import estimate_factorization_cost
from ...primitives.operators.pencil import Pencil
from ...primitives.operators.shifting import factor_below_spectrum, factor_below_zero
from ...primitives.operators.wrapping import is_operator
from .context import SolveContext
from .direct import solve_directly
from .factorization import Factorization
from .shift_invert import solve_near_shift
from .transformation import Solution

_MAX_FACTOR_ENTRIES = 2e8  # For a factorization that the user has not requested.
_CHEAP_FACTORIZATION_STEPS = 150  # One that costs fewer products is worth trying first.


def solve_smallest(
    factorization_type: type[Factorization], pencil: Pencil, k: int, context: SolveContext
) -> Solution:
    """The k smallest pairs."""
    can_multiply = pencil.mass is None or pencil.mass.is_definite
    break_even_steps = _estimate_break_even_steps(pencil, k) if can_multiply else 0
    if break_even_steps is None or context.max_iter <= break_even_steps:
        return solve_directly(factorization_type, pencil, k, "smallest", context)

    solution, estimate, error = None, 0.0, pencil.min_row_scale
    is_cheap = break_even_steps < _CHEAP_FACTORIZATION_STEPS + k
    if is_cheap and (shifted := factor_below_zero(pencil)):
        trial_steps = 100 + 20 * k  # This is enough unless the values begin far above 0.
        with context.limit_steps(trial_steps):
            solution = solve_near_shift(factorization_type, pencil, k, shifted, context)
        estimate = solution.pairs[0].value.real
        error = abs(estimate) / trial_steps**2
    elif can_multiply:
        with context.limit_steps(break_even_steps):
            solution = solve_directly(factorization_type, pencil, k, "smallest", context)
        estimate = solution.pairs[0].value.real
        error = max(pair.check.residual for pair in solution.pairs)

    if _needs_attempt(solution, context) and (
        shifted := factor_below_spectrum(pencil, estimate, error)
    ):
        solution = solve_near_shift(factorization_type, pencil, k, shifted, context)
    if _needs_attempt(solution, context) and can_multiply:  # Products round less than LU does.
        solution = solve_directly(factorization_type, pencil, k, "smallest", context)
    if solution is None:
        raise LinAlgError(
            "b is singular, and a is not positive definite on its null space, so no shift lies "
            "below the spectrum; pass sigma"
        )
    return solution


def _needs_attempt(solution: Solution | None, context: SolveContext) -> bool:
    return solution is None or bool(solution.error_message and context.remaining_steps > 0)


def _estimate_break_even_steps(pencil: Pencil, k: int) -> int | None:
    """The products that cost as much as a factorization, or None if one is not worth trying."""
    A, has_b = pencil.A, pencil.B is not None
    if is_operator(A.source):
        return None
    if not has_b and (not inputs.is_sparse(A.source) or pencil.n <= 2 * k + 40):
        return None
    if not has_b and pencil.is_badly_scaled:  # Products round each row at its own scale.
        return None
    step_work = A.work * (20 if has_b else 1) + 40 * pencil.n
    work, entry_count = estimate_factorization_cost(
        pencil.build_shifted(-1.0) if has_b else pencil.a
    )
    return 40 + k + int(work / (4 * step_work)) if entry_count < _MAX_FACTOR_ENTRIES else None
