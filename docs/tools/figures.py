"""Redraw every figure: python docs/tools/figures.py

The examples that need public data are redrawn if LINALG_SCRATCH_DATA names its folder, and those
that download a model if huggingface_hub is installed. The speed plot is drawn from
docs/figures/bench.json, which `linalg-scratch bench --tier full --output` writes.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import linalg_scratch as ls
from linalg_scratch.bench import report, timing
from linalg_scratch.study.plot.solvers import draw_magnitudes

DOCS = Path(__file__).parents[1]


def panels(count: int, height: float = 3.8) -> tuple[Figure, np.ndarray]:
    figure = Figure((5.2 * count, height), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def film(axes: np.ndarray, a: np.ndarray, steps: list, titles: list[str]) -> None:
    for ax, step, title in zip(axes, steps, titles, strict=True):
        state = a if step is None else step.matrix
        draw_magnitudes(ax, state / ls.spectral_norm(a), step and step.bulge)
        ax.set_title(title, fontsize="medium")


def at_work() -> Figure:
    figure = Figure((12, 4.7), layout="constrained")
    top, bottom = figure.subplots(2, 6)
    a = ls.gallery.symmetric("uniform", 14)
    ends = {step.sweep: step for step in ls.jacobi_eigh(a, trace=True).trace}
    film(
        top, a, [None, *(ends[i] for i in range(2, 7))], ["A", *(f"sweep {i}" for i in range(2, 7))]
    )
    b = ls.gallery.general("uniform", 14, 14)
    steps = list(ls.golub_kahan_svd(b, trace=True).trace)
    first = next(i for i, step in enumerate(steps) if step.sweep)
    titles = ["A", "reflectors", "bidiagonal", "a bulge", "chased down", "diagonal"]
    film(bottom, b, [None, *(steps[i] for i in (9, first - 1, first + 4, first + 19, -1))], titles)
    top[0].set_ylabel("Jacobi", fontsize="large")
    bottom[0].set_ylabel("Golub-Kahan", fontsize="large")
    return figure


def eigenvectors() -> Figure:
    figure, (left, right) = panels(2, 4.2)
    ls.plot.unit_circle([[3, 1], [1, 3]], left).set_title("[[3, 1], [1, 3]]")
    ls.plot.unit_circle([[1, 1.5], [1.5, -0.5]], right).set_title("[[1, 1.5], [1.5, −0.5]]")
    return figure


def power() -> Figure:
    figure, (left, right) = panels(2, 4.2)
    a, start = ls.gallery.with_eigenvalues([10, 7, 3, 1]), np.ones(4)
    ls.plot.convergence(ls.power_iteration(a, v0=start, trace=True), left)
    ls.plot.convergence(ls.inverse_iteration(a, 9.5, v0=start, trace=True), left)
    cubic = ls.inverse_iteration(a, 9, rayleigh=True, v0=start, trace=True)
    ls.plot.convergence(cubic, left, label="Rayleigh-quotient iteration").set_ylim(1e-16, 1e7)
    left.set_yticks(10.0 ** np.arange(-16, 1, 4))

    values = 0.2 ** np.arange(16)
    a = ls.gallery.with_eigenvalues(values)
    for deflation in ("projection", "hotelling"):
        steps = ls.power_iteration(a, 9, deflation=deflation, trace=True).trace
        last = {step.indices[0]: step.vector for step in steps if step.kind == "iterate"}
        known = np.array([step.vector for step in steps if step.kind == "deflation"])
        leaning = np.array([np.abs(known[:j] @ last[j]).max() for j in range(1, 9)])
        right.semilogy(range(2, len(leaning) + 2), leaning.clip(1e-17), "o-", label=deflation)
    right.set(xlabel="pair j, with λⱼ = 0.2ʲ⁻¹", ylabel="largest overlap with an earlier vector")
    right.grid(alpha=0.25)
    right.legend()
    return figure


def jacobi() -> Figure:
    figure, (left, right) = panels(2)
    ls.plot.convergence(
        ls.jacobi_eigh(ls.gallery.symmetric("uniform", 10), pivot="classical", trace=True), left
    )
    sizes = np.array([5, 10, 20, 40, 80, 160])
    for pivot in ("cyclic", "classical"):
        counts = [
            ls.jacobi_eigh(ls.gallery.buckling_beam(n), pivot=pivot).iterations for n in sizes
        ]
        right.loglog(sizes, counts, "o-", label=pivot)
    right.loglog(sizes, 2 * sizes**2, "--", color="0.5", label="2n²")
    right.set(xlabel="n, for the buckling beam", ylabel="rotations")
    right.set_xticks(sizes, map(str, sizes))
    right.minorticks_off()
    right.legend()
    return figure


def qr() -> Figure:
    figure, (left, right) = panels(2)
    a = ls.gallery.with_eigenvalues([9, 7, 5, 4, 2], seed=3)
    ls.plot.convergence(ls.qr_eigh(a, shift=None, trace=True), left, label="no shift")
    ls.plot.convergence(ls.qr_eigh(a, trace=True), left, label="Wilkinson's shift")
    poles, x = np.array([1, 2, 3, 4]), np.linspace(0, 5.5, 3000)
    f = 1 + (0.25 / (poles - x[:, None])).sum(axis=1)
    right.plot(x, np.where(np.abs(f) < 8, f, np.nan), label="f(λ)")
    right.plot(
        ls.eigvalsh(np.diag(poles) + 0.25), np.zeros(4), "o", color="C3", label="eigenvalues"
    )
    right.vlines(poles, -6, 6, "0.7", ":")
    right.axhline(0, color="0.7", linewidth=0.8)
    right.set(xlabel="λ", ylim=(-6, 6), title="The secular equation")
    right.legend(loc="lower right")
    return figure


def golub_kahan() -> Figure:
    figure = Figure((12, 2.4), layout="constrained")
    a = np.diag(np.arange(6.0, 0, -1)) + np.diag(np.ones(5), 1)
    steps = ls.golub_kahan_svd(a, trace=True).trace
    titles = ["B", "columns 1, 2", "rows 1, 2", "columns 2, 3", "rows 2, 3", "after the sweep"]
    film(figure.subplots(1, 6), a, [None, *steps[:4], steps[9]], titles)
    return figure


def pca() -> Figure:
    figure, (left, right) = panels(2, 4.2)
    points = np.random.default_rng(0).multivariate_normal([0, 0], [[3, 2], [2, 2]], 500)
    model = ls.PCA().fit(points)
    left.scatter(*points.T, s=6, color="0.6")
    for i, (x, y) in enumerate(2 * model.loadings_.T):
        left.annotate("", (x, y), (0, 0), arrowprops={"arrowstyle": "-|>", "color": "C3", "lw": 2})
        left.text(x - 0.5, y + 0.4, f"PC{i + 1}", color="C3", weight="bold", ha="center")
    left.set_aspect("equal", adjustable="datalim")

    spreads = np.geomspace(1, 1e-12, 13)
    half = ls.gallery.with_singular_values(spreads, 100, 13)
    table = np.vstack([half, -half]) / np.sqrt(2)
    squared = np.sqrt(ls.eigvalsh(table.T @ table)[::-1].clip(0))
    for label, found, style in (
        ("√eigvalsh(XᵀX)", squared, "s-"),
        ("svdvals(X)", ls.svdvals(table), "x-"),
        ("PCA", ls.PCA().fit(table).singular_values_, "o-"),
    ):
        errors = np.abs(found / spreads - 1).clip(1e-16)
        right.loglog(spreads, errors, style, label=label, fillstyle="none")
    right.set(
        xlabel="a component's spread, relative to the first",
        ylabel="its relative error",
        xlim=(2, 5e-13),
    )
    right.grid(alpha=0.25)
    right.legend()
    return figure


def lanczos() -> Figure:
    figure, (ax,) = panels(1, 4)
    gaps = np.geomspace(0.3, 1e-3, 8)
    for name, solve in (("power iteration", ls.power_iteration), ("Lanczos", ls.lanczos)):
        spectra = (np.append(1, np.linspace(0, 1 - gap, 1499)) for gap in gaps)
        ax.loglog(
            gaps, [solve(np.diag(values), 1).iterations for values in spectra], "o-", label=name
        )
    ax.loglog(gaps, 23 / gaps, "--", color="C0", alpha=0.5, label="23 / gap")
    ax.loglog(gaps, 12 / np.sqrt(gaps), "--", color="C1", alpha=0.5, label="12 / √gap")
    ax.set(xlabel="gap, 1 − λ₂/λ₁", ylabel="products for a residual of 1e-10")
    ax.legend()
    return figure


def schur() -> Figure:
    figure = Figure((12, 2.4), layout="constrained")
    a = ls.gallery.unsymmetric("uniform", 7)
    steps = list(ls.schur(a, trace=True).trace)
    first = next(i for i, step in enumerate(steps) if step.kind == "chase")
    chosen = [None, *(steps[first + i] for i in (-1, 0, 2, 5)), steps[-1]]
    titles = ["A", "Hessenberg", "a bulge", "chased down", "after the sweep", "Schur form"]
    film(figure.subplots(1, 6), a, chosen, titles)
    return figure


def in_the_plane(ax: Axes, values: np.ndarray, **style: object) -> None:
    ax.plot(values.real, values.imag, linestyle="none", **style)
    ax.set(aspect="equal", adjustable="datalim", xlabel="real part")


def sensitivity() -> Figure:
    figure, axes = panels(2, 4.2)
    rng = np.random.default_rng(0)
    matrices = {
        "Jordan block, n = 10": ls.gallery.jordan(10),
        "Grcar, n = 80": ls.gallery.grcar(80),
    }
    for ax, (title, a) in zip(axes, matrices.items(), strict=True):
        for size in (1e-5, 1e-10):
            values = ls.eigvals(a + size * rng.normal(size=(40, *a.shape)) / len(a))
            in_the_plane(ax, values.ravel(), marker=".", markersize=3, label=f"‖E‖ = {size:.0e}")
        in_the_plane(ax, ls.eigvals(a), marker="+", color="k", label="E = 0")
        ax.set(title=title, ylabel="imaginary part")
    axes[1].legend(loc="center left")
    return figure


def arnoldi() -> Figure:
    figure = Figure((11, 3.6), layout="constrained")
    a = np.random.default_rng(0).normal(size=(200, 200)) / 200**0.5
    a[:3, :3] += [[1.8, 0, 0], [0, -0.5, 1.2], [0, -1.2, -0.5]]
    h = ls.hessenberg(a).H  # Arnoldi's H, for the first axis as the start.
    for ax, m in zip(figure.subplots(1, 3), (10, 30, 60), strict=True):
        in_the_plane(ax, ls.eigvals(a), marker=".", color="0.65", label="eigenvalues")
        in_the_plane(ax, ls.eigvals(h[:m, :m]), marker="o", fillstyle="none", label="Ritz values")
        ax.set_title(f"{m} steps")
    ax.legend(loc="upper right")
    return figure


def generalized() -> Figure:
    figure, (left, right) = panels(2)
    stiffness, mass = ls.gallery.fe_beam(40)
    values, modes = ls.eigh(stiffness, b=mass)
    for value, deflections in zip(values[:3], modes[::2].T, strict=False):
        shape = np.append(0, deflections / deflections[-1])
        left.plot(np.linspace(0, 1, 41), shape, label=f"ω = {value**0.5:.2f}")
    left.set(xlabel="place along the beam", ylabel="deflection")
    left.legend()
    for height, spectrum in ((1, values), (0, 1 / values)):
        scaled = spectrum / spectrum.max()
        right.plot(scaled, np.full(80, height), "|", color="0.5", markersize=22)
        right.scatter(scaled[:3], np.full(3, height), 70, ["C0", "C1", "C2"], zorder=3)
    right.set(xlabel="share of the largest; the dots are the three modes", ylim=(-0.6, 1.6))
    right.set_yticks([0, 1], ["1 / λ", "λ"])
    return figure


def least_squares() -> Figure:
    figure, (ax,) = panels(1, 4)
    tables = [np.vander(np.linspace(0, 1, 100), n) for n in range(2, 17)]
    conditions = np.array([ls.cond(a) for a in tables])
    for label, solve in (
        ("normal equations", lambda a, b: np.linalg.solve(a.T @ a, a.T @ b)),
        ("lstsq", lambda a, b: ls.lstsq(a, b)[0]),
    ):
        errors = [abs(solve(a, a.sum(axis=1)) - 1).max() for a in tables]
        ax.loglog(conditions, np.clip(errors, 1e-16, None), "o", label=label)
    for power, label in ((2, "ε·κ²"), (1, "ε·κ")):
        ax.loglog(conditions, 2e-16 * conditions**power, "--", color=f"C{2 - power}", label=label)
    ax.set(xlabel="κ, for degrees 1 to 15", ylabel="error of the coefficients", ylim=(1e-17, 1e3))
    ax.legend()
    return figure


def speed() -> Figure:
    results = json.loads((DOCS / "figures/bench.json").read_text())["results"]
    return report.time_plot([timing.Measurement.from_json(item) for item in results])


def redraw_examples(folder: Path) -> None:
    data, can_download = os.environ.get("LINALG_SCRATCH_DATA"), find_spec("huggingface_hub")
    examples = {
        "curvature": [],
        "eigenfaces": [f"{data}/faces/orl_faces.npz"] if data else None,
        "pagerank": [f"{data}/graphs/wiki-Vote.txt"] if data else None,
        "embeddings": [] if can_download else None,
        "low_rank": [] if can_download else None,
    }
    for name, arguments in examples.items():
        print(f"{name}{': skipped' * (arguments is None)}", flush=True)
        if arguments is not None:
            script, picture = DOCS / f"examples/{name}.py", folder / f"{name}.png"
            subprocess.run([sys.executable, script, *arguments, "--picture", picture], check=True)


def redraw_handbook(folder: Path) -> None:
    symmetric = at_work, eigenvectors, power, jacobi, qr, golub_kahan, pca, lanczos, generalized
    for draw in (*symmetric, schur, sensitivity, arnoldi, least_squares, speed):
        ls.plot.save(draw(), folder / f"{draw.__name__}.png")


if __name__ == "__main__":
    redraw_handbook(DOCS / "figures")
    redraw_examples(DOCS / "figures")
