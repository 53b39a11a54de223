"""`linalg-scratch eig` and `linalg-scratch svd`: read a matrix, decompose it, show the factors."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option
lazy import numpy as np

lazy import linalg_scratch as ls

from ..files import atomic_write
from ..text import printable
from . import common
from .read_options import add_table_options
from .reading.options import NO_OPTIONS, ReadOptions
lazy from ..eigen.general.dense import real_if_exact
lazy from ..inputs import Array, choice, describe, precision_of, require_shape
lazy from ..primitives.boundary.symmetry import AsymmetryError, symmetric_part
lazy from .reading.matrices import read_matrix
lazy from .typed import parse_number

_SYMMETRY_ROUNDINGS = 8  # A computed product such as Q·D·Qᵀ is symmetric to about this many ε.

Output = Annotated[Path | None, Option("--output", help="Write the result to an .npz.")]


@add_table_options
def eig(
    matrix: common.Matrix,
    k: Annotated[
        int | None, Option("-k", help="Find only this many pairs, by Lanczos or Arnoldi.")
    ] = None,
    which: Annotated[
        str | None, Option(help="With -k: magnitude (the default), largest or smallest.")
    ] = None,
    sigma: Annotated[
        str | None, Option(help="Find the pair nearest to this number, or with -k, that many.")
    ] = None,
    mass: Annotated[
        str | None, Option(help="A positive definite matrix B, to solve A·x = λ·B·x.")
    ] = None,
    tol: Annotated[
        float | None, Option(help="With -k or --sigma: the relative residual (1e-10).")
    ] = None,
    method: Annotated[
        str,
        Option(help="auto; if symmetric, jacobi, qr or divide_conquer; with -k, power."),
    ] = "auto",
    vectors: Annotated[bool, Option(help="Find the eigenvectors too.")] = True,
    output: Output = None,
    reading: ReadOptions = NO_OPTIONS,
    json: common.Json = False,
) -> None:
    """Eigenvalues and eigenvectors of a square matrix."""
    k = 1 if k is None and sigma is not None else k
    if which and (k is None or method == "power" or sigma is not None):
        raise ValueError("--which needs -k, and goes with neither --sigma nor --method power")
    if tol is not None and k is None:
        raise ValueError("--tol needs -k or --sigma; the whole spectrum is found to rounding")
    a, left_out = _read(matrix, reading, k, output)
    b, of_mass = (None, {}) if mass is None else _read(mass, reading, k, output)
    left_out |= {f"mass_{kind}": x for kind, x in of_mass.items()}
    if k is None:
        factors, order = _all_pairs(a, b, method, vectors)
    else:
        options = {"which": which or "magnitude", "sigma": sigma and parse_number(sigma)}
        factors = _few_pairs(a, b, k, method, options | {"tol": tol})
        order = "most wanted first" if sigma is None else f"nearest to {printable(sigma)} first"
    names = ["eigenvalues", "eigenvectors"] if vectors else ["eigenvalues"]
    titles = [f"Eigenvalues, {order}", "Eigenvectors, as columns" + ", with VᴴBV = I" * bool(mass)]
    _report(a, dict(zip(names, factors, strict=False)), titles, output, json, left_out)


def _is_symmetric(a: Array, is_required: bool) -> bool:
    """Whether mirrored entries agree to a few ε. If not, and that `is_required`, raise."""
    require_shape(a.shape, square=True, stacks=True)
    try:
        symmetric_part(a, tolerance=_SYMMETRY_ROUNDINGS * precision_of(a))
    except AsymmetryError:
        if is_required:
            raise
        return False
    return True


def _all_pairs(a: Any, b: Any, method: str, vectors: bool) -> tuple[Any, str]:
    """The factors, and their order."""
    if _is_symmetric(a, is_required=b is not None or method not in ("auto", "qr")):
        pairs = ls.eigh(a, b=b, method=method) if vectors else [ls.eigvalsh(a, b=b, method=method)]
        return pairs, "ascending"
    values, *rest = map(real_if_exact, ls.eig(a) if vectors else [ls.eigvals(a)])
    order = np.argsort(-abs(values), kind="stable")
    columns = [np.take_along_axis(x, order[..., None, :], -1) for x in rest]
    return [np.take_along_axis(values, order, -1), *columns], "by descending magnitude"


def _few_pairs(a: Any, b: Any, k: int, method: str, options: dict[str, Any]) -> Any:
    choice("--method, with -k,", method, ("auto", "lanczos", "arnoldi", "power"))
    if b is not None and method in ("arnoldi", "power"):
        raise ValueError(f"--mass does not go with --method {method}")
    if method == "power":
        if options["sigma"] is not None:
            raise ValueError("--sigma does not go with --method power")
        return ls.power_iteration(a, k, tol=options["tol"])
    if method != "arnoldi" and _is_symmetric(a, is_required=b is not None or method == "lanczos"):
        return ls.lanczos(a, k, b=b, **options)
    return ls.arnoldi(a, k, **options)


@add_table_options
def svd(
    matrix: common.Matrix,
    k: Annotated[
        int | None, Option("-k", help="Find only the k largest, by Golub-Kahan-Lanczos.")
    ] = None,
    method: Annotated[str, Option(help="auto, golub_kahan, jacobi or divide_conquer.")] = "auto",
    full: Annotated[bool, Option("--full", help="Make U and Vh square.")] = False,
    vectors: Annotated[bool, Option(help="Find U and Vh too.")] = True,
    output: Output = None,
    reading: ReadOptions = NO_OPTIONS,
    json: common.Json = False,
) -> None:
    """The singular value decomposition A = U·diag(S)·Vh."""
    if k is not None and (full or method != "auto"):
        raise ValueError("-k does not go with --full or --method")
    a, left_out = _read(matrix, reading, k, output)
    if k is None and not vectors:
        factors = {"S": ls.svdvals(a, method=method)}
    else:
        u, s, vh = ls.svd(a, full, method=method) if k is None else ls.truncated_svd(a, k)
        factors = {"S": s, "U": u, "Vh": vh} if vectors else {"S": s}
    left, right = "U, with the left vectors as columns", "Vh, with the right vectors as rows"
    _report(a, factors, ["Singular values S", left, right], output, json, left_out)


def _read(matrix: str, reading: ReadOptions, k: int | None, output: Path | None) -> Any:
    common.require_separate([matrix], [output])
    table = read_matrix(matrix, reading, dense=k is None)
    return table.values, common.print_report(table)


def _report(
    a: Any,
    factors: dict[str, Any],
    titles: list[str],
    output: Path | None,
    json: bool,
    left_out: dict[str, Any],
) -> None:
    """Print the factors as JSON or as abridged text, and write them to `output` if there is one."""
    if output:
        with atomic_write(output) as file:
            np.savez(file, **factors)
    if json:
        print(common.as_json(factors | left_out))
        return
    print(f"Matrix: {describe(a.shape)}")
    for title, array in zip(titles, factors.values(), strict=False):
        text = np.array2string(array, 110, 8, array.ndim > 1, threshold=120, edgeitems=4)
        print(f"\n{title}\n{text}")
