"""What a PCA has learnt, and the attributes through which it is read."""

import math
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs import Array
from . import algorithm, edits
from .columns import Request
from .decomposition import Decomposition
from .projection import Projection
from .summary import Summary


class NotFittedError(ValueError, AttributeError):
    """The model was used before it had seen enough rows."""


class State:
    """What has been learnt. After `partial_fit`, the decomposition waits until it is needed."""

    _latest: tuple[Any, list[bytes], Projection] | None = None
    streamed = True

    def __init__(
        self, summary: Summary | None, request: Request, fit: Decomposition | None = None
    ) -> None:
        self.summary, self.request, self._fit, self.streamed = summary, request, fit, fit is None

    @property
    def fit(self) -> Decomposition:
        if self._fit is None and self.summary and self.summary.count > 1:
            self._fit, _ = algorithm.fit(self.summary, self.request)
        if self._fit is None:
            raise NotFittedError("this PCA has seen only 1 sample, and a variance needs 2")
        return self._fit

    def applied(self, attributes: dict[str, Any], whiten: bool, unit_length: bool) -> Projection:
        """The projection for a model's attributes as they are now. The last one is remembered."""
        layout: list[Any] = [whiten, unit_length]
        arrays: dict[str, Any] = {}
        for name in edits.FIELDS:
            if name in attributes:
                arrays[name] = array = np.ascontiguousarray(attributes[name])
                layout += name, array.shape, array.dtype
        if (latest := self._latest) and latest[0] == layout:
            # `startswith` compares with an array's memory in place.
            if all(map(bytes.startswith, latest[1], arrays.values(), strict=False)):
                return latest[2]
        projection = Projection(edits.edited(self.fit, arrays), whiten, unit_length)
        self._latest = layout, [array.tobytes() for array in arrays.values()], projection
        return projection

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no training row. A wide fit's summary, as large as its data, stays out."""
        with suppress(ValueError):  # Batches that cannot be decomposed yet are still worth keeping.
            self._fit = self.fit
        summary = self.summary
        if summary:
            wanted = self.streamed or summary.count >= len(summary.unit)
            summary = summary.anonymous() if wanted else None
        return vars(State(summary, self.request, self._fit)) | {"streamed": self.streamed}

    def __deepcopy__(self, memo: Any) -> State:
        twin = State(self.summary, self.request, self._fit)  # None of these is ever changed.
        twin.streamed = self.streamed
        return twin


class Fitted:
    """The attributes of a fitted model. Before a fit they raise `NotFittedError`.

    The first four may be edited or assigned to, and the model follows until it is fitted again.
    """

    whiten: bool
    unit_length_ = False
    """Whether rows and their scores are scaled to length 1, as `compress --metric cosine` does."""

    @cached_property
    def components_(self) -> Array:
        """The principal axes as rows, each with its largest entry positive."""
        return edits.shown(self._fitted().fit, "components_")

    @cached_property
    def explained_variance_(self) -> Array:
        """The variance along each component, with n − 1."""
        return edits.shown(self._fitted().fit, "explained_variance_")

    @cached_property
    def mean_(self) -> Array:
        """What is subtracted from each column."""
        return edits.shown(self._fitted().fit, "mean_")

    @cached_property
    def scale_(self) -> Array:
        """What each column is then divided by."""
        return edits.shown(self._fitted().fit, "scale_")

    @property
    def explained_variance_ratio_(self) -> Array:
        """Each component's share of the total variance."""
        return self._typed(self._fit.ratios)

    @property
    def singular_values_(self) -> Array:
        """The singular values of the centred data."""
        return self._typed(self._fit.deviations * math.sqrt(self._fit.count - 1))

    @property
    def noise_variance_(self) -> float:
        """The mean variance of the components that were left out."""
        return self._fit.noise_deviation * self._fit.noise_deviation

    @property
    def loadings_(self) -> Array:
        """Columns × components: each axis times its deviation. Correlations, if standardised."""
        return self._typed(self._fit.components.T * self._fit.deviations)

    @property
    def contributions_(self) -> Array:
        """Columns × components: each column's share of each component. A component's sum to 1."""
        return self._typed(self._fit.components.T**2)

    @property
    def n_components_(self) -> int:
        """How many components were kept."""
        return len(self._fit.components)

    @property
    def n_samples_(self) -> int:
        """How many rows were seen."""
        state = self._fitted()
        return state.summary.count if state.summary else state.fit.count

    n_samples_seen_ = n_samples_

    @property
    def rank_(self) -> int | None:
        """How many components are not null; None if the solver computed only the first few."""
        return None if self._fit.rank < 0 else self._fit.rank

    @property
    def solver_(self) -> str:
        """The route that was taken: "covariance", "gram", "svd", or a solver's name."""
        return self._fit.route

    @property
    def constant_columns_(self) -> Array:
        """The indices of the columns that do not vary."""
        return np.flatnonzero(self._fit.spreads == 0)

    @property
    def redundant_columns_(self) -> Array:
        """The indices of the columns that are linear combinations of earlier ones."""
        return self._fit.redundant.copy()

    def __getstate__(self) -> dict[str, Any]:
        """Without the attributes that were read but not edited, which would double a pickle."""
        state = vars(self).copy()
        for name in edits.FIELDS.keys() & state.keys():
            if np.array_equal(state[name], edits.shown(self._fitted().fit, name)):
                del state[name]
        return state

    def _adopt(self, state: State, names: Array | None, columns: int) -> None:
        for name in (*edits.FIELDS, "unit_length_"):
            vars(self).pop(name, None)
        self._state, self.n_features_in_ = state, columns
        self._name(names)

    def _name(self, names: Array | None) -> None:
        self._names = names
        vars(self).pop("feature_names_in_", None)
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = names

    def _fitted(self) -> State:
        if not hasattr(self, "_state"):
            raise NotFittedError("this PCA is not fitted yet; call fit first")
        return self._state

    def _projection(self) -> Projection:
        return self._fitted().applied(vars(self), bool(self.whiten), self.unit_length_)

    @property
    def _fit(self) -> Decomposition:
        return self._projection().fit

    def _typed(self, array: Array) -> Array:
        return array.astype(self._fitted().fit.dtype)
