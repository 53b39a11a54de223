"""Whole-process times with a cold cache, and in later runs: python -m benchmarks.startup"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SETUP = """
import numpy as np, linalg_scratch as ls
a = np.random.default_rng(0).normal(size=(500, 500))
a += a.T
"""


def command(*words):
    return f"from linalg_scratch.cli.main import app; app({list(words)})"


SCRIPTS = {
    "Numba and an empty function": "import numba; numba.njit(lambda: None)()",
    "the command demo": command("demo"),
    "the command explain": command("explain", "jacobi", "4 1 2; 1 3 0; 2 0 5"),
    "the command eig": command("eig", "4 1 2; 1 3 0; 2 0 5"),
    "the command svd": command("svd", "1 2; 3 4; 5 6"),
    "the command pca": command("pca", "table.csv"),
    "a small eigh": "import linalg_scratch as ls; ls.eigh([[3, 1], [1, 3]])",
    "a small PCA": "import linalg_scratch as ls; ls.PCA().fit([[3, 1], [1, 3], [0, 0]])",
    "a small lanczos": "import linalg_scratch as ls; ls.lanczos([[3, 1], [1, 3]], 1)",
    "a large eigh": SETUP + "ls.eigh(a)",
    "a large complex svd": SETUP + "ls.svd(a[:, :100] + 1j, False)",
    "a stack of svds": SETUP + "ls.svd(a.reshape(-1, 25, 25))",
    "truncated_svd": SETUP + "ls.truncated_svd(a, 5)",
    "PCA, turning to the SVD": SETUP + "ls.PCA().fit(np.tile(a[:, :30], 2))",
    "PCA of a sparse matrix": SETUP + "import scipy.sparse as s; ls.PCA(5).fit(s.csr_array(a))",
}


def seconds(code, cache):
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    process = [sys.executable, "-c", code]
    subprocess.run(process, cwd=cache, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    for name, code in SCRIPTS.items():
        with tempfile.TemporaryDirectory() as cache:
            Path(cache, "table.csv").write_text("a,b,c\n1,2,3\n2,1,0\n4,7,1\n0,3,9\n5,5,2\n")
            cold, later = seconds(code, cache), min(seconds(code, cache) for _ in range(3))
        print(f"{name:30} cold {cold:5.2f} s   later {later:.2f} s", flush=True)
