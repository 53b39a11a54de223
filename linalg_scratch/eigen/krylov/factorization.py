"""The Krylov factorization A·V = V·T + β·v·eᵀ, which each recurrence fills in its own way.

V has orthonormal columns, T = VᴴAV is small, and the *next vector* v is orthogonal to V. An
eigenpair (θ, y) of T gives the Ritz pair (θ, V·y), whose residual has the norm |β·y[last]|.
Converged pairs are *locked*: they leave V, and all later vectors are orthogonal to them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ...primitives.blas.vectors import divide, dot, norm
from ...primitives.boundary.recording import record_ritz
from ...primitives.factor.gram_schmidt import (
    PASSES_AFTER_LOSS,
    Basis,
    draw_start_vector,
    orthogonalize,
)
from ...primitives.operators.linear_map import LinearMap
from ...primitives.operators.residual import ROUNDING_MARGIN, sample_rounding_errors
from ...primitives.runtime.threads import ALONE, pieces
from ...primitives.simd.lanes import EPS, Array
from ...trace import STEPS_LEFT, require_room
from .basis import KrylovBasis
from .context import SolveContext
from .selection import Selection

type Reorthogonalization = Literal["none", "partial", "full"]
type NoiseMeasure = Callable[[LinearMap, Array, Array, Array], float]

_CHECK_WORK = 1.5e6  # The cost of the Ritz pairs of a basis of 40 vectors is twice this.
_MIN_STEPS_PER_CHECK = 2
_MAX_RELATIVE_RESIDUAL = 1e-3


class RitzPairs(NamedTuple):
    """The Ritz pairs of a factorization, from the best to the worst.

    Attributes:
        values: The Ritz values.
        indices: Where each is in the solution of the projected problem.
        residuals: The norm of each pair's residual.
        is_converged: Whether that is within the pair's tolerance, or within `rounding_error`.
        requested_count: How many are among the best k, when the locked pairs count too.
        rounding_error: The error that rounding causes in every value.
    """

    values: Array
    indices: Array
    residuals: Array
    is_converged: Array
    requested_count: int
    rounding_error: float


class Subspace(NamedTuple):
    """An invariant subspace of T.

    Attributes:
        values: Its eigenvalues.
        matrix: T within it.
        coefficients: Its orthonormal basis, as rows.
        last_components: Those that β multiplies, to give the residuals.
        other_values: The eigenvalues of T outside it.
    """

    values: Array
    matrix: Array
    coefficients: Array
    last_components: Array
    other_values: Array


def measure_product_noise(A: LinearMap, v: Array, u: Array, locked_vectors: Array) -> float:
    """The rounding error of A·v outside the locked vectors, or that of uᴴAv if it is larger."""
    noise = EPS * A.min_row_norm * norm(abs(u) * (A.row_norms == 0))  # A zero row rounds nothing.
    for error in sample_rounding_errors(A, v):
        value_error = dot(abs(error), abs(u)).real
        noise = max(noise, value_error, orthogonalize(ALONE, locked_vectors, error, 0.0))
    return noise


class Factorization(ABC):
    """A factorization of the `operator`, with the pairs that it has locked.

    Attributes:
        projected_matrix: Tᵀ, with β in the column after it.
        size: The number of columns of V.
        capacity: The size at which the basis must restart.
        has_deflated: Whether dominant pairs are locked, whose products magnify any overlap.
        max_magnitude: The largest |θ| so far, which estimates ‖A‖.
        noise: The rounding error of a product, outside the locked vectors.
        is_inverse: Whether the operator is the inverse of a shifted matrix.
        max_condition: As in `SearchResult`. Only Arnoldi's method raises it.
    """

    projected_matrix: Array
    is_hermitian = True
    max_spare_count = 20

    def __init__(
        self,
        operator: LinearMap,
        selection: Selection,
        context: SolveContext,
        reorthogonalization: Reorthogonalization,
        measure_noise: NoiseMeasure = measure_product_noise,
    ) -> None:
        self.operator, self.selection, self.context = operator, selection, context
        self.reorthogonalization, self.measure_noise = reorthogonalization, measure_noise
        self.basis = KrylovBasis(operator, selection.count, self.max_spare_count)
        self.locked_values, self.has_deflated = np.zeros(0), False
        self.size = self.capacity = 0
        self.is_inverse = False
        self.max_magnitude = self.noise = 0.0
        self.max_condition = 1.0
        self._magnitude_ratio = 1.0  # The smallest requested |θ| over the largest |θ|.
        self._pending_passes = np.zeros(1, np.int64)

    @abstractmethod
    def run_recurrence(self, start: int, stop: int) -> None:
        """Take the steps start:stop, each of which adds a column to V and to T."""

    @abstractmethod
    def solve_projected_problem(self) -> tuple[Array, Array]:
        """T's eigenvalues, and the last component of each unit eigenvector."""

    @abstractmethod
    def extract_subspace(self, indices: Array, max_count: int) -> Subspace:
        """The invariant subspace of these eigenvalues of the last projected problem."""

    @property
    def has_reached_max_iter(self) -> bool:
        """Whether no step remains."""
        return self.context.remaining_steps <= 0

    @property
    def spans_space(self) -> bool:
        """Whether V and the locked vectors span all n dimensions, so that T is exact."""
        return self.size + self.basis.locked_count >= self.basis.n

    @property
    def beta(self) -> float:
        """β."""
        return float(self.projected_matrix[self.size - 1, self.size].real)

    def start_round(self, capacity: int | None = None) -> None:
        """Empty V, and start from the user's vector or a random one."""
        basis, start = self.basis, self.context.start_vector
        self._discarded_values: list[Array] = []
        self._log_divisor = 0.0
        basis.reserve_capacity(capacity or basis.choose_capacity())
        v = basis.vectors[0]
        draw_start_vector(ALONE, basis.locked_vectors, v, basis.n, self.operator.random_state)
        if start is not None:
            v[: basis.n], self.context.start_vector = start, None
        self.noise = self._measure_noise(v) if self.has_deflated else EPS / 16 * self.max_magnitude
        if start is None and self.is_inverse and not self.is_hermitian:
            self._multiply_start(v)
        self._reset(np.zeros((0, 0)), np.zeros(0), capacity)

    def expand_basis(self) -> None:
        """Take as many steps as are worth taking before the Ritz pairs are checked again."""
        final_size = min(self.size + self._choose_step_count(), self.capacity)
        trace_buffer = self.context.job.tape
        while (
            trace_buffer is not None and trace_buffer[STEPS_LEFT] > 0 and self.size < final_size - 1
        ):
            self.take_steps(1)  # A trace shows the Ritz values after every step.
            self._sort_ritz_pairs()
        self.take_steps(final_size - self.size)

    def take_steps(self, step_count: int) -> None:
        """Add this many columns to V."""
        start = self.size
        for first, last in pieces(step_count, self.operator.work / 4):
            self.run_recurrence(start + first, start + last)
        self.size += step_count
        self.context.step_count += step_count
        divisors = self.get_divisors(start, self.size)
        self._log_divisor += np.log(divisors).sum() if divisors.all() else -math.inf

    def compute_ritz_pairs(self) -> RitzPairs:
        """The Ritz pairs of the current basis."""
        ritz_pairs = self._sort_ritz_pairs()
        magnitudes = abs(ritz_pairs.values)
        largest = float(magnitudes.max())
        smallest_requested = magnitudes[: ritz_pairs.requested_count].min(initial=largest)
        self.max_magnitude = max(self.max_magnitude, largest)
        self._magnitude_ratio = float(smallest_requested) / (largest or 1.0)
        return ritz_pairs

    def restart_basis(self, ritz_pairs: RitzPairs, keep_count: int) -> None:
        """Replace V by its best `keep_count` Ritz vectors. The next vector stays the same."""
        kept = self.extract_subspace(ritz_pairs.indices[:keep_count], self.size - 1)
        self.basis.combine_vectors(kept.coefficients)
        self.basis.vectors[len(kept.values)] = self.basis.vectors[self.size]
        self._discarded_values.append(kept.other_values)
        self.context.restart_count += 1
        self.basis.count_restart()
        self.resume_from(kept)

    def resume_from(self, kept: Subspace) -> None:
        """Set T to that of a subspace, whose basis is now the start of V."""
        self._reset(kept.matrix, self.beta * kept.last_components)

    def enlarge(self, capacity: int) -> None:
        """Raise the capacity without a restart."""
        self.basis.reserve_capacity(capacity)
        self.projected_matrix = np.pad(self.projected_matrix, (0, capacity - self.capacity))
        self.capacity = capacity

    def lock_pairs(self, indices: Array) -> None:
        """End the round, and lock these pairs of the last projected problem."""
        if len(indices):
            locked = self.extract_subspace(indices, self.size)
            coefficients = locked.coefficients
            if self.is_inverse and self.is_hermitian:
                coefficients = _append_power_step(locked, self.beta)
            self.basis.combine_vectors(coefficients)
            self.basis.locked_count += len(locked.values)
            self.locked_values = np.concatenate([self.locked_values, locked.values])
        self.size = 0

    def deflate_pairs(self, min_magnitude: float) -> None:
        """Polish the locked vectors whose values are this large, so that later rounds avoid them.

        Two steps of power iteration remove their components along smaller eigenvectors.
        """
        vectors, self.has_deflated = self.basis.locked_vectors, True
        if self.is_hermitian:  # Schur vectors must keep their order.
            order = np.argsort(-abs(self.locked_values), kind="stable")
            self.locked_values, vectors[:] = self.locked_values[order], vectors[order]
        for i, v in enumerate(vectors):
            is_dominant = abs(self.locked_values[i]) >= min_magnitude
            for _ in range(2 if is_dominant else 1):
                image = self.apply_power_step(i) if is_dominant else v
                if length := orthogonalize(ALONE, vectors[:i], image, math.inf):
                    divide(image, length, v)

    def apply_power_step(self, index: int) -> Array:
        """The product with one locked vector."""
        return self.operator.multiply(self.basis.locked_vectors[index])

    def get_divisors(self, start: int, stop: int) -> Array:
        """The numbers by which the steps start:stop divided their new vectors."""
        return self.projected_matrix.diagonal(1)[start:stop].real

    def compute_log_growth(self, points: Array, ritz_values: Array) -> Array:
        """log |p| at these points, for the polynomial with v = p(A)·(the start of this round)."""
        roots = self.get_polynomial_roots(np.concatenate([*self._discarded_values, ritz_values]))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(abs(points[:, None] - roots)).sum(axis=1) - self._log_divisor

    def get_polynomial_roots(self, ritz_values: Array) -> Array:
        """The roots that these Ritz values give to that polynomial."""
        return ritz_values

    def get_kernel_basis(self) -> Basis:
        """The basis as the recurrences take it."""
        tolerance = {"none": math.inf, "full": 0.0}.get(self.reorthogonalization)
        if tolerance is None:
            # An overlap of δ perturbs each value by about δ times the largest.
            tolerance = min(self.selection.tol / 100, 1e-12) * min(1.0, 10 * self._magnitude_ratio)
            tolerance = 0.0 if self.has_deflated else max(tolerance, 4 * EPS)
        dominant_magnitude = self.max_magnitude if self.has_deflated else 0.0
        basis, random_state = self.basis, self.operator.random_state
        limits = tolerance, self.noise, dominant_magnitude
        return Basis(
            basis.vectors, basis.rows, basis.n, *limits, self._pending_passes, random_state
        )

    def _multiply_start(self, v: Array) -> None:
        """Multiply the start by the operator, which adds the root 0 to the round's polynomial.

        An unsymmetric inverse can stretch a random vector by far more than its largest eigenvalue,
        and the rounding error of that one step would stay in H.
        """
        image = self.operator.multiply(v)
        if length := orthogonalize(ALONE, self.basis.locked_vectors, image, math.inf):
            divide(image, length, v)
            self._discarded_values.append(np.zeros(1))
            self._log_divisor += math.log(length)

    def _measure_noise(self, v: Array) -> float:
        return self.measure_noise(self.operator, v, v, self.basis.locked_vectors)

    def _choose_step_count(self) -> int:
        """Balance the cost of the checks against that of the steps taken after convergence."""
        check_cost = _CHECK_WORK * (1 + (self.capacity / 40) ** 2) / self.operator.work
        step_count = int(math.sqrt(2 * check_cost * max(self.context.step_count, 10)))
        min_size = 2 * (self.selection.count - self.basis.locked_count)
        step_count = max(step_count, _MIN_STEPS_PER_CHECK, min_size - self.size)
        return min(step_count, self.context.remaining_steps)

    def _sort_ritz_pairs(self) -> RitzPairs:
        selection, trace_buffer = self.selection, self.context.job.tape
        require_room(trace_buffer)
        values, last_components = self.solve_projected_problem()
        indices = selection.sort_indices(values)
        values, residuals = values[indices], self.beta * abs(last_components[indices])
        magnitudes = abs(values)
        rounding_error = max(EPS * float(magnitudes.max()), 4 * self.noise, 1e-306)
        loosest = max(selection.tol, _MAX_RELATIVE_RESIDUAL) * magnitudes
        tolerances = np.minimum(selection.compute_tolerances(values), loosest)
        is_converged = residuals <= np.maximum(tolerances, rounding_error)
        requested_count = self._count_requested(values, ROUNDING_MARGIN * rounding_error)
        if trace_buffer is not None:
            shown = min(requested_count, len(values))
            end = shown or 1
            record_ritz(trace_buffer, values[:end], residuals[:end], shown, self.context.step_count)
        return RitzPairs(values, indices, residuals, is_converged, requested_count, rounding_error)

    def _count_requested(self, values: Array, error: float) -> int:
        """A Ritz value displaces a locked one only if it is better by more than their errors."""
        selection, locked_count = self.selection, self.basis.locked_count
        if not locked_count:
            return selection.count
        locked_scores = selection.compute_winning_scores(self.locked_values, error)
        scores = np.concatenate([locked_scores, selection.compute_scores(values)])
        best = np.argsort(-scores, kind="stable")[: selection.count]
        return selection.count - int(np.count_nonzero(best < locked_count))

    def _reset(self, matrix: Array, residuals: Array, capacity: int | None = None) -> None:
        """Make T this matrix, whose vectors have these residuals along the next vector."""
        size = self.size = len(matrix)
        self.capacity = capacity or self.basis.choose_capacity()
        self.basis.reserve_capacity(self.capacity)
        dtype = np.float64 if self.is_hermitian else self.operator.work_type
        self.projected_matrix = np.zeros((self.capacity + 1, self.capacity + 1), dtype)
        self.projected_matrix[:size, :size] = matrix.T
        self.projected_matrix[:size, size] = residuals
        self._pending_passes[0] = 0 if self.reorthogonalization == "none" else PASSES_AFTER_LOSS
        self.basis.redraw_sketch(size + 1)


def _append_power_step(subspace: Subspace, beta: float) -> Array:
    """The coefficients of A·x / θ = x + (residual / θ)·v for each Ritz pair (θ, x).

    That is a step of inverse iteration without a solve (Ericsson and Ruhe, 1980).
    """
    residuals, values = beta * subspace.last_components, subspace.values
    is_small = abs(residuals) < math.sqrt(EPS) * abs(values)  # The vectors stay orthonormal.
    weights = np.divide(residuals, values, out=np.zeros(len(values)), where=is_small)
    return np.column_stack([subspace.coefficients, weights])


def select_eigenpairs(
    values: Array, rows: Array, last_components: Array, indices: Array
) -> Subspace:
    """The subspace of some eigenvectors of a symmetric T, which are given as rows."""
    is_other = np.ones(len(values), bool)
    is_other[indices] = False
    chosen = values[indices]
    return Subspace(
        chosen, np.diag(chosen), rows[indices], last_components[indices], values[is_other]
    )
