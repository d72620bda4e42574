"""Which axes of an input a job runs along, and what the others are called in its result."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable
from typing import Any

import numpy as np

from ._arrays import Array, Numbers, familiar, is_a, is_frame, is_labelled, numbers
from ._calls import Call
from ._core import InputError
from ._keys import Key, pick
from ._results import Dataset, coordinate, unused


def row_axis(given: Any) -> int:
    """That of time, or else the first."""
    for axis, name in enumerate(given.dims if is_labelled(given) else ()):
        index = given.indexes.get(name)
        if is_a(index, "pandas", "DatetimeIndex") or is_a(index, "xarray", "CFTimeIndex"):
            return axis
    return 0


def require_same_cells(call: Call, given: Any, axes: Container[int]) -> None:
    """Collective. Ranks share a DataArray along `axes`, and must agree along the others."""
    if call.comm is None:
        return
    own = [
        (name, list(map(str, given.indexes.get(name, ()))))
        for axis, name in enumerate(given.dims if is_labelled(given) else ())
        if axis not in axes
    ]
    if len({str(each) for each in call.of_ranks(own) if each}) > 1:
        names = ", ".join(str(name) for name, _ in own) or "their columns"
        raise InputError(
            f"the ranks differ in the order or the coordinates of {names}; each passes whole rows"
        )


def each_key(by: Any, values: Any) -> list[Any]:
    if is_frame(table := familiar(by)):
        return [column for _, column in table.items()]
    if not isinstance(by, list | tuple):
        return [] if by is None else [by]
    # Without names to choose from, a flat list is one key.
    is_flat = by and (by[0] is None or np.isscalar(by[0])) and not (is_frame(values) or is_labelled(values))
    return [by] if is_flat else list(by)


class Columns:
    """An input as columns that run along some of its axes, with its keys. Making one is collective."""

    def __init__(self, call: Call, given: Any, axis: int | str | None, by: Any = None) -> None:
        self.keys: dict[str, Key] = {}
        with call.together():
            given, keys = familiar(given), []
            for key in each_key(by, given):
                key, given = pick(given, key, "by")
                keys.append(key)
            self.given = given
            self.whole = numbers(given, "values")
            count = len(self.whole.shape)
            self.dims = (
                list(map(str, given.dims))
                if is_labelled(given) and given.dims
                else ["row", "column"]
                if is_frame(given)
                else [f"axis_{each}" for each in range(count)]
            )
            for key in keys:
                name = getattr(key, "name", None)
                self.keys[unused(str(len(self.keys) if name in (None, "") else name), self.keys)] = Key.of(
                    key, "by"
                )
            self.axes = (
                self.axes_of_keys(keys, axis)
                if keys
                else list(range(count))
                if axis == "all"
                else [self.find(axis)]
            )
        self.others = [each for each in range(count) if each not in self.axes]
        call.require_same("their `axis`, keys and columns", (axis, len(keys), self.column_names()))
        require_same_cells(call, given, self.axes)
        for each in self.keys.values():
            each.settle(call)
        self.values = call.in_common_type(self.whole, "values").along(self.axes)
        self.rows = sum(call.of_ranks(self.values.rows))
        self.count = math.prod(self.whole.shape[each] for each in self.others)

    def find(self, axis: int | str | None) -> int:
        if axis is None:
            return row_axis(self.given)
        if axis in self.dims:
            return self.dims.index(str(axis))
        if axis not in range(-len(self.dims), len(self.dims)):
            raise InputError(f"`axis` is {axis!r}, and the axes are {', '.join(self.dims)}")
        return int(axis) % len(self.dims)

    def axes_of_keys(self, keys: list[Any], axis: int | str | None) -> list[int]:
        """Those with the keys' dimensions, or else the leading or the trailing ones."""
        shapes = {key.numbers.shape for key in self.keys.values()}
        named = {key.dims for key in keys if is_labelled(key) and is_labelled(self.given)}
        if len(shapes) > 1 or len(named) > 1:
            raise InputError("the keys of `by` differ in their shapes or dimensions")
        shape = shapes.pop()
        firsts = (0, len(self.dims) - len(shape)) if axis is None else (self.find(axis),)
        choices = (
            [[self.find(name) for name in named.pop()]]
            if named
            else [list(range(first, first + len(shape))) for first in firsts]
        )
        if axis is not None and self.find(axis) not in choices[0]:
            raise InputError(f"`axis` is {axis!r}, and the keys of `by` do not lie along it")
        for axes in choices:
            if (
                axes
                and 0 <= axes[0] <= axes[-1] < len(self.dims)
                and tuple(self.whole.shape[each] for each in axes) == shape
            ):
                return axes
        raise InputError(f"`by` has the shape {shape}, which fits no axes of the values' {self.whole.shape}")

    def key_numbers(self) -> list[Numbers]:
        return [key.numbers.along(range(len(self.axes))) for key in self.keys.values()]

    def column_names(self) -> list[Any] | None:
        return list(self.given.columns) if is_frame(self.given) and self.others == [1] else None

    def result_dims(self, taken: Iterable[str]) -> list[str]:
        """Of all the input's axes."""
        names = {*taken, *(["group"] if self.keys else [])}
        return [name + "_" * (name in names) for name in self.dims]

    def coordinates(self, taken: Iterable[str]) -> dict[str, Dataset]:
        """Those that lie along the other axes."""
        if (names := self.column_names()) is not None:
            return coordinate("column", np.fromiter(names, object))
        taken = list(taken)
        renamed = dict(zip(self.dims, self.result_dims(taken)))
        kept = {self.dims[each] for each in self.others}
        return {
            name + "_" * (name in taken): Dataset(
                [renamed[str(each)] for each in values.dims], values.to_numpy(), dict(values.attrs), True
            )
            for name, values in (self.given.coords.items() if is_labelled(self.given) else ())
            if kept.issuperset(map(str, values.dims))
        }

    def units(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in getattr(self.given, "attrs", {}).items()
            if name in ("units", "calendar")
        }

    def labels(self) -> Callable[[], Array]:
        """Makes the label of each column, as CSV has them. It keeps none of the input's memory."""
        names, shape = self.column_names(), [self.whole.shape[each] for each in self.others]
        if not shape and getattr(self.given, "name", None) is not None:
            names = [self.given.name]
        if names is not None:
            return lambda: np.fromiter(names, object)
        if len(shape) < 2:
            return lambda: np.arange(math.prod(shape))
        return lambda: np.array([f"[{' '.join(map(str, cell))}]" for cell in np.ndindex(*shape)], object)
