"""What the coordinates of an input are asked for: its times, its latitudes, and the places of extremes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ._arrays import Array, is_a, is_frame, is_labelled
from ._core import InputError
from ._times import against_dates, parse_period


def is_of_times(index: Any) -> bool:
    return is_a(index, "pandas", "DatetimeIndex") or is_a(index, "xarray", "CFTimeIndex")


def with_times_as_column(given: Any) -> Any:
    """A pandas object's index of times becomes a column, "time" unless it has a name."""
    if is_a(given, "pandas", "DataFrame", "Series") and is_of_times(given.index):
        return given.rename_axis(given.index.name or "time").reset_index()
    return given


def name_of_times(given: Any, keyword: str) -> Hashable:
    """That of the first dimension or column that has them."""
    names = (
        [name for name in given.dims if is_of_times(given.indexes.get(name))] if is_labelled(given) else []
    )
    names += [name for name, column in given.items() if column.dtype.kind == "M"] if is_frame(given) else []
    if not names:
        raise InputError(f"`{keyword}` needs times: a DataArray's dimension, or a table's index or column")
    name: Hashable = names[0]
    return name


def within_period(given: Any, period: Any) -> tuple[Any, int]:
    """Only the steps of a DataArray that lie in it, and how many came before."""
    name = name_of_times(given, "time")
    before, inside = against_dates(given.indexes[name], *parse_period("time", period))
    steps = np.flatnonzero(inside)
    kept = slice(steps[0], steps[-1] + 1) if steps.size else slice(0)
    if not inside[kept].all():
        raise InputError(
            "the times are not in order, so `time` would not be one stretch of them; use `where`"
        )
    return given.isel({name: kept}), int(steps[0] if steps.size else before.sum())


def rows_within(given: Any, period: Any, names: Iterable[Any]) -> Array:
    """Which of a table's lie in it, by the first column of times among `names`, or else among all."""
    table = with_times_as_column(given)
    named = [
        name
        for name in names
        if is_frame(table) and isinstance(name, str) and name in table and table[name].dtype.kind == "M"
    ]
    return against_dates(
        table[named[0] if named else name_of_times(table, "time")].dt, *parse_period("time", period)
    )[1]


def latitudes(given: Any) -> Any:
    """None unless a coordinate has them."""

    def is_latitude(name: Hashable, attrs: dict[str, Any]) -> bool:
        units = str(attrs.get("units", "degrees")).lower()
        is_named = str(attrs.get("standard_name", name)).lower() in ("lat", "latitude", "grid_latitude")
        return units.startswith("deg") and (is_named or units.endswith(("north", "n")))

    coords = given.coords.items() if is_labelled(given) else ()
    found = [each for name, each in coords if each.ndim and is_latitude(name, each.attrs)]
    return min(found, key=lambda each: each.name not in given.dims, default=None)


def cosines_of_latitude(given: Any) -> Any:
    degrees = latitudes(given)
    if degrees is None or np.any(abs(degrees) > 90.001):
        raise InputError(
            "`weights` is 'coslat', which needs a DataArray with a coordinate of latitudes in degrees"
        )
    return np.cos(np.deg2rad(degrees.astype(np.float64).clip(-90, 90)))


def places_at(points: Array, positions: Array) -> Array:
    """With a gap for -1."""
    if points.dtype.kind in "iub":
        return np.ma.masked_array(points[positions], positions < 0)
    if points.dtype.kind in "fmM":
        return np.where(
            positions < 0, points.dtype.type("NaN" if points.dtype.kind == "f" else "NaT"), points[positions]
        )
    return np.where(positions < 0, np.array(None), points[positions].astype(object))
