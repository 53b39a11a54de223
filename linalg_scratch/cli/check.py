"""`linalg-scratch check`, for one solver or for a folder of them."""

import csv
import io
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ..files import atomic_write
from ..text import for_a_spreadsheet, printable, text_table
from . import common
lazy from ..inputs import choice, tolerance
lazy from ..study.grading.answers import FACTORS
lazy from ..study.grading.check import check as grade
lazy from .solvers import IsolatedSolver, split_spec

_COLUMNS = ("file", "function", "verdict", "matrices", "finding", "remarks", "detail")


def check(
    solver: Annotated[
        str,
        Argument(
            help="The function to grade, such as my_solver.py:eigh; or a folder of .py files."
        ),
    ],
    kind: Annotated[
        str | None,
        Option(
            help="eigh, eigvalsh, svd, svdvals, eig, eigvals, qr or dominant. The default goes by "
            "the function's name."
        ),
    ] = None,
    function: Annotated[str | None, Option(help="The function's name in each file.")] = None,
    tol: Annotated[float | None, Option(help="The tolerance that the course asks for.")] = None,
    timeout: Annotated[float, Option(min=0.01, help="Seconds that one matrix may take.")] = 20,
    time_limit: Annotated[
        float, Option(min=0.01, help="Seconds that one file of a folder may take.")
    ] = 300,
    table: Annotated[Path | None, Option("--csv", help="Write the results as CSV.")] = None,
    output: Annotated[Path | None, Option("--output", help="Write the results as JSON.")] = None,
    json: common.Json = False,
) -> None:
    """Grade your own solver, or a class's. The exit code is 1 unless all pass."""
    choice("--kind", kind, (None, *FACTORS))
    source, name = split_spec(solver)
    name, tol, is_folder = name or function, tol and tolerance(tol, 0.0), Path(source).is_dir()
    files = _submissions(Path(source)) if is_folder else [source]
    common.require_separate([*files], [table, output])
    results, report = [], None
    with common.progress_bars() as progress:
        for done, file in enumerate(files):
            progress("grading", done, len(files))
            shown = Path(file).relative_to(source).as_posix() if is_folder else file
            try:
                called, report = _grade(file, name, kind, tol, timeout, time_limit * is_folder)
                results.append({"file": shown, "function": called} | _facts(report))
            except ValueError as error:
                if not is_folder:
                    raise
                failure = {"verdict": "not loaded", "passed": False, "detail": str(error)}
                results.append(dict.fromkeys(_COLUMNS, "") | {"file": shown} | failure)
    facts = common.as_json({"results": results} if is_folder else results[0])
    rows = [[*_COLUMNS], *([str(result[column]) for column in _COLUMNS] for result in results)]
    for path, content in ((table, _as_csv(rows)), (output, facts)):
        if path:
            with atomic_write(path) as stream:
                stream.write(content.encode(errors="backslashreplace"))
    print(facts if json else _summary(rows) if is_folder else report)
    for path in filter(None, () if json else (table, output)):
        print(f"Wrote {printable(path)}")
    raise Exit(int(not all(result["passed"] for result in results)))


def _submissions(folder: Path) -> list[str]:
    """The .py files in it, or if it has none, those one folder down."""
    for pattern in ("*.py", "*/*.py"):
        found = (path for path in sorted(folder.glob(pattern)) if path.name[0] not in "._")
        if files := [str(path) for path in found if path.is_file()]:
            return files
    raise ValueError(f"{folder} holds no .py file")


def _grade(
    file: str, name: str | None, kind: str | None, tol: Any, timeout: float, total: float
) -> Any:
    with IsolatedSolver(file, name, kind, timeout, total) as isolated:
        return isolated.name, grade(isolated, isolated.kind, tol=tol, timeout=timeout)


def _facts(report: Any) -> dict[str, Any]:
    failure, passes = report.smallest_failure, sum(trial.passed for trial in report.trials)
    return {
        "verdict": "passed" if report.passed else "failed",
        "passed": report.passed,
        "kind": report.kind,
        "matrices": f"{passes} of {len(report.trials)}",
        "finding": "; ".join(cause.name for cause in report.causes),
        "remarks": "; ".join(remark.name for remark in report.remarks),
        "detail": " ".join(cause.advice for cause in report.causes + report.remarks),
        "families": {name: ratios._asdict() for name, ratios in report.families.items()},
        "smallest_failure": failure and failure.case._asdict(),
        "causes": [cause._asdict() for cause in report.causes],
    }


def _summary(rows: list[list[str]]) -> str:
    brief = [[*row[:4], row[4] or row[6][:80] * (row[2] != "passed"), row[5]] for row in rows]
    passes = sum(row[2] == "passed" for row in rows)
    return f"{text_table(brief, left=6)}\n\n{passes} of {len(rows) - 1} files pass."


def _as_csv(rows: list[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([*map(for_a_spreadsheet, row)] for row in rows)
    return text.getvalue()
