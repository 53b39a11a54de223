"""Data frames: their column names, and their numbers as an array.

Narwhals says what each column holds. A pandas frame is wrapped only when that is needed: Narwhals
refuses repeated names, and would take several times as long as a small projection.
"""

import re
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
lazy import narwhals.stable.v2 as nw

UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
"""The name under which pandas stores an unnamed index in an Arrow table or a Parquet file."""

_NOT_NUMBERS = (str, bytes, np.datetime64, np.timedelta64)  # NumPy's convert to float all the same.


def as_frame(table: Any) -> Any:
    """A pandas or Dask frame as it is, another library's in Narwhals, and anything else as None."""
    if type(table) is np.ndarray or not hasattr(type(table), "columns"):
        return None
    if hasattr(table, "iloc"):
        return table
    frame = nw.from_native(table, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    elif not isinstance(frame, nw.DataFrame):
        if not hasattr(table, "__arrow_c_stream__"):
            return None
        frame = nw.from_arrow(table, backend="pyarrow")
    # An Arrow table that was made from a pandas frame holds the index, which is no feature.
    metadata = getattr(getattr(frame.to_native(), "schema", None), "pandas_metadata", None) or {}
    index_names = metadata.get("index_columns", ())
    return frame.drop([n for n in frame.columns if n in index_names or UNNAMED_INDEX.fullmatch(n)])


def column_names(table: Any) -> NDArray[Any] | None:
    """A frame's column names. Those that are neither text nor whole numbers become text."""
    if (frame := as_frame(table)) is None:
        return None
    return np.array([n if isinstance(n, str | int) else str(n) for n in frame.columns], object)


def to_array(frame: Any) -> NDArray[Any]:
    """The numbers in what `as_frame` gave, with NaN for a missing one."""
    if hasattr(frame, "__dask_graph__"):
        frame = frame.compute()
    if not hasattr(frame, "iloc"):
        common = _type_of(frame, frame.columns)
        # Booleans, decimals and 128-bit integers could become objects.
        odd = (name for name, kind in frame.schema.items() if not _numpy_type(kind))
        casts = [frame.get_column(name).cast(nw.Float64) for name in odd]
        return (frame.with_columns(casts) if casts else frame).to_numpy().astype(common, copy=False)
    kinds = set(frame.dtypes.tolist())
    if all(isinstance(kind, np.dtype) and kind.kind in "biufc" for kind in kinds):
        return frame.to_numpy(_common_type(kinds))
    numbered = nw.from_native(frame.set_axis(range(frame.shape[1]), axis=1))
    return frame.to_numpy(_type_of(numbered, frame.columns), na_value=np.nan)


def _type_of(frame: Any, names: Any) -> np.dtype[Any]:
    kinds = set()
    for name, (key, kind) in zip(names, frame.schema.items(), strict=True):
        if kind.is_numeric() or kind == nw.Boolean:
            kinds.add(_numpy_type(kind) or (float if kind.is_numeric() else bool))
        elif kind in (nw.Object, nw.Unknown):
            kinds.add(_held_type(name, frame.get_column(key).drop_nulls().to_numpy()))
        else:
            _refuse(name, kind)
    return _common_type(kinds)


def _numpy_type(kind: Any) -> Any:
    return np.sctypeDict.get(type(kind).__name__.lower())


def _held_type(name: Any, cells: NDArray[Any]) -> Any:
    if cells.dtype.kind in "biufc":  # Narwhals knows no sparse or complex columns.
        return cells.dtype
    for held in set(map(type, cells)):
        if issubclass(held, _NOT_NUMBERS) or not {"__float__", "__complex__"} & {*dir(held)}:
            _refuse(name, held.__name__)
    return complex if cells.astype(complex).imag.any() else float


def _common_type(kinds: set[Any]) -> np.dtype[Any]:
    """Whole numbers are exact, so only a float32 column can make the table float32."""
    common = np.result_type(bool, *kinds)
    return np.promote_types(common, np.float32 if common.kind in "fc" else np.float64)


def _refuse(name: Any, kind: Any) -> NoReturn:
    raise TypeError(f"column {name!r} is not numeric: it holds {kind}; leave it out, or convert it")
