"""The points and queries of a search, as the library takes them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import _core
from ._arrays import Numbers
from ._axes import require_same_cells, row_axis
from ._calls import Call, choice
from ._core import InputError
from ._features import categories_of, features, named_columns, text_columns
from ._points import column_names, in_order, width_of

OTHER_NAMES = {"l2": "euclidean", "l1": "manhattan"}
DEGREES = {
    "north": r"(?<![a-z])lat(?![a-z])|latitude",
    "east": r"(?<![a-z])(lon|lng|long)(?![a-z])|longitude",
}


def degrees_in(names: Sequence[str]) -> list[str]:
    """For each of two columns, "north", "east" or nothing."""
    found = [
        next((way for way, words in DEGREES.items() if re.search(words, name, re.I)), "") for name in names
    ]
    return found if len(found) == 2 and found[0] != found[1] else []


def has_longitude_first(names: Sequence[str]) -> bool:
    return bool(degrees := degrees_in(names)) and (degrees[0] == "east" or degrees[1] == "north")


def with_latitudes_first(data: Any, queries: Any) -> tuple[Any, Any]:
    """Queries that have two such columns of their own need not share the data's names."""
    names, asked = column_names(data, "data"), column_names(queries, "queries")
    if has_longitude_first(names):
        if queries is not None and not asked:
            raise InputError(
                "`data` has the longitude first, and `queries` does not say; give both the latitude first"
            )
        data = data.iloc[:, ::-1]
    if degrees_in(asked):
        queries = (queries.iloc[:, ::-1] if has_longitude_first(asked) else queries).to_numpy()
    return data, queries


def open_space(
    call: Call,
    data: Any,
    queries: Any,
    metric: str | None,
    scale: str | None,
    categorical: Sequence[int | str],
) -> tuple[Numbers, Numbers | None, _core.IndexOptions]:
    """Collective."""
    options = _core.IndexOptions()
    with call.together():
        if metric is None and set(degrees_in(names := column_names(data, "data"))) == set(DEGREES):
            raise InputError(
                f"{' and '.join(names)} are degrees; set `metric` to 'haversine', or to 'euclidean' to take them as they are"
            )
        options.metric = choice(_core.Metric, "metric", OTHER_NAMES.get(str(metric), metric or "euclidean"))
        options.scale = choice(_core.Scaling, "scale", scale or "none")
        if metric == "haversine":
            data, queries = with_latitudes_first(data, queries)
        names = column_names(data, "data")
        queries = in_order(queries, names, "queries")
        options.categorical = sorted(named_columns(data, names, categorical))
        texts, asked_texts = (
            {
                place: own
                for place, own in text_columns(given, keyword).items()
                if place in options.categorical
            }
            if options.categorical
            else {}
            for given, keyword in ((data, "data"), (queries, "queries"))
        )
    call.require_same("their columns, or in having queries", (names, queries is None))
    require_same_cells(call, data, [row_axis(data)])
    categories = categories_of(call, texts)
    with call.together():
        rows = features(data, texts, categories, "data")
        asked = None if queries is None else features(queries, asked_texts, categories, "queries")
        if asked is not None and asked.shape == (width_of(rows),):
            asked = replace(asked, shape=(1, asked.size), strides=(0, *asked.strides))
    return call.in_common_type(rows, "data"), asked and call.in_common_type(asked, "queries"), options
