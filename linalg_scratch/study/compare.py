"""Laying a student's steps beside a traced run, to find the first that differs.

A step agrees if it is the run's own, or if it follows by the algorithm's rule from the student's
step before. So a legitimate choice, or rounding on the way, is not held against later steps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import inputs
from ..inputs import Array
from ..text import counted
from . import typesetting
from .likeness import distance, rounding_of, with_signs_of
from .narration import Narrator
from .narration.frame import Frame, at
from .successors import Successors


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. It is true if the steps agree, and prints the first difference.

    Attributes:
        first_difference: The number of the first step that differs, from 1, or None.
        yours: That step, as it was given.
        ours: What it should have been, with your signs and scale.
    """

    first_difference: int | None
    yours: Array | None
    ours: Array | None
    report: str

    def __bool__(self) -> bool:
        return self.first_difference is None

    def __repr__(self) -> str:
        return self.report


@dataclass(frozen=True)
class _Reading:
    """One way to line the steps up: the trace's numbers that they stand for, and what each is."""

    numbers: list[int]
    noun: str
    skipped: int = 0


def compare(run: Any, steps: Sequence[Any], *, norm: Any = 2) -> Comparison:
    """Find the first of your own steps that differs from a traced run.

    Signs, the scale of an iterate, the direction of a rotation, a tie between pivots or shifts, and
    rounding to the digits that you give are not differences.

    Args:
        run: The result of a call with `trace=True`, or the `ConvergenceError` that it raised.
        steps: Your matrix or iterate after each step, as many as you have. For the QR algorithms
            and Jacobi, one for each sweep will do too. The start and the splits may be left out.
        norm: As for `explain`, for the working that is shown.
    """
    narrator = Narrator(run, by_largest=norm not in (2, "2"))
    if narrator.run.method == "bisection":
        raise ValueError("bisection has no matrices or iterates to compare")
    own = [_checked(step, i, narrator) for i, step in enumerate(steps)]
    if not own:
        raise ValueError("there are no steps to compare")
    outcomes = [(_agreeing(narrator, own, way), way) for way in _readings(narrator, own)]
    (count, ours), reading = max(outcomes, key=lambda outcome: outcome[0][0])
    if count == len(own) or ours is None:
        report = f"Your {counted(count - reading.skipped, 'step')} of {narrator.title} agree"
        report += "s." if count - reading.skipped == 1 else "."
        if count < len(own):
            report += f" The trace ends there, so the other {len(own) - count} were not compared."
        return Comparison(None, None, None, report)
    step, yours = count - reading.skipped, own[count]
    ours = with_signs_of(yours, ours, _freedom(narrator))
    return Comparison(step + 1, yours, ours, _report(narrator, reading, step, yours, ours))


def _checked(step: Any, i: int, narrator: Narrator) -> Array:
    shape: tuple[int, ...]
    name, shape = f"steps[{i}]", narrator.trace.shape
    array = inputs.as_numbers(step, name) * 1.0
    if _freedom(narrator) == "scale":
        array, shape = array.ravel() if 1 in array.shape else array, shape[:1]
    elif _freedom(narrator) == "columns":
        shape = narrator.trace[0].basis.shape  # type: ignore[union-attr]
    elif narrator.run.options.get("transposed") and array.shape == shape[::-1]:
        array = array.T
    if array.shape != shape:
        raise ValueError(f"{name} has the shape {array.shape}, but this run's steps have {shape}")
    return array


def _freedom(narrator: Narrator) -> str:
    """What a student may choose, in the words of `likeness.py`."""
    if narrator.dense:
        return "sides" if narrator.run.method == "golub_kahan_svd" else "similarity"
    return "columns" if narrator.run.method in ("subspace_iteration", "randomized_svd") else "scale"


def _state(narrator: Narrator, i: int) -> Any:
    step = narrator.trace[i]
    return step.matrix if narrator.dense else step.vector if step.basis is None else step.basis


def _readings(narrator: Narrator, own: list[Array]) -> Iterator[_Reading]:
    """Every step; those that change something; and whole sweeps. Each with or without the start."""
    steps = list(narrator.trace)
    every = [i for i, step in enumerate(steps) if step.kind not in ("ritz values", "switch")]
    moves = [i for i in every if steps[i].kind not in ("split", "deflation", "pairing")]
    ways = [_Reading(every, "step"), _Reading(moves, "step")]
    if narrator.dense:
        sweeping = [i for i in moves if steps[i].sweep]
        ends = list({steps[i].sweep: i for i in sweeping}.values())
        reduction = [i for i in moves if i < min(sweeping, default=len(steps))]
        ways += [_Reading(before + ends, "sweep") for before in (reduction, reduction[-1:], [])]
        ways.append(_Reading(sweeping, "step"))
    elif narrator.run.method != "inverse_iteration":  # These traces begin with the start.
        ways.append(_Reading(moves[1:], "iterate"))
    yield from ways
    start = narrator.start if narrator.dense else narrator.run.start
    if start is not None and distance(own[0], start, _freedom(narrator), rounding_of(own)[0]) <= 1:
        yield from (replace(way, skipped=1) for way in ways)


def _agreeing(narrator: Narrator, own: list[Array], reading: _Reading) -> tuple[int, Any]:
    """How many of the student's steps agree on this reading, and what the next should have been."""
    freedom, units = _freedom(narrator), rounding_of(own)
    successors = Successors(narrator, reading.noun == "sweep")
    previous = narrator.start if narrator.dense else narrator.run.start
    strayed = False
    for place in range(reading.skipped, len(own)):
        step, unit = place - reading.skipped, units[place]
        i = reading.numbers[step] if step < len(reading.numbers) else None
        slack = unit + 2 * np.max(units[max(place - 1, 0)] * (place > 0)) * _gain(
            own, place, freedom
        )
        options = [] if previous is None else successors.after(previous, i, float(np.max(slack)))
        tried = [(x, slack, choice) for x, choice in options]
        if i is not None and not (strayed and options):
            # Without a rule to take each step afresh, the rounding of all before it adds up.
            loose = slack if options else unit + (slack - unit) * max(place, 1) ** 0.5
            tried.insert(0, (_state(narrator, i), loose, narrator.trace[i].indices))
        if not tried:
            return place, None
        misses = [distance(own[place], x, freedom, allowed) for x, allowed, _ in tried]
        best = 0 if misses[0] <= 1 else int(np.argmin(misses))
        if not misses[best] <= 1:
            return place, tried[0][0]
        strayed = strayed or (best > 0 and misses[0] > 10)
        previous, successors.last = own[place], tried[best][2]
    return len(own), None


def _gain(own: list[Array], place: int, freedom: str) -> float:
    """By how much an iterate that is not scaled back magnifies the rounding of the one before."""
    if freedom != "scale" or not place:
        return 1.0
    return float(abs(own[place]).max() / (abs(own[place - 1]).max() or 1.0))


def _report(narrator: Narrator, reading: _Reading, step: int, yours: Array, ours: Array) -> str:
    misses = np.nan_to_num(abs(yours - ours), nan=np.inf)
    worst = np.unravel_index(misses.argmax(), misses.shape)
    place = at(worst) if len(worst) == 2 else str(worst[0] + 1)
    before = f"The {counted(step, 'step')} before it agree{'s' * (step == 1)}. " * bool(step)
    sentence = f"{before}The largest difference is at entry {place}."
    found = Frame(f"The first difference is at your step {step + 1}", sentence)
    found.numbers = {"yours": yours, "it should be": ours}
    parts = [narrator.title, typesetting.as_text(found, None)]
    if step < len(reading.numbers):
        last = first = reading.numbers[step]
        sweep = narrator.trace[last].sweep
        while (
            reading.noun == "sweep" and sweep and first and narrator.trace[first - 1].sweep == sweep
        ):
            first -= 1
        frames = (narrator.frame(i) for i in range(first, min(last + 1, first + 6)))
        parts.append(f"How the traced run takes that {reading.noun}. {narrator.conventions}")
        parts += [typesetting.as_text(frame, None) for frame in frames]
    return "\n\n".join(parts)
