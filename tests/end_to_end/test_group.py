"""group and percentile --by against plain Python, from the command line."""

import math
from fractions import Fraction

import h5py
import numpy as np
import pytest

ALL = ("--stats", "count,min,max,argmin,argmax,sum,mean")


def members(keys):
    names, counts = np.unique(keys, return_counts=True)
    return names, np.split(np.argsort(keys.ravel(), kind="stable"), np.cumsum(counts)[:-1])


def check(outcome, keys, values):
    """`values` is [row, other axes], without empty cells."""
    names, groups = members(keys)
    np.testing.assert_array_equal(outcome["key_x"], names)
    assert (outcome["key_x"].dtype, outcome["min"].dtype) == (keys.dtype, values.dtype)
    is_valid = ~np.isnan(values)
    add = (lambda column: sum(map(int, column))) if values.dtype.kind in "iu" else math.fsum
    expected = {
        "count": [is_valid[rows].sum(0) for rows in groups],
        "min": [np.nanmin(values[rows], 0) for rows in groups],
        "max": [np.nanmax(values[rows], 0) for rows in groups],
        "argmin": [rows[np.nanargmin(values[rows], 0)] for rows in groups],
        "argmax": [rows[np.nanargmax(values[rows], 0)] for rows in groups],
        "sum": [np.apply_along_axis(add, 0, np.nan_to_num(values[rows])) for rows in groups],
    }
    for name, wanted in expected.items():
        np.testing.assert_array_equal(outcome[name], wanted, err_msg=name)
    np.testing.assert_array_equal(outcome["mean"], outcome["sum"] / outcome["count"])


def group(rw, keys, values, *options, **how):
    return rw.everywhere("group", rw.array(values), "--by", rw.array(keys), *ALL, *options, **how)


@pytest.mark.parametrize(
    ("key_type", "value_type"),
    [("u1", "f8"), ("i2", "f2"), ("i4", "u1"), ("f4", "i2"), ("u8", "i4"), ("f8", "f4")],
)
def test_types(rw, rng, key_type, value_type):
    keys = rng.choice(np.frombuffer(rng.bytes(800), key_type), 20_000)
    values = np.frombuffer(rng.bytes(20_000 * np.dtype(value_type).itemsize), value_type)
    values = np.where(np.isfinite(values), values, values.dtype.type(1))
    values = np.where(abs(values.astype("f8")) < 1e300, values, values.dtype.type(1))
    keys = np.nan_to_num(keys)
    check(group(rw, keys, values), keys, values)


@pytest.mark.parametrize("pattern", ["random", "ascending", "descending", "outlier", "growing"])
def test_tables_that_change_as_batches_come(rw, rng, pattern):
    keys = rng.integers(0, 600, 100_000).astype("i4")
    values = np.round(rng.normal(size=keys.size), 1).astype("f4")
    values[::7] = np.nan
    if pattern in ("ascending", "descending"):
        keys = np.sort(keys)[:: 1 if pattern == "ascending" else -1]
    elif pattern == "outlier":
        keys[[25_000, 90_000]] = -(2**31), 2**31 - 1
    elif pattern == "growing":
        values *= 2.0 ** np.linspace(-20, 20, keys.size)
    outcome = group(rw, keys, values, "--memory", "500K")
    check(outcome, keys, values)
    assert outcome.report["peak_bytes"] <= 500 << 10


def test_no_rank_holds_every_group(rw, rng):
    keys = np.tile(rng.permutation(60_000) << 20, 3)
    words = ("group", rw.array(np.arange(keys.size, dtype="i4")), "--by", rw.array(keys), "--memory", "2M")
    assert "found in parts" in rw.once(*words).stderr
    outcome = rw.once(*words, ranks=6)
    np.testing.assert_array_equal(outcome["key_x"], np.arange(60_000) << 20)
    np.testing.assert_array_equal(outcome["max"], np.argsort(keys[:60_000]) + 120_000)
    assert "in parts" not in outcome.stderr


@pytest.mark.parametrize(
    "terms",
    [
        [1.0, 2.0**-53],
        [1.0, 2.0**-53, 5e-324],
        [1 + 2.0**-52, 2.0**-53],
        [-1.0, -(2.0**-53), -(2.0**-200)],
        [1.7e308, 1.7e308, -1.7e308],
        [5e-324, 5e-324, -1e300, 1e300],
        [-(2.0**31), -(2.0**31)],
    ],
)
def test_sums_are_rounded_once(rw, terms):
    outcome = rw.once("group", rw.array(terms), "--by", rw.array([0] * len(terms)), *ALL)
    assert outcome["sum"][0] == float(sum(map(Fraction, terms)))


def test_infinities_zeros_and_empty_groups(rw):
    keys = [0.0, -0.0, 1, 1, 2, 2, 3, np.nan, 4, 4]
    values = [0.0, -0.0, np.inf, -np.inf, 1.7e308, 1.7e308, np.nan, 9, -np.inf, 1]
    assert rw.lines("group", rw.array(values), "--by", rw.array(keys), *ALL, ranks=3) == [
        "x,column,count,min,max,argmin,argmax,sum,mean",
        "0,x,2,-0,0,1,0,0,0",
        "1,x,2,-inf,inf,3,2,,",
        "2,x,2,1.7e+308,1.7e+308,4,4,inf,inf",
        "3,x,0,,,-1,-1,0,",
        "4,x,2,-inf,1,8,9,-inf,-inf",
    ]


def test_markers_of_keys_and_values(rw):
    keys = rw.array(np.array([1, 2, 3, 3, 1], "i4"), {"_FillValue": 2})
    outcome = rw.everywhere(
        "group", rw.array(np.array([5, 6, -1, -1, 7], "i2"), {"_FillValue": -1}), "--by", keys
    )
    assert [list(outcome[name]) for name in ("key_x", "count", "min")] == [[1, 3], [2, 0], [5, -1]]
    assert "dropped 1 row" in outcome.stderr
    with h5py.File(outcome.path) as file:
        assert file["max"].attrs["_FillValue"] == -1


def test_no_keys_at_all(rw):
    words = (rw.array([1, 2]), "--by", rw.array([np.nan, np.nan]))
    assert rw.everywhere("group", *words)["min"].shape == (0,)
    assert rw.everywhere("percentile", *words, "-p", 5)["percentiles"].shape == (1, 0)


def test_an_integer_sum_may_pass_int64_only_on_its_way(rw):
    values = rw.array([2**63 - 1, 2**63 - 1, -(2**63), 2**62, 2**62])
    keys = rw.text("k\na\na\na\nb\nb\n")
    assert rw.lines("group", values, "--by", keys, "--stats", "sum", "--rows", ":4")[1] == f"a,x,{2**63 - 2}"
    rw.refuses(3, "group", values, "--by", keys, *ALL, naming=["k = b", "int64"], ranks=(1, 3))
    assert rw.once("group", values, "--by", keys, "--stats", "mean")["mean"][1] == 2.0**62


@pytest.mark.parametrize("axes", [(0,), (0, 1), (1, 2), (2,), (0, 1, 2)])
def test_leading_and_trailing_axes(rw, rng, axes):
    values = rng.integers(-9, 9, (40, 30, 20)).astype("f4")
    keys = rng.integers(0, 5, [values.shape[axis] for axis in axes])
    rows_first = np.moveaxis(values, axes, range(len(axes)))
    outcome = group(rw, keys, values, also=("--memory", "2M"))
    check(outcome, keys, rows_first.reshape(keys.size, *rows_first.shape[len(axes) :]))


def test_axes_by_name_in_any_order_and_xarray(rw, rng):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    values, keys = rng.normal(size=(4, 4, 4)), rng.integers(0, 3, (4, 4))
    variables = {"tas": (("lat", "time", "lon"), values, {"units": "K"}), "x": (("lon", "lat"), keys)}
    time = ("time", np.arange(4), {"units": "days since 2000-01-01"})
    xarray.Dataset(variables, {"time": time}).to_netcdf(rw.folder / "in.nc")
    outcome = rw.everywhere("group", "in.nc", "--by", "x", *ALL, "--rows", "1:")
    check(outcome, keys.T, values.transpose(0, 2, 1).reshape(16, 4)[:, 1:])
    with xarray.open_dataset(outcome.path, engine="netcdf4") as result:
        assert (result["min"].dims, set(result["min"].coords)) == (("group", "time"), {"key_x", "time"})
        assert result["mean"].units == "K"


def test_keys_that_fit_no_axes(rw):
    values = rw.array(np.ones((3, 4, 5)))
    rw.refuses(3, "group", values, "--by", rw.array([0] * 4), naming=["(4)", "(3 x 4 x 5)"], ranks=(1, 3))
    assert rw.once("group", values, "--by", rw.array([0] * 4), "--axis", 1)["count"].shape == (1, 3, 5)
    rw.refuses(3, "group", values, "--by", "region", naming=["'region'"])
    rw.refuses(2, "group", values, "--by", "x", "--stats", "mode", naming=["argmax"])


def test_a_table_with_text_and_several_keys(rw):
    table = rw.text(
        "land,year,zip,a,b\nNA,2001,007,1,2\n=Z,2000,007,3,\nNA,2001,010,5,6\n?,2000,010,7,8\nNA,999,007,9,1\n"
    )
    assert rw.lines(
        "group", table, "--by", "land,year", "--stats", "max,argmax", "--rows", "1:", ranks=3
    ) == [
        "land,year,column,max,argmax",
        "'=Z,2000,a,3,1",
        "'=Z,2000,b,,-1",
        "NA,999,a,9,4",
        "NA,999,b,1,4",
        "NA,2001,a,5,2",
        "NA,2001,b,6,2",
    ]
    outcome = rw.everywhere("group", f"{table}:a", "--by", "zip,land")
    assert (list(outcome["key_zip"]), list(outcome["key_land"])) == (
        ["007", "007", "010"],
        ["=Z", "NA", "NA"],
    )
    assert "'NA' is kept" in outcome.stderr


def test_keys_with_more_combinations_than_64_bits(rw, rng):
    keys = rng.integers(-(2**62), 2**62, (3000, 7)).repeat(2, 0)
    with h5py.File(rw.folder / "t.h5", "w") as file:
        file.update({f"k{index}": keys[:, index] for index in range(7)}, values=np.arange(6000))
    outcome = rw.everywhere("group", "t.h5", "--by", ",".join(f"k{index}" for index in range(7)))
    names, first = np.unique(keys, axis=0, return_index=True)
    np.testing.assert_array_equal(np.stack([outcome[f"key_k{index}"] for index in range(7)], 1), names)
    np.testing.assert_array_equal(outcome["min"], first)


@pytest.mark.parametrize(("shape", "groups", "memory"), [((9000, 6), 300, "500K"), ((400_000,), 2, "3M")])
def test_percentiles_by_group(rw, rng, shape, groups, memory):
    keys = (groups * rng.random(shape[0]) ** 3).astype("i2")
    values = rng.normal(size=shape).astype("f4")
    values[5] = np.nan
    words = ("percentile", rw.array(values), "--by", rw.array(keys), "-p", "0,33,100")
    outcome = rw.everywhere(*words, also=("--memory", memory))
    names, rows = members(keys)
    expected = [np.nanpercentile(values[each].astype(float), [0, 33, 100], axis=0) for each in rows]
    np.testing.assert_allclose(outcome["percentiles"], np.stack(expected, 1), rtol=1e-13)
    np.testing.assert_array_equal(outcome["key_x"], names)
    propagated = rw.once(*words, "--nan", "propagate")["percentiles"]
    np.testing.assert_array_equal(
        np.isnan(propagated).reshape(3, len(names), -1).all((0, 2)), names == keys[5]
    )
    rw.refuses(3, *words, "--nan", "error", naming=["row 5"])


def test_percentiles_by_group_as_csv(rw):
    table = rw.text("k,v\nb,1\na,4\nb,2\n")
    assert rw.lines("percentile", table, "-p", 50, "--by", "k", ranks=3) == [
        "k,column,count,p50",
        "a,v,1,4",
        "b,v,2,1.5",
    ]
    large = (rw.array(np.zeros(300_000)), "--by", rw.array(np.zeros(300_000, "u1")))
    rw.refuses(4, "percentile", *large, "-p", 50, "--memory", "1M", naming=["300000 rows"])


@pytest.mark.parametrize("keys", ["random", "zipf", "sorted"])
def test_generated_input_and_checked_cases(rw, keys):
    generated = rw.once("generate", "group-few", "--size", 5000, "--keys", keys)
    outcome = rw.once("group", generated.path, "--by", "keys")
    np.testing.assert_array_equal(outcome["count"], np.bincount(generated["keys"]))
    cases = ["group-few", "group-5k", "group-1m", "group-50m"]
    options = ("--size", 30_000, "--keys", keys, "--data", "missing", "--all-stats", "--repeat", 1)
    assert list(rw.once("bench", *cases, *options, ranks=2).result) == cases


def test_long_ids_stay_apart(rw):
    ids = [str(89014103211118510720 + index) for index in range(2)] + [str(2**53 + 1)]
    table = rw.text("id,v\n" + "".join(f"{each},1\n" for each in ids))
    outcome = rw.once("group", table, "--by", f"{table}:id")
    assert (list(outcome["key_id"]), list(outcome["column"])) == (ids, ["v"])
    assert outcome.stderr.count("3 rows") == 1


def test_masks_from_other_netcdf_files(rw):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")

    def save(name, values, axes, **coordinates):
        xarray.DataArray(values, coordinates, axes, "x").to_netcdf(rw.folder / name)
        return name

    values = save("v.nc", np.arange(8).reshape(2, 2, 2), ("time", "lat", "lon"), lat=[-10.1, 10])
    words = ("group", values, "--by")

    rounded = save("rounded.nc", [0, 1], ("lat",), lat=np.array([-10.1, 10], "f4"))
    assert rw.once(*words, rounded)["key_x"].tolist() == [0, 1]
    half_named = rw.once(*words, save("half.nc", np.zeros((2, 2)), ("lat", "longitude")))
    assert half_named["max"].tolist() == [[3, 7]]
    assert "axes 1 and 2" in half_named.stderr
    seasons = save("seasons.nc", np.array([b"JJA", b"DJ"]), ("time",))
    assert list(rw.once(*words, seasons)["key_x"]) == ["DJ", "JJA"]
    rw.refuses(3, *words, "mask.nc:x", naming=["nor is there a file mask.nc"])


def test_text_that_is_not_utf8(rw):
    values = rw.array([1], {"units": np.bytes_(b"\xb0C")})
    rw.refuses(3, "group", values, "--by", rw.array(np.array([b"caf\xe9"])), naming=["UTF-8"])
    with h5py.File(rw.once("sort", values).path) as file:
        assert file["sorted"].attrs["units"] == "C"


def test_dry_run_knows_the_size_of_a_group(rw):
    words = ("group", rw.array(np.ones((2, 10_000), "f4")), "--by", rw.array([0, 1]), "--dry-run")
    assert "each group takes 156" in rw.lines(*words)[-2]
    assert "each group takes 156" in rw.lines(*words, "--memory", "100K")[-2]


def test_keys_that_come_in_turns_take_no_room_for_more(rw):
    ids, turns = 400_000, 8
    values = np.ones(ids * turns)
    values[-1] = 2.0**-200  # widens every sum
    keys = np.tile(np.arange(ids) + 0.5, turns)
    words = ("group", rw.array(values), "--by", rw.array(keys), "--stats", "sum", "--device", "cpu")
    found = rw.once(*words)
    assert found["sum"].tolist() == [turns] * (ids - 1) + [turns - 1]
    extremes_and_limbs = 16 + 8 * 10
    assert found.report["peak_bytes"] < 3 * ids * extremes_and_limbs
