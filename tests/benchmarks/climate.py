"""Whole commands on thirty years of a daily field, beside xclim and CDO, whose answers must agree.

xclim's time is from the file to its written answer, after its import and a first call.
"""

import argparse
import shutil
import subprocess
import time
import warnings

import numpy as np
import xarray as xr
from program import Program, add_options, median_seconds
from xclim import compute
from xclim.core.calendar import percentile_doy

BASE = "-p 90 --base 1981:2010"


def thresholds(heat):
    return percentile_doy(heat.sel(time=slice("2010")), per=90).sel(percentiles=90)


# The command, the dataset that is compared, and the same in xclim or as CDO's operators.
WORKS = {
    "thresholds": (f"exceed in.nc {BASE}", "threshold", thresholds),
    "tx90p": (f"exceed in.nc {BASE}", "days", lambda heat: compute.tx90p(heat, thresholds(heat))),
    "wsdi": (
        f"exceed in.nc {BASE} --min-run 6",
        "days",
        lambda heat: compute.warm_spell_duration_index(heat, thresholds(heat)),
    ),
    "bootstrap": (
        f"exceed in.nc {BASE} --bootstrap",
        "days",
        lambda heat: compute.tx90p(heat, thresholds(heat), bootstrap=True),
    ),
    "climatology": ("group in.nc --by time.month --stats mean", "mean", "ymonmean"),
    "climatology-zarr": ("group in.zarr --by time.month --stats mean", "mean", "ymonmean"),
    "area-mean": ("group in.nc --axis lat,lon --weights area.nc --stats mean", "mean", "fldmean"),
}


def write_inputs(folder, latitudes):
    """With one year after the base, as xclim's bootstrap needs."""
    days = xr.date_range("1981-01-01", "2011-12-31")
    heat = 3 * np.random.default_rng(0).standard_normal((len(days), latitudes, 2 * latitudes), "f4")
    heat += (288 + 8 * np.sin(np.arange(len(days)) / 58.1))[:, None, None]
    degrees = (np.arange(2 * latitudes) + 0.5) * 180 / latitudes
    coords = {
        "time": days,
        "lat": ("lat", degrees[:latitudes] - 90, {"units": "degrees_north"}),
        "lon": ("lon", degrees, {"units": "degrees_east"}),
    }
    field = xr.DataArray(heat, coords, tuple(coords), "tas", {"units": "K"})
    field.to_netcdf(folder / "in.nc")
    field.to_dataset().to_zarr(folder / "in.zarr", encoding={"tas": {"chunks": (365, 90, 90)}})
    if shutil.which("cdo"):
        subprocess.run(["cdo", "-s", "gridarea", "in.nc", "area.nc"], cwd=folder, check=True)


def run_peer(folder, peer):
    start = time.perf_counter()
    if isinstance(peer, str):
        subprocess.run(["cdo", "-s", "-O", "-b", "F64", peer, "in.nc", "theirs.nc"], cwd=folder, check=True)
    else:
        peer(xr.load_dataarray(folder / "in.nc")).drop_attrs().rename("tas").to_netcdf(folder / "theirs.nc")
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("works", nargs="*", default=[work for work in WORKS if work != "bootstrap"])
    parser.add_argument("--latitudes", type=int, default=180, help="there are twice as many longitudes")
    options = parser.parse_args()
    program = Program(options)
    warnings.simplefilter("ignore")
    write_inputs(program.folder, options.latitudes)
    thresholds(xr.open_dataarray(program.folder / "in.nc")[:, :1, :1].load())
    print("work,rankwise,peer,its time,cells that differ")
    for work in options.works:
        words, dataset, peer = WORKS[work]
        if isinstance(peer, str) and not shutil.which("cdo"):
            continue
        own = median_seconds(lambda words=words: program.run(*words.split(), "-o", "ours.nc", "--force"))
        theirs = run_peer(program.folder, peer)
        ours = xr.load_dataset(program.folder / "ours.nc")[dataset]
        expected = xr.load_dataset(program.folder / "theirs.nc").tas.transpose(..., "lat", "lon").squeeze()
        # xclim interpolates in float32, so a value may fall between its threshold and ours.
        differing = np.mean(~np.isclose(ours, expected, rtol=1e-6))
        assert differing < 1e-3
        print(
            work,
            f"{own:.2f}",
            "CDO" if isinstance(peer, str) else "xclim",
            f"{theirs:.2f}",
            f"{differing:.1g}",
            sep=",",
            flush=True,
        )


if __name__ == "__main__":
    main()
