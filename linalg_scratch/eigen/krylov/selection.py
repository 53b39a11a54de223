"""Which eigenvalues a solver is to find, and how accurately."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...primitives.simd.lanes import Array
from ..iterative.rayleigh_ritz import compute_scores

WHICH = ("magnitude", "largest", "smallest")


@dataclass(frozen=True)
class Selection:
    """The request for the `count` eigenvalues of an operator that best match `which`.

    `compute_tolerances` maps Ritz values to the residuals that they must reach.
    """

    count: int
    which: str
    tol: float
    compute_tolerances: Callable[[Array], Array]

    def compute_scores(self, values: Array) -> Array:
        """How well each value matches the request."""
        return compute_scores(self.which, values, self.tol)

    def sort_indices(self, values: Array) -> Array:
        """The indices of the values, from the best to the worst."""
        return np.argsort(-self.compute_scores(values), kind="stable")

    def select_best(self, values: Array) -> Array:
        """The best `count` values, in order."""
        return values[self.sort_indices(values)[: self.count]]

    def compute_winning_scores(self, values: Array, error: float) -> Array:
        """The score that beats each of these values by more than its tolerance and its error."""
        return self.compute_scores(values) + self.compute_tolerances(values) + error
