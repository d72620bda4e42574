"""Shortest paths between all pairs of vertices."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, Numbers, familiar, is_frame, is_labelled, numbers, of_array, on_host, returned
from ._calls import Call, choice
from ._checkpoints import LongRun, checkpoint_of
from ._core import InputError
from ._files import opened
from ._keys import Categories
from ._results import Dataset, Result, coordinate

if TYPE_CHECKING:
    from typing_extensions import Unpack

ENDS = "source|src|from|origin|start|tail|parent|u", "target|tgt|to|destination|dest|dst|end|head|child|v"
NO_WEIGHT = "(.*[ _.-])?(id|timestamp|date|datetime|year)|key|index|unnamed: .*"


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


def edge_columns(table: Any, unweighted: bool) -> list[int]:
    """The places of from, to and perhaps the weight."""

    def named(pattern: str) -> list[int]:
        return [place for place, name in enumerate(table.columns) if re.fullmatch(pattern, str(name), re.I)]

    ends = [named(f"({usual})([ _]?(node)?[ _]?(id)?)") for usual in ENDS]
    if len(ends[0]) != 1 or len(ends[1]) != 1:
        ends = [[0], [1]]
        if table.shape[1] not in (2, 3):
            raise InputError(
                "a table is a graph if its index and its columns are the same vertices, or if it has two "
                "columns for the ends of edges and perhaps a third for their weights"
            )
    places = ends[0] + ends[1]
    others = [place for place in named("weight|length") or range(table.shape[1]) if place not in places]
    if unweighted or not others:
        return places
    if len(others) > 1 or others[0] in named(NO_WEIGHT):
        raise InputError(
            f"`graph` has {list(table.columns[others])} beside its ends; "
            "name one `weight`, or set `unweighted`"
        )
    return places + others


def of_edge_table(table: Any) -> Graph:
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
    weights = numbers(table.iloc[:, 2], f"graph[{table.columns[2]!r}]") if table.shape[1] == 3 else None
    return Graph(vertices, weights, (of_array(sources), of_array(targets)))


def of_sparse_matrix(matrix: Any) -> Graph:
    if matrix.shape != (matrix.shape[0],) * 2:
        raise InputError(f"`graph` has the shape {matrix.shape}, but that of a graph is square")
    entries = matrix.tocoo(copy=True)
    if entries.dtype.kind in "iu" and entries.dtype.itemsize < 8:  # Their sums could wrap round.
        entries.data = entries.data.astype(np.int64)
    entries.sum_duplicates()
    return Graph(
        np.arange(matrix.shape[0]),
        numbers(entries.data, "graph"),
        (of_array(entries.row), of_array(entries.col)),
    )


def of_table(table: Any, unweighted: bool) -> Graph:
    """Labels are compared as text, since `read_csv` leaves those of columns so."""
    rows = list(map(str, table.index)) if len(table) == table.shape[1] else []
    columns = {str(name): place for place, name in enumerate(table.columns)}
    if rows and set(table.index) == set(table.columns):
        matrix = table[table.index]
    elif rows and set(rows) == set(columns):
        matrix = table.iloc[:, [columns[name] for name in rows]]
    else:
        return of_edge_table(table.iloc[:, edge_columns(table, unweighted)])
    if list(columns) in (["0", "1"], ["0", "1", "2"]) and np.any(np.diagonal(matrix.fillna(0)) != 0):
        raise InputError(
            "`graph` could be edges or a matrix; name its columns, or pass a matrix by to_numpy()"
        )
    return Graph(table.index.to_numpy(), numbers(matrix, "graph"))


def open_graph(given: Any, unweighted: bool, zero_edges: bool) -> Graph:
    if is_labelled(given) and given.ndim == 2 and all(name in given.indexes for name in given.dims):
        rows, columns = (given.indexes[name] for name in given.dims)
        if set(rows) == set(columns) and not rows.equals(columns):
            given = given.sel({given.dims[1]: rows.to_numpy()})
    if hasattr(given, "tocoo"):
        graph = of_sparse_matrix(given)
    elif is_frame(given):
        graph = of_table(given, unweighted)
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
        graph = opened(Call({}), graph)
        given = open_graph(familiar(graph), unweighted, zero_edges)
        options = _core.PathOptions()
        options.method = choice(_core.PathMethod, "method", method)
        options.undirected, options.zero_edges = bool(undirected), bool(zero_edges)
        options.summary, options.predecessors = bool(summary), bool(predecessors)
        options.take_dtype(numbers(np.empty(0, dtype), "dtype").view())
        if sources is not None:
            options.sources = given.positions(sources, "sources")
        if path is not None:
            if len(ends := given.positions(path, "path")) != 2:
                raise InputError(f"`path` is two vertices, not {path!r}")
            options.path = ends[0], ends[1]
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

    own = np.frombuffer(found.sources, np.int64)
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
    table = partial(dict, columns) if summary or path is not None else partial(pairs, vertices, own, datasets)
    return Result(datasets, lambda: figures, table)
