"""The limits and counters of one call, which may build several factorizations."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ... import inputs
from ...primitives.boundary.finishing import Job
from ...primitives.simd.lanes import Array


@dataclass
class SolveContext:
    """What the factorizations of one call share.

    Attributes:
        max_iter: The limit on `step_count`.
        start_vector: The user's start, until a factorization has used it.
        step_count: The steps of all recurrences so far.
        restart_count: Their restarts.
    """

    job: Job
    max_iter: int
    start_vector: Array | None = None
    step_count: int = 0
    restart_count: int = 0

    @property
    def remaining_steps(self) -> int:
        """The steps that `max_iter` still allows."""
        return self.max_iter - self.step_count

    @contextmanager
    def limit_steps(self, step_count: int) -> Iterator[None]:
        """Allow at most this many more steps within the block."""
        max_iter = self.max_iter
        self.max_iter = min(max_iter, self.step_count + step_count)
        try:
            yield
        finally:
            self.max_iter = max_iter


def validate_max_iter(max_iter: int | None, n: int) -> int:
    """The user's limit on steps, or the default for a matrix with n rows."""
    return 20_000 + 200 * n if max_iter is None else inputs.count("max_iter", max_iter, 1)
