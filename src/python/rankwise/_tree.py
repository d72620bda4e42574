"""Decision trees."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import (
    MISSING_INTEGER,
    Array,
    Numbers,
    as_floats,
    familiar,
    host_numbers,
    is_frame,
    of_array,
    returned,
)
from ._axes import require_same_cells, row_axis
from ._calls import Call, Machine, choice, whole_number
from ._core import InputError
from ._files import opened
from ._keys import Categories, Key, is_gap, pick
from ._points import accuracy, column_names, in_order, points
from ._results import Dataset, Result, coordinate

if TYPE_CHECKING:
    from typing_extensions import Unpack


def text_columns(given: Any) -> dict[int, Categories]:
    found = (
        (place, Categories.of(column, f"rows[{name!r}]"))
        for place, (name, column) in enumerate(given.items() if is_frame(given) else ())
    )
    # These are quantities, and would make a category of each value.
    columns = {
        place: texts
        for place, texts in found
        if texts and not any(isinstance(each, Decimal | date | timedelta) for each in texts.different())
    }
    for texts in columns.values():
        texts.distinct = [None if is_gap(each) else str(each) for each in texts.distinct]
    return columns


def features(given: Any, texts: dict[int, Categories], categories: dict[int, list[str]]) -> Numbers:
    """A text becomes its position among the `categories` of its column."""
    if not categories:
        return points(given, "rows")
    if not is_frame(given):
        raise InputError("the tree has columns of text, and so `rows` must be a DataFrame")
    columns = []
    for place, (name, column) in enumerate(given.items()):
        keyword = f"rows[{name!r}]"
        if place not in categories:
            columns.append(as_floats(*host_numbers(column, keyword), keyword))
        elif place in texts:
            columns.append(as_floats(texts[place].positions(categories[place]), MISSING_INTEGER, keyword))
        elif column.isna().all():
            columns.append(np.full(len(column), np.nan))
        else:
            raise InputError(f"`{keyword}` holds numbers, and text is needed")
    return of_array(np.array(columns).T)


class Model:
    """A trained tree, from `train_tree` or `load_model`. It can be pickled."""

    def __init__(
        self, tree: _core.TreeModel, classes: Array, names: list[str], categories: dict[int, list[str]]
    ) -> None:
        self._tree, self._categories = tree, categories
        #: In order. The tree itself has those that are integers, and the positions of any others.
        self.classes = classes
        #: The names of the columns, if it was trained on a table.
        self.feature_names = names

    @property
    def result(self) -> dict[str, int]:
        """The `result` of the command's report."""
        return {"nodes": self._tree.nodes, "leaves": self._tree.leaves, "depth": self._tree.depth}

    def predict(self, rows: Any, *, truth: Any = None, **machine: Unpack[Machine]) -> Result:
        """The class of each row. A table's columns are found by their names.

        The result has `prediction`, `classes` and `probabilities`. With `truth`, `result` has the accuracy.

        >>> train_tree([1, 2, 8, 9], label=[0, 0, 1, 1]).predict([3, 7]).prediction
        array([0, 1])
        """
        call = Call(machine)
        rows = opened(call, rows, [truth])
        with call.together():
            truth, rows = pick(familiar(rows), truth, "truth")
            rows = in_order(rows, self.feature_names, "rows")
            given = features(rows, text_columns(rows), self._categories)
        given = call.in_common_type(given, "rows")
        labels, shares = self._tree.predict(call.session([given], given.rows * 200), given.view())
        prediction = returned(labels, call.gpu)
        if self.classes.dtype != np.int64:
            prediction = self.classes[np.asarray(prediction)]
        datasets = {
            "prediction": Dataset(["row"], prediction),
            "probabilities": Dataset(["row", "classes"], returned(shares, call.gpu)),
            **coordinate("classes", self.classes),
        }
        count = given.rows
        first = sum(call.of_ranks(count)[: call.rank])
        return Result(
            datasets,
            lambda: {"rows": count, **({} if truth is None else accuracy(prediction, truth))},
            lambda: {"row": first + np.arange(count), "prediction": prediction},
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the command's own file, and replaces any that is there. Only one rank should call it.

        >>> train_tree([1, 2, 8, 9], label=[0, 0, 1, 1]).save("model.h5")
        """
        if Path(path).suffix.lower() not in (".h5", ".hdf5", ".nc"):
            raise InputError(f"`path` must end in .h5, .hdf5 or .nc, and {os.fspath(path)!r} does not")
        if self.classes.dtype.kind not in "biuf" and not isinstance(self.classes[0], str):
            raise InputError(
                f"a model file has classes that are numbers or text, and not {self.classes[0]!r}"
            )
        self._stored().save(os.fspath(path))

    def show(self, format: str = "text", *, max_depth: int | None = None) -> str:
        """The tree as rules, or with "dot" for Graphviz, or as "json". Nodes at `max_depth` appear as leaves.

        >>> print(train_tree([1, 2, 8, 9], label=["low", "low", "high", "high"]).show(), end="")
        column 0 <= 5: low (2)
        column 0 > 5 or missing: high (2)
        """
        if format not in ("text", "dot", "json"):
            raise InputError(f"`format` is one of text, dot, json, not {format!r}")
        if max_depth is not None and whole_number("max_depth", max_depth) < 0:
            raise InputError(f"`max_depth` is 0 or more, not {max_depth}")
        return self._stored().show(format, max_depth)

    def _stored(self) -> _core.StoredModel:
        """Booleans are text, as the command reads them."""
        are_numbers = self.classes.dtype.kind in "iuf"
        classes = self.classes.tolist() if are_numbers else list(map(str, self.classes))
        return _core.stored_model(self._tree, classes, self.feature_names, self._categories)

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self._stored().save(os.fspath(path := Path(folder, "model.h5")))
            return of_bytes, (path.read_bytes(), self.classes)


def of_bytes(saved: bytes, classes: Array) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.h5")).write_bytes(saved)
        model = load_model(path)
    model.classes = classes
    return model


def load_model(path: str | os.PathLike[str]) -> Model:
    """Opens what `Model.save` or the command has written.

    >>> train_tree([1, 2, 8, 9], label=["low", "low", "high", "high"]).save("model.h5")
    >>> load_model("model.h5").predict([7]).prediction.tolist()
    ['high']
    """
    Path(path).open("rb").close()  # for Python's own errors
    tree, labels, names, categories = _core.load_model(os.fspath(path))
    if isinstance(labels[0], int):
        tree = tree.with_labels(labels)
    classes = np.array(labels, object if isinstance(labels[0], str) else None)
    if set(labels) <= {"False", "True"}:
        classes = classes == "True"
    return Model(tree, classes, names, categories)


def train_tree(
    rows: Any,
    *,
    label: Any,
    algorithm: str = "cart",
    criterion: str | None = None,
    categorical: Sequence[int | str] = (),
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    **machine: Unpack[Machine],
) -> Model:
    """Grows a decision tree by trying every split of every node.

    `label` is an array, or the name of a column. `algorithm` is "cart" or "id3", and `criterion` is "gini",
    "entropy" or "gain-ratio". Columns of text are categories, and so are those that `categorical` names.

    >>> train_tree([[1, 5], [2, 5], [8, 5]], label=[0, 0, 1]).result
    {'nodes': 3, 'leaves': 2, 'depth': 1}
    """
    call = Call(machine)
    rows = opened(call, rows, [label])
    with call.together():
        label, rows = pick(familiar(rows), label, "label")
        labels, names, texts = Key.of(label, "label"), column_names(rows, "rows"), text_columns(rows)
        categorical = [categorical] if isinstance(categorical, str) else list(categorical)
        if is_frame(rows):  # A number that names a column is no position.
            categorical = [str(each) if each in rows.columns else each for each in categorical]
        if strangers := [each for each in categorical if isinstance(each, str) and each not in names]:
            raise InputError(f"`categorical` names {strangers[0]!r}, which is no column")
        named = {
            names.index(each) if isinstance(each, str) else whole_number("categorical", each)
            for each in categorical
        }
        options = _core.TreeOptions()
        options.algorithm = choice(_core.Algorithm, "algorithm", algorithm)
        if criterion is not None:
            options.criterion = choice(_core.Criterion, "criterion", criterion)
        if max_depth is not None:
            options.max_depth = whole_number("max_depth", max_depth)
        options.min_samples_split = whole_number("min_samples_split", min_samples_split)
        options.min_samples_leaf = whole_number("min_samples_leaf", min_samples_leaf)
    call.require_same("their columns", names)
    require_same_cells(call, rows, [row_axis(rows)])
    # The type of a column that has only gaps on a rank says nothing.
    worded = set.union(*call.of_ranks({place for place, own in texts.items() if own.different()}))
    worded |= set.intersection(*call.of_ranks(set(texts)))
    options.categorical = sorted(named | worded)
    labels.settle_classes(call)
    none = Categories(np.empty(0), [])
    categories = {place: texts.get(place, none).of_ranks(call).tolist() for place in sorted(worded)}
    with call.together():
        given = features(rows, texts, categories)
    given = call.in_common_type(given, "rows")
    session = call.session([given, labels.numbers], given.size * 300)
    tree = _core.train_tree(session, given.view(), labels.numbers.view(), options)
    classes = labels.decode(np.array(tree.classes, np.int64))
    return Model(tree if labels.dtype is None else tree.with_labels([]), classes, names, categories)
