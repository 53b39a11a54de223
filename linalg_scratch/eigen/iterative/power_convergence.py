"""When power iteration has converged, and what it does in the cases that the book rules out."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...primitives.blas.vectors import distance, dot, normalize, subtract
from ...primitives.boundary.recording import record_estimate
from ...primitives.runtime.jit import step
from ...primitives.runtime.threads import Team
from ...primitives.simd.lanes import EPS, Array
from ...trace import PAIRING
from .deflation import KnownPairs, remove_known_directions

_STEPS_BEFORE_TIE_BREAK = 6  # A trace then shows the alternation before its remedy.
_MIN_TIE_COMPONENT = 0.01  # An eigenvector with a smaller share of v would be inaccurate.
_MIN_PLANE_ANGLE = 1e-7  # Two iterates that are closer do not determine a plane.
_PLANE_TOLERANCE = 1e-6  # How nearly invariant a plane must be, and how far from real its values.
_MIN_STALLED_STEPS, _MIN_STALLED_RESIDUAL = 1000, 1e-3


class PowerIterationState(NamedTuple):
    """The Rayleigh quotient and the residual of this step, and those of the step before."""

    step_count: int
    value: float
    residual: float
    previous_value: float
    previous_residual: float
    previous_change: float


type StateFields = tuple[int, float, float, float, float, float]

INITIAL_STATE = PowerIterationState(0, 0.0, math.inf, 0.0, math.inf, 1.0)


class Criteria(NamedTuple):
    """When to stop.

    Attributes:
        noise: A residual below this is rounding error.
        min_noise_steps: The steps before that counts. A random start may hide a larger value.
    """

    tol: float
    noise: float
    min_noise_steps: int
    max_step_count: int
    is_symmetric: bool


@step
def advance_state(state: PowerIterationState, value: float, residual: float) -> PowerIterationState:
    """The state after a step with this Rayleigh quotient and residual."""
    change = abs(state.value - state.previous_value) if state.step_count > 1 else math.inf
    return PowerIterationState(
        state.step_count + 1, value, residual, state.value, state.residual, change
    )


@step
def to_fields(state: PowerIterationState) -> StateFields:
    """A plain tuple. Numba crashes if Ctrl-C arrives in a kernel that returns a named one."""
    return state[:]


@step
def has_converged(state: PowerIterationState, criteria: Criteria) -> bool:
    """Whether the residual is within tol of the value, or within rounding.

    Without symmetry that does not imply a nearby eigenvalue, so the value must have settled too.
    If its changes go on shrinking at their current ratio, their sum must be less than tol.
    """
    tolerance = criteria.tol * abs(state.value)
    noise = criteria.noise if state.step_count >= criteria.min_noise_steps else 0.0
    if not state.residual <= max(tolerance, noise):
        return False
    change = abs(state.value - state.previous_value)
    if criteria.is_symmetric or change <= max(4 * EPS * abs(state.value), noise) or not state.value:
        return True
    ratio = change / max(state.previous_change, 1e-300)
    return change <= tolerance * (1 - ratio) / 2


@step
def is_alternating(
    state: PowerIterationState, criteria: Criteria, w: Array, previous_v: Array
) -> bool:
    """Whether w = A·v points along the vector before v, although v is no eigenvector."""
    w_norm = np.hypot(state.value, state.residual)  # The residual is orthogonal to v.
    tolerance = max(criteria.tol * w_norm, criteria.noise)
    if state.step_count <= _STEPS_BEFORE_TIE_BREAK or state.residual <= tolerance:
        return False
    return distance(w, w_norm, previous_v) <= tolerance / 4


@step
def break_tie(
    team: Team,
    known: KnownPairs,
    state: PowerIterationState,
    v: Array,
    w: Array,
    trace_buffer: Array | None,
) -> None:
    """With A²v = λ²v, the vectors A·v ± λ·v are eigenvectors for ±λ. Put one of them in w."""
    w_norm = np.hypot(state.value, state.residual)
    previous_w_norm = np.hypot(state.previous_value, state.previous_residual)
    magnitude = math.sqrt(w_norm) * math.sqrt(previous_w_norm)
    has_positive_component = distance(w, -magnitude, v) > _MIN_TIE_COMPONENT * magnitude
    value = magnitude if has_positive_component else -magnitude
    indices = known.pair_count, state.step_count
    record_estimate(trace_buffer, PAIRING, indices, (value, state.residual), v)
    subtract(w, -value, v)
    remove_known_directions(team, known, w)


def find_complex_pair(multiply: Callable[[Array], Array], x: Array, y: Array) -> complex:
    """The matrix's eigenvalue in the plane of two iterates, if it rotates that plane; or else 0."""
    y = y - dot(x, y) * x
    if normalize(y, y) < _MIN_PLANE_ANGLE:
        return 0j
    plane, images = np.array([x, y]), np.array([multiply(x), multiply(y)])
    scale = np.abs(images).max() or 1.0
    (a, b), (c, d) = block = images / scale @ plane.T
    out_of_plane = np.abs(images / scale - block @ plane).max()
    imaginary_part = math.sqrt(max(-(((a - d) / 2) ** 2) - b * c, 0.0))
    is_invariant = out_of_plane < _PLANE_TOLERANCE * imaginary_part
    if not is_invariant or imaginary_part < _PLANE_TOLERANCE * math.hypot(a, d):
        return 0j
    return complex((a + d) / 2, imaginary_part) * scale


def describe_slow_convergence(state: PowerIterationState, is_symmetric: bool) -> str:
    """The error message for a run that has reached max_iter."""
    relative_residual = state.residual / (abs(state.value) or 1)
    message = f"after {state.step_count} iterations the residual is {relative_residual:.1e}"
    is_stalled = state.step_count > _MIN_STALLED_STEPS and relative_residual > _MIN_STALLED_RESIDUAL
    if is_stalled and not is_symmetric:
        return f"{message}; if several eigenvalues share the largest modulus, add a multiple of I"
    if 0 < state.residual < state.previous_residual < math.inf:
        ratio = state.residual / state.previous_residual
        message += f", with an observed ratio of {ratio:.6f} a step, which estimates |λ₂/λ₁|"
    return f"{message}; raise max_iter or tol" + (", or use lanczos" if is_symmetric else "")
