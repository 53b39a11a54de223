"""Solving A·x = λ·B·x through an operator whose outermost eigenvalues are the requested ones.

Golub and Van Loan, §8.7; Ericsson and Ruhe (1980).

With B = G·Gᴴ and y = Gᴴx, both of these have the eigenvectors y, and are Hermitian if A is:

    G⁻¹·A·G⁻ᴴ           with the eigenvalues θ = λ              (`direct.py`)
    Gᴴ·(A − σB)⁻¹·G     with the eigenvalues θ = 1 / (λ − σ)    (`shift_invert.py`)

Without a B, G = I. The Krylov method sees only the operator. Its vectors are then mapped back, and
the pairs that they span are tested against A and B themselves.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ...primitives.operators.linear_map import LinearMap
from ...primitives.operators.pencil import Pencil
from ...primitives.simd.lanes import EPS, Array
from ..iterative.rayleigh_ritz import Eigenpair, compute_rayleigh_ritz_pairs
from ..iterative.reporting import describe_rejection
from .context import SolveContext
from .factorization import Factorization, Reorthogonalization, measure_product_noise
from .rounds import SearchResult, search_in_rounds
from .selection import Selection

_ROUNDINGS_PER_STEP = 8


class Solution(NamedTuple):
    """The pairs, from the best to the worst, and why they are not acceptable if they are not.

    `scores` rank the pairs. `sigma` is the shift that was used, in the units of the pencil.
    """

    pairs: list[Eigenpair]
    scores: Array
    error_message: str
    search: SearchResult
    sigma: complex | None = None


class Transformation(ABC):
    """An operator for a pencil, with the maps between their eigenpairs.

    Attributes:
        which: The requested eigenvalues of the operator.
        sigma: The shift, if there is one.
        operator_scale: The operator of the user's own matrices is this multiple of `operator`.
        max_refinement_count: How often `refine_vectors` is worth calling.
    """

    operator: LinearMap
    which: str
    operator_scale: float
    sigma: complex | None = None
    max_refinement_count = 0

    def __init__(self, pencil: Pencil, tol: float) -> None:
        self.pencil, self.tol = pencil, tol
        # The residual of x is G times that of y, so it can be larger by G's condition number.
        self.operator_tol = tol / 2 / (1.0 if pencil.mass is None else pencil.mass.root_condition)

    @abstractmethod
    def compute_tolerances(self, operator_values: Array) -> Array:
        """The residuals of the operator that correspond to `tol` in the pencil."""

    @abstractmethod
    def to_eigenvalues(self, operator_values: Array) -> Array:
        """λ for each θ."""

    @abstractmethod
    def compute_scores(self, eigenvalues: Array) -> Array:
        """How well each λ matches the request."""

    @abstractmethod
    def estimate_error_scale(self, search: SearchResult) -> float:
        """The residual that a relative error of 1 in a step leaves, even after refinement."""

    @abstractmethod
    def recover_vectors(self, operator_vectors: Array) -> None:
        """Replace each row y by its x."""

    @abstractmethod
    def refine_vectors(
        self, vectors: Array, pairs: list[Eigenpair], k: int, max_steps: int
    ) -> None:
        """Improve the basis `vectors`, among whose first k Ritz `pairs` one has been rejected."""

    def measure_noise(
        self, operator: LinearMap, v: Array, u: Array, locked_vectors: Array
    ) -> float:
        """The rounding error of a product, outside the locked vectors."""
        return measure_product_noise(operator, v, u, locked_vectors)

    def create_factorization(
        self,
        factorization_type: type[Factorization],
        k: int,
        context: SolveContext,
        reorthogonalization: Reorthogonalization,
    ) -> Factorization:
        """An empty factorization of the operator, for k pairs."""
        user_sigma = None if self.sigma is None else self.sigma * self.pencil.scale_factor
        context.job.switch_operator(self.operator_scale, user_sigma)
        selection = Selection(k, self.which, self.tol, self.compute_tolerances)
        factorization = factorization_type(
            self.operator, selection, context, reorthogonalization, self.measure_noise
        )
        factorization.is_inverse = self.sigma is not None
        return factorization


def solve_transformed(
    factorization_type: type[Factorization],
    transformation: Transformation,
    k: int,
    context: SolveContext,
    reorthogonalization: Reorthogonalization,
    extra_count: int = 0,
) -> Solution:
    """Find k pairs of the operator, map them to the pencil, and refine them until they pass.

    The solution also holds `extra_count` further pairs, which need not pass.
    """
    pencil, tol = transformation.pencil, transformation.tol
    count = k + extra_count
    vectors, search = search_in_rounds(
        transformation.create_factorization(factorization_type, count, context, reorthogonalization)
    )
    transformation.recover_vectors(vectors)
    # The rounding errors of the steps add up as in a random walk.
    method_error = _ROUNDINGS_PER_STEP * EPS * math.sqrt(context.step_count)
    method_error *= transformation.estimate_error_scale(search)
    for remaining_count in range(transformation.max_refinement_count, -1, -1):
        pairs = compute_rayleigh_ritz_pairs(
            pencil, vectors, transformation.compute_scores, tol, method_error
        )
        checks = [pair.check for pair in pairs[:k] + _select_contenders(transformation, pairs, k)]
        if (
            all(check.is_accepted for check in checks)
            or not search.is_converged
            or not remaining_count
        ):
            break
        transformation.refine_vectors(vectors, pairs, k, context.step_count + 100)
    error_message = describe_rejection(checks, tol, context.step_count, search.is_converged)
    scores = transformation.compute_scores(np.array([pair.value for pair in pairs[:count]]))
    return Solution(pairs[:count], scores, error_message, search, transformation.sigma)


def _select_contenders(
    transformation: Transformation, pairs: list[Eigenpair], k: int
) -> list[Eigenpair]:
    """The later pairs that rounding alone may have kept out of the best k."""
    scores = transformation.compute_scores(np.array([pair.value for pair in pairs]))
    return [
        pair
        for pair, score in zip(pairs[k:], scores[k:], strict=True)
        if score + pair.check.value_error > scores[k - 1] + pairs[k - 1].check.value_error
    ]
