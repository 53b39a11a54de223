"""A run's observed convergence, beside what the theory predicts for its matrix."""

import math
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ..eigen.general.dense import eigvals
from ..inputs import Array
from ..singular.dense import svdvals
from .narration import Narrator, off_diagonal, values_of
from .narration.frame import below_diagonal

_NO_THEORY = np.zeros(0), ""


class Curves(NamedTuple):
    """Errors by step, from step `first`. `predicted` covers as many as there is a theory for."""

    step: str
    quantity: str
    observed: Array
    predicted: Array = np.zeros(0)
    theory: str = ""
    first: int = 0


def curves(result: Any) -> Curves:
    """The convergence of a traced run. Of power iteration, that of the first pair."""
    narrator = Narrator(result)
    return _BY_METHOD[narrator.run.method](narrator)


def _jacobi(narrator: Narrator) -> Curves:
    states = [narrator.start, *(step.matrix for step in narrator.trace)]
    observed = np.array([off_diagonal(a) for a in states if a is not None]) / narrator.norm
    rate = math.sqrt(1 - 1 / max(math.comb(narrator.trace.shape[0], 2), 1))
    predicted = observed[0] * rate ** np.arange(len(observed))
    labels = "rotation", "off-diagonal norm / ‖A‖"
    return Curves(*labels, observed, predicted, "bound for the largest pivot")


def _sweeps(narrator: Narrator) -> Curves:
    """A tooth for each value: the entry that its sweeps drive down. The theory is for the first."""
    run, steps = narrator.run, (step for step in narrator.trace if step.sweep)
    ends: list[Any] = [list(sweep)[-1] for _, sweep in groupby(steps, lambda step: step.sweep)]
    on_a_band = run.method in ("qr_eigh", "golub_kahan_svd")
    entries = [end.matrix[end.indices] if on_a_band else below_diagonal(end.matrix) for end in ends]
    observed = np.abs(entries) / narrator.norm
    labels = "sweep", f"{narrator.error_name} / ‖A‖"
    if not ends or run.method == "schur" or narrator.start is None:
        return Curves(*labels, observed, first=1)
    tooth = len(list(next(groupby(ends, lambda step: step.indices))[1]))
    a, last, shift = narrator.start / narrator.norm, ends[tooth - 1], run.options.get("shift")
    corner = last.matrix.diagonal()[last.indices[1]] / narrator.norm
    if run.method == "golub_kahan_svd":
        theory = _cubic(observed[:tooth], svdvals(a), abs(corner)) if last.shift else _NO_THEORY
    elif isinstance(shift, str):
        symmetric = np.allclose(a, a.T)
        theory = _cubic(observed[:tooth], eigvals(a), corner) if symmetric else _NO_THEORY
    else:
        distances = _distinct(abs(eigvals(a) - (shift or 0) / narrator.norm))
        name = "|λₙ − μ| / |λₙ₋₁ − μ|" if shift else "|λₙ / λₙ₋₁|"
        theory = _linear(observed[:tooth], distances[:2], name)
    return Curves(*labels, observed, theory[0], theory[1], 1)


def _vector_iteration(narrator: Narrator) -> Curves:
    run, norm = narrator.run, narrator.norm
    steps = [step for step in narrator.trace if step.kind in ("iterate", "subspace")]
    steps = [step for step in steps if step.indices[0] == 0]
    observed = np.array([step.residual for step in steps], float) / norm
    plain = Curves("iteration", "residual / |λ|", observed, first=run.method == "inverse_iteration")
    if run.matrix is None or len(run.matrix) < 2 or not steps:
        return plain
    a = run.matrix / norm
    spectrum, found = eigvals(a), values_of(run) / norm
    if run.options.get("rayleigh"):
        theory = _cubic(observed, spectrum, found[0]) if np.allclose(a, a.T) else _NO_THEORY
    elif steps[0].shift is not None:
        mu = steps[0].shift if steps[0].shifts is None else steps[0].shifts[0]
        theory = _linear(observed, _distinct(abs(spectrum - mu / norm))[:2], "|λ − μ| / |λ′ − μ|")
    elif run.method == "subspace_iteration":
        sizes = np.append(0.0, np.sort(abs(spectrum)))
        theory = _linear(observed, sizes[-len(found) - 1 :][:2], "|λₖ₊₁ / λₖ|")
    else:
        theory = _linear(observed, np.append(0.0, _distinct(abs(spectrum)))[-2:], "|λ₂ / λ₁|")
    return plain._replace(predicted=theory[0], theory=theory[1])


def _krylov(narrator: Narrator) -> Curves:
    """While a later round looks for copies, the pairs in hand keep their residual."""
    observed: list[float] = []
    for _, attempt in groupby(narrator.trace, lambda step: step.kind == "switch"):
        checks = [step for step in attempt if step.kind == "ritz values"]
        magnitudes = [abs(step.values).max() for step in checks if step.values is not None]
        scale = max(magnitudes, default=0.0) or 1.0  # Each attempt has its own operator.
        for step in checks:
            has_new_pairs = step.indices[0] or not observed
            observed.append((step.residual or 0.0) / scale if has_new_pairs else observed[-1])
    return Curves("step", "worst residual / largest Ritz value", np.array(observed), first=1)


def _by_frames(narrator: Narrator) -> Curves:
    errors = [narrator.frame(i).error for i in range(len(narrator))]
    observed = np.array([error for error in errors if error is not None]) / narrator.norm
    step = "round" if narrator.run.method == "bisection" else "step"
    return Curves(step, f"{narrator.error_name} / ‖A‖", observed, first=1)


def _randomized(narrator: Narrator) -> Curves:
    found = values_of(narrator.run)
    truth = found if narrator.start is None else svdvals(narrator.start)[: len(found)]
    estimates: list[Any] = [step.values for step in narrator.trace]
    observed = np.array([abs(values[: len(found)] - truth).max(initial=0) for values in estimates])
    what = "distance from the last values" if truth is found else "worst error of a value"
    return Curves("power step", f"{what} / σ₁", observed / narrator.norm)


def _distinct(sizes: Array) -> Array:
    sizes = np.sort(sizes)
    return sizes[np.append(True, np.diff(sizes) > 1e-9 * sizes[1:])]


def _linear(observed: Array, sizes: Array, name: str) -> tuple[Array, str]:
    rate = sizes[0] / sizes[-1] if sizes[-1] else 0.0
    return observed[0] * rate ** np.arange(len(observed)), f"{name} = {rate:.3g} a step"


def _cubic(observed: Array, spectrum: Array, value: float) -> tuple[Array, str]:
    gap = max(np.sort(np.abs(spectrum - value))[1], 1e-100)
    following = np.minimum(observed[:-1] ** 3 / gap**2, observed[:-1])
    return np.append(observed[0], following), "cubic: (last error)³ / gap²"


_BY_METHOD = {
    "jacobi_eigh": _jacobi,
    **dict.fromkeys(("qr_eigh", "golub_kahan_svd", "qr_iteration", "schur"), _sweeps),
    **dict.fromkeys(
        ("power_iteration", "inverse_iteration", "subspace_iteration"), _vector_iteration
    ),
    **dict.fromkeys(("lanczos", "arnoldi"), _krylov),
    **dict.fromkeys(("divide_conquer", "bisection"), _by_frames),
    "randomized_svd": _randomized,
}
