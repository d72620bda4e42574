"""Coordinates that their names show to be degrees of latitude and longitude."""

from __future__ import annotations

import re
from typing import Any

from ._arrays import is_a, is_frame, is_labelled
from ._axes import row_axis
from ._core import InputError

WORDS = {"north": r"\blat\b|latitude", "east": r"\b(lon|lng|long)\b|longitude"}


def direction_in(name: Any) -> str:
    spaced = re.sub(r"[^A-Za-z]|(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()
    return next((way for way, words in WORDS.items() if re.search(words, spaced)), "")


def names_of(given: Any) -> list[Any]:
    """Of the coordinates in a table, in one of its rows, or in a labelled matrix."""
    if is_frame(given):
        return list(given.columns)
    if is_a(given, "pandas", "Series"):
        return list(given.index) if len(given) == 2 else []
    if is_labelled(given) and given.ndim in (1, 2):
        return list(given.indexes.get(given.dims[-1 if row_axis(given) == 0 else 0], [])[:3])
    return []


def has_longitude_first(given: Any) -> bool | None:
    """None if the names do not tell."""
    ways = list(map(direction_in, names_of(given)))
    return ways[0] == "east" or ways[1] == "north" if len(ways) == len(set(ways)) == 2 else None


def refuse_places(data: Any) -> None:
    """For points that were given no metric."""
    if sorted(map(direction_in, names := names_of(data))) == sorted(WORDS):
        raise InputError(
            f"{names[0]} and {names[1]} are degrees; set `metric` to 'haversine', "
            "or to 'euclidean' to take them as they are"
        )


def swapped(given: Any) -> Any:
    if is_labelled(given):
        return given.isel({given.dims[-1 if row_axis(given) == 0 else 0]: [1, 0]})
    return given.iloc[:, ::-1] if is_frame(given) else given.iloc[::-1]


def with_latitudes_first(data: Any, queries: Any) -> tuple[Any, Any]:
    """The queries need not have the data's names for them."""
    if has_longitude_first(data):
        if queries is not None and not is_frame(queries) and has_longitude_first(queries) is None:
            raise InputError(
                "`data` has the longitude first, and `queries` does not say; give both the latitude first"
            )
        data = swapped(data)
    if is_frame(queries):
        columns = [[name for name in queries.columns if direction_in(name) == way] for way in WORDS]
        if list(map(len, columns)) == [1, 1] and not set(names_of(data) or [None]) <= set(queries.columns):
            queries = queries[columns[0] + columns[1]]
        elif names_of(data):
            return data, queries
    if (is_swapped := has_longitude_first(queries)) is None:
        return data, queries
    queries = swapped(queries) if is_swapped else queries
    if is_frame(data) and not is_labelled(queries):
        queries = queries.set_axis(data.columns[:2], axis=queries.ndim - 1) if data.shape[1] == 2 else queries
    return data, queries
