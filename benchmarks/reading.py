"""The whole `pca` and `pagerank` commands on large files: python -m benchmarks.reading

Times and peak memory are of whole processes, as the median of three alternating runs. Unix only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

PEER = """
import sys, pandas, sklearn.decomposition
read = pandas.read_csv if sys.argv[1].endswith(".csv") else pandas.read_parquet
print(sklearn.decomposition.PCA().fit(read(sys.argv[1]).select_dtypes("number")))
"""
FILES = [
    *(("t.csv", "pca", rows, 25) for rows in (41_000, 410_000, 4_100_000)),
    *(("t.csv", "pca", 200, columns) for columns in (2000, 20_000)),
    *(("t.parquet", "pca", rows, 25) for rows in (410_000, 4_100_000)),
    *(("t.csv", "pagerank", links, 2) for links in (1_000_000, 10_000_000)),
]


def write(path, command, rows, columns):
    rng = np.random.default_rng(0)
    if command == "pagerank":
        table = pl.from_numpy(rng.integers(0, rows // 10, (rows, 2)), ["from", "to"])
    else:
        table = pl.from_numpy((5 * rng.normal(size=(rows, columns))).round(6))
        table = table.with_columns(kind=rng.choice(["setosa", "virginica", "other"], rows))
    (table.write_csv if path.endswith(".csv") else table.write_parquet)(path)


def seconds_and_megabytes(*arguments):
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def compare(path, command, rows, columns):
    # In a process of its own, as a child's peak memory starts from its parent's.
    making = f"from benchmarks.reading import write; write{(str(path), command, rows, columns)}"
    seconds_and_megabytes("-c", making)
    runs = {"ours": ("-m", "linalg_scratch", command, path)}
    if command == "pca":
        runs["pandas and scikit-learn"] = "-c", PEER, path
    rounds = [[seconds_and_megabytes(*run) for run in runs.values()] for _ in range(4)]
    print(f"{command} {path.name}, {rows:,} × {columns:,}, {path.stat().st_size / 1e6:,.0f} MB")
    for name, (seconds, megabytes) in zip(runs, np.median(rounds[1:], axis=0), strict=True):
        print(f"  {name:24} {seconds:5.2f} s {megabytes:6,.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, *work in FILES:
            compare(Path(folder, name), *work)
