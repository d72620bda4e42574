"""Results against the command's files, and inputs against NumPy, pandas, xarray and SciPy."""

import gc
import pickle
import subprocess
import weakref

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr
from conftest import COMMAND, ROOT, command
from numpy.testing import assert_allclose, assert_array_equal

import rankwise as rw

TRIPS = ROOT / "input/ferry_trips.csv"
FERRIES = ROOT / "input/ferries.csv"


def agrees(ours, *words):
    table, result = command(*words)
    pd.testing.assert_frame_equal(ours.to_pandas(), table, check_dtype=False, check_exact=True)
    assert ours.result == result
    stored = command(*words, output="out.h5")[0]
    for name, variable in ours.to_xarray().variables.items():
        if name == "column" and stored[name].size == 1:
            continue  # The command gives a lone column no axis.
        own = variable.squeeze("column") if variable.sizes.get("column") == 1 else variable
        assert_array_equal(own, stored[name])
        assert own.dims == stored[name].dims


def test_columns_and_groups(trips):
    numbers = trips.select_dtypes("number")
    source = f"{TRIPS}:{','.join(numbers)}"
    agrees(rw.percentile(numbers, [2.5, 50]), "percentile", source, "-p", "2.5,50")
    agrees(
        rw.percentile(numbers, 90, by=trips.line, method="hazen"),
        "percentile",
        source,
        "-p",
        90,
        "--by",
        "line",
        "--method",
        "hazen",
    )
    agrees(rw.sort(numbers, descending=True, indices=True), "sort", source, "--descending", "--indices")
    stats = "count,min,argmax,sum,mean"
    agrees(
        rw.group(trips[[*numbers, "line", "weather"]], ["line", "weather"], stats=stats),
        "group",
        source,
        "--by",
        "line,weather",
        "--stats",
        stats,
    )


def test_neighbours(trips):
    trips = trips.dropna().reset_index(drop=True)
    trips.to_csv("whole.csv", index=False)
    numbers = trips.select_dtypes("number")
    source = f"whole.csv:{','.join(numbers)}"
    agrees(rw.knn(numbers, k=3), "knn", source, "-k", 3)
    agrees(rw.knn(numbers, k=3, label=trips.weather), "knn", source, "-k", 3, "--label", "weather")
    *others, last = numbers
    agrees(
        rw.knn(numbers, k=2, target=last, weights="distance"),
        "knn",
        f"whole.csv:{','.join(others)}",
        "-k",
        2,
        "--target",
        last,
        "--weights",
        "distance",
    )
    assert_array_equal(rw.knn(numbers, trips[trips.columns[::-1]], k=1).distances, 0)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"predecessors": True}, ["--predecessors"]),
        ({"summary": True, "unweighted": True}, ["--summary", "--unweighted"]),
        ({"path": ("Alder", "Juniper")}, ["--path", "Alder,Juniper"]),
        (
            {"sources": ["Juniper", "Alder"], "grid": 10, "dtype": "int32"},
            ["--sources", "Juniper,Alder", "--grid", 10, "--dtype", "int32"],
        ),
    ],
)
def test_paths(keywords, words):
    agrees(
        rw.apsp(pd.read_csv(FERRIES, comment="#"), undirected=True, **keywords),
        "apsp",
        FERRIES,
        "--undirected",
        *words,
    )


def test_kinds_of_graph(rng):
    weights = rng.integers(1, 9, (30, 30)) * (rng.random((30, 30)) < 0.1)
    for unweighted in (False, True):
        expected = scipy.sparse.csgraph.shortest_path(weights, unweighted=unweighted)
        shuffled = pd.DataFrame(weights).iloc[:, rng.permutation(30)]
        for graph in weights, np.asfortranarray(weights), scipy.sparse.csc_array(weights), shuffled:
            assert_array_equal(rw.apsp(graph, unweighted=unweighted).distances, expected)
    zero_and_repeats = scipy.sparse.coo_array(([0, 1, 2], ([0, 1, 1], [1, 2, 2])), (3, 3))
    assert rw.apsp(zero_and_repeats).distances[0].tolist() == [0, 0, 3]


def test_models_are_the_commands(trips):
    trips = trips.dropna(subset="weather")
    trips.to_csv("known.csv", index=False)
    model = rw.train_tree(trips, label="weather", max_depth=3)
    assert (
        model.result
        == command("tree", "train", "known.csv", "--label", "weather", "--max-depth", 3, output="theirs.h5")[
            1
        ]
    )
    model.save("ours.h5")
    for kind in "text", "dot", "json":
        words = ["tree", "show", "theirs.h5", "--format", kind, "--max-depth", "2", "--quiet"]
        assert model.show(kind, max_depth=2) == subprocess.check_output([COMMAND, *words], text=True)
    rows = trips.drop(columns="weather").iloc[:, ::-1].replace({"line": {trips.line.iloc[0]: "new"}})
    rows.to_csv("rows.csv", index=False)
    for each in model, rw.load_model("theirs.h5"), pickle.loads(pickle.dumps(model)):
        agrees(each.predict(rows), "tree", "predict", "ours.h5", "rows.csv")


@pytest.mark.parametrize("labels", [[7, 7, -2], [True, True, False], [3.0, 3.0, 1.0], ["süd", "süd", "Zoo"]])
def test_labels_come_back_from_a_file(labels):
    rw.train_tree([1, 2, 9], label=labels).save("model.h5")
    assert rw.load_model("model.h5").predict([1, 2, 9]).prediction.tolist() == labels


@pytest.mark.parametrize("dtype", ["f2", ">f4", "f8", "i1", "u2", ">i8", "u8", "?"])
def test_any_type_and_strides(rng, dtype):
    cube = rng.integers(0, 100, (7, 40, 6)).astype(dtype)
    for view in cube, cube[::-1, ::3].T, np.broadcast_to(cube[:1], cube.shape):
        for axis in (0, 1, -1):
            assert_array_equal(rw.sort(view, axis=axis).sorted, np.sort(view, axis))
            assert_allclose(
                rw.percentile(view, [30], axis=axis).percentiles, np.percentile(view.astype("f8"), [30], axis)
            )
        assert_array_equal(rw.sort(view, axis="all").sorted, np.sort(view, None))


def test_gaps_of_masks_and_nullable_integers():
    large = 2**60 + 1
    for values in np.ma.masked_equal([large, -9, 3], -9), pd.Series([large, None, 3], dtype="Int64"):
        assert rw.sort(values).sorted.tolist() == [3, large, None]
        found = rw.group(values, [[1, 2, 1]], stats=["max", "count"])
        assert (found.max.tolist(), found.count.tolist()) == ([large, None], [2, 0])
        assert found.to_pandas()["max"].tolist() == [large, pd.NA]
    assert rw.percentile(np.ma.masked_greater([1, 1e36, 3], 9), 50).percentiles == 2
    with pytest.raises(rw.InputError, match=str(large)):
        rw.sort(pd.DataFrame({"id": [large], "size": [0.5]}))


def test_keys_of_pandas(rng):
    frame = pd.DataFrame(
        {
            "value": rng.normal(size=300),
            "name": pd.Categorical(rng.choice(["b", "a", None], 300)),
            "day": pd.to_datetime(rng.choice(["2001-01-02", "1960-05-06", None], 300)),
            "count": pd.array(rng.choice([5, -1, None], 300), "Int32"),
        }
    )
    keys = ["name", "day", "count"]
    found, expected = rw.group(frame, keys, stats="max"), frame.groupby(keys, observed=True).value.max()
    assert found.max[:, 0].tolist() == expected.tolist()
    assert list(zip(*map(pd.Series, found.keys))) == expected.index.tolist()
    with pytest.raises(rw.InputError, match="another index"):
        rw.group(frame.value, frame.name[::-1])


@pytest.mark.parametrize(
    "make",
    [
        lambda x: pd.cut(x, [0, 2, 10, 30]),
        lambda x: x > 7,
        lambda x: pd.to_datetime(x, unit="D", utc=True).dt.tz_convert("Europe/Oslo"),
        lambda x: pd.to_datetime(x, unit="D").dt.date,
        lambda x: pd.to_datetime(x, unit="D").dt.to_period("M"),
        lambda x: x.astype("category"),
        lambda x: x.astype("string").where(x > 3),
    ],
)
def test_keys_come_back_as_they_were(rng, make):
    values = pd.Series(rng.integers(0, 40, 200))
    key = make(values)
    found, expected = rw.group(values, key, stats="sum"), values.groupby(key, observed=True).sum()
    assert list(map(str, found.keys[0])) == list(map(str, expected.index))
    assert found.sum.tolist() == expected.tolist()


def test_keys_of_xarray_meet_the_values_by_their_coordinates(rng):
    coordinates = {"lat": [10.0, 0, -10], "time": pd.date_range("1999-01-01", periods=70), "lon": [5.0, 6]}
    heat = xr.DataArray(rng.normal(size=(3, 70, 2)), coordinates, name="tas", attrs={"units": "K"})
    regions = xr.DataArray([[1, 1], [1, 2], [2, 3]], {"lat": heat.lat, "lon": heat.lon}, name="region")
    found = rw.group(heat, regions.T.sortby("lat"), stats="max").to_xarray()["max"]
    assert_array_equal(found, heat.groupby(regions).max().transpose("region", "time"))
    assert found.dims == ("group", "time") and found.units == "K" and (found.time == heat.time).all()
    assert_array_equal(
        rw.percentile(heat, 100, by="time.month").percentiles[0],
        heat.groupby("time.month").max().transpose("month", ...),
    )
    assert_array_equal(rw.percentile(heat, 0).percentiles[0], heat.min("time"))
    with pytest.raises(rw.InputError, match="'lat'"):
        rw.group(heat, regions[:2])


def test_results_and_inputs_do_not_keep_each_other():
    values = np.arange(5.0)
    alive = weakref.ref(values)
    results = [rw.percentile(values, 50), rw.sort(values), rw.group(values, values), rw.knn(values, k=1)]
    ordered = results[1].sorted
    del values
    assert alive() is None
    del results
    gc.collect()
    assert ordered.tolist() == [0, 1, 2, 3, 4]
