"""knn against NumPy, SciPy and scikit-learn."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor


def check(out, distances, k, first_row=0):
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    assert_array_equal(out["neighbors"], order + first_row)
    assert_allclose(out["distances"], np.take_along_axis(distances, order, 1), rtol=1e-12, atol=1e-14)


def xarray():
    pytest.importorskip("netCDF4")
    return pytest.importorskip("xarray")


def without_self(x):
    return cdist(x, x) + np.diag(np.full(len(x), np.inf))


@pytest.mark.parametrize(
    ("metric", "width", "queries"),
    [
        ("euclidean", 3, 300),
        ("sqeuclidean", 70, 40),
        ("manhattan", 130, 40),
        ("chebyshev", 2, 2),
        ("cosine", 17, 40),
        ("dot", 9, 3),
    ],
)
def test_metrics(rw, rng, metric, width, queries):
    x, q = rng.normal(size=(3001, width)).astype("f4"), rng.normal(size=(queries, width))
    expected = -q @ x.T if metric == "dot" else cdist(q, x, metric.replace("manhattan", "cityblock"))
    check(rw.everywhere("knn", rw.array(x), rw.array(q), "-k", 12, "--metric", metric), expected, 12)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i2", "u4", "i8", "f2"])
def test_element_types(rw, rng, dtype):
    x, q = (rng.integers(0, 9, (n, 11)).astype(dtype) for n in (500, 9))
    check(rw.once("knn", rw.array(x), rw.array(q), "-k", 20), cdist(q, x), 20)


def test_bytes_stay_bytes(rw, rng):
    x = rng.integers(0, 256, (100_000, 64), "u1")
    assert rw.once("knn", rw.array(x), rw.array(x[:1]), "-k", 1).report["peak_bytes"] < 1.1 * x.nbytes


def test_self_join_of_some_rows_with_duplicates(rw, rng):
    x = rng.integers(0, 4, (900, 2))
    out = rw.everywhere("knn", rw.array(x), "-k", 30, "--rows", "100:700")
    check(out, without_self(x[100:700]), 30, first_row=100)
    lines = rw.lines("knn", rw.array([0, 9, 1, 4.5]), "-k", 1, "--rows", "1:", ranks=5)
    assert lines == ["query,rank,neighbor,distance", "1,0,3,4.5", "2,0,3,3.5", "3,0,2,3.5"]


def test_k_is_every_row_and_more_than_a_shard(rw, rng):
    x, q = rng.normal(size=(2500, 2)), rng.normal(size=(2, 2))
    check(rw.everywhere("knn", rw.array(x), rw.array(q), "-k", 2500), cdist(q, x), 2500)


@pytest.mark.parametrize(("shape", "queries", "memory"), [((60_000, 2), 700, 1280), ((30_000, 40), 9, 1024)])
def test_data_and_queries_stream(rw, rng, shape, queries, memory):
    x, q = rng.normal(size=shape), rng.normal(size=(queries, shape[1]))
    words = ("knn", rw.array(x), rw.array(q), "-k", 40)
    limit = ("--memory", f"{memory}K")
    assert "at a time; queries" in "".join(rw.lines(*words, *limit, "--dry-run"))
    out = rw.once(*words, *limit)
    assert out.report["peak_bytes"] <= memory << 10
    assert out.bits() == rw.everywhere(*words, also=limit).bits()
    assert_allclose(out["distances"][-5:], np.sort(cdist(q[-5:], x))[:, :40], rtol=1e-12)


def test_results_stream_in_order_to_every_format(rw, rng):
    x = rng.normal(size=(700, 3))
    words = ("knn", rw.array(x), "-k", 5, "--memory", "64K")
    expected = np.argsort(without_self(x))[:, :5]
    table = np.loadtxt(rw.lines(*words, ranks=3), delimiter=",", skiprows=1)
    assert_array_equal(table[:, :3].T, [np.repeat(range(700), 5), np.tile(range(5), 700), expected.ravel()])
    for name in ("near.ivecs", "near.ibin"):
        rw.lines(*words, "-o", name, ranks=3)
    assert_array_equal(np.fromfile(rw.folder / "near.ivecs", "i4"), np.c_[[5] * 700, expected].ravel())
    assert_array_equal(np.fromfile(rw.folder / "near.ibin", "i4"), [700, 5, *expected.ravel()])
    rw.refuses(2, "sort", rw.array(x), "-o", "sorted.ibin", naming=[".csv"])


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_predictions(rw, rng, weights):
    x, y = rng.normal(size=(400, 4)), rng.integers(-2, 3, 400) * 7
    q, truth = np.r_[rng.normal(size=(60, 4)), x[:3]], rng.integers(-2, 3, 63) * 7
    words = ("knn", rw.array(x), rw.array(q), "-k", 6, "--weights", weights, "--truth", rw.array(truth))

    peer = KNeighborsClassifier(6, weights=weights).fit(x, y)
    out = rw.everywhere(*words, "--label", rw.array(y))
    assert_array_equal(out["classes"], peer.classes_)
    assert_array_equal(out["prediction"], peer.predict(q))
    assert_allclose(out["probabilities"], peer.predict_proba(q), atol=1e-14)
    correct = (peer.predict(q) == truth).sum()
    assert out.result == {"queries": 63, "correct": correct, "accuracy": correct / 63}

    expected = KNeighborsRegressor(6, weights=weights).fit(x, y / 3).predict(q)
    out = rw.everywhere(*words, "--target", rw.array(y / 3))
    assert_allclose(out["prediction"], expected, atol=1e-13)
    assert out.result["rmse"] == pytest.approx(np.sqrt(np.mean((expected - truth) ** 2)), rel=1e-13)


def test_text_classes_and_leaving_one_out(rw):
    table = rw.text('x,kind\n0,=b\n1,=b\n2,"a,1"\n10,é\n11,é\n')
    out = rw.everywhere("knn", table, "--label", "kind", "-k", 2)
    assert out["prediction"].tolist() == ["=b", "=b", "=b", "a,1", "a,1"]
    assert out.result == {"queries": 5, "correct": 2, "accuracy": 0.4}
    lines = rw.lines("knn", table, "--label", "kind", "-k", 2, ranks=2)
    assert (lines[0], lines[1], lines[-1]) == ("query,prediction", "0,'=b", '4,"a,1"')
    with xarray().open_dataset(out.path) as file:
        assert file["probabilities"].sel(classes="é").values.tolist() == [0, 0, 0, 0.5, 0.5]
        assert file["prediction"].dims == ("query",) and file["neighbors"].dims == ("query", "rank")


def test_rows_are_times_with_all_other_axes_as_coordinates(rw, rng):
    fields = rng.normal(size=(3, 20, 4))
    time = ("time", np.arange(20) * 2, {"units": "days since 2000-01-01"})
    xarray().Dataset({"t": (("y", "time", "x"), fields, {"units": "K"})}, {"time": time}).to_netcdf(
        rw.folder / "t.nc"
    )
    out = rw.once("knn", "t.nc", "-k", 3)
    check(out, without_self(fields.swapaxes(0, 1).reshape(20, 12)), 3)
    with h5py.File(out.path) as file:
        assert file["distances"].attrs["units"] == "K" and file["query"][-1] == 38


def test_one_query_of_one_axis(rw):
    lines = rw.lines("knn", rw.array([[0, 0], [3, 5]]), rw.array([0, 1], chunks=(1,), compression=1), "-k", 2)
    assert lines[1:] == ["0,0,0,1", "0,1,1,5"]


def test_bad_coordinates_name_their_row(rw):
    x = np.zeros((90, 2))
    for flaw, word in [(np.nan, "missing"), (np.inf, "infinite"), (1e200, "overflow")]:
        bad = x.copy()
        bad[[77, 88], 1] = flaw
        rw.refuses(3, "knn", rw.array(bad), "-k", 1, "--rows", "9:", naming=["row 77:", word], ranks=(1, 3))
    rw.refuses(3, "knn", rw.array(x.astype("u1"), {"_FillValue": 0}), "-k", 1, naming=["row 0:", "missing"])
    queries = rw.array(bad)
    done = rw.raw("knn", rw.array(x), queries, "-k", 9, "--memory", "4K")
    assert (done.returncode, done.stdout) == (3, "") and f"{queries}:x, row 77:" in done.stderr


def test_refusals(rw):
    x = rw.array(np.zeros((90, 2)))
    rw.refuses(3, "knn", x, rw.array(np.zeros((1, 5))), "-k", 1, naming=["5 values", "have 2"])
    rw.refuses(3, "knn", x, x, "-k", 91, naming=["91", "90 rows"])
    rw.refuses(3, "knn", x, "-k", 90, naming=["its own neighbour"])
    rw.refuses(3, "knn", x, "-k", 1, "--label", rw.array(range(89)), naming=["89", "90 rows"])
    rw.refuses(3, "knn", x, "-k", 1, "--label", rw.array([1.0] * 89 + [np.nan]), naming=["row 89", "missing"])
    rw.refuses(
        3, "knn", rw.text("x,y\n1,2\n3,high\n4,low\n"), "-k", 1, "--target", "y", naming=["row 1", "high"]
    )
    rw.refuses(4, "knn", x, "-k", 80, "--memory", "1K", naming=["--memory"])
    for words in [(), ("-k", 0), ("-k", 1, "--truth", "y"), ("-k", 1, "--label", "a", "--target", "b")]:
        rw.refuses(2, "knn", x, *words)
    rw.refuses(2, "knn", x, "-k", 1, "--label", x, "--metric", "dot", "--weights", "distance", naming=["dot"])
    assert rw.raw("knn", rw.array(np.zeros(2000)), "-k", 999).returncode == 2


@pytest.mark.parametrize("case", ["knn-128", "knn-manhattan", "knn-plane", "knn-points"])
@pytest.mark.heavy
def test_cases_check_their_answers_and_can_be_generated(rw, case):
    words = (case, "--size", 500, "--data", "duplicates")
    assert case in rw.once("bench", *words, "--repeat", 1, ranks=2).result
    points = rw.once("generate", *words)["data"]
    assert len(points) == 500 and len(np.unique(points, axis=0)) == 5


@pytest.mark.usefixtures("gpu")
def test_more_than_2_to_the_31_elements(rw, rng):
    rows, width = 2**24 + 1000, 128
    x = np.memmap(rw.folder / "big.u8bin", "u1", "w+", offset=8, shape=(rows, width))
    for first in range(0, rows, 2**20):
        x[first : first + 2**20] = rng.integers(0, 256, (min(2**20, rows - first), width), "u1")
    with open(x.filename, "r+b") as file:
        file.write(np.array([rows, width], "u4").tobytes())
    planted = [rows - 1, 2**24, 2**24 - 1, 2**23, 5, rows - 500]
    x[planted, 0] = 10
    q = x[planted].astype("f4")
    q[:, 0] = 13
    for count in (2, 6):  # by a scan, and by the filter
        out = rw.once("knn", "big.u8bin", rw.array(q[:count]), "-k", 2, "--device", "gpu")
        assert out["neighbors"][:, 0].tolist() == planted[:count]
        assert_array_equal(out["distances"].T, [[3] * count, cdist(q, x[out["neighbors"][:, 1]]).diagonal()])
    (rw.folder / "big.u8bin").unlink()


def test_huge_weights_and_targets_do_not_overflow(rw):
    words = ("knn", rw.array([[1e-308], [-1e-308]]), rw.array([[0.0]]), "-k", 2, "--metric", "manhattan")
    out = rw.once(*words, "--label", rw.array([0, 1]), "--weights", "distance")
    assert out["probabilities"].tolist() == [[0.5, 0.5]]
    assert rw.once(*words, "--target", rw.array([1.5e308, 1.5e308]))["prediction"].tolist() == [1.5e308]


def test_more_memory_never_costs_the_filter(rw):
    for mebibytes in range(22, 44, 2):
        words = ("knn-128", "--size", 30_000, "--memory", f"{mebibytes}M", "--dry-run", "--device", "cpu")
        assert "method: filter" in rw.lines("bench", *words) or mebibytes < 26


def test_large_self_join_builds_its_tree_only_twice(rw):
    done = rw.raw(
        "bench", "knn-points", "--size", 6_000_000, "--dry-run", "--device", "cpu", "--memory", "13G"
    )
    if "up to 13.0 GiB" not in done.stderr:
        pytest.skip("this host has less than 13 GiB free to plan with")
    assert "queries go 3000000 at a time" in done.stdout
