"""Gaps, times and grids of netCDF files, against netCDF4, cftime and xarray."""

import cftime
import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

TOTALS = ("--stats", "sum")
CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]


def extremes(rw, source, *more):
    return rw.once("percentile", source, "-p", "0,100", *more)["percentiles"].ravel().tolist()


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("kind", ["i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_unwritten_cells_are_missing(rw, form, kind):
    with netCDF4.Dataset(rw.folder / "part.nc", "w", format=form) as file:
        file.createDimension("n", 9)
        file.createVariable("v", kind, "n")[2:4] = [5, 6]
    assert extremes(rw, "part.nc") == [5, 6]


def test_what_is_not_missing(rw):
    assert extremes(rw, rw.netcdf("bytes.nc", np.uint8([255, 1]))) == [1, 255]
    assert extremes(rw, rw.array(np.int32([-(2**31) + 1, 1]))) == [-(2**31) + 1, 1]


def test_not_a_time_is_missing(rw):
    xr.Dataset({"v": ("n", np.array(["2001-01-01", "NaT", "2001-01-04"], "M8[ns]"))}).to_netcdf(
        rw.folder / "times.nc"
    )
    assert extremes(rw, "times.nc") == [0, 3]


@pytest.mark.parametrize(
    ("values", "attributes"),
    [
        (np.int16([2, 8, -1]), {"scale_factor": "0.5", "missing_value": "-1"}),
        (np.float32([1, 4, 1e20]), {"missing_value": np.float64(1e20)}),
        (np.float64([1, 4, -9.9]), {"missing_value": np.float32(-9.9)}),
    ],
)
def test_attributes_of_other_types(rw, values, attributes):
    assert extremes(rw, rw.array(values, attributes)) == [1, 4]


@pytest.mark.parametrize(
    ("values", "attributes"),
    [
        (np.float64([-5, 2, 30]), {"valid_min": 0.0}),
        (np.int16([-20, 8, 120]), {"scale_factor": 0.25, "valid_range": np.int16([0, 120])}),
        (np.int16([-20, 8, 120]), {"scale_factor": 0.25, "valid_range": np.float64([0, 30])}),
    ],
)
def test_valid_range(rw, values, attributes):
    source = rw.netcdf("v.nc", values, attributes)
    rw.refuses(3, "percentile", source, "-p", 50, naming=["--valid-range"], ranks=(1, 3))
    assert extremes(rw, source, "--valid-range", "use") == [2, 30]
    assert extremes(rw, source, "--valid-range", "ignore") == [-5, 30]


def test_missing_option_on_packed_data(rw):
    source = rw.array(np.int16([-400, 1, 2]), {"scale_factor": 0.25, "add_offset": 1.0})
    assert (
        extremes(rw, source, "--missing", "-99") == extremes(rw, source, "--missing", "-400") == [1.25, 1.5]
    )
    rw.refuses(2, "percentile", source, "-p", 50, "--missing", "none", naming=["--missing"])


def test_variable_with_the_name_of_a_dimension(rw):
    with netCDF4.Dataset(rw.folder / "v.nc", "w") as file:
        file.createDimension("n", 3)
        file.createDimension("depth", 2)
        file.createVariable("depth", "f4", "n")[:] = [7, 5, 9]
    with h5py.File(rw.folder / "v.nc") as file:
        assert "_nc4_non_coord_depth" in file
    assert extremes(rw, "v.nc") == extremes(rw, "v.nc:depth") == [5, 9]
    assert [line.split(",")[0] for line in rw.lines("inspect", "v.nc")[1:]] == ["depth"]


def test_absent_virtual_source(rw):
    part, layout = rw.array([1.0, 2.0]), h5py.VirtualLayout((2,), "f8")
    layout[:] = h5py.VirtualSource(part.name, "x", (2,))
    with h5py.File(rw.folder / "whole.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    assert extremes(rw, "whole.h5") == [1, 2]
    part.unlink()
    rw.refuses(3, "percentile", "whole.h5", "-p", 50, naming=[part.name])


@pytest.mark.parametrize("calendar", CALENDARS)
def test_times_are_decoded_as_cftime_does(rw, rng, calendar):
    """Each file counts from a date of its own, and holds its place among them."""
    base = "seconds since 0001-01-01"
    near_the_reform = 86400 * (577_725 + np.arange(0, 30, 6))
    seconds = np.sort([*near_the_reform, *(3600 * rng.choice(3000 * 8640, 35, replace=False))])
    dates = cftime.num2date(seconds, base, calendar)
    for name, place in enumerate(rng.permutation(len(dates))):
        origin = cftime.num2date(3600 * int(rng.integers(3000 * 8640)), base, calendar)
        step = rng.choice(["hours", "minutes", "seconds"])
        units = f"{step} since {origin.year}-{origin.month}-{origin.day} {origin.hour}:00"
        count = np.int64([cftime.date2num(dates[place], units, calendar)])
        rw.netcdf(f"t{name}.nc", [[place]], time=(count, {"units": units, "calendar": calendar}), lat=[0.0])
    out = rw.once("group", "t*.nc:v", "--by", rw.netcdf("mask.nc", [1], lat=[0.0]))
    assert out["max"].ravel().tolist() == list(range(len(dates)))
    with netCDF4.Dataset(out.path) as file:
        assert_array_equal(cftime.num2date(file["time"][:], file["time"].units, file["time"].calendar), dates)


@pytest.mark.parametrize(
    ("units", "count"),
    [
        ("hours since 1990-01-01T06:00:00Z", 18),
        ("hours since 1990-1-1 6:00 +06:00", 24),
        ("minutes since 1989-12-31 23:59:30.0", 1440.5),
        ("Days since 1990", 1),
    ],
)
def test_spellings_of_time_units(rw, units, count):
    values = rw.netcdf("v.nc", [5.0], time=[1.0])
    keys = rw.netcdf("k.nc", [8, 9], time=([count - 1, count], {"units": units}))
    assert rw.once("group", values, "--by", keys)["key_v"].tolist() == [9]


def test_natural_order(rw):
    for number in [9, 10, 100]:
        np.save(rw.folder / f"run{number}.npy", [number])
    out = rw.everywhere("sort", "run*.npy", "--indices")
    assert out["indices"].tolist() == [0, 1, 2] and "run9.npy comes before" in out.stderr


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("overlap", {"time": [1.0, 2.0]}),
        ("calendar", {"time": ([2.0, 3.0], {"calendar": "noleap"})}),
        ("lat", {"lat": [5.0]}),
        ("height", {"others": {"height": ((), 10.0, {})}}),
    ],
)
def test_files_that_do_not_join(rw, cause, change):
    first = {"attributes": {"coordinates": "height"}, "others": {"height": ((), 2.0, {})}}
    first |= {"time": [0.0, 1.0], "lat": [0.0]}
    rw.netcdf("a.nc", [[1], [2]], **first)
    rw.netcdf("b.nc", [[3], [4]], **first | {"time": [2.0, 3.0]} | change)
    rw.refuses(3, "percentile", "?.nc:v", "-p", 50, naming=[cause, "--pair position"])
    assert extremes(rw, "?.nc:v", "--pair", "position") == [1, 4]


def test_maps_are_not_stacked(rw):
    for name in "ab":
        rw.netcdf(f"{name}.nc", np.ones((2, 1)), lat=[0.0, 1.0], lon=[0.0])
    assert rw.asks(("percentile", "?.nc:v", "-p", 50), "--pair", "position")["count"].tolist() == [4]


def test_keys_meet_values_by_coordinates(rw, rng):
    lat, lon = np.linspace(-60.1, 60.1, 5), np.arange(0, 360, 45.0)
    values, mask = rng.integers(99, size=(3, 5, 8)), rng.integers(4, size=(5, 8))
    source = rw.netcdf("v.nc", values, time=[0.0, 1.0, 2.0], lat=lat, lon=lon)
    turned = np.roll(mask[::-1], 4, axis=1).T[np.newaxis]
    keys = rw.netcdf("k.nc", turned, level=[1.0], lon=lon - 180, lat=np.float32(lat[::-1]))
    out = rw.everywhere("group", source, "--by", keys, *TOTALS)
    assert_array_equal(out["sum"], [values[:, mask == key].sum(axis=1) for key in range(4)])
    shifted = ("group", source, "--by", rw.netcdf("far.nc", mask, lat=lat + 1, lon=lon), *TOTALS)
    assert_array_equal(rw.asks(shifted, "--pair", "position")["sum"], out["sum"])


def on_curved_grid(rw, name, values, flip=False, **axes):
    lat, lon = np.float64([[60, 61, 62], [63, 64, 65]]), np.float64([[1, 2, 3], [2, 3, 4]])
    rows = slice(None, None, -1 if flip else 1)
    others = {
        "la": (("y", "x"), lat[rows], {"units": "degrees_north"}),
        "lo": (("y", "x"), lon[rows], {"units": "degrees_east"}),
        "pole": (
            (),
            0,
            {"grid_mapping_name": "rotated_latitude_longitude", "grid_north_pole_latitude": 39.25},
        ),
    }
    attributes = {"coordinates": "la lo", "grid_mapping": "pole"}
    return rw.netcdf(name, values, attributes, others, **axes, y=None, x=None)


def test_keys_on_a_curved_grid(rw):
    values = on_curved_grid(rw, "v.nc", [[1, 2, 4], [8, 16, 32]])
    keys = on_curved_grid(rw, "k.nc", [[1, 1, 1], [0, 0, 0]], flip=True)
    assert rw.once("group", values, "--by", keys, *TOTALS)["sum"].tolist() == [7, 56]


def test_results_keep_their_grid_and_declare_gaps(rw):
    source = on_curved_grid(rw, "v.nc", np.full((2, 2, 3), np.nan, "f4"), time=[0.0, 1.0])
    with xr.open_dataset(rw.everywhere("percentile", source, "-p", 50).path, decode_coords="all") as result:
        found = result["percentiles"]
        assert found["la"].values.tolist() == [[60, 61, 62], [63, 64, 65]] and found["lo"].dims == ("y", "x")
        assert found["pole"].attrs["grid_north_pole_latitude"] == 39.25
        assert np.isnan(found.encoding["_FillValue"])
