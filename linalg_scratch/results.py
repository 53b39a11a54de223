"""What the solvers return, and what they raise when they cannot finish."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

from .text import counted
from .trace import Trace

Array = NDArray[Any]

_ITERATIONS = {
    "jacobi_eigh": "rotation",
    "divide_conquer": "merge",
    "bisection": "round",
    **dict.fromkeys(("qr_eigh", "golub_kahan_svd", "schur"), "sweep"),
}


class ConvergenceError(LinAlgError):
    """A solver did not reach its tolerance.

    `result` holds how far it got, in the form that the solver returns. It is None from `eigh`,
    `svd` and their relatives. From PCA it is the inner solver's, or None.
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class EighResult(NamedTuple):
    """Ascending eigenvalues and their eigenvectors as columns, as from NumPy."""

    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    """Eigenvalues in no order and their eigenvectors as columns, as from NumPy."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """The factors of A = U·diag(S)·Vh, with S descending, as from NumPy."""

    U: Array
    S: Array
    Vh: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class ConvergenceInfo:
    """How an iterative solver's run ended.

    Attributes:
        iteration_count: The steps of the run, as in `Run.iterations`.
        restart_count: How often a Krylov basis was restarted.
        converged_count: How many of the returned pairs passed the residual test.
        residuals: ‖Ax − λBx‖ / ‖Bx‖ for each pair. For a singular triplet it is the larger of
            ‖Av − σu‖ and ‖Aᴴu − σv‖.
        relative_residual: The largest residual over the largest returned |λ|. If all values are 0,
            it is over A's largest row norm.
        value_errors: From `arnoldi` with k < n, an estimate of each eigenvalue's error.
        error_message: Why the run did not converge, or "" if it did.
    """

    iteration_count: int
    restart_count: int
    converged_count: int
    residuals: Array
    relative_residual: float
    value_errors: Array | None
    error_message: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """What is common to the results of the algorithms by name.

    Attributes:
        method: The name of the function that made this result.
        options: The choices that it ran with, such as the pivot rule.
        iterations: Rotations for Jacobi, sweeps for QR and Golub-Kahan, and products or solves
            with the matrix for the iterative solvers.
        converged: False only for the result inside a `ConvergenceError`.
        convergence: The statistics of an iterative solver with a tolerance, or None.
        trace: The recorded steps, or None.
        matrix: A copy of the input. The solvers that take sparse input keep one only for a small
            traced run.
        start: The unit vector that a traced inverse iteration began with.
    """

    method: str
    iterations: int
    options: dict[str, Any] = field(default_factory=dict)
    converged: bool = True
    convergence: ConvergenceInfo | None = None
    trace: Trace | None = None
    matrix: Array | None = None
    start: Array | None = None
    known_residual: float | None = None

    @cached_property
    def residual(self) -> float:
        """The largest ‖Av − λv‖ / |λ₁|, or ‖Av − σu‖ / σ₁, against the original matrix."""
        if self.known_residual is not None:
            return self.known_residual
        assert self.matrix is not None
        left, values, right = (np.asarray(factor) * np.float64(1) for factor in self._pairs())
        scale = np.abs(values).max(initial=0.0) or 1.0
        images = left @ (values / scale) if values.ndim == 2 else left * (values / scale)
        errors = abs(self.matrix / scale @ right - images)
        return float(np.sqrt((errors**2).sum(axis=0).max(initial=0.0)))

    def _pairs(self) -> tuple[Array, Array, Array]:
        raise NotImplementedError

    def factors(self) -> dict[str, Array]:
        """What it unpacks as, by name."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[Array]:
        return iter(self.factors().values())

    def __repr__(self) -> str:
        count = counted(self.iterations, _ITERATIONS.get(self.method, "iteration"))
        state = count if self.converged else f"not converged after {count}"
        traced = "" if self.trace is None else f", {len(self.trace)} steps traced"
        residual = "" if np.isnan(self.residual) else f", residual {self.residual:.1e}"
        lines = [f"{self.method}: {state}{residual}{traced}"]
        for name, factor in self.factors().items():
            label = f"  {name:<{max(map(len, self.factors()))}}  "
            text = np.array2string(factor, precision=6, threshold=64, edgeitems=3, prefix=label)
            lines.append(label + text)
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class EigenRun(Run):
    """Eigenvalues, their eigenvectors as columns, and how they were found. It unpacks as a pair."""

    eigenvalues: Array
    eigenvectors: Array

    def _pairs(self) -> tuple[Array, Array, Array]:
        return self.eigenvectors, self.eigenvalues, self.eigenvectors

    def factors(self) -> dict[str, Array]:
        return {"eigenvalues": self.eigenvalues, "eigenvectors": self.eigenvectors}


@dataclass(frozen=True, eq=False, repr=False)
class ValuesRun(Run):
    """Eigenvalues alone, and how they were found. Without vectors, `residual` is NaN."""

    eigenvalues: Array
    known_residual: float = field(default=np.nan, kw_only=True)

    def factors(self) -> dict[str, Array]:
        return {"eigenvalues": self.eigenvalues}


@dataclass(frozen=True, eq=False, repr=False)
class SVDRun(Run):
    """The factors of A = U·diag(S)·Vh, and how they were found. It unpacks as a triple."""

    U: Array
    S: Array
    Vh: Array

    def _pairs(self) -> tuple[Array, Array, Array]:
        return self.U[:, : len(self.S)], self.S, self.Vh[: len(self.S)].T

    def factors(self) -> dict[str, Array]:
        return {"U": self.U, "S": self.S, "Vh": self.Vh}


@dataclass(frozen=True, eq=False, repr=False)
class SchurRun(Run):
    """The factors of A = Z·T·Zᴴ, and how they were found. It unpacks as (T, Z).

    `eigenvalues` are those of T's blocks, from the top. `residual` is over T's largest entry.
    """

    T: Array
    Z: Array
    eigenvalues: Array

    def _pairs(self) -> tuple[Array, Array, Array]:
        return self.Z, self.T, self.Z

    def factors(self) -> dict[str, Array]:
        return {"T": self.T, "Z": self.Z}


def too_large(dtype: Any) -> LinAlgError:
    """The error for a finite matrix whose norm is not."""
    return LinAlgError(f"the largest value overflows {np.dtype(dtype)}; scale the matrix down")


def not_definite(evidence: str) -> LinAlgError:
    """The error for a B that cannot serve in A·x = λ·B·x."""
    return LinAlgError(f"b is not positive definite: {evidence}")
