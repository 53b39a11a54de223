"""`eigh` and `eigvalsh` with `trace=`: the phases of `pipeline.py`, with a trace."""

import numpy as np
from numpy.typing import ArrayLike

from ... import thresholds
from ...primitives.boundary.loading import TRIANGLE, load
from ...primitives.factor.reflectors import back_transform
from ...primitives.graded.detection import may_lose_small_values
from ...primitives.runtime.threads import ALONE, run
from ...results import EigenRun, ValuesRun
from ...trace import SWEEP, require_room
from .bisection import bisect
from .divide_conquer import divide_and_conquer
from .methods import recover_job_values
from .tridiagonal import reduce_to_tridiagonal


def solve_with_trace(a: ArrayLike, method: str, trace: bool | int) -> EigenRun | ValuesRun:
    """Run "divide_conquer" or "bisection". A hand-sized matrix is torn down to 2 × 2 blocks.

    The trace keeps the rows in their given order. If that order can lose the small values of a
    graded matrix, they are recovered after the last step.
    """
    job, work = load(a, method, TRIANGLE, trace, complex_in="an untraced run")
    n, trace_buffer = job.shape[0], job.tape
    assert trace_buffer is not None
    d, e, tau = run(n**3, reduce_to_tridiagonal, work, n, trace_buffer)
    require_room(trace_buffer)
    if method == "bisection":
        values = np.sort(run(100 * n * n, bisect, d, e, False, 0.0, trace_buffer)) + 0.0
        if may_lose_small_values(job.matrix, values):
            recover_job_values(job, (values,), "auto")
        return job.result(ValuesRun, (job.in_units(values),), iterations=int(trace_buffer[SWEEP]))

    order, rows = np.empty(n, np.int64), np.empty((n, n))
    leaf_size = thresholds.LEAF if n > thresholds.LEAF else 2
    vectors, converged = divide_and_conquer(ALONE, d, e, order, leaf_size, trace_buffer)
    run(n**3, back_transform, work, tau, order[:0], vectors, order, rows, True)
    values = d[order]
    if converged and may_lose_small_values(job.matrix, values):
        recover_job_values(job, (values, rows.T), "auto")
    error_message = "" if converged else "the QR iteration on a block did not converge"
    merge_count = int(trace_buffer[SWEEP])
    return job.eigenpairs(values, rows, None, iterations=merge_count, trouble=error_message)
