"""Nearest neighbours."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import familiar, numbers, returned
from ._axes import require_same_cells, row_axis
from ._calls import Call, choice, whole_number
from ._checkpoints import LongRun, checkpoint_of
from ._core import InputError
from ._files import opened
from ._keys import Key, pick
from ._points import accuracy, column_names, in_order, laid_out_as, points, root_mean_square, width_of
from ._results import Dataset, Result, coordinate

if TYPE_CHECKING:
    from typing_extensions import Unpack


def knn(
    data: Any,
    queries: Any = None,
    *,
    k: int,
    metric: str = "euclidean",
    label: Any = None,
    target: Any = None,
    weights: str = "uniform",
    truth: Any = None,
    **machine: Unpack[LongRun],
) -> Result:
    """The k nearest rows of `data` for each query. Without `queries` each row is one, and leaves itself out.

    `metric` is euclidean, sqeuclidean, manhattan, chebyshev, cosine or dot. With `label` the neighbours also
    vote for a class, and with `target` they give a mean. Each is an array, or the name of a column. `weights`
    is "uniform" or "distance". `truth` has the true answers, against which `result` scores the predictions.

    The result has `neighbors` and `distances` [query, rank], `prediction`, and with labels `classes` and
    `probabilities`.

    >>> found = knn([0, 1, 5, 6], [4], k=2, label=["low", "low", "high", "high"])
    >>> found.neighbors, found.distances, found.prediction.tolist()
    (array([[2, 3]]), array([[1., 2.]]), ['high'])
    """
    call = Call(machine, LongRun)
    data, queries = opened(call, data, [label, target, truth]), opened(call, queries, [truth])
    with call.together():
        if label is not None and target is not None:
            raise InputError("`label` and `target` cannot both be given")
        data, queries = familiar(data), laid_out_as(data, familiar(queries))
        known, data = pick(data, target if label is None else label, "label" if target is None else "target")
        if truth is not None and known is None:
            raise InputError("`truth` needs `label` or `target`")
        truth, _ = pick(data if queries is None else queries, truth, "truth")
        if truth is None and queries is None:
            truth = known
        names = column_names(data, "data")
        rows = points(data, "data")
        asked = None if queries is None else points(in_order(queries, names, "queries"), "queries")
        if asked is not None and asked.shape == (width_of(rows),):
            asked = replace(asked, shape=(1, asked.size), strides=(0, *asked.strides))
        labels = None if label is None else Key.of(known, "label")
        targets = None if target is None else numbers(known, "target")
        rules = (
            choice(_core.Metric, "metric", metric),
            whole_number("k", k),
            choice(_core.Weights, "weights", weights),
        )
    call.require_same(
        "their columns, or in having labels, targets or queries",
        (names, labels is None, targets is None, asked is None),
    )
    require_same_cells(call, data, [row_axis(data)])
    rows = call.in_common_type(rows, "data")
    asked = asked and call.in_common_type(asked, "queries")
    targets = targets and call.in_common_type(targets, "target")
    if labels:
        labels.settle_classes(call)
    inputs = rows, asked, labels.numbers if labels else None, targets
    count = (asked or rows).rows
    session = call.session(inputs, rows.size * (count / 8 + 100))
    asked_view, label_view, target_view = (each.view() if each else None for each in inputs[1:])
    identity = {"call": "rankwise.knn", "data": rows, "queries": asked, "k": k, "metric": rules[0].name}
    with checkpoint_of(call, machine, identity, is_shared=True) as saved:
        found, classes = _core.search(
            session, rows.view(), asked_view, label_view, target_view, *rules, saved
        )

    neighbors, distances = returned(found.neighbors, call.gpu), returned(found.distances, call.gpu)
    datasets = {
        "neighbors": Dataset(["query", "rank"], neighbors),
        "distances": Dataset(["query", "rank"], distances),
    }
    prediction = None if known is None else returned(found.prediction, call.gpu)
    if labels:
        prediction = labels.decode(prediction)
        datasets["probabilities"] = Dataset(["query", "classes"], returned(found.probabilities, call.gpu))
        datasets.update(coordinate("classes", labels.decode(np.array(classes, np.int64))))
    if prediction is not None:
        datasets["prediction"] = Dataset(["query"], prediction)
    score = root_mean_square if labels is None else accuracy
    first = sum(call.of_ranks(count)[: call.rank])

    def table() -> dict[str, Any]:
        numbered = first + np.arange(count)
        if prediction is not None:
            return {"query": numbered, "prediction": prediction}
        return {
            "query": np.repeat(numbered, k),
            "rank": np.tile(np.arange(k), count),
            "neighbor": neighbors,
            "distance": distances,
        }

    return Result(
        datasets, lambda: {"queries": count, **({} if truth is None else score(prediction, truth))}, table
    )
