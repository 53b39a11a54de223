"""Running a user's solver in a process that can be stopped."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..inputs import Array
from ..study.grading.trials import Hang, Raised
from .worker import answer_calls

_LOADING_SECONDS = 10  # Beyond the limit for a matrix, for Python and its libraries to start.
# The first that a function's name contains is its kind.
_KINDS = {
    "svdvals": "svdvals", "singular_values": "svdvals", "svd": "svd", "eigvalsh": "eigvalsh",
    "eigvals": "eigvals", "eigh": "eigh", "dominant": "dominant",
}  # fmt: skip


def split_spec(spec: str) -> tuple[str, str | None]:
    """The file, folder or module of `SOURCE:FUNCTION`, and the function if one is named."""
    source, _, name = spec.rpartition(":")
    if source and name.isidentifier() and not os.path.exists(spec):
        return source, name
    if not (spec.endswith(".py") or os.path.isdir(spec)):
        raise ValueError(f"name a FILE.py, a FOLDER or a MODULE:FUNCTION, not {spec!r}")
    return spec, None


def kind_of(name: str, kind: str | None) -> str:
    """The kind that was given, or else the one that the function's name suggests."""
    suggested = (found for word, found in _KINDS.items() if word in name.lower())
    return kind or (name if name in ("eig", "qr") else next(suggested, "eigh"))


class IsolatedSolver:
    """Calls a solver in a child process, so that a hang or a crash is only a failed case.

    Once `total` seconds are spent, every call fails.
    """

    def __init__(
        self,
        source: str,
        name: str | None,
        kind: str | None,
        timeout: float,
        total: float | None = None,
    ) -> None:
        self.arguments, self.timeout, self.total = (source, name, kind, bool(total)), timeout, total
        self.loading, self.deadline = timeout + _LOADING_SECONDS, time.monotonic() + (total or 1e9)
        try:
            self.name: str = self._start()
        except (Hang, Raised) as error:
            self.stop()
            raise ValueError(f"loading {source} " * isinstance(error, Hang) + str(error)) from None
        self.kind = kind_of(self.name, kind)

    def __call__(self, matrix: Array) -> Any:
        if not self.child.is_alive():
            self._start()
        self.pipe.send(matrix)
        return self._receive(self.timeout)

    def __enter__(self) -> IsolatedSolver:
        return self

    def __exit__(self, *_: Any) -> None:
        self.stop()

    @contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        """For the calls within."""
        usual, self.timeout = self.timeout, seconds
        try:
            yield
        finally:
            self.timeout = usual

    def stop(self) -> None:
        """End the child."""
        self.child.kill()
        self.child.join()

    def _start(self) -> Any:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.child = context.Process(target=answer_calls, args=(theirs, *self.arguments))
        self.child.start()
        theirs.close()
        return self._receive(self.loading)

    def _receive(self, seconds: float) -> Any:
        left = self.deadline - time.monotonic()
        try:
            if not self.pipe.poll(max(min(seconds, left), 0)):
                self.stop()
                limit = f"{seconds:.3g} s" if seconds <= left else f"the file's {self.total:g} s"
                raise Hang(f"timed out after {limit}")
            failure, content = self.pipe.recv()
        except EOFError, ConnectionError:
            self.child.join(1)
            self.stop()
            raise Hang(f"ended its process with code {self.child.exitcode}") from None
        if failure:
            raise Raised(failure)
        return content
