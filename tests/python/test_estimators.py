import numpy as np
import pytest
import sklearn.neighbors
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

import rankwise.sklearn


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", rankwise.sklearn.__all__)
def test_they_pass_scikit_learns_checks(name):
    estimator, excused = getattr(rankwise.sklearn, name)(), {}
    if "Forest" in name:  # As in scikit-learn's own forests, a bootstrap draws repeated rows one by one.
        estimator.set_params(n_estimators=5)
        excused = {"check_sample_weight_equivalence_on_dense_data": "bootstrap"}
    statuses = {each["status"] for each in check_estimator(estimator, expected_failed_checks=excused)}
    assert statuses <= {"passed", "skipped", "xfail"}


@pytest.mark.parametrize(
    "parameters", [{}, {"p": 1, "weights": "distance"}, {"metric": "cosine", "n_neighbors": 8}]
)
def test_they_answer_as_scikit_learns_do(rng, parameters):
    x, y, queries = rng.normal(size=(300, 4)), rng.choice([3, 8, 20], 300), rng.normal(size=(40, 4))
    for name in "KNeighborsRegressor", "KNeighborsClassifier":
        ours, peer = (
            getattr(package, name)(**parameters).fit(x, y)
            for package in (rankwise.sklearn, sklearn.neighbors)
        )
        assert_allclose(ours.predict(queries), peer.predict(queries))
    assert_allclose(ours.predict_proba(queries), peer.predict_proba(queries))
    assert_array_equal(ours.kneighbors(return_distance=False), peer.kneighbors(return_distance=False))
    assert_allclose(*(each.kneighbors_graph(queries, 2, "distance").toarray() for each in (ours, peer)))


@pytest.mark.parametrize(
    "parameters", [{"p": 3}, {"metric": "jaccard"}, {"metric_params": {"w": [1]}}, {"weights": np.exp}]
)
def test_they_refuse_what_they_cannot_honour(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        rankwise.sklearn.KNeighborsRegressor(**parameters).fit([[0], [1]], [0, 1])
