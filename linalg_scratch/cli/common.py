"""What the commands share: options, output, and reporting a user's mistake without a traceback."""

import inspect
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option
lazy from numba.core import event
lazy from rich.console import Console
lazy from rich.progress import Progress

from ..files import descriptor_of, is_stream
from ..text import listed, printable
lazy from .reading.table import Report, Table

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Matrix = Annotated[
    str, Argument(help='A file, - for standard input, or a typed matrix: "3 1; 1 3".')
]
Model = Annotated[Path | None, Option(help="Apply this saved model instead of fitting.")]


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Run a command. Say when it compiles, and end with one line if its input is at fault."""

    @wraps(function)
    def guarded(**options: Any) -> None:
        # The report makes way for an output that is sent to standard output.
        paths = (value for value in options.values() if isinstance(value, Path))
        taken = any(descriptor_of(path) == 1 for path in paths)
        try:
            with _announcing_compilation(), redirect_stdout(sys.stderr if taken else sys.stdout):
                function(**options)
                print(end="", flush=True)
        except BrokenPipeError:
            raise
        except (ValueError, TypeError, OSError, MemoryError) as error:
            cause: object = error
            if isinstance(error, OSError) and error.filename:
                # Windows reports a folder as "Permission denied".
                reason = "Is a directory" if os.path.isdir(error.filename) else error.strerror
                cause = f"{error.filename}: {reason}"
            print(f"error: {printable(cause) or type(error).__name__}", file=sys.stderr)
            try:
                print(end="", flush=True)
            except OSError:  # Or Python would try again as it exits, and change the exit code.
                with suppress(OSError):
                    sys.stdout.close()
            raise Exit(2) from error

    return guarded


@contextmanager
def _announcing_compilation() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return

    class Announcer(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                print("Compiling kernels for this processor. This happens once…", file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A function (phase, done, total) that draws a bar for each phase, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    with Progress(console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, Any] = {}

        def show(phase: str, done: int, total: int) -> None:
            if phase not in tasks:
                tasks[phase] = bars.add_task(phase)
            bars.update(tasks[phase], completed=done, total=total)

        yield show


def describe_report(report: Report) -> list[str]:
    """A line for each entry of a reader's report that is not empty."""
    phrases = {
        "encoding": "Encoding",
        "label_columns": "Label columns",
        "unused_columns": "Columns not used",
        "skipped_lines": "Lines skipped as titles, comments, notes, totals or empty rows",
        "dropped_rows": "Rows dropped for missing cells",
    }
    lines = []
    for key, value in report.items():
        if value:
            text = f"{value:,}" if isinstance(value, int) else value
            lines.append(f"{phrases[key]}: {text if isinstance(text, str) else listed(text)}")
    return lines


def print_report(table: Table) -> Report:
    """Say on standard error what a file held beside its numbers, and return those entries."""
    report = {key: value for key, value in table.build_report().items() if value}
    for line in describe_report(report):
        print(line, file=sys.stderr)
    return report


def with_options[T](
    name: str, gather: Callable[..., object]
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Offer `gather`'s options in place of a command's parameter, which gets what that returns."""

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        shared, own = (inspect.signature(f).parameters for f in (gather, function))

        @wraps(function)
        def command_with_options(**options: object) -> T:
            options[name] = gather(**{option: options.pop(option) for option in shared})
            return function(**options)

        parameters, place = list(own.values()), list(own).index(name)
        parameters[place : place + 1] = shared.values()
        command_with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return command_with_options

    return decorate


def count_or_fraction(text: str | None, option: str) -> int | float | None:
    """ "3" is a count; "0.9" and "90%" are fractions of the variance."""
    if text is None or text.isdecimal():
        return None if text is None else int(text)
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        message = f"{option} takes a count such as 3 or a fraction such as 0.9, not {text!r}"
        raise ValueError(message) from None


def require_separate(inputs: list[Path | str | None], outputs: list[Path | None]) -> None:
    """Refuse, before any work, an output that would replace an input or another output."""
    inputs = ["/dev/stdin" if str(path) == "-" else path for path in inputs]
    taken = [Path(path) for path in inputs if path is not None and os.path.exists(path)]
    for output in filter(None, outputs):
        if is_stream(output) and not output.is_file():
            continue  # A pipe or a device has nothing to lose.
        for other in taken:
            linked = output.exists() and other.exists() and output.samefile(other)
            if linked or output.resolve() == other.resolve():
                raise ValueError(f"writing {output} would overwrite {other}; choose another name")
        taken.append(output)


def as_json(result: Any) -> str:
    """Strict JSON: arrays become lists, complex numbers pairs, and infinities null."""

    def plain(value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, complex):
            return [value.real, value.imag]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(plain(result))
