"""Making sure that converged Ritz values are the requested ones, and that none is missing.

A start vector has one direction in each eigenspace, so a round finds a repeated value only once.
It can also converge at one end of the spectrum while a larger magnitude is hidden at the other.

Both are ruled out by a polynomial. The next basis vector is p(A) times the round's start, for a p
whose roots are the Ritz values. That vector has norm 1, so the start's component along an
eigenvector with value λ is at most 1/|p(λ)|. Once that is too small to be true of a random start,
there is no eigenvalue at λ. The points λ that matter are the *probe points*.
"""

import math

import numpy as np

from ...primitives.operators.residual import ROUNDING_MARGIN
from ...primitives.simd.lanes import Array
from .factorization import Factorization, RitzPairs

FAILURE_PROBABILITY = 1e-5
"""The chance that a random start has so small a component along an eigenvector."""


def is_round_complete(
    factorization: Factorization, ritz_pairs: RitzPairs, has_all_distinct: bool
) -> bool:
    """Whether no eigenvalue is hidden at a probe point, once the requested ones converge."""
    points = _select_probe_points(factorization, ritz_pairs, has_all_distinct)
    if not len(points):
        return True
    required_growth = math.log(math.sqrt(factorization.basis.n) / FAILURE_PROBABILITY)
    is_unproven = factorization.compute_log_growth(points, ritz_pairs.values) < required_growth
    return all(_is_shielded(factorization, ritz_pairs, point) for point in points[is_unproven])


def select_possible_copies(
    factorization: Factorization, rounding_error: float, has_all_distinct: bool
) -> Array:
    """The locked values of which another copy would change the result."""
    selection = factorization.selection
    best = selection.select_best(factorization.locked_values)
    if not has_all_distinct or factorization.reorthogonalization == "full":
        return best
    # A copy of the last value, or of one that ties with it, would not be among the best k.
    winning_score = selection.compute_winning_scores(best[-1:], ROUNDING_MARGIN * rounding_error)
    return best[selection.compute_scores(best) > winning_score]


def _select_probe_points(
    factorization: Factorization, ritz_pairs: RitzPairs, has_all_distinct: bool
) -> Array:
    if ritz_pairs.requested_count > 0:  # The next round looks for copies of these.
        return _select_boundary_points(factorization, ritz_pairs)
    copies = select_possible_copies(factorization, ritz_pairs.rounding_error, has_all_distinct)
    if has_all_distinct:
        return copies
    return np.concatenate([copies, _select_boundary_points(factorization, ritz_pairs)])


def _select_boundary_points(factorization: Factorization, ritz_pairs: RitzPairs) -> Array:
    """The points that score as well as the last requested value, where p may be small."""
    selection, rounding_error = factorization.selection, ritz_pairs.rounding_error
    requested, others = np.split(ritz_pairs.values, [ritz_pairs.requested_count])
    last = selection.select_best(np.concatenate([factorization.locked_values, requested]))[-1]
    if factorization.is_hermitian:
        has_other_end = (
            selection.which == "magnitude" and abs(last) > ROUNDING_MARGIN * rounding_error
        )
        return np.array([-last] if has_other_end else [])
    # In the complex plane they form a circle or a line, on which p is least near its own roots.
    if factorization.operator.work_type.kind != "c":
        others = others[others.imag >= 0]
    if selection.which == "magnitude":
        points = abs(last) * np.exp(1j * np.angle(others))
    else:
        points = last.real + 1j * others.imag
    root_distances = abs(points - others)
    requested_distances = abs(points[:, None] - requested).min(axis=1, initial=np.inf)
    # A point next to a requested value is left to the search for copies.
    return points[(requested_distances > root_distances / 4) & (root_distances > rounding_error)]


def _is_shielded(factorization: Factorization, ritz_pairs: RitzPairs, point: complex) -> bool:
    """Whether the unrequested Ritz value next to the point has converged.

    Ritz values converge from the outside in, so an eigenvalue at the point would have come first.
    """
    values = ritz_pairs.values[ritz_pairs.requested_count :]
    is_converged = ritz_pairs.is_converged[ritz_pairs.requested_count :]
    if not factorization.is_hermitian:
        is_converged = is_converged[np.argsort(abs(values - point), kind="stable")]
    elif factorization.selection.which == "magnitude":
        is_converged = is_converged[values * np.sign(point) > 0]
    return bool(is_converged[:1].any())
