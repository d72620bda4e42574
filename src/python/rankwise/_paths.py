"""Shortest paths between all pairs of vertices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, Numbers, familiar, is_frame, numbers, of_array, on_host, returned
from ._calls import Call, choice
from ._checkpoints import LongRun, checkpoint_of
from ._core import InputError
from ._keys import Categories
from ._results import Dataset, Result, coordinate

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass
class Graph:
    vertices: Array  # their ids or names
    weights: Numbers | None  # a matrix, unless there are `ends`
    ends: tuple[Numbers, Numbers] | None = None

    def positions(self, names: Sequence[Any], keyword: str) -> list[int]:
        places = {name: place for place, name in enumerate(self.vertices.tolist())}
        names = np.atleast_1d(np.asarray(names, object)).tolist()
        if strangers := [name for name in names if name not in places]:
            raise InputError(f"`{keyword}` has {strangers[0]!r}, which is no vertex")
        return [places[name] for name in names]


def of_edge_table(table: Any) -> Graph:
    if table.shape[1] not in (2, 3):
        raise InputError(
            "a table is a graph if its index and its columns are the same vertices, or if it has two "
            "columns for the ends of edges and perhaps a third for their weights"
        )
    if table.iloc[:, :2].isna().any(axis=None) or (table.iloc[:, :2] == "").any(axis=None):
        raise InputError("an edge of `graph` lacks an end")
    sides = [on_host(table.iloc[:, side]) for side in (0, 1)]
    ends = np.array(sides, None if sides[0].dtype == sides[1].dtype else object)
    if names := Categories.of(ends, "graph"):
        vertices = names.of_ranks(Call({}))
        places = names.positions(vertices)
    else:
        vertices, places = np.unique(
            np.array(ends.tolist()) if ends.dtype == object else ends, return_inverse=True
        )
    sources, targets = places.reshape(ends.shape)
    weights = numbers(table.iloc[:, 2], "graph") if table.shape[1] == 3 else None
    return Graph(vertices, weights, (of_array(sources), of_array(targets)))


def of_sparse_matrix(matrix: Any) -> Graph:
    if matrix.shape != (matrix.shape[0],) * 2:
        raise InputError(f"`graph` has the shape {matrix.shape}, but that of a graph is square")
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    return Graph(
        np.arange(matrix.shape[0]),
        numbers(entries.data, "graph"),
        (of_array(entries.row), of_array(entries.col)),
    )


def open_graph(given: Any, unweighted: bool, zero_edges: bool) -> Graph:
    if hasattr(given, "tocoo"):
        graph = of_sparse_matrix(given)
    elif is_frame(given) and not (len(given) == given.shape[1] and set(given.index) == set(given.columns)):
        graph = of_edge_table(given)
    elif is_frame(given):
        graph = Graph(given.index.to_numpy(), numbers(given[given.index], "graph"))
    else:
        matrix = numbers(given, "graph")
        graph = Graph(np.arange(matrix.shape[0]), matrix)
    if unweighted and graph.weights:
        cells = graph.weights.on_host()
        are_edges = (
            (cells < np.inf)
            & (cells != graph.weights.missing)
            & ((cells != 0) | zero_edges | bool(graph.ends))
        )
        graph.weights = of_array(np.where(are_edges, np.float32(1), np.float32(np.inf)))
    return graph


def solve(call: Call, graph: Graph, options: _core.PathOptions) -> _core.PathResult:
    size = len(graph.vertices)
    if graph.ends is None:
        assert graph.weights
        return _core.paths_of_matrix(
            call.session([graph.weights], size**3 / 10), graph.weights.view(), options
        )
    sources = 1 if options.path else size if options.sources is None else len(options.sources)
    starts, ends = graph.ends
    session = call.session([], sources * (starts.size + size))
    edges = starts.view(), ends.view(), graph.weights.view() if graph.weights else None
    return _core.paths_of_edges(session, size, *edges, lambda vertex: str(graph.vertices[vertex]), options)


def pairs(vertices: Array, sources: Array, datasets: dict[str, Dataset]) -> dict[str, Any]:
    """A line for each reachable pair of different vertices."""
    distances = np.asarray(datasets["distances"].values)
    reached = distances != (np.inf if distances.dtype.kind == "f" else np.iinfo(distances.dtype).max)
    reached[np.arange(len(sources)), sources] = False
    rows, targets = np.nonzero(reached)
    table = {"source": vertices[sources[rows]], "target": vertices[targets], "distance": distances[reached]}
    if "predecessors" in datasets:
        table["predecessor"] = vertices[np.asarray(datasets["predecessors"].values)[reached]]
    return table


def apsp(
    graph: Any,
    *,
    undirected: bool = False,
    unweighted: bool = False,
    zero_edges: bool = False,
    sources: Sequence[Any] | None = None,
    summary: bool = False,
    predecessors: bool = False,
    path: tuple[Any, Any] | None = None,
    method: str = "auto",
    grid: float | None = None,
    dtype: Any = "float64",
    **machine: Unpack[LongRun],
) -> Result:
    """Exact shortest paths from every vertex, or from `sources`.

    `graph` is a square matrix, one of scipy.sparse, or a table of edges: from, to and perhaps the weight. In
    a dense matrix 0 is no edge, unless `zero_edges` is set. Every rank passes the whole graph.

    The result has `sources`, `vertices` and `distances` [sources, vertices], and if asked for `predecessors`.
    A `summary` has `reachable`, `eccentricity` and `distance_sum` in place of the matrix. A `path` from one
    vertex to another has `vertex` and `distance`.

    >>> apsp([[0, 0.1, 0], [0, 0, 0.2], [0, 0, 0]]).distances[0]
    array([0. , 0.1, 0.3])
    """
    call = Call(machine, LongRun)
    with call.together():
        given = open_graph(familiar(graph), unweighted, zero_edges)
        options = _core.PathOptions()
        options.method = choice(_core.PathMethod, "method", method)
        options.undirected, options.zero_edges = bool(undirected), bool(zero_edges)
        options.summary, options.predecessors = bool(summary), bool(predecessors)
        options.take_dtype(numbers(np.empty(0, dtype), "dtype").view())
        if sources is not None:
            options.sources = given.positions(sources, "sources")
        if path is not None:
            start, end = given.positions(path, "path")
            options.path = start, end
        if grid is not None:
            options.grid = float(grid)
    vertices, size = given.vertices, len(given.vertices)
    identity = {
        "call": "rankwise.apsp",
        "vertices": size,
        **dict(zip(("from", "to"), given.ends or ())),
        "weights": given.weights,
        "sources": None if sources is None else of_array(np.array(options.sources, np.int64)),
        "options": (
            method,
            undirected,
            zero_edges,
            summary,
            predecessors,
            options.path,
            grid,
            np.dtype(dtype),
        ),
    }
    with checkpoint_of(call, machine, identity, is_shared=False) as options.checkpoint:
        found = solve(call, given, options)

    own = np.array(found.sources, np.int64)
    if path is not None:
        hops, lengths = found.path
        columns = {"vertex": vertices[hops], "distance": np.array(lengths, np.float64)}
        datasets = {name: Dataset(["hop"], values) for name, values in columns.items()}
    else:
        names = (
            ["reachable", "eccentricity", "distance_sum"]
            if summary
            else ["distances", "predecessors"][: 1 + bool(predecessors)]
        )
        dims = ["sources"] if summary else ["sources", "vertices"]
        datasets = {name: Dataset(dims, returned(getattr(found, name), call.gpu)) for name in names}
        columns = {"vertex": vertices[own], **{name: each.values for name, each in datasets.items()}}
        datasets.update(**coordinate("sources", vertices[own]), **coordinate("vertices", vertices))
    count, total, diameter = found.totals
    figures = {
        "vertices": size,
        "directed": not undirected,
        "step": found.step,
        "pairs": count,
        "distance_sum": total,
        "diameter": diameter,
        "mean_distance": total / count if count else None,
    }
    return Result(
        datasets, lambda: figures, lambda: columns if summary or path else pairs(vertices, own, datasets)
    )
