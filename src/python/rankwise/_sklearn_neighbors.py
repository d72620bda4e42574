"""scikit-learn's estimators of neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import Array
from ._core import InputError
from ._neighbors import knn
from ._results import Result

METRICS = {
    **{name: name for name in ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine")},
    **{"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "infinity": "chebyshev"},
}
POWERS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


class Neighbors(BaseEstimator):
    """`algorithm` and `leaf_size` change no answer, and have no effect. `n_jobs` counts threads."""

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: Any = "auto",
    ) -> None:
        self.n_neighbors, self.algorithm, self.leaf_size = n_neighbors, algorithm, leaf_size
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.n_jobs, self.device = n_jobs, device

    def _keep(self, points: Array) -> None:
        metric = POWERS.get(self.p) if self.metric == "minkowski" else METRICS.get(self.metric)
        if metric is None or self.metric_params:
            raise InputError(
                f"`metric` is one of {', '.join(METRICS)}, "
                "or minkowski with a `p` of 1, 2 or inf, and has no `metric_params`"
            )
        if self.algorithm not in ("auto", "ball_tree", "kd_tree", "brute"):
            raise InputError(f"`algorithm` is auto, ball_tree, kd_tree or brute, not {self.algorithm!r}")
        self._points, self.effective_metric_, self.n_samples_fit_ = points, metric, len(points)

    def _search(self, X: Any, k: int | None = None, **known: Any) -> Result:
        queries = None if X is None else validate_data(self, X, reset=False)
        k = self.n_neighbors if k is None else k
        if not 1 <= k <= self.n_samples_fit_ - (X is None):
            raise InputError(f"`n_neighbors` is {k}, with n_samples = {self.n_samples_fit_} to search")
        return self._knn(queries, k=k, **known)

    def _knn(self, queries: Any, **question: Any) -> Result:
        threads = self.n_jobs if self.n_jobs and self.n_jobs > 0 else None
        return knn(
            self._points,
            queries,
            metric=self.effective_metric_,
            device=self.device,
            threads=threads,
            **question,
        )

    def _graph(self, distances: Array, rows: Array, offsets: Array, mode: str) -> Any:
        if mode not in ("connectivity", "distance"):
            raise InputError(f"`mode` is connectivity or distance, not {mode!r}")
        entries = distances if mode == "distance" else np.ones(rows.size)
        return scipy.sparse.csr_matrix((entries, rows, offsets), (len(offsets) - 1, self.n_samples_fit_))

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances and the rows of each query's neighbours. Without `X`, those of each fitted row.

        >>> NearestNeighbors(n_neighbors=1).fit([[0], [1], [5]]).kneighbors([[4]])
        (array([[1.]]), array([[2]]))
        """
        check_is_fitted(self)
        found = self._search(X, n_neighbors)
        return (found.distances, found.neighbors) if return_distance else found.neighbors

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """The same as a sparse matrix, of ones or with `mode="distance"` of distances.

        >>> NearestNeighbors(n_neighbors=1).fit([[0], [1], [5]]).kneighbors_graph().indices.tolist()
        [1, 0, 1]
        """
        distances, rows = self.kneighbors(X, n_neighbors)
        return self._graph(distances.ravel(), rows.ravel(), np.arange(0, rows.size + 1, rows.shape[1]), mode)


class NearestNeighbors(Neighbors):
    """As scikit-learn's, with `device` besides."""

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: Any = "auto",
    ) -> None:
        super().__init__(
            n_neighbors=n_neighbors,
            algorithm=algorithm,
            leaf_size=leaf_size,
            metric=metric,
            p=p,
            metric_params=metric_params,
            n_jobs=n_jobs,
            device=device,
        )
        self.radius = radius

    def fit(self, X: Any, y: Any = None) -> NearestNeighbors:
        self._keep(validate_data(self, X))
        return self

    def _within(self, X: Any, radius: float | None) -> Result:
        check_is_fitted(self)
        queries = None if X is None else validate_data(self, X, reset=False)
        return self._knn(queries, radius=self.radius if radius is None else radius)

    def radius_neighbors(
        self,
        X: Any = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """An array of distances and one of rows for each query. They are always sorted.

        >>> NearestNeighbors(radius=3).fit([[0], [1], [5]]).radius_neighbors([[4]])[1][0]
        array([2, 1])
        """
        found = self._within(X, radius)
        count = len(found.offsets) - 1
        distances, rows = (
            np.fromiter(np.split(flat, found.offsets[1:-1]), object, count)
            for flat in (found.distances, found.neighbors)
        )
        return (distances, rows) if return_distance else rows

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: float | None = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """The same as a sparse matrix, such as DBSCAN takes with `mode="distance"`.

        >>> NearestNeighbors().fit([[0], [1], [5]]).radius_neighbors_graph().indptr.tolist()
        [0, 1, 2, 2]
        """
        found = self._within(X, radius)
        return self._graph(found.distances, found.neighbors, found.offsets, mode)


class Voters(Neighbors):
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        device: Any = "auto",
    ) -> None:
        super().__init__(
            n_neighbors=n_neighbors,
            algorithm=algorithm,
            leaf_size=leaf_size,
            metric=metric,
            p=p,
            metric_params=metric_params,
            n_jobs=n_jobs,
            device=device,
        )
        self.weights = weights

    def _keep(self, points: Array) -> None:
        if self.weights not in ("uniform", "distance", None):
            raise InputError(f"`weights` is uniform or distance, not {self.weights!r}")
        super()._keep(points)


class KNeighborsClassifier(ClassifierMixin, Voters):
    """As scikit-learn's, for one output, with `device` besides.

    >>> KNeighborsClassifier(1).fit([[0], [5]], ["low", "high"]).predict([[4]]).tolist()
    ['high']
    """

    def fit(self, X: Any, y: Any) -> KNeighborsClassifier:
        points, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self._keep(points)
        self.classes_, self._codes = np.unique(labels, return_inverse=True)
        return self

    def _vote(self, X: Any) -> Result:
        check_is_fitted(self)
        return self._search(X, label=self._codes, weights=self.weights or "uniform")

    def predict(self, X: Any) -> Any:
        codes = self._vote(X).prediction
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> Any:
        return self._vote(X).probabilities


class KNeighborsRegressor(RegressorMixin, Voters):
    """As scikit-learn's, for one output, with `device` besides.

    >>> KNeighborsRegressor(2).fit([[0], [1], [9]], [2, 4, 50]).predict([[0]])
    array([3.])
    """

    def fit(self, X: Any, y: Any) -> KNeighborsRegressor:
        points, self._targets = validate_data(self, X, y, y_numeric=True)
        self._keep(points)
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._search(X, target=self._targets, weights=self.weights or "uniform").prediction
