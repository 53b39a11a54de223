"""The same rules for every library's frames, in PCA, its adapter and the solvers."""

import datetime
import decimal
import tracemalloc

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import linalg_scratch as ls
from linalg_scratch import inputs
from linalg_scratch.sklearn import PCA as Estimator

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LIBRARIES = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.astype({"b": "Int8", "c": "boolean"}),
    "arrow-backed": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.table,
    "batch": pa.RecordBatch.from_pandas,
    "dask": lambda frame: dd.from_pandas(frame, npartitions=3),
}


@pytest.fixture(params=LIBRARIES)
def convert(request):
    return LIBRARIES[request.param]


@pytest.fixture
def frame(rng):
    whole = rng.integers(0, 99, (2, 30))
    return pd.DataFrame({"a": np.int16(whole[0]), "b": np.int8(whole[1]), "c": whole[0] % 2 > 0})


@pytest.mark.parametrize("kind", [ls.PCA, Estimator])
def test_small_integers_and_booleans_give_float64(kind, convert, frame):
    table, given = frame.to_numpy(float), convert(frame)
    model, expected = kind(2).fit(given), ls.PCA(2).fit(table)
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    scores = model.transform(given)
    assert_allclose(np.asarray(scores), expected.transform(table), atol=1e-11, strict=True)
    assert_allclose(np.asarray(model.inverse_transform(scores))[:, 0], table[:, 0], atol=0.1)
    assert_allclose(model.reconstruction_error(given), expected.reconstruction_error(table))
    assert_array_equal(ls.svdvals(given), ls.svdvals(table), strict=True)
    turned = convert(frame[["c", "a", "b"]])
    if kind is Estimator:
        with pytest.raises(ValueError, match="same order"):
            model.transform(turned)
    else:
        assert_array_equal(np.asarray(model.transform(turned)), np.asarray(scores))


def test_all_nullable_columns_never_become_objects(rng):
    table = rng.normal(size=(20_000, 5))
    given = pd.DataFrame(table).astype("Float64")
    tracemalloc.start()
    array = inputs.as_numbers(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * table.nbytes and np.array_equal(array, table)


def test_float32_stays(convert, frame):
    given = convert(frame.astype({"a": np.float32}))
    assert ls.PCA().fit(given).components_.dtype == ls.svdvals(given).dtype == np.float32


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical([1, 2, 3] * 10),
        pd.date_range("2020", periods=30),
        pd.to_timedelta(range(30), "s"),
        [datetime.date(2020, 1, 1)] * 30,
        ["1"] * 30,
    ],
    ids=["category", "time", "duration", "date", "text"],
)
def test_a_column_that_is_no_measurement_is_named(column, convert, frame):
    if isinstance(column, pd.Categorical) and "polars" in str(type(convert(frame))):
        column = column.rename_categories(str)  # Polars has no other categories.
    given = convert(frame.assign(odd=column))
    for call in (ls.PCA().fit, Estimator().fit, ls.svd, lambda a: ls.truncated_svd(a, 1)):
        with pytest.raises(TypeError, match="column 'odd' is not numeric"):
            call(given)


@pytest.mark.parametrize("library", ["pandas", "arrow-backed", "polars", "arrow"])
def test_decimals_huge_integers_and_missing_cells(library, frame):
    frame = frame.assign(d=[*map(decimal.Decimal, range(30))], e=2**60 + np.arange(30))
    frame["f"] = np.uint64(2**63) + np.arange(30, dtype=np.uint64)
    assert_array_equal(ls.svdvals(LIBRARIES[library](frame)), ls.svdvals(frame.to_numpy(float)))
    for name, kind in (("a", "Int16"), ("c", "boolean"), ("d", object)):
        holed = frame.astype({name: kind})
        holed.loc[7, name] = None
        with pytest.raises(np.linalg.LinAlgError, match=r"X\[7, \d\] is nan"):
            ls.PCA().fit(LIBRARIES[library](holed))


@pytest.mark.parametrize(
    "names",
    [
        [0.5, 1.5, 2.5],
        pd.date_range("2020", periods=3),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
        ["a", 1, 2],
    ],
    ids=["float", "date", "levels", "mixed"],
)
def test_the_adapter_refuses_any_names_in_another_order(names, frame):
    frame = frame.set_axis(names, axis=1)
    model = Estimator(2).fit(frame)
    assert_allclose(model.transform(frame), ls.PCA(2).fit_transform(frame), atol=1e-12)
    for method in (model.transform, model.score_samples, model.partial_fit):
        with pytest.raises(ValueError, match="same order"):
            method(frame.iloc[:, ::-1])


def test_dask_chunks_of_unknown_size(rng):
    table = rng.normal(size=(40, 4))
    lazy = da.from_array(table, chunks=(10, 2))[da.arange(40, chunks=10) >= 13]
    model = ls.PCA(2).fit(lazy)
    assert_allclose(model.reconstruction_error(lazy), model.reconstruction_error(table[13:]))


@pytest.mark.parametrize(
    "column",
    [
        np.array([1j, 2]),
        np.array([1j, 2], object),
        np.array([1.5, 2], object),
        pd.arrays.SparseArray([0.0, 2], fill_value=0),
    ],
    ids=["complex", "complex objects", "objects", "sparse"],
)
def test_repeated_names_and_columns_that_only_pandas_has(column):
    frame = pd.DataFrame({"a": pd.array([3, 4], "Int8"), "b": column}).set_axis(["a", "a"], axis=1)
    assert_array_equal(inputs.as_numbers(frame), np.column_stack([[3, 4], column]))
