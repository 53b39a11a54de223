"""`linalg-scratch bench`."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from ..files import atomic_write
from ..text import printable
from . import common
from .reading.options import ReadOptions
lazy from ..bench import cases, contests, report, timing
lazy from ..inputs import Array, choice, for_kernel
lazy from ..study.gallery import Case
lazy from ..study.grading.answers import FACTORS, VALUES_ALONE, BadAnswer
lazy from ..study.grading.trials import Examiner, Hang
lazy from ..study.plot import save
lazy from .reading.matrices import read_data
lazy from .reading.typed_tables import to_dense
lazy from .solvers import IsolatedSolver, split_spec
lazy from .worker import load_solver

_MAX_DATA_ROWS = {"quick": 5, "default": 500, "full": 4000}  # Of the shorter side, by tier.
_SLOW_SECONDS = 0.5  # A user's solver is not given larger sizes once it takes this long.


def bench(
    tier: Annotated[
        str, Option(help="quick, default (under a minute) or full (about twenty minutes).")
    ] = "default",
    only: Annotated[
        list[str] | None, Option(help="Time only the solvers whose name starts so. Repeatable.")
    ] = None,
    solver: Annotated[
        str | None,
        Option(help="Time your own function, such as my_solver.py:eigh, beside NumPy's and ours."),
    ] = None,
    kind: Annotated[
        str | None,
        Option(help="With --solver: eigh, svd, eig or qr. The default goes by its name."),
    ] = None,
    tol: Annotated[
        float, Option(min=0, help="With --solver: the tolerance that its answers must meet.")
    ] = 1e-8,
    timeout: Annotated[
        float, Option(min=0.01, help="With --solver: seconds that one matrix may take.")
    ] = 20,
    data: Annotated[
        Path | None,
        Option(
            envvar="LINALG_SCRATCH_DATA",
            exists=True,
            file_okay=False,
            help="Also time the .mtx matrices and .csv tables in this directory and below it.",
        ),
    ] = None,
    output: Annotated[Path | None, Option("--output", help="Write the results as JSON.")] = None,
    plot: Annotated[Path | None, Option(help="Draw time against n: .png, .svg or .pdf.")] = None,
    json: common.Json = False,
) -> None:
    """Time every solver beside its peers on this computer."""
    choice("--tier", tier, cases.TIERS)
    choice("--kind", kind, [None, *(name for name in FACTORS if name != "dominant")])
    common.require_separate([solver and solver.rpartition(":")[0], solver], [output, plot])
    chosen = cases.cases(tier, read_benchmark_data(data, tier) if data else None)
    if solver or only:
        chosen = [case for case in chosen if case.group.startswith(tuple(only or ()))]
    if not (solver or chosen):
        raise ValueError(f"no solver's name starts with {' or '.join(only or ())}")

    with common.progress_bars() as progress, redirect_stdout(sys.stderr):
        measurements = _measure_own(solver, kind, tier, tol, timeout) if solver else []
        for done, case in enumerate(chosen):
            progress("timing", done, len(chosen))
            measurements.append(timing.measure(case, tier))
    results = [asdict(item) | {"correct": item.correct} for item in measurements]
    facts = common.as_json({"machine": report.machine(), "tier": tier, "results": results})
    if output:
        with atomic_write(output) as file:
            file.write(facts.encode())
    if plot:
        save(report.time_plot(measurements), plot)
    if json:
        print(facts)
        return
    print("{processor}; threads: {threads}; BLAS: {blas}".format(**report.machine()))
    print("NumPy {numpy}, SciPy {scipy}, Numba {numba}\n".format(**report.machine()))
    print(report.tables(measurements))
    print("""
A ratio is the peer's time over the solver's, so above 1× the solver is faster. Errors are in units
of n·ε, or of the tolerance for iterative solvers and PCA, and an accurate answer stays under 20.
The relative error is the largest over all values, beside those of LAPACK's Jacobi method.\
""")
    for path in filter(None, (output, plot)):
        print(f"Wrote {printable(path)}")


def read_benchmark_data(directory: Path, tier: str) -> dict[str, Array]:
    """The matrices and the numeric columns of the tables in `directory`, by file name."""
    matrices = {}
    for path in sorted([*directory.rglob("*.mtx"), *directory.rglob("*.csv")]):
        values = read_data(path, ReadOptions(drop_missing=True)).values
        if min(values.shape) <= _MAX_DATA_ROWS[tier]:
            matrices[printable(path.name)] = for_kernel(to_dense(values, "remove it from --data"))
    return matrices


def _measure_own(spec: str, kind: str | None, tier: str, tol: float, timeout: float) -> list[Any]:
    """Each size is first solved in another process. A wrong or missing answer gets no ratio."""
    (source, name), measurements = split_spec(spec), []
    with IsolatedSolver(source, name, kind, timeout) as isolated:
        examiner = Examiner(isolated, isolated.kind, tol, timeout)
        first = examiner.run(Case("random", 1.0, contests.dense_input(examiner.kind, 4)))
        if isinstance(first.error, BadAnswer) and examiner.kind in VALUES_ALONE:
            alone = Examiner(isolated, VALUES_ALONE[examiner.kind], tol, timeout)
            examiner = examiner if alone.probe(first.case.matrix).error else alone
        solver = load_solver(source, isolated.name, kind)[1]
        for case in cases.own_cases(solver, examiner.kind, spec, tier):
            matrix = contests.dense_input(examiner.kind, case.n)
            trial = (
                first
                if isinstance(first.error, Hang)
                else examiner.run(Case("random", 1.0, matrix))
            )
            if not trial.passed:
                outcome = f"{spec} failed at n = {case.n}, so it gets no ratio: {trial.trouble}"
                print(printable(outcome), file=sys.stderr)
                raise Exit(1)
            measurements.append(timing.measure(case, tier))
            if measurements[-1].ours.seconds > _SLOW_SECONDS:
                break
    return measurements
