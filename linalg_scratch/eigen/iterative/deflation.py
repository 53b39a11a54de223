"""Deflation for power iteration: removing the pairs (λ_i, u_i) that are known, to find the next.

- *Projection* removes their directions from every product, so the vectors come out orthogonal.
- *Hotelling's method* iterates on A − Σ λ_i·u_i·u_iᵀ, in which they have the eigenvalue 0. An error
  in u_i stays in that matrix, and harms a later pair in proportion to λ_i over its own λ.
- *Wielandt's method* needs no symmetry. It iterates on A − u·(row p of A) / u[p], where u[p] is u's
  largest entry, which also turns λ into 0 and keeps the other eigenvalues. The eigenvectors change,
  and back substitution recovers those of A. (Wilkinson, The Algebraic Eigenvalue Problem, ch. 9.)
"""

import math
from typing import NamedTuple

import numpy as np

from ...primitives.blas.vectors import allocate_vectors, divide, dot, norm, normalize, subtract
from ...primitives.factor.gram_schmidt import draw_start_vector, orthogonalize, remove_components
from ...primitives.operators.linear_map import LinearMap
from ...primitives.operators.residual import (
    ROUNDING_MARGIN,
    ResidualCheck,
    check_residual,
    sample_rounding_errors,
)
from ...primitives.runtime.jit import step
from ...primitives.runtime.threads import ALONE, Team
from ...primitives.simd.lanes import Array

PROJECTION, HOTELLING, WIELANDT = range(3)
METHODS = {"projection": PROJECTION, "hotelling": HOTELLING, "wielandt": WIELANDT}

_NOISE_MARGIN = ROUNDING_MARGIN / 4  # Stopping below the residual test's bound leaves it room.
_MAX_OVERLAP_PER_TOL = 100  # Vectors that overlap by more than this times tol are not distinct.
_COPY_DISTANCE_PER_TOL = 10  # Values that agree to this times tol are one repeated value.


class KnownPairs(NamedTuple):
    """The pairs to deflate, with the vectors as rows and the index of each one's largest entry."""

    method: int
    pair_count: int
    values: Array
    vectors: Array
    pivots: Array


@step
def deflate(team: Team, known: KnownPairs, v: Array, w: Array) -> None:
    """Take the known pairs (λ_i, u_i) out of the product w = A·v."""
    if known.pair_count == 0:
        return
    if known.method == PROJECTION:  # w −= Σ (u_iᵀw)·u_i
        orthogonalize(team, known.vectors, w, abs(known.values[0]))
    elif known.method == HOTELLING:  # w −= Σ λ_i·(u_iᵀv)·u_i
        remove_components(team, known.vectors, known.values, v, w)
    else:  # w −= (w[p] / u_i[p])·u_i, for each pair in turn
        for i in range(known.pair_count):
            eliminate_entry(known.vectors[i], known.pivots[i], w)


@step
def eliminate_entry(u: Array, pivot: int, w: Array) -> float:
    """Subtract the multiple of u that makes w[pivot] zero, and return the multiplier."""
    multiplier = w[pivot] / u[pivot]
    subtract(w, multiplier, u)
    w[pivot] = 0.0
    return multiplier


@step
def remove_known_directions(team: Team, known: KnownPairs, x: Array) -> None:
    """Move x into the subspace in which the deflated matrix has its remaining eigenvectors."""
    if known.method == WIELANDT:
        deflate(team, known, x, x)
    else:
        orthogonalize(team, known.vectors, x, math.inf)


class Deflation:
    """The pairs that power iteration has found, and the one that it is working on.

    Attributes:
        eigenvectors: A's eigenvectors, as rows. With Wielandt's method they differ from the
            iterates, which are eigenvectors of the deflated matrices.
    """

    def __init__(self, A: LinearMap, k: int, method: int) -> None:
        self._A, self._method, self._count, self._noise = A, method, 0, 0.0
        self._values, self._pivots = np.zeros(k), np.zeros(k, np.int64)
        self.eigenvectors = self._iterates = allocate_vectors(k, A.shape[0])
        self._recovers_vectors = method == WIELANDT and k > 1
        if self._recovers_vectors:
            self.eigenvectors = allocate_vectors(k, A.shape[0])
            self._triangle = np.zeros((k, k))  # R in A·U = U·R, for the iterates U.

    def get_known_pairs(self) -> KnownPairs:
        """The pairs so far, as the kernels take them."""
        count = self._count
        return KnownPairs(
            self._method, count, self._values[:count], self._iterates[:count], self._pivots[:count]
        )

    def draw_start(self) -> Array:
        """The next iterate: a random unit vector without the known directions."""
        A, v = self._A, self._iterates[self._count]
        excluded_count = 0 if self._recovers_vectors else self._count
        draw_start_vector(ALONE, self._iterates[:excluded_count], v, A.shape[0], A.random_state)
        if self._recovers_vectors:
            remove_known_directions(ALONE, self.get_known_pairs(), v)
            normalize(v, v)
        return v

    def add_pair(self, value: float) -> None:
        """Deflate the current iterate from now on."""
        self._values[self._count] = value
        self._pivots[self._count] = abs(self._iterates[self._count]).argmax()
        self._count += 1

    def multiply(self, v: Array) -> Array:
        """The product of the deflated matrix and v."""
        w = self._A.multiply(v)
        deflate(ALONE, self.get_known_pairs(), v, w)
        return w

    def measure_noise(self, v: Array, tol: float) -> float:
        """The residual that rounding leaves in the deflated product. The first pair needs none."""
        if not (self._count or self._recovers_vectors):
            return 0.0
        noise = 0.0
        for error in sample_rounding_errors(self._A, v):
            noise = max(noise, dot(abs(error), abs(v)).real)
            remove_known_directions(ALONE, self.get_known_pairs(), error)
            noise = max(noise, norm(error))
        largest_value = abs(self._values[0]) if self._count else norm(self._A.multiply(v))
        self._noise = min(_NOISE_MARGIN * noise, tol * largest_value)
        return self._noise

    def verify_pair(self, tol: float) -> tuple[ResidualCheck, str]:
        """Test the current pair against A itself. Also return an error message if it fails."""
        A, x, earlier = self._A, self.eigenvectors[self._count], self.eigenvectors[: self._count]
        overlaps = (abs(dot(u, x)) for u in earlier)
        is_distinct = (
            self._recovers_vectors or max(overlaps, default=0) <= _MAX_OVERLAP_PER_TOL * tol
        )
        check = None if self._recovers_vectors and A.is_hermitian else self._check_vector(x, tol)
        if check is None or (A.is_hermitian and is_distinct and not check.is_accepted):
            # A large eigenvalue magnifies even a slight overlap with its vector.
            divide(x, orthogonalize(ALONE, earlier, x, math.inf), x)
            check = self._check_vector(x, tol)
        if check.is_accepted and is_distinct:
            return check, ""
        message = "errors in the earlier pairs keep it from tol"
        if not A.is_hermitian:
            message += ", or its eigenvalue is defective; use arnoldi"
        elif self._method != PROJECTION:
            message += '; deflation="projection" does not amplify them'
        return check._replace(is_accepted=False), message

    def _check_vector(self, x: Array, tol: float) -> ResidualCheck:
        return check_residual(self._A, dot(x, self._A.multiply(x)).real, x, tol)

    def recover_eigenvector(self, value: float, tol: float) -> None:
        """Compute A's eigenvector from the current iterate, if the two differ.

        With A·U = U·R for a triangular R, an eigenvector y of R gives A's eigenvector U·y.
        """
        if not self._recovers_vectors:
            return
        j, U, R = self._count, self._iterates, self._triangle
        image = self._A.multiply(U[j])
        for i in range(j):
            R[i, j] = eliminate_entry(U[i], self._pivots[i], image)
        R[j, j] = value
        y = np.zeros(j + 1)
        y[j] = 1.0
        for i in range(j - 1, -1, -1):
            difference = value - R[i, i]
            if abs(difference) > _COPY_DISTANCE_PER_TOL * tol * abs(value) + 4 * self._noise:
                y[i] = R[i, i + 1 : j + 1] @ y[i + 1 :] / difference
        normalize(y @ U[: j + 1], self.eigenvectors[j])
