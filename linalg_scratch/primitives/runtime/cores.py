"""How many threads the computer and the user allow, and where they run."""

import ctypes
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Any

lazy from threadpoolctl import ThreadpoolController

from .jit import COMPILING

MOST_THREADS = 64

_LIMIT_VARIABLES = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# By controller. Version 2 of control groups names none.
_QUOTA_FILES = {"": ("cpu.max",), "cpu": ("cpu.cfs_quota_us", "cpu.cfs_period_us")}


@cache
def _blas_libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _quota_of(group: Path, files: tuple[str, ...]) -> int:
    """In cores, to the nearest: a thread that waits for a throttled one spins the quota away."""
    with suppress(OSError, ValueError):  # No quota is written as "max" or -1, or has no file.
        quota, period = map(int, b" ".join((group / name).read_bytes() for name in files).split())
        if quota > 0:
            return max(1, int(quota / period + 0.5))
    return MOST_THREADS


def container_limit(root: Path = Path("/")) -> int:
    """The tightest CPU quota on this process's Linux control group or on one above it."""
    try:
        memberships = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return MOST_THREADS
    limit = MOST_THREADS
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        group = Path(path.lstrip("/"))
        for controller in _QUOTA_FILES.keys() & controllers.split(","):
            mount, files = root / "sys/fs/cgroup" / controller, _QUOTA_FILES[controller]
            # A container may see its own group at the top, and not under its full name.
            limit = min(limit, *(_quota_of(mount / g, files) for g in (group, *group.parents)))
    return limit


@cache
def process_limit() -> int:
    """The part of `thread_limit` that does not change while the process runs."""
    cores = os.process_cpu_count() or 1
    settings = (os.environ.get(name, "").split(",")[0].strip() for name in _LIMIT_VARIABLES)
    limits = [int(text) for text in settings if text.isdigit() and int(text) > 0]
    return min(cores, container_limit(), MOST_THREADS, *limits) if COMPILING else 1


def thread_limit() -> int:
    """The fewest threads allowed by the cores, a quota, the usual variables and `threadpoolctl`."""
    return min([process_limit(), *(library.num_threads or 1 for library in _blas_libraries())])


@cache
def _c_library() -> Any:
    return ctypes.CDLL(None)


def keep_off_this_core(helpers: list[Thread]) -> None:
    """Linux often wakes a thread on the waker's core, and takes longer than a solve to move it."""
    if sys.platform == "linux":
        allowed = os.sched_getaffinity(0)
        others = allowed - {_c_library().sched_getcpu()} or allowed
        for helper in helpers:
            if helper.is_alive() and helper.native_id:
                with suppress(OSError):  # A sandbox may forbid it, which costs only time.
                    os.sched_setaffinity(helper.native_id, others)
