"""Pictures of a fitted PCA."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ... import inputs
from ...inputs import Array
from ...pca.model import PCA
from ...text import printable
from .canvas import axes_or_new, draw_arrow, draw_legend, new_figure

_MOST_GROUPS, _MOST_NAMES, _MOST_ARROWS, _MOST_POINTS = 20, 60, 15, 50_000
_MISSING = (None, "", "NA", "N/A")


def scree(model: PCA, ax: Axes | None = None) -> Axes:
    """Each component's share of the variance, and their running total."""
    ax, ratios = axes_or_new(ax), model.explained_variance_ratio_
    numbers = np.arange(1, len(ratios) + 1)
    ax.bar(numbers, ratios, 0.8 if len(ratios) < 50 else 1.0, label="each component")
    marker = "o" * (len(ratios) < 30)
    ax.plot(numbers, ratios.cumsum(), color="C1", marker=marker, markersize=4, label="cumulative")
    ax.set(xlabel="component", ylabel="share of the variance", ylim=(0, 1.04))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="center right", fontsize="small")
    return ax


def scores(
    model: PCA,
    X: Any,
    labels: Sequence[Any] | None = None,
    ax: Axes | None = None,
    *,
    components: tuple[int, int] = (0, 1),
    color: Sequence[Any] | None = None,
    legend: str = "",
) -> Axes:
    """The rows in the plane of two components, coloured by label, or named if the labels differ.

    `color` has a group or a number for each row, and leaves the labels to name the points.
    `legend` is its title.
    """
    ax, points = axes_or_new(ax), _plane(model.transform(X), components)
    for what, given in ("labels", labels), ("colours", color):
        if given is not None and len(given) != len(points):
            raise ValueError(f"there are {len(given)} {what} for {len(points)} rows")
    few = min(_MOST_GROUPS, len(points) - 1, len(points) // 2 + 1)
    if color is None and labels is not None and len({*map(str, labels)}) <= few:
        _scatter_groups(ax, points, labels, legend)
        labels = None
    elif color is None:
        _scatter(ax, points, "C0")
    elif (amounts := _as_amounts(color)) is None:
        _scatter_groups(ax, points, color, legend)
    else:
        shades = colormaps["viridis"].with_extremes(bad="0.8")
        dots = _scatter(ax, points, amounts, cmap=shades, plotnonfinite=True)
        bar: Any = ax.figure.colorbar(dots, ax=ax)
        bar.solids.set_alpha(1)
        bar.set_label(_short(legend), parse_math=False)
    if labels is not None and len(labels) <= _MOST_NAMES:
        _name_points(ax, points, [*map(_short, labels)])
    _label_plane(ax, model, components)
    return ax


def biplot(
    model: PCA, X: Any, ax: Axes | None = None, *, components: tuple[int, int] = (0, 1)
) -> Axes:
    """The scores, with an arrow for each of the columns that load most on the two components."""
    ax, points = axes_or_new(ax), _plane(model.transform(X), components)
    arrows, names = _plane(model.loadings_, components), model.column_labels()
    lengths = np.hypot(*arrows.T)
    arrows = arrows / (lengths.max() or 1.0) * 0.85 * (np.abs(points).max() or 1.0)
    _scatter(ax, points, "0.65")
    shown = {j: _short(names[j], 20) for j in np.argsort(-lengths, kind="stable")[:_MOST_ARROWS]}
    room = max(
        1.7, 1 / (1 - 0.033 * max(map(len, shown.values())))
    )  # For the names, at both sides.
    reach = np.abs(arrows).max() * room
    taken: list[tuple[float, float]] = []
    for j, name in shown.items():
        draw_arrow(ax, arrows[j], "C3", 1.2)
        x, y = arrows[j] * 1.03
        while any(abs(y - v) < 0.055 * reach and abs(x - u) < 0.4 * reach for u, v in taken):
            y += np.copysign(0.01 * reach, y)  # Step aside from the names already written.
        taken.append((x, y))
        ax.plot([arrows[j, 0], x], [arrows[j, 1], y], ":", color="C3", linewidth=0.7)
        style: Any = {"ha": "left" if x >= 0 else "right", "va": "center", "parse_math": False}
        ax.text(x, y, name, color="C3", fontsize=8, **style)
        ax.update_datalim([(x * room, y * 1.1)])
    _label_plane(ax, model, components)
    ax.set_aspect("equal", adjustable="datalim")
    ax.autoscale_view()
    return ax


def component_images(model: PCA, shape: tuple[int, int], count: int = 12, axes: Any = None) -> Any:
    """The first components as images of this shape, such as eigenfaces. Returns the axes."""
    if shape[0] * shape[1] != (d := model.n_features_in_):
        raise ValueError(f"an image of {inputs.describe(shape)} does not have {d:,} pixels")
    count = min(count, model.n_components_)
    if axes is None:
        rows, columns = -(-count // 6), min(count, 6)
        size = 1.5 * columns, (1.5 * shape[0] / shape[1] + 0.3) * rows
        axes = new_figure(size).subplots(rows, columns, squeeze=False)
    for i, ax in enumerate(np.ravel(axes)):
        ax.set_axis_off()
        if i < count:
            image = model.components_[i].reshape(shape)
            ax.imshow(image, cmap="gray", vmin=-np.abs(image).max(), vmax=np.abs(image).max())
            ax.set_title(f"PC{i + 1} ({model.explained_variance_ratio_[i]:.1%})", fontsize="small")
    return axes


def overview(model: PCA, X: Any, labels: Sequence[Any] | None = None, **coloring: Any) -> Figure:
    """The usual three side by side: scree, scores and biplot. `scores` takes the `coloring`."""
    figure = Figure((15, 4.8), layout="constrained")
    left, middle, right = figure.subplots(1, 3, width_ratios=(3, 4, 4))
    scree(model, left).set_title("Variance")
    scores(model, X, labels, middle, **coloring).set_title("Scores")
    shown = f": the longest {_MOST_ARROWS} of {model.n_features_in_:,} arrows"
    biplot(model, X, right).set_title("Biplot" + shown * (model.n_features_in_ > _MOST_ARROWS))
    return figure


def _plane(table: Any, components: tuple[int, int]) -> Array:
    """Two columns. A model with one component gets zeros for the second."""
    table = np.asarray(table, float)
    if table.shape[1] == 1 and components == (0, 1):
        return np.column_stack([table, np.zeros(len(table))])
    return table[:, [inputs.count("a component", i, 0, table.shape[1] - 1) for i in components]]


def _label_plane(ax: Axes, model: PCA, components: tuple[int, int]) -> None:
    ratios = model.explained_variance_ratio_
    x, y = (f"PC{i + 1} ({ratios[i]:.1%})" if i < len(ratios) else "" for i in components)
    ax.set(xlabel=x, ylabel=y)
    ax.axhline(0, color="0.88", linewidth=0.8, zorder=0)
    ax.axvline(0, color="0.88", linewidth=0.8, zorder=0)


def _scatter(ax: Axes, points: Array, colors: Any, **style: Any) -> Any:
    """In a shuffled order, so that no group hides another. Of too many, the outliers are kept."""
    count = len(points)
    drawn = np.random.default_rng(0).permutation(count)
    if count > _MOST_POINTS:
        spread = points.std(axis=0)
        distances = np.hypot(*((points - points.mean(axis=0)) / np.where(spread, spread, 1)).T)
        outlying = distances[drawn] > np.quantile(distances, 1 - 2000 / count)
        drawn = drawn[outlying | (np.arange(count) < _MOST_POINTS)]
    style |= {"s": np.clip(4000 / count, 3, 20), "alpha": np.clip(8000 / count, 0.4, 0.8)}
    style["c"] = colors if isinstance(colors, str) else colors[drawn]
    return ax.scatter(*points[drawn].T, linewidths=0, rasterized=count > 5000, **style)


def _scatter_groups(ax: Axes, points: Array, groups: Sequence[Any], title: str) -> None:
    """A colour for each group. Of too many, the largest nine, and grey for the others."""
    sizes = Counter(names := [*map(str, groups)])
    largest = sizes.most_common(None if len(sizes) <= _MOST_GROUPS else 9)
    shown = sorted((name for name, _ in largest), key=_naturally)
    palette = [*colormaps["tab10" if len(shown) <= 10 else "tab20"](range(len(shown)))]
    if others := len(sizes) - len(shown):
        palette = [*np.delete(colormaps["tab10"](range(10)), 7, axis=0), (0.8, 0.8, 0.8, 1)]
    place = {name: i for i, name in enumerate(shown)}
    _scatter(ax, points, np.array(palette)[[place.get(name, -1) for name in names]])
    keys = [Line2D([], [], color=color, marker="o", linestyle="") for color in palette]
    texts = [_short(name or "(empty)") for name in shown] + [f"{others:,} others"] * bool(others)
    draw_legend(ax, keys, texts, _short(title), loc="upper left", bbox_to_anchor=(1, 1))


def _as_amounts(column: Sequence[Any]) -> Array | None:
    """The column as numbers, unless it has text, or so few values that they stand for groups."""
    with suppress(ValueError, TypeError):
        amounts = np.array(
            [math.nan if x in _MISSING else str(x).replace(",", ".") for x in column], float
        )
        if len(np.unique(amounts)) > 10:
            return amounts
    return None


def _short(label: Any, most: int = 30) -> str:
    text = printable(label)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _naturally(name: str) -> str:
    """A key by which "type 2" comes before "type 10"."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)


def _name_points(ax: Axes, points: Array, names: list[str]) -> None:
    """Write each name above its point, or below, or where both are taken, not at all."""
    places = points / np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1.0)
    taken: list[tuple[float, float, float]] = []
    for name, point, (x, y) in zip(names, points, places, strict=True):
        reach = 0.008 * len(name)
        for side in (1, -1):
            height = y + 0.02 * side
            if not any(abs(x - u) < reach + r and abs(height - v) < 0.03 for u, v, r in taken):
                taken.append((x, height, reach))
                style: Any = {"ha": "center", "va": "center", "fontsize": 6.5, "parse_math": False}
                ax.annotate(name, point, (0, 6 * side), textcoords="offset points", **style)
                break
    ax.margins(0.1, 0.06)
