"""The files that knn takes: published sets of vectors, and tables of queries."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

TYPES = {
    ".fvecs": "f4",
    ".bvecs": "u1",
    ".ivecs": "i4",
    ".fbin": "f4",
    ".u8bin": "u1",
    ".i8bin": "i1",
    ".ibin": "i4",
}


def vector_bytes(x, suffix):
    x = x.astype(TYPES[suffix])
    if suffix.endswith("bin"):
        return np.array(x.shape, "u4").tobytes() + x.tobytes()
    return b"".join(np.int32(len(row)).tobytes() + row.tobytes() for row in x)


@pytest.mark.parametrize("suffix", TYPES)
def test_vector_files(rw, rng, suffix):
    x = rng.integers(-100, 100, (50, 7)).astype(TYPES[suffix])
    content = vector_bytes(x, suffix)
    path = rw.text(content, suffix)
    assert_array_equal(rw.once("knn", path, path, "-k", 50, ranks=2)["distances"], np.sort(cdist(x, x)))
    assert_array_equal(rw.once("sort", path)["sorted"], np.sort(x, axis=0))
    for cut in (content[:-1], content[:3]):
        rw.refuses(3, "knn", rw.text(cut, suffix), "-k", 1, naming=[suffix])


def test_vector_files_that_are_not_what_they_say(rw):
    x = np.ones((6, 3))
    rw.refuses(3, "knn", rw.text(vector_bytes(x, ".fbin"), ".u8bin"), "-k", 1, naming=["6 x 3 uint8"])
    ragged = vector_bytes(x, ".fvecs") + vector_bytes(np.ones((1, 7)), ".fvecs")
    rw.refuses(3, "knn", rw.text(ragged, ".fvecs"), "-k", 1, naming=["row 6", "7"], ranks=(1, 2))
    with_distances = rw.text(vector_bytes(x, ".ibin") + bytes(72), ".ibin")
    assert rw.lines("inspect", with_distances)[1].split(",")[1:3] == ["int32", "6 x 3"]


def test_ann_benchmarks(rw, rng):
    x, q = rng.normal(size=(80, 5)), rng.normal(size=(4, 5))
    for distance in ("angular", "jaccard"):
        with h5py.File(rw.folder / f"{distance}.hdf5", "w") as file:
            file.update(train=x, test=q, neighbors=np.zeros((4, 9), "i4"))
            file.attrs["distance"] = distance
    assert_array_equal(
        rw.once("knn", "angular.hdf5", "-k", 80)["neighbors"], np.argsort(cdist(q, x, "cosine"))
    )
    rw.refuses(3, "knn", "jaccard.hdf5", "-k", 1, naming=["jaccard", "--metric"])
    out = rw.once("knn", "jaccard.hdf5", "-k", 80, "--metric", "euclidean")
    assert_array_equal(out["neighbors"], np.argsort(cdist(q, x)))


def test_hdf5_queries_laid_out_like_the_data(rw):
    for name, x, y in [
        ("train", [[0], [10]], ["low", "high"]),
        ("test", [[1], [2], [8]], ["low", "high", "high"]),
    ]:
        with h5py.File(rw.folder / f"{name}.h5", "w") as file:
            file.update(x=x, y=np.array(y, "S"))
    assert rw.once("knn", "train.h5", "test.h5", "--label", "y", "-k", 1).result["correct"] == 2


TRAINING = "name,x,kind,y\nant,0,01,0\nbee,0,7,10\ncow,10,z,0\n"


@pytest.mark.parametrize(
    ("queries", "options", "correct"),
    [
        ("name,x,kind,y\np,1,7,9\nq,9,01,1\n", (), 1),
        ("Y;extra;X\n9;5;1\n1;5;9\n", (), None),
        ("kind,y,x\n7,9,1\n7,1,9\n", (), 1),
        ("p,1,7,9\nq,9,z,1\n", (), 2),
        ("p,1,9\nq,9,1\n", (), None),
        ("1 9\n9 1\n", (), None),
        ("x,y,kind\n1,9,?\n9,1,?\n", (), None),
        ("x,y,kind\n1,9,7\n9,1,?\n", (), 1),
        ("x,y,real\n1,9,7\n9,1,z\n", ("--truth", "real"), 2),
        ("1,9,7\n9,1,7\n", ("--truth", "last"), 1),
    ],
)
def test_query_tables(rw, queries, options, correct):
    out = rw.once("knn", rw.text(TRAINING), rw.text(queries), "--label", "kind", "-k", 1, *options)
    assert out["prediction"].tolist() == ["7", "z"]
    assert out.result.get("correct") == correct


def test_query_tables_that_do_not_match(rw):
    words = ("--label", "kind", "-k", 1)
    training, renamed = rw.text(TRAINING), rw.text("x,height\n1,9\n")
    rw.refuses(3, "knn", training, renamed, *words, naming=["line 1", "no column", "y", ":0-1"])
    assert rw.once("knn", training, f"{renamed}:0-1", *words)["prediction"].tolist() == ["7"]
    rw.refuses(3, "knn", training, rw.text("1,2,3,4,5\n"), *words, naming=["5 values"])
    rw.refuses(3, "knn", training, rw.text("x,y\n1,2\n3,oops\n"), *words, naming=["line 3", "oops"])
    rw.refuses(3, "knn", training, rw.text("x,y,kind\n1,9,1\n"), *words, naming=["none", "class"])
    out = rw.once("knn", training, rw.text("x,y,kind\n1,9,7\n1,9,seven\n"), *words)
    assert out.result["accuracy"] == 0.5 and "row 1" in out.stderr
    rw.refuses(
        3,
        "knn",
        rw.text("x,y\n1,no\n9,yes\n"),
        rw.text("x,y\n2,no\n8,Yes.\n"),
        "--label",
        "y",
        "-k",
        1,
        naming=["'Yes.'", "'yes'"],
    )


@pytest.mark.parametrize(
    ("data", "queries", "options"),
    [
        (",x,kind\n0,1,a\n50,9,b\n", ",x\n0,8\n", ()),
        ("x y kind\n1 1 1 a\n2 9 9 b\n", "x y\n1 8 8\n", ()),
        ("0,1,y\n1,1,a\n9,9,b\n", "0,1\n8,8\n", ("--header", "yes")),
    ],
)
def test_queries_follow_the_data(rw, data, queries, options):
    out = rw.once("knn", rw.text(data), rw.text(queries), "--label", "last", "-k", 1, *options)
    assert out["prediction"].tolist() == ["b"]


@pytest.mark.parametrize(
    ("data", "queries", "options", "remedy"),
    [
        ("x y kind\n7 1 1 a\n3 9 9 b\n", "3 8 8\n", (), "--header yes"),
        ("junk\n1,1,a\n9,9,b\n", "1,1\n8,8\n", ("--skip-rows", 1), "convert"),
        ("name,x,kind\np,1,a\nq,9,b\n", "1,8\n", (), "select the values"),
    ],
)
def test_tables_that_may_be_misread(rw, data, queries, options, remedy):
    rw.refuses(
        3, "knn", rw.text(data), rw.text(queries), "--label", "last", "-k", 1, *options, naming=[remedy]
    )


def test_a_header_is_stated_of_the_data_alone(rw):
    words = ("--label", "last", "-k", 1, "--header", "yes")
    out = rw.once("knn", rw.text("1999,2000\n1,7\n9,8\n"), f"{rw.text('2,7')}:0", *words)
    assert out["prediction"].tolist() == [7]


def test_a_query_that_could_have_a_decimal_comma(rw):
    words = ("knn", rw.text("x;kind\n3,0;4\n3,5;5\n"), rw.text("3,4\n"), "--label", "kind", "-k", 1)
    rw.refuses(3, *words, naming=["--decimal"])
    assert rw.once(*words, "--decimal", ",")["prediction"].tolist() == [5]


def test_a_selected_label_is_no_coordinate(rw):
    out = rw.once("knn", f"{rw.text(TRAINING)}:x,kind,y", rw.text("1,9\n"), "--label", "kind", "-k", 1)
    assert out["prediction"].tolist() == ["7"]


def test_datasets_are_matched_by_name(rw):
    for name in ("train.h5", "test.h5"):
        with h5py.File(rw.folder / name, "w") as file:
            file.update(a=[0, 9], b=[9, 0], both=[[0, 9], [9, 0]], y=[1, 2])
    for data, queries in [
        ("a,b", rw.text("b,a,y\n9,0,1\n0,9,2\n")),
        ("a,b", "test.h5:b,a"),
        ("both", "test.h5:both"),
    ]:
        assert rw.once("knn", f"train.h5:{data}", queries, "--label", "y", "-k", 1).result["correct"] == 2


def test_messages_and_results_keep_the_files_names_and_numbers(rw):
    table = rw.text("name,x,y\np,1,1\nq,2,?\nr,3,3\ns,4,4\n")
    rw.refuses(3, "knn", table, "-k", 1, naming=["row 1", "column y is missing"])
    assert rw.once("knn", table, "-k", 1, "--rows", "2:")["query"].tolist() == [2, 3]
