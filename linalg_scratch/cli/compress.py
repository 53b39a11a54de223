"""`linalg-scratch compress`."""

import shutil
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
lazy from rich.filesize import decimal as as_size

from ..files import atomic_write, is_stream
from ..text import printable
from . import common
from .read_options import add_table_options
from .reading.options import NO_OPTIONS, ReadOptions
lazy from ..applications import compress as application
lazy from ..pca.model import PCA
lazy from .reading.matrices import read_matrix
lazy from .reading.typed_tables import to_dense


@add_table_options
def compress(
    vectors: Annotated[Path, Argument(help="A .npy or other file, with a row for each vector.")],
    size: Annotated[
        str | None,
        Option("-k", "--components", help="Dimensions, or a share of the variance (0.95)."),
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="The default is VECTORS.compressed.npy.")
    ] = None,
    metric: Annotated[
        str | None, Option(help="How they are compared: cosine (default), dot or euclidean.")
    ] = None,
    sample: Annotated[
        int | None, Option(help="Fit on this many random rows instead of all.")
    ] = None,
    queries: Annotated[int, Option(help="Rows held out to measure recall; at most a tenth.")] = 200,
    save_model: Annotated[
        Path | None, Option(help="Write the model, to project queries with later.")
    ] = None,
    model: common.Model = None,
    seed: Annotated[int, Option(min=0, help="Seeds the choice of sample and queries.")] = 0,
    reading: ReadOptions = NO_OPTIONS,
    json: common.Json = False,
) -> None:
    """Shrink embeddings by PCA, and measure what nearest-neighbour search loses."""
    if output is None and not vectors.is_file():
        raise ValueError(f"{vectors} is no file; for a pipe, name the --output")
    output = output or vectors.with_suffix(".compressed.npy")
    common.require_separate([vectors, model], [output, save_model])
    if model and (size or sample is not None):
        raise ValueError("--model brings its own settings; leave out -k and --sample")
    wanted = PCA.load(model) if model else common.count_or_fraction(size or "0.95", "--components")
    assert wanted is not None
    metric = metric or (application.metric_of(wanted) if isinstance(wanted, PCA) else "cosine")
    table = read_matrix(str(vectors), reading, dense=True)
    array, report = to_dense(table.values), common.print_report(table)
    if array.ndim == 2 and isinstance(wanted, int) and not is_stream(output):
        needed = len(array) * min(wanted, array.shape[1]) * array.itemsize
        if needed > (free := shutil.disk_usage(output.resolve().parent).free):
            raise ValueError(
                f"{output} needs {as_size(needed)}, and its disk has {as_size(free)} free"
            )
    with common.progress_bars() as progress, atomic_write(output) as file:
        choice_of_rows: Any = {"sample": sample, "queries": queries, "seed": seed}
        done = application.compress(
            array, wanted, file, metric=metric, progress=progress, **choice_of_rows
        )
        if save_model:  # Before the vectors are replaced, so that a failure leaves the old pair.
            file.flush()
            done.model.save(save_model)

    (n, d), k = array.shape, done.model.n_components_
    kept = float(done.model.explained_variance_ratio_.sum(dtype=float))
    before = vectors.stat().st_size if vectors.is_file() else array.nbytes
    after = done.bytes_written
    if json:
        facts = {
            "rows": n,
            "dimensions_before": d,
            "dimensions_after": k,
            "rows_fitted": done.model.n_samples_,
            "variance_kept": kept,
            "bytes_before": before,
            "bytes_after": after,
            "metric": metric,
            "queries": done.queries,
            "recall_at_10": done.recall,
            "output": str(output),
        }
        print(common.as_json(facts | report))
        return
    recall = "not measured"
    if done.recall is not None:
        method = f"{metric}, {done.queries} held-out queries against exact search"
        recall = f"{done.recall:.3f} ({method})"
    about = "" if metric == "euclidean" else " (about the origin: centring would change rankings)"
    print(f"""\
Vectors        {n:,}, fitted on {done.model.n_samples_:,}
Dimensions     {d:,} → {k:,}
Variance kept  {kept:.2%}{about}
Size           {as_size(before)} → {as_size(after)}
Recall@10      {recall}
Wrote {printable(output)}""")
