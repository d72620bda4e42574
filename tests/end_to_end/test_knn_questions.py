"""Radii, places, scales, names, lists of k and recall, against SciPy and scikit-learn."""

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler


def check_within(out, distances, radius):
    query, row = np.nonzero(distances <= radius)
    order = np.lexsort((row, distances[query, row], query))
    assert_array_equal(out["offsets"], np.searchsorted(query, np.arange(len(distances) + 1)))
    assert_array_equal(out["neighbors"], row[order])
    assert_allclose(out["distances"], distances[query, row][order], rtol=1e-12)
    assert out.result["pairs"] == len(row)


def test_rows_on_the_radius_are_within_it(rw, rng):
    x = rng.integers(0, 5, (400, 3))
    distances = cdist(x, x) + np.diag(np.full(400, np.inf))
    for radius in 0, 3**0.5, np.nextafter(3**0.5, 0):
        check_within(rw.once("knn", rw.array(x), "--radius", radius), distances, radius)


def test_pairs_stream_even_of_one_query(rw, rng):
    x, q = rng.integers(0, 9, (9000, 2)), np.array([[99, 99], [4, 4], [0, -4], [50, 0], [3, 3], [90, 0]])
    job, limit = ("knn", rw.array(x), rw.array(q), "--radius", 6, "--metric", "l1"), ("--memory", "300K")
    check_within(rw.everywhere(*job, also=limit), cdist(q, x, "cityblock"), 6)
    assert rw.once(*job, *limit).report["peak_bytes"] <= 300 << 10


def test_lists_of_any_length_in_each_format(rw):
    job = ("knn", rw.text("x,y\n0,0\n,\n1,0\n5,5\n"), rw.text("x,y\n9,9\n1,0\n,\n5,4\n9,9\n"), "--radius", 1)
    assert rw.once(*job)["offsets"].tolist() == [0, 0, 2, 2, 3, 3]
    assert rw.lines(*job, ranks=2) == ["query,rank,neighbor,distance", "1,0,2,0", "1,1,0,1", "3,0,3,1"]
    rw.lines(*job, "-o", "near.ivecs", ranks=2)
    assert np.fromfile(rw.folder / "near.ivecs", "i4").tolist() == [0, 2, 2, 0, 0, 1, 3, 0]
    rw.refuses(2, *job, "-o", "near.ibin", naming=["--radius"])


def test_kilometres_on_the_globe(rw, rng):
    x, q = (rng.uniform([-90, -180], [90, 360], (n, 2)) for n in (900, 300))
    distances = 6371.0088 * haversine_distances(np.radians(q), np.radians(x))
    out = rw.everywhere("knn", rw.array(x), rw.array(q), "-k", 800, "--metric", "haversine")
    assert_array_equal(out["neighbors"], np.argsort(distances)[:, :800])
    assert_allclose(out["distances"], np.sort(distances)[:, :800], rtol=1e-12, atol=1e-10)


def test_places_that_are_one(rw):
    places = rw.array([[90, 0], [90, 77], [10, 180], [10, -180], [-5, 350], [-5, -10]])
    out = rw.once("knn", places, "--radius", 0, "--metric", "haversine")
    assert out["neighbors"].tolist() == [1, 0, 3, 2, 5, 4]


def test_doubtful_places(rw):
    how = ("-k", 1, "--metric", "haversine")
    named, plain = rw.text("lng,lat\n120,30\n121,31\n"), rw.array([[120, 30], [121, 31]])
    rw.refuses(3, "knn", plain, *how, naming=["row 0", "120", "swapped"], ranks=(1, 2))
    rw.refuses(3, "knn", named, plain, *how, naming=["longitude first"])
    rw.refuses(3, "knn", rw.array(np.eye(3)), *how, naming=["3 coordinates"])
    rw.refuses(2, "knn", named, *how, "--scale", "minmax", naming=["--scale"])
    assert rw.once("knn", rw.array([[31, 121], [30, 120]]), named, *how)["neighbors"].tolist() == [[1], [0]]


@pytest.mark.parametrize("names", ["LongitudeDegrees,LatitudeDegrees", "shopLng,shopLat", "LON,y"])
def test_the_longitude_is_known_by_its_name(rw, names):
    paris, how = rw.text(f"{names}\n2.35,48.86\n"), ("-k", 1, "--metric", "haversine")
    london = (
        rw.text("id,latitude,longitude\n7,51.51,-0.13\n")
        if "y" not in names
        else rw.text("y,LON\n51.51,-0.13\n")
    )
    assert rw.once("knn", paris, london, *how)["distances"] == pytest.approx(343.6, abs=0.5)


def test_a_coordinate_names_the_degrees_and_times_name_rows(rw):
    time = ([0, 25], {"units": "days since 2000-01-01"})
    source = rw.netcdf("places.nc", [[2.35, 48.86], [-0.13, 51.51]], time=time, part=None)
    with netCDF4.Dataset(rw.folder / "places.nc", "a") as file:
        file.createVariable("part", str, ["part"])[:] = np.array(["lon", "lat"], object)
    line = rw.lines("knn", source, "-k", 1, "--metric", "haversine", "--id", "time")[1]
    assert line.startswith("2000-01-01,0,2000-01-26,343.")


def test_a_fraction_is_one_category_in_either_float_type(rw):
    for types in ("f4", "f8"), ("f8", "f4"):
        x, q = (rw.array(np.array(rows, kind)) for rows, kind in zip(([[0.1], [0.2]], [[0.2]]), types))
        assert rw.once("knn", x, q, "-k", 2, "--categorical", 0)["distances"].tolist() == [[0, 2**0.5]]
    table = rw.text("x,c\n1,a\n2,b\n")
    rw.refuses(3, "knn", f"{table}:x,c", "-k", 1, naming=["--categorical c"])


@pytest.mark.parametrize(("scale", "peer"), [("standard", StandardScaler), ("minmax", MinMaxScaler)])
def test_scales_and_categories(rw, rng, scale, peer):
    x, q = (rng.normal(size=(n, 3)) * [1e-4, 1e5, 0] + [0, 1e9, 0.1] for n in (300, 20))
    kinds, asked = rng.choice(["ash", "elm", "oak"], 300), rng.choice(["elm", "oak", "yew"], 20)
    data, queries = (
        rw.text("a,b,c,kind\n" + "".join(f"{a},{b},{c},{kind}\n" for (a, b, c), kind in zip(*columns)))
        for columns in ((x.tolist(), kinds), (q.tolist(), asked))
    )
    scaler = peer().fit(x)
    coded = [
        np.c_[scaler.transform(rows), own[:, None] == ["ash", "elm", "oak"]]
        for rows, own in ((q, asked), (x, kinds))
    ]
    out = rw.everywhere("knn", data, queries, "-k", 5, "--scale", scale, "--categorical", "kind")
    assert_array_equal(out["neighbors"], np.argsort(cdist(*coded))[:, :5])
    assert_allclose(out["distances"], np.sort(cdist(*coded))[:, :5], rtol=1e-9)


def test_a_gap_is_named_by_its_own_column(rw):
    table = rw.text("kind,a,b\nash,1,2\nelm,2,\noak,3,4\n")
    how = ("--categorical", "kind", "--scale", "standard")
    rw.refuses(3, "knn", table, "-k", 1, *how, naming=["row 1: column b is missing"], ranks=(1, 3))


def test_the_best_of_a_list_of_k(rw, rng):
    x = rng.normal(size=(500, 2))
    y = (x[:, 0] + rng.normal(size=500) > 0).astype(int)
    job = ("knn", rw.array(x[:400]), rw.array(x[400:]), "--label", rw.array(y[:400]))
    scores = {k: KNeighborsClassifier(k).fit(x[:400], y[:400]).score(x[400:], y[400:]) for k in (1, 21, 399)}
    rw.refuses(3, *job, "-k", "1,3", naming=["--truth"])
    out = rw.everywhere(*job, "--truth", rw.array(y[400:]), "-k", "399,1,21", also=("--memory", "1M"))
    assert out.result["scores"] == {str(k): score for k, score in scores.items()} and out.result["k"] == 21
    assert out.bits()[1] == rw.once(*job, "-k", 21).bits()[1]


def test_names_and_some_queries(rw):
    table = rw.text('name,x,kind\n007,0,a\n"b, c",1,a\n,,\nÅs,3,b\nlast,7,b\n', ".csv")
    job = ("knn", table, "--id", "name", "-k", 1, "--rows", "1:", "--query-rows", ":4")
    assert rw.lines(*job, ranks=2)[1:] == ['"b, c",0,Ås,2', ",0,,", 'Ås,0,"b, c",2']
    assert rw.lines(*job, "--label", "kind") == ["query,prediction", '"b, c",b', ",", "Ås,a"]
    out = rw.once("knn", table, "--id", "name", "-k", 1, "--query-rows", "1:2", ranks=2)
    assert [out[name].tolist() for name in ("query", "query_id", "neighbor_id")] == [[1], ["b, c"], [["007"]]]


def test_recall_counts_ties_once(rw):
    job = (
        "knn",
        rw.text("x,y\n0,0\n,\n1,0\n2,0\n-2,0\n9,0\n"),
        rw.text("x,y\n0,0\n9,0\n"),
        "-k",
        3,
        "--recall",
    )
    answers = rw.array([[4, 4, 2, 0], [5, -1, 0, 3]])
    assert rw.everywhere(*job, answers).result["recall"] == 3 / 6
    assert rw.once(*job, answers, "--query-rows", "1:").result["recall"] == 1 / 3
    rw.refuses(3, *job, rw.array([[0, 2, 1], [0, 2, 3]]), naming=["row 1", "empty"])
    rw.refuses(3, *job, rw.array([[0, 2], [0, 2]]), naming=["2 x 2"])
    assert rw.once(*job, rw.once(*job[:-1]).path).result["recall"] == 1
    rw.refuses(3, *job, rw.text("query,a,b,c\n0,0,2,3\n1,5,3,2\n"), naming=["column query"])
