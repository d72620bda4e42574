"""`--time`, `--across files`, and the coordinates of extremes."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal


def steps(first, count, calendar="noleap", units="days since 2000-01-01"):
    return first + np.arange(count, dtype=float), {"units": units, "calendar": calendar}


@pytest.mark.parametrize(
    ("period", "first", "end"),
    [
        ("2001", 360, 720),
        ("2000-02-30:2000-12-31", 59, 360),
        (":2000-1", 0, 30),
        ("2002-12-30:2050", 1079, 1080),
    ],
)
def test_ends_are_taken_whole(rw, period, first, end):
    source = rw.netcdf("in.nc", np.arange(1080.0), time=steps(0.99, 1080, "360_day"))
    assert rw.lines("group", source, "--time", period, "--stats", "min,argmax")[1] == f"v,{first},{end - 1}"


def test_periods_that_mean_nothing(rw):
    source = rw.netcdf("in.nc", np.ones(3), time=([0, 400, 1], {}))
    for period in "2001:2000", "2000-13:", "2000-04-31", "a:b", "1:2:3":
        rw.refuses(2, "group", source, "--time", period, naming=["--time"])
    rw.refuses(3, "group", source, "--time", "1950", naming=["1990-01-01", "1991-02-05"])
    rw.refuses(3, "group", source, "--time", "1990", naming=["order"])
    rw.refuses(2, "group", source, "--time", "1990", "--rows", "1:", naming=["--rows"])


def test_keys_weights_and_conditions_are_cut_with_the_values(rw, rng):
    values, keys, weights = rng.normal(size=(800, 3)), rng.integers(0, 4, 800), rng.random(800)
    source = rw.netcdf("in.nc", values, time=steps(0, 800), x=None)
    rest = "--by", rw.array(keys), "--weights", rw.array(weights), "--where", "v>0", "--stats", "mean,argmin"
    by_time, by_rows = (
        rw.everywhere("group", source, "--time", "2001", *rest),
        rw.once("group", source, "--rows", "365:730", *rest),
    )
    assert by_time.bits() == by_rows.bits()


def test_files_may_overlap_outside_the_period(rw):
    for name, first, count in ("a_scenario", 700, 760), ("b_history", 0, 730), ("c_other", 100, 50):
        rw.netcdf(f"{name}.nc", first + np.arange(count, dtype=float), time=steps(first, count))
    words = "group", "*.nc", "--by", "time.year", "--stats", "count,min"
    assert rw.lines(*words, "--time", "2000-07:2001-11", ranks=2)[1:] == ["2000,v,184,181", "2001,v,334,365"]
    assert rw.lines(*words, "--time", "2002:")[1:] == ["2002,v,365,730", "2003,v,365,1095"]
    rw.refuses(3, *words, "--time", "2001", naming=["overlap", "2001-12-02"])


def test_a_tables_period(rw):
    table = rw.text("t,v\n2019-12-31 23:59,1\n2020-01-01 00:00,2\n2020-02-29 23:59,3\n2020-03-01 00:00,4\n")
    assert rw.lines("group", table, "--time", "2020:2020-02", "--stats", "sum")[1:] == ["v,5"]
    rw.refuses(3, "group", table, "--time", "2020-01-02:2020-02-28", naming=["--time"], ranks=(1, 2))


def test_monthly_members_in_different_calendars(rw):
    rw.netcdf("a.nc", [1.0, 2], time=([15.5, 45], {"calendar": "noleap"}))
    rw.netcdf("b.nc", [3.0, 6], time=([15, 45], {"calendar": "360_day"}))
    assert rw.once("group", "?.nc", "--across", "files", "--stats", "mean")["mean"].tolist() == [2, 4]


def test_a_variable_finds_the_coordinates_of_its_group(rw):
    values = xr.DataArray(
        [1.0, 2, 4], {"time": xr.date_range("2000-01-30", periods=3), "place": "Oslo"}, "time"
    )
    values.to_dataset(name="v").to_netcdf(rw.folder / "in.nc", group="a/b")
    for source in "in.nc", "in.nc:a/b/v":
        lines = rw.lines("group", source, "--by", "time.month", "--where", "v>1", "--stats", "sum")
        assert lines[1:] == ["1,a/b/v,2", "2,a/b/v,4"]


@pytest.fixture
def members(rw, rng):
    """They start and end apart, and count their monthly means in two calendars."""
    values = rng.normal(size=(11, 24, 2, 3)).astype("f4")
    middles = xr.date_range("1999-01", periods=48, freq="MS") + np.timedelta64(14, "D")
    for number, own in enumerate(values):
        dates = middles[12 - number : 36 + number]
        noleap = 365 * (dates.year - 1999) + dates.dayofyear - 1 - (dates.is_leap_year & (dates.month > 2))
        time = (noleap if number % 2 else (dates - np.datetime64("1999")).days).to_numpy(float)
        rw.netcdf(
            f"run{number}.nc",
            np.pad(own, [(number, number), (0, 0), (0, 0)]),
            {"coordinates": "realization height"},
            {"realization": ((), np.int32(number), {}), "height": ((), 2.0, {})},
            time=(
                time,
                {"units": "days since 1999-01-01", "calendar": "noleap" if number % 2 else "standard"},
            ),
            lat=[0.0, 10],
            lon=[0.0, 5, 10],
        )
    return values


def test_an_ensembles_spread(rw, members):
    across = "run*.nc", "--across", "files"
    rw.refuses(3, "group", *across, naming=["run1.nc", "--time"], ranks=(1, 2))
    found = rw.everywhere("group", *across, "--time", "2000:2001", "--stats", "std,idxmax")
    assert_allclose(found["std"], members.astype(float).std(0, ddof=1))
    assert_array_equal(found["idxmax"], np.char.mod("run%d.nc", members.argmax(0)))
    assert "height" in found.datasets and "realization" not in found.datasets
    assert xr.load_dataset(found.path)["idxmax"].dims == ("time", "lat", "lon")


def test_what_goes_with_an_ensemble(rw, members):
    words = "group", "run*.nc", "--across", "files", "--time", "2000:2001", "--stats", "mean"
    found = rw.once(*words, "--by", "time.year", "--where", "v>0")
    assert found["file"].tolist() == [f"run{number}.nc" for number in range(11)]
    positive = np.ma.masked_less_equal(members.astype(float), 0).reshape(11, 2, 12, 2, 3)
    assert_allclose(found["mean"], positive.mean(2).swapaxes(0, 1).filled(np.nan))
    assert_allclose(
        rw.once(*words, "--weights", "realization")["mean"],
        np.average(members.astype(float), 0, np.arange(11)),
    )


def test_the_date_of_each_cells_extreme(rw):
    values = np.array([[1, np.nan], [9, np.nan], [9, np.nan], [0, np.nan]])
    source = rw.netcdf("in.nc", values, time=steps(57.5, 4, "360_day"), x=np.int64([10, 20]))
    assert rw.lines("group", source, "--stats", "idxmax,argmin,idxmin", ranks=2)[1:] == [
        "0,2000-02-29 12:00:00,3,2000-03-01 12:00:00",
        "1,,-1,",
    ]
    assert_array_equal(
        rw.everywhere("group", source, "--rows", "2:", "--stats", "idxmax")["idxmax"], [59.5, np.nan]
    )
    assert rw.lines("group", source, "--axis", "x", "--stats", "idxmax")[1] == "0,10"
    rw.refuses(3, "group", rw.array(values), "--stats", "idxmax", naming=["argmax"])
