"""Periods, weights, windows and `exceed` in the package, against the command and xarray."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import command, run_script
from numpy.testing import assert_allclose, assert_array_equal

import rankwise as rw


@pytest.fixture(params=["standard", "360_day"])
def heat(request, rng):
    time = xr.date_range("1999-01-01", periods=1900, calendar=request.param)
    coords = {"lat": ("lat", [0.0, 30, 60], {"units": "degrees_north"}), "time": time, "lon": [0, 90]}
    values = xr.DataArray(
        rng.normal(288, 5, (3, 1900, 2)).astype("f4"), coords, tuple(coords), "tas", {"units": "K"}
    )
    values.where(values < 299).to_netcdf("tas.nc")
    return values.where(values < 299)


@pytest.mark.parametrize(
    ("job", "keywords"),
    [
        ("exceed", {"percent": 90, "base": "2000:2002", "bootstrap": True, "min_run": 2}),
        ("exceed", {"percent": 5, "base": ":2001", "below": True, "by": "time.dayofyear", "time": "2000:"}),
        (
            "percentile",
            {"percent": 90, "by": "time.dayofyear", "window": 5, "time": "2000-03:2003", "where": "tas>280"},
        ),
        ("percentile", {"percent": 33.3, "axis": "lat", "weights": "coslat"}),
        ("group", {"by": "time.year", "axis": "lat", "weights": "coslat", "stats": "mean,median,sum"}),
        ("group", {"by": "time.month", "time": "2001-02-03:2002", "stats": "argmax,idxmin"}),
    ],
)
def test_answers_are_the_commands(heat, job, keywords):
    words = [
        word
        for name, value in keywords.items()
        for word in ("--" + name.replace("_", "-"), value)
        if word is not True
    ]
    stored, result = command(job, "tas.nc", *words, output="out.h5")
    found = getattr(rw, job)(heat, **keywords)
    assert found.result == result
    for name, variable in found.to_xarray().variables.items():
        assert_array_equal(variable, stored[name], err_msg=name)
        assert variable.dims == stored[name].dims


def test_weights_meet_the_values_by_their_coordinates(heat, rng):
    area = xr.DataArray(rng.random((2, 3)), {"lon": [90, 0], "lat": [60.0, 30, 0]})
    for axis in ["lat", "lon"], ["lon"]:
        found = rw.group(heat, axis=axis, weights=area, stats="mean").to_xarray()["mean"]
        assert_allclose(found, heat.astype(float).weighted(area).mean(axis))


def test_ranks_share_the_days(heat):
    script = """
import xarray
heat = xarray.load_dataarray("tas.nc")
world = globals().get("world")
own = heat.isel(time=slice(*[0, 200, 900, 1900][rank : rank + 2])) if world else heat
found = [
    rw.exceed(own, 90, base="2001:2002", time="2001:", bootstrap=True, comm=world).days,
    rw.percentile(own, 50, by="time.dayofyear", window=3, comm=world).percentiles,
    rw.percentile(own, 50, weights="coslat", comm=world).percentiles,
    *(getattr(rw.group(own, "time.year", time="2001:", weights=own.time.dt.day, stats=name, comm=world), name)
      for name in ("mean", "median", "argmin", "idxmax")),
]
answer = [str(each.tolist()) for each in found]
"""
    assert run_script(script, 3) == run_script(script, 1) * 3


def test_tables_and_series(rng):
    dates = pd.date_range("2000-01-01", "2003-12-31", name="day")
    series = pd.Series(rng.normal(size=len(dates)), dates, name="high")
    days = rw.exceed(series.to_xarray(), 90, base=(2000, 2002)).days
    assert_array_equal(rw.exceed(series, 90, base=slice("2000", "2002")).days[:, 0], days)
    assert_array_equal(rw.exceed(series.reset_index(), 90, base="2000:2002", by="day.year").days[:, 0], days)
    assert rw.group(series, stats="idxmax", time=2001).idxmax == series["2001"].idxmax()
    frame = pd.DataFrame({"v": [1, 5], "w": [3, 1]})
    assert rw.group(frame, weights="w", stats="mean").mean.tolist() == [2]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"time": "spring"}, "period"),
        ({"time": "1900"}, "no step"),
        ({"window": 5}, "dayofyear"),
        ({"weights": -np.ones(3)}, "negative"),
    ],
)
def test_what_means_nothing(heat, keywords, words):
    with pytest.raises(rw.InputError, match=words):
        rw.percentile(heat, 50, **keywords)
