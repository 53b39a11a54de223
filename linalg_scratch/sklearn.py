"""`PCA` as a full scikit-learn estimator. This module needs the `sklearn` extra."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.linalg import LinAlgError
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_random_state, validate_data

from . import frames, inputs
from .inputs import Array
from .pca import algorithm, model, sources
from .pca.centering import SPARSE_SOLVERS
from .pca.columns import Request
from .pca.dimension import likeliest_dimension
from .pca.fitted import State
from .pca.projection import unit_rows

__all__ = ["PCA"]

_SOLVERS = {
    "auto": "auto",
    "full": "svd",
    "covariance_eigh": "covariance",
    "arpack": "lanczos",
    "randomized": "auto",
}
_NORMALIZERS = ("auto", "QR", "LU", "none")


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, model.PCA):  # type: ignore[misc]
    """`linalg_scratch.PCA` for `Pipeline`, `GridSearchCV` and `set_output`.

    It takes the arguments of scikit-learn's `PCA` beside its own. As everywhere in scikit-learn, a
    data frame with its columns in another order is refused.

    Args:
        n_components: As for `linalg_scratch.PCA`, "mle" for Minka's estimate, or 0.
        svd_solver: scikit-learn's name for `solver`: "full" is "svd", "covariance_eigh" is
            "covariance", and "arpack" is "lanczos". "randomized" takes the fastest exact route.
        copy: False allows X to be overwritten, which it never is.
        tol: With `iterated_power`, `n_oversamples`, `power_iteration_normalizer` and
            `random_state`, it sets how rough an answer may be. Every route here is accurate and
            repeatable, so they are checked and change nothing.
    """

    def __init__(
        self,
        n_components: Any = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        solver: str = "auto",
        center: bool = True,
        standardize: bool = False,
    ) -> None:
        super().__init__(
            n_components, solver=solver, center=center, standardize=standardize, whiten=whiten
        )
        self.copy, self.svd_solver, self.tol, self.random_state = (
            copy,
            svd_solver,
            tol,
            random_state,
        )
        self.iterated_power, self.n_oversamples = iterated_power, n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of X. `y` is ignored."""
        return self._start(self._fit_and_cut if self._cuts_afterwards else super().fit, X)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add a batch of any size."""
        if self._cuts_afterwards:
            raise ValueError(f"n_components={self.n_components!r} needs all the rows; use fit")
        if self.__sklearn_is_fitted__():
            return super().partial_fit(self._validated(X))
        return self._start(super().partial_fit, X)

    def transform(self, X: Any) -> Any:
        """The scores of each row."""
        check_is_fitted(self)
        return super().transform(self._validated(X))

    def inverse_transform(self, X: Any) -> Any:
        """The rows that these scores stand for."""
        check_is_fitted(self)
        return super().inverse_transform(X)

    def score_samples(self, X: Any) -> Array:
        """Each row's log-likelihood under probabilistic PCA (Tipping and Bishop, 1999)."""
        check_is_fitted(self)
        fit, table = self._fit, sources.numeric_rows(self._validated(X))
        inputs.require_finite(table, "X")
        rows = ((unit_rows(table) if self.unit_length_ else table) - fit.mean) / fit.scale
        scores, others = rows @ fit.components.T, len(fit.mean) - len(fit.components)
        deviations = np.append(fit.deviations, [fit.noise_deviation] * others)
        if not deviations.all():
            return np.full(len(rows), -np.inf)
        squares = np.sum((scores / fit.deviations) ** 2, axis=1)
        if others:
            squares += np.sum(((rows - scores @ fit.components) / fit.noise_deviation) ** 2, axis=1)
        volume = np.log(deviations * np.sqrt(2 * np.pi)).sum() + np.log(fit.scale).sum()
        return np.asarray(-squares / 2 - volume)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood, by which `GridSearchCV` can choose `n_components`."""
        return float(self.score_samples(X).mean())

    def get_covariance(self) -> Array:
        """The columns' covariance under probabilistic PCA, in their own units, whitened or not."""
        return self._power_of_covariance(1)

    def get_precision(self) -> Array:
        """The inverse of `get_covariance`."""
        return self._power_of_covariance(-1)

    def _power_of_covariance(self, power: int) -> Array:
        """Its eigenvalues are the components' variances, and the noise's in other directions."""
        check_is_fitted(self)
        fit, d = self._fit, self.n_features_in_
        inputs.require_memory(24 * d * d, (d, d))
        has_others = len(fit.components) < d
        if power < 0 and not (fit.deviations.all() and (fit.noise_deviation or not has_others)):
            raise LinAlgError("the covariance has no inverse: some direction has no variance")
        noise = fit.noise_deviation ** (2 * power) if has_others else 0.0
        matrix = fit.components.T * (fit.deviations ** (2 * power) - noise) @ fit.components
        matrix.flat[:: d + 1] += noise
        return self._typed(matrix * np.outer(fit.scale, fit.scale) ** power)

    @property
    def _cuts_afterwards(self) -> bool:
        """Whether the count is one that only scikit-learn knows: "mle", or 0 for noise alone."""
        count = self.n_components
        return isinstance(count, str | Integral) and count in ("mle", 0) and count is not False

    def _fit_and_cut(self, X: Any) -> None:
        request = self._request()
        if self.n_components and X.shape[0] < X.shape[1]:
            raise ValueError("n_components='mle' is only supported if n_samples >= n_features")
        whole, summary = algorithm.fit(sources.as_table(X), request)
        k = likeliest_dimension(whole.ratios, whole.count) if self.n_components else 0
        fit = replace(
            whole,
            components=whole.components[:k].copy(),
            deviations=whole.deviations[:k],
            leftover=float(np.sqrt(whole.ratios[k:].sum()) * whole.total),
        )
        self._adopt(State(summary, replace(request, n_components=k), fit), None, X.shape[1])

    def _request(self) -> Request:
        inputs.choice("svd_solver", self.svd_solver, _SOLVERS)
        inputs.choice("power_iteration_normalizer", self.power_iteration_normalizer, _NORMALIZERS)
        inputs.tolerance(self.tol, 0.0)
        inputs.count("n_oversamples", self.n_oversamples, 1)
        if self.iterated_power != "auto":
            inputs.count("iterated_power", self.iterated_power, 0)
        check_random_state(self.random_state)
        if "auto" not in (self.solver, self.svd_solver):
            raise ValueError("solver and svd_solver are two names for one setting; pass only one")
        return model.checked_request(
            None if self._cuts_afterwards else self.n_components,
            _SOLVERS[self.svd_solver] if self.solver == "auto" else self.solver,
            self.center,
            self.standardize,
        )

    def _validated(self, X: Any) -> Any:
        """Rows for a fitted model, as an array."""
        if (frame := frames.as_frame(X)) is None:
            if not sources.is_dask(X):
                X = self._array(X)
                validate_data(self, X, reset=False, skip_check_array=True)
            return X
        is_pandas = hasattr(X, "iloc") and not hasattr(X, "__dask_graph__")
        if is_pandas and all(isinstance(name, str) for name in X.columns):
            validate_data(self, X, reset=False, skip_check_array=True)
        # scikit-learn compares only names that are text, and only in some libraries' frames.
        table, given = self._matched(frame), frames.column_names(frame)
        if self._names is not None and not all(isinstance(name, int) for name in self._names):
            if np.any(given != self._names):
                raise ValueError("Feature names must be in the same order as they were in fit.")
        return self._array(table)

    def _array(self, X: Any) -> Any:
        is_frame = frames.as_frame(X) is not None
        if sources.is_dask(X) or (is_frame and hasattr(X, "__dask_graph__")):
            return X
        all_sparse = hasattr(getattr(X, "sparse", None), "to_coo")
        if np.ma.isMaskedArray(X) or (is_frame and not all_sparse):
            X = inputs.as_numbers(X, "X")
        # The model finds NaN by itself, in a pass that it makes anyway.
        return check_array(X, accept_sparse=True, ensure_all_finite=False, estimator=self)

    def _start(self, fit: Callable[[Any], Any], X: Any) -> Self:
        fit(self._array(X))
        if self.__sklearn_is_fitted__():
            self._name(frames.column_names(X))
        return self

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = (
            _SOLVERS.get(self.svd_solver) in SPARSE_SOLVERS and self.solver in SPARSE_SOLVERS
        )
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
