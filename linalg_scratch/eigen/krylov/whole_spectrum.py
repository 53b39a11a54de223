"""All n eigenpairs of a matrix that is known by its products, for `arnoldi` with k = n.

The basis would then span the whole space, and H would be the matrix itself in that basis. The
standard basis serves as well, and leaves the matrix's structure for `eig` to use.
"""

import numpy as np

from ... import inputs
from ...primitives.blas.vectors import allocate_vectors, distance
from ...primitives.operators.pencil import Pencil
from ...primitives.operators.residual import ResidualCheck
from ..general.dense import eig
from ..iterative.rayleigh_ritz import Eigenpair, compute_scores


def solve_whole_spectrum(pencil: Pencil, which: str, sigma: complex | None) -> list[Eigenpair]:
    """`eig`'s pairs, ordered by `which` or by their distance from σ."""
    A, n, pairs = pencil.A, pencil.n, []
    inputs.require_memory(80 * n * n, A.shape, "lower k")
    identity = allocate_vectors(n, n, A.work_type)
    np.fill_diagonal(identity, 1.0)
    values, vectors = eig(A.multiply_rows(identity)[:, :n].T)
    scores = compute_scores(which, values, 0.0) if sigma is None else -abs(values - sigma)
    for i in np.argsort(-scores, kind="stable"):
        x = A.pad_vector(vectors[:, i])
        residual = distance(A.multiply(x), values[i], x)
        pairs.append(Eigenpair(x, ResidualCheck(values[i], residual, 0.0, 0.0, True)))
    return pairs
