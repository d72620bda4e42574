"""Times of NumPy, pandas and cftime as the library takes them, and the parts of their dates."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arrays import MISSING_INTEGER, Array, Numbers, is_a, of_array, on_host
from ._core import InputError

DAY = np.timedelta64(1, "D")
ISO_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?)?)?)?")


def local_times(given: Any) -> Array | None:
    """As datetime64, on the clock of their zone. None unless they are times in the Gregorian calendar."""
    if is_a(given, "pandas", "Series") and given.dtype.kind == "M":
        if str(given.dtype).startswith(("date32", "date64")):
            given = given.astype("datetime64[s]")
        given = given.dt.tz_localize(None)
        return np.asarray(given.astype(f"datetime64[{given.dt.unit}]"))
    values = on_host(given) if getattr(getattr(given, "dtype", None), "kind", "") == "M" else None
    return (
        values.astype("M8[D]")
        if values is not None and np.datetime_data(values.dtype)[0] in "YMW"
        else values
    )


def model_times(given: Any) -> Array | None:
    """None unless they are cftime's."""
    values = np.asarray(given) if getattr(given, "dtype", None) == np.dtype(object) else np.empty(0)
    return values if values.size and is_a(values.flat[0], "cftime", "datetime") else None


def model_part(time: Any, part: str) -> int:
    if part == "dayofweek" and time.calendar in ("noleap", "all_leap", "360_day"):
        raise InputError(f"the calendar {time.calendar} has no days of the week")
    others = {
        "dayofyear": time.dayofyr,
        "dayofweek": time.dayofwk,
        "date": 10000 * time.year + 100 * time.month + time.day,
        "season": _core.seasons.index(("DJF", "MAM", "JJA", "SON")[time.month % 12 // 3]),
        "season_year": time.year + (time.month == 12),
    }
    return int(others[part] if part in others else getattr(time, part))


@dataclass
class CalendarKey:
    """NAME.PART."""

    part: str
    numbers: Numbers
    ticks_per_day: int | None  # None if the numbers are the parts already
    calendar: str = "proleptic_gregorian"

    @classmethod
    def of(cls, given: Any, name: str, part: str, keeps_times: bool = False) -> CalendarKey:
        if (times := local_times(given)) is not None:
            ticks = int(DAY // np.timedelta64(*np.datetime_data(times.dtype)[::-1]))  # type: ignore[call-overload]
            return cls(part, of_array(times.view(np.int64), MISSING_INTEGER), ticks)
        if (times := model_times(given)) is not None and keeps_times:
            seconds = sys.modules["cftime"].date2num(times, "seconds since 1970-01-01")
            return cls(
                part,
                of_array(np.floor(seconds).astype(np.int64), MISSING_INTEGER),
                86400,
                times.flat[0].calendar,
            )
        if times is not None:
            parts = np.array([model_part(each, part) for each in times.flat], np.int64)
            return cls(part, of_array(parts.reshape(times.shape), MISSING_INTEGER), None)
        if np.size(given) == 0:
            return cls(part, of_array(np.empty(np.shape(given), np.int64), MISSING_INTEGER), None)
        raise InputError(f"{name!r} holds no times, and so has no {part}; convert it with pandas.to_datetime")

    def decode(self, parts: Any) -> Any:
        if self.part == "season":
            return np.array(_core.seasons, object)[np.asarray(parts)]
        if self.part != "date":
            return parts
        dates = np.asarray(parts).tolist()
        return np.array(
            [f"{each // 10000:04}-{each // 100 % 100:02}-{each % 100:02}" for each in dates], object
        )


def split_part(name: object) -> tuple[str, str] | None:
    column, _, part = name.rpartition(".") if isinstance(name, str) else ("", "", "")
    return (column, part) if column and part in _core.CalendarPart.__members__ else None


def against_period(given: Any, period: str) -> tuple[Numbers, int, int] | None:
    """The times as integers, and the first and last of those in the period. None unless they are times."""
    times, model = local_times(given), model_times(given)
    if times is None and model is None:
        return None
    if not ISO_PERIOD.fullmatch(period):
        raise InputError(f"`where` compares times with {period!r}, which is no date such as 2020-03-04")
    digits = re.sub(r"\D", "", period)
    if times is None:
        assert model is not None
        stamps = np.array([int(each.strftime("%Y%m%d%H%M%S")) for each in model.flat]).reshape(model.shape)
        return (
            of_array(stamps),
            int(digits.ljust(14, "0")),
            int(digits.ljust(14, "0" if len(digits) > 8 else "9")),
        )
    try:
        start = np.datetime64(period, "s") if len(digits) > 8 else np.datetime64(period)
    except ValueError:
        raise InputError(f"`where` has the date {period!r}, which does not exist") from None
    first, end = np.array([start, start + 1], "M8[s]").view(np.int64).tolist()
    return of_array(times.astype("M8[s]").view(np.int64), MISSING_INTEGER), first, end - 1


Date = tuple[int, ...]  # the year, month and day, or nothing


def parse_period(keyword: str, given: Any) -> tuple[Date, Date]:
    """Of "A:B", "A", or a pair or a slice of those."""
    ends = [given.start, given.stop] if isinstance(given, slice) else given
    ends = (
        ends
        if isinstance(ends, list | tuple)
        else (str(given).split(":") * 2)[: max(2, str(given).count(":") + 1)]
    )
    texts = ["" if each is None else str(each) for each in ends]
    if len(texts) == 2 and all(re.fullmatch(r"(\d{1,6}(-\d\d?){0,2})?", each) for each in texts):
        first, last = (
            (*map(int, text.split("-")), *rest[text.count("-") :]) if text else ()
            for text, rest in zip(texts, [(1, 1), (12, 31)])
        )
        are_dates = all(1 <= date[1] <= 12 and 1 <= date[2] <= 31 for date in (first, last) if date)
        if are_dates and (not last or first <= last):
            return first, last
    raise InputError(f"`{keyword}` takes a period such as '1981:2010' or '2003-06-01:', not {given!r}")


def against_dates(times: Any, first: Date, last: Date) -> tuple[Array, Array]:
    """Which of an index of times lie before `first`, and which from there to `last`."""
    stamps: Any = sum(
        np.asarray(part.astype(np.float64)) * worth
        for part, worth in ((times.year, 10000), (times.month, 100), (times.day, 1))
    )
    low, high = (
        np.dot(date, [10000, 100, 1]) if date else end for date, end in ((first, -np.inf), (last, np.inf))
    )
    return stamps < low, (stamps >= low) & (stamps <= high)
