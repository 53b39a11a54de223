"""The restart loop that Lanczos, Arnoldi and the truncated SVD share.

A Krylov basis gains one vector with each product, and its Ritz pairs improve as it grows. To bound
the memory, a full basis is replaced by its best Ritz vectors, and grows again from there. That is
the thick restart of Wu and Simon (2000), or without symmetry, Stewart's Krylov-Schur method (2001).
"""

from collections.abc import Callable

from .factorization import Factorization, RitzPairs

_KEPT_FRACTION = 0.25  # Measured: more saves few products, and makes the restarts more frequent.


def run_restart_loop(
    factorization: Factorization, has_converged: Callable[[RitzPairs], bool]
) -> RitzPairs:
    """Expand and restart the basis until its Ritz pairs converge, or max_iter is reached."""
    while True:
        factorization.expand_basis()  # A·V = V·T + β·v·eᵀ, with a few more columns in V
        ritz_pairs = factorization.compute_ritz_pairs()  # from T's eigenpairs, the best first
        if has_converged(ritz_pairs) or factorization.has_reached_max_iter:
            return ritz_pairs
        if factorization.size == factorization.capacity:
            keep_count = choose_keep_count(ritz_pairs.requested_count, factorization.capacity)
            factorization.restart_basis(ritz_pairs, keep_count)  # V = the best Ritz vectors


def choose_keep_count(requested_count: int, capacity: int) -> int:
    """How many Ritz vectors a restart keeps: the requested ones, and some of the next best.

    Those others hold the neighbouring eigenvalues, which widens the gap that sets the rate of
    convergence (Stathopoulos, Saad and Wu, 1998). The rest of the basis is freed for new vectors.
    """
    extra_count = max(1, int(_KEPT_FRACTION * (capacity - requested_count)))
    return min(requested_count + extra_count, capacity - 1)
