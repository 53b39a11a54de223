"""What a fit has found, in float64 and in a form that no scale can overflow."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs import Array


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Principal axes of the table (X − mean) / scale.

    Attributes:
        count: Rows seen.
        mean: Subtracted from each column; zeros without centring.
        scale: Divides each column; ones without standardising.
        spreads: Each column's standard deviation, before `scale`. Zero if it is constant.
        components: The kept axes, as rows.
        deviations: The standard deviation along each. Zero for a null component.
        total: The square root of the total variance.
        leftover: The square root of the variance outside the kept components.
        rank: Components that are not null, or −1 if only the first few were computed.
        redundant: Columns that are linear combinations of earlier ones.
        route: The solver that was used.
        single: Whether the input was float32.
    """

    count: int
    mean: Array
    scale: Array
    spreads: Array
    components: Array
    deviations: Array
    total: float
    leftover: float
    rank: int
    redundant: Array
    route: str
    single: bool

    def __getstate__(self) -> dict[str, Any]:
        """Without a `scale` of ones, which is as large as a component."""
        return {name: x for name, x in vars(self).items() if name != "scale" or (x != 1).any()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"scale": np.ones(len(state["mean"]))} | state)

    @property
    def dtype(self) -> Any:
        """The type of the arrays that users get."""
        return np.float32 if self.single else np.float64

    @cached_property
    def ratios(self) -> Array:
        """Each component's share of the total variance."""
        return np.asarray((self.deviations / (self.total or 1.0)) ** 2)

    @property
    def noise_deviation(self) -> float:
        """The root of the mean variance of the components left out."""
        others = min(self.count, len(self.mean)) - len(self.components)
        return self.leftover / others**0.5 if others > 0 else 0.0
