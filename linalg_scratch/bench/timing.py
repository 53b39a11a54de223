"""Timing a case fairly.

Contestants run warm, in alternating rounds, and each round gives one ratio: the peer's time over
ours. A peer gets the better of one BLAS thread and all of them. After it has used threads there is
a pause, because they go on spinning. Every answer that is timed is also checked.
"""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import ThreadpoolController

from ..primitives.runtime.interpreter import always_compile
from ..primitives.runtime.threads import thread_limit
from .cases import Case
from .contests import is_correct

_ROUNDS = {"quick": 3, "default": 3, "full": 5}
_SECONDS_PER_TURN = {"quick": 0.002, "default": 0.015, "full": 0.025}
_PAUSE = 0.12
_THREADS_MATTER_FROM = 1e-4
_SECONDS_PER_CASE = 3.0  # No further round starts after this long.


@dataclass(frozen=True)
class Timing:
    """One contestant's median time and errors. For a peer, also the median ratio and its range."""

    name: str
    seconds: float
    residual: float
    orthogonality: float
    ratio: float = 1.0
    lowest: float = 1.0
    highest: float = 1.0
    relative_error: float | None = None


@dataclass(frozen=True)
class Measurement:
    """A case's timings: ours, and each peer's."""

    group: str
    label: str
    n: int
    ours: Timing
    peers: list[Timing]

    @classmethod
    def from_json(cls, item: dict[str, Any]) -> Measurement:
        """One of the `results` that the command writes."""
        peers = [Timing(**peer) for peer in item["peers"]]
        return cls(item["group"], item["label"], item["n"], Timing(**item["ours"]), peers)

    @property
    def correct(self) -> bool:
        """Whether our answer was accurate."""
        return is_correct((self.ours.residual, self.ours.orthogonality))


def measure(case: Case, tier: str = "default") -> Measurement:
    """Time one case."""
    always_compile()
    contest = case.prepare()
    calls = {"ours": contest.ours, **contest.peers}
    errors, relative_errors = {}, {}
    for name, call in calls.items():
        answer = call()
        errors[name] = contest.errors(answer)
        relative_errors[name] = contest.relative_error(answer) if contest.relative_error else None
        del answer
    controller, turn = ThreadpoolController(), _SECONDS_PER_TURN[tier]
    times: dict[str, list[float]] = {name: [] for name in calls}
    spinning, deadline = tier != "quick", time.perf_counter() + _SECONDS_PER_CASE
    for _ in range(_ROUNDS[tier]):
        time.sleep(_PAUSE * spinning)
        times["ours"].append(_median_time(contest.ours, turn))
        with controller.limit(limits=1):
            for name, call in contest.peers.items():
                times[name].append(_median_time(call, turn))
        slow = [name for name in contest.peers if times[name][-1] > _THREADS_MATTER_FROM]
        slow = slow if thread_limit() > 1 else []
        for i, name in enumerate(slow):
            time.sleep(_PAUSE * (i > 0 and tier != "quick"))
            times[name][-1] = min(times[name][-1], _median_time(calls[name], turn))
        spinning = bool(slow)
        if time.perf_counter() > deadline:
            break

    def timing(name: str) -> Timing:
        ratios = [theirs / ours for theirs, ours in zip(times[name], times["ours"], strict=True)]
        seconds, ratio = statistics.median(times[name]), statistics.median(ratios)
        return Timing(
            name, seconds, *errors[name], ratio, min(ratios), max(ratios), relative_errors[name]
        )

    peers = [timing(name) for name in contest.peers]
    return Measurement(case.group, case.label, case.n, timing("ours"), peers)


def _median_time(call: Callable[[], Any], seconds: float) -> float:
    """Very short calls are timed in runs, so that reading the clock does not count."""
    samples: list[float] = []
    repeats, deadline = 1, time.perf_counter() + seconds
    while not samples or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        samples.append((time.perf_counter() - start) / repeats)
        repeats = math.ceil(1e-4 / max(samples[-1], 1e-7))
    return statistics.median(samples)
