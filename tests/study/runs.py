"""A traced run of every method."""

from functools import partial

import numpy as np

import linalg_scratch as ls

SYMMETRIC = {
    "jacobi": ls.jacobi_eigh,
    "classical": partial(ls.jacobi_eigh, pivot="classical"),
    "qr": ls.qr_eigh,
    "unshifted": partial(ls.qr_eigh, shift=None, max_iter=40),
    "divide_conquer": ls.eigh,
    "bisection": ls.eigvalsh,
    "power": partial(ls.power_iteration, k=2, max_iter=300),
    "hotelling": partial(ls.power_iteration, k=2, deflation="hotelling", max_iter=300),
    "rayleigh": partial(ls.inverse_iteration, shift=0.4, rayleigh=True),
    "lanczos": partial(ls.lanczos, k=2),
}
METHODS = SYMMETRIC | {
    "wielandt": partial(ls.power_iteration, k=2, deflation="wielandt", max_iter=300),
    "svd": ls.golub_kahan_svd,
    "schur": ls.schur,
    "qr_iteration": partial(ls.qr_iteration, max_iter=60),
    "wilkinson": partial(ls.qr_iteration, shift="wilkinson", max_iter=60),
    "inverse": partial(ls.inverse_iteration, shift=0.4, max_iter=60),
    "subspace": partial(ls.subspace_iteration, k=2, max_iter=60),
    "arnoldi": partial(ls.arnoldi, k=2),
    "randomized": partial(ls.randomized_svd, k=1, oversample=1),
}


def traced(method, seed, n, whole=True):
    """On small whole numbers, with their ties and zeros, or else on normal entries."""
    rng = np.random.default_rng(seed)
    shape = (n + seed % 3, n + 1) if method in ("svd", "randomized") else (n, n)
    a = rng.integers(-3, 5, shape) if whole else rng.normal(size=shape)
    try:
        return METHODS[method](a + a.T if method in SYMMETRIC else a, trace=True)
    except ls.ConvergenceError as error:
        return error.result
