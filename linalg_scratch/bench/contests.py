"""The benchmark's inputs, the calls that compete on each, and how their answers are checked."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

import linalg_scratch as ls

from ..inputs import Array
from ..study import gallery, reference
from ..study.accuracy import LIMIT
from ..study.grading.answers import as_factors, judge

TOL = 1e-10
Errors = tuple[float, float]


class Contest(NamedTuple):
    """Our call and the peers' on one input. `errors` gives an answer's residual and orthogonality,
    in units in which a correct answer stays under `accuracy.LIMIT`. If the entries determine
    every value to high relative accuracy, `relative_error` gives an answer's largest such error.
    """

    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]]
    errors: Callable[[Any], Errors]
    relative_error: Callable[[Any], float] | None = None


def random(*shape: int, dtype: Any = float) -> Array:
    """Normal entries, the same for each shape."""
    return np.random.default_rng(shape).standard_normal(shape, dtype)


def dense_input(kind: str, n: int, spectrum: str = "random", count: int = 0) -> Array:
    """A square matrix for a solver of this kind, or a stack of `count` of them."""
    kind = kind.replace("eigvalsh", "eigh")
    if spectrum == "clustered":  # Three tight clusters.
        values = 1 + np.arange(n) % 3 + 1e-10 * random(n)
        if kind == "eigh":
            return gallery.with_eigenvalues(values)
        return gallery.with_singular_values(values, n, n)
    a = random(count, n, n) if count else random(n, n)
    if spectrum == "complex":
        a = a + 1j * random(2, *a.shape)[1]
    if spectrum in ("diagonal", "block-diagonal"):
        block = np.arange(n) * (n if spectrum == "diagonal" else 3) // n
        a = np.where(block == block[:, None], a, 0.0)
    a = a + a.conj().swapaxes(-1, -2) if kind == "eigh" else a
    if spectrum == "Fortran order":
        return np.asfortranarray(a)
    return a.astype(np.float32) if spectrum == "float32" else a


def dense_errors(a: Array, kind: str, answer: Any) -> Errors:
    """LAPACK's ratios. That of values counts as the residual. Of a stack, a sample's worst."""
    if a.ndim == 3:
        sample = range(0, len(a), len(a) // 20 + 1)
        found = [dense_errors(a[i], kind, [factor[i] for factor in answer]) for i in sample]
        return max(x for x, _ in found), max(y for _, y in found)
    ratios = judge(a, as_factors(answer, kind), kind, compare=False)
    return max(ratios.residual, ratios.values), ratios.orthogonality


def dense(name: str, n: int, spectrum: str = "random", count: int = 0) -> Contest:
    """`eigh` or a relative, beside NumPy's."""
    a = dense_input(name, n, spectrum, count)
    peers = {"NumPy": partial(reference.numpy_solver(name), a)}
    return Contest(partial(getattr(ls, name), a), peers, partial(dense_errors, a, name))


def own(solver: Callable[[Array], Any], kind: str, n: int) -> Contest:
    """A user's solver, beside NumPy's and ours of the same kind."""
    a = dense_input(kind, n)
    numpy, ours = partial(reference.numpy_solver(kind), a), partial(getattr(ls, kind), a)
    peers = {"NumPy": numpy, "linalg_scratch": ours}
    return Contest(lambda: solver(a.copy()), peers, partial(dense_errors, a, kind))


def rectangle(name: str, m: int, n: int) -> Contest:
    """The thin `svd`, `svdvals` or `qr`."""
    a = random(m, n)
    arguments = (a, False) if name == "svd" else (a,)
    peers = {"NumPy": partial(reference.numpy_solver(name), *arguments)}
    return Contest(partial(getattr(ls, name), *arguments), peers, partial(dense_errors, a, name))


def one_sided_jacobi(n: int) -> Contest:
    """Beside LAPACK's Jacobi SVD."""
    a = random(n, n)
    peers = {"LAPACK gejsv": partial(reference.gejsv, a)}
    return Contest(partial(ls.svd, a, method="jacobi"), peers, partial(dense_errors, a, "svd"))


def by_name(name: str, n: int) -> Contest:
    """An algorithm by name, beside `eigh` and its nearest peer."""
    a = dense_input("eigh", n)
    peers = {"NumPy eigh": partial(reference.numpy_solver("eigh"), a)}
    if name == "golub_kahan_svd":
        peers = {"LAPACK gesvd": partial(reference.gesvd, a)} | peers

    def errors(answer: Any) -> Errors:
        return dense_errors(a, "svd" if len([*answer]) == 3 else "eigh", answer)

    return Contest(partial(getattr(ls, name), a), peers, errors)


def pair_errors(a: Any, answer: Any, tol: float = TOL) -> Errors:
    """The residual in units of the tolerance, and the drift from orthogonality in the same."""
    first, second, *third = answer
    left, values, right = (first, second, third[0].T) if third else (second, first, second)
    misses = [a @ right - left * values, a.T @ left - right * values]
    residual = max(np.sqrt((miss**2).sum(axis=0)).max() for miss in misses) / np.abs(values).max()
    return float(residual / tol), float(np.abs(right.T @ right - np.eye(len(values))).max() / tol)


def power(n: int, ratio: float) -> Contest:
    """Power iteration on a matrix with this λ₂/λ₁."""
    a = gallery.with_eigenvalues(np.append(1.0, np.linspace(-ratio / 2, ratio, n - 1)))
    peers = {
        "NumPy loop": partial(reference.power_loop, a),
        "NumPy eigh": partial(reference.numpy_solver("eigh"), a),
    }
    return Contest(partial(ls.power_iteration, a), peers, partial(pair_errors, a))


def sparse_matrix(m: int, n: int, per_row: int) -> Any:
    """About this many normal entries in each row."""
    rng, count = np.random.default_rng([m, n]), m * per_row
    ends = rng.integers(m, size=count, dtype=np.int32), rng.integers(n, size=count, dtype=np.int32)
    return csr_array((rng.standard_normal(count), ends), shape=(m, n))


def few(name: str, form: str, n: int, k: int) -> Contest:
    """A few pairs of a large matrix, beside ARPACK."""
    a = sparse_matrix(n, n, 5 if name == "lanczos" else 10) if form == "sparse" else random(n, n)
    if name == "lanczos":
        a = a + a.T
        peers = {"eigsh": partial(reference.arpack, "eigsh", a, k, TOL)}
        return Contest(partial(ls.lanczos, a, k), peers, partial(pair_errors, a))
    if name == "truncated_svd":
        peers = {"svds": partial(reference.svds, a, k, TOL)}
        return Contest(partial(ls.truncated_svd, a, k), peers, partial(pair_errors, a))
    norm = reference.svds(a, 1, 0.0, vectors=False)[0]
    peer = {"svds": lambda: reference.svds(a, 1, TOL, vectors=False)[0]}
    return Contest(partial(ls.spectral_norm, a), peer, lambda x: (abs(x / norm - 1) / TOL, 0.0))


def link_contest(links: Any) -> Contest:
    """PageRank of an unweighted graph. The error is in units of the promised total, 1e-9."""
    exact = reference.pagerank_loop(links, tol=1e-12)
    peers: dict[str, Callable[[], Any]] = {"SciPy loop": partial(reference.pagerank_loop, links)}
    if find_spec("igraph"):
        peers = {"igraph": reference.igraph_pagerank(links)} | peers
    ours = partial(ls.pagerank, links)
    return Contest(ours, peers, lambda ranks: (float(np.abs(ranks - exact).sum() / 1e-9), 0.0))


def pagerank(count: int) -> Contest:
    """A graph in which a few nodes get most of the links, and some have none going out."""
    rng, n = np.random.default_rng(count), count // 10
    nodes = rng.permutation(n).astype(np.int32)
    ends = nodes[(n * rng.random((2, count)) ** [[1.5], [3]]).astype(int)]
    return link_contest((csr_array((np.ones(count), tuple(ends)), shape=(n, n)) > 0).astype(float))


def compute_pca_errors(table: Any, model: Any) -> Errors:
    """Claimed against actual variances, and orthogonality, in units of the error allowed."""
    if not hasattr(model, "components_"):
        return 0.0, 0.0
    single = table.dtype == np.float32
    allowed = 1e-3 if single else 1e-8
    axes, claimed = np.asarray(model.components_, float), model.explained_variance_
    too_large_to_widen = single and table.shape[0] >= 20_000
    scores = table @ axes.T.astype(np.float32 if too_large_to_widen else float)
    actual = np.var(scores, axis=0, ddof=1, dtype=float)
    miss = np.abs(actual - claimed) / (claimed + 1e-12 * claimed[0])
    drift = np.abs(axes @ axes.T - np.eye(len(axes)))
    return float(miss.max() / allowed), float(drift.max() / allowed)


def _table(m: int, n: int, dtype: Any = float) -> Array:
    table = random(m, n, dtype=dtype)
    table *= np.geomspace(1, 0.1, n, dtype=dtype)
    table += 1
    return table


def fit(m: int, n: int, k: int | None, sparse: bool = False) -> Contest:
    """Fitting a PCA."""
    table = abs(sparse_matrix(m, n, 25)) if sparse else _table(m, n)
    peers = {"scikit-learn": lambda: reference.sklearn_pca(k).fit(table)}
    if m * n < 10_000 and find_spec("aoclda"):
        peers["aoclda"] = partial(reference.aoclda_pca(k or n), table)
    return Contest(lambda: ls.PCA(k).fit(table), peers, partial(compute_pca_errors, table))


def transform(m: int, n: int, k: int | None) -> Contest:
    """Projecting on fitted components."""
    table = _table(m, n)
    ours, theirs = ls.PCA(k).fit(table), reference.sklearn_pca(k).fit(table)
    spread = np.sqrt(ours.explained_variance_[:1])

    def errors(scores: Array) -> Errors:
        return float(np.abs(scores.mean(axis=0)).max() / spread[0] / 1e-8), 0.0

    peers = {"scikit-learn": partial(theirs.transform, table)}
    return Contest(partial(ours.transform, table), peers, errors)


def embeddings(m: int, n: int, k: int, batched: bool) -> Contest:
    """Fitting wide float32 rows, whole or in batches."""
    table = _table(m, n, np.float32)

    def in_batches(model: Any) -> Any:
        for batch in np.array_split(table, m // (5 * n)):
            model.partial_fit(batch)
        return model if len(model.components_) else None

    if batched:
        peers = {"IncrementalPCA": lambda: in_batches(reference.sklearn_pca(k, incremental=True))}
        return Contest(lambda: in_batches(ls.PCA(k)), peers, partial(compute_pca_errors, table))
    peers = {"X.T @ X alone": lambda: table.T @ table}
    if find_spec("faiss"):
        peers["FAISS"] = partial(reference.faiss_pca, table, k)
    return Contest(lambda: ls.PCA(k).fit(table), peers, partial(compute_pca_errors, table))


def is_correct(errors: Errors) -> bool:
    """Whether an answer with these errors counts."""
    return max(errors) < LIMIT
