"""Variance, percentiles and different values of groups, --min-count, and groups without keys."""

import math
from fractions import Fraction

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def exact_variance(values, ddof):
    values = [Fraction(each) for each in values.tolist()]
    mean = sum(values) / len(values)
    return sum((each - mean) ** 2 for each in values) / (len(values) - ddof)


@pytest.mark.parametrize(
    ("dtype", "offset", "noise"),
    [
        ("f8", 1e9, 1e-3),
        ("f8", 0, 1e-160),
        ("f8", 1e300, 1e290),
        ("f4", 288, 0.01),
        ("f2", 0, 3),
        ("i8", -(2**62), 9),
        ("u1", 100, 9),
    ],
)
def test_variance_is_within_an_ulp(rw, rng, dtype, offset, noise):
    values = (np.array(offset, dtype) + (np.abs(rng.normal(size=(900, 2))) * noise).astype(dtype)).astype(
        dtype
    )
    keys = rng.integers(0, 4, 900)
    found = rw.everywhere(
        "group", rw.array(values), "--by", rw.array(keys), "--stats", "std,var", "--ddof", 2
    )
    for key, column in np.ndindex(4, 2):
        exact, var, std = (
            exact_variance(values[keys == key, column], 2),
            found["var"][key, column],
            found["std"][key, column],
        )
        assert var == math.inf if exact > 2**1024 else abs(Fraction(var) - exact) <= math.ulp(var)
        assert Fraction(std - math.ulp(std)) ** 2 <= exact <= Fraction(std + math.ulp(std)) ** 2


def test_variance_of_many_groups_that_pass_the_memory(rw, rng):
    values, keys = rng.normal(size=30_000) * 10.0 ** rng.integers(-9, 9, 30_000), np.arange(30_000) // 3 * 977
    order = rng.permutation(30_000)
    found = rw.everywhere(
        "group",
        rw.array(values[order]),
        "--by",
        rw.array(keys[order]),
        "--stats",
        "var",
        also=["--memory", "400K"],
    )
    assert_allclose(found["var"], values.reshape(-1, 3).var(axis=1, ddof=1), rtol=1e-9)


def test_what_is_missing_with_too_few_values(rw):
    table = rw.text("k,v\na,\nb,inf\nb,1\nc,-0.0\nc,0\nc,3\nd,5\n")
    assert rw.lines("group", table, "--by", "k", "--stats", "count,p25,distinct,var,argmin", ranks=2)[1:] == [
        "a,v,0,,0,,-1",
        "b,v,2,inf,2,,2",
        "c,v,3,-0,2,3,3",
        "d,v,1,5,1,,6",
    ]
    assert rw.lines("group", table, "--by", "k", "--stats", "median,distinct,argmin,mean", "--min-count", 3)[
        3:
    ] == ["c,v,0,2,3,1", "d,v,,1,-1,"]
    found = rw.everywhere(
        "group",
        rw.array(np.int8([-128, 5, 127])),
        "--by",
        rw.array([0, 1, 0]),
        "--stats",
        "min,sum",
        "--min-count",
        2,
    )
    with h5py.File(found.path) as file:
        for name, first in ("min", -128), ("sum", -1):
            assert file[name][()].tolist() == [first, file[name].attrs["_FillValue"]]


def test_different_values_of_numbers_and_text(rw, rng):
    values, keys = rng.integers(0, 300, (5000, 3)).astype("f4"), rng.integers(0, 9, 5000)
    found = rw.everywhere(
        "group", rw.array(values), "--by", rw.array(keys), "--stats", "distinct", also=["--memory", "200K"]
    )
    assert found["distinct"].tolist() == [
        [len(set(column)) for column in values[keys == key].T] for key in range(9)
    ]
    table = rw.text("code,name,size\n007,a,1\n7,a,1.0\n07,,2\n")
    assert rw.lines("group", f"{table}:code,name,size", "--stats", "count,distinct")[1:] == [
        "code,3,3",
        "name,2,1",
        "size,3,2",
    ]
    rw.refuses(3, "group", f"{table}:name", "--stats", "distinct,max", naming=["'a'"])


@pytest.mark.parametrize(("axes", "numbers"), [("time", (0,)), ("lon,time", (0, 2)), ("all", (0, 1, 2))])
def test_axes_without_keys(rw, rng, axes, numbers):
    values = rng.normal(size=(40, 3, 5))
    source = rw.netcdf("in.nc", values, {"units": "K"}, time=np.arange(40), lat=[0, 1, 2], lon=np.arange(5))
    found = rw.everywhere("group", source, "--axis", axes, "--stats", "max,median,var")
    assert_array_equal(found["max"], values.max(numbers), strict=True)
    assert_allclose(
        [found["median"], found["var"]], [np.median(values, numbers), values.var(numbers, ddof=1)]
    )
    assert_array_equal(
        rw.once("percentile", source, "--axis", axes, "-p", 50)["percentiles"][0], found["median"]
    )
    with h5py.File(found.path) as file:
        assert [np.ravel(file[name].attrs["units"]).astype(str)[0] for name in ("median", "var")] == [
            "K",
            "(K)^2",
        ]


def test_wrong_lists(rw):
    values = rw.array(np.eye(3))
    for words in ("--stats", "p101"), ("--stats", "p"), ("--ddof", -1), ("--axis", "0,-2"):
        rw.refuses(2, "group", values, *words, naming=[words[0]])
    rw.refuses(2, "group", values, "-o", "several.npy", naming=["--stats"])
