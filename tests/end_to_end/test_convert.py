"""What convert writes gives the same results as its original."""

import gzip

import h5py
import numpy as np
import pytest
import xarray
from conftest import ROOT
from test_datasets import CLASSIC, events, matlab, weather

TABLE = """zip;land;n;km;big;id;few;class
00501;NA;1;1,5;9007199254740993;18446744073709551615;0;b
00544;DE;;-0,0;-5;18446744073709551614;1;a
00501;;3;NA;7;18446744073709551615;0;b
10001;NA;4;2,25;9007199254740992;3;1;a
"""


def converted(rw, *words, ranks=2):
    return rw.once("convert", *words, ranks=ranks).path


def assert_same(rw, job, original, copy):
    first, second = (rw.once(*(word.format(source) for word in job.split())) for source in (original, copy))
    assert first.bits() == second.bits(), job


def test_table(rw):
    source = rw.text(TABLE)
    copy = converted(rw, source)
    for job in [
        "percentile {} -p 0,50",
        "sort {}:big",
        "sort {}:zip,2 --missing 3",
        "sort {}:km",
        "percentile {}:zip -p 0 --missing 544",
        "group {} --by land,zip --ignore id --numbers big --stats min,sum",
        "group {}:km --by id",
        "group {}:km --by land --missing NA",
        "knn {0}:few,big {0} --label class -k 2 --numbers big",
        "tree train {} --label last --categorical few --numbers big,id",
        "apsp {}:zip,class,few",
        "convert {}",
    ]:
        assert_same(rw, job, source, copy)
    assert [line.split(",")[:4] for line in rw.lines("inspect", copy)] == [
        line.split(",")[:4] for line in rw.lines("inspect", source)
    ]
    with xarray.open_dataset(copy) as opened:
        assert opened["column"].values.tolist() == TABLE.split("\n")[0].split(";")


def test_declared_order_and_models(rw, samples):
    source = samples / "weather.arff"
    copy = converted(rw, source)
    assert_same(rw, "tree train {} --label play --algorithm id3", source, copy)
    model = rw.once("tree", "train", copy, "--label", "play").path
    assert_same(rw, f"tree predict {model} {{}}", source, copy)


def test_large_table_without_a_header(rw, rng):
    source = rw.text("".join(f"{a},{b},k{a % 7}\n" for a, b in rng.integers(0, 10**6, (100_000, 2))))
    copy = converted(rw, source, ranks=3)
    assert (
        rw.everywhere("group", copy, "--by", "last").bits() == rw.once("group", source, "--by", "last").bits()
    )
    part = converted(rw, f"{source}:1,2", "--rows", "5:90")
    assert (
        rw.once("sort", part)["sorted"].tolist()
        == rw.once("sort", f"{source}:1", "--rows", "5:90")["sorted"].tolist()
    )


def test_stray_words_stay_a_fault(rw):
    source = rw.text("a,b\n" + "1,2\n0,2\n" * 20 + "lost,2\n")
    out = rw.once("convert", source)
    assert "line 42" in out.stderr
    rw.refuses(3, "percentile", out.path, "-p", 50, naming=["lost", "--missing"])
    assert_same(rw, "percentile {} -p 50 --missing lost", source, out.path)


@pytest.mark.parametrize(
    "text, suffix, form",
    [
        ("p sp 5 3\na 1 2 7\na 1 2 3\na 2 4 -1\n", ".gr", ()),
        ("3 1 1\n2 4\n1 4\n", ".graph", ()),
        ("%%MatrixMarket matrix coordinate real general\n2 2 0\n", ".mtx", ()),
        ("a b 0.5\nb c 1.25\nc d inf\n", ".txt", ("--format", "edges")),
        ("10,20\n20,5\n", ".csv", ("--format", "edges")),
        (",a,b\na,0,3\nb,,0\n", ".csv", ("--format", "matrix")),
        ("target,source,km\nb,a,1.5\nc,b,2\n", ".csv", ()),
        ("0 1 0 0\n0 0 2 0\n0 0 0 3\n4 0 0 0\n", ".txt", ()),
    ],
)
def test_graphs(rw, text, suffix, form):
    source = rw.text(text, suffix)
    copy = converted(rw, source, *form)
    for job in ("apsp {} --predecessors", "apsp {} --undirected --unweighted"):
        assert_same(rw, job, source, copy)


def test_a_header_that_a_graph_would_not_have(rw):
    source = rw.text("a,b\nb,c\nc,d\n")
    rw.refuses(3, "apsp", converted(rw, source), naming=["--header"])
    assert_same(rw, "apsp {}", source, converted(rw, source, "--header", "no"))


def test_lost_spelling_is_not_made_up(rw):
    merging = rw.text("from,to\n1.10,1.1\n1.1,x\n")
    assert_same(rw, "apsp {}", merging, converted(rw, merging))
    padded = converted(rw, rw.text("from,to\n1.10,2\n2,x\n"))
    rw.refuses(3, "apsp", padded, naming=["column from", "--format edges"])
    model = rw.once("tree", "train", rw.text("k,c\nNA,p\nDE,q\n7,q\n"), "--label", "c").path
    rw.refuses(3, "tree", "predict", model, converted(rw, rw.text("k\nNA\n7\n")), naming=["column k"])


@pytest.mark.parametrize("name", ["+1", "-0", "1.000"])
def test_integers_spelt_otherwise_do_not_become_other_names(rw, name):
    source, options = rw.text(f"from;to\nx;{name}\n1;2\n0;1000\n"), ("--decimal", ",")
    assert rw.once("apsp", source, *options)["vertices"].tolist() == sorted(
        ["0", "1", "1000", "2", "x", name]
    )
    copy = converted(rw, source, *options)
    for each in (copy, converted(rw, copy)):
        rw.refuses(3, "apsp", each, naming=["column to", "as it was spelt"])
    assert rw.once("sort", f"{copy}:to")["sorted"].tolist() == sorted([int(name.replace(".", "")), 2, 1000])


def test_time_without_a_common_coordinate_stays_the_row_axis(rw):
    for year in (0, 1):
        time = ("time", [0.0, 1, 2], {"units": f"days since 200{year}-01-01"})
        values = ("x", "time"), np.array([[1.0, 2, 3], [10, 20, 30]]) + year
        xarray.Dataset({"v": values}, {"time": time}).to_netcdf(rw.folder / f"year{year}.nc")
    copy = converted(rw, "year*.nc:v")
    for source in ("year*.nc", copy, converted(rw, copy)):
        assert rw.once("percentile", f"{source}:v", "-p", 50)["percentiles"].tolist() == [[2.5, 20.5]]
        assert_same(rw, "sort {}:v --rows 1:5", "year*.nc", source)


def test_pattern_of_netcdf(rw, rng):
    for part, form in enumerate((CLASSIC[0], "NETCDF4")):
        weather(rw.folder / f"w{part}.nc", rng.integers(-99, -95, (7, 3)).astype("i2"), form, 7 * part)
    copy = converted(rw, "w*.nc")
    for job in ("group {}:t --by zone --stats min,mean", "percentile {}:t -p 25", "sort {}:t --axis lat"):
        assert_same(rw, job, "w*.nc", copy)
    with h5py.File(copy) as file:
        assert (file["t"].dtype, file["t"].chunks, file["t"].attrs["units"]) == ("i2", None, "K")


def test_other_arrays(rw, rng):
    matlab(
        rw.folder / "a.mat",
        x=rng.normal(size=(3, 4)),
        mask=np.array([[1.0], [2], [1], [2]]),
        name=["p", "q", "p"],
    )
    copy = converted(rw, "a.mat")
    for job in ("group {}:x --by mask", "group {}:x --by name"):
        assert_same(rw, job, "a.mat", copy)
    np.save(rw.folder / "f.npy", np.asfortranarray(rng.normal(size=(5, 2, 3)).astype(">f2")))
    assert_same(rw, "sort {}", "f.npy", converted(rw, "f.npy"))
    rows = rw.array(events(rng, 50)[0])
    assert_same(rw, "group {}:at.x,p[0] --by name", rows, converted(rw, rows))


def test_damage_is_refused(rw):
    table, graph = converted(rw, rw.text(TABLE)), converted(rw, rw.dimacs(3, [(0, 1, 1)]))
    with h5py.File(table, "r+") as file:
        file["codes"][1, 0] = 99
    with h5py.File(graph, "r+") as file:
        file["target"][0] = 3
    rw.refuses(3, "group", f"{table}:n", "--by", "zip", naming=["row 1", "damaged"], ranks=(1, 2))
    rw.refuses(3, "apsp", graph, naming=["edge 0", "damaged"])
    rw.refuses(2, "convert", table, "-o", "out.csv", naming=[".h5"])


@pytest.mark.parametrize(
    "name, job", [("table", "group {} --by land,zip --ignore id --numbers big"), ("graph", "apsp {}")]
)
def test_files_of_format_1_open(rw, samples, name, job):
    """They were converted from TABLE, and from input/ferries.csv with --format edges."""
    copy = rw.text(gzip.decompress((ROOT / f"tests/stored/{name}.h5.gz").read_bytes()), ".h5")
    assert_same(rw, job, rw.text(TABLE) if name == "table" else samples / "ferries.csv", copy)
