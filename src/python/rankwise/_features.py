"""The columns of a tree or a search, of which some may hold text."""

from __future__ import annotations

from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from ._arrays import MISSING_INTEGER, Numbers, as_floats, host_numbers, is_a, is_frame, of_array, on_host
from ._calls import Call, whole_number
from ._core import InputError
from ._keys import Categories, is_gap
from ._points import points


def without_marks(given: Any, marks: list[str]) -> Any:
    """With gaps for the values that `--missing` named when a model was trained."""
    if not marks or given is None:
        return given
    if is_frame(given):
        return given.apply(without_marks, marks=marks)
    numbers: list[Any] = []
    for mark in marks:
        with suppress(ValueError):
            numbers.append(float(mark))
    is_labelled = is_a(given, "pandas", "Series") or is_a(given, "xarray", "DataArray")
    values = given if is_labelled or np.ma.isMaskedArray(given) else on_host(given)
    if values.dtype.kind == "f":
        numbers = np.array(numbers, values.dtype.type).tolist()
    wanted = numbers if values.dtype.kind in "biuf" else [*marks, *numbers]
    if is_labelled:
        return values.where(~values.isin(wanted))
    return np.ma.masked_where(np.isin(values, wanted), values)


def named_columns(rows: Any, names: list[str], categorical: Any) -> set[int]:
    categorical = (
        [] if categorical is None else [categorical] if np.isscalar(categorical) else list(categorical)
    )
    if any(isinstance(each, bool | np.bool_) for each in categorical):
        raise InputError("`categorical` has the names or the positions of columns, and is no mask")
    if is_frame(rows):  # A number that names a column is no position.
        categorical = [str(each) if each in rows.columns else each for each in categorical]
    if strangers := [each for each in categorical if isinstance(each, str) and each not in names]:
        raise InputError(f"`categorical` names {strangers[0]!r}, which is no column")
    return {
        names.index(each) if isinstance(each, str) else whole_number("categorical", each)
        for each in categorical
    }


def text_columns(given: Any, keyword: str = "rows") -> dict[int, Categories]:
    found = (
        (place, Categories.of(column, f"{keyword}[{name!r}]"))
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


def categories_of(call: Call, texts: dict[int, Categories]) -> dict[int, list[str]]:
    """Collective. The type of a column that has only gaps on a rank says nothing."""
    worded = set.union(*call.of_ranks({place for place, own in texts.items() if own.different()}))
    worded |= set.intersection(*call.of_ranks(set(texts)))
    none = Categories(np.empty(0), [])
    return {place: texts.get(place, none).of_ranks(call).tolist() for place in sorted(worded)}


def features(
    given: Any, texts: dict[int, Categories], categories: dict[int, list[str]], name: str = "rows"
) -> Numbers:
    """A text becomes its position among the `categories` of its column."""
    if not categories:
        return points(given, name)
    if not is_frame(given):
        raise InputError(f"some columns hold text, and so `{name}` must be a DataFrame")
    columns = []
    for place, (heading, column) in enumerate(given.items()):
        keyword = f"{name}[{heading!r}]"
        if place not in categories:
            columns.append(as_floats(*host_numbers(column, keyword), keyword))
        elif place in texts:
            columns.append(as_floats(texts[place].positions(categories[place]), MISSING_INTEGER, keyword))
        elif column.isna().all():
            columns.append(np.full(len(column), np.nan))
        else:
            held = "numbers" if column.dtype.kind in "biuf" else column.dtype
            raise InputError(f"`{keyword}` holds {held}, and text is needed")
    return of_array(np.array(columns).T)
