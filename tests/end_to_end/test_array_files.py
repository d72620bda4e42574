"""The reader of arrays and tables. Sorting with indices shows every value that it delivers, and where."""

import gzip

import h5py
import numpy as np
import pytest


def as_read(rw, *words, ranks=1):
    outcome = rw.once("sort", *words, "--indices", "--axis", 0, ranks=ranks)
    values = np.empty_like(outcome["sorted"])
    np.put_along_axis(values, outcome["indices"] - outcome["indices"].min(), outcome["sorted"], 0)
    return values


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"dtype": ">i4"},
        {"chunks": (7, 4, 300)},
        {"chunks": (7, 4, 300), "compression": "gzip"},
        {"chunks": (1, 9, 1500), "compression": "gzip", "shuffle": True},
        {"chunks": (20, 2, 77), "compression": "gzip", "fletcher32": True},
        {"chunks": (20, 2, 77), "compression": "gzip", "dtype": ">i4"},
    ],
)
def test_hdf5_layouts(rw, rng, layout):
    values = rng.integers(-1000, 1000, (20, 9, 1500), "i4")
    path = rw.array(values, **layout)
    np.testing.assert_array_equal(
        as_read(rw, path, "--rows", "3:19", "--memory", "300K", ranks=2), values[3:19]
    )
    everything = rw.once("sort", path, "--axis", "all", "--memory", "2M", ranks=3)["sorted"]
    np.testing.assert_array_equal(everything, np.sort(values, axis=None))


def test_chunks_that_were_never_written_or_passed_over_their_filter(rw):
    with h5py.File(rw.folder / "holes.h5", "w") as file:
        dataset = file.create_dataset("x", (6,), "i2", chunks=(2,), compression="gzip", fillvalue=9)
        dataset[:2] = 1
        dataset.id.write_direct_chunk((4,), np.array([2, 3], "i2").tobytes(), filter_mask=1)
    assert list(as_read(rw, "holes.h5")) == [1, 1, 9, 9, 2, 3]


def test_a_damaged_chunk(rw, rng):
    path = rw.array(rng.integers(0, 9, (100, 6)), chunks=(100, 2), compression="gzip")
    with h5py.File(path, "r+") as file:
        file["x"].id.write_direct_chunk((0, 4), b"no zlib stream")
    rw.refuses(3, "percentile", path, "-p", 50, naming=["damaged"], ranks=(1, 3))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "<f2", ">i4", "<f8"])
def test_npy(rw, rng, order, dtype):
    values = np.array(rng.integers(0, 99, (5, 3, 4)), dtype, order=order)
    np.save(rw.folder / "x.npy", values)
    np.testing.assert_array_equal(as_read(rw, "x.npy", ranks=2), values)


def test_npy_that_cannot_be_used(rw):
    np.save(rw.folder / "x.npy", np.ones(100))
    rw.refuses(3, "sort", rw.text((rw.folder / "x.npy").read_bytes()[:-1], ".npy"), naming=["cut off"])
    rw.refuses(3, "sort", rw.text("1,2\n", ".npy"), naming=["not a .npy"])
    np.save(rw.folder / "x.npy", np.ones(3, complex))
    rw.refuses(3, "sort", "x.npy", naming=["integers or floats"])
    np.save(rw.folder / "x.npy", np.ones((0, 3)))
    rw.refuses(3, "sort", "x.npy", naming=["no values"])


def test_npy_is_a_graph_too(rw):
    np.save(rw.folder / "x.npy", np.array([[0, 2], [0, 0]], "u1"))
    np.testing.assert_array_equal(rw.once("apsp", "x.npy")["distances"], [[0, 2], [np.inf, 0]])


@pytest.mark.parametrize(
    ("values", "attributes", "options", "valid"),
    [
        (np.array([1, 1e20], "f4"), {"missing_value": 1e20}, [], [1]),
        (np.array([1, -999.9, np.inf], "f2"), {}, ["--missing", "-999.9,1e9"], [1, np.inf]),
        (np.array([1, 0.0, -0.0]), {}, ["--missing", "0"], [1]),
        (np.array([-1, -2, 3], "i1"), {"_Unsigned": "true", "_FillValue": np.int8(-1)}, [], [3, 254]),
        (np.array([255, 1, 2, 3], "u1"), {"missing_value": [1, 2, -1]}, [], [3, 255]),
        (np.array([2**64 - 1, 4], "u8"), {}, ["--missing", str(2**64 - 1)], [4]),
    ],
)
def test_markers(rw, values, attributes, options, valid):
    outcome = rw.once("percentile", rw.array(values, attributes), "-p", "0,100", *options)
    assert (outcome["count"], list(outcome["percentiles"])) == (len(valid), [valid[0], valid[-1]])


def test_datasets_side_by_side(rw):
    with h5py.File(rw.folder / "t.h5", "w") as file:
        file["a"] = np.array([3, 1], "u1")
        file["b"] = np.array([2**60 + 1, -5])
        file["c"] = [0.5, np.nan]
        file["long"] = [1, 2, 3]
        file["square"] = np.eye(2)
        file["a"].attrs["_FillValue"] = 1
    assert rw.lines("sort", "t.h5:b,a", ranks=3) == ["b,a", "-5,3", f"{2**60 + 1},"]
    assert rw.lines("percentile", "t.h5:a,c", "-p", 50) == ["column,count,p50", "a,1,3", "c,1,0.5"]
    assert rw.lines("sort", "t.h5", "--ignore", "a,b,c,square") == ["long", "1", "2", "3"]
    rw.refuses(3, "sort", "t.h5", naming=["a, b, c, long, square"])
    rw.refuses(3, "sort", "t.h5:a,z", naming=["'z'", "a, b, c"], ranks=(1, 3))
    rw.refuses(3, "sort", "t.h5:a,long", naming=["one length"])
    rw.refuses(3, "sort", "t.h5:a,square", naming=["2 axes"])


TABLE = "name,zip,size,cost\nNA,00501,3,1.5\nx,10001,NA,?\n,20001,1,0.25\n"


def test_text_columns_are_left_out_unless_selected(rw):
    path = rw.text(gzip.compress(TABLE.encode()), ".csv.gz")
    outcome = rw.once("percentile", path, "-p", 0)
    assert list(outcome["column"]) == ["size", "cost"]
    assert "left out as text: name, zip" in outcome.stderr
    assert rw.lines("percentile", path, "-p", 0, "--ignore", "size")[1:] == ["cost,2,0.25"]
    assert rw.lines("percentile", f"{path}:zip,last", "-p", 0)[1:] == ["zip,3,501", "cost,2,0.25"]
    rw.refuses(3, "percentile", f"{path}:name", "-p", 0, naming=["line 3", "not a number"])


def test_a_stray_word_is_never_dropped(rw):
    path = rw.text("a,b\n" + "1,2\n" * 20 + "1,oops\n")
    rw.refuses(3, "percentile", path, "-p", 50, naming=["line 22", "oops"], ranks=(1, 3))
    assert rw.lines("percentile", path, "-p", 50, "--missing", "oops")[2] == "b,20,2"


def test_inspect_a_table(rw):
    assert rw.lines("inspect", rw.text(TABLE)) == [
        "name,type,shape,missing,notes",
        "name,text,3,1,",
        "zip,text,3,0,has leading zeros",
        "size,int64,3,1,",
        "cost,float64,3,1,",
    ]
    assert rw.lines("inspect", rw.text("colour\nred\nblue\nred\n"))[1] == "colour,text,3,0,"
    assert rw.lines("inspect", rw.text("red\nblue\nred\n"))[1] == "0,text,3,0,"


def test_inspect_datasets(rw):
    with h5py.File(rw.folder / "t.h5", "w") as file:
        file["g/packed"] = np.array([[1, 2], [2, 2], [0, 0]], "i2")
        file["g/packed"].attrs.update(scale_factor=2, _FillValue=2, units="m")
        file["names"] = ["a", "b"]
        file["one"] = np.nan
    assert rw.lines("inspect", "t.h5", ranks=2)[1:] == [
        "g/packed,float64,3 x 2,3,units m; packed as int16",
        "names,text,2,,",
        "one,float64,scalar,1,",
    ]


def test_a_spreadsheet_error_starts_a_row_and_no_comment(rw):
    path = rw.text("#,b\n1,10\n#N/A,2000\n# a remark, 7\n")
    assert rw.lines("percentile", path, "-p", 100, "--missing", "#N/A")[1:] == ["#,1,1", "b,2,2000"]
    assert rw.lines("sort", rw.text("a,b\n7,1\n#8,2\n")) == ["a,b", "7,1"]


@pytest.mark.parametrize("text", ["Body mass\n10\n20\n30\n", "Some birds\nBody mass\n10\n20\n30\n"])
def test_one_column_whose_name_has_a_space(rw, text):
    assert rw.lines("percentile", rw.text(text), "-p", 50)[1:] == ["Body mass,3,20"]


def test_one_column_of_decimal_commas_or_two(rw):
    words = ("percentile", rw.text("Wert\n1,5\n2,5\n3,7\n"), "-p", 50)
    rw.refuses(3, *words, naming=["line 2", "--decimal"])
    assert rw.lines(*words, "--decimal", ",")[1:] == ["Wert,3,2.5"]
    assert rw.lines(*words, "--delimiter", ",")[1:] == ["0,3,2", "1,3,5"]


def test_years_above_a_single_row(rw):
    years = rw.text("country,2019,2020\nA,1.5,2.5\n")
    assert rw.asks(("sort", f"{years}:2020"), "--header", "yes")["sorted"].tolist() == [2.5]


def test_many_small_chunks(rw, rng):
    values = rng.integers(0, 99, (3000, 5))
    np.testing.assert_array_equal(as_read(rw, rw.array(values, chunks=(1, 2)), "--rows", "1:"), values[1:])


def test_what_values_mean_is_carried(rw):
    attributes = {"units": "days since 2000-01-01", "calendar": "360_day", "missing_value": "-9"}
    outcome = rw.once("sort", rw.array([-9.0, 4], attributes))
    np.testing.assert_array_equal(outcome["sorted"], [4, np.nan])
    with h5py.File(outcome.path) as file:
        assert file["sorted"].attrs["calendar"] == "360_day"
    assert rw.lines("percentile", rw.text("a,b\n1,2\n"), "-p", 50, "--axis", "all")[1] == "all,2,1.5"
