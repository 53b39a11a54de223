"""What a model keeps and gives away: pickles, copies, edits and released files."""

import copy
import io
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA as ScikitPCA

import linalg_scratch as ls
from linalg_scratch.sklearn import PCA as Estimator

RELEASED = Path(__file__).parent / "released"


def revived(model):
    return pickle.loads(pickle.dumps(model))


def in_batches(model, table, cuts):
    for batch in np.split(table, cuts):
        model.partial_fit(batch)
    return model


def arrays_in(thing):
    if isinstance(thing, np.ndarray):
        yield thing
    elif isinstance(thing, tuple | list):
        for item in thing:
            yield from arrays_in(item)
    elif hasattr(thing, "__dict__"):
        yield from arrays_in(list(vars(thing).values()))


@pytest.mark.parametrize("kind", [ls.PCA, Estimator])
@pytest.mark.parametrize("shape", [(60, 6), (9, 6), (8, 30)], ids=str)
@pytest.mark.parametrize("cuts", [None, [], [-1], [1, 2, 5]], ids=str)
@pytest.mark.parametrize("constant", [False, True])
def test_a_pickle_cannot_tell_tables_with_one_mean_and_covariance_apart(
    kind, shape, cuts, constant, rng
):
    table = rng.normal(size=shape) + 3
    table[:, 0] = 1.0 if constant else table[:, 0]
    normal = rng.normal(size=shape[0])
    normal -= normal.mean()
    mirrored = table - 2 * np.outer(normal, normal @ table) / (normal @ normal)
    mirrored[:, 0] = 1.0 if constant else mirrored[:, 0]

    def kept(rows):
        model = kind(2).fit(rows) if cuts is None else in_batches(kind(2), rows, cuts)
        model.transform(rows)
        joblib.dump(model, file := io.BytesIO())
        state = joblib.load(io.BytesIO(file.getvalue()))._state
        if summary := state.summary:  # Units are powers of two near each column's range.
            summary = summary.in_units(np.ones(shape[1]))
        return list(arrays_in([state.fit, summary]))

    for ours, theirs in zip(kept(table), kept(mirrored), strict=True):
        assert_allclose(np.abs(ours), np.abs(theirs), atol=1e-9)


def test_a_wide_fit_pickles_small_and_copies_whole(rng):
    table = rng.normal(size=(12, 3000))
    model = ls.PCA(2).fit(table[:10])
    scores = model.transform(table)
    assert len(pickle.dumps(model)) < 1.1 * (model.components_.nbytes + 2 * model.mean_.nbytes)
    assert_array_equal(revived(model).transform(table), scores)
    with pytest.raises(ValueError, match="pickled after a fit"):
        revived(model).partial_fit(table[10:])
    for twin in (copy.copy(model), copy.deepcopy(model), model):
        found = twin.partial_fit(table[10:]).explained_variance_
        assert_allclose(found, ls.PCA(2).fit(table).explained_variance_, rtol=1e-10)


@pytest.mark.parametrize("shape", [(200, 5), (12, 40)], ids=str)
@pytest.mark.parametrize("first", [1, 3, -4])
def test_a_checkpoint_takes_more_batches(shape, first, rng):
    table = (rng.normal(size=shape) + 1e6) * np.geomspace(1, 1e-9, shape[1])
    model = ls.PCA(5)
    for batch in np.split(table, [first, -2, -1]):
        model = revived(model.partial_fit(batch))
    assert_allclose(model.explained_variance_, ls.PCA(5).fit(table).explained_variance_, rtol=1e-8)


EDITS = {
    "flip": lambda m: m.components_.__setitem__(0, -m.components_[0]),
    "assign": lambda m: setattr(m, "components_", m.components_[::-1]),
    "mean": lambda m: m.mean_.__iadd__(1),
    "variance": lambda m: m.explained_variance_.__imul__(4),
    "whiten": lambda m: m.set_params(whiten=not m.whiten),
    "fewer": lambda m: vars(m).update(
        components_=m.components_[:2], explained_variance_=m.explained_variance_[:2]
    ),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_edits_are_followed_as_in_scikit_learn(edit, whiten, dtype, rng, tmp_path):
    table = (rng.normal(size=(50, 4)) * [4, 3, 2, 1] + 2).astype(dtype)
    ours, theirs = (kind(3, whiten=whiten).fit(table) for kind in (Estimator, ScikitPCA))
    for model in (ours, theirs):
        model.components_, model.mean_, model.explained_variance_  # noqa: B018
        model.transform(table)
        EDITS[edit](model)
    scores, atol = theirs.transform(table), 1e3 * np.finfo(dtype).eps
    ours.save(tmp_path / "m")
    for model in (ours, revived(ours), copy.deepcopy(ours), ls.PCA.load(tmp_path / "m")):
        assert_allclose(model.transform(table), scores, atol=atol)
        assert_allclose(model.transform(scipy.sparse.csr_array(table)), scores, atol=atol)
        assert_allclose(
            model.inverse_transform(scores), theirs.inverse_transform(scores), atol=atol
        )
        assert_allclose(model.summary().components, theirs.components_, atol=atol)
        loadings = theirs.components_.T * np.sqrt(theirs.explained_variance_)
        assert_allclose(model.loadings_, loadings, atol=atol)
    lost = table - theirs.inverse_transform(scores)
    assert_allclose(ours.reconstruction_error(table), np.linalg.norm(lost, axis=1), atol=atol)
    if edit != "fewer" and not (whiten or ours.whiten):
        assert_allclose(ours.score_samples(table), theirs.score_samples(table), atol=atol)
    assert_array_equal(ours.fit(table).mean_, Estimator(3).fit(table).mean_)


def test_an_edit_keeps_the_digits_of_what_it_did_not_touch(rng):
    table = (rng.normal(size=(50, 3)) + 1e6).astype(np.float32)
    model = ls.PCA(whiten=True).fit(table)
    scores, twin = model.transform(table), copy.copy(model)
    model.mean_, model.scale_ = model.mean_.copy(), 2
    model.components_ = -model.components_[[0, 2]]
    assert_allclose(model.transform(table), -scores[:, [0, 2]] / 2, atol=1e-6)
    assert_array_equal(twin.transform(table), scores)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("components_", np.ones((2, 4))),
        ("components_", np.full((3, 3), np.nan)),
        ("mean_", [1, 2]),
        ("scale_", 0),
        ("explained_variance_", [1, -1, 1]),
        ("explained_variance_", [1, 1]),
    ],
)
def test_a_bad_edit_is_named(name, value, rng):
    model = ls.PCA().fit(rng.normal(size=(9, 3)))
    setattr(model, name, value)
    with pytest.raises(ValueError, match=name):
        model.transform(np.eye(3))


def test_settings_for_the_next_fit_do_not_describe_this_one(rng, tmp_path):
    model = ls.PCA(2).fit(rng.normal(size=(9, 3)))
    model.center = False
    model.save(tmp_path / "m")
    assert ls.PCA.load(tmp_path / "m").center and "not centred" not in str(model.summary())


@pytest.mark.parametrize(("name", "dtype"), [("named", np.float64), ("single", np.float32)])
def test_released_files_open_whole(name, dtype, tmp_path):
    expected, path = np.load(RELEASED / "pca-format-1-expected.npz"), f"pca-format-1-{name}.npz"
    model, rtol = ls.PCA.load(RELEASED / path), 100 * np.finfo(dtype).eps
    scores = model.transform(expected["rows"].astype(dtype))
    assert_allclose(scores, expected[f"{name}_scores"], rtol, rtol)
    assert_array_equal(model.explained_variance_, expected[f"{name}_variance"], strict=True)
    model.save(tmp_path / path)
    for field, array in np.load(RELEASED / path).items():
        assert_array_equal(np.load(tmp_path / path)[field], array, strict=True)
