"""Nearest neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, familiar, is_frame, numbers, of_array, on_host, returned
from ._calls import Call, choice, whole_number
from ._checkpoints import LongRun, checkpoint_of
from ._core import InputError
from ._files import opened
from ._keys import Key, pick
from ._points import accuracy, laid_out_as, root_mean_square
from ._results import Dataset, Deferred, Result, coordinate
from ._search_space import open_space

if TYPE_CHECKING:
    from typing_extensions import Unpack


def lengths_of(k: Any, radius: Any) -> list[int]:
    """In ascending order, and none with a radius."""
    if (k is None) == (radius is None):
        raise InputError("give either `k` or `radius`")
    if radius is not None and not isinstance(radius, Real):
        raise InputError(f"`radius` is a number, not {radius!r}")
    listed = [] if k is None else list(k) if np.ndim(k) == 1 and len(k) else [k]
    return sorted({whole_number("k", each) for each in listed})


def range_of(query_rows: Any, count: int) -> range:
    if isinstance(query_rows, str) and query_rows.count(":") == 1:
        query_rows = [int(end) if end.isdigit() else end or None for end in query_rows.split(":")]
    elif isinstance(query_rows, slice | range) and query_rows.step in (None, 1):
        query_rows = query_rows.start, query_rows.stop
    if not isinstance(query_rows, list | tuple) or len(query_rows) != 2:
        raise InputError(f"`query_rows` is a first row and an end, such as (0, 100), not {query_rows!r}")
    ends = (usual if end is None else end for end, usual in zip(query_rows, (0, count)))
    return range(*(whole_number("query_rows", end) for end in ends))


def without_column(table: Any, name: Any) -> Any:
    return (
        table.drop(columns=name, errors="ignore")
        if is_frame(table) and isinstance(name, str | int)
        else table
    )


def one_for_each_row(given: Any, rows: int, keyword: str) -> Array | None:
    if given is not None and np.shape(given) != (rows,):
        raise InputError(f"`{keyword}` has the shape {np.shape(given)}, and there are {rows} rows")
    return None if given is None else on_host(given)


def knn(
    data: Any,
    queries: Any = None,
    *,
    k: int | Sequence[int] | None = None,
    radius: float | None = None,
    metric: str | None = None,
    scale: str | None = None,
    categorical: Sequence[int | str] = (),
    id: Any = None,
    query_id: Any = None,
    query_rows: Any = None,
    label: Any = None,
    target: Any = None,
    weights: str = "uniform",
    truth: Any = None,
    recall: Any = None,
    **machine: Unpack[LongRun],
) -> Result:
    """For each query the `k` nearest rows of `data`, or all within `radius`.

    Without `queries` each row is one, and leaves itself out. `query_rows`, such as (0, 100), takes only some.
    `metric` is euclidean (the default), sqeuclidean, manhattan, chebyshev, cosine, dot, or haversine for
    kilometres between degrees of latitude and longitude. `scale` is "standard" or "minmax", and the columns
    in `categorical` are only equal or not.

    With `label` the neighbours also vote for a class, and with `target` they give a mean. `weights` is
    "uniform" or "distance". `truth` has the true answers, against which `result` scores the predictions, and
    each `k` of a list. `id` and `query_id` name the rows. Each of these is an array, or the name of a column.
    `recall` has the rows that another index found, and `result` scores them.

    The result has `neighbors` and `distances` [query, rank], or with a radius flat and cut by `offsets`. It may
    have `neighbor_id`, `query_id`, `prediction`, and with labels `classes` and `probabilities`.

    >>> found = knn([0, 1, 5, 6], [4], k=2, label=["low", "low", "high", "high"])
    >>> found.neighbors, found.distances, found.prediction.tolist()
    (array([[2, 3]]), array([[1., 2.]]), ['high'])
    >>> knn([0, 1, 5, 6], radius=4, id=["a", "b", "c", "d"]).to_pandas().neighbor.tolist()
    ['b', 'a', 'c', 'd', 'b', 'c']
    """
    call = Call(machine, LongRun)
    data = opened(call, data, [label, target, truth, id, query_id])
    queries = opened(call, queries, [truth, query_id])
    options = _core.SearchOptions()
    with call.together():
        lengths = lengths_of(k, radius)
        if label is not None and target is not None:
            raise InputError("`label` and `target` cannot both be given")
        data, queries = familiar(data), laid_out_as(data, familiar(queries))
        # A column may name the rows and have another role too.
        names = pick(data, id, "id")[0]
        query_names = pick(data if queries is None else queries, query_id, "query_id")[0]
        if queries is None and query_id is None:
            query_names = names
        known, data = pick(data, target if label is None else label, "label" if target is None else "target")
        if truth is not None and known is None:
            raise InputError("`truth` needs `label` or `target`")
        truth, _ = pick(data if queries is None else queries, truth, "truth")
        if truth is None and queries is None:
            truth = known
        if len(lengths) > 1 and (truth is None or recall is not None):
            raise InputError("`k` is a list only to choose by true answers, and without `recall`")
        data = without_column(without_column(data, id), query_id if queries is None else None)
        if not (is_frame(data) and isinstance(query_id, str | int) and query_id in data.columns):
            queries = without_column(queries, query_id)
        labels = None if label is None else Key.of(known, "label")
        targets = None if target is None else numbers(known, "target")
        options.weights = choice(_core.Weights, "weights", weights)
    call.require_same(
        "having labels, targets, names or answers",
        [each is None for each in (labels, targets, names, query_names, recall)],
    )
    rows, asked, indexing = open_space(call, data, queries, metric, scale, categorical)
    targets = targets and call.in_common_type(targets, "target")
    if labels:
        labels.settle_classes(call)
        indexing.take_label(labels.numbers.view())
    if targets:
        indexing.take_target(targets.view())

    counts = call.of_ranks((asked or rows).rows)
    first, given = sum(counts[: call.rank]), counts[call.rank]
    with call.together():
        chosen = range(sum(counts)) if query_rows is None else range_of(query_rows, sum(counts))
        own = slice(*(min(max(end - first, 0), given) for end in (chosen.start, chosen.stop)))
        numbered = first + np.arange(own.start, own.stop)
        names = one_for_each_row(names, rows.rows, "id")
        query_names = one_for_each_row(query_names, given, "query_id")
        if query_rows is not None:
            options.query_rows = chosen.start, chosen.stop
            if truth is not None and len(truth) == given:
                truth = truth.iloc[own] if hasattr(truth, "iloc") else truth[own]
        answers = None if recall is None else numbers(familiar(recall), "recall")
        if answers is not None and answers.rows == given != len(numbered):
            answers = of_array(answers.on_host()[own], answers.missing)
    if answers is not None:
        answers = call.in_common_type(answers, "recall")
        options.take_recall(answers.view())
    if radius is None:
        options.k = lengths[-1]
    else:
        options.radius = float(radius)

    session = call.session(
        (rows, asked, labels and labels.numbers, targets, answers), rows.size * (len(numbered) / 8 + 100)
    )
    on_gpu = (asked or rows).gpu is not None
    # A lone index on the host has no copy of the points, and so costs nothing to keep for them.
    options.probabilities = labels is not None and (on_gpu or call.comm is not None)
    identity = {
        "call": "rankwise.knn",
        "data": rows,
        "queries": asked,
        "k": options.k if lengths else None,
        "metric": indexing.metric.name,
    }
    identity["more"] = radius, scale, hash(tuple(indexing.categorical)), chosen
    index = _core.neighbor_index(session, rows.view(), indexing)
    with checkpoint_of(call, machine, identity, is_shared=True) as options.checkpoint:
        found = index.search(session, asked.view() if asked else None, options)
    options.checkpoint = None
    neighbors, distances = returned(found.neighbors, call.gpu), returned(found.distances, call.gpu)

    def predicted(votes: _core.NeighborResult) -> Any:
        prediction = returned(votes.prediction, call.gpu)
        return labels.decode(prediction) if labels else prediction

    score = root_mean_square if labels is None else accuracy
    figures: dict[str, Any] = {"queries": len(numbered)}
    if len(lengths) > 1:
        lists, scores = (np.asarray(neighbors), np.asarray(distances)), {}
        truths = np.concatenate(call.of_ranks(on_host(truth)))
        for options.k in lengths:
            guesses = np.concatenate(call.of_ranks(predicted(index.vote(*lists, options))))
            if (figure := score(guesses, truths).get("accuracy" if labels else "rmse")) is None:
                raise InputError("`k` is a list, and no query has a true answer to choose by")
            scores[str(options.k)] = figure
        options.k = int((max if labels else min)(scores, key=scores.__getitem__))
        figures.update(scores=scores, k=options.k)
        if on_gpu:
            found = index.search(session, asked.view() if asked else None, options)
            neighbors, distances = returned(found.neighbors, call.gpu), returned(found.distances, call.gpu)
        else:
            neighbors, distances = (np.ascontiguousarray(each[:, : options.k]) for each in lists)
            found = index.vote(neighbors, distances, options)

    dims = ["query", "rank"] if lengths else ["pair"]
    datasets = {"neighbors": Dataset(dims, neighbors), "distances": Dataset(dims, distances)}
    if not lengths:
        datasets["offsets"] = Dataset(["offset"], returned(found.offsets, call.gpu))
        figures["pairs"] = neighbors.shape[0]
    if found.recall is not None:
        figures["recall"] = found.recall
    if chosen.start > 0:
        datasets.update(coordinate("query", numbered))
    if names is not None:
        datasets["neighbor_id"] = Dataset(dims, np.concatenate(call.of_ranks(names))[np.asarray(neighbors)])
    if query_names is not None:
        datasets["query_id"] = Dataset(["query"], query_names[own])
    if labels:
        if options.probabilities:
            datasets["probabilities"] = Dataset(["query", "classes"], returned(found.probabilities, call.gpu))
        else:
            options.probabilities = True
            datasets["probabilities"] = Deferred(
                ["query", "classes"],
                (len(numbered), len(index.classes)),
                lambda: returned(index.vote(neighbors, distances, options).probabilities, -1),
            )
        datasets.update(coordinate("classes", labels.decode(np.array(index.classes, np.int64))))
    if known is not None:
        datasets["prediction"] = Dataset(["query"], predicted(found))
    return Result(
        datasets,
        lambda: {**figures, **({} if truth is None else score(datasets["prediction"].values, truth))},
        lambda: lines_of(datasets, numbered),
    )


def lines_of(datasets: dict[str, Dataset], numbered: Array) -> dict[str, Any]:
    """The columns of the command's CSV."""
    queries = datasets["query_id"].values if "query_id" in datasets else numbered
    if "prediction" in datasets:
        return {"query": queries, "prediction": datasets["prediction"].values}
    if "offsets" in datasets:
        offsets = np.asarray(datasets["offsets"].values)
    else:
        offsets = np.arange(len(queries) + 1) * datasets["neighbors"].shape[1]
    lengths = np.diff(offsets)
    return {
        "query": np.repeat(queries, lengths),
        "rank": np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths),
        "neighbor": datasets.get("neighbor_id", datasets["neighbors"]).values,
        "distance": datasets["distances"].values,
    }
