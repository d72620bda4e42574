"""The questions of knn against the command and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import sklearn.neighbors
import xarray as xr
from conftest import ROOT, run_script
from numpy.testing import assert_allclose, assert_array_equal
from test_results import TRIPS, agrees

import rankwise as rw
import rankwise.sklearn


def test_places_by_name():
    paths = ROOT / "input/shops.csv", ROOT / "input/homes.csv"
    shops, homes = (pd.read_csv(path, comment="#", dtype={"home": str}) for path in paths)
    found = rw.knn(shops, homes, radius=15, metric="haversine", id="shop", query_id="home")
    assert found.to_pandas().neighbor.tolist() == ["Sotra", "Bryggen", "Knarvik", "Bryggen"]
    assert found.query_id.tolist() == ["0017", "0042", "0105"] and found.offsets.tolist() == [0, 2, 4, 4]
    with pytest.raises(rw.InputError, match="haversine"):
        rw.knn(shops, k=1, id="shop")


def test_the_longitude_is_known_by_its_name():
    table = pd.DataFrame({"shopLng": [2.35, -0.13], "shopLat": [48.86, 51.51]})
    labelled = xr.DataArray(table.to_numpy(), {"part": ["lon", "lat"]}, ["place", "part"])
    others = pd.DataFrame({"n": [1], "longitude": [-0.13], "latitude": [51.51]})
    for data in table, labelled, table.to_numpy()[:, ::-1]:
        for queries in table.iloc[1], labelled[1:], others:
            found = rw.knn(data, queries, k=2, metric="haversine")
            assert_allclose(found.distances, [[0, 343.6]], atol=0.5)


def test_true_answers_are_no_coordinates_and_may_have_gaps():
    table = pd.DataFrame({"x": [0, 1, 5, 6], "y": [0, 0, 1, 1], "t": [0, 100, 0, 100]})
    assert_array_equal(rw.knn(table, k=1, target="y", truth="t").distances, 1)
    truth = np.ma.array([0, 0, 1, 99], mask=[0, 0, 0, 1])
    assert rw.knn(table.x, k=[1, 2], target=table.y, truth=truth).result["scores"] == {"1": 0, "2": 0.5}
    with pytest.raises(rw.InputError, match="mask"):
        rw.knn(table, k=1, categorical=[False, True, False])


def test_a_list_of_k_in_scaled_columns(trips):
    how = {"scale": "standard", "categorical": "line", "label": "weather"}
    words = [word for name, value in how.items() for word in (f"--{name}", value)]
    found = rw.knn(trips, k=[1, 5, 9], query_rows=(3, 30), **how)
    agrees(found, "knn", TRIPS, "-k", "1,5,9", "--query-rows", "3:30", *words)


def test_radius_neighbors(rng):
    x, q = rng.normal(size=(300, 3)), rng.normal(size=(20, 3))
    ours, theirs = (
        each.NearestNeighbors(radius=0.6).fit(x) for each in (rankwise.sklearn, sklearn.neighbors)
    )
    for own, other in zip(ours.radius_neighbors(q), theirs.radius_neighbors(q, sort_results=True)):
        assert list(map(len, own)) == list(map(len, other))
        assert_allclose(np.concatenate(own), np.concatenate(other))
    assert_array_equal(ours.radius_neighbors_graph().toarray(), theirs.radius_neighbors_graph().toarray())


def test_ranks_give_the_answers_of_one():
    script = """
        x = np.random.default_rng(0).normal(size=(90, 4))
        answers = np.argsort(np.abs(x[:, :1] - x[:, 0]))[:, 1:4]
        how = {"comm": world} if "world" in globals() else {}
        own = slice(*[0, 70, 70, 90][rank : rank + 2]) if how else slice(None)
        near = rw.knn(x[own], radius=1, scale="minmax", query_rows=(60, 80), id=np.arange(90)[own] * 2, **how)
        best = rw.knn(x[own], k=[1, 7], target=x[own, 0], **how).result
        recall = rw.knn(x[own], k=3, recall=answers[own], **how).result["recall"]
        answer = near.to_pandas().values.tolist(), (best["scores"], best["k"], recall)
    """
    ((lines, figures),), shared = run_script(script), run_script(script, 3)
    assert [line for own, _ in shared for line in own] == lines and 0 < figures[2] < 1
    assert [own for _, own in shared] == [figures] * 3
