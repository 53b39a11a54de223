"""The player's page: `page.html`, `player.css` and `player.js`, with one run's frames as data.

A frame carries only the entries that changed, as the six digits that the text prints.
"""

import base64
import html
import json
import math
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from ...eigen.iterative.inverse import inverse_iteration
from ...eigen.iterative.power import power_iteration
from ...inputs import Array
from ...results import ConvergenceError
from ..narration import Narrator, is_symmetric
from ..narration.frame import Frame, length, number
from ..typesetting import shown

LARGEST_SIDE = 100
_MOST_FRAMES = 6000
_MOST_ENTRIES = 600_000  # Of all the vectors.
_MOST_BARS = 2000


def render_page(title: str, narrator: Narrator) -> str:
    """One self-contained HTML file."""
    if narrator.dense and max(narrator.trace.shape) > LARGEST_SIDE:
        raise ValueError(
            f"the player shows matrices of up to {LARGEST_SIDE} rows; print the explanation instead"
        )
    names = "page.html", "player.css", "player.js"
    page, css, js = (files(__name__).joinpath(name).read_text("utf-8") for name in names)
    data = json.dumps(_data(narrator), ensure_ascii=False, separators=(",", ":"))
    data = data.replace("<", "\\u003c")  # So that no text can end the script that holds it.
    return Template(page).substitute(title=html.escape(title), data=data, css=css, js=js)


def thinned(count: int, most: int) -> list[int]:
    """At most `most` step numbers: the first half in a row, and the others evenly spread."""
    if count <= most:
        return list(range(count))
    spread = np.linspace(most // 2, count - 1, most - most // 2).astype(int)
    return [*range(most // 2), *spread.tolist()]


def turning_angles(narrator: Narrator, frames: list[Frame]) -> list[float | None]:
    """Each iterate's angle from its eigenvector, in the plane of the two. None if that is unknown.

    The side is that of the pair's first vector, or the opposite one.
    """
    vectors = {i: f.vector / length(f.vector) for i, f in enumerate(frames) if f.vector is not None}
    goals: dict[int, Any] = {frames[i].pair: v for i, v in vectors.items()}
    first = {frames[i].pair: v for i, v in reversed(vectors.items())}
    if goals and not (narrator.run.converged and narrator.trace.complete):
        goals[max(goals)] = _destination(narrator, max(goals), goals[max(goals)])
    angles: list[float | None] = [None] * len(frames)
    for i, v in vectors.items():
        goal, start = goals[frames[i].pair], first[frames[i].pair]
        if narrator.has_iterates and goal is not None:
            along = np.vdot(goal, v)
            across = v - along * goal
            side = math.copysign(length(across), np.vdot(across, start).real)
            angles[i] = math.atan2(side, abs(along) if along.imag else along.real)
    return angles


def _destination(narrator: Narrator, pair: int, v: Array) -> Array | None:
    """The eigenvector that a run which was cut short would have reached."""
    run, a = narrator.run, narrator.run.matrix
    if a is None or not narrator.has_iterates or np.iscomplexobj(v):
        return None
    for known in narrator.iterates.found[:pair]:
        a = a - np.outer(a @ known.vector, known.vector)
    try:
        if run.method == "power_iteration":
            goal = power_iteration(a, v0=v, max_iter=20_000)
        else:
            rayleigh = run.options["rayleigh"]
            shift = None if rayleigh else narrator.trace[0].shift
            goal = inverse_iteration(a, shift, rayleigh=rayleigh, v0=v, max_iter=2000)
    except ConvergenceError, IndexError:
        return None
    return goal.eigenvectors[:, 0] * (-1 if np.vdot(goal.eigenvectors[:, 0], v).real < 0 else 1)


def _data(narrator: Narrator) -> dict[str, Any]:
    dense, start, symmetric = narrator.dense, narrator.start, is_symmetric(narrator.run)
    start = None if start is None or max(start.shape) > LARGEST_SIDE else start
    bars = 1 if dense else min(narrator.trace.shape[0], _MOST_BARS) + 1
    chosen = thinned(len(narrator), min(_MOST_FRAMES, _MOST_ENTRIES // bars))
    state, frames, kept, places, entries = (
        np.zeros(0 if start is None else start.size),
        [],
        [],
        [],
        [],
    )
    for frame in narrator.frames(chosen):
        changed = np.zeros(0, int)
        if start is not None and frame.matrix is not None:
            now = (np.triu(frame.matrix) if symmetric else frame.matrix).ravel()
            changed, state = np.flatnonzero(now != state), now
        places.append(changed)
        entries.append(state[changed])
        frames.append(_frame_data(frame, len(changed)))
        kept += [frame] * (not dense)
    for data, angle in zip(frames, turning_angles(narrator, kept), strict=False):
        data |= {} if angle is None else {"angle": float(f"{angle:.8g}")}
    return {
        "shape": (0, 0) if start is None else start.shape,
        "length": narrator.trace.shape[0],
        "errorName": narrator.error_name,
        "conventions": narrator.conventions,
        "symmetric": symmetric,
        "dense": dense,
        "places": base64.b64encode(np.concatenate(places).astype("<u2").tobytes()).decode(),
        "entries": _packed(np.concatenate(entries)),
        "frames": frames,
    }


def _frame_data(frame: Frame, changes: int) -> dict[str, Any]:
    finite = frame.error is not None and math.isfinite(frame.error)
    data = {
        "heading": frame.heading,
        "sentence": frame.sentence,
        "stage": frame.stage or None,
        "numbers": [[name, shown(value)] for name, value in frame.numbers.items()],
        "changes": changes,
        "error": number(frame.error) if finite else None,
        "rows": frame.lines[0],
        "columns": frame.lines[1],
        "target": frame.target,
        "bulge": frame.bulge,
        "pair": frame.pair,
    }
    if frame.vector is not None:
        data["vector"] = _packed(_bars(frame.vector))
        data["moduli"] = np.iscomplexobj(frame.vector) or None
    return {name: value for name, value in data.items() if value is not None and value != ()}


def _bars(v: Array) -> Array:
    """The entries, or their moduli. Of a very long vector, the largest of each equal stretch."""
    v, stretch = abs(v) if np.iscomplexobj(v) else v, -(-len(v) // _MOST_BARS)
    rows = np.pad(v, (0, -len(v) % stretch)).reshape(-1, stretch)
    return rows[np.arange(len(rows)), abs(rows).argmax(axis=1)]


def _packed(numbers: Array) -> str:
    """Four bytes for each: its six digits times 1,024, plus its exponent from −512."""
    parts = (f"{x:.5e}".replace(".", "").split("e") for x in numbers.tolist())
    words = [int(digits) * 1024 + int(exponent) - 5 + 512 for digits, exponent in parts]
    return base64.b64encode(np.array(words, "<i4").tobytes()).decode()
