"""The randomized SVD: find A's range with random vectors, and take the SVD within it.

Halko, Martinsson and Tropp (2011).

A times a few more than k random vectors nearly spans its first k left singular vectors. With an
orthonormal basis Q of that, A ≈ Q·B for the small B = QᴴA. Each power step, a product with Aᴴ and
one with A, multiplies the weight of direction i by σ_i². That matters when the σ's fall slowly.
"""

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..primitives.boundary.recording import record
from ..primitives.factor.cholesky_qr import orthonormalize_columns
from ..primitives.operators.blocks import BlockOperator
from ..primitives.operators.linear_map import MatrixLike
from ..primitives.operators.loading import load_linear_map
from ..primitives.simd.lanes import Array
from ..results import SVDRun
from ..trace import BASIS, SUBSPACE, VALUES
from .dense import svd, svdvals


def sketch(
    A: BlockOperator, omega: Array, power_steps: int, trace_buffer: Array | None
) -> tuple[Array, Array, Array]:
    """Q, C and V with A ≈ Q·C·Vᴴ, from the random columns Ω. Q and V are orthonormal."""
    V = omega
    for t in range(power_steps + 1):
        Q = orthonormalize_columns(A.multiply(V))
        Z = A.multiply_adjoint(Q)  # Z = Bᴴ
        V = orthonormalize_columns(Z)  # Without it, rounding would erase all but the largest.
        if trace_buffer is not None:
            record(trace_buffer, SUBSPACE, (0, t), (), {BASIS: Q, VALUES: svdvals(Z)})
    return Q, Z.conj().T @ V, V


def measure_residual(A: BlockOperator, u: Array, values: Array, v: Array) -> float:
    """The largest ‖A·v_i − σ_i·u_i‖ / σ₁. The residuals of Aᴴ are zero by construction."""
    errors = A.multiply(v)
    errors -= u * values
    errors /= values.max(initial=0) or 1
    return float(np.sqrt(np.einsum("ij,ij->j", errors.conj(), errors).real.max(initial=0)))


def randomized_svd(
    a: MatrixLike | ArrayLike,
    k: int,
    *,
    oversample: int = 10,
    power_steps: int = 2,
    seed: int = 0,
    trace: bool | int = False,
) -> SVDRun:
    """An approximation of the k largest singular triplets, at a fixed cost.

    It has no tolerance. Each value is at most the true one, and `.residual` tells how good the
    triplets are. `truncated_svd` iterates until they are accurate. The products of a float32
    or complex64 matrix are computed in that type.

    Args:
        a: A real or complex array, SciPy sparse matrix, or `LinearOperator` with an `rmatvec`.
        k: How many triplets, up to min(m, n).
        oversample: Random vectors beyond k.
        power_steps: Products with A·Aᴴ. Each multiplies the error of σ_i by about (σ_{l+1} / σ_i)⁴,
            where l = k + oversample.
        seed: Seeds the random vectors.
        trace: True records each basis with its estimates of the values; a number, that many.

    Raises:
        LinAlgError: The matrix is not finite.
    """
    job, linear_map = load_linear_map(a, "randomized_svd", square=False, seed=seed, trace=trace)
    (m, n), max_rank, job.tol = linear_map.shape, min(linear_map.shape), 0.0
    k = inputs.count("k", k, min(max_rank, 1), max_rank)
    column_count = min(k + inputs.count("oversample", oversample, 0), max_rank)
    power_steps = inputs.count("power_steps", power_steps, 0)
    inputs.require_memory(40 * column_count * (m + n), (m, n), "lower k")
    A = BlockOperator(linear_map)
    omega = np.random.default_rng(seed).standard_normal((column_count, n)).T
    omega /= 4 * (n + 1) ** 0.5  # With columns shorter than 1, a finite ‖A‖ cannot overflow.

    Q, core, V = sketch(A, omega.astype(A.dtype), power_steps, job.tape)
    core_u, values, core_vh = svd(core)
    u, vh = Q @ core_u[:, :k], core_vh[:k] @ V.conj().T
    del Q, V

    residual = measure_residual(A, u, values[:k], vh.conj().T)
    product_count = (2 * power_steps + 2) * column_count
    vh = vh.astype(linear_map.work_type, copy=False)
    return job.triplets(u, values[:k], vh, iterations=product_count, known_residual=residual)
