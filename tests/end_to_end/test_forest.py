"""Regression, weights, pruning and forests, against scikit-learn on data in which no two splits tie."""

import json
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

PEERS = {"--label": DecisionTreeClassifier, "--target": DecisionTreeRegressor}
FERRIES = "size,port,load,fare\n1,007,2,10\n2,007,1,20\n,,,\n8,=x,1,70\n9,=x,3,90\n"


def sample(rng, rows, kind):
    x = rng.normal(size=(rows, 4)).astype("f4")
    y = x @ [1, 0.8, 0.5, 0] + rng.normal(size=rows)
    return x, y if kind == "--target" else np.digitize(y, [-0.5, 1.5])


def words_for(rw, x, kind, y, *options):
    return "tree", "train", rw.array(x), kind, rw.array(y), *options


def answers(rw, model, x):
    found = rw.once("tree", "predict", model.path, rw.array(x))
    return found.datasets.get("probabilities", found["prediction"])


def answers_of(peer, x):
    return getattr(peer, "predict_proba", peer.predict)(x)


def score_by_folds(peer, x, y, folds):
    guesses = cross_val_predict(peer, x, y, cv=PredefinedSplit(np.arange(len(y)) % folds))
    return np.sqrt(np.mean((guesses - y) ** 2)) if y.dtype.kind == "f" else np.mean(guesses == y)


@pytest.mark.parametrize(
    ("kind", "criterion"), [("--label", "gini"), ("--label", "entropy"), ("--target", "squared_error")]
)
def test_weights_pruning_and_importances(rw, rng, kind, criterion):
    (x, y), weights = sample(rng, 3000, kind), rng.uniform(0, 5, 3000)
    peer = PEERS[kind](criterion=criterion, max_depth=4, min_weight_fraction_leaf=0.03)
    path = peer.cost_complexity_pruning_path(x, y, weights).ccp_alphas
    peer.set_params(ccp_alpha=path[3:5].mean()).fit(x, y, weights)
    limits = "--max-depth", 4, "--min-weight-fraction-leaf", 0.03, "--prune", peer.ccp_alpha
    model = rw.everywhere(
        *words_for(
            rw,
            x,
            kind,
            y,
            "--weights",
            rw.array(weights),
            "--criterion",
            criterion.replace("_", "-"),
            *limits,
        )
    )
    assert model.result["leaves"] == peer.get_n_leaves() > 4
    assert_allclose(answers(rw, model, x), answers_of(peer, x), atol=1e-9)
    shown = rw.lines("tree", "show", model.path, "--format", "importances")
    assert_allclose([float(line.split(",")[1]) for line in shown[1:]], peer.feature_importances_, atol=1e-9)


def test_each_fold_balances_its_own_classes(rw, rng):
    x, y = sample(rng, 2001, "--label")
    model = rw.everywhere(
        *words_for(rw, x, "--label", y, "--class-weight", "balanced", "--max-depth", 3, "--folds", 3)
    )
    assert model.result["cv_accuracy"] == score_by_folds(
        DecisionTreeClassifier(max_depth=3, class_weight="balanced"), x, y, 3
    )


def test_the_folds_choose_the_best_alpha(rw, rng):
    x, y = sample(rng, 600, "--target")
    model = rw.everywhere(*words_for(rw, x, "--target", y, "--min-samples-leaf", 25, "--prune", "cv"))
    path = DecisionTreeRegressor(min_samples_leaf=25).cost_complexity_pruning_path(x, y).ccp_alphas
    alphas = np.append(np.sqrt(path[:-1] * path[1:]), path[-1])[::-1]
    scores = [
        score_by_folds(DecisionTreeRegressor(min_samples_leaf=25, ccp_alpha=alpha), x, y, 5)
        for alpha in alphas
    ]
    assert_allclose(
        [model.result["alpha"], model.result["cv_rmse"]], [alphas[np.argmin(scores)], min(scores)]
    )


def test_id3_is_pruned_to_what_it_knows(rw, rng):
    x = rng.integers(0, 3, (600, 5))
    y = np.where(rng.random(600) < 0.15, rng.integers(0, 3, 600), x[:, 2])
    words = words_for(rw, x, "--label", y, "--algorithm", "id3")
    model = rw.once(*words, "--prune", "cv", ranks=2)
    assert (model.result["nodes"], model.result["cv_accuracy"]) == (4, np.mean(y == x[:, 2]))
    assert rw.once(*words, "--prune", model.result["alpha"], "--folds", 5).result["cv_accuracy"] == np.mean(
        y == x[:, 2]
    )


def test_small_targets_keep_their_digits_beside_large_ones(rw, rng):
    x = np.repeat(np.arange(40), 5)
    y = rng.uniform(1, 2, 200) * 10.0 ** (5 * x - 100) * (-1) ** x
    found = answers(rw, rw.once(*words_for(rw, x, "--target", y)), np.arange(40))
    assert_allclose(found, [float(sum(map(Fraction, own)) / 5) for own in y.reshape(40, 5)], rtol=3e-16)


def test_a_forest_is_as_good_as_scikit_learns(rw):
    x, y = load_breast_cancer(return_X_y=True)
    model = rw.everywhere(*words_for(rw, x, "--label", y, "--trees", 40), also=["--memory", "600K"])
    peers = [
        RandomForestClassifier(40, oob_score=True, random_state=seed).fit(x, y).oob_score_
        for seed in range(5)
    ]
    assert min(peers) - 0.01 < model.result["oob_accuracy"] < max(peers) + 0.01
    assert (model.result["trees"], model["tree_nodes"].sum()) == (40, model.result["nodes"])


def test_folds_and_bags_of_a_forest(rw, rng):
    x, y = sample(rng, 60, "--target")
    forest = "--trees", 2, "--seed", 5
    model = rw.once(*words_for(rw, x, "--target", y, *forest, "--folds", 2), ranks=2)
    guesses = np.empty(60)
    for fold in (0, 1):
        guesses[fold::2] = answers(
            rw, rw.once(*words_for(rw, x[1 - fold :: 2], "--target", y[1 - fold :: 2], *forest)), x[fold::2]
        )
    assert_allclose(model.result["cv_rmse"], np.sqrt(np.mean((guesses - y) ** 2)))

    # Every leaf has one row, so a tree repeats just the targets that it has drawn.
    first = answers(rw, rw.once(*words_for(rw, x, "--target", y, "--trees", 1, "--seed", 5)), x)
    votes = np.array([first, 2 * answers(rw, model, x) - first])
    errors = np.ma.masked_array(votes, np.isclose(votes, y, rtol=1e-12, atol=1e-12)).mean(0) - y
    assert_allclose(model.result["oob_rmse"], np.sqrt((errors**2).mean()))


def test_rows_of_weight_0_do_not_count_in_a_score(rw, rng):
    x, y = sample(rng, 100, "--target")
    weights = rw.array(1.0 * (np.arange(100) < 80))
    for options in ("--trees", 5), ("--prune", "cv"):
        masked = words_for(rw, x, "--target", np.r_[y[:80], [-9999] * 20], "--weights", weights, *options)
        plain = rw.once(*words_for(rw, x[:80], "--target", y[:80], *options))
        assert rw.once(*masked).result == pytest.approx(plain.result)


def test_a_forest_goes_on_from_a_checkpoint_on_other_ranks(rw, rng):
    x, y = sample(rng, 300, "--label")
    words = words_for(rw, x, "--label", y, "--trees", 3, "--folds", 2)
    saving = "--checkpoint", "saved", "--memory", "150K"
    for ranks, done in [(1, "1 of 9 trees"), (2, "2 of 9 trees"), (1, "3 of 9 trees"), (3, "4 of 9 trees")]:
        stopped = rw.raw(*words, *saving, "--time-limit", 0, "-o", "model.h5", ranks=ranks)
        assert (stopped.returncode, done in stopped.stderr) == (75, True), stopped.stderr
    rw.refuses(3, *words, *saving, "--seed", 1, naming=["another run", "seed"])
    resumed = rw.once(*words, "--checkpoint", "saved", ranks=2)
    assert "after 4 of 9" in resumed.stderr and resumed.bits() == rw.once(*words).bits()
    assert not (rw.folder / "saved").exists()


def test_a_table_with_weights_names_and_an_empty_row(rw):
    source = rw.text(FERRIES)
    model = rw.once("tree", "train", source, "--target", "fare", "--weights", "load", "--max-depth", 1)
    assert model["feature_name"].tolist() == ["size", "port"]
    assert rw.lines("tree", "show", model.path) == [
        "size <= 5: 13.33333333 (3)",
        "size > 5 or missing: 85 (4)",
    ]
    assert json.loads("".join(rw.lines("tree", "show", model.path, "--format", "json")))["nodes"][2] == {
        "counts": [4],
        "mean": 85,
    }
    assert rw.lines("tree", "predict", model.path, source, "--id", "port", "--rows", "1:4", ranks=2) == [
        "port,prediction",
        "007,13.333333333333334",
        ",",
        "'=x,85",
    ]
    assert_allclose(
        rw.everywhere("tree", "predict", model.path, source).result["rmse"], np.sqrt((500 / 9 + 250) / 4)
    )
    rw.refuses(2, "tree", "predict", model.path, source, "--probabilities", naming=["--probabilities"])


def test_one_tree_of_a_forest_and_probabilities(rw):
    source = rw.text(FERRIES)
    model = rw.once(
        "tree", "train", source, "--label", "port", "--trees", 3, "--no-bootstrap", "--max-features", "all"
    ).path
    assert rw.lines("tree", "show", model, "--tree", 2)[0] == "size <= 5: 007 (2)"
    rw.refuses(2, "tree", "show", model, "-o", "rules.txt", naming=["3 trees", "--tree"])
    rw.refuses(2, "tree", "show", model, "--tree", 3, "-o", "rules.txt", naming=["0-2"])
    assert rw.lines("tree", "predict", model, source, "--probabilities", "--rows", "1:4") == [
        "row,prediction,p_007,p_=x",
        "1,007,1,0",
        "2,,,",
        "3,'=x,0,1",
    ]


@pytest.mark.parametrize(
    ("status", "old", "new", "options", "naming"),
    [
        (3, ",3,90", ",-3,90", "--weights load", ["row 4", "negative"]),
        (3, ",3,90", ",,90", "--weights load", ["row 4", "weight is missing"]),
        (3, ",70", ",inf", "", ["row 3", "target is infinite"]),
        (3, ",70", ",1e200", "", ["row 3", "1e+200"]),
        (3, "", "", "--folds 5", ["4 rows", "--folds"]),
        (2, "", "", "--trees 2 --prune cv", ["--prune"]),
        (2, "", "", "--trees 2 --max-features 4", ["3 columns", "--max-features"]),
        (2, "", "", "--algorithm id3", ["--algorithm"]),
        (2, "", "", "--class-weight balanced", ["--class-weight"]),
        (2, "", "", "--seed 3", ["--trees"]),
    ],
)
def test_refusals(rw, status, old, new, options, naming):
    words = "tree", "train", rw.text(FERRIES.replace(old, new)), "--target", "fare", *options.split()
    rw.refuses(status, *words, naming=naming, ranks=(1, 2) if "-3" in new else (1,))
