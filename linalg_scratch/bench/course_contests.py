"""Contests of the unsymmetric, generalised and least-squares solvers, and the stepping stones."""

from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
lazy from scipy.sparse import diags_array, kron, kronsum, sparray

import linalg_scratch as ls

from ..primitives.simd.lanes import EPS, Array
from ..study import gallery, reference
from ..study.accuracy import schur_ratios
from .contests import TOL, Contest, Errors, dense_errors, pair_errors, random, sparse_matrix


def similarity(name: str, n: int) -> Contest:
    """`schur` or `hessenberg`, beside SciPy's."""
    a, way = random(n, n), 1 if name == "schur" else -1
    peers = {"SciPy": partial(getattr(reference, f"lapack_{name}"), a)}
    return Contest(
        partial(getattr(ls, name), a), peers, lambda x: schur_ratios(a, *[*x][::way])[:2]
    )


def generalized(n: int) -> Contest:
    """A·x = λ·B·x."""
    a, root = random(n, n) + random(n, n).T, random(n, 2 * n)
    b = root @ root.T / n

    def errors(answer: Any) -> Errors:
        values, v = answer
        residual = abs(a @ v - b @ v * values).max() / abs(values).max() / abs(b @ v).max()
        return float(residual / (n * EPS)), float(abs(v.T @ b @ v - np.eye(n)).max() / (n * EPS))

    peers = {"SciPy": partial(reference.generalized_eigh, a, b)}
    return Contest(partial(ls.eigh, a, b=b), peers, errors)


def least_squares(name: str, m: int, n: int, rank: int | None = None) -> Contest:
    """`pinv` or `lstsq`. The error is the distance from NumPy's x, in units of rounding."""
    a, b = random(m, n) if rank is None else random(m, rank) @ random(rank, n), random(m)
    x, _, found, values = reference.numpy_solver("lstsq")(a, b)
    unit = abs(x).max() * values[0] / values[found - 1] * max(m, n) * EPS

    def errors(answer: Any) -> Errors:
        return float(abs((answer @ b if name == "pinv" else answer[0]) - x).max() / unit), 0.0

    arguments = (a,) if name == "pinv" else (a, b)
    peers = {"NumPy": partial(reference.numpy_solver(name), *arguments)}
    return Contest(partial(getattr(ls, name), *arguments), peers, errors)


def _grid(side: int, wind: float) -> Any:
    """Diffusion on a rectangle, which a wind makes unsymmetric."""
    line = diags_array([-1 - wind, 2.0, -1 + wind], offsets=[-1, 0, 1], shape=(side, side))
    return kronsum(line, 1.1 * line, "csr")


def _residuals(a: sparray, answer: Iterable[Array], b: sparray | None = None) -> Errors:
    """In units of the tolerance, or of the rounding of a product where that is more."""
    values, v = answer
    allowed = TOL * abs(values) + 32 * EPS * abs(a).sum(axis=0).max()
    errors = a @ v - (v if b is None else b @ v) * values
    return float((np.sqrt((abs(errors) ** 2).sum(axis=0)) / allowed).max()), 0.0


def arnoldi(form: str, n: int, k: int) -> Contest:
    """A "Markov" chain's slowest modes, those of a "random" sparse matrix, or of "convection"."""
    a = _grid(round(n**0.5), 2 / n**0.5) if form == "convection" else sparse_matrix(n, n, 10)
    a = (abs(a) / (abs(a).sum(axis=0) + 1e-9)).tocsr() if form == "Markov" else a
    peers = {"eigs": partial(reference.arpack, "eigs", a, k, 0.0)}
    return Contest(partial(ls.arnoldi, a, k), peers, partial(_residuals, a))


def shift_invert(form: str, side: int, k: int, sigma: float) -> Contest:
    """The modes near σ of a "membrane", of one with a "mass" matrix, or of "convection"."""
    a = _grid(side, 1 / side if form == "convection" else 0.0)
    if form == "convection":
        peers = {"eigs": partial(reference.arpack, "eigs", a, k, 0.0, sigma=sigma)}
        return Contest(partial(ls.arnoldi, a, k, sigma=sigma), peers, partial(_residuals, a))
    line = diags_array([1 / 6, 4 / 6, 1 / 6], offsets=[-1, 0, 1], shape=(side, side))
    b = kron(line, line, "csr") if form == "mass" else None
    peers = {"eigsh": partial(reference.arpack, "eigsh", a, k, TOL, M=b, sigma=sigma)}
    solve = partial(ls.lanczos, a, k, b=b, sigma=sigma)
    return Contest(solve, peers, partial(_residuals, a, b=b))


def stepping_stone(name: str, n: int) -> Contest:
    """`qr_iteration` or `subspace_iteration`, beside the same loop in NumPy."""
    a = gallery.with_eigenvalues(0.8 ** np.arange(n) + (name == "subspace_iteration") * 1e-3)
    if name == "qr_iteration":
        peers = {"NumPy loop": partial(reference.qr_loop, a)}
        return Contest(partial(ls.qr_iteration, a), peers, partial(dense_errors, a, "eigh"))
    peers = {"NumPy loop": partial(reference.subspace_loop, a, 5)}
    return Contest(partial(ls.subspace_iteration, a, 5), peers, partial(pair_errors, a))


def randomized(m: int, n: int, k: int, dtype: str) -> Contest:
    """A matrix of rank k and faint noise, whose triplets two power steps find to the tolerance."""
    a = (random(m, k) @ random(k, n) + 1e-3 * random(m, n)).astype(dtype)
    peers = {"svds": partial(reference.svds, a, k, TOL)}
    if find_spec("sklearn"):
        peers = {"scikit-learn": partial(reference.sklearn_randomized_svd, a, k)}
    tol = max(TOL, 100 * float(np.finfo(dtype).eps))
    return Contest(partial(ls.randomized_svd, a, k), peers, partial(pair_errors, a, tol=tol))
