"""The command on stores that xarray and zarr have written."""

import json
import os
import shutil
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import xarray as xr
import zarr
from conftest import command, lines, refusal
from numpy.testing import assert_array_equal
from zarr import codecs

pytestmark = pytest.mark.filterwarnings(
    "ignore:Consolidated", "ignore:The data type", "ignore:Numcodecs codecs"
)


def values_of(source):
    """Along an axis of one step, the largest value is the value."""
    lines("group", source, "--axis", 0, "--stats", "max", "-o", "out.npy")
    return np.load("out.npy")


@pytest.mark.parametrize(
    ("version", "dtype", "how"),
    [
        (2, "f4", {"compressors": numcodecs.Blosc("zstd", shuffle=2)}),
        (2, ">i4", {"compressors": numcodecs.Zlib(), "order": "F"}),
        (2, "f2", {"compressors": numcodecs.GZip(), "chunk_key_encoding": {"name": "v2", "separator": "/"}}),
        (2, "u1", {"compressors": None, "fill_value": 0}),
        (3, "f8", {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()]}),
        (
            3,
            "i2",
            {
                "compressors": codecs.BloscCodec(),
                "filters": codecs.TransposeCodec(order=(2, 0, 1)),
                "fill_value": 7,
            },
        ),
        (3, "u8", {"serializer": codecs.BytesCodec(endian="big"), "chunk_key_encoding": {"name": "v2"}}),
        (3, "f4", {"shards": (1, 8, 6), "fill_value": np.inf}),
        (3, "f2", {"shards": {"shape": (1, 4, 9), "index_location": "start"}, "fill_value": -1.5}),
        (3, "?", {}),
    ],
)
def test_layouts(rng, version, dtype, how):
    how = {"fill_value": np.nan if "f" in dtype else 0, **how}
    array = zarr.create_array(
        "a.zarr", shape=(1, 17, 10), chunks=(1, 4, 3), dtype=dtype, zarr_format=version, **how
    )
    array[:, :6] = rng.integers(0, 99, (1, 6, 10)).astype(dtype)
    assert_array_equal(values_of("a.zarr/"), array[0])


@pytest.fixture(params=[2, 3])
def heat(request, rng):
    coords = {
        "time": xr.date_range("2000-01-01", periods=90, calendar="360_day"),
        "site": ["Oslo", "Zoë", "Lima"],
    }
    values = xr.DataArray(
        rng.normal(280, 9, (90, 3)).round(1), coords, attrs={"units": "K", "odd": [np.nan, 1]}
    )
    values[:40, 1] = np.nan
    values = values.assign_coords(land=("site", np.array(["NO", "", "PE"], object)), height=2.0)
    values.to_dataset(name="tas").to_zarr(
        "t.zarr", zarr_format=request.param, encoding={"tas": {"chunks": (20, 2), "_FillValue": 1e20}}
    )
    return values


def test_a_store_of_xarray(heat):
    expected = heat.groupby("time.month").max()
    for source in "t.zarr", "t.zarr/tas", "*.zarr:tas":
        found = command("group", source, "--by", "time.month", output="out.h5")[0]["max"]
        xr.testing.assert_equal(found.drop_vars("key_time_month"), expected)
        assert found.attrs["units"] == "K"
    words = "percentile", "t.zarr", "--by", "land", "-p", 50, "--time", "2000-02-30"
    assert lines(*words, ranks=3)[1:] == [
        f"NO,59,1,{heat.values[59, 0]:g}",
        f"PE,59,1,{heat.values[59, 2]:g}",
    ]
    assert "tas,float64,90 x 3,40" in "".join(lines("inspect", "t.zarr"))


def test_stores_are_joined_and_groups_inherit_coordinates(heat):
    whole = lines("group", "t.zarr", "--by", "time.month")
    for name, part in ("late", slice(50, None)), ("start", slice(50)):
        tree = {"/": xr.Dataset(coords={"time": heat.time[part]}), "/run": heat[part].to_dataset(name="tas")}
        xr.DataTree.from_dict(tree).to_zarr(f"part_{name}.zarr")
    assert lines("group", "part_*.zarr:run/tas", "--by", "time.month") == whole


@pytest.mark.parametrize("damage", ["cut", "empty", "link", "folder"])
def test_a_damaged_chunk_is_named(heat, damage):
    chunk = next(path for path in map(Path, ("t.zarr/tas/3.1", "t.zarr/tas/c/3/1")) if path.exists())
    content = chunk.read_bytes()
    chunk.unlink()
    if damage == "link":
        chunk.symlink_to("not_fetched")
    elif damage == "folder":
        chunk.mkdir()
    else:
        chunk.write_bytes(content[:-3] if damage == "cut" else b"")
    assert str(chunk) in refusal("group", "t.zarr", ranks=2)


def test_damaged_shards_and_metadata(rng):
    zarr.create_array("a.zarr", data=rng.random(40), chunks=(5,), shards=(20,))
    shard, metadata = Path("a.zarr/c/1"), Path("a.zarr/zarr.json")
    content, document = shard.read_bytes(), json.loads(metadata.read_text())
    for damaged in content[:-1], content[:-9] + b"\1" + content[-8:], content[:7]:
        shard.write_bytes(damaged)
        assert str(shard) in refusal("group", "a.zarr")
    shard.write_bytes(content)
    for name in sorted(document.keys() - {"attributes", "fill_value", "storage_transformers", "node_type"}):
        for wrong in None, [-1], "x", {"name": "x"}:
            metadata.write_text(json.dumps({**document, name: wrong}))
            assert "a.zarr" in refusal("group", "a.zarr"), name
    os.remove(metadata)
    assert "no store" in refusal("group", "a.zarr")


def test_an_unknown_codec_matters_only_where_it_is_used(heat):
    version = zarr.open_group("t.zarr").metadata.zarr_format
    packer = numcodecs.BZ2() if version == 2 else codecs.numcodecs.BZ2()
    zarr.create_array("other", data=np.arange(3), compressors=packer, zarr_format=version)
    shutil.move("other", "t.zarr/other")
    assert "bz2" in refusal("group", "t.zarr:other")
    assert len(lines("group", "t.zarr:tas")) == 4
