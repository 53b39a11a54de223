"""Moving small matrices between a stack and the lanes of a batch, and sorting them there.

A batch is an array whose last axis runs over BATCH matrices. Seen through `as_batch`, it is one
matrix whose every entry is a vector register, and the code for one matrix solves them all.
"""

from typing import Any

from ..runtime.jit import step
from .lanes import BATCH, Array, as_batch, conj, where
from .spans import regrouped


@step
def gather(stack: Array, first: int, stop: int, batch: Array) -> None:
    """Fill a batch from `first` on. Lanes past `stop` repeat the last matrix."""
    for lane in range(BATCH):
        matrix = stack[min(first + lane, stop - 1)]
        for i in range(stack.shape[1]):
            for j in range(stack.shape[2]):
                batch[i, j, lane] = matrix[i, j]
    _regroup(as_batch(batch), True)


@step
def _regroup(matrix: Array, apart: bool) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = regrouped(matrix[i, j], apart)


@step
def scatter(batch: Array, transpose: bool, stack: Array, first: int, stop: int) -> None:
    """Move a batch's matrices, transposed or else conjugated, to the stack from `first` on."""
    _regroup(as_batch(batch), False)
    for lane in range(min(BATCH, stop - first)):
        matrix = stack[first + lane]
        for i in range(stack.shape[1]):
            for j in range(stack.shape[2]):
                entry = batch[j, i, lane] if transpose else conj(batch[i, j, lane])
                matrix[i, j] = entry + 0.0  # This turns −0 into 0.


@step
def reset_to_identity(vectors: Array) -> None:
    """Start each lane from the unit vectors."""
    for i in range(vectors.shape[0]):
        for j in range(vectors.shape[1]):
            vectors[i, j] = 1.0 if i == j else 0.0


@step
def transpose_in_place(matrix: Array, conjugate: bool) -> None:
    """Replace each lane's square matrix by its transpose, or by its conjugate transpose."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            lower, upper = matrix[i, j], matrix[j, i]
            matrix[i, j], matrix[j, i] = (
                where(conjugate, conj(upper), upper),
                where(conjugate, conj(lower), lower),
            )


@step
def sort_lanes(values: Array, descending: bool, vectors: Array, partners: Array) -> None:
    """Sort each lane's values, with the rows of two sets of vectors.

    Lanes cannot branch apart, so every comparison of an insertion sort is made.
    """
    for end in range(1, len(values)):
        for i in range(end, 0, -1):
            swap = values[i - 1] < values[i] if descending else values[i - 1] > values[i]
            x, y = values[i - 1], values[i]
            values[i - 1], values[i] = where(swap, y, x), where(swap, x, y)
            _swap_rows(vectors, i, swap)
            _swap_rows(partners, i, swap)


@step
def _swap_rows(rows: Array, i: int, swap: Any) -> None:
    for j in range(rows.shape[1]):
        x, y = rows[i - 1, j], rows[i, j]
        rows[i - 1, j], rows[i, j] = where(swap, y, x), where(swap, x, y)
