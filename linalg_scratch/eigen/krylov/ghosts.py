"""Lanczos as first written: the three-term recurrence alone, with nothing to keep it orthogonal.

Golub and Van Loan, §10.3; Trefethen and Bau, Lecture 36.

Once a Ritz pair has converged, rounding errors along its vector grow, until the recurrence finds
the same pair again. The copy is a *ghost* (Paige, 1971).
"""

import numpy as np

from ...primitives.blas.vectors import dot, normalize
from ...primitives.operators.residual import check_residual
from ..iterative.rayleigh_ritz import Eigenpair
from .factorization import Factorization
from .transformation import Transformation

_INITIAL_CAPACITY = 64
_MAX_SINGLE_STEP_SIZE = 200  # Up to this size, a trace has the Ritz values after every step.


def run_without_reorthogonalization(
    factorization: Factorization, transformation: Transformation, stops_on_convergence: bool
) -> tuple[list[Eigenpair], bool]:
    """The best Ritz pairs when the run ends, and whether they have converged."""
    context, k, n = factorization.context, factorization.selection.count, factorization.basis.n
    is_traced = context.job.tape is not None
    factorization.start_round(min(context.max_iter, _INITIAL_CAPACITY))
    while True:
        step_count = max(factorization.size // 4, 4)
        if is_traced and factorization.size < _MAX_SINGLE_STEP_SIZE:
            step_count = 1
        elif not (is_traced or stops_on_convergence):
            step_count = context.remaining_steps
        step_count = min(step_count, context.remaining_steps)
        if factorization.size + step_count > factorization.capacity:
            factorization.enlarge(min(2 * (factorization.size + step_count), context.max_iter))
        factorization.take_steps(step_count)
        # After n steps, a β of exactly 0 means that no direction is left.
        breakdowns = np.flatnonzero(factorization.get_divisors(n - 1, factorization.size) == 0)
        if len(breakdowns):
            factorization.size = context.step_count = n + int(breakdowns[0])
        ritz_pairs = factorization.compute_ritz_pairs()
        is_converged = factorization.size >= k and bool(ritz_pairs.is_converged[:k].all())
        if (
            len(breakdowns)
            or not context.remaining_steps
            or (is_converged and stops_on_convergence)
        ):
            break

    factorization.lock_pairs(ritz_pairs.indices[:k])
    vectors = factorization.basis.locked_vectors
    transformation.recover_vectors(vectors)
    A, B, pairs = transformation.pencil.A, transformation.pencil.B, []
    for value, x in zip(transformation.to_eigenvalues(ritz_pairs.values[:k]), vectors, strict=True):
        normalize(x, x)
        if B is not None:
            x /= np.sqrt(dot(x, B.multiply(x)).real)
        check = check_residual(A, value, x, transformation.tol, B=B)
        pairs.append(Eigenpair(x, check._replace(value=value)))
    return pairs, is_converged
