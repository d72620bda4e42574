"""Percentiles and sorting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import returned
from ._axes import Axis, Columns
from ._calls import Call, Machine, choice, whole_number
from ._core import InputError
from ._groups import STEPS_PER_VALUE, FoundKeys
from ._results import Dataset, Result, coordinate, unused

if TYPE_CHECKING:
    from typing_extensions import Unpack


def percentile(
    values: Any,
    percent: float | Sequence[float],
    *,
    axis: Axis = None,
    by: Any = None,
    where: Any = None,
    time: Any = None,
    weights: Any = None,
    window: int | None = None,
    method: str | None = None,
    nan: str = "skip",
    **machine: Unpack[Machine],
) -> Result:
    """Exact percentiles of each column, or of each of its groups.

    `axis` is a number, a dimension, a list of them or "all". By default it is that of time, or else the
    first. `method` is one of NumPy's: "linear", or with weights "inverted_cdf". `nan` is "skip", "propagate"
    or "error". `by`, `where`, `time` and `weights` are as for `group`. With `by="time.dayofyear"`, a `window`
    of so many days is pooled around each.

    The result has `percentiles` [percent, group, the other axes], `percent` and `count`.

    >>> percentile([[1, 10], [2, 20], [3, 60]], [50, 100]).percentiles
    array([[ 2., 20.],
           [ 3., 60.]])
    """
    call = Call(machine)
    columns = Columns(
        call, values, axis, by, where, weights=weights, time=time, needs_times=window is not None
    )
    with call.together():
        if window is not None and (columns.group_dims() != ["dayofyear"] or weights is not None):
            raise InputError("`window` needs by='time.dayofyear' as the only key, and no `weights`")
        days = whole_number("window", 1 if window is None else window)
        method = method or ("linear" if weights is None else "inverted_cdf")
        percents = np.ravel(percent)
        if (
            percents.dtype.kind not in "iuf"
            or not percents.size
            or not np.all((percents >= 0) & (percents <= 100))
        ):
            raise InputError(f"`percent` takes numbers from 0 to 100, not {percent!r}")
        rules = choice(_core.PercentileMethod, "method", method), choice(_core.Nan, "nan", nan)
    keys = columns.key_numbers()
    session = call.session(
        [columns.values, *keys, *columns.weights], columns.values.size * days * STEPS_PER_VALUE
    )
    view, (tests, calendar) = columns.values.view(), columns.selection()
    if window is None:
        views = [key.view() for key in keys], [each.view() for each in columns.weights]
        found = _core.percentiles(
            session, view, views[0], percents.tolist(), *rules, tests, calendar, views[1]
        )
    else:
        found = _core.percentiles_by_day(
            session, view, columns.row_times(call), days, percents.tolist(), *rules, tests
        )

    taken = "percent", "percentiles", "count"
    dims = columns.group_dims() + [columns.result_dims(taken)[each] for each in columns.others]
    groups = FoundKeys(columns, found.keys, call.gpu)
    answers, count = returned(found.percentiles, call.gpu), returned(found.count, call.gpu)
    datasets = {
        "percentiles": Dataset(["percent", *dims], answers, columns.units()),
        "count": Dataset(dims, count),
        **coordinate("percent", percents.astype(np.float64)),
        **groups.datasets,
        **columns.coordinates(taken),
    }

    labels, sizes = columns.labels(), {"columns": columns.count, "rows": columns.rows}
    cells = (columns.rows - found.rows_without_key + found.repeated_rows) * columns.count

    def figures() -> dict[str, Any]:
        return {
            **sizes,
            "missing": cells - int(np.asarray(count).sum()),
            **({"groups": count.shape[0]} if groups.named else {}),
        }

    def table() -> dict[str, Any]:
        names = (f"p{np.format_float_positional(float(each), trim='-')}" for each in percents)
        return groups.lines(labels(), {"count": count, **dict(zip(names, np.asarray(answers)))})

    return Result(datasets, figures, table, list(groups.named.values()))


def sort(
    values: Any,
    *,
    axis: Axis = None,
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
