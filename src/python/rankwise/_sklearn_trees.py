"""scikit-learn's estimators of trees and forests. The trained `Model` is their `model_`."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import Array
from ._core import InputError
from ._model import Model
from ._results import Result
from ._tree import train_tree

ONLY_VALUES: dict[str, Any] = {
    "splitter": "best",
    "max_leaf_nodes": None,
    "min_impurity_decrease": 0,
    "monotonic_cst": None,
    "warm_start": False,
    "max_samples": None,
}


def count_of(name: str, value: Any, whole: int, least: int) -> int:
    """A float is a share of `whole`."""
    if isinstance(value, Integral):
        return int(value)
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(f"`{name}` is a whole number or a share, not {value!r}")
    return max(least, (math.floor if name == "max_features" else math.ceil)(float(value) * whole))


class Trees(BaseEstimator):
    """Without a `random_state` the seed is 0."""

    _criteria: tuple[str, ...]

    def _keep_parameters(self, given: dict[str, Any]) -> None:
        for name in self._get_param_names():
            setattr(self, name, given[name])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _machine(self) -> dict[str, Any]:
        threads = getattr(self, "n_jobs", None)
        return {
            "device": self.device,
            "threads": threads if threads and threads > 0 else None,
            "progress": bool(getattr(self, "verbose", 0)),
        }

    def _forest(self, columns: int) -> dict[str, Any]:
        """A tree that draws columns is a forest of one."""
        wanted = self.max_features
        if wanted is None and not hasattr(self, "n_estimators"):
            return {}
        named = {None: columns, "sqrt": math.isqrt(columns), "log2": max(1, columns.bit_length() - 1)}
        state = self.random_state
        return {
            "trees": getattr(self, "n_estimators", 1),
            "no_bootstrap": not getattr(self, "bootstrap", False),
            "max_features": named.get(wanted) or count_of("max_features", wanted, columns, 1),
            "seed": state or 0
            if state is None or isinstance(state, Integral)
            else check_random_state(state).randint(2**31),
        }

    def _train(self, rows: Array, weights: Array | None, **answers: Any) -> None:
        for name, only in ONLY_VALUES.items():
            if not np.array_equal(getattr(self, name, only), np.asarray(only)):
                raise InputError(f"`{name}` can only be {only!r} here")
        if self.criterion not in self._criteria:
            raise InputError(f"`criterion` is one of {', '.join(self._criteria)}, not {self.criterion!r}")
        if callable(wants_score := getattr(self, "oob_score", False)) or (wants_score and not self.bootstrap):
            raise InputError("`oob_score` is False, or with `bootstrap` True")
        model = train_tree(
            rows,
            weights=weights,
            criterion=self.criterion.replace("log_loss", "entropy"),
            max_depth=self.max_depth,
            min_samples_split=count_of("min_samples_split", self.min_samples_split, len(rows), 2),
            min_samples_leaf=count_of("min_samples_leaf", self.min_samples_leaf, len(rows), 1),
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            prune=self.ccp_alpha,
            **answers,
            **self._forest(rows.shape[1]),
            **self._machine(),
        )
        names = list(getattr(self, "feature_names_in_", []))
        self.model_ = Model(model._trained, getattr(self, "classes_", model.classes), names, {})

    def _weights(self, given: Any, rows: int) -> Array | None:
        if given is None:
            return None
        weights: Array = (
            np.full(rows, float(given))
            if isinstance(given, Real)
            else check_array(given, ensure_2d=False, dtype=np.float64)
        )
        if weights.shape != (rows,):
            raise InputError(f"`sample_weight` has the shape {weights.shape}, and there are {rows} rows")
        return weights

    def _answer(self, X: Any) -> Result:
        check_is_fitted(self)
        return self.model_.predict(
            validate_data(self, X, reset=False, ensure_all_finite="allow-nan"), **self._machine()
        )

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        return self.model_.importances

    def get_depth(self) -> int:
        return int(self.model_.result["depth"])

    def get_n_leaves(self) -> int:
        return int(self.model_.result["leaves"])


class Classifier(ClassifierMixin, Trees):
    _criteria = ("gini", "entropy", "log_loss")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Classifier:
        rows, labels = validate_data(self, X, y, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        weights = self._weights(sample_weight, len(rows))
        if isinstance(self.class_weight, dict):
            weights = compute_sample_weight(self.class_weight, labels) * (1 if weights is None else weights)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.n_classes_ = len(self.classes_)
        self._train(
            rows,
            weights,
            label=codes,
            class_weight=None if isinstance(self.class_weight, dict) else self.class_weight,
        )
        if getattr(self, "oob_score", False):
            self.oob_score_ = self.model_.result.get("oob_accuracy", math.nan)
        return self

    def predict(self, X: Any) -> Any:
        return self._answer(X).prediction

    def predict_proba(self, X: Any) -> Any:
        return self._answer(X).probabilities

    def predict_log_proba(self, X: Any) -> Any:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class Regressor(RegressorMixin, Trees):
    _criteria = ("squared_error",)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Regressor:
        rows, targets = validate_data(self, X, y, y_numeric=True, ensure_all_finite="allow-nan")
        self._train(rows, self._weights(sample_weight, len(rows)), target=targets)
        if getattr(self, "oob_score", False):
            self.oob_score_ = 1 - self.model_.result.get("oob_rmse", math.nan) ** 2 / np.var(
                targets, dtype=np.float64
            )
        return self

    def predict(self, X: Any) -> Any:
        return self._answer(X).prediction


class DecisionTreeClassifier(Classifier):
    """As scikit-learn's, for one output, with `device` besides.

    >>> DecisionTreeClassifier().fit([[0], [5]], ["low", "high"]).predict([[4]]).tolist()
    ['high']
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        device: Any = "auto",
        splitter: str = "best",
        class_weight: Any = None,
    ) -> None:
        self._keep_parameters(locals())


class DecisionTreeRegressor(Regressor):
    """As scikit-learn's, for one output, with `device` besides.

    >>> DecisionTreeRegressor(max_depth=1).fit([[0], [1], [9]], [2, 4, 50]).predict([[0]])
    array([3.])
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        device: Any = "auto",
        splitter: str = "best",
    ) -> None:
        self._keep_parameters(locals())


class RandomForestClassifier(Classifier):
    """As scikit-learn's, for one output, with `device` besides.

    >>> RandomForestClassifier(20).fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[7]])
    array([1])
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        device: Any = "auto",
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_samples: float | None = None,
        class_weight: Any = None,
    ) -> None:
        self._keep_parameters(locals())


class RandomForestRegressor(Regressor):
    """As scikit-learn's, for one output, with `device` besides.

    >>> RandomForestRegressor(20, bootstrap=False).fit([[0], [9]], [2, 50]).predict([[1]])
    array([2.])
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        random_state: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        device: Any = "auto",
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_samples: float | None = None,
    ) -> None:
        self._keep_parameters(locals())
