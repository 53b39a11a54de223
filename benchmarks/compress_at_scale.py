"""Time and memory of `compress` on Linux: python -m benchmarks.compress_at_scale ROWS...

It writes 1,024-wide float32 vectors to a temporary folder, 41 GB for ten million, and deletes them.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

WIDTH, CHUNK = 1024, 50_000


def write_vectors(path, rows):
    rng = np.random.default_rng(0)
    pool = (
        rng.standard_normal((CHUNK, WIDTH), np.float32) / np.arange(1, WIDTH + 1, dtype="f") ** 0.7
    )
    with open(path, "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, WIDTH)}
        np.lib.format.write_array_header_1_0(file, header)
        for top in range(0, rows, CHUNK):  # New signs make new vectors faster than new numbers do.
            file.write((pool[: rows - top] * rng.choice(np.float32([-1, 1]), WIDTH)).data)


def measure(rows):
    with tempfile.TemporaryDirectory() as folder:
        write_vectors(path := Path(folder) / "vectors.npy", rows)
        command = [sys.executable, "-m", "linalg_scratch", "compress", path, "-k", "256", "--json"]
        start, peak, process = (
            time.perf_counter(),
            0,
            subprocess.Popen(command, stdout=subprocess.PIPE),
        )
        while process.poll() is None:
            own = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max(peak, int(own[1]) if own else 0)
            time.sleep(0.02)
        elapsed, recall = time.perf_counter() - start, json.load(process.stdout)["recall_at_10"]
    print(
        f"{rows:,} rows: {elapsed:.1f} s, {peak / 1000:.0f} MB, recall@10 {recall:.3f}", flush=True
    )


if __name__ == "__main__":
    for rows in sys.argv[1:]:
        measure(int(rows))
