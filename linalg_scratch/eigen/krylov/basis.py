"""The storage of a Krylov basis, and how large it is."""

import numpy as np

from ... import inputs
from ...primitives.blas.products import combine_rows
from ...primitives.blas.vectors import allocate_vectors
from ...primitives.factor.gram_schmidt import draw_sketch
from ...primitives.operators.linear_map import LinearMap
from ...primitives.runtime.threads import run
from ...primitives.simd.lanes import Array

MAX_EXTRA_ENTRIES = 3_000_000
"""The limit on storage for an enlarged basis, and for deflated pairs that were not requested."""

_SPARE_ENTRIES = 1 << 17  # A small problem may use 1 MB more, to restart less often.
_MIN_RESTARTS_PER_DOUBLING = 20
_ENTRIES_PER_RESTART = 2000  # A larger basis must stagnate for longer before it doubles.


class KrylovBasis:
    """Orthonormal vectors as the rows of one array.

    Row 0 is the sketch of `gram_schmidt.py`. The locked vectors follow, and then the active ones.
    """

    def __init__(self, operator: LinearMap, requested_count: int, max_spare_count: int) -> None:
        self.n, self.locked_count = operator.shape[1], 0
        self.rows = np.zeros((0, 1), operator.work_type)
        self._operator, self._requested_count = operator, requested_count
        # ARPACK's default basis has max(2k + 1, 20) vectors, and its result k more.
        spare_count = min(max_spare_count, _SPARE_ENTRIES // max(self.n, 1))
        self._vector_count = max(2 * requested_count + 1, 20) + requested_count + spare_count
        self._restarts_since_doubling = 0

    @property
    def locked_vectors(self) -> Array:
        """The converged vectors of earlier rounds."""
        return self.rows[1 : 1 + self.locked_count]

    @property
    def vectors(self) -> Array:
        """The active vectors, and the unused rows after them."""
        return self.rows[1 + self.locked_count :]

    def choose_capacity(self) -> int:
        """How many active vectors fit beside the locked ones."""
        capacity = max(self._vector_count - self.locked_count, self._requested_count + 12)
        return min(capacity, self.n - self.locked_count)

    def count_restart(self) -> None:
        """Double the capacity after many restarts. A larger basis converges in fewer steps."""
        self._restarts_since_doubling += 1
        entry_count = self._vector_count * self.n
        period = max(_MIN_RESTARTS_PER_DOUBLING, entry_count // _ENTRIES_PER_RESTART)
        if self._restarts_since_doubling >= period and entry_count < MAX_EXTRA_ENTRIES:
            self._vector_count, self._restarts_since_doubling = 2 * self._vector_count, 0

    def reserve_capacity(self, capacity: int) -> None:
        """Make sure of rows for this many active vectors and the next vector."""
        row_count = 1 + self.locked_count + capacity + 1
        if len(self.rows) < row_count:
            size = self.rows.itemsize * row_count * self.n
            inputs.require_memory(size, self._operator.shape, "lower k or max_iter")
            previous, self.rows = self.rows, allocate_vectors(row_count, self.n, self.rows.dtype)
            self.rows[: len(previous)] = previous

    def combine_vectors(self, coefficients: Array) -> None:
        """Replace the first active vectors by `coefficients @ vectors`."""
        combine_rows(coefficients, self.vectors)

    def redraw_sketch(self, active_count: int) -> None:
        """Rebuild the sketch from the locked vectors and this many active ones."""
        rows = self.rows[: 1 + self.locked_count + active_count]
        run(4 * rows.size, draw_sketch, rows, self._operator.random_state)
