"""Deciding when to deflate dominant pairs, to protect small eigenvalues from their rounding.

A round computes every Ritz value with an error of ε times the largest one. Where that is too much
for a requested value, the largest pairs are locked, whether they were requested or not. The next
round is orthogonal to them, and so has smaller errors.
"""

from typing import NamedTuple

import numpy as np

from ...primitives.operators.residual import ROUNDING_MARGIN
from ...primitives.simd.lanes import EPS, Array
from .basis import MAX_EXTRA_ENTRIES
from .factorization import Factorization, RitzPairs

_ROUNDINGS_PER_VALUE = 50  # A value's error is up to this many times ε times the largest.
_MAX_UNSAFE_RATIO = 0.01  # Whatever tol is, deflation is not worth a gain below 100.
_GROUP_RATIO = 16  # Values within this factor of the largest are deflated together.
_WIDE_GAP_RATIO = 1000


class Dominance(NamedTuple):
    """Whether the round must end in a deflation, and which Ritz pairs are ready for it, if any."""

    is_needed: bool
    indices: Array


_NO_DOMINANCE = Dominance(False, np.zeros(0, np.intp))


def find_dominant_pairs(factorization: Factorization, ritz_pairs: RitzPairs) -> Dominance:
    """The largest Ritz pairs, if their rounding keeps a requested value from its tolerance."""
    selection, basis = factorization.selection, factorization.basis
    magnitudes = abs(ritz_pairs.values)
    largest = magnitudes.max()
    unsafe_ratio = min(_ROUNDINGS_PER_VALUE * EPS / (selection.tol or EPS), _MAX_UNSAFE_RATIO)
    is_unsafe = magnitudes < unsafe_ratio * largest
    if not is_unsafe[: ritz_pairs.requested_count].any():
        return _NO_DOMINANCE
    is_storage_full = (basis.locked_count - selection.count) * basis.n >= MAX_EXTRA_ENTRIES
    if is_storage_full or largest <= ROUNDING_MARGIN * factorization.noise:
        return _NO_DOMINANCE

    is_dominant = magnitudes >= largest / _GROUP_RATIO
    is_requested = np.arange(len(magnitudes)) < ritz_pairs.requested_count
    is_retry = factorization.reorthogonalization == "full"
    ascending = np.sort(magnitudes if is_retry else magnitudes[~is_requested])
    has_wide_gap = (ascending[:-1] < ascending[1:] / _WIDE_GAP_RATIO).any()
    has_wide_gap &= (is_dominant | is_unsafe)[is_requested].all()

    # Across a wide gap, an unrequested vector need not converge. It only has to be free of the
    # small eigenvectors, which a modest residual shows.
    is_optional = has_wide_gap & ~is_requested
    is_separated = is_optional & (ritz_pairs.residuals < magnitudes / _WIDE_GAP_RATIO)
    is_ready = is_dominant & (ritz_pairs.is_converged | is_separated)
    if is_ready.any() and is_ready[is_dominant & ~is_optional].all():
        return Dominance(True, np.flatnonzero(is_ready))
    return Dominance(bool(has_wide_gap), _NO_DOMINANCE.indices)
