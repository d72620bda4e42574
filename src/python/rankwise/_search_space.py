"""The points and queries of a search, as the library takes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import _core
from ._arrays import Numbers
from ._axes import require_same_cells, row_axis
from ._calls import Call, choice
from ._features import categories_of, features, named_columns, text_columns
from ._keys import Categories
from ._places import refuse_places, with_latitudes_first
from ._points import column_names, in_order, width_of

OTHER_NAMES = {"l2": "euclidean", "l1": "manhattan"}


def texts_among(given: Any, places: list[int], keyword: str) -> dict[int, Categories]:
    texts = text_columns(given, keyword) if places else {}
    return {place: texts[place] for place in places if place in texts}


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
        if metric is None:
            refuse_places(data)
        options.metric = choice(_core.Metric, "metric", OTHER_NAMES.get(str(metric), metric or "euclidean"))
        options.scale = choice(_core.Scaling, "scale", scale or "none")
        if metric == "haversine":
            data, queries = with_latitudes_first(data, queries)
        names = column_names(data, "data")
        queries = in_order(queries, names, "queries")
        options.categorical = sorted(named_columns(data, names, categorical))
        texts = texts_among(data, options.categorical, "data")
        asked_texts = texts_among(queries, options.categorical, "queries")
    call.require_same("their columns, or in having queries", (names, queries is None))
    require_same_cells(call, data, [row_axis(data)])
    categories = categories_of(call, texts)
    with call.together():
        rows = features(data, texts, categories, "data")
        asked = None if queries is None else features(queries, asked_texts, categories, "queries")
        if asked is not None and asked.shape == (width_of(rows),):
            asked = replace(asked, shape=(1, asked.size), strides=(0, *asked.strides))
    return call.in_common_type(rows, "data"), asked and call.in_common_type(asked, "queries"), options
