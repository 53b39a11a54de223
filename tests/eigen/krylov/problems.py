"""Seeded sparse eigenproblems with known spectra, of the kinds that break Krylov solvers."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.csgraph import connected_components

import linalg_scratch as ls

ROUND_SHIFTS = (0, 0, 0, 1, -1, 2, 4, 0.5, 1.5, 0.1)


class Spectrum(NamedTuple):
    a: np.ndarray
    values: np.ndarray
    b: np.ndarray | None = None


class Problem(NamedTuple):
    family: str
    a: scipy.sparse.csr_array
    b: scipy.sparse.csr_array | None
    values: np.ndarray
    k: int
    options: dict
    is_symmetric: bool


def make_tridiagonal(lower, diagonal, upper):
    """Where lower·upper > 0, it is similar to a symmetric matrix with accurate eigenvalues."""
    a = np.diag(diagonal) + np.diag(lower, -1) + np.diag(upper, 1)
    return Spectrum(a, scipy.linalg.eigvalsh_tridiagonal(diagonal, np.sqrt(lower * upper)))


def make_undirected(rng, edges):
    adjacency = np.maximum(edges, edges.T) * (1.0 - np.eye(len(edges)))
    a = adjacency if rng.random() < 0.5 else np.diag(adjacency.sum(axis=1)) - adjacency
    return Spectrum(a, np.linalg.eigvalsh(a))


def make_directed(a):
    """The values come from the strongly connected blocks, where few are defective."""
    count, labels = connected_components(a, connection="strong")
    blocks = (a[np.ix_(labels == i, labels == i)] for i in range(count))
    values = np.concatenate([np.linalg.eigvals(block) for block in blocks])
    return Spectrum(a, values)


def make_graph(rng, n):
    return make_undirected(rng, rng.random((n, n)) < rng.choice([0.5, 1, 3]) / n)


def make_tree(rng, n):
    children = np.arange(1, n)
    parents = [0 * children, (children - 1) // 2, rng.integers(children)][rng.integers(3)]
    edges = np.zeros((n, n))
    edges[parents, children] = 1
    return make_undirected(rng, edges)


def make_grid(rng, n):
    rows = round(n**0.5)
    columns = rows + rng.integers(2)
    edges = np.kron(np.eye(rows, k=1), np.eye(columns)) + np.kron(
        np.eye(rows), np.eye(columns, k=1)
    )
    if rng.random() < 0.5:
        return make_undirected(rng, edges)
    a = 4 * np.eye(len(edges)) - edges - edges.T
    return Spectrum(a, np.linalg.eigvalsh(a))


def make_ring(rng, n):
    return make_undirected(rng, np.roll(np.eye(n), 1, axis=1))


def make_directed_ring(rng, n):
    shift, drift = np.roll(np.eye(n), 1, axis=1), rng.choice([0.1, 0.3, 1.0])
    roots = np.exp(2j * np.pi * np.arange(n) / n)
    a = 2 * np.eye(n) - (1 + drift) * shift - (1 - drift) * shift.T
    return Spectrum(a, 2 - (1 + drift) * roots - (1 - drift) / roots)


def make_directed_graph(rng, n):
    a, values, _ = make_directed(1.0 * (rng.random((n, n)) < rng.choice([2, 4, 8]) / n))
    for radius in (1e-6, 1e-4, 1e-2):  # Rounding splits a defective zero, but keeps its mean.
        is_small = abs(values) < radius
        values = np.where(is_small & (abs(values[is_small].sum()) < 1e-10), 0, values)
    return Spectrum(a, values)


def make_markov_chain(rng, n):
    weights = rng.random((n, n)) * (rng.random((n, n)) < 5 / n) + np.diag(rng.random(n))
    absorbing = rng.integers(n, size=rng.choice([0, 0, 1, 3]))
    weights[absorbing] = np.eye(n)[absorbing]
    return make_directed((weights / weights.sum(axis=1, keepdims=True)).T)


def make_metropolis_chain(rng, n):
    x = np.linspace(-1.6, 1.6, n)
    steps = np.diff(rng.choice([1, 5, 20]) * ((x**2 - 1) ** 2 + 0.05 * x))
    up, down = np.minimum(1, np.exp(-steps)) / 2, np.minimum(1, np.exp(steps)) / 2
    return make_tridiagonal(up, 1 - np.append(up, 0) - np.insert(down, 0, 0), down)


def make_convection_diffusion(rng, n):
    def make_line(count):
        drift = np.full(count - 1, rng.choice([0.5, 2, 10, 30]) / (count + 30))
        return make_tridiagonal(-1 - drift, np.full(count, 2.0), -1 + drift)

    if rng.random() < 0.5:
        return make_line(n)
    x, y = make_line(round(n**0.5)), make_line(round(n**0.5) + 1)
    a = np.kron(x.a, np.eye(len(y.a))) + np.kron(np.eye(len(x.a)), y.a)
    return Spectrum(a, np.add.outer(x.values, y.values).ravel())


def make_finite_elements(rng, n):
    a, b = ls.gallery.fe_beam(min(n // 2, 30)) if rng.random() < 0.3 else ls.gallery.fe_string(n)
    if rng.random() < 0.4:  # Lumped masses, perhaps on only some of the nodes.
        has_mass = np.arange(len(b)) % rng.choice([1, 2, 3]) == 0
        b = np.diag(b.diagonal() * has_mass)
    inverses = scipy.linalg.eigvalsh(b, a)[::-1][: np.count_nonzero(b.diagonal())]
    return Spectrum(a, 1 / inverses, b)


FAMILIES = {
    "graph": make_graph,
    "tree": make_tree,
    "grid": make_grid,
    "ring": make_ring,
    "finite elements": make_finite_elements,
    "directed ring": make_directed_ring,
    "directed graph": make_directed_graph,
    "Markov chain": make_markov_chain,
    "Metropolis chain": make_metropolis_chain,
    "convection-diffusion": make_convection_diffusion,
}


def make_problem(seed):
    rng, family = np.random.default_rng(seed), [*FAMILIES][seed % len(FAMILIES)]
    a, values, b = FAMILIES[family](rng, int(rng.choice([30, 60, 100, 200, 300])))
    request = rng.choice(["which", "round", "exact"])
    if request == "which":
        is_singular = b is not None and len(values) < len(b)
        options = {
            "which": str(rng.choice(["magnitude", "largest", "smallest"][2 * is_singular :]))
        }
    else:
        sigma = rng.choice(ROUND_SHIFTS if request == "round" else values)
        options = {"sigma": complex(sigma) if sigma.imag else float(sigma.real)}
    sparse_b = None if b is None else scipy.sparse.csr_array(b)
    k, is_symmetric = int(rng.integers(1, 9)), np.array_equal(a, a.T)
    return Problem(family, scipy.sparse.csr_array(a), sparse_b, values, k, options, is_symmetric)


def solve_problem(problem):
    if problem.is_symmetric:
        return ls.lanczos(problem.a, problem.k, b=problem.b, **problem.options).eigenvalues
    return ls.arnoldi(problem.a, problem.k, **problem.options).eigenvalues


def is_correct(problem, actual):
    """Whether each value is a true one, and they score as well as the best k do."""

    def sort_scores(values):
        if "sigma" in problem.options:
            return np.sort(abs(values - problem.options["sigma"]))
        keys = {"magnitude": -abs(values), "largest": -values.real, "smallest": values.real}
        return np.sort(keys[problem.options["which"]])

    expected, rtol = problem.values, 1e-7 if problem.is_symmetric else 3e-6
    atol = 0 if problem.b is not None else 1e-11 * abs(expected).max()
    distances = abs(actual[:, None] - expected).min(axis=1)
    score_errors = abs(sort_scores(actual) - sort_scores(expected)[: problem.k])
    are_true = (distances <= rtol * abs(actual) + atol).all()
    return bool(are_true and (score_errors <= rtol * abs(actual).max() + atol).all())
