"""Keys, labels and categories, whose text or times the library sees as integers in the same order."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import (
    MISSING_INTEGER,
    Array,
    Numbers,
    familiar,
    gpu_of,
    is_a,
    is_frame,
    is_labelled,
    is_pandas_gap,
    numbers,
    of_array,
    on_host,
)
from ._calls import Call
from ._core import InputError
from ._times import CalendarKey


def is_gap(value: object) -> bool:
    return value is None or is_pandas_gap(value) or value == "" or value != value


@dataclass
class Categories:
    """Text, or other objects that have an order, such as dates and intervals."""

    codes: Array  # positions in `distinct`, or -1 for a gap
    distinct: list[Any]  # which may have gaps too

    @classmethod
    def of(cls, given: Any, keyword: str, with_times: bool = False) -> Categories | None:
        """None for numbers, and unless they are wanted, for NumPy's times."""
        dtype = getattr(given, "dtype", None)
        plain_kinds = "biufmM" if isinstance(dtype, np.dtype) and not with_times else "biuf"
        if gpu_of(given) is not None or getattr(dtype, "kind", "O") in plain_kinds:
            return None
        if is_a(given, "pandas", "Series", "Index"):
            codes, distinct = given.factorize()
            found = cls(codes, list(distinct.astype(object)))
        else:
            values = np.asarray(given, object) if isinstance(given, list | tuple) else on_host(given)
            if values.dtype.kind not in "OSUT" + "mM" * with_times:
                return None
            flat = (given if np.ma.isMaskedArray(given) else values).ravel().tolist()
            places = {value: place for place, value in enumerate(dict.fromkeys(flat))}
            codes = np.fromiter(map(places.__getitem__, flat), np.int64, len(flat))
            found = cls(codes.reshape(values.shape), list(places))
        found.distinct = [each.decode() if isinstance(each, bytes) else each for each in found.distinct]
        kinds = {kind_of(each) for each in found.different()}
        if len(kinds) > 1:
            raise InputError(f"`{keyword}` mixes {' with '.join(sorted(kinds))}")
        return None if kinds == {"numbers"} else found

    def different(self) -> set[Any]:
        return {each for each in self.distinct if not is_gap(each)}

    def positions(self, known: Iterable[Any]) -> Array:
        """That of a gap is the missing integer, and that of an unknown one -1."""
        places = {each: place for place, each in enumerate(known)}
        table = [MISSING_INTEGER if is_gap(each) else places.get(each, -1) for each in self.distinct]
        return np.array([*table, MISSING_INTEGER], np.int64).take(self.codes)

    def of_ranks(self, call: Call) -> Array:
        """Collective. The different ones, in order."""
        ordered = sorted(set().union(*call.of_ranks(self.different())))
        return np.fromiter(ordered, object, len(ordered))


def kind_of(value: object) -> str:
    if isinstance(value, int | float | np.number | np.bool_):
        return "numbers"
    return "text" if isinstance(value, str) else type(value).__name__


def require_same_index(given: Any, values: Any, keyword: str) -> None:
    kinds = ("pandas", "Series", "DataFrame")
    if not is_a(given, *kinds):
        return
    labelled = values.indexes.get(given.index.name) if is_labelled(values) else None
    index = values.index if is_a(values, *kinds) else labelled
    if index is not None and not given.index.equals(index):
        raise InputError(
            f"`{keyword}` has another index than the rows that it goes with; "
            "reindex it, or pair them by position with to_numpy()"
        )


def at_points_of(values: Any, given: Any, dims: Iterable[Any], keyword: str) -> Any:
    """`given` with its points along `dims` in the order of the values'."""
    for name in given.indexes.keys() & values.indexes.keys() & set(dims):
        if not given.indexes[name].equals(values.indexes[name]):
            if not values.indexes[name].isin(given.indexes[name]).all() or not given.indexes[name].is_unique:
                raise InputError(f"`{keyword}` has no one entry for each {name!r} of the values")
            given = given.sel({name: values.indexes[name]})
    return given


def aligned(key: Any, values: Any, keyword: str) -> Any:
    """A key with its dimensions and its points in the order of the values'."""
    if strangers := set(key.dims) - set(values.dims):
        raise InputError(f"`{keyword}` has the dimension {strangers.pop()!r}, and the values do not")
    key = at_points_of(values, key, key.dims, keyword)
    for name in key.coords.keys() & values.coords.keys() - key.indexes.keys():
        if key[name].ndim > 0 and not key[name].variable.broadcast_equals(values[name].variable):
            raise InputError(f"`{keyword}` and the values differ in the coordinate {name!r}")
    return key.transpose(*(name for name in values.dims if name in key.dims))


def pick(values: Any, given: Any, keyword: str) -> tuple[Any, Any]:
    """What `given` is or names, and the values without it."""
    if is_labelled(given) and is_labelled(values):
        return aligned(given, values, keyword), values
    if not isinstance(given, str) and not (isinstance(given, int | np.integer) and is_frame(values)):
        require_same_index(given, values, keyword)
        return familiar(given), values
    try:
        found = values[given]
    except (AttributeError, KeyError, IndexError, TypeError):
        raise InputError(
            f"`{keyword}` names {given!r}, which is no column or coordinate of the input"
        ) from None
    if is_labelled(values):
        return aligned(found, values, keyword), values
    return found, values.drop(columns=given) if is_frame(values) else values


@dataclass
class Key:
    """Made on each rank alone. `settle` then gives all ranks the same codes."""

    numbers: Numbers
    categories: Categories | None = None
    dtype: np.dtype[Any] | None = None  # of times or booleans
    names: Array | None = None  # of the codes
    calendar: CalendarKey | None = None

    @classmethod
    def of(cls, given: Any, keyword: str) -> Key:
        if (categories := Categories.of(given, keyword)) is not None:
            return cls(of_array(categories.codes), categories)
        dtype = np.asarray(given).dtype if isinstance(given, list | tuple) else getattr(given, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind in "mM":
            times = given.filled(dtype.type("NaT")) if np.ma.isMaskedArray(given) else on_host(given)
            return cls(of_array(times.view(np.int64), MISSING_INTEGER), dtype=dtype)
        return cls(numbers(given, keyword), dtype=np.dtype(bool) if "bool" in str(dtype).lower() else None)

    def is_blank(self) -> bool:
        if self.categories:
            return not self.categories.different()
        values = self.numbers.on_host()
        return bool(np.all((values != values) | (values == self.numbers.missing)))

    def settle(self, call: Call) -> None:
        """Collective."""
        if self.calendar:
            ticks = {
                each for size, each in call.of_ranks((self.numbers.size, self.calendar.ticks_per_day)) if size
            }
            if len(ticks) > 1:
                raise InputError("the ranks differ in the unit or the calendar of their times")
            self.calendar.ticks_per_day = ticks.pop() if ticks else None
        own = "text" if self.categories else "numbers" if self.dtype is None else str(self.dtype)
        kinds = call.of_ranks(own)
        if len(set(kinds)) > 1:
            kinds = [kind for kind in call.of_ranks(None if self.is_blank() else own) if kind] or kinds[:1]
        if len(set(kinds)) > 1:
            raise InputError(f"the ranks differ in the kind of their keys or labels: {', '.join(kinds)}")
        if own != kinds[0]:  # This rank has only gaps, and its type says nothing.
            self.numbers = of_array(np.full(self.numbers.shape, MISSING_INTEGER), MISSING_INTEGER)
            self.categories = Categories(np.full(self.numbers.shape, -1), []) if kinds[0] == "text" else None
            self.dtype = None if kinds[0] in ("text", "numbers") else np.dtype(kinds[0])
        if self.categories:
            self.names = self.categories.of_ranks(call)
            self.numbers = of_array(self.categories.positions(self.names), MISSING_INTEGER)
        self.numbers = call.in_common_type(self.numbers, "a key or label")

    def settle_classes(self, call: Call) -> None:
        """Collective. Labels that are floats get codes too."""
        self.settle(call)
        if self.numbers.dtype.kind == "f":
            values = self.numbers.on_host().astype(np.float64)
            self.names = np.unique(np.concatenate(call.of_ranks(np.unique(values[~np.isnan(values)]))))
            if np.any(self.names != np.round(self.names)):
                raise InputError("`label` has fractions, and classes are whole numbers or text")
            codes = np.where(np.isnan(values), MISSING_INTEGER, np.searchsorted(self.names, values))
            self.numbers = of_array(codes, MISSING_INTEGER)

    def decode(self, codes: Any) -> Any:
        if self.calendar:
            return self.calendar.decode(codes)
        if self.dtype is not None:
            return np.asarray(codes).astype(self.dtype)
        return codes if self.names is None else self.names[np.asarray(codes)]
