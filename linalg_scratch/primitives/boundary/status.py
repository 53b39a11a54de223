"""The status codes that kernels return, and the exceptions that they stand for.

A kernel does not raise, because an exception would leak its arrays.
"""

import math

from ...results import ConvergenceError, too_large
from ..runtime.jit import step
from ..simd.lanes import Array

SOLVED = 0
NEEDS_REFINEMENT = 1
"""The result is accurate relative to ‖A‖, and a cheap refinement can improve it."""
NEEDS_DEFLATION = 2
"""The reduction mixed large rows into small rows, so the small values are inaccurate."""
NOT_CONVERGED = 3
OVERFLOWED = 4
NOT_DEFINITE = 5
INVALID_INPUT = 6
"""An entry is not finite, or the quick test of symmetry failed. A stack reports its maximum."""


def raise_for_status(status: int) -> None:
    """Raise the exception for NOT_CONVERGED or OVERFLOWED."""
    if status == NOT_CONVERGED:
        raise ConvergenceError("the iteration did not converge within its limit of sweeps")
    if status >= OVERFLOWED:
        raise too_large(float)


@step
def write_values(d: Array, order: Array, scale_factor: float, values: Array) -> int:
    """Set values[i] = d[order[i]]·scale_factor. Return SOLVED or OVERFLOWED."""
    status = SOLVED
    for i in range(len(values)):
        values[i] = d[order[i]] * scale_factor + 0.0  # Adding zero turns −0 into 0.
        if abs(values[i]) == math.inf:
            status = OVERFLOWED
    return status


@step
def write_batch_values(batch_values: Array, converged: bool, values: Array, status: Array) -> None:
    """Write each lane's values and status. The last row of `batch_values` holds scale factors."""
    n = len(batch_values) - 1
    for lane in range(min(batch_values.shape[1], len(values))):
        scale_factor = batch_values[n, lane]
        lane_status = SOLVED if converged else NOT_CONVERGED
        for i in range(n):
            values[lane, i] = batch_values[i, lane] * scale_factor + 0.0
            if abs(values[lane, i]) == math.inf:
                lane_status = OVERFLOWED
        status[lane] = lane_status if scale_factor else INVALID_INPUT
