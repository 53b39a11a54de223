"""Putting a trace into words. Rows and columns count from 1 here, as in a textbook."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...inputs import Array
from ...primitives.graded.detection import is_graded
from ...primitives.simd.lanes import EPS
from ...results import ConvergenceError, Run, SVDRun
from ...trace import Trace
from . import rotations, transformations
from .bases import Bases
from .frame import Frame, below_diagonal, length, number
from .iterates import Iterates

TITLES = {
    "jacobi_eigh": "Jacobi's eigenvalue algorithm",
    "qr_eigh": "The symmetric QR algorithm",
    "golub_kahan_svd": "The Golub-Kahan SVD",
    "schur": "Francis's QR algorithm",
    "qr_iteration": "The QR iteration",
    "divide_conquer": "Divide and conquer",
    "bisection": "Bisection",
    "power_iteration": "Power iteration",
    "inverse_iteration": "Inverse iteration",
    "subspace_iteration": "Subspace iteration",
    "lanczos": "The Lanczos method",
    "arnoldi": "Arnoldi's method",
    "randomized_svd": "The randomised SVD",
}
_DEFLATION_NAMES = {"projection": "projection", "hotelling": "Hotelling", "wielandt": "Wielandt"}
_ERRORS = {
    **dict.fromkeys(("jacobi_eigh", "divide_conquer"), "off-diagonal norm"),
    **dict.fromkeys(("qr_eigh", "golub_kahan_svd"), "last entry beside the diagonal"),
    **dict.fromkeys(("schur", "qr_iteration"), "what keeps the last rows attached"),
    "bisection": "widest interval",
}
"""For each method that changes a matrix, what it drives to zero."""
_MATRIX_STEPS = {
    "chase": transformations.chase,
    "standard block": transformations.standard_block,
    "permutation": transformations.permutation,
    "early deflation": transformations.early_deflation,
    "qr step": transformations.qr_step,
    "tear": transformations.tear,
    "leaves": transformations.leaves,
    "merge": transformations.merge,
    "count": transformations.count,
}


def traced_run(result: Any) -> tuple[Run, Trace]:
    """The run in a result or a `ConvergenceError`, and its trace."""
    run = result.result if isinstance(result, ConvergenceError) else result
    if not isinstance(run, Run) or run.trace is None:
        raise ValueError("this needs the result of a solver that was called with trace=True")
    return run, run.trace


def is_dense(run: Run) -> bool:
    """Whether the steps change a matrix, rather than vectors."""
    return run.method in _ERRORS


def is_symmetric(run: Run) -> bool:
    """Whether every matrix of the run is."""
    return run.method in ("jacobi_eigh", "qr_eigh", "divide_conquer", "bisection")


def values_of(run: Any) -> Array:
    """The eigenvalues or singular values."""
    return run.S if isinstance(run, SVDRun) else run.eigenvalues


def off_diagonal(matrix: Array) -> float:
    """The Frobenius norm of what is off the diagonal."""
    return length(np.triu(matrix, 1) + np.tril(matrix, -1))


class Narrator:
    """Turns the steps of one run into frames. `norm` is the size that its errors compare with."""

    def __init__(self, result: Any, by_largest: bool = False) -> None:
        self.run, self.trace = run, trace = traced_run(result)
        self.start, self.dense = run.matrix, is_dense(run)
        if self.start is not None and run.options.get("transposed"):
            self.start = self.start.T
        self.norm = float(np.abs(values_of(run)).max(initial=0.0))
        if self.start is not None and (self.dense or not self.norm):
            self.norm = length(self.start)
        self.norm, self.error_name = self.norm or 1.0, _ERRORS.get(run.method, "residual")
        self.iterates, self.bases = Iterates(run, trace, by_largest), Bases(run, trace)
        self.has_iterates = run.method in ("power_iteration", "inverse_iteration")
        graded = self.start is None or not self.start.size or is_graded(self.start)
        self._noise = 0.0 if graded else 8 * EPS * self.norm

    def __len__(self) -> int:
        """The steps of the trace, and those that finish an SVD."""
        return len(self.trace) + len(self._finishing)

    @property
    def title(self) -> str:
        """The algorithm, the size and the options."""
        run, variant = self.run, ""
        options, shift = run.options, run.options.get("shift")
        m, n = self.trace.shape[:: -1 if options.get("transposed") else 1]
        if run.method == "jacobi_eigh":
            variant = f", with {options['pivot']} pivoting"
        elif run.method in ("qr_eigh", "qr_iteration"):
            name = f"the {shift.title()} shift" if isinstance(shift, str) else f"the shift {shift}"
            variant = f", with {name}" if shift else ", without shifts"
        elif run.method == "power_iteration" and len(values_of(run)) > 1:
            variant = f", with {_DEFLATION_NAMES[options['deflation']]} deflation"
        elif options.get("rayleigh"):
            variant = ", with Rayleigh-quotient shifts"
        elif options.get("sigma") is not None:
            variant = f", near σ = {number(options['sigma'], 6)}"
        return f"{TITLES[run.method]} on a {m} × {n} matrix{variant}"

    @property
    def conventions(self) -> str:
        """What the numbers mean."""
        if not self.dense:
            return "For a unit v, the Rayleigh quotient is λ = vᵀAv, and the residual is ‖Av − λv‖."
        rotation = "A rotation takes the pair (p, q) to (cos·p + sin·q, cos·q − sin·p)"
        particular = {
            "jacobi_eigh": f"{rotation}, with cos = 1 / √(1 + t²) and sin = t·cos.",
            "qr_iteration": "R's diagonal is never negative.",
        }
        band = f" {rotation}, with (cos, sin) = (x, y) / √(x² + y²)."
        usual = "A reflector is I − τ·v·vᵀ." + band * (self.error_name == _ERRORS["qr_eigh"])
        return f"Indices count from 1. {particular.get(self.run.method, usual)}"

    def frames(self, chosen: Any = None) -> Iterator[Frame]:
        """The start, the steps with these numbers (by default all), and the result."""
        yield self.opening()
        yield from map(self.frame, range(len(self)) if chosen is None else chosen)
        yield self.closing()

    def opening(self) -> Frame:
        """The matrix as given."""
        frame = Frame("Start", "The matrix as given.", matrix=self.start, stage="start")
        if self.run.options.get("transposed"):
            frame.sentence = "The transpose, which is tall and has the same singular values."
        if self.dense:
            goal = (
                "onto the diagonal" if "last rows" not in self.error_name else "above the diagonal"
            )
            frame.sentence += f" Orthogonal steps will move its weight {goal}."
            if self.run.method == "bisection":
                frame.sentence = (
                    "The matrix as given. It is made tridiagonal, and then only probed."
                )
            frame.error = None if self.start is None else self._error_in(self.start)
        elif self.has_iterates:
            frame.sentence += " A vector turns towards one of its eigenvectors."
            if self.run.start is not None:
                frame.vector = frame.numbers["the start v"] = self.iterates.scaled(self.run.start)
        else:
            frame.sentence += f" {self.bases.goal()}"
        return frame

    def frame(self, i: int) -> Frame:
        """Step i, from 0."""
        if i >= len(self.trace):
            frame = replace(self._finishing[i - len(self.trace)], error=0.0)
        elif self.dense:
            frame = self._transformation(i)
        elif self.has_iterates:
            frame = self.iterates.frame(self.trace[i], self.trace[i - 1] if i else None)
        else:
            frame = self.bases.frame(i, self.trace[i])
        if self.dense and frame.heading not in ("split", "2 × 2 block"):
            frame.stage = frame.stage or frame.heading
        frame.heading = f"Step {i + 1} · {frame.heading}"
        return frame

    def closing(self) -> Frame:
        """What the call returned, beside the last state."""
        run, values = self.run, values_of(self.run)
        last = self.frame(len(self) - 1) if len(self) else self.opening()
        noun = "singular value" if isinstance(run, SVDRun) else "eigenvalue"
        shown = ", ".join(map(number, values[:8])) + ", …" * (len(values) > 8)
        verb, heading = "s are" if len(values) != 1 else " is", "Result"
        if run.converged:
            noun = "estimate" if run.method == "randomized_svd" else noun
            sentence = f"{self._last_words(last.matrix)}The {noun}{verb} {shown}."
        else:
            heading = "Stopped"
            sentence = f"The run was stopped before it converged. The estimate{verb} {shown}."
        numbers: Any = {} if np.isnan(run.residual) else {"relative residual": run.residual}
        numbers |= {name: np.asarray(x) for name, x in run.factors().items() if x is not values}
        frame = Frame(heading, sentence, numbers, last.matrix, last.vector, last.error)
        return replace(frame, pair=last.pair, stage="result")

    def _last_words(self, matrix: Any) -> str:
        """What happened between the last step and the answer."""
        run, values = self.run, values_of(self.run)
        if not self.trace.complete:
            return "The trace ends here, but the run went on. "
        if run.method in ("jacobi_eigh", "qr_eigh", "divide_conquer", "golub_kahan_svd"):
            diagonal = matrix.diagonal()
            if not np.allclose(np.sort(diagonal), np.sort(values), 1e-5, self._noise):
                return "These steps lost small values, which a second solve has recovered. "
            return "Sort the diagonal, and the vectors with it. " * (not isinstance(run, SVDRun))
        if run.method == "schur" and np.iscomplexobj(next(iter(run))):
            return "Complex reflectors split any 2 × 2 blocks. "
        if run.options.get("deflation") == "wielandt" and len(values) > 1:
            return "Back substitution turns the later vectors into eigenvectors of the first A. "
        if run.options.get("rayleigh"):
            return "A moving shift may end at a pair that is not the nearest to the first. "
        if run.options.get("sigma") is not None:
            return "Each Ritz value θ stands for λ = σ + 1/θ. "
        return ""

    @cached_property
    def _finishing(self) -> list[Frame]:
        run = self.run
        if not (run.method == "golub_kahan_svd" and run.converged and self.trace.complete):
            return []
        return transformations.signs_and_order(self._state(len(self.trace) - 1))

    def _state(self, i: int) -> Array:
        """The matrix after step i, with 0 for what is only rounding."""
        while i >= 0 and self.trace[i].matrix is None:
            i -= 1
        matrix: Any = self.start if i < 0 else self.trace[i].matrix
        return matrix if i < 0 else np.where(abs(matrix) <= self._noise, 0.0, matrix)

    def _transformation(self, i: int) -> Frame:
        step, a, method = self.trace[i], self._state(i - 1), self.run.method
        step = replace(step, matrix=self._state(i))
        if step.kind == "split":
            frame = transformations.split(step, a, method == "qr_iteration")
        elif step.kind.endswith("reflector"):
            frame = transformations.reflector(step, a, is_symmetric(self.run))
        elif method == "jacobi_eigh":
            frame = rotations.jacobi(step, a)
        elif step.kind.endswith("rotation"):
            before: Any = self.trace[i - 1] if i else None
            frame = rotations.band_rotation(step, before, a if before is None else before.matrix)
        else:
            frame = _MATRIX_STEPS[step.kind](step, a)
        if step.sweep and step.kind.endswith("rotation") and not off_diagonal(a):
            frame.sentence += " This only clears what rounding has left."
        frame.matrix, frame.bulge = step.matrix, frame.bulge or step.bulge
        frame.error = frame.error if step.kind == "count" else self._error_in(step.matrix)
        return frame

    def _error_in(self, matrix: Any) -> float | None:
        if self.error_name == _ERRORS["jacobi_eigh"]:
            return off_diagonal(matrix)
        if self.error_name == _ERRORS["schur"]:
            return below_diagonal(matrix)
        if self.run.method == "bisection":
            return None
        remaining = np.trim_zeros(matrix.diagonal(1), "b")
        return abs(remaining[-1]) if len(remaining) else 0.0
