"""Products of a user's matrix with a block of columns, in the matrix's own precision."""

import numpy as np

from ... import inputs
from ..simd.lanes import Array
from .linear_map import LinearMap, Matrix
from .wrapping import is_operator


class BlockOperator:
    """A matrix whose products are left to BLAS or SciPy, or are made by an operator's matvec.

    Attributes:
        dtype: The type of the blocks.
    """

    def __init__(self, A: LinearMap) -> None:
        self._A, self.dtype = A, A.dtype
        self._entries: Matrix | None = None
        if isinstance(A.source, np.ndarray):
            if A.source.dtype != A.dtype:
                inputs.require_memory(A.dtype.itemsize * A.source.size, A.shape)
            self._entries = np.asarray(A.source, A.dtype, "F" if A.source.flags.fnc else "C")
        elif not is_operator(A.source):
            self._entries = A.source

    def multiply(self, x: Array) -> Array:
        """A·X."""
        if self._entries is None:
            return self._multiply_by_vectors(self._A, x)
        return self._multiply_entries(self._entries, x)

    def multiply_adjoint(self, x: Array) -> Array:
        """Aᴴ·X."""
        if self._entries is None:
            return self._multiply_by_vectors(self._A.adjoint, x)
        return self._multiply_entries(self._entries.T, x.conj()).conj()

    def _multiply_entries(self, a: Matrix, x: Array) -> Array:
        with np.errstate(all="ignore"):
            y = np.asarray(a @ x, self.dtype)
        return y if self._A.scale_factor == 1 else y / self._A.scale_factor

    def _multiply_by_vectors(self, A: LinearMap, x: Array) -> Array:
        y = np.empty((A.shape[0], x.shape[1]), self.dtype)
        for j, column in enumerate(x.T):
            y[:, j] = A.multiply(A.pad_vector(column))[: len(y)]
        return y
