"""What is asked of a fit, and what each column brings to it: its scale and its rounding errors."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import inputs
from ..primitives.runtime.jit import kernel
from ..primitives.simd.lanes import EPS, Array
from ..text import counted

_FEW = 40  # Lanczos wins when at most one component in this many is wanted,
_LANCZOS_FROM = 400  # of a matrix with at least this many rows.
_LONGEST_SUM = 100_000  # Terms that the kernels add up in one go.


@dataclass(frozen=True)
class Request:
    """What is wanted: a number of components, a fraction of the variance, or None for all."""

    n_components: int | float | None
    solver: str
    center: bool
    standardize: bool

    @property
    def fraction(self) -> float | None:
        """The share of the variance to reach. A sum that falls short only by rounding has."""
        return self.n_components * (1 - 1e-12) if isinstance(self.n_components, float) else None

    def count_needed(self, ratios: Array, most: int) -> int:
        """How many components a solver must find, given the variance ratios that it has so far."""
        if not self.fraction:
            return min(int(self.n_components or most), most)
        reached = np.searchsorted(np.cumsum(ratios), self.fraction)
        rank = int(np.count_nonzero(ratios))
        limit = rank + 1 if rank == len(ratios) else rank  # One more says "compute more".
        return max(1, min(int(reached) + 1, limit, most))

    def growing_counts(self, most: int) -> list[int]:
        """How many pairs to ask an iterative solver for, in turn, until there are enough."""
        if not isinstance(self.n_components, float):
            return [min(self.n_components or most, most)]
        return [min(2**power, most) for power in range(math.ceil(math.log2(most)) + 1)]

    def wants_few(self, size: int) -> bool:
        """Whether Lanczos beats a full decomposition of a matrix of this size."""
        k = self.n_components
        return isinstance(k, int) and size >= max(_LANCZOS_FROM, _FEW * k)

    def require_enough(self, n: Any, d: int) -> None:
        """Refuse a table that has too few rows or columns, or whose components would not fit."""
        if n < 2 or d < 1:
            size = f"{counted(n, 'sample')} and {counted(d, 'feature')}"
            raise ValueError(f"PCA needs at least 2 rows and 1 column, but X has {size}")
        k = self.n_components
        if isinstance(k, int) and k > min(n, d):
            raise ValueError(f"n_components is {k}, but this X has at most {min(n, d)} components")
        # A fraction, or rows still to come, could mean as few as one.
        components = k if isinstance(k, int) else 1 if k or n == math.inf else min(n, d)
        inputs.require_memory(32 * d * components, (components, d), "set n_components")


class Columns:
    """How each column is scaled, and which of them vary at all.

    Solvers see only the `varying` columns, each multiplied by its `weight`. That standardises it
    if that is wanted, and gives the longest a length of 1, which stands for a deviation of `unit`.
    """

    def __init__(
        self, count: int, mean: Array, units: Array, squares: Array, eps: float, request: Request
    ) -> None:
        self.count, self.precision, self.single = count, eps, eps > EPS
        self.mean = mean if request.center else np.zeros(len(mean))
        self.summing = EPS * (8 + math.sqrt(min(count, _LONGEST_SUM)))  # The error of a long sum.
        sums, errors = np.array([self.mean, units, squares]), (eps, self.summing)
        table, varying = np.empty((5, len(mean))), np.empty(len(mean), np.int64)
        facts = _describe(sums, count, errors, request.standardize, table, varying)
        found, self.unit, self.total_variance, self.total_rounding = facts
        self.spreads, self.scale, self.varying = table[0], table[1], varying[:found]
        self.lengths, self.weights = table[2, :found], table[3, :found]
        self.rounding = table[4, :found]

    def noise_floor(self, axes: Array, smallest: float) -> Any:
        """The singular value that rounding alone could give each of these components.

        That is the errors' length along its axis, and a share of those along all later axes,
        because a solver turns each axis to where the errors happen to be largest.
        """
        everything = self.total_rounding
        if everything < (smallest / 1000) ** 2:
            return math.sqrt(everything)
        squares = along(axes, self.rounding) ** 2
        uncovered = max(everything - squares.sum(), 0.0) * (len(axes) < len(self.lengths))
        later = np.cumsum(squares[::-1])[::-1] + uncovered
        return np.sqrt(squares) + np.sqrt(later / self.count)


@kernel
def _describe(
    sums: Array, count: int, errors: Any, standardize: bool, table: Array, varying: Array
) -> tuple[int, float, float, float]:
    """Fill in `Columns`. Return how many vary, the unit, and the sums of length² and rounding²."""
    mean, units, squares, (eps, summing) = sums[0], sums[1], sums[2], errors
    spreads, scale, lengths, weights, rounding = table[0], table[1], table[2], table[3], table[4]
    found, unit, variance, noise = 0, 0.0, 0.0, 0.0
    for j in range(len(mean)):
        spreads[j], scale[j] = math.sqrt(squares[j] / (count - 1)) * units[j], 1.0
        # A spread within the rounding of the values themselves is no spread.
        if spreads[j] > eps / 2 * abs(mean[j]):
            scale[j] = spreads[j] if standardize else 1.0
            varying[found], found, unit = j, found + 1, max(unit, spreads[j] / scale[j])
        else:
            spreads[j] = 0.0
    for i in range(found):
        j = varying[i]
        lengths[i], offset = spreads[j] / scale[j] / unit, mean[j] / spreads[j]
        weights[i] = lengths[i] / math.sqrt(squares[j])
        # The input's own errors, which grow with its mean, and those of long sums.
        rounding[i] = lengths[i] * (eps / 2 * math.sqrt(1 + offset * offset) + summing)
        variance, noise = variance + lengths[i] * lengths[i], noise + rounding[i] * rounding[i]
    return found, unit, variance, noise


def along(axes: Array, lengths: Array) -> Array:
    """The length that independent errors of these lengths in the columns have along each axis."""
    return np.sqrt(np.einsum("ij,ij,j->i", axes, axes, lengths**2))
