"""Pictures of a solver's run, and of what a matrix does."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import MaxNLocator

from ... import inputs
from ...eigen.symmetric.dense import eigh
from ...inputs import Array
from ..convergence import curves
from ..narration import TITLES, Narrator, traced_run
from ..player import thinned, turning_angles
from .canvas import axes_or_new, draw_arrow, draw_legend

_FLOOR = 1e-17


def convergence(result: Any, ax: Axes | None = None, *, label: str | None = None) -> Axes:
    """The error of a traced run at each step, and what the theory predicts (dashed)."""
    ax, found = axes_or_new(ax), curves(result)
    name = label or TITLES[traced_run(result)[0].method]
    steps = found.first + np.arange(len(found.observed))
    observed, predicted = np.maximum(found.observed, _FLOOR), np.maximum(found.predicted, _FLOOR)
    (line,) = ax.semilogy(steps, observed, marker="o" * (len(steps) < 40), markersize=4, label=name)
    if len(predicted):
        theory = f"predicted, {found.theory}"
        ax.semilogy(
            steps[: len(predicted)],
            predicted,
            "--",
            color=line.get_color(),
            alpha=0.6,
            label=theory,
        )
    ax.set(xlabel=found.step, ylabel=found.quantity)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(alpha=0.25)
    draw_legend(ax, list(ax.lines), [line.get_label() for line in ax.lines])
    return ax


def unit_circle(a: Any, ax: Axes | None = None) -> Axes:
    """The unit circle, its image under a symmetric 2 × 2 matrix, and the eigenvectors as axes."""
    matrix = inputs.as_numbers(a)
    inputs.require_real(matrix, "unit_circle")
    if matrix.shape != (2, 2):
        raise ValueError(f"unit_circle draws a 2 × 2 matrix, not {inputs.describe(matrix.shape)}")
    (values, vectors), ax, angles = eigh(matrix), axes_or_new(ax), np.linspace(0, 2 * np.pi, 200)
    circle = np.array([np.cos(angles), np.sin(angles)])
    ax.plot(*circle, color="0.55", label="unit circle")
    ax.plot(*(matrix @ circle), color="C0", label="its image")
    for value, v, color in zip(values[::-1], vectors.T[::-1], ("C3", "C2"), strict=True):
        v = v * np.sign(v[np.abs(v).round(9).argmax()])
        x, y = value * v
        ax.plot([0, x], [0, y], "--", color=color, label=f"Av = {value:.4g}·v")
        ax.plot(x, y, "o", color=color)
        draw_arrow(ax, v, color, 2)
    ax.set_aspect("equal", adjustable="datalim")
    ax.grid(alpha=0.25)
    ax.legend(loc="upper left", fontsize="small")
    return ax


def animation(
    result: Any, ax: Axes | None = None, *, most_frames: int = 200, interval: int = 250
) -> FuncAnimation:
    """A traced run as an animation: the matrix's magnitudes, or the iterate turning.

    `.save("run.gif")`.
    """
    narrator, ax = Narrator(result), axes_or_new(ax)
    frames = list(narrator.frames(thinned(len(narrator), most_frames)))
    angles = turning_angles(narrator, frames)

    def draw(i: int) -> list[Any]:
        ax.clear()
        frame = frames[i]
        if narrator.dense and frame.matrix is not None:
            draw_magnitudes(ax, frame.matrix / narrator.norm, frame.bulge or frame.target)
        elif not narrator.has_iterates:
            vectors = [earlier.vector for earlier in frames[: i + 1] if earlier.vector is not None]
            ax.plot(*vectors[-1:], drawstyle="steps-mid")
            ax.set(xlabel="entry of the newest basis vector", ylim=(-1, 1))
        else:
            ax.plot(np.cos(circle := np.linspace(0, 2 * np.pi, 100)), np.sin(circle), color="0.8")
            ax.plot([-1.15, 1.15], [0, 0], "--", color="0.5")
            ax.text(1.17, 0, "eigenvector", va="center", color="0.4")
            ax.set(aspect="equal", xticks=[], yticks=[], xlim=(-1.25, 1.9), ylim=(-1.2, 1.2))
            if (angle := angles[i]) is not None:
                draw_arrow(ax, np.array([np.cos(angle), np.sin(angle)]), "C0", 2.5)
        ax.set_title(frame.heading, fontsize="medium")
        return []

    figure: Any = ax.figure
    return FuncAnimation(figure, draw, len(frames), interval=interval)


def draw_magnitudes(ax: Axes, matrix: Array, marked: tuple[int, int] | None = None) -> Any:
    """A heat map from 1e-12 to 1, blank below that, with a ring around one entry."""
    colors = colormaps["YlGnBu"].with_extremes(bad="white", under="white")
    image = ax.imshow(np.abs(matrix), cmap=colors, norm=LogNorm(1e-12, 1.0, clip=False))
    if marked:
        ring: Any = {"markersize": max(6, 130 / max(matrix.shape)), "markeredgewidth": 2}
        ax.plot(marked[1], marked[0], "o", fillstyle="none", color="#f4511e", **ring)
    ax.set(xticks=[], yticks=[])
    return image
