"""The results and error messages of the iterative solvers."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...primitives.boundary.finishing import Job
from ...primitives.operators.linear_map import LinearMap
from ...primitives.operators.pencil import Pencil
from ...primitives.operators.residual import ResidualCheck
from ...primitives.simd.lanes import Array
from ...results import ConvergenceInfo, EigenRun
from .rayleigh_ritz import Eigenpair


def describe_rejection(
    checks: Sequence[ResidualCheck], tol: float, step_count: int, is_search_converged: bool
) -> str:
    """Why a Krylov method's pairs are not acceptable, or "" if they are."""
    rejected = [index for index, check in enumerate(checks) if not check.is_accepted]
    finding = "another eigenvalue may be missing"
    if rejected:
        check = checks[rejected[0]]
        limit = f"tol={tol:g}" if tol else "the rounding error"
        relative_residual = check.residual / (abs(check.value) or 1.0)
        finding = (
            f"pair {rejected[0] + 1} has relative residual {relative_residual:.0e}, above {limit}"
        )
    if not is_search_converged:
        return f"no convergence in {step_count:,} steps: {finding}; increase max_iter"
    return f"after {step_count:,} steps, {finding}; increase tol" if rejected else ""


def summarize_convergence(
    job: Job,
    A: LinearMap,
    checks: Sequence[ResidualCheck],
    iteration_count: int,
    restart_count: int = 0,
    error_message: str = "",
    value_errors: Array | None = None,
) -> ConvergenceInfo:
    """The statistics of a run, in the user's units."""
    residuals = [check.residual for check in checks]
    largest_residual = max(residuals, default=0.0)
    largest_value = max((abs(check.value) for check in checks), default=0.0)
    if largest_residual and not largest_value:
        largest_value = A.row_norms.max()
    return ConvergenceInfo(
        iteration_count=iteration_count,
        restart_count=restart_count,
        converged_count=sum(bool(check.is_accepted) for check in checks),
        residuals=np.array([float(residual) * job.unit for residual in residuals]),
        relative_residual=float(largest_residual / (largest_value or 1.0)),
        value_errors=None if value_errors is None else value_errors * job.unit,
        error_message=error_message and f"{job.method}: {error_message}",
    )


def build_eigen_run(
    job: Job,
    pencil: Pencil,
    pairs: Sequence[Eigenpair],
    options: Mapping[str, object],
    convergence: ConvergenceInfo,
    **fields: object,
) -> EigenRun:
    """The result, which is raised inside a `ConvergenceError` if there is an error message."""
    values, n = np.array([pair.value for pair in pairs]), pencil.n
    rows = np.array([pair.vector[:n] for pair in pairs]).reshape(len(pairs), n)
    if pencil.B is not None:
        rows /= math.sqrt(pencil.B.scale_factor)
    if pencil.A.is_hermitian:
        values = values.real
    elif job.dtype.kind == "c" or values.imag.any():
        values, rows = values.astype(complex), rows.astype(complex, copy=False)
    else:
        values, rows = values.real, np.ascontiguousarray(rows.real)
    return job.eigenpairs(
        values + 0.0,
        rows,
        np.arange(len(values)),
        options=options,
        convergence=convergence,
        **fields,
    )
