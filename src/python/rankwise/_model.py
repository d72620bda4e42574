"""A trained tree or forest."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, familiar, on_host, returned
from ._calls import Call, Machine, choice, whole_number
from ._core import InputError
from ._features import features, text_columns, without_marks
from ._files import opened
from ._keys import pick
from ._points import accuracy, in_order, root_mean_square
from ._results import Dataset, Result, coordinate

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Model:
    """A trained tree or forest, from `train_tree` or `load_model`. It can be pickled."""

    def __init__(
        self, trained: _core.TreeModel, classes: Array, names: list[str], categories: dict[int, list[str]]
    ) -> None:
        labels = classes.tolist() if classes.dtype == np.int64 else range(len(classes))
        self._trained, self._categories = trained.with_labels(labels), categories
        self._file: _core.StoredModel | None = None  # It also tells how the training data was read.
        #: In order, and empty in a regression. The trees have those that are integers, and else positions.
        self.classes = classes
        #: The names of the columns, if it was trained on a table.
        self.feature_names = names
        score = "accuracy" if len(classes) else "rmse"
        scores = zip(("alpha", f"oob_{score}", f"cv_{score}"), trained.scores)
        self._scores = {name: value for name, value in scores if value is not None}

    @property
    def result(self) -> dict[str, Any]:
        """The `result` of the command's report. A model file keeps no scores."""
        trained = self._trained
        trees = {"trees": trained.trees} if trained.is_forest else {}
        return {
            "nodes": trained.nodes,
            "leaves": trained.leaves,
            "depth": trained.depth,
            **trees,
            **self._scores,
        }

    @property
    def importances(self) -> Array:
        """Of each column: the mean decrease in impurity, as scikit-learn has it.

        >>> train_tree([[7, 1], [7, 2]], target=[0.5, 3]).importances
        array([0., 1.])
        """
        return np.array(self._trained.importances())

    def predict(
        self,
        rows: Any,
        *,
        truth: Any = None,
        id: Any = None,
        probabilities: bool = False,
        **machine: Unpack[Machine],
    ) -> Result:
        """The class or the number of each row. A table's columns are found by their names.

        The result has `prediction`, and for classes also `classes` and `probabilities`. The keyword of that
        name adds those to `to_pandas()`, where `id` names the rows. With `truth`, `result` has the accuracy
        or the root mean square error.

        >>> train_tree([1, 2, 8, 9], label=[0, 0, 1, 1]).predict([3, 7]).prediction
        array([0, 1])
        """
        call = Call(machine)
        classifies = len(self.classes) > 0
        rows = opened(call, rows, [truth, id])
        with call.together():
            if probabilities and not classifies:
                raise InputError("a regression has no classes; leave out `probabilities`")
            truth, rows = pick(familiar(rows), truth, "truth")
            names, rest = pick(rows, id, "id")
            rows = in_order(rows if self.feature_names else rest, self.feature_names, "rows")
            marks = self._file.missing if self._file else []
            rows, truth = without_marks(rows, marks), without_marks(truth, marks)
            given = features(rows, text_columns(rows), self._categories)
            if names is not None and np.shape(names) != (given.rows,):
                raise InputError(f"`id` has the shape {np.shape(names)}, and there are {given.rows} rows")
        given = call.in_common_type(given, "rows")
        session = call.session([given], given.rows * 200 * (self._trained.trees if given.gpu is None else 1))
        answers, shares = self._trained.predict(session, given.view(), classifies)
        prediction = returned(answers, call.gpu)
        if self.classes.dtype != np.int64:
            prediction = self.classes[np.asarray(prediction)]
        datasets = {"prediction": Dataset(["row"], prediction)}
        if classifies:
            datasets["probabilities"] = Dataset(["row", "classes"], returned(shares, call.gpu))
            datasets.update(coordinate("classes", self.classes))
        if names is not None:
            datasets["id"] = Dataset(["row"], on_host(names))
        count = given.rows
        first = sum(call.of_ranks(count)[: call.rank])
        score = accuracy if classifies else root_mean_square

        def table() -> dict[str, Any]:
            title = "row" if names is None else id if isinstance(id, str) and id != "prediction" else "id"
            lines = {
                title: first + np.arange(count) if names is None else datasets["id"].values,
                "prediction": prediction,
            }
            if probabilities:
                lines.update(
                    zip(
                        (f"p_{each}" for each in self.classes), np.asarray(datasets["probabilities"].values).T
                    )
                )
            return lines

        return Result(
            datasets, lambda: {"rows": count, **({} if truth is None else score(prediction, truth))}, table
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the command's own file, or ONNX, over any that is there. Only one rank should call it.

        >>> train_tree([1, 2, 8, 9], label=[0, 0, 1, 1]).save("model.h5")
        """
        if Path(path).suffix.lower() not in (".h5", ".hdf5", ".nc", ".onnx"):
            raise InputError(f"`path` must end in .h5, .hdf5, .nc or .onnx, and {os.fspath(path)!r} does not")
        if self.classes.dtype.kind not in "biuf" and not isinstance(self.classes[0], str):
            raise InputError(
                f"a model file has classes that are numbers or text, and not {self.classes[0]!r}"
            )
        self._stored().save(os.fspath(path))

    def show(self, format: str = "text", *, max_depth: int | None = None, tree: int | None = None) -> str:
        """The tree as rules, or with "dot" for Graphviz, or as "json"; or its "importances" as CSV.

        Nodes at `max_depth` appear as leaves. `tree` chooses one of a forest.

        >>> print(train_tree([1, 2, 8, 9], label=["low", "low", "high", "high"]).show(), end="")
        column 0 <= 5: low (2)
        column 0 > 5 or missing: high (2)
        """
        if max_depth is not None and whole_number("max_depth", max_depth) < 0:
            raise InputError(f"`max_depth` is 0 or more, not {max_depth}")
        stored = self._stored() if tree is None else self._stored().with_only(whole_number("tree", tree))
        return stored.show(choice(_core.TreeFormat, "format", format), max_depth)

    def _stored(self) -> _core.StoredModel:
        """Booleans are text, as the command reads them."""
        if self._file:
            return self._file
        are_numbers = self.classes.dtype.kind in "iuf"
        classes = self.classes.tolist() if are_numbers else list(map(str, self.classes))
        return _core.stored_model(self._trained, classes, self.feature_names, self._categories)

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self._stored().save(os.fspath(path := Path(folder, "model.h5")))
            return of_bytes, (path.read_bytes(), self.classes), {"_scores": self._scores}


def of_bytes(saved: bytes, classes: Array) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.h5")).write_bytes(saved)
        return of_file(_core.load_model(os.fspath(path)), classes)


def of_file(file: _core.StoredModel, classes: Array) -> Model:
    model = Model(file.trained, classes, file.names, file.categories)
    model._file = file
    return model


def load_model(path: str | os.PathLike[str]) -> Model:
    """Opens what `Model.save` or the command has written.

    >>> train_tree([1, 2, 8, 9], label=["low", "low", "high", "high"]).save("model.h5")
    >>> load_model("model.h5").predict([7]).prediction.tolist()
    ['high']
    """
    Path(path).open("rb").close()  # for Python's own errors
    file = _core.load_model(os.fspath(path))
    labels = file.classes
    kind = type(labels[0]) if labels else int
    classes: Array = np.array(labels, object if kind is str else kind)
    if kind is str and set(labels) <= {"False", "True"}:
        classes = classes == "True"
    return of_file(file, classes)
