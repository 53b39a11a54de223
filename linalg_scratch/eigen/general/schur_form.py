"""A small Schur form that stays in its work arrays, for the solvers that go on to use it."""

import numpy as np

from ... import thresholds
from ...primitives.boundary.copying import square_copy
from ...primitives.factor.chasing import begin_chasing
from ...primitives.runtime.jit import kernel
from ...primitives.runtime.threads import Team, run
from ...primitives.simd.lanes import Array, square_room, zeros
from ...results import ConvergenceError
from .blocks import read_values
from .eigenvectors import estimate_rounding_errors, find_eigenvectors
from .multishift import iterate_to_schur
from .pipeline import reduce_with_vectors, sweep_limit
from .reordering import move_to_top


class SchurForm:
    """Z·T·Zᴴ for a finite matrix, or for that matrix in the orthonormal `basis`."""

    def __init__(self, matrix: Array, basis: Array | None = None) -> None:
        n = self.n = len(matrix)
        self.a, self.unit = square_copy(np.ascontiguousarray(matrix))
        self.z = run(2 * n**3, reduce_with_vectors, self.a, n, True, None)
        self._values, large = np.empty(n, complex), thresholds.MANY_SHIFTS_FROM
        arguments = self.a, self.z, self._values, large, sweep_limit(n), None
        if not run(4 * n**3, iterate_to_schur, *arguments)[1]:
            raise ConvergenceError("the QR iteration did not converge")
        magnitudes = np.abs(matrix) / self.unit
        norms = (magnitudes.sum(axis=0) + magnitudes.sum(axis=1)) / 2
        self._error_bounds = estimate_rounding_errors(self.a, self.z, norms, 1.0)
        if basis is not None:
            self.z[:n, :n] = self.z[:n, :n] @ basis.T

    @property
    def values(self) -> Array:
        """T's eigenvalues from the top, as complex numbers."""
        return self._values * self.unit

    def eigenvectors(self) -> Array:
        """Their unit eigenvectors, as complex columns."""
        n, copy = self.n, zeros(square_room(self.n), self.a.dtype)
        vectors, unbalanced, copy[:] = np.empty((n, n), complex), (np.arange(n), np.ones(n)), self.a
        if n:
            form = copy, self.z, self._values, self._error_bounds.copy()
            run(n**3, find_eigenvectors, *form, *unbalanced, vectors)
        return vectors

    def move_to_top(self, rows: Array, most: int) -> tuple[Array, Array]:
        """Put these rows' values first. Return that corner of T, and its Schur vectors as rows."""
        chosen = np.zeros(self.n, np.bool_)
        chosen[rows] = True
        size = run(0, _reorder, self.a, self.z, chosen, self._values)
        if size > most:
            size = most - (self.a[most - 1, most] != 0)
        return self.a[:size, :size].T * self.unit, self.z[:size, : self.n].copy()


@kernel
def _reorder(team: Team, a: Array, z: Array, chosen: Array, values: Array) -> int:
    H = begin_chasing(team, a, len(chosen), z)
    size = move_to_top(H, chosen)
    read_values(H.h, 0, H.n, values)
    return size
