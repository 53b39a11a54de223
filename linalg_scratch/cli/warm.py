"""`linalg-scratch warm`."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

lazy import numpy as np
lazy from scipy.sparse import csc_array, csr_array
lazy from scipy.sparse.linalg import aslinearoperator

lazy import linalg_scratch as ls

from . import common
lazy from .. import thresholds
lazy from ..primitives.runtime.interpreter import always_compile
lazy from ..results import ConvergenceError

Call = Callable[[], Any]


def warm(json: common.Json = False) -> None:
    """Compile every solver now, so that no later call waits. It takes a few minutes."""
    always_compile()
    calls, start = [*_dense(), *_by_name(), *_iterative(), *_pca()], time.perf_counter()
    with common.progress_bars() as progress:
        for done, call in enumerate(calls):
            progress("compiling", done, len(calls))
            with suppress(ConvergenceError):  # Some are cut short, for the code that then runs.
                call()
    seconds = time.perf_counter() - start
    done_text = f"Every solver is compiled and cached. That took {seconds:.0f} s."
    print(common.as_json({"seconds": seconds}) if json else done_text)


def _table(*shape: int) -> Any:
    return np.random.default_rng(0).normal(size=shape)


def _symmetric(*shape: int) -> Any:
    a = _table(*shape, shape[-1])
    return a + a.mT


def _dense() -> Iterator[Call]:
    for kind in (float, complex):
        for shape in ((3,), (40,), (8, 3), (8, 18), (8, 40), (2, 3)):
            a = _symmetric(*shape).astype(kind)
            yield from (partial(solve, a) for solve in (ls.eigh, ls.eigvalsh, ls.svd, ls.svdvals))
        for shape in ((4000, 8), (8, 4000)):
            yield partial(ls.svd, _table(*shape).astype(kind), False)
        yield from (partial(ls.eig, _table(*shape).astype(kind)) for shape in ((3, 3), (2, 3, 3)))
        for shape in ((8, 3), (3, 8), (4000, 8), (300, 100)):
            a = _table(*shape).astype(kind)
            yield from (
                partial(ls.lstsq, a, a[:, 0]),
                partial(ls.lstsq, 0 * a, a),
                partial(ls.pinv, a),
            )
        for shape in ((3,), (8, 3), (2, 3), (2, 40)):
            pair = {"a": _symmetric(*shape).astype(kind), "b": np.eye(shape[-1])}
            yield from (partial(solve, **pair) for solve in (ls.eigh, ls.eigvalsh))
        yield partial(ls.qr_iteration, _table(3, 3).astype(kind), shift="wilkinson")
        for step in (ls.qr, ls.tridiagonalize, ls.bidiagonalize, ls.hessenberg, ls.schur):
            yield partial(step, _symmetric(3).astype(kind))
        yield partial(ls.householder, _table(3).astype(kind))
        yield partial(ls.eigvalsh, np.zeros((thresholds.TWO_STAGES_FROM,) * 2, kind))
        scales = np.repeat([1, 1e9], 30)
        gapped, band = _symmetric(60) * np.outer(scales, scales), np.diag(scales[::20] * 1.0)
        for solve in (ls.eigh, ls.eigvalsh, ls.svd, ls.svdvals):
            yield from (partial(solve, a.astype(kind)) for a in (gapped, band))
    for solve in (ls.eigh, ls.svd):
        yield partial(solve, gapped, method="jacobi")
    yield from (partial(solve, gapped) for solve in (ls.qr_eigh, ls.golub_kahan_svd))


def _by_name() -> Iterator[Call]:
    a = _symmetric(3)
    for trace in (False, True):
        for solve in (ls.jacobi_eigh, ls.qr_eigh, ls.golub_kahan_svd, ls.eigh, ls.eigvalsh):
            yield partial(solve, a, trace=trace)
        yield from (
            partial(solve, _table(3, 3), trace=trace) for solve in (ls.schur, ls.qr_iteration)
        )
        yield partial(ls.inverse_iteration, _table(3, 3), 1j, trace=trace)
        yield partial(ls.jacobi_eigh, a, pivot="classical", trace=trace)
        yield partial(ls.inverse_iteration, a, 0.5, trace=trace)


def _iterative() -> Iterator[Call]:
    a, wide = abs(_symmetric(300)), abs(_table(300, 320))
    for form in (np.array, np.asfortranarray, np.float32, csr_array, csc_array, aslinearoperator):
        for trace in (False, True):
            yield partial(ls.lanczos, form(a), 2, trace=trace)
            yield partial(ls.arnoldi, form(wide[:, :300]), 2, trace=trace)
            yield partial(ls.power_iteration, form(a), 2, max_iter=30, trace=trace)
            yield partial(ls.power_iteration, form(wide[:, :300]), trace=trace)
        yield from (partial(ls.truncated_svd, form(b), 2) for b in (wide, wide.T.copy()))
        yield partial(ls.randomized_svd, form(wide), 2)
        yield partial(ls.subspace_iteration, form(a), 3, max_iter=2)
        if form is not aslinearoperator:
            yield partial(ls.lanczos, form(a), 2, b=np.eye(300), sigma=1.0)
            yield partial(ls.pagerank, form(a))
    for trace in (False, True):
        yield partial(ls.lanczos, np.diag([1e20, 1, 2, 3]), 2, which="smallest", trace=trace)
        yield partial(ls.arnoldi, csr_array(a), 2, sigma=1.0, trace=trace)
        for b in (None, csr_array(np.eye(300))):
            yield partial(ls.lanczos, csr_array(a), 2, b=b, sigma=1.0, trace=trace)


def _pca() -> Iterator[Call]:
    table = _table(200, 6)
    for rows in (table, table.T, np.tile(table, 2)):
        for kind in (np.float64, np.float32):
            yield partial(ls.PCA().fit_transform, rows.astype(kind))
            yield partial(ls.PCA(solver="svd").fit, rows.astype(kind))
    for form in (csr_array, csc_array):
        yield from (partial(ls.PCA(2).fit, form(rows)) for rows in (table, table.T))
