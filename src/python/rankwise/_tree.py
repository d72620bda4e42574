"""Growing decision trees and random forests."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import familiar, numbers
from ._axes import require_same_cells, row_axis
from ._calls import Call, choice, whole_number
from ._checkpoints import LongRun, checkpoint_of
from ._core import InputError
from ._features import categories_of, features, named_columns, text_columns
from ._files import opened
from ._keys import Key, pick
from ._model import Model
from ._points import column_names

if TYPE_CHECKING:
    from typing_extensions import Unpack


def forest_options(trees: Any, max_features: Any, seed: Any, no_bootstrap: bool) -> _core.ForestOptions:
    forest = _core.ForestOptions()
    forest.trees, forest.bootstrap = whole_number("trees", trees), not no_bootstrap
    if whole_number("seed", seed) < 0:
        raise InputError(f"`seed` is 0 or more, not {seed}")
    forest.seed = int(seed)
    if isinstance(max_features, str) and max_features in ("sqrt", "all"):
        forest.max_features = forest.square_root if max_features == "sqrt" else forest.all_features
    elif max_features is not None:
        if not hasattr(max_features, "__index__") or max_features < 1:
            raise InputError(f"`max_features` is sqrt, all, or a number of columns, not {max_features!r}")
        forest.max_features = whole_number("max_features", max_features)
    return forest


def train_tree(
    rows: Any,
    *,
    label: Any = None,
    target: Any = None,
    weights: Any = None,
    class_weight: str | None = None,
    algorithm: str = "cart",
    criterion: str | None = None,
    categorical: Sequence[int | str] = (),
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    min_weight_fraction_leaf: float = 0,
    prune: float | str = 0,
    folds: int | None = None,
    trees: int | None = None,
    max_features: int | str | None = None,
    seed: int = 0,
    no_bootstrap: bool = False,
    **machine: Unpack[LongRun],
) -> Model:
    """Grows a decision tree by trying every split of every node, or with `trees` a random forest.

    It learns the classes in `label`, or the numbers in `target`. Those and `weights` are arrays, or the names
    of columns. `class_weight` may be "balanced". `algorithm` is "cart" or "id3", and `criterion` is "gini",
    "entropy" or "gain-ratio". Columns of text are categories, and so are those that `categorical` names.

    `prune` is an alpha or "cv", and `folds` scores by cross-validation. `max_features` is "sqrt", "all" or a
    number. The scores are in the model's `result`.

    >>> train_tree([[1, 5], [2, 5], [8, 5]], label=[0, 0, 1]).result
    {'nodes': 3, 'leaves': 2, 'depth': 1}
    """
    call = Call(machine, LongRun)
    rows = opened(call, rows, [label, target, weights])
    options = _core.TreeOptions()
    with call.together():
        if (label is None) == (target is None):
            raise InputError("a tree learns either a `label` or a `target`")
        known, rows = pick(
            familiar(rows), target if label is None else label, "target" if label is None else "label"
        )
        weights, rows = pick(rows, weights, "weights")
        labels = None if label is None else Key.of(known, "label")
        answers = labels.numbers if labels else numbers(known, "target")
        weights = None if weights is None else numbers(weights, "weights")
        names, texts = column_names(rows, "rows"), text_columns(rows)
        named = named_columns(rows, names, categorical)

        options.algorithm = choice(_core.Algorithm, "algorithm", algorithm)
        if criterion is not None or not labels:
            options.criterion = choice(_core.Criterion, "criterion", criterion or "squared-error")
            if (options.criterion.name == "squared_error") != (label is None):
                raise InputError(
                    f"`criterion` is {criterion}, which is not for a `{'label' if labels else 'target'}`"
                )
        if max_depth is not None:
            options.max_depth = whole_number("max_depth", max_depth)
        options.min_samples_split = whole_number("min_samples_split", min_samples_split)
        options.min_samples_leaf = whole_number("min_samples_leaf", min_samples_leaf)
        options.min_weight_fraction_leaf = float(min_weight_fraction_leaf)
        if class_weight not in (None, "balanced"):
            raise InputError(f"`class_weight` is None or 'balanced', not {class_weight!r}")
        options.balances_classes = class_weight is not None
        if prune != "cv" and not isinstance(prune, Real):
            raise InputError(f"`prune` is 'cv' or an alpha, not {prune!r}")
        options.prunes_by_folds, options.prune = prune == "cv", 0.0 if prune == "cv" else float(prune)
        if folds is not None:
            options.folds = whole_number("folds", folds)
        if trees is not None:
            options.forest = forest_options(trees, max_features, seed, no_bootstrap)
        elif max_features is not None or seed or no_bootstrap:
            raise InputError("`max_features`, `seed` and `no_bootstrap` are for a forest; give `trees`")
    call.require_same(
        "their columns, or in having labels or weights", (names, labels is None, weights is None)
    )
    require_same_cells(call, rows, [row_axis(rows)])
    categories = categories_of(call, texts)
    options.categorical = sorted(named | set(categories))
    if labels:
        labels.settle_classes(call)
    answers = labels.numbers if labels else call.in_common_type(answers, "target")
    weights = weights and call.in_common_type(weights, "weights")
    with call.together():
        given = features(rows, texts, categories)
    given = call.in_common_type(given, "rows")

    forests = 1 + (folds or (5 if prune == "cv" else 0))
    session = call.session([given, answers, weights], given.size * (300 + 60 * (trees or 0)) * forests)
    identity = {
        "call": "rankwise.train_tree",
        **{"rows": given, "answers": answers, "weights": weights},
        "categorical": hash(tuple(options.categorical)),
        "rules": (label is None, class_weight, algorithm, criterion),
        "limits": (max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf),
        "forest": (forests, trees, max_features, seed, no_bootstrap),
    }
    with checkpoint_of(call, machine, identity, is_shared=True) as options.checkpoint:
        trained = _core.train_tree(
            session, given.view(), answers.view(), [weights.view()] if weights else [], options
        )
    classes = np.array(trained.classes, np.int64)
    return Model(trained, labels.decode(classes) if labels else classes, names, categories)
