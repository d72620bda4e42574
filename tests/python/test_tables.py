"""Conditions, calendar keys, further statistics and files, against the command, pandas and xarray."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import run_script
from numpy.testing import assert_allclose, assert_array_equal
from test_results import agrees

import rankwise as rw


@pytest.fixture
def rides(rng):
    times = np.datetime64("2019-12-20", "s") + rng.integers(0, 90 * 86400, 900)
    frame = pd.DataFrame(
        {"pickup": times, "zone": rng.choice(["a", "b b", "é"], 900), "fare": rng.normal(9, 9, 900)}
    )
    frame.to_csv("rides.csv", index=False)
    return frame


@pytest.mark.parametrize("by", ["pickup.hour,zone", "pickup.season", "pickup.date"])
def test_groups_are_the_commands(rides, by):
    stats, where = "std,count,median,p99.5,distinct", ["fare>0", "zone!=b b", "pickup<=2020-02"]
    found = rw.group(rides, by.split(","), stats=stats, where=where, min_count=3, ddof=0)
    words = [word for each in where for word in ("--where", each)]
    agrees(found, "group", "rides.csv", "--by", by, "--stats", stats, *words, "--min-count", 3, "--ddof", 0)


def test_without_keys_and_with_booleans(rides):
    kept = rides[rides.zone == "a"]
    assert rw.percentile(rides.fare, 50, where=rides.zone == "a").percentiles == kept.fare.median()
    assert rw.group(rides.fare, stats="var", where="fare>1").var == pytest.approx(
        rides.fare[rides.fare > 1].var()
    )
    assert rw.group(rides, stats="distinct", where="zone==a").distinct.tolist() == [len(kept)] * 2
    assert rw.group(rides.zone, rides.fare > 99, stats="distinct").distinct.tolist() == [3]
    found = rw.group(
        np.int8([[1, -2], [3, -4]]), stats=["min", "sum"], where=np.array([[True, False]] * 2), min_count=1
    )
    assert (found.min.tolist(), found.sum.tolist()) == ([1, None], [4, None])


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata"),
        lambda t: t.astype("timestamp[ms][pyarrow]"),
    ],
)
def test_times_of_pandas(rides, convert):
    rides["pickup"] = convert(rides.pickup).where(rides.fare > 0)
    assert (
        rw.group(rides[["pickup", "fare"]], "pickup.hour").count[:, 0].tolist()
        == rides.groupby(rides.pickup.dt.hour).size().tolist()
    )


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_times_of_xarray(rng, calendar):
    time = xr.date_range("1999-01-01", periods=800, calendar=calendar)
    heat = xr.DataArray(rng.normal(size=(3, 800)), {"lat": [0, 10, 20], "time": time}, name="tas")
    found = rw.group(
        heat, "time.year", stats="mean", axis="lat", where=["lat>5", "tas<1", "time>1999-06"]
    ).to_xarray()["mean"]
    expected = (
        heat.where((heat.lat > 5) & (heat < 1))
        .sel(time=slice("1999-07", None))
        .groupby("time.year")
        .mean(...)
    )
    assert_array_equal(found.year, expected.year)
    assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("fare", "NAME OP VALUE"),
        ("tip>1", "tip"),
        ("fare>x", "numbers"),
        ("pickup>1/2/2020", "no date"),
        ("zone>2020-01-01", "converted"),
    ],
)
def test_conditions_that_mean_nothing(rides, where, words):
    with pytest.raises(rw.InputError, match=words):
        rw.group(rides, "zone", where=where)


def test_files_of_parquet(rides):
    rides.to_parquet("rides", partition_cols=["zone"])
    words = "--by", "zone,pickup.month", "--where", "fare>0", "--stats", "sum"
    found = rw.group("rides:fare", ["zone", "pickup.month"], stats="sum", where="fare>0")
    agrees(found, "group", "rides.csv:fare", *words)
    call = "rw.group('rides:fare', ['zone', 'pickup.month'], stats='sum', where='fare>0', comm=world)"
    script = f"answer = {call}.sum.tolist()"
    assert run_script(script, 4) == [found.sum.tolist()] * 4
    assert rw.train_tree("rides:fare", label="zone", max_depth=1).classes.tolist() == ["a", "b b", "é"]


def test_a_path_gives_the_values_that_it_selects(rides):
    rides["tip"], rides["zip"], rides["day"] = (
        rides.fare / 9,
        rides.zone.map({"a": "00501", "b b": "10001", "é": "7"}),
        rides.pickup.dt.strftime("%Y-%m-01"),
    )
    rides.to_parquet("rides", partition_cols=["zip", "day"])
    for selection, columns in (":fare", ["fare"]), ("", ["fare", "tip"]):
        found = rw.group(
            "rides" + selection, ["zip", "day.month"], where="tip>0", time="2020-01", stats="count"
        ).to_pandas()
        kept = rides[(rides.tip > 0) & (rides.pickup.dt.month == 1)]
        assert found.column.unique().tolist() == columns
        assert dict(zip(found.zip, found["count"])) == kept.zip.value_counts().to_dict()


def test_an_index_of_times_is_a_key(rides):
    fares = rides.set_index("pickup").fare
    assert (
        rw.group(fares, "pickup.month").count.ravel().tolist()
        == fares.groupby(fares.index.month).size().tolist()
    )
