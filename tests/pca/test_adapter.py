"""Changing one import is enough for a user of scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import decomposition

from linalg_scratch.sklearn import PCA


def table(seed, n=80, d=7):
    rng = np.random.default_rng(seed)
    rank = rng.integers(1, d)
    return rng.normal(size=(n, rank)) @ rng.normal(size=(rank, d)) + rng.normal(3, 0.5, (n, d))


@pytest.mark.parametrize("svd_solver", ["auto", "full", "covariance_eigh", "arpack", "randomized"])
def test_it_takes_scikit_learns_arguments(svd_solver):
    theirs, X = decomposition.PCA(3, svd_solver=svd_solver, random_state=0), table(0)
    ours = PCA(**theirs.get_params())
    np.testing.assert_allclose(ours.fit_transform(X), theirs.fit_transform(X), atol=1e-9)
    np.testing.assert_allclose(ours.get_covariance(), theirs.get_covariance(), atol=1e-9)
    np.testing.assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-9)


@given(st.integers(0, 10**6), st.integers(12, 200), st.integers(2, 11))
def test_minkas_estimate(seed, n, d):
    X = table(seed, n, d)
    ours, theirs = PCA("mle").fit(X * 1e-30), decomposition.PCA("mle").fit(X)
    assert ours.n_components_ == theirs.n_components_
    assert ours.noise_variance_ * 1e60 == pytest.approx(theirs.noise_variance_)


def test_an_estimated_model_is_saved_with_its_count(tmp_path):
    X = table(1)[:, [0, 1, 2, 0, 1]]
    PCA("mle").fit(X).save(tmp_path / "m.npz")
    assert PCA.load(tmp_path / "m.npz").n_components == 3


def test_no_components_leave_only_noise(tmp_path):
    ours, theirs = PCA(0).fit(X := table(3)), decomposition.PCA(0).fit(X)
    assert ours.transform(X).shape == (len(X), 0)
    assert ours.score(X) == pytest.approx(theirs.score(X))
    ours.save(tmp_path / "m.npz")
    assert PCA.load(tmp_path / "m.npz").score(X) == ours.score(X)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_the_covariance_solver_takes_a_sparse_table(form):
    X = np.maximum(table(4), 0)
    ours, theirs = PCA(svd_solver="covariance_eigh"), decomposition.PCA(svd_solver="full")
    np.testing.assert_allclose(ours.fit_transform(form(X)), theirs.fit_transform(X), atol=1e-9)


def test_the_covariance_is_in_the_columns_units():
    model = PCA(standardize=True, whiten=True).fit(X := table(2) * np.arange(1, 8))
    np.testing.assert_allclose(model.get_covariance(), np.cov(X.T))
    np.testing.assert_allclose(model.get_precision() @ np.cov(X.T), np.eye(7), atol=1e-10)
    with pytest.raises(np.linalg.LinAlgError, match="no inverse"):
        PCA().fit(X[:4]).get_precision()


@pytest.mark.parametrize(
    "settings",
    [{"svd_solver": "lapack"}, {"tol": -1}, {"svd_solver": "full", "solver": "jacobi"}],
    ids=str,
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        PCA(**settings).fit(table(0))
