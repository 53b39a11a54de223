"""The list of commands."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from .. import __version__
from .bench import bench
from .check import check
from .common import command
from .compress import compress
from .decompose import eig, svd
from .demo import demo
from .explain import compare, explain
from .pagerank import pagerank
from .pca import pca
from .warm import warm

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for function in (demo, pca, eig, svd, pagerank, compress, explain, compare, check, bench, warm):
    # A typed matrix may begin with a minus sign, and must not be taken for an option.
    typed = function in (eig, svd, explain, compare)
    app.command(context_settings={"ignore_unknown_options": typed})(command(function))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"linalg-scratch {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Eigenvalues, the SVD and PCA, from scratch. Start with: linalg-scratch demo"""


def main() -> None:
    """Run the command line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)
    app(prog_name="linalg-scratch")
