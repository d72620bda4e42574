"""A graph in any of the forms that callers have."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, Numbers, is_frame, is_labelled, numbers, of_array, on_host
from ._calls import Call
from ._core import InputError
from ._keys import Categories

ENDS = "source|src|from|origin|start|tail|parent|u", "target|tgt|to|destination|dest|dst|end|head|child|v"
NO_WEIGHT = "(.*[ _.-])?(id|timestamp|date|datetime|year)|key|index|unnamed: .*"


@dataclass
class Graph:
    vertices: Array  # their ids or names
    weights: Numbers | None  # a matrix, unless there are `ends`
    ends: tuple[Numbers, Numbers] | None = None

    def identity(self) -> dict[str, Any]:
        """For a checkpoint."""
        return {
            "vertices": len(self.vertices),
            **dict(zip(("from", "to"), self.ends or ())),
            "weights": self.weights,
        }

    def edge_arguments(self) -> tuple[int, _core.View, _core.View, _core.View | None, Callable[[int], str]]:
        assert self.ends
        weights = self.weights.view() if self.weights else None
        return (
            len(self.vertices),
            self.ends[0].view(),
            self.ends[1].view(),
            weights,
            lambda vertex: str(self.vertices[vertex]),
        )

    def trips(self, table: Any) -> list[tuple[int, int]]:
        """From and to, of a table or of pairs."""
        if is_frame(table):
            table = list(zip(*(table.iloc[:, place].tolist() for place in edge_columns(table, True))))
        table = list(table)
        if not table or any(isinstance(pair, str) or np.size(pair) != 2 for pair in table):
            raise InputError("`paths` is a table of from and to, or a list of such pairs")
        places = self.positions([end for pair in table for end in pair], "paths")
        return list(zip(places[::2], places[1::2]))

    def positions(self, names: Sequence[Any], keyword: str) -> list[int]:
        places = {name: place for place, name in enumerate(self.vertices.tolist())}
        names = np.atleast_1d(
            np.asarray(list(names) if isinstance(names, set | Iterator) else names, object)
        ).tolist()
        if self.vertices.dtype != bool and any(isinstance(name, bool | np.bool_) for name in names):
            raise InputError(f"`{keyword}` lists vertices, and is no mask")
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
    if isinstance(given, Graph):
        return given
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
