"""Which axes of an input a job runs along, and what the others are called in its result."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, Numbers, familiar, is_a, is_frame, is_labelled, numbers
from ._calls import Call
from ._conditions import Condition, each_condition, parse_test
from ._coordinates import (
    cosines_of_latitude,
    is_of_times,
    latitudes,
    name_of_times,
    rows_within,
    with_times_as_column,
    within_period,
)
from ._core import InputError
from ._files import opened
from ._keys import Categories, Key, pick
from ._results import Dataset, coordinate, unused
from ._times import CalendarKey, split_part

Axis = int | str | Sequence[int | str] | None


def row_axis(given: Any) -> int:
    """That of time, or else the first."""
    for axis, name in enumerate(given.dims if is_labelled(given) else ()):
        if is_of_times(given.indexes.get(name)):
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


def named_columns(by: Any, where: Any) -> Iterable[Any]:
    for name in by if isinstance(by, list | tuple) else [by]:
        yield from (name, *(split_part(name) or ())[:1])
    yield from (parse_test(each)[0] for each in each_condition(where) if isinstance(each, str))


def names_the_index(given: Any, names: Iterable[Any]) -> bool:
    if not is_a(given, "pandas", "DataFrame", "Series") or not is_of_times(given.index):
        return False
    own = given.index.name or "time"
    return own not in getattr(given, "columns", ()) and any(
        isinstance(name, str) and name == own for name in names
    )


def spread(given: Numbers, axes: Sequence[int], shape: tuple[int, ...]) -> Numbers:
    """In `shape`, of which its own are `axes`. Along the others it repeats."""
    strides = dict(zip(axes, given.strides))
    return replace(given, shape=shape, strides=tuple(strides.get(axis, 0) for axis in range(len(shape))))


def codes_of_texts(call: Call, given: Any) -> Any:
    """Collective. The same for values that are only counted."""
    columns = [column for _, column in given.items()] if is_frame(given) else [given]
    with call.together():
        texts = [Categories.of(column, "values", with_times=True) for column in columns]
    call.require_same("which values are text", [each is None for each in texts])
    for place, each in enumerate(texts):
        if each:
            codes = each.positions(each.of_ranks(call))
            codes = np.where(codes < 0, np.nan, codes)
            if not is_frame(given):
                return (
                    given.copy(data=codes)
                    if is_labelled(given)
                    else type(given)(codes, given.index, name=given.name)
                    if is_a(given, "pandas", "Series")
                    else codes
                )
            given = given.copy(deep=False)
            given.isetitem(place, codes)
    return given


class Columns:
    """An input as columns along some of its axes, with its keys and conditions. Making one is collective."""

    def __init__(
        self,
        call: Call,
        given: Any,
        axis: Axis,
        by: Any = None,
        where: Any = None,
        *,
        weights: Any = None,
        time: Any = None,
        takes_text: bool = False,
        needs_times: bool = False,
    ) -> None:
        """With `needs_times` the keys are parts of the same times, by default the year, and hold those."""
        self.keys: dict[str, Key] = {}
        self.needs_times = needs_times
        is_path = isinstance(given, str | os.PathLike)
        given = opened(call, given, [*named_columns(by, where), weights], needs_times or time is not None)
        selected = given.attrs["selected"] if is_path else None
        with call.together():
            given = familiar(given)
            if is_a(given, "xarray", "Dataset"):
                raise InputError(f"`values` is a Dataset; choose one of {', '.join(map(str, given))}")
            if needs_times or names_the_index(given, named_columns(by, where)):
                given = with_times_as_column(given)
            given, skipped = (
                within_period(given, time) if time is not None and is_labelled(given) else (given, 0)
            )
            inside = (
                []
                if time is None or is_labelled(given)
                else [rows_within(given, time, named_columns(by, None))]
            )
            by = f"{name_of_times(given, 'values')}.year" if needs_times and by is None else by
            conditions = [Condition.of(given, each) for each in (*each_condition(where), *inside)]
            is_coslat = isinstance(weights, str) and weights == "coslat"
            weighing = (
                None
                if weights is None
                else cosines_of_latitude(given)
                if is_coslat
                else pick(given, weights, "weights")[0]
            )
            keys, given = self.take_keys(given, by)
            if is_frame(given) and isinstance(weights, str):
                given = given.drop(columns=weights, errors="ignore")
            if selected is not None:
                given = given[
                    [
                        name
                        for name, column in given.items()
                        if name in selected or (not selected and column.dtype.kind in "biuf")
                    ]
                ]
            elif is_frame(given):
                # Columns of text or times that are named only to be tested are no values.
                tested: list[Any] = [
                    parse_test(each)[0] for each in each_condition(where) if isinstance(each, str)
                ]
                tested += (
                    [name_of_times(given, "time")]
                    if time is not None and any(each.kind == "M" for each in given.dtypes)
                    else []
                )
                spare = [name for name in tested if name in given and given[name].dtype.kind not in "biuf"]
                given = given.drop(columns=spare) if spare and len(set(spare)) < given.shape[1] else given
        self.given = given = codes_of_texts(call, given) if takes_text else given
        with call.together():
            self.whole = numbers(given, "values")
            count = len(self.whole.shape)
            self.dims = (
                list(map(str, given.dims))
                if is_labelled(given) and given.dims
                else ["row", "column"]
                if is_frame(given)
                else [f"axis_{each}" for each in range(count)]
            )
            self.key_axes, self.axes = self.choose_axes(keys, axis)
            self.drops_rows = is_a(given, "pandas", "DataFrame", "Series") and self.axes == [0]
            self.conditions = [(each, self.lined_up(each)) for each in conditions]
            self.weights = [] if weighing is None else [self.weights_lined_up(weighing)]
        self.others = [each for each in range(count) if each not in self.axes]
        call.require_same(
            "their `axis`, keys, conditions and columns",
            (axis, len(keys), len(conditions), len(self.weights), self.column_names()),
        )
        require_same_cells(call, given, self.axes)
        for each in self.keys.values():
            each.settle(call)
        self.values = call.in_common_type(self.whole, "values").along(self.axes)
        self.conditions = [(each, call.in_common_type(tested, "where")) for each, tested in self.conditions]
        self.weights = [call.in_common_type(each, "weights") for each in self.weights]
        self.rows = sum(call.of_ranks(self.values.rows))
        if time is not None and not any(call.of_ranks(inside[0].any() if inside else self.whole.size)):
            raise InputError(f"no step lies within `time`, {time!r}")
        self.skipped_steps = sum(call.of_ranks(skipped)) if time is not None else 0
        self.count = math.prod(self.whole.shape[each] for each in self.others)

    def take_keys(self, given: Any, by: Any) -> tuple[list[Any], Any]:
        """The keys as they are given, and the values without the columns that they name."""
        keys, rest = [], given
        for wanted in each_key(by, given):
            names = given.columns if is_frame(given) else given.coords if is_labelled(given) else ()
            part = None if not isinstance(wanted, str) or wanted in names else split_part(wanted)
            key, _ = pick(given, part[0] if part else wanted, "by")
            if is_frame(rest) and isinstance(wanted, str | int | np.integer):
                rest = rest.drop(columns=part[0] if part else wanted, errors="ignore")
            calendar = CalendarKey.of(key, *part, self.needs_times) if part else None
            name = wanted if part else getattr(key, "name", None)
            name = unused(str(len(self.keys) if name in (None, "") else name), self.keys)
            self.keys[name] = Key(calendar.numbers, calendar=calendar) if calendar else Key.of(key, "by")
            keys.append(key)
        if self.needs_times and (
            not all(key.calendar for key in self.keys.values())
            or len({name.rpartition(".")[0] for name in self.keys}) != 1
        ):
            raise InputError(
                f"`by` takes only parts of the same times here, such as 'time.year', and not {by!r}"
            )
        return keys, rest

    def choose_axes(self, keys: list[Any], axis: Axis) -> tuple[list[int], list[int]]:
        """Those of the keys, and all that are reduced."""
        listed = (
            range(len(self.dims)) if axis == "all" else axis if isinstance(axis, list | tuple) else [axis]
        )
        named = sorted(map(self.find, listed))
        if not named or len(set(named)) < len(named):
            raise InputError(f"`axis` must name each axis once, and is {axis!r}")
        if not keys:
            return [], named
        shapes = {key.numbers.shape for key in self.keys.values()}
        if all(key.calendar for key in self.keys.values()):
            own = self.axes_of(keys, shapes, None, "by")
            return own, own if axis is None else sorted({*own, *named})
        if len(named) > 1:
            raise InputError(f"`axis` is {axis!r}, and the keys of `by` decide the axes")
        own = self.axes_of(keys, shapes, None if axis is None else named[0], "by")
        return own, own

    def lined_up(self, condition: Condition) -> Numbers:
        axes = self.axes_of([condition.tested], {condition.numbers.shape}, None, "where")
        self.drops_rows = self.drops_rows and axes == [0]
        return spread(condition.numbers, axes, self.whole.shape).along(self.axes)

    def weights_lined_up(self, given: Any) -> Numbers:
        """One for each row, unless they vary along other axes."""
        own = numbers(given, "weights")
        axes = self.axes_of([given], {own.shape}, None, "weights")
        shape = tuple(
            size if axis in (*axes, *self.axes) else 1 for axis, size in enumerate(self.whole.shape)
        )
        return spread(own, axes, shape).along(self.axes)

    def row_times(self, call: Call) -> _core.RowTimes:
        """Collective. It refers to memory that this holds."""
        times = next(key.calendar for key in self.keys.values() if key.calendar)
        calendars = {each for size, each in call.of_ranks((times.numbers.size, times.calendar)) if size}
        if len(calendars) > 1:
            raise InputError("the ranks differ in the calendar of their times")
        return _core.RowTimes(
            self.key_numbers()[0].view(),
            times.ticks_per_day or 1,
            _core.Calendar[max(calendars, default="standard")],
        )

    def spans_latitudes(self) -> bool:
        degrees = latitudes(self.given)
        return degrees is not None and any(
            self.dims[axis] in degrees.dims and self.whole.shape[axis] > 1 for axis in self.axes
        )

    def points(self, call: Call) -> tuple[Array, dict[str, Any]]:
        """Collective. The coordinate or the index of the one axis that is reduced, and its attributes."""
        with call.together():
            name = self.dims[self.axes[0]]
            is_indexed = is_a(self.given, "pandas", "DataFrame", "Series")
            if len(self.axes) > 1 or not (
                is_indexed or (is_labelled(self.given) and name in self.given.coords)
            ):
                raise InputError("idxmin and idxmax need one reduced axis that has a coordinate; see argmin")
            own = self.given.axes[self.axes[0]] if is_indexed else self.given[name]
        parts = call.of_ranks(np.asarray(own))
        return np.concatenate([each for each in parts if each.size] or parts), dict(getattr(own, "attrs", {}))

    def steps_before(self) -> int:
        """What `time` has taken off the positions of extremes."""
        axis = row_axis(self.given)
        if not self.skipped_steps or axis not in self.axes:
            return 0
        if axis != self.axes[0]:
            raise InputError("with `time`, positions over several axes need that of the times to be first")
        return self.skipped_steps * math.prod(self.whole.shape[each] for each in self.axes[1:])

    def selection(self) -> tuple[_core.Filter, dict[int, _core.CalendarKey]]:
        """They refer to memory that this holds."""
        found = _core.Filter()
        for each, tested in self.conditions:
            rows = (
                replace(tested, shape=tested.shape[:1], strides=tested.strides[:1])
                if self.drops_rows
                else tested
            )
            found.add(self.drops_rows, rows.view(), _core.Comparison[each.sign], each.first, each.last)
        return found, {
            place: _core.CalendarKey(_core.CalendarPart[key.calendar.part], key.calendar.ticks_per_day)
            for place, key in enumerate(self.keys.values())
            if key.calendar and key.calendar.ticks_per_day
        }

    def group_dims(self) -> list[str]:
        """A lone part of dates names the dimension of groups."""
        calendars = [key.calendar for key in self.keys.values()]
        return [calendars[0].part if len(calendars) == 1 and calendars[0] else "group"] if calendars else []

    def find(self, axis: int | str | None) -> int:
        if axis is None:
            return row_axis(self.given)
        if axis in self.dims:
            return self.dims.index(str(axis))
        if axis not in range(-len(self.dims), len(self.dims)):
            raise InputError(f"`axis` is {axis!r}, and the axes are {', '.join(self.dims)}")
        return int(axis) % len(self.dims)

    def axes_of(
        self, keys: list[Any], shapes: set[tuple[int, ...]], axis: int | None, keyword: str
    ) -> list[int]:
        """Those with the keys' dimensions, or else the leading or the trailing ones."""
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
        raise InputError(
            f"`{keyword}` has the shape {shape}, which fits no axes of the values' {self.whole.shape}"
        )

    def key_numbers(self) -> list[Numbers]:
        if self.key_axes == self.axes:
            return [key.numbers.along(range(len(self.axes))) for key in self.keys.values()]
        shape = tuple(self.whole.shape[axis] for axis in self.axes)
        own = [self.axes.index(axis) for axis in self.key_axes]
        return [spread(key.numbers, own, shape).along(range(len(shape))) for key in self.keys.values()]

    def column_names(self) -> list[Any] | None:
        return list(self.given.columns) if is_frame(self.given) and self.others == [1] else None

    def result_dims(self, taken: Iterable[str]) -> list[str]:
        """Of all the input's axes."""
        names = {*taken, *self.group_dims()}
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
