"""`linalg-scratch explain` and `linalg-scratch compare`, which run an algorithm the same way."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option
lazy import numpy as np

lazy import linalg_scratch as ls

from ..files import atomic_write
from ..text import printable
from . import common
from .read_options import add_table_options
from .reading.options import NO_OPTIONS, ReadOptions
lazy from ..inputs import choice
lazy from ..results import ConvergenceError
lazy from ..study.compare import compare as lay_beside
lazy from ..study.explain import Explanation
lazy from ..study.narration import is_dense, values_of
lazy from .reading.matrices import read_matrix, read_table
lazy from .reading.sources import load_content
lazy from .reading.text import TextFile
lazy from .reading.typed_tables import to_dense
lazy from .typed import parse_matrix, parse_number, parse_steps

_OPTIONS = {
    "jacobi": ("pivot", "tol"),
    "power": ("start", "k", "deflation", "tol"),
    "inverse": ("start", "shift", "rayleigh", "tol"),
    "qr": ("shift",),
    "svd": ("tol",),
    "qr_iteration": ("shift",),
    "schur": (),
    "subspace": ("start", "k", "tol"),
    "lanczos": ("start", "k", "shift", "tol"),
    "arnoldi": ("start", "k", "shift", "tol"),
    "divide_conquer": (),
    "bisection": (),
    "randomized_svd": ("k",),
}
_OTHER_NAMES = {
    "power_iteration": "power",
    "inverse_iteration": "inverse",
    "subspace_iteration": "subspace",
    "francis": "schur",
}
Algorithm = Annotated[str, Argument(help=f"One of: {', '.join(_OPTIONS)}.")]
Norm = Annotated[
    str, Option(help="power, inverse: 2 scales to length 1, inf to a largest entry of 1.")
]


def _choices(
    start: Annotated[
        str | None, Option(help='The start vector, such as "1 0 0"; for subspace, its columns.')
    ] = None,
    pivot: Annotated[str | None, Option(help="jacobi: cyclic (the default) or classical.")] = None,
    shift: Annotated[
        str | None,
        Option(
            help="qr: wilkinson (the default), rayleigh or none. qr_iteration: none (the default), "
            "those or a number. inverse, lanczos, arnoldi: the number to look near."
        ),
    ] = None,
    rayleigh: Annotated[
        bool,
        Option(
            "--rayleigh",
            help="inverse: move the shift to each Rayleigh quotient. It may then leave the pair "
            "nearest to --shift.",
        ),
    ] = False,
    k: Annotated[int | None, Option("-k", help="How many pairs. The default is 1.")] = None,
    deflation: Annotated[
        str | None, Option(help="power: projection (the default), hotelling or wielandt.")
    ] = None,
    tol: Annotated[float | None, Option(help="The tolerance, if the algorithm has one.")] = None,
) -> dict[str, Any]:
    options = {"start": start, "pivot": pivot, "shift": shift, "k": k, "deflation": deflation}
    return _without_none(options | {"rayleigh": rayleigh or None, "tol": tol})


@add_table_options
@common.with_options("given", _choices)
def explain(
    algorithm: Algorithm,
    matrix: common.Matrix,
    steps: Annotated[
        int | None,
        Option(min=1, help="Stop after this many rotations (jacobi), sweeps or iterations."),
    ] = None,
    given: Any = None,
    norm: Norm = "2",
    every_step: Annotated[bool, Option("--all", help="Do not abridge a long run.")] = False,
    html: Annotated[Path | None, Option(help="Write the player to this file.")] = None,
    markdown: Annotated[Path | None, Option(help="Write the solution as Markdown.")] = None,
    latex: Annotated[Path | None, Option(help="Write the solution as a LaTeX document.")] = None,
    reading: ReadOptions = NO_OPTIONS,
    json: common.Json = False,
) -> None:
    """Show every step of an algorithm, to check a hand calculation against."""
    common.require_separate([matrix], [html, markdown, latex])
    result, reason = _traced(algorithm, matrix, reading, steps, given)
    explanation, abridge = Explanation(result, norm), not (every_step or steps)
    contents = {
        html: html and explanation.html(),
        markdown: markdown and explanation.markdown(abridge),
        latex: latex and explanation.latex(abridge),
    }
    written = {path: str(content) for path, content in contents.items() if path}
    for path, content in written.items():
        with atomic_write(path) as file:
            file.write(content.encode())
    if json:
        recorded = [_without_none(asdict(step)) for step in result.trace]
        facts = {"title": explanation.title, "converged": result.converged}
        facts |= {"values": values_of(result), "residual": result.residual, "steps": recorded}
        print(common.as_json(facts))
        return
    print(explanation.text(abridge))
    if reason and not steps:
        print(f"\nWhy it stopped: {reason}")
    for path in written:
        print(f"\nWrote {printable(path)}")


@add_table_options
@common.with_options("given", _choices)
def compare(
    algorithm: Algorithm,
    matrix: common.Matrix,
    steps: Annotated[
        list[str],
        Argument(
            help="Your matrices or iterates in order: each typed, or all in a text file with an "
            "empty line between matrices, or in a .npy."
        ),
    ],
    given: Any = None,
    norm: Norm = "2",
    reading: ReadOptions = NO_OPTIONS,
    json: common.Json = False,
) -> None:
    """Find the first of your own steps that differs. The exit code is 1 if one does."""
    result, _ = _traced(algorithm, matrix, reading, None, given)
    own = [step for source in steps for step in _read_steps(source)]
    if not is_dense(result) and result.method != "subspace_iteration":
        own = [row for step in own for row in (step.T if step.shape[1:] == (1,) else step)]
    found = lay_beside(result, own, norm=norm)
    facts = {"first_difference": found.first_difference, "steps": len(own)}
    print(common.as_json(facts | {"yours": found.yours, "ours": found.ours}) if json else found)
    raise Exit(int(not found))


def _read_steps(source: str) -> list[Any]:
    """A matrix that is typed, those of an array, or the paragraphs of a text."""
    if source != "-" and not os.path.exists(source):
        return [read_matrix(source, NO_OPTIONS, dense=True).values]
    content = load_content(Path(source), NO_OPTIONS)
    if not isinstance(content, TextFile):
        array = to_dense(read_table(content, NO_OPTIONS, source, is_matrix=True).values)
        return list(array) if array.ndim == 3 else [np.atleast_2d(array)]
    if not (steps := parse_steps(content.content.decode(), ".csv" in source.lower())):
        raise ValueError(f"{source} holds no steps")
    return steps


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _traced(
    algorithm: str, matrix: str, reading: ReadOptions, steps: int | None, given: dict[str, Any]
) -> Any:
    """The run, and why it stopped if it did not converge."""
    algorithm = algorithm.lower().replace("-", "_")
    algorithm = _OTHER_NAMES.get(algorithm, algorithm)
    choice("the algorithm", algorithm, _OPTIONS)
    for name in sorted(given.keys() - set(_OPTIONS[algorithm])):
        raise ValueError(f"{algorithm} has no option {'-k' if name == 'k' else '--' + name}")
    table = read_matrix(matrix, reading, dense=True)
    common.print_report(table)
    try:
        return _run(algorithm, table.values, steps, given), None
    except ConvergenceError as error:
        if error.result is None:
            raise
        return error.result, str(error)


def _run(algorithm: str, a: Any, steps: int | None, given: dict[str, Any]) -> Any:
    if "start" in given:
        given["v0"] = parse_matrix(given.pop("start"))
    typed, k = given.pop("shift", "").lower(), given.pop("k", 1)
    named = typed in ("", "none", "wilkinson", "rayleigh")
    shift = (typed.replace("none", "") or None) if named else parse_number(typed)
    bounded: Any = {"max_iter": steps, "trace": True} | given
    match algorithm:
        case "jacobi":
            return ls.jacobi_eigh(a, trace=steps or True, **given)
        case "power":  # One more product gives the last iterate its Rayleigh quotient.
            return ls.power_iteration(a, k, **bounded | {"max_iter": steps and steps + 1})
        case "inverse":
            return ls.inverse_iteration(
                a, shift if typed or "rayleigh" in given else 0.0, **bounded
            )
        case "qr":
            return ls.qr_eigh(a, shift=shift if typed else "wilkinson", **bounded)
        case "qr_iteration":
            return ls.qr_iteration(a, shift=shift, **bounded)
        case "subspace":
            return ls.subspace_iteration(a, k, **bounded)
        case "lanczos" | "arnoldi":
            return getattr(ls, algorithm)(a, k, sigma=shift, **bounded)
        case "divide_conquer" | "bisection":
            return ls.eigvalsh(a, method=algorithm, trace=steps or True)
        case "randomized_svd":
            return ls.randomized_svd(a, k, power_steps=steps or 2, trace=True)
    return (ls.schur if algorithm == "schur" else ls.golub_kahan_svd)(a, **bounded)
