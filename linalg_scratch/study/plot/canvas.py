"""What all the pictures share: figures, arrows, legends and saving."""

import io
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from matplotlib import pyplot

from ...files import PathLike, atomic_write
from ...inputs import Array


def save(figure: Any, path: PathLike) -> None:
    """Write a figure atomically, in the format that its name ends in."""
    picture = io.BytesIO()  # Some formats go back over what they wrote, which a pipe cannot.
    figure.savefig(picture, format=Path(path).suffix[1:].lower() or "png", dpi=110)
    with atomic_write(path) as file:
        file.write(picture.getbuffer())


def new_figure(size: tuple[float, float] | None = None) -> Figure:
    """A figure that a notebook or `pyplot.show` will display."""
    return pyplot.figure(figsize=size, layout="constrained")


def axes_or_new(ax: Axes | None) -> Axes:
    """The caller's axes, or those of a new figure."""
    return new_figure().add_subplot() if ax is None else ax


def draw_arrow(ax: Axes, tip: Array, color: str, width: float) -> None:
    """An arrow from the origin."""
    style = {"arrowstyle": "-|>", "color": color, "lw": width, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", (tip[0], tip[1]), (0, 0), arrowprops=style)


def draw_legend(
    ax: Axes, handles: list[Any], labels: list[Any], title: str = "", **place: Any
) -> None:
    """A legend whose labels appear as typed."""
    legend = ax.legend(handles, ["x"] * len(handles), title=title, fontsize="small", **place)
    legend.get_title().set_parse_math(False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)  # Set afterwards, as a leading _ would hide it.
