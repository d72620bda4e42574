"""The command against xclim, and against CDO where that has the same definition."""

import shutil
import subprocess

import numpy as np
import pytest
import xarray as xr
from conftest import command
from numpy.testing import assert_allclose
from xclim import compute
from xclim.core.calendar import percentile_doy

pytestmark = pytest.mark.filterwarnings("ignore")
needs_cdo = pytest.mark.skipif(not shutil.which("cdo"), reason="CDO is not installed")


@pytest.fixture(params=["standard", "noleap", "360_day"])
def heat(request, rng):
    time = xr.date_range("1999-01-01", "2005-01-01", calendar=request.param, inclusive="left")
    spells = np.lib.stride_tricks.sliding_window_view(
        rng.normal(size=(len(time) + 19, 2, 3)), 20, axis=0
    ).sum(-1)
    coords = {
        "time": time,
        "lat": ("lat", [10.0, 50], {"units": "degrees_north"}),
        "lon": ("lon", [0.0, 10, 20], {"units": "degrees_east"}),
    }
    values = xr.DataArray(288 + spells, coords, tuple(coords), "tas", {"units": "K"})
    values.to_netcdf("tas.nc")
    return values


def stored(*words):
    return command(*words, output="ours.nc")[0]


def test_indices_of_xclim(heat):
    def level(percent):
        return percentile_doy(heat.sel(time=slice("2000", "2002")), per=percent).sel(percentiles=percent)

    def ours(*words):
        return stored("exceed", "tas.nc", "--base", "2000:2002", *words)

    warm = level(90)
    assert_allclose(ours("-p", 90).threshold, warm.transpose("dayofyear", ...), rtol=1e-13)
    assert_allclose(
        ours("-p", 90, "--bootstrap").days,
        compute.tx90p(heat, warm, bootstrap=True).transpose("time", ...),
    )
    assert_allclose(ours("-p", 10, "--below").days, compute.tn10p(heat, level(10)))
    assert_allclose(
        ours("-p", 90, "--min-run", 6).days,
        compute.warm_spell_duration_index(heat, warm).transpose("time", ...),
    )


def cdo(*words):
    subprocess.run(["cdo", "-s", "-O", "-b", "F64", *words, "theirs.nc"], check=True)
    return xr.load_dataset("theirs.nc")


@needs_cdo
def test_operators_of_cdo(heat):
    monthly = stored("group", "tas.nc", "--by", "time.month", "--time", "2000:2003", "--stats", "mean,std")
    assert_allclose(monthly["mean"], cdo("ymonmean", "-selyear,2000/2003", "tas.nc").tas, rtol=1e-13)
    assert_allclose(monthly["std"], cdo("ymonstd1", "-selyear,2000/2003", "tas.nc").tas, rtol=1e-9)
    cdo("gridarea", "tas.nc")
    shutil.move("theirs.nc", "area.nc")
    by_area = stored(
        "group", "tas.nc", "--by", "time.year", "--axis", "lat,lon", "--weights", "area.nc", "--stats", "mean"
    )
    assert_allclose(by_area["mean"], cdo("yearmean", "-fldmean", "tas.nc").tas.squeeze(), rtol=1e-13)


@needs_cdo
def test_cdo_reads_the_grid_and_the_gaps(heat):
    heat.where((heat.lat < 20) | (heat.lon > 0)).assign_coords(
        height=((), 2.0, {"axis": "Z", "positive": "up", "units": "m"})
    ).to_netcdf("tas.nc")
    days = stored("exceed", "tas.nc", "-p", 90, "--base", "2000:2002").days
    assert_allclose(cdo("fldmax", "-selname,days", "ours.nc").days.squeeze(), days.max(["lat", "lon"]))
    assert_allclose(cdo("sellonlatbox,5,15,0,20", "-selname,days", "ours.nc").days.squeeze(), days[:, 0, 1])
