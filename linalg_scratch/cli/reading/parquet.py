"""A Parquet file as a frame in which only the columns of data have numeric types."""

import io
import json
from uuid import UUID

import polars as pl

from ...frames import UNNAMED_INDEX
from ...inputs import Array
from ...text import listed
from .columns import choose_member
from .decompression import require_within_limit
from .options import ReadOptions

_UUID_SIZE = 16


def read_parquet(content: bytes, options: ReadOptions) -> Array | pl.DataFrame:
    """The frame, with pandas' index first; or the array in one column of vectors."""
    scan = pl.scan_parquet(io.BytesIO(content))
    schema = scan.collect_schema()
    require_within_limit(8 * len(schema) * scan.select(pl.len()).collect().item())
    vector_names = [name for name, dtype in schema.items() if _is_vector_type(dtype)]
    if options.sheet or (vector_names and len(schema) == 1):
        if not vector_names:
            raise ValueError("no column holds vectors; choose its columns with --columns")
        name = choose_member(vector_names, options.sheet, "--variable")
        vectors = scan.select(name).collect().to_series()
        if isinstance(vectors.dtype, pl.List):
            vectors = vectors.list.to_array(vectors.list.len().mode()[0])
        return vectors.to_numpy()
    if vector_names and not (options.columns or options.exclude):
        raise ValueError(
            f"pick the vectors in {listed(vector_names)} with --variable, or other --columns"
        )

    metadata = json.loads(pl.read_parquet_metadata(io.BytesIO(content)).get("pandas", "{}"))
    pandas_index = [name for name in metadata.get("index_columns", ()) if isinstance(name, str)]
    index_names = [name for name in schema if name in pandas_index or UNNAMED_INDEX.fullmatch(name)]
    categorical_names = [
        column["field_name"]
        for column in metadata.get("columns", ())
        if column["pandas_type"] == "categorical"
    ]
    frame = scan.select(*dict.fromkeys([*index_names, *schema])).collect()
    label_names = {*index_names, *categorical_names}
    return pl.DataFrame(
        column
        if column.dtype.is_numeric() and column.name not in label_names
        else _format_labels(column)
        for column in frame
    )


def _is_vector_type(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric()


def _format_labels(column: pl.Series) -> pl.Series:
    """A column of any type as text."""
    column = column.ext.storage()
    if column.dtype.is_temporal():
        return column.dt.to_string()
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return pl.Series(column.name, map(_format_value, column.to_list()), pl.String)
    return column.cast(pl.String)


def _format_value(value: object) -> str | None:
    if isinstance(value, bytes):
        return (
            str(UUID(bytes=value))
            if len(value) == _UUID_SIZE
            else value.decode(errors="backslashreplace")
        )
    return None if value is None else str(value)
