"""The outermost eigenvalues, by products with A itself, or with G⁻¹·A·G⁻ᴴ if there is a B."""

import numpy as np
from numpy.linalg import LinAlgError

from ...primitives.operators.linear_map import LinearMap
from ...primitives.operators.loading import estimate_scale
from ...primitives.operators.pencil import MassMatrix, Pencil
from ...primitives.operators.residual import ROUNDING_MARGIN
from ...primitives.operators.wrapping import wrap_function
from ...primitives.simd.lanes import Array
from ..iterative.rayleigh_ritz import Eigenpair, compute_scores
from .context import SolveContext
from .factorization import Factorization, Reorthogonalization
from .refinement import correct_eigenvector
from .rounds import SearchResult
from .transformation import Solution, Transformation, solve_transformed

_CORRECTION_MARGIN = 8  # The Rayleigh-Ritz step mixes the residuals of close values.
_MAX_CORRECTED_RATIO = 16  # Larger pairs were locked only to deflate them.
_MIN_RESOLVED_RATIO = 1000  # A value must exceed its round's rounding error by this factor.


class DirectTransformation(Transformation):
    """θ = λ."""

    def __init__(self, pencil: Pencil, which: str, tol: float) -> None:
        super().__init__(pencil, tol)
        self.which, self.max_refinement_count = which, int(pencil.A.is_hermitian)
        self.operator, self._value_scale = pencil.A, 1.0
        if pencil.mass is not None:
            self.operator = _create_reduced_operator(pencil, pencil.mass)
            self._value_scale = self.operator.scale_factor
        self.operator_scale = pencil.scale_factor * self._value_scale

    def compute_tolerances(self, operator_values: Array) -> Array:
        return self.operator_tol * abs(operator_values)

    def to_eigenvalues(self, operator_values: Array) -> Array:
        return operator_values * self._value_scale

    def compute_scores(self, eigenvalues: Array) -> Array:
        return compute_scores(self.which, eigenvalues, self.tol)

    def estimate_error_scale(self, search: SearchResult) -> float:
        return 0.0 if self.max_refinement_count else search.max_magnitude

    def recover_vectors(self, operator_vectors: Array) -> None:
        mass, n = self.pencil.mass, self.pencil.n
        if mass is not None:
            for y in operator_vectors:
                y[:n] = mass.solve_root_adjoint(y[:n])

    def refine_vectors(
        self, vectors: Array, pairs: list[Eigenpair], k: int, max_steps: int
    ) -> None:
        mass, n = self.pencil.mass, self.pencil.n
        max_magnitude = _MAX_CORRECTED_RATIO * max(abs(pair.value) for pair in pairs[:k])
        min_bound = min(pair.check.residual_bound for pair in pairs if not pair.check.is_accepted)
        pairs = sorted(pairs, key=lambda pair: -abs(pair.value))
        for y, pair in zip(vectors, pairs, strict=True):
            y[:n] = pair.vector[:n] if mass is None else mass.root_adjoint @ pair.vector[:n]
        for index, pair in enumerate(pairs):
            if abs(pair.value) <= max_magnitude:
                tolerance = max(2 * self.operator_tol * abs(pair.value), min_bound)
                tolerance /= _CORRECTION_MARGIN * self._value_scale
                correct_eigenvector(self.operator, vectors, index, tolerance, max_steps)
        self.recover_vectors(vectors)

    def is_resolved(self, pair: Eigenpair, search: SearchResult, is_retry: bool) -> bool:
        """Whether an accepted pair is certain to be a requested one.

        If the search could not tell its value from others, refinement may have led to the wrong
        one. A retry with full reorthogonalization can show that there are no others nearby.
        """
        magnitude, score = abs(pair.value), self.compute_scores(np.array(pair.value))
        rounding_error = search.rounding_error * self._value_scale
        gap = score - search.next_score * self._value_scale
        tolerance = pair.check.residual_bound + max(self.tol, 1e-10) * magnitude
        if gap < -2 * ROUNDING_MARGIN * rounding_error - tolerance:
            return False
        is_accurate = rounding_error <= max(magnitude / _MIN_RESOLVED_RATIO, tolerance)
        is_isolated = is_retry and gap > 2 * ROUNDING_MARGIN * rounding_error
        return bool(is_accurate or is_isolated or not magnitude)


def solve_directly(
    factorization_type: type[Factorization],
    pencil: Pencil,
    k: int,
    which: str,
    context: SolveContext,
) -> Solution:
    """The k pairs that match `which`. A rejected attempt repeats with full reorthogonalization."""
    transformation = DirectTransformation(pencil, which, context.job.tol)
    for is_retry in (False, True):
        reorthogonalization: Reorthogonalization = "full" if is_retry else "partial"
        solution = solve_transformed(
            factorization_type, transformation, k, context, reorthogonalization
        )
        resolved = (
            transformation.is_resolved(pair, solution.search, is_retry) for pair in solution.pairs
        )
        if not solution.error_message and not all(resolved):
            solution = solution._replace(
                error_message="the requested eigenvalues are within the rounding error of the "
                "largest one; pass sigma"
            )
        if not solution.error_message or context.remaining_steps <= 0:
            break
    return solution


def _create_reduced_operator(pencil: Pencil, mass: MassMatrix) -> LinearMap:
    if not mass.is_definite:
        raise LinAlgError(
            "b is singular, so some eigenvalues are infinite; for the finite ones, pass sigma or "
            'which="smallest"'
        )
    A, n = pencil.A, pencil.n

    def multiply_reduced(y: Array) -> Array:
        image = A.multiply(A.pad_vector(mass.solve_root_adjoint(y)))[:n]
        return mass.root_adjoint @ mass.solve(image)

    operator = pencil.create_operator(wrap_function(multiply_reduced, n, n))
    estimate_scale(operator)
    return operator
