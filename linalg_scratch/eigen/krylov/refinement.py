"""Refining an eigenvector that a Krylov method has left with a residual of ε·‖A‖.

That is too much for an eigenvalue far below ‖A‖. As in the iterative refinement of a linear system,
the remedy is to solve for a small correction, whose own rounding errors are then negligible. The
correction t to a vector v solves (A − λI)·t = −(Av − λv) in the orthogonal complement of the known
vectors (Sleijpen and van der Vorst, 1996).
"""

import math

import numpy as np

from ...primitives.blas.vectors import dot, norm, normalize
from ...primitives.factor.gram_schmidt import orthogonalize
from ...primitives.operators.linear_map import LinearMap
from ...primitives.runtime.threads import ALONE
from ...primitives.simd.lanes import Array


def correct_eigenvector(
    A: LinearMap, known_vectors: Array, index: int, tolerance: float, max_steps: int
) -> None:
    """Correct one of the known vectors of a Hermitian A, by the conjugate residual method."""
    v = known_vectors[index]
    value = dot(v, A.multiply(v)).real
    scale = float(A.row_norms.max()) or 1.0  # Dividing by it keeps the squares below in range.

    def multiply_shifted(x: Array) -> Array:
        y = (A.multiply(x) - value * x) / scale
        orthogonalize(ALONE, known_vectors, y, math.inf)
        return y

    residual = -multiply_shifted(v)
    correction, direction, direction_image = np.zeros((3, len(v)), v.dtype)
    energy = 1.0
    for _ in range(max_steps):
        residual_image = multiply_shifted(residual)
        previous_energy, energy = energy, dot(residual, residual_image).real
        if norm(residual) * scale <= tolerance or not energy:
            break
        direction = residual + energy / previous_energy * direction
        direction_image = residual_image + energy / previous_energy * direction_image
        step_length = energy / norm(direction_image) / norm(direction_image)
        correction += step_length * direction
        residual -= step_length * direction_image
    normalize(v + correction, v)
