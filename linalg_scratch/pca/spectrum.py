"""From a solver's estimate to the data's spectrum: null components, rank, redundancy and signs."""

from typing import NamedTuple

import numpy as np

from ..inputs import FLOAT32, FLOAT64
from ..primitives.boundary.finishing import fix_signs, tie_for
from ..primitives.factor.householder_qr import complete_basis
from ..primitives.simd.lanes import Array
from .columns import Columns, along

_CREDIBLE = 1e-5  # A relation among columns must hold this closely for them to be redundant.
_ITERATIVE_TIE_TOL = 1e-11


class Estimate(NamedTuple):
    """Singular values and axes of the weighted columns, and how far each value may be off.

    `complete` says that there are no further values, and `beyond` sums the squares of any, if the
    solver has measured that. Values lost in their blur may lack an axis.
    """

    values: Array
    axes: Array
    blur: Array
    route: str
    complete: bool = True
    beyond: float | None = None


class Spectrum(NamedTuple):
    """A singular value for each possible component, which is zero if it is null or not computed.

    The `axes` are rows over the columns that vary. The last three are as in `Decomposition`.
    """

    values: Array
    axes: Array
    uncomputed_variance: float
    rank: int
    redundant: Array
    route: str


def without_noise(estimate: Estimate, columns: Columns) -> Spectrum:
    """Set to zero each value that rounding could explain, and move it to the end."""
    values, axes, blur, route, complete, beyond = estimate
    noise = blur.copy()
    noise[: len(axes)] += columns.noise_floor(axes, values[-1] if len(values) else 0.0)
    alive = values > noise
    rank, trusted, redundant = int(np.count_nonzero(alive)), True, columns.varying[:0]
    if rank < len(values):
        # The rank is only the solver's if a value was lost in a blur that is large for its columns.
        involved = np.full(len(values), columns.lengths.min())
        involved[: len(axes)] = along(axes, columns.lengths)
        trusted = bool((blur <= _CREDIBLE * involved)[~alive].all() and involved.all())
        values, complete = values * alive, True
        order = np.argsort(-values[: len(axes)], kind="stable")
        values[: len(axes)], axes = values[order], axes[order]
        if trusted and len(axes) == len(columns.varying):
            redundant = columns.varying[_dependent(axes[rank:] * columns.lengths)]
    uncomputed = 0.0
    if not complete:
        rest = columns.total_variance - (values * values).sum() if beyond is None else beyond
        uncomputed = max(rest, 0.0)
    padded = np.zeros(min(columns.count, len(columns.mean)))
    padded[: len(values)] = values
    known_rank = rank if complete and trusted else -1
    return Spectrum(padded, axes, uncomputed, known_rank, redundant, route)


def as_components(axes: Array, k: int, columns: Columns, route: str) -> Array:
    """k orthonormal rows over all the columns, each with its largest entry positive.

    A constant column is an axis by itself.
    """
    inside, d = min(k, len(columns.varying)), len(columns.mean)
    components = found = complete_basis(np.array(axes[:inside], order="C"), inside)
    if len(columns.varying) < d:
        components = np.zeros((k, d))
        components[:inside, columns.varying] = found
        components[range(inside, k), np.flatnonzero(columns.spreads == 0)[: k - inside]] = 1.0
    tol = _ITERATIVE_TIE_TOL if route in ("power", "lanczos") else 0.0
    fix_signs(components, tie_for(FLOAT32 if columns.single else FLOAT64, tol))
    return components


def _dependent(relations: Array) -> Array:
    """The columns that null vectors express by earlier ones: eliminate from the last backwards."""
    found = []
    while len(relations := relations[relations.any(axis=1)]):
        relations /= np.abs(relations).max(axis=1, keepdims=True)
        column = np.flatnonzero(np.abs(relations).max(axis=0) > 1e-3)[-1]
        row = np.abs(relations[:, column]).argmax()
        pivot, others = relations[row], np.delete(relations, row, axis=0)
        relations = others - np.outer(others[:, column] / pivot[column], pivot)
        found.append(column)
    return np.sort(np.array(found, int))
