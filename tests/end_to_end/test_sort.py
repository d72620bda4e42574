"""sort against NumPy, from the command line."""

import h5py
import numpy as np
import pytest


def check(outcome, values, axis=0):
    order = np.argsort(values, axis=axis, kind="stable")
    assert outcome["sorted"].dtype == values.dtype.newbyteorder("=")
    np.testing.assert_array_equal(outcome["sorted"], np.sort(values, axis=axis))
    np.testing.assert_array_equal(outcome["indices"], order)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", ">u8", "f2", ">f4", "f8"])
def test_keeps_the_type(rw, rng, dtype):
    values = np.frombuffer(rng.bytes(300 * 3 * np.dtype(dtype).itemsize), dtype).reshape(300, 3)
    check(rw.once("sort", rw.array(values), "--indices"), values)


@pytest.mark.parametrize("axis", [0, 1, 2, None])
def test_each_axis(rw, rng, axis):
    values = rng.integers(0, 9, (6, 5, 7))
    words = ("sort", rw.array(values), "--indices", "--axis", "all" if axis is None else axis)
    check(rw.everywhere(*words), values, axis)


def test_zeros_and_missing_values(rw):
    path = rw.array([1, np.nan, -0.0, 0.0, 1, np.inf])
    assert list(rw.once("sort", path, "--indices")["indices"]) == [2, 3, 0, 4, 5, 1]
    assert list(rw.once("sort", path, "--indices", "--descending")["indices"]) == [5, 0, 4, 3, 2, 1]


def test_a_fill_value_goes_last_and_stays_one(rw):
    outcome = rw.once(
        "sort", rw.array(np.array([3, -1, 127, -128, 5], "i1"), {"_FillValue": -1}), "--missing", 5
    )
    assert list(outcome["sorted"]) == [-128, 3, 127, -1, -1]
    with h5py.File(outcome.path) as file:
        assert file["sorted"].attrs["_FillValue"] == -1


def test_packed_values_are_unpacked(rw):
    path = rw.array(np.array([1, 9, 3, 2], "u1"), {"scale_factor": -0.5, "_FillValue": 9})
    np.testing.assert_array_equal(rw.once("sort", path)["sorted"], [-1.5, -1, -0.5, np.nan])


@pytest.mark.parametrize("shape", [(120_000,), (70_000, 3), (200, 2000)])
def test_columns_that_fit_only_the_ranks_together_or_in_turn(rw, rng, shape):
    values = rng.integers(0, 50, shape).astype("f4")
    for device in ["cpu"] + ["gpu"] * rw.has_gpu:
        check(
            rw.once("sort", rw.array(values), "--indices", "--memory", "2M", "--device", device, ranks=3),
            values,
        )


@pytest.mark.parametrize("layout", [{}, {"chunks": (700, 900), "compression": 1}])
def test_a_slab_that_reaches_the_gpu_in_pieces(rw, rng, gpu, layout):
    values = rng.integers(0, 50, (3000, 4000))
    check(rw.once("sort", rw.array(values, **layout), "--indices", "--device", "gpu"), values)


def test_a_column_that_does_not_fit(rw):
    path = rw.array(np.zeros(500_000))
    rw.refuses(4, "sort", path, "--memory", "1M", naming=["500000 rows", "more ranks"], ranks=(1, 3))


def test_csv_and_indices_that_count_from_the_start_of_the_file(rw):
    table = rw.text("a,b\n9,9\n3,\n1,5\n2,4\n")
    lines = rw.lines("sort", table, "--indices", "--rows", "1:", ranks=3)
    assert lines == ["a,b,index_a,index_b", "1,4,2,3", "2,5,3,2", "3,,1,1"]
    assert rw.lines("sort", rw.array(np.array([np.nan, 0.1], "f4"))) == ["x", "0.1", '""']


def test_too_much_for_standard_output(rw):
    done = rw.raw("sort", rw.array(np.zeros(1_000_001, "u1")))
    assert (done.returncode, done.stdout) == (2, "")
