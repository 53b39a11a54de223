"""The only file that calls other libraries' solvers.

They are for comparison; no solver imports it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy import faiss
lazy import igraph
lazy from aoclda import factorization
lazy from scipy import linalg
lazy from scipy.sparse import linalg as sparse_linalg
lazy from sklearn.decomposition import PCA, IncrementalPCA
lazy from sklearn.utils.extmath import randomized_svd

from ..inputs import Array


def numpy_solver(name: str) -> Callable[..., Any]:
    """The function of this name in `numpy.linalg`."""
    return getattr(np.linalg, name)


def numpy_eigenpairs(a: Any) -> tuple[Array, Array]:
    """NumPy's eigenvalues, descending, and its first eigenvector with our sign."""
    values, vectors = np.linalg.eigh(a)
    first = vectors[:, -1]
    return values[::-1], first * np.sign(first[np.abs(first).argmax()])


def true_values(a: Array, kind: str) -> Array:
    """LAPACK's values of a matrix of any scale, for a solver of this kind, such as "eigh"."""
    scale = 2.0 ** np.floor(np.log2(np.abs(a).max(initial=0.0) or 1.0), dtype=float)
    name = "svdvals" if "svd" in kind else "eigvals" if kind in ("eig", "eigvals") else "eigvalsh"
    a = a.astype(np.result_type(a, np.float64)) / scale
    if name == "eigvalsh" and ((a != 0) & (abs(a) < 1e-140)).any():
        return np.asarray(numpy_solver("eigh")(a)[0] * scale)  # eigvalsh would square them.
    return np.asarray(numpy_solver(name)(a) * scale)


def generalized_eigh(a: Array, b: Array) -> Any:
    """LAPACK's solver of A·x = λ·B·x."""
    return linalg.eigh(a, b)


def lapack_schur(a: Array) -> Any:
    """LAPACK's real Schur form."""
    return linalg.schur(a)


def lapack_hessenberg(a: Array) -> Any:
    """LAPACK's Q and H."""
    return linalg.hessenberg(a, calc_q=True)[::-1]


def gesvd(a: Array) -> Any:
    """LAPACK's Golub-Kahan SVD."""
    return linalg.svd(a, full_matrices=False, lapack_driver="gesvd", check_finite=False)


def gejsv(a: Array) -> tuple[Array, Array, Array]:
    """LAPACK's one-sided Jacobi SVD."""
    values, u, v, scales, _, _ = linalg.lapack.dgejsv(a)
    return u, values * (scales[0] / scales[1]), v.T


def compute_accurate_singular_values(a: Array) -> Array:
    """The singular values of a graded real matrix to high relative accuracy, by LAPACK's gejsv."""
    tall = a if len(a) >= a.shape[1] else a.T
    # The options select full pivoting, no vectors, the whole range, and no perturbation.
    values, _, _, scales, _, _ = linalg.lapack.dgejsv(tall, joba=2, jobu=3, jobv=3, jobr=0, jobp=0)
    return values * (scales[0] / scales[1])


def compute_definite_eigenvalues(a: Array) -> Array:
    """The same for the ascending eigenvalues of a positive definite matrix, from its factor."""
    return compute_accurate_singular_values(linalg.cholesky(a))[::-1] ** 2


def solve_pencils_by_cholesky(a: Array, b: Array) -> tuple[Array, Array]:
    """A stack of pencils with NumPy's stacked functions, since SciPy's `eigh` loops in Python."""
    inverse_root = np.linalg.inv(np.linalg.cholesky(b))
    values, vectors = np.linalg.eigh(inverse_root @ a @ inverse_root.mT)
    return values, inverse_root.mT @ vectors


def arpack(name: str, a: Any, k: int, tol: float, **options: Any) -> Any:
    """ARPACK's Lanczos ("eigsh") or Arnoldi ("eigs"), from a fixed start."""
    start = np.random.default_rng(0).standard_normal(a.shape[0])
    return getattr(sparse_linalg, name)(a, k, tol=tol, v0=start, **options)


def svds(a: Any, k: int, tol: float, vectors: bool = True) -> Any:
    """ARPACK's truncated SVD. SciPy squares the tolerance that it is given."""
    start = np.random.default_rng(0).standard_normal(min(a.shape))
    return sparse_linalg.svds(a, k, tol=tol**0.5, v0=start, return_singular_vectors=vectors)


def power_loop(a: Array, tol: float = 1e-10) -> tuple[Array, Array]:
    """The textbook loop in NumPy, with our stopping rule."""
    v = np.random.default_rng(0).standard_normal(len(a))
    v /= np.linalg.norm(v)
    for _ in range(100_000):
        w = a @ v
        value = v @ w
        if np.linalg.norm(w - value * v) <= tol * abs(value):
            break
        v = w / np.linalg.norm(w)
    return np.array([value]), v[:, None]


def subspace_loop(a: Array, k: int, tol: float = 1e-10) -> tuple[Array, Array]:
    """The same for subspace iteration on a symmetric matrix."""
    q = np.linalg.qr(np.random.default_rng(0).standard_normal((len(a), k))).Q
    for _ in range(10_000):
        z = a @ q
        values, y = np.linalg.eigh(q.T @ z)
        if (np.linalg.norm(z @ y - q @ y * values, axis=0) <= tol * abs(values)).all():
            break
        q = np.linalg.qr(z).Q
    return values, q @ y


def qr_loop(a: Array) -> tuple[Array, Array]:
    """The same for the unshifted QR iteration on a symmetric matrix."""
    z, floor = np.eye(len(a)), 1e-15 * np.linalg.norm(a)
    for _ in range(10_000):
        q, r = np.linalg.qr(a)
        a, z = r @ q, z @ q
        if abs(np.tril(a, -1)).max() <= floor:
            break
    return a.diagonal(), z


def sklearn_randomized_svd(a: Any, k: int) -> Any:
    """scikit-learn's, with our defaults."""
    return randomized_svd(a, k, n_oversamples=10, n_iter=2, random_state=0)


def pagerank_loop(links: Any, damping: float = 0.85, tol: float = 1e-9) -> Array:
    """The textbook loop in SciPy, with our stopping rule."""
    n, outgoing, incoming = links.shape[0], links.sum(axis=1), links.T
    share = np.divide(damping, outgoing, out=np.zeros(n), where=outgoing > 0)
    ranks = np.full(n, 1 / n)
    for _ in range(100_000):
        previous, ranks = ranks, incoming @ (ranks * share)
        ranks += (1 - ranks.sum()) / n
        if np.abs(ranks - previous).sum() * damping / (1 - damping) <= tol:
            break
    return ranks


def igraph_pagerank(links: Any) -> Callable[[], Any]:
    """igraph's PageRank of an unweighted graph that is already built."""
    graph = igraph.Graph(links.shape[0], np.column_stack(links.nonzero()), directed=True)
    return lambda: graph.pagerank()


def sklearn_pca(k: int | None, incremental: bool = False) -> Any:
    """scikit-learn's default PCA, or its `IncrementalPCA`."""
    return IncrementalPCA(k) if incremental else PCA(k, random_state=0)


def aoclda_pca(k: int) -> Callable[[Array], Any]:
    """A function that fits the PCA of AMD's data analytics library."""
    return lambda table: factorization.PCA(n_components=k).fit(table)


def faiss_pca(rows: Array, k: int) -> Array:
    """The components from FAISS's `PCAMatrix`, trained on every row."""
    model = faiss.PCAMatrix(rows.shape[1], k)
    model.max_points_per_d = len(rows)
    model.train(rows)
    return np.asarray(faiss.vector_to_array(model.A).reshape(k, -1))
