"""Running the restart loop in rounds, each from a new start that is orthogonal to the locked pairs.

One round is the textbook method. A further round is needed in three cases:

- Dominant pairs have been deflated, to protect small values from their rounding (`dominance.py`).
- A requested value may be repeated, and one start finds only one copy (`completeness.py`).
- The round began from the user's start, which may lack a requested eigenvector.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ...primitives.operators.residual import ROUNDING_MARGIN
from ...primitives.simd.lanes import Array
from .completeness import is_round_complete, select_possible_copies
from .dominance import find_dominant_pairs
from .factorization import Factorization, RitzPairs
from .restart import run_restart_loop

_CLOSE_GAP = 1e-8  # Relative. Across a wider gap, the mixing is below 1e-6.


class SearchResult(NamedTuple):
    """The outcome of all rounds.

    Attributes:
        is_converged: False if max_iter ended the search.
        rounding_error: The error that rounding caused in the last round's values.
        next_score: The score of that round's best value that was not requested.
        max_condition: The largest condition number of a locked value in its projected problem.
        max_magnitude: An estimate of the operator's norm.
        locked_values: The eigenvalues of the operator that were found.
    """

    is_converged: bool
    rounding_error: float
    next_score: float
    max_condition: float
    max_magnitude: float
    locked_values: Array


def search_in_rounds(factorization: Factorization) -> tuple[Array, SearchResult]:
    """Lock pairs until they include the requested ones, with every copy of a repeated value.

    Return a copy of the locked vectors, as rows, so that the rest of the basis can be freed.
    """
    has_all_distinct = False  # Whether a random start has shown that only copies can be missing.
    while True:
        is_random = factorization.context.start_vector is None
        has_converged = partial(_has_round_converged, factorization, is_random, has_all_distinct)
        factorization.start_round()
        ritz_pairs = run_restart_loop(factorization, has_converged)

        is_exhausted, is_exact = factorization.has_reached_max_iter, factorization.spans_space
        dominant = find_dominant_pairs(factorization, ritz_pairs).indices
        if len(dominant) and not is_exhausted:
            factorization.lock_pairs(ritz_pairs.indices[dominant])
            factorization.deflate_pairs(float(abs(ritz_pairs.values[dominant]).min()))
            has_all_distinct, is_finished = False, factorization.spans_space
        else:
            is_converged = not is_exhausted or (not len(dominant) and has_converged(ritz_pairs))
            factorization.lock_pairs(_select_pairs_to_lock(ritz_pairs))
            has_all_distinct = is_random
            copies = select_possible_copies(factorization, ritz_pairs.rounding_error, is_random)
            may_lack_copies = ritz_pairs.requested_count > 0 and len(copies) > 0
            is_finished = is_converged and (is_exact or (is_random and not may_lack_copies))
        if is_finished or is_exhausted:
            vectors = factorization.basis.locked_vectors.copy()
            return vectors, _summarize_search(factorization, ritz_pairs, is_finished)


def _select_pairs_to_lock(ritz_pairs: RitzPairs) -> Array:
    """The requested pairs, and converged ones whose values are distinct but very close to the last.

    Rounding in the restarts mixes such vectors, and the final Rayleigh-Ritz step separates them.
    """
    values, requested_count = ritz_pairs.values, ritz_pairs.requested_count
    is_locked = np.arange(len(values)) < requested_count
    if requested_count:
        last = values[:requested_count][-1]
        distances = abs(values - last)
        error = ROUNDING_MARGIN * ritz_pairs.rounding_error
        is_close = (error < distances) & (distances < _CLOSE_GAP * abs(last))
        is_locked |= is_close & (ritz_pairs.is_converged | (ritz_pairs.residuals < error))
    return ritz_pairs.indices[is_locked]


def _has_round_converged(
    factorization: Factorization, is_random: bool, has_all_distinct: bool, ritz_pairs: RitzPairs
) -> bool:
    dominance = find_dominant_pairs(factorization, ritz_pairs)
    if dominance.is_needed:
        return len(dominance.indices) > 0
    if factorization.spans_space:
        return True
    requested_count = ritz_pairs.requested_count
    if requested_count > factorization.size or not ritz_pairs.is_converged[:requested_count].all():
        return False
    return not is_random or is_round_complete(factorization, ritz_pairs, has_all_distinct)


def _summarize_search(
    factorization: Factorization, ritz_pairs: RitzPairs, is_converged: bool
) -> SearchResult:
    other_values = ritz_pairs.values[ritz_pairs.requested_count :]
    next_score = factorization.selection.compute_scores(other_values).max(initial=-math.inf)
    return SearchResult(
        is_converged,
        ritz_pairs.rounding_error,
        float(next_score),
        factorization.max_condition,
        factorization.max_magnitude,
        factorization.locked_values,
    )
