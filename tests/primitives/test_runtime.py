"""The package in other people's processes, threads, machines and folders."""

import multiprocessing
import os
import platform
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl

import linalg_scratch as ls
from linalg_scratch.primitives.runtime.threads import thread_limit

from ..support import ROOT, finish, run_python, start_python, symmetric

JACOBI = "import linalg_scratch as ls; print(ls.jacobi_eigh([[3, 1], [1, 3]]).eigenvalues)"
POSIX = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or terminals")


def test_no_other_solver_runs():
    run_python(
        """
        import sys
        import numpy.linalg, scipy.linalg, scipy.linalg.lapack, scipy.sparse.linalg, numba.np.linalg

        def blocked(*arguments, **options):
            raise AssertionError("a peer's solver was called")

        dense = numpy.linalg, numpy.linalg._umath_linalg, scipy.linalg, scipy.linalg.lapack
        for module in (*dense, scipy.sparse.linalg):
            for name, value in list(vars(module).items()):
                if callable(value) and not isinstance(value, type) and name[0] != "_":
                    setattr(module, name, blocked)
        sys.modules["sklearn"] = None
        from tests import tour
        tour.everything()
        assert "linalg_scratch.study.reference" not in sys.modules
        """,
        cwd=ROOT,
    )


def test_no_source_names_another_solver():
    sources = {path: path.read_text("utf-8") for path in Path(ls.__file__).parent.rglob("*.py")}
    words = ("np.linalg.", "scipy.linalg", "sklearn.decomposition", "eigsh import", "import eigsh")
    assert [path.name for path, text in sources.items() if any(word in text for word in words)] == [
        "reference.py"
    ]


def test_without_the_compiler():
    code = (
        "import warnings; warnings.simplefilter('error', RuntimeWarning); "
        "from tests import tour; tour.everything(); print('done')"
    )
    assert run_python(code, cwd=ROOT, NUMBA_DISABLE_JIT="1") == "done"


def test_a_processor_without_avx_and_with_every_access_checked():
    code = "from tests import tour; tour.dense(); print('done')"
    assert run_python(code, cwd=ROOT, NUMBA_CPU_NAME="generic", NUMBA_BOUNDSCHECK="1") == "done"


def test_the_bounds_check_sees_a_stray_vector_write():
    output = run_python(
        """
        import numpy as np
        from linalg_scratch.primitives.blas.vectors import divide
        rows = np.ones((2, 33))
        try:
            divide(np.ones(64), 0.5, rows[0])
        except IndexError:
            print(rows[1].max())
        """,
        NUMBA_BOUNDSCHECK="1",
    )
    assert output == "1.0"


def test_two_processes_fill_a_cold_cache_that_then_sees_an_edited_callee(copy):
    traced = JACOBI.replace("3]])", "3]], trace=True)")
    cached = (
        f"{JACOBI}; {traced}; "
        "from linalg_scratch.eigen.symmetric.jacobi import cyclic_jacobi as k; "
        "print(len(k.stats.cache_hits))"
    )
    racing = [start_python(code, copy, PYTHONPATH=None) for code in (JACOBI, traced)]
    assert [finish(process) for process in racing] == ["[2. 4.]"] * 2
    assert run_python(cached, copy, PYTHONPATH=None).splitlines() == ["[2. 4.]", "[2. 4.]", "2"]

    builds = set(copy.rglob("*.nbc"))
    with open(copy / "linalg_scratch/study/plot/canvas.py", "a") as plot:
        plot.write("# No kernel depends on this.\n")
    (copy / "linalg_scratch/eigen/symmetric/.#jacobi.py").symlink_to("an editor's lock")
    assert run_python(cached, copy, PYTHONPATH=None).splitlines()[-1] == "2"
    assert set(copy.rglob("*.nbc")) == builds

    callee = copy / "linalg_scratch/primitives/factor/rotating.py"
    callee.write_text(callee.read_text("utf-8").replace("p] + conj(t)", "p] + 3 * t"), "utf-8")
    assert run_python(JACOBI, copy, PYTHONPATH=None) == "[2. 6.]"
    assert len(list(copy.rglob("jacobi.*.nbc"))) == 1  # The two stale builds are gone.


def test_numbas_internals_are_used_in_one_file():
    sources = (Path(ls.__file__).parent / "primitives").rglob("*.py")
    assert [path.name for path in sources if "numba.core" in path.read_text("utf-8")] == [
        "internals.py"
    ]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc where a block lies")
def test_importing_leaves_the_allocator_alone():
    code = """
        import ctypes, numba, numpy as np
        PACKAGE
        mallinfo = ctypes.CDLL(None).mallinfo
        mallinfo.restype = type("", (ctypes.Structure,), {"_fields_": [("n", ctypes.c_int * 10)]})
        before = mallinfo().n[3]  # Blocks that are mapped by themselves.
        block = np.empty(12 << 20, np.uint8)
        print(mallinfo().n[3] - before)
    """
    assert run_python(code.replace("PACKAGE", "from linalg_scratch import PCA, eigh, svd")) == "1"


def test_nothing_is_writable_and_there_is_no_home(copy):
    for package in (copy / "linalg_scratch").rglob("__init__.py"):
        (package.parent / "__pycache__").touch()  # A file in the way stops even the superuser.
    nowhere = str(copy / "linalg_scratch/__init__.py/home")
    assert (
        run_python(
            JACOBI, copy, HOME=nowhere, XDG_CACHE_HOME=None, NUMBA_CACHE_DIR=None, PYTHONPATH=None
        )
        == "[2. 4.]"
    )
    assert not list(copy.rglob("*.nbc"))


@POSIX
def test_a_terminal_is_told_about_compiling(tmp_path):
    code = (
        "import pty, sys; pty.spawn([sys.executable, '-m', 'linalg_scratch', 'explain', "
        "'jacobi', '3 1; 1 3'])"
    )
    first, second = (run_python(code, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.count("Compiling") == 1 and "Compiling" not in second and "Result" in second


def test_eight_python_threads(rng):
    matrices = [symmetric(rng, n) for n in (5, 30, 200, 450)] * 4
    expected = [ls.eigh(a) for a in matrices]
    with ThreadPoolExecutor(8) as pool:
        for found, wanted in zip(pool.map(ls.eigh, matrices), expected, strict=True):
            np.testing.assert_array_equal(found.eigenvectors, wanted.eigenvectors)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", [pytest.param("fork", marks=POSIX), "spawn"])
def test_worker_processes(method, rng):
    a = symmetric(rng, 450)
    expected = ls.eigvalsh(a)
    with multiprocessing.get_context(method).Pool(2) as pool:
        for found in pool.map_async(ls.eigvalsh, [a] * 3).get(120):
            np.testing.assert_array_equal(found, expected)


def test_the_thread_limit_is_followed_and_left_alone(rng):
    a, before = (
        symmetric(rng, 450),
        (thread_limit(), threadpoolctl.threadpool_info(), dict(os.environ)),
    )
    values = ls.eigh(a).eigenvalues
    with threadpoolctl.threadpool_limits(1):
        assert thread_limit() == 1
        np.testing.assert_allclose(ls.eigh(a).eigenvalues, values, atol=1e-12)
    assert (thread_limit(), threadpoolctl.threadpool_info(), dict(os.environ)) == before
    code = (
        "import threading, numpy, linalg_scratch as ls; [ls.eigh(numpy.eye(450)) for _ in 'ab']; "
        "print(threading.active_count())"
    )
    for variable in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        assert run_python(code, **{variable: "1"}) == "1"


@POSIX
@pytest.mark.parametrize(
    "call",
    [
        "ls.svd(a)",
        "ls.jacobi_eigh(a)",
        "ls.power_iteration(a, tol=0)",
        "ls.lanczos(a, len(a) // 3)",
    ],
)
def test_ctrl_c_is_honoured_within_a_second(call):
    process = start_python(f"""
        import signal, time, numpy as np, linalg_scratch as ls
        signal.signal(signal.SIGINT, signal.default_int_handler)
        big = np.random.default_rng(0).normal(size=(4000, 4000))
        big += big.T
        for a in (big[:300, :300].copy(), big):
            print(len(a), flush=True)
            try:
                {call}
            except ls.ConvergenceError:
                pass
            except KeyboardInterrupt:
                print(time.time(), ls.svdvals([[3, 4]])[0])
    """)
    ls.svdvals([[3, 4]])
    assert [process.stdout.readline() for _ in range(2)] == ["300\n", "4000\n"]
    time.sleep(0.7)
    sent = time.time()
    process.send_signal(signal.SIGINT)
    heard, still_works = map(float, finish(process).split())
    assert heard - sent < 1 and still_works == 5


@POSIX
def test_ctrl_c_during_a_kernel_that_returns_several_arrays():
    output = run_python("""
        import signal, numpy as np
        from linalg_scratch.eigen.symmetric.tridiagonal import reduce_to_tridiagonal
        from linalg_scratch.primitives.boundary.copying import symmetric_copy
        from linalg_scratch.primitives.runtime.threads import run

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        a = np.add.outer(np.arange(1500.0), np.arange(1500.0)) ** 0.5
        work, _ = symmetric_copy(a, 0, False)
        reduce = lambda: run(0, reduce_to_tridiagonal, work, 1500, None)
        reduce()
        for call in (lambda: symmetric_copy(a, 0, False), reduce):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                while True:
                    call()
            except KeyboardInterrupt:
                print("heard")
    """)
    assert output.split() == ["heard", "heard"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.slow
@pytest.mark.parametrize("name", ["eigh", "eigvalsh", "svd", "svdvals", "eig", "eigvals", "pinv"])
def test_peak_memory_is_at_most_numpys(name):
    code = """
        import re, numpy as np, linalg_scratch as ls
        def memory(field):
            return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
        a = np.random.default_rng(0).normal(size=(2048, 2048))
        a += a.T
        for _ in range(2):
            SOLVE(a[:300, :300].copy())
        open("/proc/self/clear_refs", "w").write("5")
        before = memory("VmRSS")
        SOLVE(a)
        print(memory("VmHWM") - before)
    """
    ours, numpys = (
        int(run_python(code.replace("SOLVE", f"{owner}.{name}"))) for owner in ("ls", "np.linalg")
    )
    assert ours <= numpys


def test_a_new_build_can_call_kernels_that_come_from_the_cache():
    for dtype in ("int16", "uint8"):
        code = f"""
            import numpy as np, scipy.sparse, linalg_scratch as ls
            a = scipy.sparse.csr_array(np.ones((300, 300), "{dtype}"))
            print(ls.power_iteration(a).eigenvalues)
        """
        assert run_python(code) == "[300.]"


def test_other_numba_code_keeps_its_own_complex_product():
    code = """
        import numba, numpy as np, linalg_scratch as ls
        ls.eigvals(np.eye(2) * 1j)
        z = complex(np.inf, np.inf)
        print(numba.njit(lambda a, b: a * b)(z, 1j) == z * 1j == complex(-np.inf, np.inf))
    """
    assert run_python(code) == "True"
