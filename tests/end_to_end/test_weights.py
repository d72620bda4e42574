"""Weighted sums and percentiles, against exact fractions."""

import math
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

PERCENTS = ["0", "1e-7", "0.1", "33.3", "50", "99.99", "100"]


def percentiles(values, weights):
    pairs = sorted((v, Fraction(w)) for v, w in zip(values.tolist(), weights.tolist()) if v == v and w > 0)
    sums = list(accumulate(weight for _, weight in pairs))
    return [
        next(
            (value for (value, _), part in zip(pairs, sums) if 100 * part >= Fraction(percent) * sums[-1]),
            np.nan,
        )
        for percent in PERCENTS
    ]


@pytest.mark.parametrize(
    ("dtype", "shape", "groups", "memory"),
    [
        ("f4", (9000, 1), 1, "60K"),
        ("f8", (700, 5), 4, "60K"),
        ("i2", (12, 300), 2, "40K"),
        ("u1", (3000, 2), 900, "200K"),
    ],
)
def test_percentiles(rw, rng, dtype, shape, groups, memory):
    values = rng.normal(100, 30, shape).round(1).clip(0).astype(dtype)
    if values.dtype.kind == "f":
        values[rng.random(shape) < 0.1] = np.nan
    weights = rng.choice(
        [0, np.nan, 0.1, 1, 3, 1e-9, 2.0**40 / 3], shape[0], p=[0.2, 0.1, 0.3, 0.2, 0.1, 0.099, 0.001]
    )
    keys = rng.integers(0, groups, shape[0])
    by = ("--by", rw.array(keys)) if groups > 1 else ()
    words = "percentile", rw.array(values), *by, "--weights", rw.array(weights), "-p", ",".join(PERCENTS)
    found = rw.everywhere(*words, also=("--memory", memory))
    expected = [
        [percentiles(column, weights[keys == key]) for column in values[keys == key].T]
        for key in np.unique(keys)
    ]
    assert_array_equal(found["percentiles"].ravel(), np.moveaxis(expected, 2, 0).ravel())
    assert found["count"].sum() == (values == values).sum()


def test_a_percent_is_the_decimal_that_was_written(rw):
    """In float64, 0.07 is over 7/100, and a thousand weights of 0.1 are not a hundred."""
    values = rw.array(np.arange(1.0, 1001))
    found = rw.once("percentile", values, "--weights", rw.array(np.full(1000, 0.1)), "-p", "7,0.1,29,57.3")
    assert found["percentiles"].tolist() == [70, 1, 290, 573]


@pytest.mark.parametrize("memory", ["1G", "150K"])
def test_sums_beside_other_statistics(rw, rng, memory):
    values = rng.integers(-999, 999, (40, 30, 20)).astype("i4")
    weights, keys = rng.lognormal(0, 9, (40, 20)), rng.integers(0, 5, 40)
    others = {"w": (("time", "lon"), weights, {}), "k": (("time",), keys, {})}
    source = rw.netcdf(
        "in.nc", values, {"_FillValue": np.int32(5)}, others, time=np.arange(40), lat=None, lon=None
    )
    words = "group", source, "--by", "k", "--weights", "w", "--stats", "max,mean,distinct,count,median,sum"
    found = rw.everywhere(*words, also=("--memory", memory))
    for key, lat, lon in np.ndindex(5, 30, 20):
        rows = (keys == key) & (values[:, lat, lon] != 5)
        own, weight = values[rows, lat, lon], weights[rows, lon]
        total = math.fsum(own * weight)
        expected = [
            own.max(),
            total / math.fsum(weight),
            len(set(own)),
            len(own),
            percentiles(own, weight)[4],
            total,
        ]
        assert [found[name][key, lat, lon] for name in words[-1].split(",")] == expected


def test_a_column_of_a_table(rw):
    table = rw.text("k,v,w,u\na,1,3,2\na,5,1,\nb,inf,0,1\nb,2,,1\nb,4,2,1\nc,7,0,7\n")
    assert rw.lines("group", table, "--by", "k", "--weights", "w", "--stats", "count,sum,mean", ranks=2)[
        1:
    ] == [
        "a,v,2,8,2",
        "a,u,1,6,2",
        "b,v,3,8,4",
        "b,u,3,2,1",
        "c,v,1,0,",
        "c,u,1,0,",
    ]
    assert rw.lines("group", f"{table}:v", "--weights", "w", "--where", "k==a", "--stats", "mean,median")[
        1:
    ] == ["v,2,1"]
    rw.refuses(3, "group", f"{table}:v", "--weights", "k", "--stats", "mean", naming=["text"])
    rw.refuses(
        3, "group", f"{table}:w", "--weights", "v", "--stats", "mean", naming=["infinite"], ranks=(1, 2)
    )
    rw.refuses(2, "group", f"{table}:v", "--weights", "w", "--stats", "std", naming=["--weights"])
    rw.refuses(
        2,
        "percentile",
        f"{table}:v",
        "--weights",
        "w",
        "-p",
        5,
        "--method",
        "linear",
        naming=["inverted_cdf"],
    )


def test_a_yearly_mean_by_area(rw, rng):
    values, lat = rng.normal(size=(730, 5, 4)), np.float32([-90, -45, 0, 45, 90])
    source = rw.netcdf("in.nc", values, time=np.arange(730), lat=lat, lon=np.arange(4))
    words = "group", source, "--by", "time.year", "--axis", "lat,lon", "--stats", "mean"
    found = rw.everywhere(*words, "--weights", "coslat")
    expected = np.average(values.reshape(2, 365, 5, 4).mean((1, 3)), 1, np.cos(np.deg2rad(lat.astype(float))))
    assert_allclose(found["mean"], expected, rtol=1e-11)
    assert "--weights" in rw.once(*words).stderr and "--weights" not in found.stderr


def test_the_latitudes_of_a_curved_grid(rw, rng):
    values, lat = rng.normal(size=(3, 4, 5)), rng.uniform(-80, 80, (5, 4))
    others = {"nav_lat": (("x", "y"), lat, {"units": "degrees_north"})}
    source = rw.netcdf("in.nc", values, {"coordinates": "nav_lat"}, others, time=np.arange(3), y=None, x=None)
    found = rw.once("group", source, "--axis", "y,x", "--weights", "coslat", "--stats", "sum")
    assert_allclose(found["sum"], (values * np.cos(np.deg2rad(lat.T))).sum((1, 2)))


def test_every_converted_variable_keeps_its_latitudes(rw):
    others = {
        "w": (("n",), [1.0, 4], {"coordinates": "lat"}),
        "lat": (("n",), [0.0, 60], {"units": "degrees_north"}),
    }
    rw.netcdf("in.nc", [0.0, 3], {"coordinates": "lat"}, others)
    converted = rw.once("convert", "in.nc").path
    for name, mean in ("v", 1), ("w", 2):
        assert rw.once("group", f"{converted}:{name}", "--weights", "coslat", "--stats", "mean")[
            "mean"
        ] == pytest.approx(mean)
