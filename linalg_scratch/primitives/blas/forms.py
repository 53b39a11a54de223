"""The ways in which a user's matrix can be stored. A kernel is compiled for each that it meets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
lazy from scipy.sparse import sparray

from ..simd.lanes import Array


class Rows(NamedTuple):
    """The matrix in a C-ordered array."""

    array: Array


class Columns(NamedTuple):
    """The transpose of a C-ordered array."""

    array: Array


class Triangle(NamedTuple):
    """A symmetric matrix in a C-ordered array, of which little more than half is read."""

    array: Array


class SparseRows(NamedTuple):
    """The three arrays of a CSR matrix, with unsigned indices."""

    starts: Array
    indices: Array
    entries: Array


class SparseColumns(NamedTuple):
    """The transpose of `SparseRows`."""

    starts: Array
    indices: Array
    entries: Array


class Inverse(NamedTuple):
    """(L·U)⁻¹, between two permutations: row i went to `rows[i]`, column j to `columns[j]`."""

    lower: SparseColumns
    upper: SparseColumns
    pivots: Array
    rows: Array
    columns: Array


class Chain(NamedTuple):
    """The product of three square forms, of which `first` is applied first."""

    first: Form
    middle: Form
    last: Form


class Centered(NamedTuple):
    """(X − 1·meanᵀ)·diag(weights), for a form of an X with a row for each sample."""

    data: Form
    mean: Array
    weights: Array
    samples: int


class CenteredTranspose(NamedTuple):
    """The transpose of `Centered`, for a form of Xᵀ."""

    data: Form
    mean: Array
    weights: Array
    samples: int


class Callback(NamedTuple):
    """A Python `function(x, y)` that writes the product. Its callers cannot be compiled."""

    function: Callable[[Array, Array], None]


type Form = (
    Rows
    | Columns
    | Triangle
    | SparseRows
    | SparseColumns
    | Inverse
    | Chain
    | Centered
    | CenteredTranspose
    | Callback
)


class Operator(NamedTuple):
    """What an iteration multiplies by: the threads, and a form divided by `scale_factor`."""

    team: Array
    form: Form
    scale_factor: float


def read_only(array: Array, dtype: DTypeLike | None = None) -> Array:
    """A read-only view, so that writable and read-only input share one build of each kernel."""
    view = np.ascontiguousarray(array).view(dtype or array.dtype)
    view.flags.writeable = False
    return view


def get_compressed_arrays(a: sparray, entries: Array) -> tuple[Array, Array, Array]:
    """Read-only views of a CSR or CSC matrix's offsets and indices, and of these entries."""
    offsets, indices = (read_only(x, f"u{x.itemsize}") for x in (a.indptr, a.indices))
    return offsets, indices, read_only(entries)


def compressed_forms(a: sparray, entries: Array) -> tuple[Form, Form]:
    """The forms of a CSR or CSC matrix with these entries, and of its transpose."""
    arrays = get_compressed_arrays(a, entries)
    forms = SparseRows(*arrays), SparseColumns(*arrays)
    return forms if a.format == "csr" else forms[::-1]
