"""One array from a file that may hold several: NumPy's .npz and MATLAB's .mat."""

import io
import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.io.matlab import loadmat, varmats_from_mat, whosmat

from ...inputs import Array
from .columns import choose_member
from .decompression import require_within_limit

type Matrix = Array | sparse.sparray

_SPARSE_NPZ_KEYS = {"format", "shape", "data"}


def read_npz(content: bytes, variable: str | None) -> Matrix:
    """The named array, the only one, or SciPy's sparse matrix."""
    arrays = np.load(io.BytesIO(content))
    if _SPARSE_NPZ_KEYS.issubset(arrays):
        return sparse.load_npz(io.BytesIO(content))
    return arrays[choose_member([*arrays], variable, "--variable")]


def read_mat(content: bytes, variable: str | None) -> Matrix:
    """The named or only numeric array. A stack gets its pages on the first axis, as in NumPy."""
    if content.startswith(b"MATLAB 7.3"):
        raise ValueError("it is in MATLAB's format 7.3; save it with -v7")
    matrices: dict[str, Matrix] = {}
    size = 0
    for name, file in varmats_from_mat(io.BytesIO(content)):
        if not name:  # This is the workspace of MATLAB's objects.
            continue
        try:
            ((_, shape, matlab_class),) = whosmat(file)
        except TypeError:  # An object, such as a `string`, has no shape.
            continue
        size += 0 if matlab_class == "sparse" else 8 * math.prod(shape)
        require_within_limit(size)
        matrices |= _find_matrices(name, loadmat(file, spmatrix=False)[name])
    matrix = matrices[choose_member([*matrices], variable, "--variable")]
    return np.moveaxis(matrix, (0, 1), (-2, -1)) if matrix.ndim > 2 else matrix


def _find_matrices(name: str, value: Matrix) -> Iterator[tuple[str, Matrix]]:
    """The numeric arrays in a variable, under names such as `Problem.A` and `runs(2).x`."""
    if value.dtype.names:
        for index, element in enumerate(value.ravel("F"), 1):
            prefix = name if value.size == 1 else f"{name}({index})"
            for field in value.dtype.names:
                if hasattr(element[field], "dtype"):
                    yield from _find_matrices(f"{prefix}.{field}", element[field])
    elif value.dtype.kind in "biufc" and value.shape != (1, 1):
        yield name, value
