"""A matrix that is known by its products, whether it is an array, sparse or an operator."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.linalg import LinAlgError
lazy from scipy.sparse import sparray
lazy from scipy.sparse.linalg import LinearOperator

from ... import inputs
from ..blas.forms import Callback, Chain, Columns, Form, Inverse, Operator, Rows, Triangle
from ..blas.matmul import product
from ..blas.matvec import multiply
from ..blas.vectors import allocate_vectors, create_random_state, fill_random
from ..runtime.jit import kernel
from ..runtime.threads import ALONE, LONG_WORK, WORK_PER_PART, run
from ..simd.lanes import Array

type Matrix = Array | sparray
type MatrixLike = Array | sparray | LinearOperator

_MIN_BLOCKED_WORK = 1 << 16  # Multiply-adds from which one matrix product beats several matvecs.
_ROW_NORM_SAMPLES = 4
_SAMPLE_SEED = 1 << 20

_multiply = kernel(multiply)


@dataclass
class LinearMap:
    """A matrix as the iterative solvers use it. Its vectors are zero-padded rows.

    Attributes:
        source: The array, sparse matrix or operator, or None for one of the package's own.
        dtype: The type of the user's results.
        forward: The storage form that computes A·x.
        backward: The same for Aᴴ·x.
        work: The cost of a product, in multiply-adds of a dense kernel.
        scale_factor: Products are divided by this power of two, which is 1 unless ‖A‖ is extreme.
        is_hermitian: Whether A = Aᴴ has been verified, or holds by construction.
        asymmetry_error: The error to raise if that verification failed.
        random_state: The source of the solver's random vectors.
    """

    source: MatrixLike | None
    dtype: np.dtype[np.inexact]
    shape: tuple[int, int]
    forward: Form
    backward: Form
    work: float
    scale_factor: float = 1.0
    is_hermitian: bool = False
    asymmetry_error: LinAlgError | None = None
    random_state: Array = field(default_factory=partial(create_random_state, 0))

    @property
    def work_type(self) -> np.dtype[np.inexact]:
        """The type of the vectors: float64 or complex128."""
        return inputs.COMPLEX128 if self.dtype.kind == "c" else inputs.FLOAT64

    @cached_property
    def adjoint(self) -> LinearMap:
        """Aᴴ."""
        return replace(self, shape=self.shape[::-1], forward=self.backward, backward=self.forward)

    def run[T](self, product_count: float, loop: Callable[..., T], *arguments: object) -> T:
        """Call the kernel `loop(A, *arguments)`, uncompiled if the product is in Python."""
        work = product_count * self.work
        if isinstance(self.forward, Callback):
            loop = getattr(loop, "py_func", loop)
        elif self._is_parallel or work >= LONG_WORK:
            bind = partial(Operator, form=self.forward, scale_factor=self.scale_factor)
            return run(work, loop, *arguments, bind=bind)
        return loop(Operator(ALONE, self.forward, self.scale_factor), *arguments)

    @property
    def _is_parallel(self) -> bool:
        """Whether threads can divide a product. Triangular substitution is serial."""
        return self.work >= 2 * WORK_PER_PART and not isinstance(self.forward, Inverse | Chain)

    def multiply(self, x: Array) -> Array:
        """A·x. Either may be complex."""
        if x.dtype.kind == "c" and self.dtype.kind != "c":
            return self.multiply(x.real.copy()) + 1j * self.multiply(x.imag.copy())
        y = allocate_vectors(1, self.shape[0], self.work_type)[0]
        self.run(1, _multiply, x, y)
        return y

    def multiply_rows(self, rows: Array) -> Array:
        """A·x for each row x. A large dense matrix is read once for all of them."""
        (m, n), form = self.shape, self.forward
        images = allocate_vectors(len(rows), m, np.result_type(self.work_type, rows))
        is_blocked = len(rows) > 2 and len(rows) * m * n > _MIN_BLOCKED_WORK
        is_real = rows.dtype == inputs.FLOAT64
        if isinstance(form, Rows | Columns | Triangle) and is_blocked and is_real:
            if form.array.dtype == inputs.FLOAT64:
                transpose = form.array if isinstance(form, Columns) else form.array.T
                images[:, :m] = product(rows[:, :n], transpose) / self.scale_factor
                return images
        for x, y in zip(rows, images, strict=True):
            y[:] = self.multiply(x)
        return images

    def pad_vector(self, x: Array) -> Array:
        """A zero-padded copy of x, as the products take it."""
        padded = allocate_vectors(1, self.shape[1], np.result_type(self.work_type, x))[0]
        padded[: len(x)] = x
        return padded

    def draw_sample(self, index: int) -> Array:
        """The vector of this index in a fixed random sequence. Its norm is below 1."""
        n = self.shape[1]
        x = allocate_vectors(1, n, self.work_type)[0]
        fill_random(x, n, create_random_state(_SAMPLE_SEED + 7919 * index * index))
        x /= math.sqrt(n + 1)
        return x

    @cached_property
    def row_norms(self) -> Array:
        """An estimate of each row's 2-norm, from products with random vectors."""
        magnitudes = abs(self.multiply(self.draw_sample(0)))
        for index in range(1, _ROW_NORM_SAMPLES):
            np.maximum(magnitudes, abs(self.multiply(self.draw_sample(index))), out=magnitudes)
        return magnitudes * math.sqrt(self.shape[1])

    @property
    def min_row_norm(self) -> float:
        """The smallest of those that is not zero, or 1 if all are."""
        row_norms = self.row_norms
        return float(row_norms.min(initial=row_norms.max(), where=row_norms > 0)) or 1.0
