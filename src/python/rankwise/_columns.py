"""Percentiles, sorting and groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, returned
from ._axes import Columns
from ._calls import Call, Machine, choice
from ._core import InputError
from ._results import Dataset, Result, coordinate, unused

if TYPE_CHECKING:
    from typing_extensions import Unpack

STEPS_PER_VALUE = 20


def key_datasets(columns: Columns, tensors: list[_core.Tensor], gpu: int) -> dict[str, Dataset]:
    return {
        f"key_{name}": Dataset(["group"], key.decode(returned(tensor, gpu)), is_coordinate=True)
        for (name, key), tensor in zip(columns.keys.items(), tensors)
    }


def lines(keys: dict[str, Dataset], labels: Array, figures: dict[str, Any]) -> dict[str, Any]:
    """A line for each group and column."""
    table = {}
    for dataset, key in keys.items():
        name = dataset.removeprefix("key_")
        table[name + "_" * (name in (*figures, "column"))] = np.repeat(np.asarray(key.values), len(labels))
    groups = max((key.values.shape[0] for key in keys.values()), default=1)
    return {**table, "column": np.tile(labels, groups), **figures}


def percentile(
    values: Any,
    percent: float | Sequence[float],
    *,
    axis: int | str | None = None,
    by: Any = None,
    method: str = "linear",
    nan: str = "skip",
    **machine: Unpack[Machine],
) -> Result:
    """Exact percentiles of each column, or of each of its groups.

    `axis` is a number, a dimension or "all". By default it is that of time, or else the first. `method` is
    one of NumPy's. `nan` is "skip", "propagate" or "error". `by` is as for `group`.

    The result has `percentiles` [percent, group, the other axes], `percent` and `count`.

    >>> percentile([[1, 10], [2, 20], [3, 60]], [50, 100]).percentiles
    array([[ 2., 20.],
           [ 3., 60.]])
    """
    call = Call(machine)
    columns = Columns(call, values, axis, by)
    with call.together():
        percents = np.ravel(percent)
        if (
            percents.dtype.kind not in "iuf"
            or not percents.size
            or not np.all((percents >= 0) & (percents <= 100))
        ):
            raise InputError(f"`percent` takes numbers from 0 to 100, not {percent!r}")
        rules = choice(_core.PercentileMethod, "method", method), choice(_core.Nan, "nan", nan)
    keys = columns.key_numbers()
    session = call.session([columns.values, *keys], columns.values.size * STEPS_PER_VALUE)
    found = _core.percentiles(
        session, columns.values.view(), [key.view() for key in keys], percents.tolist(), *rules
    )

    taken = "percent", "percentiles", "count"
    dims = ["group"] * bool(keys) + [columns.result_dims(taken)[each] for each in columns.others]
    groups = key_datasets(columns, found.keys, call.gpu)
    answers, count = returned(found.percentiles, call.gpu), returned(found.count, call.gpu)
    datasets = {
        "percentiles": Dataset(["percent", *dims], answers, columns.units()),
        "count": Dataset(dims, count),
        **coordinate("percent", percents.astype(np.float64)),
        **groups,
        **columns.coordinates(taken),
    }

    labels, sizes = columns.labels(), {"columns": columns.count, "rows": columns.rows}
    cells = (columns.rows - found.rows_without_key) * columns.count

    def figures() -> dict[str, Any]:
        return {
            **sizes,
            "missing": cells - int(np.asarray(count).sum()),
            **({"groups": count.shape[0]} if groups else {}),
        }

    def table() -> dict[str, Any]:
        names = (f"p{np.format_float_positional(float(each), trim='-')}" for each in percents)
        return lines(groups, labels(), {"count": count, **dict(zip(names, np.asarray(answers)))})

    return Result(datasets, figures, table, [each.values for each in groups.values()])


def sort(
    values: Any,
    *,
    axis: int | str | None = None,
    descending: bool = False,
    indices: bool = False,
    **machine: Unpack[Machine],
) -> Result:
    """Sorts each column on its own. Equal values keep their order, and missing ones come last.

    The result has `sorted`, and if asked for `indices`: the row that each value came from.

    >>> found = sort([30, 10, 20], indices=True)
    >>> found.sorted, found.indices
    (array([10, 20, 30]), array([1, 2, 0]))
    """
    call = Call(machine)
    columns = Columns(call, values, axis)
    session = call.session([columns.values], columns.values.size * 3 * STEPS_PER_VALUE)
    ordered, origins = _core.sort(session, columns.values.view(), bool(descending), bool(indices))

    taken = "sorted", "indices"
    first = columns.axes[0]
    dims = columns.result_dims(taken) if len(columns.axes) == 1 else ["axis_0"]
    datasets = {
        "sorted": Dataset(dims, returned(ordered, call.gpu, first, columns.values.missing), columns.units())
    }
    if indices:
        datasets["indices"] = Dataset(dims, returned(origins, call.gpu, first))
    arrays = [each.values for each in datasets.values()]
    labels, sizes = columns.labels(), {"columns": columns.count, "rows": columns.rows}

    def table() -> dict[str, Any]:
        found: dict[str, Any] = {}
        for prefix, array in zip(("", "index_"), map(np.asanyarray, arrays)):
            rows = array.reshape(len(array), int(np.prod(array.shape[1:])))
            names = labels() if first == 0 else np.arange(rows.shape[1])
            for place, name in enumerate(names):
                found[unused(f"{prefix}{name}", found)] = rows[:, place]
        return found

    datasets.update(columns.coordinates(taken))
    return Result(datasets, lambda: sizes, table)


def group(
    values: Any,
    by: Any,
    *,
    stats: str | Sequence[str] = ("count", "min", "max"),
    axis: int | str | None = None,
    **machine: Unpack[Machine],
) -> Result:
    """Statistics of the rows that have the same keys. Rows without a key are left out.

    `by` is a key, or a list or table of them. A key is an array, or the name of a column or a
    coordinate of `values`. `stats` are among count, min, max, argmin, argmax, sum and mean.

    The result has `keys`, and an array [group, the other axes] for each statistic.

    >>> found = group([4.0, 1.0, 2.0], by=[["b", "a", "b"]], stats=["count", "mean"])
    >>> found.keys[0].tolist(), found.mean
    (['a', 'b'], array([1., 3.]))
    """
    call = Call(machine)
    columns = Columns(call, values, axis, by)
    with call.together():
        names = stats.split(",") if isinstance(stats, str) else stats
        wanted = [choice(_core.Statistic, "stats", name) for name in names]
    keys = columns.key_numbers()
    session = call.session([columns.values, *keys], columns.values.size * STEPS_PER_VALUE)
    found_keys, found = _core.group_by(session, columns.values.view(), [key.view() for key in keys], wanted)

    taken = list(_core.Statistic.__members__)
    dims = ["group", *(columns.result_dims(taken)[each] for each in columns.others)]
    datasets = {}
    for each in wanted:
        array = returned(
            found[each], call.gpu, missing=columns.values.missing if each.name in ("min", "max") else None
        )
        datasets[each.name] = Dataset(
            dims, array, columns.units() if each.name in ("min", "max", "sum", "mean") else {}
        )
    groups = key_datasets(columns, found_keys, call.gpu)
    labels = columns.labels()
    return Result(
        {**datasets, **groups, **columns.coordinates(taken)},
        lambda: {"groups": found_keys[0].shape[0]},
        lambda: lines(groups, labels(), {name: each.values for name, each in datasets.items()}),
        [each.values for each in groups.values()],
    )
