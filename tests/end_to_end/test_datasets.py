"""Classic netCDF, MATLAB, compound rows, patterns, and headers that promise too much."""

import resource

import h5py
import numpy as np
import pytest
import xarray

netCDF4 = pytest.importorskip("netCDF4")

CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


def weather(path, stored, form="NETCDF4", first_day=0, scale=0.5, lat=(10, 20, 30), since=2000, units="K"):
    """`stored` is int16 [time, lat], with -99 for missing. Returns its values."""
    with netCDF4.Dataset(path, "w", format=form) as file:
        for name, size in (("time", None), ("lat", 3), ("letters", 5)):
            file.createDimension(name, size)
        file.createVariable("time", "f8", ("time",)).units = f"days since {since}-01-01"
        file["time"][:] = first_day + np.arange(len(stored))
        file.createVariable("lat", "f4", ("lat",))[:] = lat
        zone = file.createVariable("zone", "S1", ("lat", "letters"))
        zone[:] = netCDF4.stringtochar(np.array(["south", "mid  ", "south"], "S5"))
        values = file.createVariable("t", "i2", ("time", "lat"), fill_value=-99)
        values.set_auto_maskandscale(False)
        values.setncatts({"scale_factor": scale, "add_offset": 270.0, "units": units})
        values[:] = stored
    return np.where(stored == -99, np.nan, stored * scale + 270)


@pytest.fixture
def stored(rng):
    return np.where(rng.random((41, 3)) < 0.2, -99, rng.integers(-50, 50, (41, 3))).astype("i2")


@pytest.mark.parametrize("form", CLASSIC)
def test_classic_netcdf_is_read_as_netcdf_4_is(rw, stored, form):
    values = weather(rw.folder / "old.nc", stored, form)
    weather(rw.folder / "new.nc", stored)
    out = rw.everywhere("percentile", "old.nc:t", "-p", 50)
    assert np.array_equal(out["percentiles"][0], np.nanmedian(values, axis=0))
    for job in (("sort", "{}:t", "--axis", "lat"), ("group", "{}", "--by", "zone", "--rows", "3:9")):
        old, new = (rw.once(*(word.format(name) for word in job)) for name in ("old.nc", "new.nc"))
        assert old.bits() == new.bits()
    assert old["key_zone"].tolist() == ["mid", "south"]


@pytest.mark.parametrize("form", CLASSIC)
def test_cut_classic_netcdf_is_refused(rw, stored, form):
    weather(rw.folder / "whole.nc", stored, form)
    whole = (rw.folder / "whole.nc").read_bytes()
    for cut in (
        whole[:-3],
        whole[:70],
        whole[:4] + b"\x7f" + whole[5:],
        whole[:12] + b"\x7f" * 8 + whole[20:],
    ):
        source = rw.text(cut, ".nc")
        rw.refuses(3, "percentile", f"{source}:t", "-p", 50, naming=[source.name, "cut off"])


def matlab(path, **variables):
    """As MATLAB's save -v7.3 lays them out."""

    def add(group, name, value, kind):
        dataset = group.create_dataset(name, data=np.atleast_2d(value).T)
        dataset.attrs["MATLAB_class"] = np.bytes_(kind)
        return dataset

    def letters(words):
        return np.array(
            [np.frombuffer(word.ljust(max(map(len, words))).encode("utf-16-le"), "u2") for word in words]
        )

    with h5py.File(path, "w", userblock_size=512) as file:
        store = file.create_group("#refs#")
        for name, value in variables.items():
            if isinstance(value, list):
                cells = [
                    add(store, f"{name}{n}", letters([word]), "char").ref for n, word in enumerate(value)
                ]
                add(file, name, np.array(cells, h5py.ref_dtype)[:, None], "cell")
            elif isinstance(value, tuple):
                add(file, name, letters(value), "char")
            else:
                add(file, name, value, "double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def test_matlab_arrays_have_matlabs_shape(rw, rng):
    cube = rng.normal(size=(5, 4, 3))
    matlab(rw.folder / "a.mat", cube=cube)
    assert np.array_equal(rw.everywhere("sort", "a.mat")["sorted"], np.sort(cube, axis=0))


def test_matlab_vectors_and_text_are_keys(rw):
    words, x = ["né", "a", "né", "a"], np.arange(8.0).reshape(4, 2)
    matlab(
        rw.folder / "a.mat",
        x=x,
        cells=words,
        padded=tuple(words),
        row=np.array([2.0, 1, 2, 1]),
        column=x[:, :1],
    )
    for key, names in (("cells", ["a", "né"]), ("padded", ["a", "né"]), ("row", [1, 2])):
        out = rw.once("group", "a.mat:x", "--by", key, "--stats", "sum")
        assert (out[f"key_{key}"].tolist(), out["sum"].tolist()) == (names, [[8, 10], [4, 6]])
    assert rw.once("percentile", "a.mat:row,column", "-p", 100)["percentiles"].tolist() == [[2, 6]]
    assert rw.once("tree", "train", "a.mat:x", "--label", "cells")["classes"].tolist() == ["a", "né"]


def test_matlab_kinds_that_are_no_numbers(rw):
    matlab(rw.folder / "a.mat", when=np.ones(6), none=np.zeros(2), word=("abc",))
    with h5py.File(rw.folder / "a.mat", "r+") as file:
        file["when"].attrs.update(MATLAB_class=np.bytes_("datetime"), MATLAB_object_decode=3)
        file["none"].attrs["MATLAB_empty"] = 1
        file.create_group("thin").attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=3)
        file["thin/data"] = [1.0]
    for name, cause in (
        ("when", "datetime"),
        ("none", "no values"),
        ("thin", "sparse"),
        ("thin/data", "no dataset"),
        ("word", "integers"),
    ):
        rw.refuses(3, "percentile", f"a.mat:{name}", "-p", 50, naming=[cause])
    rw.refuses(3, "inspect", rw.text(b"MATLAB 5.0 MAT-file\0\1IM", ".mat"), naming=["-v7.3"])


ROW = [
    ("id", ">i2"),
    ("kind", "S3"),
    ("at", [("x", "f4"), ("y", "f8")]),
    ("p", "f4", (2,)),
    ("name", h5py.string_dtype()),
]


def events(rng, count):
    rows = np.zeros(count, ROW)
    rows["id"], rows["kind"] = rng.integers(0, 9, count), rng.choice(["mu", "tau"], count)
    rows["name"] = rng.choice(["é", "b"], count).astype(object)
    for field in (rows["at"]["x"], rows["at"]["y"], rows["p"]):
        field[...] = rng.integers(0, 999, field.shape) / 8
    lines = (
        f"{r['id']},{r['kind'].decode()},{r['at']['x']},{r['at']['y']},{r['p'][0]},{r['p'][1]},{r['name']}\n"
        for r in rows
    )
    return rows, "id,kind,at.x,at.y,p[0],p[1],name\n" + "".join(lines)


@pytest.mark.parametrize(
    "job",
    [
        ("percentile", "{}", "-p", "40"),
        ("group", "{}:at.y", "--by", "kind,name", "--stats", "sum,argmin"),
        ("tree", "train", "{}", "--label", "last", "--ignore", "3-5", "--max-depth", "3"),
        ("apsp", "{}:kind,name,id"),
    ],
)
def test_compound_rows_are_a_table(rw, rng, job):
    rows, text = events(rng, 40_000)
    compound, table = (
        [word.format(source) for word in job] for source in (rw.array(rows, chunks=(999,)), rw.text(text))
    )
    assert rw.everywhere(*compound, also=("--threads", 2)).bits() == rw.once(*table).bits()


def test_compound_rows_among_other_datasets(rw, rng):
    rows, _ = events(rng, 9)
    with h5py.File(rw.folder / "a.h5", "w") as file:
        file["run/events"], file["others"], file["odd"] = rows, rows[:2], np.arange(9) % 2
    rw.refuses(3, "percentile", "a.h5", "-p", 50, naming=["run/events", "others"])
    rw.refuses(3, "convert", "a.h5", naming=["is a table"])
    out = rw.once("sort", "a.h5:run/events/p[1],run/events/at.x")["sorted"]
    assert out.dtype == "f4" and np.array_equal(out, np.sort([rows["p"][:, 1], rows["at"]["x"]]).T)
    for key, values in (("id", rows["id"]), ("odd", np.arange(9) % 2)):
        counts = rw.once("group", "a.h5:run/events", "--by", key)["count"]
        assert np.array_equal(counts[:, 0], np.unique(values, return_counts=True)[1])


def test_pattern_joins_along_time(rw, stored):
    parts = [
        weather(rw.folder / "w_1.nc", stored[:20], CLASSIC[0]),
        weather(rw.folder / "w_2.nc", stored[20:], first_day=20, scale=0.25),
    ]
    out = rw.everywhere("sort", "w_*.nc:t", "--axis", "lat", "--rows", "15:30")
    assert np.array_equal(out["sorted"], np.sort(np.concatenate(parts)[15:30], axis=1), equal_nan=True)
    assert out["time"].tolist() == list(range(15, 30))
    zones = rw.everywhere("group", "w_?.nc", "--by", "zone", "--stats", "count")
    assert zones["count"].sum() == (stored != -99).sum() and zones["count"].shape == (2, 41)
    assert rw.once("group", "w_*.nc:t", "--by", "time").result["groups"] == 41
    rw.refuses(2, "percentile", "w_*.nc:t", "-p", 50, "-o", "w_2.nc", "--force", naming=["input"])
    rw.refuses(2, "percentile", "w_1.nc", "w_2.nc", "-p", 50, naming=["quotes"])


def test_pattern_of_files_that_disagree(rw, stored):
    weather(rw.folder / "w_1.nc", stored)
    for change, cause in (({"lat": (30, 20, 10)}, "coordinate lat"), ({"units": "C"}, "units")):
        weather(rw.folder / "w_2.nc", stored, first_day=41, **change)
        rw.refuses(3, "percentile", "w_*.nc:t", "-p", 50, naming=["w_1.nc", "w_2.nc", cause], ranks=(1, 2))
    weather(rw.folder / "w_2.nc", stored)
    rw.refuses(3, "percentile", "w_*.nc:t", "-p", 50, naming=["overlap"])
    weather(rw.folder / "w_2.nc", stored, since=2001)
    assert len(rw.once("sort", "w_*.nc:t", "--axis", "lat")["time"]) == 2 * len(stored)


def test_pattern_of_more_files_than_may_be_open(rw):
    for day in range(300):
        np.save(rw.folder / f"{day:03}.npy", np.full((day % 3, 2), day, "i2" if day % 2 else "f4"))
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))}
    expected = np.repeat(np.arange(300), np.arange(300) % 3)
    assert rw.lines("sort", "*.npy", "--axis", 1, **few)[1:] == [f"{day},{day}" for day in expected]


def test_pattern_of_tables(rw):
    for name, text in enumerate(["zip,x\n7,1\n7,2\n", "X;zip\n0,5;007\n", "zip,x\n", "zip,x\n7,\n"]):
        (rw.folder / f"{name}.csv").write_text(text)
    out = rw.everywhere("group", "*.csv", "--by", "zip", "--stats", "sum,argmax")
    assert [out[name].tolist() for name in ("key_zip", "sum", "argmax")] == [["007", "7"], [0.5, 3], [2, 1]]
    (rw.folder / "4.csv").write_text("zip,x\n7,3\n7,three\n")
    rw.refuses(3, "percentile", "*.csv:x", "-p", 50, naming=["4.csv, line 3", "three"], ranks=(1, 3))
    (rw.folder / "4.csv").write_text("7,3\n7,4\n")
    rw.refuses(3, "percentile", "*.csv:x", "-p", 50, naming=["4.csv, line 1", "same header"])


@pytest.mark.heavy
def test_declared_sizes_past_the_limits(rw):
    with h5py.File(rw.folder / "a.h5", "w") as file:
        file.create_dataset("numbers", (2**50,), "f4", chunks=(1024,))
        file.create_dataset("texts", (2**32,), h5py.string_dtype(), chunks=(1024,))
        file["few"] = [1, 2]
    rw.refuses(3, "percentile", "a.h5:numbers", "-p", 50, naming=[2**50])
    rw.refuses(3, "group", "a.h5:few", "--by", "texts", naming=[2**32])
    for shape, cause in (((2**40, 2**40, 0), "2^56"), ((1,) * 33, "33 axes"), ((10**12,), "cut off")):
        header = f"{{'descr': '<i1', 'fortran_order': False, 'shape': {shape}}}".encode()
        source = rw.text(b"\x93NUMPY\1\0" + np.uint16(len(header)).tobytes() + header + b"\0", ".npy")
        rw.refuses(3, "percentile", source, "-p", 50, naming=[cause])
    labels = rw.array(np.arange(2**22 + 1, dtype="i4"))
    rw.refuses(3, "knn", labels, "--label", labels, "-k", 1, "--dry-run", naming=[2**22, "classes"])


def test_text_fields_are_no_values(rw):
    source = rw.array(np.array([("1.5", 1), ("2.5", 2)], [("s", "S3"), ("n", "i4")]))
    rw.refuses(3, "percentile", f"{source}:s", "-p", 50, naming=["column s holds text"])


def stations(path, names, form="NETCDF3_CLASSIC", day=0, height=(5, 7)):
    coordinates = {
        "time": ("time", [day], {"units": "days since 2000"}),
        "station": names,
        "height": ("station", list(height)),
    }
    xarray.Dataset({"t": (("time", "station"), [[10, -5]]), "v": ("member", [1, 2])}, coordinates).to_netcdf(
        path, format=form
    )


def test_a_dimension_without_values_is_no_dataset(rw):
    stations(rw.folder / "a.nc", ["Bonn", "Oslo"], "NETCDF4")
    rw.refuses(3, "group", "a.nc:v", "--by", "member", naming=["no dataset 'member'"])


def test_coordinates_of_letters_and_further_ones(rw):
    stations(rw.folder / "s0.nc", ["Köln", "Oslo"])
    copy = rw.once("convert", "s0.nc:t").path
    for source in ("s0.nc:t", copy):
        assert rw.lines("percentile", source, "-p", 0)[1:] == ["Köln,1,10", "Oslo,1,-5"]
        assert rw.once("group", source, "--by", "height")["key_height"].tolist() == [5, 7]
    stations(rw.folder / "s1.nc", ["Oslo", "Köln"], day=1)
    rw.refuses(3, "percentile", "s?.nc:t", "-p", 0, naming=["coordinate station"])
    stations(rw.folder / "s1.nc", ["Köln", "Oslo"], day=1, height=(5, 8))
    rw.refuses(3, "percentile", "s?.nc:t", "-p", 0, naming=["s1.nc", "coordinate height"])
