"""Benchmark inputs with the scaling, rank and spectra of applications, unlike Gaussian matrices."""

from collections.abc import Callable

import numpy as np
lazy from sklearn import datasets

from ..inputs import Array
from ..study import gallery

BUNDLED_TABLES = ("wine", "breast_cancer", "diabetes", "digits")
"""Tables that scikit-learn installs."""
_UNIT_DECADES = 7  # The columns of a generated table span this many powers of ten.
_FACTOR_COUNT = 4  # Common factors, which correlate its columns.


def load_bundled_table(name: str) -> Array:
    """One of BUNDLED_TABLES, in its original units."""
    options = {"scaled": False} if name == "diabetes" else {}
    return np.ascontiguousarray(getattr(datasets, f"load_{name}")(**options).data)


def load_bundled_covariance(name: str) -> Array:
    """The covariance matrix of one of BUNDLED_TABLES."""
    return np.cov(load_bundled_table(name), rowvar=False)


def make_table(m: int, n: int) -> Array:
    """Correlated columns with nonzero means, in units that are log-uniformly distributed."""
    rng = np.random.default_rng([m, n])
    factors = rng.normal(size=(m, _FACTOR_COUNT)) @ rng.normal(size=(_FACTOR_COUNT, n))
    table = rng.normal(size=(m, n)) + factors / 2 + rng.uniform(0, 5, n)
    return table * 10 ** rng.uniform(0, _UNIT_DECADES, n)


def make_covariance(n: int) -> Array:
    """The covariance matrix of a table in mixed units."""
    return np.cov(make_table(3 * n, n), rowvar=False)


def make_stiffness(n: int) -> Array:
    """A square net of springs that are tied to the ground, with stiffnesses over five decades."""
    rng, side = np.random.default_rng(n), round(n**0.5)
    node_stiffness = 10 ** rng.uniform(0, 5, n)
    stiffness = np.diag(node_stiffness / 100)
    for distance in (1, side):
        for i in range(n - distance):
            j = i + distance
            spring = min(node_stiffness[i], node_stiffness[j])
            stiffness[np.ix_((i, j), (i, j))] += [[spring, -spring], [-spring, spring]]
    return stiffness


def make_kernel_matrix(n: int) -> Array:
    """The Gaussian kernel of points in three dimensions. Its eigenvalues decay to rounding."""
    points = np.random.default_rng(n).normal(size=(n, 3))
    return np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 6)


def make_low_rank_covariance(n: int) -> Array:
    """The covariance matrix of fewer samples than columns, which has rank n/4."""
    return np.cov(np.random.default_rng(n).normal(size=(n // 4 + 1, n)), rowvar=False)


def make_two_group_covariance(n: int) -> Array:
    """A covariance matrix in which every other column is 1e10 times larger."""
    table = np.random.default_rng(n).normal(size=(3 * n, n)) * np.resize([1, 1e10], n)
    return np.cov(table, rowvar=False)


def make_penalty_stiffness(n: int) -> Array:
    """`make_stiffness`, with every ninth node held by a penalty of 1e30."""
    return make_stiffness(n) + np.diag(1e30 * (np.arange(n) % 9 == 0))


def make_beam_stiffness(n: int) -> Array:
    """A cantilever, whose rows for displacements and for rotations are in different units."""
    return gallery.fe_beam(n // 2)[0]


SYMMETRIC_FAMILIES: dict[str, Callable[[int], Array]] = {
    "covariance": make_covariance,
    "stiffness": make_stiffness,
    "beam": make_beam_stiffness,
    "kernel": make_kernel_matrix,
    "low rank": make_low_rank_covariance,
}
LARGE_SIZES = {"covariance": 2000, "stiffness": 1300, "beam": 900, "kernel": 1500, "low rank": 1100}
"""One large size for each family."""
GAPPED_FAMILIES: dict[str, Callable[[int], Array]] = {
    "two groups": make_two_group_covariance,
    "penalty": make_penalty_stiffness,
}
"""Matrices with a large gap between groups of rows, which take the slower method."""
