"""The Krylov solvers on seeded problems, beside SciPy: python -m benchmarks.robustness [COUNT]

Run it with MALLOC_PERTURB_=165, under which glibc makes a read of freed memory likely to crash.
SciPy runs in child processes, because a singular shift can crash it.
"""

import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from scipy.sparse.linalg import eigs, eigsh

import linalg_scratch as ls
from linalg_scratch.text import text_table
from tests.eigen.krylov.problems import FAMILIES, is_correct, make_problem, solve_problem

OUTCOMES = ("solved", "raised", "wrong", "SciPy solved", "only SciPy solved")


def is_solved_by_scipy(seed):
    problem = make_problem(seed)
    solve, part = (eigsh, "A") if problem.is_symmetric else (eigs, "R")
    codes = {"magnitude": "LM", "largest": f"L{part}", "smallest": f"S{part}"}
    which, sigma = codes[problem.options.get("which", "magnitude")], problem.options.get("sigma")
    a = problem.a.astype(complex) if isinstance(sigma, complex) else problem.a
    try:
        with warnings.catch_warnings(action="ignore"):
            return is_correct(problem, solve(a, problem.k, problem.b, sigma, which, rng=seed)[0])
    except RuntimeError:
        return False


def main():
    counts, pool = Counter(), ProcessPoolExecutor(1)
    for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 5000):
        problem, scipy_result = make_problem(seed), pool.submit(is_solved_by_scipy, seed)
        try:
            outcome = "solved" if is_correct(problem, solve_problem(problem)) else "wrong"
        except ls.ConvergenceError:
            outcome = "raised"
        try:
            is_scipy_correct = scipy_result.result()
        except BrokenProcessPool:
            is_scipy_correct, pool = False, ProcessPoolExecutor(1)
        for family in problem.family, "all":
            counts[family, outcome] += 1
            counts[family, "SciPy solved"] += is_scipy_correct
            counts[family, "only SciPy solved"] += is_scipy_correct and outcome != "solved"
    rows = [
        [name, *(f"{counts[name, each]:,}" for each in OUTCOMES)] for name in [*FAMILIES, "all"]
    ]
    print(text_table([["", *OUTCOMES], *rows]))


if __name__ == "__main__":
    main()
