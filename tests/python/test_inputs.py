"""Inputs whose names, gaps or digits are easily lost."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr
from numpy.testing import assert_array_equal

import rankwise as rw

LARGE = 2**60
TABLE = pd.DataFrame({"a": [0.0, 1, 10, 11], "b": [100.0, 50, 3, 1]})
CLASSES = [0, 0, 1, 1]


@pytest.mark.parametrize(("package", "maker"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_tables_of_polars_and_arrow(package, maker):
    make = getattr(pytest.importorskip(package), maker)
    turned = make(TABLE[["b", "a"]].to_dict("list"))
    assert rw.train_tree(TABLE, label=CLASSES).predict(turned).prediction.tolist() == CLASSES
    assert_array_equal(rw.knn(TABLE, turned, k=1).distances, 0)
    gaps = make({"id": [LARGE, LARGE + 1, None], "is": [True, None, False]})
    assert rw.group(gaps, "id").to_pandas()[["id", "column"]].values.tolist() == [
        [LARGE, "is"],
        [LARGE + 1, "is"],
    ]
    assert rw.sort(gaps["id"]).sorted.tolist() == [LARGE, LARGE + 1, None]


def test_masks_of_netcdf_variables_and_within_lists():
    with pytest.importorskip("netCDF4").Dataset("gaps.nc", "w") as file:
        file.createDimension("x", 3)
        variable = file.createVariable("heat", "f4", "x", fill_value=-999)
        variable[:2] = 1, 3
        for given in variable, [variable[:], variable[:]]:
            assert rw.percentile(given, 0, axis="all").percentiles == 1


def test_tensors_that_dlpack_does_not_describe():
    torch = pytest.importorskip("torch")
    assert rw.sort(torch.tensor([2j, 3j]).conj().imag).sorted.tolist() == [-3, -2]
    assert rw.sort(torch.tensor([2.0, 1], requires_grad=True).bfloat16()).sorted.tolist() == [1, 2]


def test_large_keys_never_merge():
    ids = [LARGE, LARGE + 1, None]
    assert rw.group([1, 2, 3], pd.array(ids)).keys[0].tolist() == ids[:2]
    assert rw.group([1], pd.Series([2**63 + 1], dtype="UInt64")).keys[0].tolist() == [2**63 + 1]
    for key in ids, [LARGE, LARGE + 1, np.nan], pd.Series(pd.array(ids)).astype("category"):
        with pytest.raises(rw.InputError, match=str(LARGE + 1)):
            rw.group([1, 2, 3], [key])


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ([True, False, True], "[False  True]"),
        (pd.array([True, False, None]), "[False  True]"),
        (pd.Series([1, 2, pd.NA], dtype=object), "[1. 2.]"),
        (np.ma.masked_array(np.array([1, 2, 3], "M8[Y]"), [0, 1, 0]), "['1971' '1973']"),
    ],
)
def test_keys_keep_their_type_and_gaps(key, expected):
    assert str(rw.group([1, 2, 3], [key]).keys[0]) == expected


def test_a_lone_boolean_class_comes_back_from_a_file():
    rw.train_tree([1], label=[True]).save("model.h5")
    assert rw.load_model("model.h5").classes.tolist() == [True]


def test_quantities_are_no_categories():
    prices = pd.DataFrame({"price": map(Decimal, ["1.5", "2", "10", "11"])})
    assert rw.train_tree(prices, label=CLASSES).show().startswith("price <= 6")
    with pytest.raises(rw.InputError, match="day.*Timestamp"):
        rw.train_tree(pd.DataFrame({"day": pd.date_range("2000", periods=4, tz="UTC")}), label=CLASSES)
    with pytest.raises(rw.InputError, match="csr_array.*dense"):
        rw.knn(scipy.sparse.csr_array(np.eye(3)), k=1)


def test_labels_and_queries_of_xarray_meet_the_data_by_their_coordinates(rng):
    coordinates = {"time": pd.date_range("2000", periods=4), "lat": [1, 2], "lon": [3, 4]}
    maps = xr.DataArray(rng.random((4, 2, 2)), coordinates)
    for queries in maps.T, maps.sortby("lat", ascending=False), maps[2].T:
        assert_array_equal(rw.knn(maps, queries, k=1).distances, 0)
    label = xr.DataArray(CLASSES, {"time": maps.time})[::-1]
    assert rw.train_tree(maps, label=label).predict(maps).prediction.tolist() == CLASSES
    assert rw.knn(maps, maps, k=1, label=label).prediction.tolist() == CLASSES
    with pytest.raises(rw.InputError, match="another index"):
        rw.group(maps, label.to_series())
    with pytest.raises(rw.InputError, match="`axis`"):
        rw.group(maps, maps.lat, axis="time")
    with pytest.raises(rw.InputError, match="time.moon"):
        rw.group(maps, "time.moon")


def test_a_row_of_a_table_is_found_by_its_names():
    row = TABLE.assign(note="x").iloc[3, ::-1]
    assert rw.knn(TABLE, row, k=1).distances.tolist() == [[0]]
    assert rw.train_tree(TABLE, label=CLASSES).predict(row).prediction.tolist() == [1]


def test_forms_of_keys():
    assert rw.group([1, 2, 3], ["a", "b", "a"]).count.tolist() == [2, 1]
    assert np.transpose(rw.group(TABLE, TABLE).keys).tolist() == TABLE.values.tolist()
    assert len(rw.group(TABLE, [TABLE.a, TABLE.a, TABLE.b.rename("a")]).keys) == 3


def test_odd_names_of_columns():
    numbered = pd.DataFrame({0: CLASSES, 1: [1, 1, 2, 2], 2: 0})
    assert rw.train_tree(numbered, label=0, categorical=[1]).show().startswith("1 = ")
    assert rw.train_tree(numbered.add_prefix("c"), label="c0", categorical="c1").show().startswith("c1 = ")
    assert rw.sort(TABLE.set_axis(["a", "a"], axis=1)).to_pandas().shape == (4, 2)
    nested = rw.percentile(pd.concat({"x": TABLE}, axis=1), 50)
    assert (
        nested.to_pandas().column.tolist()
        == nested.to_xarray().column.values.tolist()
        == [("x", "a"), ("x", "b")]
    )


def test_truth_of_another_kind_is_not_scored():
    with pytest.raises(rw.InputError, match="`truth` holds text"):
        print(rw.knn(TABLE, k=1, label=CLASSES, truth=list("0011")).result)


@pytest.mark.parametrize(
    ("graph", "keywords", "expected"),
    [
        (pd.DataFrame({"weight": [5, 6], "target": [1, 2], "source": [0, 1], "year": 2000}), {}, [0, 5, 11]),
        (pd.DataFrame({"a": [0, 1], "b": [1, 2], "km": [5, None]}), {"unweighted": True}, [0, 1, 2]),
        (pd.DataFrame({"a": [0, 1], "b": [1, 2], "kind": "road"}), {"unweighted": True}, [0, 1, 2]),
        (pd.DataFrame({"8": [5, 0], "7": [0, 2]}, [7, 8]), {}, [0, 5]),
        (xr.DataArray([[5, 0], [0, 2]], {"from": ["x", "y"], "to": ["y", "x"]}), {}, [0, 5]),
        (scipy.sparse.coo_array((np.int8([100, 100]), ([0, 0], [1, 1])), (2, 2)), {}, [0, 200]),
    ],
)
def test_graphs_are_read_by_their_names(graph, keywords, expected):
    assert rw.apsp(graph, **keywords).distances[0].tolist() == expected


@pytest.mark.parametrize(
    ("graph", "keywords", "words"),
    [
        (pd.DataFrame({"source": [0], "target": [1], "year": [2000]}), {}, "year.*`unweighted`"),
        (pd.DataFrame([[0, 1, 5], [1, 2, 3], [2, 0, 1]]), {}, "edges or a matrix"),
        (np.eye(3), {"path": (0, 1, 2)}, "`path`"),
    ],
)
def test_doubtful_graphs_are_refused(graph, keywords, words):
    with pytest.raises(rw.InputError, match=words):
        rw.apsp(graph, **keywords)


def test_results_can_be_pickled():
    model = rw.train_tree(TABLE, label=CLASSES)
    for found in (
        rw.percentile(TABLE, 50),
        rw.sort(TABLE),
        rw.group(TABLE, "a"),
        rw.knn(TABLE, k=1, label=CLASSES),
        rw.apsp(np.ones((3, 3)), checkpoint="saved", time_limit=np.int64(600)),
        model.predict(TABLE),
    ):
        again = pickle.loads(pickle.dumps(found))
        assert again.to_pandas().equals(found.to_pandas()) and again.to_xarray().equals(found.to_xarray())
        assert again.result == found.result


def test_columns_of_one_nullable_type_keep_it():
    assert rw.sort(TABLE.astype("Float32")).sorted.dtype == np.float32
