"""Statistics of groups."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import MISSING_INTEGER, Array, returned
from ._axes import Axis, Columns
from ._calls import Call, Machine, logger, whole_number
from ._coordinates import places_at
from ._core import InputError
from ._results import Dataset, Result, coordinate, unused

if TYPE_CHECKING:
    from typing_extensions import Unpack

STEPS_PER_VALUE = 20
PLACES = {"idxmin": "argmin", "idxmax": "argmax"}


class FoundKeys:
    """The keys of a result's groups."""

    def __init__(self, columns: Columns, tensors: list[_core.Tensor], gpu: int) -> None:
        self.named: dict[str, Any] = {}
        self.datasets: dict[str, Dataset] = {}
        self.count = tensors[0].shape[0] if tensors else 1
        dims = columns.group_dims()
        for (name, key), tensor in zip(columns.keys.items(), tensors):
            values = self.named[name] = key.decode(returned(tensor, gpu))
            dataset = "key_" + ("_".join(name.rsplit(".", 1)) if key.calendar else name)
            self.datasets[unused(dataset, self.datasets)] = Dataset(dims, values, is_coordinate=True)
            if dims != ["group"]:
                self.datasets.update(coordinate(dims[0], values))

    def lines(self, labels: Array, figures: dict[str, Any]) -> dict[str, Any]:
        """A line for each group and column."""
        keys = {
            name + "_" * (name in (*figures, "column")): np.repeat(np.asarray(values), len(labels))
            for name, values in self.named.items()
        }
        return {**keys, "column": np.tile(labels, self.count), **figures}


def percent_of(name: str) -> float | None:
    """None for a statistic of another kind."""
    if name in _core.Statistic.__members__ or name in PLACES:
        return None
    if name == "median":
        return 50
    if not re.fullmatch(r"p\d+(\.\d+)?", name) or float(name[1:]) > 100:
        known = ", ".join([*_core.Statistic.__members__, *PLACES])
        raise InputError(f"`stats` are among {known}, median and p0 to p100, not {name!r}")
    return float(name[1:])


def units_of(name: str, of_values: dict[str, Any]) -> dict[str, Any]:
    if name in ("count", "distinct", "argmin", "argmax"):
        return {}
    if name not in ("std", "var") or "units" not in of_values:
        return of_values
    units = str(of_values["units"]).partition(" since ")[0]
    return {"units": units if name == "std" else f"({units})^2"}


def group(
    values: Any,
    by: Any = None,
    *,
    stats: str | Sequence[str] = ("count", "min", "max"),
    where: Any = None,
    time: Any = None,
    weights: Any = None,
    axis: Axis = None,
    ddof: int = 1,
    min_count: int = 0,
    **machine: Unpack[Machine],
) -> Result:
    """Statistics of the rows that have the same keys, or without `by` of all rows.

    `by` is a key, or a list or table of them. A key is an array, the name of a column or a coordinate of
    `values`, or a part of its times, as in "pickup.hour". `stats` are among count, min, max, argmin, argmax,
    idxmin, idxmax, sum, mean, var, std, median, p95 or any other percent, and distinct. `where` is a
    condition such as "fare>0", an array of booleans, or a list of those. `time` is a period such as
    "1981:2010". `weights` are given as a key is, or are "coslat". With fewer values than `min_count`, a
    statistic is missing. A variance is over the count less `ddof`. Rows without a key are left out.

    The result has `keys`, and an array [group, the other axes] for each statistic.

    >>> found = group([4.0, 1.0, 2.0], by=[["b", "a", "b"]], stats=["count", "mean"])
    >>> found.keys[0].tolist(), found.mean
    (['a', 'b'], array([1., 3.]))
    """
    call = Call(machine)
    with call.together():
        names = list(dict.fromkeys(stats.split(",") if isinstance(stats, str) else map(str, stats)))
        percents = {name: percent for name in names if (percent := percent_of(name)) is not None}
        wanted = [_core.Statistic[PLACES.get(name, name)] for name in names if name not in percents]
        rules = whole_number("ddof", ddof), whole_number("min_count", min_count)
    call.require_same("`stats`", names)
    columns = Columns(
        call,
        values,
        axis,
        by,
        where,
        weights=weights,
        time=time,
        takes_text={"count", "distinct"}.issuperset(names),
    )
    keys, given = columns.key_numbers(), columns.values
    points, of_points = columns.points(call) if PLACES.keys() & names else (np.empty(0), {})
    shift = columns.steps_before() if {*PLACES.values()} & {*names} else 0
    if weights is None and "mean" in names and columns.spans_latitudes():
        logger.info("every cell counts the same in this mean over latitudes; for one by area give `weights`")
    session = call.session(
        [given, *keys, *columns.weights], given.size * STEPS_PER_VALUE * (4 if percents else 1)
    )
    found_keys, found, percentiles = _core.group_by(
        session,
        given.view(),
        [key.view() for key in keys],
        wanted,
        list(percents.values()),
        *rules,
        *columns.selection(),
        [each.view() for each in columns.weights],
    )

    markers = {"sum": MISSING_INTEGER if min_count > 0 and weights is None else None, "min": given.missing}
    if given.missing is None and (
        min_count > 1 or (columns.conditions and not (keys and columns.drops_rows))
    ):
        markers["min"] = 2**64 - 1 if given.dtype == np.uint64 else MISSING_INTEGER
    markers = {**markers, "max": markers["min"]} if given.dtype.kind != "f" else {}
    arrays = {
        each.name: returned(tensor, call.gpu, missing=markers.get(each.name))
        for each, tensor in found.items()
    }
    for place, name in enumerate(percents):
        arrays[name] = returned(percentiles.layer(place), call.gpu)
    for name, of_positions in PLACES.items():
        if name in names:
            arrays[name] = places_at(points, np.asarray(arrays[of_positions]))
        if shift and of_positions in arrays:
            positions = np.asarray(arrays[of_positions])
            arrays[of_positions] = np.where(positions < 0, positions, positions + shift)

    taken = [*_core.Statistic.__members__, *names]
    dims = [*columns.group_dims(), *(columns.result_dims(taken)[each] for each in columns.others)]
    datasets = {
        name: Dataset(dims, arrays[name], of_points if name in PLACES else units_of(name, columns.units()))
        for name in names
    }
    groups, labels = FoundKeys(columns, found_keys, call.gpu), columns.labels()
    return Result(
        {**datasets, **groups.datasets, **columns.coordinates(taken)},
        lambda: {"groups": groups.count},
        lambda: groups.lines(labels(), {name: arrays[name] for name in names}),
        list(groups.named.values()),
    )
