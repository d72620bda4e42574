"""Days past the percentile of their day of the year."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import returned
from ._axes import Columns
from ._calls import Call, Machine, choice, whole_number
from ._core import InputError
from ._groups import STEPS_PER_VALUE, FoundKeys
from ._results import Dataset, Result, coordinate, unused
from ._times import parse_period

if TYPE_CHECKING:
    from typing_extensions import Unpack


def exceed(
    values: Any,
    percent: float,
    *,
    base: Any,
    window: int = 5,
    method: str = "median_unbiased",
    below: bool = False,
    min_run: int = 1,
    bootstrap: bool = False,
    by: Any = None,
    where: Any = None,
    time: Any = None,
    **machine: Unpack[Machine],
) -> Result:
    """Counts the days above, or `below`, the percentile of their day of the year in the period `base`.

    `values` are daily: a DataArray, or a table or Series with times. `base` and `time` are periods such as
    "1981:2010". The percentile pools a `window` of days. Only days in runs of `min_run` count. A `bootstrap`
    judges each year of the base without its own values. `by` lists parts of the times, by default the year.

    The result has `days` and `count` [group, the other axes], and `threshold` [dayofyear, the other axes].

    >>> import pandas
    >>> dates = pandas.date_range("2001", "2003-12-31")
    >>> exceed(pandas.Series(dates.year + dates.day % 2, dates), 50, base="2001:2002").days.ravel()
    array([  0., 186., 365.])
    """
    call = Call(machine)
    columns = Columns(call, values, None, by, where, time=time, needs_times=True)
    with call.together():
        if not isinstance(percent, int | float | np.integer | np.floating):
            raise InputError(f"`percent` is one number from 0 to 100, not {percent!r}")
        dates, limits = parse_period("base", base), parse_period("time", ":" if time is None else time)
        first, last = dates[0] or limits[0], dates[1] or limits[1]
        if first < limits[0] or (limits[1] and last > limits[1]):
            raise InputError("`base` must lie within `time`, which chooses all the steps that are used")
        days_pooled, rule = whole_number("window", window), choice(_core.PercentileMethod, "method", method)
        run = whole_number("min_run", min_run)
    parts = [_core.CalendarPart[key.calendar.part] for key in columns.keys.values() if key.calendar]
    session = call.session([columns.values], columns.values.size * days_pooled * STEPS_PER_VALUE)
    keys, *found = _core.exceed(
        session,
        columns.values.view(),
        columns.row_times(call),
        float(percent),
        first,
        last,
        days_pooled,
        rule,
        bool(below),
        run,
        bool(bootstrap),
        parts,
        columns.selection()[0],
    )
    days, count, threshold = (returned(each, call.gpu) for each in found)

    day = unused("dayofyear", columns.group_dims())
    taken = "days", "count", "threshold", day
    others = [columns.result_dims(taken)[each] for each in columns.others]
    groups, labels = FoundKeys(columns, keys, call.gpu), columns.labels()
    datasets = {
        "days": Dataset(columns.group_dims() + others, days),
        "count": Dataset(columns.group_dims() + others, count),
        "threshold": Dataset([day, *others], threshold, columns.units()),
        **coordinate(day, np.arange(1, threshold.shape[0] + 1)),
        **groups.datasets,
        **columns.coordinates(taken),
    }
    sizes = {"columns": columns.count, "rows": columns.rows, "groups": groups.count}
    return Result(
        datasets,
        lambda: sizes,
        lambda: groups.lines(labels(), {"days": days, "count": count}),
        list(groups.named.values()),
    )
