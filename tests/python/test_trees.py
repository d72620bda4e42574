"""Forests and regressions, against the command, scikit-learn and ONNX Runtime."""

import json
import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import sklearn.tree
from conftest import command
from numpy.testing import assert_allclose, assert_array_equal

import rankwise as rw
import rankwise.sklearn


@pytest.fixture
def trips(rng):
    table = pd.DataFrame({"load": rng.integers(0, 9, 300) / 2, "port": rng.choice(["a", "b", "c"], 300)})
    table["fare"] = table.load * (table.port == "b") + rng.integers(0, 8, 300) / 4
    table["kind"] = rng.choice(["bus", "car", "van"], 300)
    table.loc[::7, "load"] = np.nan
    return table


def test_a_forest_is_that_of_the_command_and_keeps_its_scores(trips):
    trips.to_csv("trips.csv", index=False)
    options = "--target fare --ignore kind --trees 4 --seed 3 --folds 3"
    _, result = command("tree", "train", "trips.csv", *options.split(), output="model.h5")
    model = rw.train_tree(trips.drop(columns="kind"), target="fare", trees=4, seed=3, folds=3)
    assert pickle.loads(pickle.dumps(model)).result == result
    assert_array_equal(rw.load_model("model.h5").predict(trips).prediction, model.predict(trips).prediction)


@pytest.mark.parametrize(
    "options", [{"label": "kind", "trees": 3}, {"label": "kind", "max_depth": 0}, {"target": "fare"}]
)
def test_onnx_runtime_predicts_alike(trips, options):
    model = rw.train_tree(trips[["load", "port", options.get("label", "fare")]], **options)
    model.save("model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    ports = json.loads(session.get_modelmeta().custom_metadata_map["categories"])["port"]
    (answers,) = session.run(None, {"features": np.column_stack([trips.load, trips.port.map(ports.index)])})
    own = model.predict(trips)
    assert_allclose(answers, own.probabilities if "label" in options else own.prediction[:, None], atol=1e-14)


def test_estimators_answer_as_scikit_learns_do(rng):
    x, queries = rng.normal(size=(2, 800, 3)).astype("f4")
    y, weights = x.sum(1) + rng.normal(size=800), rng.uniform(0, 2, 800)
    for name, answers, more in ("Regressor", y, {}), ("Classifier", y > 0, {"class_weight": {0: 1, 1: 3}}):
        ours, peer = (
            getattr(package, f"DecisionTree{name}")(max_depth=3, min_samples_leaf=0.05, **more)
            for package in (rankwise.sklearn, sklearn.tree)
        )
        assert_allclose(*(each.fit(x, answers, weights).predict(queries) for each in (ours, peer)))
        assert_allclose(ours.feature_importances_, peer.feature_importances_)
    with pytest.raises(ValueError, match="max_leaf_nodes"):
        ours.set_params(max_leaf_nodes=4).fit(x, answers)


@pytest.mark.parametrize("classes", [[1, 2, 3], np.int8([5, 7, 9]), [1.0, 4.0, 5.0], ["c", "a", "b"]])
def test_an_estimators_model_has_its_classes_and_names(rng, classes):
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=["x", "y", "z"])
    labels = np.array(classes)[np.digitize(table.x, [-0.5, 0.5])]
    estimator = rankwise.sklearn.DecisionTreeClassifier().fit(table, labels)
    assert_array_equal(pickle.loads(pickle.dumps(estimator)).predict(table), labels)
    estimator.model_.save("model.h5")
    for model in estimator.model_, rw.load_model("model.h5"):
        assert_array_equal(model.predict(table[["z", "y", "x"]]).prediction, labels)


def test_a_model_keeps_what_stood_for_missing_in_training():
    table = pd.DataFrame(
        {"depth": [1, 2, 8, 9, -99.9, 1, 1], "soil": [*"aaaaab", "?!"], "kind": [*"xxyyyxy"]}
    )
    table.to_csv("soils.csv", index=False)
    for source, forms in [("depth,soil", [table]), ("depth", [table.depth[:5], np.float32(table.depth[:5])])]:
        command(
            "tree", "train", f"soils.csv:{source}", "--label=kind", "--missing=-99.9,?!", output="model.h5"
        )
        rw.load_model("model.h5").save("again.h5")
        model = pickle.loads(pickle.dumps(rw.load_model("again.h5")))
        for rows in forms:
            assert model.predict(rows).prediction.tolist() == table.kind.tolist()[: len(rows)]
    assert command("tree", "predict", "again.h5", "soils.csv")[1]["correct"] == 6


def test_progress_moves_before_any_row_is_in_a_leaf():
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    shares = []
    rw.train_tree(bits, label=np.arange(256), progress=lambda _, done, total: shares.append(done / total))
    assert shares[:8] == pytest.approx(np.arange(8) / 8, abs=0.1)
