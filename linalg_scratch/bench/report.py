"""Showing measurements: the machine that made them, two tables, and a plot."""

import math
import platform
import statistics
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController
lazy from matplotlib.figure import Figure

from ..primitives.runtime.threads import thread_limit
from ..text import text_table
from .timing import Measurement


@cache
def machine() -> dict[str, Any]:
    """The processor, the BLAS, the thread count and the versions."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        model = next(line for line in lines if line.startswith("model name"))
        processor = model.split(":", 1)[1].strip()
    libraries = ThreadpoolController().select(user_api="blas").info()
    blas = {
        f"{info['internal_api']} {info['version']} ({info.get('architecture', 'default')} kernels)"
        for info in libraries
        if info["internal_api"] != "linalg_scratch"  # The stand-in for Accelerate.
    }
    versions = {name: version(name) for name in ("numpy", "scipy", "numba")}
    return {
        "processor": processor,
        "blas": ", ".join(sorted(blas)) or "unknown",
        "threads": thread_limit(),
        "python": platform.python_version(),
        **versions,
    }


def tables(measurements: list[Measurement]) -> str:
    """Every case, and then a summary of each solver."""
    cases, summary = _case_rows(measurements), _summary_rows(measurements)
    return f"{text_table(cases, left=3)}\n\n{text_table(summary, left=2)}"


def _case_rows(measurements: list[Measurement]) -> list[list[str]]:
    """A row for each peer of each case, with both sides' errors."""
    rows = [["solver", "input", "peer", "time", "peer's", "ratio", "spread"]]
    rows[0] += ["residual", "peer's", "orthog.", "peer's", "rel. error", "peer's"]
    for item in measurements:
        ours = item.ours
        for i, peer in enumerate(item.peers):
            case = ["", ""] if i else [item.group, item.label + " INACCURATE" * (not item.correct)]
            times = _duration(ours.seconds), _duration(peer.seconds)
            ratios = f"{peer.ratio:.3g}×", f"{peer.lowest:.3g}–{peer.highest:.3g}"
            errors = ours.residual, peer.residual, ours.orthogonality, peer.orthogonality
            relative_errors = ours.relative_error, peer.relative_error
            cells = [f"{error:.2g}" for error in errors]
            cells += ["" if error is None else f"{error:.0e}" for error in relative_errors]
            rows.append([*case, peer.name, *times, *ratios, *cells])
    return rows


def _summary_rows(measurements: list[Measurement]) -> list[list[str]]:
    """For each solver and peer, the geometric mean of the ratios and the worst of them."""
    groups: dict[tuple[str, str], list[tuple[float, str]]] = {}
    for item in measurements:
        for peer in item.peers:
            groups.setdefault((item.group, peer.name), []).append((peer.ratio, item.label))
    rows = [["solver", "peer", "geometric mean", "worst", "at"]]
    for (group, peer_name), found in groups.items():
        mean = statistics.geometric_mean(ratio for ratio, _ in found)
        rows.append([group, peer_name, f"{mean:.3g}×", f"{min(found)[0]:.3g}×", min(found)[1]])
    return rows


def _duration(seconds: float) -> str:
    if seconds < 0.9995e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def time_plot(measurements: list[Measurement]) -> Any:
    """Time against n, with a panel for each solver that was timed at several plain sizes."""
    groups: dict[str, list[Measurement]] = {}
    for item in measurements:
        groups.setdefault(item.group, []).append(item)
    timed = {name: items for name, items in groups.items() if "," not in name and len(items) > 1}
    plain = {name: items for name, items in timed.items() if all(x.label.isdigit() for x in items)}
    groups = plain or groups
    columns = min(len(groups), 4)
    figure = Figure((3.4 * columns, 3.1 * math.ceil(len(groups) / columns)), layout="constrained")
    axes = figure.subplots(math.ceil(len(groups) / columns), columns, squeeze=False).ravel()
    for ax, (name, items) in zip(axes, groups.items(), strict=False):
        for timings in zip(*([item.ours, *item.peers] for item in items), strict=True):
            label = "this solver" if timings[0].name == "ours" else timings[0].name
            sizes, seconds = [item.n for item in items], [timing.seconds for timing in timings]
            ax.loglog(sizes, seconds, "o-", markersize=3, label=label)
        ax.set_title(name, parse_math=False)
        ax.set(xlabel="n", ylabel="seconds")
        ax.set_xscale("log", base=2)
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.tick_params(which="minor", labelbottom=False, labelleft=False)
        ax.grid(alpha=0.25)
        ax.legend(fontsize="small")
    for ax in axes[len(groups) :]:
        ax.set_axis_off()
    return figure
