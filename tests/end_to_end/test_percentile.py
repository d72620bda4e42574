"""percentile against NumPy, from the command line."""

import warnings

import h5py
import numpy as np
import pytest

PERCENTS = [0, 0.1, 5, 12.5, 25, 37.5, 50, 75, 95, 100]
LIST = ",".join(map(str, PERCENTS))
METHODS = [
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]


def check(outcome, values, axis=0, method="linear"):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about columns without values
        expected = np.nanpercentile(values.astype(float), PERCENTS, axis=axis, method=method)
    assert outcome["percentiles"].shape == expected.shape
    np.testing.assert_allclose(outcome["percentiles"], expected, rtol=1e-14, atol=1e-15)
    np.testing.assert_array_equal(outcome["count"], (~np.isnan(values)).sum(axis=axis))
    np.testing.assert_array_equal(outcome["percent"], PERCENTS)


@pytest.mark.parametrize("method", METHODS)
def test_methods_on_every_count_up_to_40(rw, rng, method):
    if method == "closest_observation" and np.lib.NumpyVersion(np.__version__) < "2.0.1":
        pytest.skip("this NumPy breaks ties toward the odd observation; the next test covers them")
    values = np.where(np.arange(40)[:, None] < np.arange(41), rng.normal(size=(40, 41)), np.nan)
    check(rw.once("percentile", rw.array(values), "-p", LIST, "--method", method), values, method=method)


def test_closest_observation_prefers_the_even_one(rw):
    # Definition 3 of Hyndman and Fan (1996), as R's quantile(1:4, type = 3) has it.
    words = ("percentile", rw.text("1\n2\n3\n4\n"), "-p", "0,30,37.5,62.5,70,87.5")
    assert rw.lines(*words, "--method", "closest_observation")[1] == "0,4,1,1,2,2,3,4"


@pytest.mark.parametrize("axis", [0, 1, -1, None])
def test_each_axis(rw, rng, axis):
    values = rng.normal(size=(23, 5, 7)).astype("f4")
    values[rng.random(values.shape) < 0.2] = np.nan
    words = ("percentile", rw.array(values), "-p", LIST, "--axis", "all" if axis is None else axis)
    outcome = rw.everywhere(*words, ranks=4)
    check(outcome, values, axis)
    assert outcome.result["missing"] == np.isnan(values).sum()


@pytest.mark.parametrize(
    ("values", "median"),
    [
        (np.array([-30000, 30000], "i2"), 0),
        (np.array([1, 2, np.inf]), 2),
        (np.array([-1.7e308, 1.7e308]), 0),
        (np.array([-np.inf, 3]), -np.inf),
        (np.array([-np.inf, np.inf]), np.nan),
        (np.array([2**64 - 1] * 2, "u8"), 2.0**64),
        (np.array([60000, 65504], "f2"), 62752),
        (np.float64(4), 4),
    ],
)
def test_interpolation_does_not_overflow(rw, values, median):
    np.testing.assert_array_equal(rw.once("percentile", rw.array(values), "-p", 50)["percentiles"], [median])


def test_a_tall_column_stays_where_it_is(rw, rng):
    values = np.sort(rng.normal(size=1_500_001).astype("f4"))
    words = ("percentile", rw.array(values), "-p", LIST)
    check(rw.everywhere(*words), values)
    assert rw.once(*words, ranks=3).report["bytes_sent"] < 0.03 * values.nbytes / 3


@pytest.mark.parametrize("shape", [(400_000, 3), (300, 5000), (2, 200_000, 2)])
def test_larger_than_memory(rw, rng, shape):
    values = np.round(rng.gamma(0.3, size=shape), 3).astype("f4")
    axis = len(shape) - 2
    words = ("percentile", rw.array(values), "-p", LIST, "--axis", axis)
    check(rw.everywhere(*words, also=("--memory", "500K")), values, axis)
    alone = rw.once(*words, "--memory", "500K")
    check(alone, values, axis)
    assert alone.report["peak_bytes"] <= 500 << 10


def test_working_memory_is_a_quarter_of_the_input(rw, rng):
    values = rng.random(12_000_000, "f4")
    assert rw.once("percentile", rw.array(values), "-p", LIST).report["peak_bytes"] <= 1.25 * values.nbytes


def test_nan_policies(rw):
    words = ("percentile", rw.text("a,b\n1,2\n3,4\n5,\n"), "-p", 50)
    assert rw.lines(*words) == ["column,count,p50", "a,3,3", "b,2,3"]
    assert rw.lines(*words, "--nan", "propagate") == ["column,count,p50", "a,3,3", "b,2,"]
    rw.refuses(3, *words, "--nan", "error", "--rows", "1:", naming=["column b", "row 2"], ranks=(1, 3))


def test_csv_names_columns_and_keeps_text_as_text(rw):
    table = rw.text("=1+1,b\n-0.1,\n")
    assert rw.lines("percentile", table, "-p", "2.5", ranks=3) == [
        "column,count,p2.5",
        "'=1+1,1,-0.1",
        "b,0,",
    ]
    cube = rw.array(np.arange(8).reshape(2, 2, 2))
    assert rw.lines("percentile", cube, "-p", 0, ranks=3)[1:] == [
        "[0 0],2,0",
        "[0 1],2,1",
        "[1 0],2,2",
        "[1 1],2,3",
    ]


def test_one_column_of_a_table_has_no_other_axes(rw):
    outcome = rw.once("percentile", f"{rw.text('a,b' + chr(10) + '1,2')}:b", "-p", "5,50")
    assert (outcome["percentiles"].shape, outcome["count"].shape, list(outcome["column"])) == (
        (2,),
        (),
        ["b"],
    )


def test_netcdf_in_and_out(rw, rng):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    values = rng.normal(280, 5, (3, 30, 4))
    values[0, :, 0] = np.nan
    coordinates = {
        "lat": ("lat", [-1.5, 0, 1.5], {"units": "degrees_north"}),
        "time": ("time", np.arange(30), {"units": "days since 2000-01-01"}),
        "count": ["a", "b", "c", "d"],
    }
    data = xarray.Dataset({"tas": (("lat", "time", "count"), values, {"units": "K"})}, coordinates)
    packing = {"dtype": "i2", "scale_factor": -0.01, "add_offset": 280.0, "_FillValue": -9999, "zlib": True}
    data.to_netcdf(rw.folder / "tas.nc", encoding={"tas": packing})
    with h5py.File(rw.folder / "tas.nc") as file:
        stored = file["tas"][()]
    unpacked = np.where(stored == -9999, np.nan, stored * -0.01 + 280)

    outcome = rw.everywhere("percentile", "tas.nc", "-p", LIST, "--method", "lower")
    check(outcome, unpacked, 1, "lower")
    with xarray.open_dataset(outcome.path, engine="netcdf4") as result:
        assert result.percentiles.dims == ("percent", "lat", "count_")
        assert (result.percentiles.units, result.lat.units) == ("K", "degrees_north")
        assert result.percentiles.sel(percent=100, lat=1.5, count_="b") == unpacked[2, :, 1].max()

    by_name = rw.once("percentile", "tas.nc", "-p", LIST, "--axis", "lat", "--rows", "10:13")
    check(by_name, unpacked[:, 10:13])
    np.testing.assert_array_equal(by_name["time"], [10, 11, 12])
    with h5py.File(by_name.path) as file:
        assert file["time"].attrs["units"] == "days since 2000-01-01"


def test_its_own_output_is_an_input(rw, rng):
    first = rw.once("percentile", rw.text("a,b\n1,2\n3,8\n"), "-p", "0,100")
    second = rw.once("percentile", f"{first.path}:percentiles", "-p", 50, "--axis", "column")
    np.testing.assert_array_equal(second["percentiles"], [[1.5, 5.5]])
    np.testing.assert_array_equal(second["percent_"], [0, 100])


@pytest.mark.parametrize(
    ("status", "options", "naming"),
    [
        (2, [], "-p"),
        (2, ["-p", "5,100.5"], "100.5"),
        (2, ["-p", "nan"], "nan"),
        (2, ["-p", "50", "--method", "cubic"], "hazen"),
        (2, ["-p", "50", "--rows", "3:3"], "3:3"),
        (3, ["-p", "50", "--rows", "3:5001"], "5000 rows"),
        (3, ["-p", "50", "--axis", "2"], "1 (2)"),
        (4, ["-p", "50", "--memory", "10K"], "--memory"),
    ],
)
def test_refusals(rw, status, options, naming):
    rw.refuses(status, "percentile", rw.array(np.ones((5000, 2))), *options, naming=[naming])


def test_dry_run_tells_of_passes(rw):
    plan = rw.lines("percentile", rw.array(np.ones((400_000, 2))), "-p", 50, "--memory", "1M", "--dry-run")
    assert "2 columns of 400000 rows" in plan[1]
    assert "for each pass" in plan[1]


@pytest.mark.parametrize("data", ["normal", "sorted", "trending", "zeros", "kelvin", "missing"])
def test_generated_input_and_checked_cases(rw, data):
    values = rw.once("generate", "percentile-tall", "--size", 20_000, "--data", data)["values"]
    mean = {"trending": 10, "zeros": 0.4, "kelvin": 288}.get(data, 0)
    assert np.nanmean(values) == pytest.approx(mean, abs=0.2)
    assert np.isnan(values).mean() == pytest.approx(0.1 * (data == "missing"), abs=0.01)
    cases = ["percentile-columns", "percentile-tall", "percentile-wide", "sort-columns"]
    assert (
        list(rw.once("bench", *cases, "--size", 3000, "--data", data, "--repeat", 1, ranks=2).result) == cases
    )


def test_more_than_2_to_the_32_rows(rw, gpu):
    rows = 2**32 + 12345
    outcome = rw.once("bench", "percentile-tall", "--size", rows, "--repeat", 1, "--device", "gpu")
    assert outcome.result["percentile-tall"]["size"] == rows
