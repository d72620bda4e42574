"""--by NAME.PART against cftime, and the forms of timestamps in text."""

import cftime
import numpy as np
import pytest
import xarray
from numpy.testing import assert_allclose

PARTS = {
    "year": lambda time: time.year,
    "month": lambda time: time.month,
    "day": lambda time: time.day,
    "hour": lambda time: time.hour,
    "dayofyear": lambda time: time.dayofyr,
    "date": lambda time: time.strftime("%Y-%m-%d"),
    "season": lambda time: ["DJF", "MAM", "JJA", "SON"][time.month % 12 // 3],
    "season_year": lambda time: time.year + (time.month == 12),
    "dayofweek": lambda time: time.dayofwk,
}


@pytest.mark.parametrize("calendar", ["standard", "julian", "noleap", "all_leap", "360_day"])
def test_every_part_in_every_calendar(rw, calendar):
    hours, units = np.arange(300) * 16_001.5, "hours since 1583-01-01 06:00"
    source = rw.netcdf("in.nc", np.ones(300), time=(hours, {"units": units, "calendar": calendar}))
    parts = list(PARTS)
    if calendar not in ("standard", "julian"):
        rw.refuses(3, "group", source, "--by", f"time.{parts.pop()}", naming=["days of the week"])
    found = rw.everywhere("group", source, "--by", ",".join(f"time.{part}" for part in parts))
    expected = [
        tuple(PARTS[part](time) for part in parts) for time in cftime.num2date(hours, units, calendar)
    ]
    assert list(zip(*(found[f"key_time_{part}"].tolist() for part in parts))) == expected


def test_a_lone_part_is_the_axis_of_groups(rw, rng):
    source = rw.netcdf("in.nc", rng.normal(size=(2, 800, 3)), lat=[0, 1], time=np.arange(800), lon=[5, 6, 7])
    with xarray.open_dataset(rw.folder / "in.nc") as given:
        for part, axes in ("season", ()), ("year", ("lat", "lon")):
            further = ("--axis", ",".join(axes)) if axes else ()
            found = xarray.load_dataset(
                rw.everywhere("group", source, "--by", f"time.{part}", "--stats", "mean", *further).path
            )["mean"]
            expected = given.v.groupby(f"time.{part}").mean(["time", *axes]).transpose(*found.dims)
            assert found[part].values.tolist() == expected[part].values.tolist()
            assert_allclose(found, expected)
    rw.refuses(3, "group", source, "--by", "lat.year", naming=["days since"])


def days_and_hours(rw, cells, *options):
    table = rw.text("t;v\n" + "".join(f"{cell};1\n" for cell in cells))
    return [
        line.rsplit(",", 2)[0]
        for line in rw.lines("group", table, "--by", "t.date,t.hour", "--stats", "count", *options)[1:]
    ]


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["1969-03-04", "", "NaT", "2020-03-13T23:59:60.123456789012"], ()),
        (["1969-03-04 00:10+0530", "2020-03-13 23:30:00 UTC"], ()),
        (["1969-03-03T24:00:00", "2020-03-13T23:00:00,5Z"], ()),
        (["4.3.1969 0:10", "13.03.2020 23:30"], ()),
        (["3/4/1969 12:10:00 AM", "3/13/2020 11:30 pm"], ()),
        (["04 Mar 1969 00:00:01", "13 mar 2020 23:00:00.25"], ("--date-format", "%d %b %Y %T")),
        (["-26179200", "1584142200"], ("--date-format", "%s")),
        (["1969030400", "2020031323"], ("--date-format", "%Y%m%d%H")),
    ],
)
def test_forms_of_timestamps(rw, cells, options):
    assert days_and_hours(rw, cells, *options) == ["1969-03-04,0", "2020-03-13,23"]


@pytest.mark.parametrize(
    ("cells", "word"),
    [
        (["1/2/2020", "3/4/2020"], "day or the month first"),
        (["13/1/2020", "1/13/2020"], "line 3"),
        (["2021-02-28", "2021-02-29"], "line 3"),
        (["2021-02-28 25:00"], "--date-format"),
        (["20210228"], "--date-format"),
    ],
)
def test_timestamps_in_doubt(rw, cells, word):
    table = rw.text("t,v\n" + "".join(f"{cell},1\n" for cell in cells))
    rw.refuses(3, "group", table, "--by", "t.month", naming=[word])
