"""The eigenvalues nearest to σ, by solves with A − σB.

The map θ = 1 / (λ − σ) makes those values the largest and pulls them apart, for the price of one
factorization. The solves use a *pole* slightly below σ, because σ may be an eigenvalue itself.
"""

import math

import numpy as np
lazy from scipy.sparse import csc_array

from ...primitives.blas.forms import Chain, Form, compressed_forms
from ...primitives.blas.matmul import matmul
from ...primitives.factor.gram_schmidt import orthogonalize
from ...primitives.factor.sparse_lu import SparseSolver
from ...primitives.operators.linear_map import LinearMap
from ...primitives.operators.pencil import Pencil
from ...primitives.operators.residual import sample_rounding_errors
from ...primitives.operators.shifting import (
    POLE_OFFSET,
    ShiftedFactorization,
    factor_near,
    may_displace_eigenvalue,
)
from ...primitives.operators.wrapping import wrap_function
from ...primitives.runtime.threads import ALONE
from ...primitives.simd.lanes import EPS, Array
from ..iterative.rayleigh_ritz import Eigenpair, project_pencil
from .context import SolveContext
from .factorization import Factorization, Reorthogonalization
from .rounds import SearchResult
from .transformation import Solution, Transformation, solve_transformed

_MAX_POLE_MOVES = 2
_POLE_MOVE_FRACTION = 1 / 64  # Of the distance from σ to the last requested value.
_MIN_EXTRA_COUNT = 3
_MAX_TOLERANCE = 1e6  # Relative to θ. The limit keeps a huge θ's tolerance from overflowing.


class ShiftInvertTransformation(Transformation):
    """θ = scale / (λ − pole), where the scale is 1 unless θ would leave the range of float64."""

    which = "magnitude"
    max_refinement_count = 6

    def __init__(self, pencil: Pencil, shifted: ShiftedFactorization, tol: float) -> None:
        super().__init__(pencil, tol)
        self.sigma, self._pole, self._solve = shifted
        typical_distance = max(abs(self._pole), pencil.min_row_scale)
        is_moderate = 1e-50 < typical_distance < 1e50
        self._scale = 1.0 if is_moderate else 2.0 ** math.frexp(typical_distance)[1]
        self.operator_scale = 1 / (self._scale * pencil.scale_factor)
        self.operator = self._create_operator()

    def compute_tolerances(self, operator_values: Array) -> Array:
        """A residual r of the operator becomes r / θ² in the pencil, after one power step."""
        inverse_distances = operator_values / self._scale
        requested = self.operator_tol * abs(1 + self._pole * inverse_distances)
        attainable = EPS * self.pencil.min_row_scale * abs(inverse_distances)
        return abs(operator_values) * np.minimum(np.maximum(requested, attainable), _MAX_TOLERANCE)

    def to_eigenvalues(self, operator_values: Array) -> Array:
        return self._pole + self._scale / operator_values

    def compute_scores(self, eigenvalues: Array) -> Array:
        return -abs(eigenvalues - self.sigma)

    def estimate_error_scale(self, search: SearchResult) -> float:
        """The distance from the pole to the last value. Refinement gains little at that range."""
        min_magnitude = float(abs(search.locked_values).min())
        return self._scale / min_magnitude if min_magnitude else 0.0

    def recover_vectors(self, operator_vectors: Array) -> None:
        """x = (A − pole·B)⁻¹·G·y, which is θ·G⁻ᴴ·y and needs no inverse of G. Without B, x = y."""
        mass, n = self.pencil.mass, self.pencil.n
        if mass is not None:
            for y in operator_vectors:
                x = self._solve(mass.root @ y[:n] * self._scale)
                y[:n] = x / (abs(x).max() or 1.0)

    def refine_vectors(
        self, vectors: Array, pairs: list[Eigenpair], k: int, max_steps: int
    ) -> None:
        """x −= (A − pole·B)⁻¹·residual, which removes the errors of the factorization."""
        A, B, n = self.pencil.A, self.pencil.B, self.pencil.n
        fitted_images = matmul(project_pencil(self.pencil, vectors).T, vectors)
        for x, fitted in zip(vectors, fitted_images, strict=True):
            residual = A.multiply(x) - (fitted if B is None else B.multiply(fitted))
            x[:n] -= self._solve(residual[:n])

    def measure_noise(
        self, operator: LinearMap, v: Array, u: Array, locked_vectors: Array
    ) -> float:
        """A solve's large error lies along the locked vectors. With symmetry, none remains."""
        if operator.is_hermitian:
            return 0.0
        errors = sample_rounding_errors(operator, v)
        return max(orthogonalize(ALONE, locked_vectors, error, 0.0) for error in errors)

    def _create_operator(self) -> LinearMap:
        pencil, mass, solve, scale = self.pencil, self.pencil.mass, self._solve, self._scale
        is_complex = isinstance(self._pole, complex) or pencil.work_type.kind == "c"
        if scale == 1 and not is_complex and (form := self._create_kernel_form()):
            return pencil.create_operator(form)

        def multiply_inverted(y: Array) -> Array:
            if mass is None:
                return solve(y * scale)
            return mass.root_adjoint @ solve(mass.root @ (y * scale))

        return pencil.create_operator(
            wrap_function(multiply_inverted, pencil.n, pencil.n), is_complex
        )

    def _create_kernel_form(self) -> Form | None:
        """The operator as a kernel can call it, if its factors are small and sparse."""
        mass = self.pencil.mass
        inverse = self._solve.to_kernel_form() if isinstance(self._solve, SparseSolver) else None
        if inverse is None or mass is None:
            return inverse
        sparse_root: csc_array = mass.root
        root, root_adjoint = compressed_forms(sparse_root, sparse_root.data)
        return Chain(root, inverse, root_adjoint)


def solve_near_shift(
    factorization_type: type[Factorization],
    pencil: Pencil,
    k: int,
    shifted: ShiftedFactorization,
    context: SolveContext,
) -> Solution:
    """The k pairs nearest to σ.

    If the pole is so near one eigenvalue that the errors of the solves swamp the others, it moves
    away. The search then takes extra pairs, until they are certain to include those nearest to σ.
    """
    sigma, move_count = shifted.sigma, 0
    rounding_offset = 2 * POLE_OFFSET * max(abs(sigma), pencil.min_row_scale)
    extra_count = 0 if abs(sigma - shifted.pole) <= rounding_offset else _MIN_EXTRA_COUNT
    while True:
        extra_count = min(extra_count, pencil.max_finite_count - k)
        transformation = ShiftInvertTransformation(pencil, shifted, context.job.tol)
        reorthogonalization: Reorthogonalization = "full" if move_count else "partial"
        solution = solve_transformed(
            factorization_type, transformation, k, context, reorthogonalization, extra_count
        )
        values = np.array([pair.value for pair in solution.pairs])
        radius, offset = abs(values[:k] - sigma).max(), abs(sigma - shifted.pole)
        if context.remaining_steps <= 0:
            break
        if solution.error_message and move_count < _MAX_POLE_MOVES:
            shifted = factor_near(pencil, sigma, max(_POLE_MOVE_FRACTION * radius, 8 * offset))
            move_count, extra_count = move_count + 1, max(extra_count, _MIN_EXTRA_COUNT)
            continue
        covered_radius = abs(values - shifted.pole).max() - offset + 2 * rounding_offset
        is_covered = (
            covered_radius >= (1 - 1e-6) * radius or k + extra_count == pencil.max_finite_count
        )
        if solution.error_message or not extra_count or is_covered:
            break
        extra_count *= 4
    pairs, error_message = solution.pairs[:k], solution.error_message
    if max(pair.check.residual_bound for pair in pairs) > pencil.min_row_scale / 1000:
        radius = max(radius, pencil.min_row_scale)  # Any value up to this could have passed as 0.
    if not error_message and may_displace_eigenvalue(pencil, sigma, radius):
        error_message = (
            "the largest rows are singular among themselves, and their rounding error exceeds the "
            "distance of these eigenvalues from sigma, so one may be missing"
        )
    return solution._replace(pairs=pairs, scores=solution.scores[:k], error_message=error_message)
