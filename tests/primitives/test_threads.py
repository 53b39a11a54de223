import os
import sys
import time

import numpy as np
import pytest
import scipy.sparse

import linalg_scratch as ls
from linalg_scratch import thresholds
from linalg_scratch.primitives.runtime import cores, target, threads
from linalg_scratch.study.reference import pagerank_loop

from ..support import (
    assert_eigh,
    assert_pairs,
    assert_svd,
    assert_triplets,
    assert_values,
    run_python,
    symmetric,
    wanted,
)

HOSTS = {
    "at exit": "solve(); atexit.register(solve)",
    "first at exit": "print(True); atexit.register(solve)",
    "after main": "solve(); Thread(target=lambda: (main_thread().join(), solve())).start()",
    "no threads": "Thread.start = refuse; solve(); solve()",
}


@pytest.mark.parametrize("host", HOSTS)
def test_threaded_work_needs_no_threads(host):
    output = run_python(f"""
        import atexit
        from threading import Thread, main_thread
        import numpy as np, linalg_scratch as ls

        def refuse(thread):
            raise RuntimeError("can't start new thread")

        def solve():
            tables = (np.random.default_rng(0).normal(size=(n, n)) for n in (300, 1500))
            print(all(np.allclose(ls.eigvalsh(a, "L"), np.linalg.eigvalsh(a)) for a in tables))

        {HOSTS[host]}
    """)
    assert output.split() == ["True", "True"]


@pytest.fixture(params=[3, 7])
def parts(request, monkeypatch):
    """Work is cut as for this many cores. The leader does the parts that no helper claims."""
    threads._pool()
    monkeypatch.setattr(cores, "process_limit", lambda: request.param)
    monkeypatch.setattr(cores, "_blas_libraries", list)
    assert threads.threads_for(1e9) == request.param


def test_dense_solvers_in_parts(parts, rng, monkeypatch):
    a, b = symmetric(rng, 731), rng.normal(size=(613, 550))
    for result in (ls.eigh(a), ls.qr_eigh(a)):
        assert_eigh(a, result)
    assert_values(a, ls.eigvalsh(a), "eigh")
    for x in (b, rng.normal(size=(20_011, 37)), rng.normal(size=(29, 30_001))):
        assert_svd(x, ls.svd(x, False))
        assert_values(x, ls.svdvals(x), "svd")
    assert_svd(b, ls.golub_kahan_svd(b))
    assert_eigh(a[:171, :171], ls.jacobi_eigh(a[:171, :171]))
    assert_svd(b[:, :131], ls.svd(b[:, :131], False, method="jacobi"))
    for x in (b, b.T, rng.normal(size=(1500, 290))):
        for mode in ("reduced", "complete"):
            for ours, numpys in zip(ls.qr(x, mode), np.linalg.qr(x, mode), strict=True):
                np.testing.assert_allclose(ours, numpys, atol=1e-11)
        assert_svd(x, ls.svd(x, False))
    monkeypatch.setattr(thresholds, "TWO_STAGES_FROM", 0)
    assert_values(a, ls.eigvalsh(a), "eigh")
    for stack in (symmetric(rng, 30_001, 3), symmetric(rng, 101, 20)):
        np.testing.assert_allclose(ls.eigh(stack)[0], np.linalg.eigvalsh(stack), atol=1e-13)
        np.testing.assert_allclose(ls.svd(stack).S, np.linalg.svdvals(stack), atol=1e-13)


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, scipy.sparse.csr_array, scipy.sparse.csc_array]
)
def test_products_in_parts(parts, form, rng):
    x = rng.random((1203, 1203)) * (rng.random((1203, 1203)) < 0.2)
    a = x + x.T
    assert_pairs(a, ls.lanczos(form(a), 5), wanted(np.linalg.eigvalsh(a), "magnitude", 5))
    assert_triplets(x, ls.truncated_svd(form(x), 5), 5)
    for links in (x, np.sign(x) * (np.arange(1203) % 3 > 0)):
        np.testing.assert_allclose(ls.pagerank(form(links)), pagerank_loop(links), rtol=1e-7)


def test_pca_in_parts(parts, rng):
    for x in (rng.normal(size=(60_001, 53)), rng.normal(size=(211, 3001))):
        model, expected = ls.PCA(5).fit(x), np.linalg.svdvals(x - x.mean(axis=0))[:5]
        np.testing.assert_allclose(model.singular_values_, expected, rtol=1e-10)
        np.testing.assert_allclose(np.linalg.norm(model.transform(x), axis=0), expected, rtol=1e-10)


@pytest.mark.parametrize("parts", [3], indirect=True)
def test_reductions_of_a_matrix_beyond_the_cache(parts, rng):
    tall = rng.normal(size=(14_000, 203)) + 1j * rng.normal(size=(14_000, 203))
    for a in (tall, np.concatenate([tall.real, tall.imag])):
        assert a.nbytes > 1.3 * target.BYTES_IN_CACHE
        u, b, vh = ls.bidiagonalize(a)
        np.testing.assert_allclose(u @ b @ vh, a, atol=1e-12)
    a = rng.normal(size=(2101, 2101)) + 1j * rng.normal(size=(2101, 2101))
    a += a.conj().T
    assert a.nbytes > 2 * target.BYTES_IN_CACHE
    (q, t), x = ls.tridiagonalize(a), rng.normal(size=2101)
    np.testing.assert_allclose(a @ (q @ x), q @ (t @ x), atol=1e-10)


def test_a_helper_sleeps_while_the_leader_is_busy_elsewhere():
    threads.run(1e8, lambda team: None)
    before = time.process_time()
    threads.run(1e8, lambda team: time.sleep(1.0))
    assert time.process_time() - before < 0.5


@pytest.mark.skipif(sys.platform != "linux" or cores.thread_limit() < 2, reason="needs two cores")
def test_helpers_avoid_the_leaders_core_and_the_leader_is_left_alone():
    allowed = os.sched_getaffinity(0)
    for _ in range(2):
        threads.run(1e7, lambda team: time.sleep(0.05))
    assert os.sched_getaffinity(0) == allowed and threads._helpers
    assert all(os.sched_getaffinity(helper.native_id) < allowed for helper in threads._helpers)
