"""Estimators with scikit-learn's names and parameters."""

from ._sklearn_neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from ._sklearn_trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "NearestNeighbors",
    "RandomForestClassifier",
    "RandomForestRegressor",
]
