"""Using every core that the user allows, and staying interruptible.

An algorithm is ordinary serial code that takes a `team`. Its heavy loops are `@shared`
functions, each told which part of how many it is to do. For a given thread limit the parts are
always the same, so the result does not depend on which thread ran which.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

from .cores import keep_off_this_core, process_limit
from .cores import thread_limit as thread_limit
from .handoff import CANCELLED, SIZE, dismiss, new_board, peek, serve
from .handoff import Team as Team
from .handoff import shared as shared
from .handoff import shared_with_buffers as shared_with_buffers
from .interpreter import always_compile
from .jit import interruptible, kernel, step, step_with_buffers
from .memory import zeros

ALONE = new_board(1)
"""The team of one. It is never written, so every thread may use it at once."""

# Work is counted in multiply-adds; a core does about 2e10 a second in these kernels.
WORK_PER_HELPER = 3e6  # Waking a thread costs about 50 µs.
WORK_FOR_A_TEAM = 2 * WORK_PER_HELPER
WORK_PER_PART = 7e4  # Handing over a part, with the vectors it needs, costs a few µs.
LONG_WORK = 2e9  # Ctrl-C should not wait for more than this.


def threads_for(work: float) -> int:
    """How many threads this much work repays."""
    return 1 if work < WORK_FOR_A_TEAM else min(thread_limit(), int(work / WORK_PER_HELPER))


_helpers: list[threading.Thread] = []


def _enlist() -> None:
    _helpers.append(threading.current_thread())


@cache
def _pool() -> Executor:
    nobody = new_board(1)
    dismiss(nobody)
    serve(nobody, 0)  # Compile it here, where an error would be seen.
    _helpers.clear()
    return ThreadPoolExecutor(max(1, process_limit() - 1), "linalg_scratch", _enlist)


if hasattr(os, "register_at_fork"):  # A forked child has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


@interruptible
def run[T](
    work: float, solver: Callable[..., T], *arguments: Any, bind: Any = lambda team: team
) -> T:
    """Call `solver(bind(team), *arguments)` with as many threads as this much work repays."""
    if work < WORK_FOR_A_TEAM:
        return solver(bind(ALONE), *arguments)
    always_compile()
    team = new_board(threads_for(work))
    arguments = (bind(team), *arguments)
    if work > LONG_WORK and threading.current_thread() is threading.main_thread():
        return _supervise(team, solver, arguments)
    return _lead(team, solver, arguments)


def _lead[T](team: Team, solver: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    try:
        try:
            if team[SIZE] > 1:
                keep_off_this_core(_helpers)
            for member in range(1, team[SIZE]):
                _pool().submit(serve, team, member)
        except RuntimeError:  # No thread is to be had. The leader does the parts that none claims.
            _pool.cache_clear()
        return solver(*arguments)
    finally:
        dismiss(team)


def _supervise[T](team: Team, solver: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    """Lead from another thread, since only a main thread that is in Python hears Ctrl-C."""
    outcome: Future[T] = Future()

    def lead() -> None:
        try:
            outcome.set_result(_lead(team, solver, arguments))
        except BaseException as error:
            outcome.set_exception(error)

    try:
        try:
            threading.Thread(target=lead, name="linalg_scratch").start()
        except RuntimeError:
            return _lead(team, solver, arguments)
        while not wait([outcome], timeout=0.1).done:
            pass
        return outcome.result()
    finally:
        team[CANCELLED] = 1


def in_parts(function: Callable[..., None]) -> Callable[..., None]:
    """Turn `function(part, parts, team, ...)` into `function(work, ...)`, which Python may call."""
    # A kernel of the function's own name and file, so that it is cached beside it.
    code = _launch.__code__.replace(
        co_filename=function.__code__.co_filename,
        co_qualname=function.__name__,
    )
    scope = {
        "__name__": function.__module__,
        "team_size": team_size,
        "parts": shared(function, True),
    }
    launch = kernel(FunctionType(code, scope, function.__name__))
    return lambda work, *arguments: run(work, launch, arguments)


def _launch(team: Team, arguments: Any) -> None:
    parts(team, team_size(team), team, *arguments)  # type: ignore[name-defined]  # noqa: F821


def pieces(count: int, work_each: float) -> Iterator[tuple[int, int]]:
    """Cut range(count) into pieces short enough to hear Ctrl-C between them."""
    length = max(1, int(LONG_WORK / 8 / max(work_each, 1)))
    for start in range(0, count, length):
        yield start, min(start + length, count)


@kernel
def solo() -> Team:
    """A team of one, for a part that runs a whole solver by itself."""
    team = zeros(CANCELLED + 1, np.int64)
    team[SIZE] = 1
    return team


@step
def team_size(team: Team) -> int:
    """How many threads there are."""
    return peek(team, SIZE)


@step
def cancelled(team: Team) -> bool:
    """Whether the caller has stopped waiting, so that the result will be thrown away."""
    return peek(team, CANCELLED) != 0


@step
def parts_for(team: Team, work: float) -> int:
    """Into how many parts this much work should be cut."""
    size = team_size(team)
    worthwhile = int(work / WORK_PER_PART)
    return size if worthwhile >= size else worthwhile if worthwhile > 1 else 1


@step_with_buffers
def team_within(team: Team, parts: int) -> Team:
    """The team for a part's own work: all of it if there is just one part, or else none."""
    return team if parts == 1 else solo()


@step
def portion(part: int, parts: int, count: int, grain: int) -> tuple[int, int]:
    """The stretch of range(count) that falls to one part, cut at multiples of `grain`."""
    grains = (count + grain - 1) // grain
    stop = grains * (part + 1) // parts * grain
    return grains * part // parts * grain, stop if stop < count else count
