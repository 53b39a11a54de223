"""`linalg-scratch pca`."""

from copy import copy
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..text import counted, listed, printable
from . import common
from .read_options import add_table_options
from .reading.options import NO_OPTIONS, ReadOptions
from .writing import write_table
lazy from ..inputs import is_sparse
lazy from ..pca.model import PCA
lazy from ..study import plot as plots
lazy from .reading.columns import resolve_columns
lazy from .reading.matrices import read_data
lazy from .reading.typed_tables import to_dense

_SPARSE_FROM = 1_000_000  # Entries. All the components of a smaller table are found densely.
_MOST_SPARSE_COMPONENTS = 200


@add_table_options
def pca(
    file: Annotated[
        Path, Argument(help="A table or array with a row for each sample, or - for standard input.")
    ],
    components: Annotated[
        str | None,
        Option("-k", "--components", help="How many to keep, or a fraction of the variance."),
    ] = None,
    standardize: Annotated[
        bool, Option("--standardize", help="Give every column a variance of 1 first.")
    ] = False,
    center: Annotated[bool, Option(help="Subtract each column's mean.")] = True,
    whiten: Annotated[bool, Option("--whiten", help="Give the scores a variance of 1.")] = False,
    solver: Annotated[
        str, Option(help="auto, power, jacobi, golub_kahan, lanczos, covariance or svd.")
    ] = "auto",
    reading: ReadOptions = NO_OPTIONS,
    label: Annotated[
        list[str] | None, Option(help="A column that names the rows, and so is not data.")
    ] = None,
    color: Annotated[str | None, Option(help="Colour the plot's points by this column.")] = None,
    scores: Annotated[
        Path | None, Option(help="Write the scores, as .npy or else as CSV with the labels.")
    ] = None,
    loadings: Annotated[
        Path | None, Option(help="Write each column's weight in each component, likewise.")
    ] = None,
    save_model: Annotated[Path | None, Option(help="Write the fitted model.")] = None,
    model: common.Model = None,
    plot: Annotated[
        Path | None, Option(help="Draw the scree, scores and biplot: .png, .svg or .pdf.")
    ] = None,
    json: common.Json = False,
) -> None:
    """Principal components of a table: their importance and loadings."""
    outputs = [scores, loadings, save_model, plot]
    common.require_separate([file, model], outputs)
    if color and not plot:
        raise ValueError("--color needs --plot")
    reading = reading._replace(exclude=[*reading.exclude, *(label or ())])
    if model is None:
        size = common.count_or_fraction(components, "--components")
        fitted = PCA(size, solver=solver, center=center, standardize=standardize, whiten=whiten)
        table = read_data(file, reading)
        table = table._replace(values=_fit_for(table.values, size, solver))
        fitted.fit(table.values)
        if table.has_names:
            fitted.name_columns(table.columns)
    elif components or standardize or whiten or not center or solver != "auto":
        raise ValueError(
            "--model brings its own settings; leave out -k, --standardize, --whiten, "
            "--no-center and --solver"
        )
    else:
        table = _read_for(fitted := PCA.load(model), file, reading)
    projected = fitted.transform(table.values) if scores or model else None

    # The report calls unnamed columns by their numbers in the file. A saved model has no names.
    shown = fitted if model or table.has_names else copy(fitted).name_columns(table.columns)
    if plot:
        plots.save(_overview(shown, table, label and label[0], color, str(file)), plot)
    if save_model:
        fitted.save(save_model)
    if scores:
        write_table(scores, table.labels, projected)
    if loadings:
        write_table(loadings, {"column": table.columns}, fitted.components_.T)
    if json:
        print(common.as_json(_facts(fitted, table)))
        return
    print(f"Read {counted(table.values.shape[0], 'row')} from {printable(file)}")
    print(f"Columns used ({len(table.columns):,}): {listed(table.columns, 20)}")
    print(*common.describe_report(table.build_report()), "", sep="\n")
    if model:
        print(f"Applied the model in {printable(model)}:")
    print(shown.summary())
    for path in filter(None, outputs):
        print(f"Wrote {printable(path)}")


def _fit_for(values: Any, size: float | None, solver: str) -> Any:
    """A sparse table stays so, unless the solver is dense, or all of a small one is wanted."""
    if not is_sparse(values):
        return values
    m, n = values.shape
    if solver not in ("auto", "lanczos") or (size is None and m * n < _SPARSE_FROM):
        return to_dense(values, "leave out --solver")
    if size is None and min(m, n) > _MOST_SPARSE_COMPONENTS:
        raise ValueError(f"the sparse table has {min(m, n):,} components; choose how many with -k")
    return values


def _read_for(model: PCA, file: Path, reading: ReadOptions) -> Any:
    """Columns chosen by hand stand for the model's in turn, unless they have the model's names."""
    names = model.column_labels()
    if hasattr(model, "feature_names_in_") and not reading.columns:
        return read_data(file, reading, names)
    table = read_data(file, reading)
    if not table.has_names or sorted(table.columns) != sorted(names):
        return table
    indices = {name: j for j, name in enumerate(table.columns)}
    return table._replace(values=table.values[:, [indices[name] for name in names]], columns=names)


def _overview(model: PCA, table: Any, label: Any, color: Any, file: str) -> Any:
    """By default a label column of a few groups colours the points, and another names them."""
    label, color = (x and resolve_columns([x], table.names, file)[0] for x in (label, color))
    few = min(10, table.values.shape[0] // 2)
    counts = {name: len({*cells}) for name, cells in table.labels.items()}
    color = color or next((x for x in counts if 1 < counts[x] <= few), None)
    label = label or next((x for x in counts if counts[x] > few and x != color), None)
    names, colors = (_column(table, x) if x else None for x in (label, color))
    return plots.overview(model, table.values, names, color=colors, legend=color or "")


def _column(table: Any, name: str) -> Any:
    """The cells of a label column, or the numbers of one that is used."""
    if name in table.unused:
        raise ValueError(f"to draw the column {name!r}, add it to --columns or to --label")
    if name in table.labels:
        return table.labels[name]
    return to_dense(table.values[:, [table.columns.index(name)]], "")[:, 0]


def _facts(model: Any, table: Any) -> dict[str, Any]:
    names = ("explained_variance", "explained_variance_ratio", "components", "mean", "scale")
    return {
        "columns": table.columns,
        "n_samples": table.values.shape[0],
        **{name: getattr(model, f"{name}_") for name in (*names, "rank", "solver")},
        "constant_columns": [table.columns[j] for j in model.constant_columns_],
        "redundant_columns": [table.columns[j] for j in model.redundant_columns_],
        **table.build_report(),
    }
