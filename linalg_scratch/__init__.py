"""Eigenvalue solvers, the SVD and PCA, written from scratch to be read, and fast enough to use.

Imports are lazy, so that the command's `--help` does not wait for Numba.
"""

import concurrent.futures.thread  # noqa: F401  SciPy needs it, and it cannot load once Python exits.
import sys

lazy from .applications.least_squares import cond, lstsq, matrix_rank, pinv
lazy from .applications.pagerank import pagerank
lazy from .building_blocks import bidiagonalize, givens, hessenberg, householder, qr, tridiagonalize
lazy from .eigen.general.dense import eig, eigvals
lazy from .eigen.general.explicit_qr import qr_iteration
lazy from .eigen.general.schur import schur
lazy from .eigen.iterative.inverse import inverse_iteration
lazy from .eigen.iterative.power import power_iteration
lazy from .eigen.iterative.subspace import subspace_iteration
lazy from .eigen.krylov.arnoldi import arnoldi
lazy from .eigen.krylov.lanczos import lanczos
lazy from .eigen.symmetric.dense import eigh, eigvalsh
lazy from .eigen.symmetric.jacobi import jacobi_eigh
lazy from .eigen.symmetric.qr_algorithm import qr_eigh
lazy from .pca.model import PCA, pca_from_scratch
lazy from .results import ConvergenceError, ConvergenceInfo
lazy from .singular.dense import svd, svdvals
lazy from .singular.golub_kahan import golub_kahan_svd
lazy from .singular.randomized import randomized_svd
lazy from .singular.truncated import spectral_norm, truncated_svd
lazy from .study import gallery, plot
lazy from .study.compare import compare
lazy from .study.explain import explain
lazy from .study.grading.check import check

if sys.platform == "darwin":  # Now, or a limit set around the first call would be missed.
    from . import accelerate as accelerate

__version__ = "0.1.0"
__all__ = [
    "PCA", "ConvergenceError", "ConvergenceInfo",
    "arnoldi", "bidiagonalize", "check", "compare", "cond", "eig",
    "eigh", "eigvals", "eigvalsh", "explain", "gallery", "givens", "golub_kahan_svd", "hessenberg",
    "householder", "inverse_iteration", "jacobi_eigh", "lanczos", "lstsq", "matrix_rank",
    "pagerank", "pca_from_scratch", "pinv", "plot", "power_iteration", "qr", "qr_eigh",
    "qr_iteration", "randomized_svd", "schur", "spectral_norm", "subspace_iteration", "svd",
    "svdvals", "tridiagonalize", "truncated_svd",
]  # fmt: skip


def __dir__() -> list[str]:
    return __all__
