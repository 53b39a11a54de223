"""Loading a user's solver, and answering calls to it in a process of its own.

It imports little, so that such a process starts quickly.
"""

import importlib
import importlib.util
import inspect
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any

lazy import numpy as np

from ..text import describe_error, listed

_FIELDS = ("eigenvalues", "eigenvectors", "U", "S", "Vh", "Q", "R")


def load_solver(source: str, name: str | None, kind: str | None) -> tuple[str, Callable[..., Any]]:
    """The function of this name in a file or module, or else the one that is evidently meant."""
    if source.endswith(".py") and not os.path.isfile(source):
        raise ValueError(f"there is no file {source}")
    try:
        with redirect_stdout(sys.stderr):
            module = (
                _import_file(Path(source))
                if source.endswith(".py")
                else importlib.import_module(source)
            )
    except (Exception, SystemExit) as error:
        raise ValueError(f"loading {source} raised {describe_error(error)}") from error
    name = name or _evident_name(module, source, kind)
    if not callable(solver := getattr(module, name, None)):
        raise ValueError(f"{source} has no function {name!r}")
    return name, solver


def _import_file(path: Path) -> Any:
    """Under its own name, as `import` would, since Numba's cache of its functions records that."""
    path = path.resolve()
    taken = path.stem in sys.modules and getattr(sys.modules[path.stem], "__file__", "") != str(
        path
    )
    spec: Any = importlib.util.spec_from_file_location(path.stem + "_" * taken, path)
    sys.path.insert(0, str(path.parent))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _evident_name(module: Any, source: str, kind: str | None) -> str:
    """The function named after the kind, or else the only one that no other calls."""
    own = {
        name: getattr(value, "py_func", value)
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and callable(value)
    }
    own = {name: f for name, f in own.items() if inspect.isfunction(f) and name != "main"}
    if (kind or "eigh") in vars(module):
        return kind or "eigh"
    called = {x for name, f in own.items() for x in f.__code__.co_names if x != name}
    outermost = [name for name in own if name not in called and not name.startswith(("_", "test"))]
    if len(outermost) != 1:
        found = f"; it has {listed([*own])}" if own else ""
        raise ValueError(f"name the function to use, as {Path(source).name}:FUNCTION{found}")
    return outermost[0]


def answer_calls(pipe: Any, source: str, name: str | None, kind: str | None, quiet: bool) -> None:
    """Send (None, the function's name), and then (None, its answer) or (what it raised, None)."""
    if quiet:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.dup2(2, 1)  # What the solver prints must not end up in the report.
    os.environ["MPLBACKEND"] = "Agg"  # A script's plt.show() must not wait for anyone.
    sys.argv[:], sys.dont_write_bytecode = [source], True
    warnings.simplefilter("ignore")
    try:
        name, solver = load_solver(source, name, kind)
    except ValueError as error:
        return pipe.send((str(error), None))
    pipe.send((None, name))
    while True:
        try:
            matrix = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send((None, _plain(solver(matrix))))
        except (Exception, SystemExit) as error:
            pipe.send((describe_error(error), None))


def _plain(answer: Any) -> Any:
    """Without any class of the student's, which the other process could not import."""
    if isinstance(answer, tuple | list):
        return [*map(_plain, answer)]
    if fields := {name: _plain(getattr(answer, name)) for name in _FIELDS if hasattr(answer, name)}:
        return SimpleNamespace(**fields)
    array = np.asarray(answer)
    return array if array.dtype.kind != "O" else None
