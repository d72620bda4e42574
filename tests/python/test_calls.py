"""Errors, ranks, threads, signals and GPUs."""

import ctypes
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest.mock import MagicMock, Mock

import numpy as np
import pandas as pd
import pytest
from conftest import run_script
from numpy.testing import assert_array_equal

import rankwise as rw

X = np.arange(12.0).reshape(6, 2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rw.percentile(X, [101]), "`percent`.*101"),
        (lambda: rw.percentile(X, 5, axis="time"), "`axis`"),
        (lambda: rw.percentile(pd.DataFrame({"a": [1], "b": ["x"]}), 5), r"values\['b'\]` holds text"),
        (lambda: rw.sort(X * 1j), "complex"),
        (lambda: rw.sort(X, memory="much"), "`memory`"),
        (lambda: rw.group(X, [np.arange(5)]), "`by` has the shape"),
        (lambda: rw.group(X, [np.array([1, "a"] * 3, object)]), "mixes numbers with text"),
        (lambda: rw.knn(X, k=6), "lower `k`"),
        (lambda: rw.knn(X, k=1.5), "`k` is a whole number"),
        (lambda: rw.knn(X, k=1, label=X[:, 0] / 4), "fractions"),
        (lambda: rw.train_tree(X, label=["a", None] * 3), "row 1"),
        (lambda: rw.train_tree(X, label=[0, 1] * 3, min_samples_leaf=0), "`min_samples_leaf`"),
        (lambda: rw.apsp(pd.DataFrame([["a", "b", -2], ["b", "a", 1]])), "negative cycle a -> b"),
        (lambda: rw.apsp(np.eye(2), sources=[2]), "`sources` has 2"),
    ],
)
def test_errors_name_the_keyword(call, words):
    with pytest.raises(rw.InputError, match=words) as raised:
        call()
    assert "--" not in str(raised.value)
    assert rw.percentile(X, 50).percentiles.tolist() == [[5, 6]]


def test_other_errors_are_pythons_own():
    with pytest.raises(MemoryError, match="`memory`"):
        rw.sort(np.zeros(10**6), memory="100K")
    with pytest.raises(TypeError, match="decending"):
        rw.sort(X, decending=True)
    with pytest.raises(FileNotFoundError):
        rw.load_model("absent.h5")


def test_progress_is_told_and_may_stop_the_call(rng):
    points, told = rng.random((3000, 2)), []
    rw.knn(points, k=30, memory="1M", progress=lambda *step: told.append(step))
    assert len(told) > 2 and told == sorted(told) and told[0] == ("neighbours", 0, 3000)
    with pytest.raises(ZeroDivisionError):
        rw.knn(points, k=30, memory="1M", progress=lambda *_: 1 / 0)


def test_threads_call_at_once(rng):
    arrays = list(rng.random((8, 20_000)))
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(lambda values: rw.sort(values).sorted, arrays)), np.sort(arrays))


def test_a_signal_ends_a_call_that_would_take_an_hour():
    assert run_script("""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        points = np.random.default_rng(0).random((2_000_000, 32), "f4")
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            rw.knn(points, k=1, device="cpu", threads=1)
        except KeyboardInterrupt:
            answer = rw.sort([2, 1]).sorted.tolist()""") == [[1, 2]]


def test_ranks_pass_their_own_rows():
    answers = run_script(
        """
        import pandas as pd
        random = np.random.default_rng(0)
        table = pd.DataFrame({"x": random.normal(size=500), "kind": np.sort(random.choice(list("abc"), 500))})
        table["y"] = (table.x > 0) + (table.kind == "c") * 1.0
        own = table.iloc[[slice(0, 90), slice(0, 0), slice(90, None)][rank]]

        def jobs(rows, **how):
            model = rw.train_tree(rows, label="y", **how)
            whole = rw.group(rows, "kind", stats="sum", **how), rw.percentile(rows.x, 30, **how)
            shared = rw.knn(rows[["x", "kind"]], k=2, label="kind", **how), model.predict(rows, **how)
            whole = [(each.to_pandas().values.tolist(), each.result) for each in whole]
            return whole, [each.to_pandas() for each in shared]

        (whole, shared), (expected, all_rows) = jobs(own, comm=world), jobs(table)
        answer = [whole == expected]
        answer += [a.values.tolist() == b.loc[own.index].values.tolist() for a, b in zip(shared, all_rows)]
        for call in (
            lambda: rw.sort(own.x if rank < 2 else own.kind, comm=world),
            lambda: rw.group(own.x, own.kind if rank else own.y, comm=world),
            lambda: rw.sort(own[["x", "y"] if rank else ["y", "x"]], comm=world),
            lambda: rw.sort(own.x, comm=world, memory="some" if rank else None),
        ):
            try:
                call()
            except rw.InputError:
                answer.append(True)
        for _ in range(3):
            half = world.Split(rank % 2)
            answer.append(rw.percentile([rank], 50, comm=half).percentiles == 1)
            half.Free()""",
        3,
    )
    assert answers == [[True] * 10] * 3


def test_ranks_may_differ_in_their_types():
    answers = run_script(
        """
        import pandas as pd
        values = [np.array([1, 2], "i1"), [], pd.Series([None, 300], dtype="Int64")][rank]
        floats = [np.array([1, 2]), np.empty(0, "u1"), np.array([0.5, 4], "f4")][rank]
        names = [["a", "b"], np.empty(0), pd.Series(["b", "b"])][rank]
        found = rw.group(values, [names], stats="max", comm=world), rw.group(values, [floats], comm=world)
        answer = [found[0].max.tolist(), found[1].keys[0].tolist()]
        answer += [rw.percentile(floats, 0, comm=world).percentiles.tolist()]""",
        3,
    )
    assert answers == [[[1, 300], [0.5, 1, 2, 4], [0.5]]] * 3


@pytest.mark.parametrize(
    "job",
    [
        "rw.knn(np.array_split(cells[:, :9], size)[rank], k=3, memory='200K', **how).neighbors",
        "rw.apsp(cells, method='dense', memory='8M', **how).distances",
        "rw.apsp(cells * (cells < 9), method='sparse', summary=True, memory='2M', **how).distance_sum",
        "rw.train_tree(own := np.array_split(cells[:, :3], size)[rank], label=own.sum(1) % 3, trees=3, "
        "memory='400K', **how).importances",
    ],
)
def test_a_call_goes_on_from_its_checkpoint_on_other_ranks(job):
    start = f"""
        cells = np.random.default_rng(0).integers(1, 900, (700, 700))
        size, how = (world.size, dict(comm=world)) if "world" in vars() else (1, dict())
        def job(cells=cells, **more):
            how.update(more)
            return {job}
        """
    stop = """
        answer = []
        for given in cells, cells[::-1]:
            try:
                job(given, checkpoint="saved", time_limit=0)
            except (TimeoutError, rw.InputError) as error:
                answer.append(type(error).__name__)"""
    assert run_script(start + stop, 2) == [["TimeoutError", "InputError"]] * 2
    ((expected, resumed),) = run_script(start + "answer = job(), job(checkpoint='saved')")
    assert_array_equal(resumed, expected)
    assert not list(Path().glob("*saved*")) and not list(Path().glob(".rankwise*"))


def test_a_forked_child_can_call():
    assert run_script("""
        import multiprocessing
        def middle(count):
            return rw.sort(np.arange(count), threads=2).sorted[count // 2]
        first = middle(10**6)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            answer = first, pool.apply_async(middle, [10**6]).get(60), middle(10**6)""") == [(500_000,) * 3]


def test_nccl_is_left_for_other_packages_to_choose():
    assert "libnccl" not in run_script("answer = open('/proc/self/maps').read()")[0]


def test_calls_keep_no_memory():
    """Counted by malloc, after the first calls have filled what caches there are."""
    (growth,) = run_script("""
        import ctypes, gc
        class Usage(ctypes.Structure):
            _fields_ = [(f"field_{place}", ctypes.c_size_t) for place in range(10)]
        usage = ctypes.CDLL(None).mallinfo2
        usage.restype = Usage
        x = np.arange(100.0).reshape(10, 10)
        def held():
            for step in range(300):
                rw.percentile(x, 5), rw.sort(x, memory=10**7 + step), rw.group(x, [list("ab" * 5)])
                rw.knn(x, k=2), rw.apsp(x), rw.train_tree(x, label=x[:, 0]).predict(x)
            gc.collect()
            return usage().field_4 + usage().field_7
        first = held()
        answer = held() - first""")
    assert growth < 300 * 100


def test_mpi_is_started_only_by_the_caller():
    assert run_script("""
        rw.train_tree([1, 2], label=[0, 1]).save("model.h5")
        import mpi4py
        mpi4py.rc.initialize = False
        from mpi4py import MPI
        answer = MPI.Is_initialized()""") == [False]


def test_dlpack_keeps_strides_and_memory():
    """By way of the classes that serve GPUs, on memory that any host has."""
    view = X[::2, ::-1]
    borrowed = rw._core.Borrowed(view.__dlpack__())
    assert (borrowed.address, borrowed.dtype) == (view.ctypes.data, "f8")
    assert (borrowed.shape, borrowed.strides) == ([3, 2], [4, -1])
    values = rw._arrays.numbers(X, "values")
    tensor, _ = rw._core.sort(rw._calls.Call({}).session([values], 0), values.view(), True, False)
    transposed = rw.DeviceArray(tensor, 0, [1, 0])
    assert_array_equal(np.from_dlpack(transposed), X[::-1].T)
    assert_array_equal(transposed, X[::-1].T)
    assert_array_equal(pickle.loads(pickle.dumps(transposed)), X[::-1].T)


def test_a_copy_from_a_gpu_keeps_the_strides(monkeypatch):
    monkeypatch.setattr(rw._core, "download", lambda address, size, gpu: ctypes.string_at(address, size))
    for view in X[::-2, ::-1], X.T, np.broadcast_to(X[2], (3, 2)):
        assert_array_equal(replace(rw._arrays.numbers(view, "values"), gpu=0).on_host(), view)


@pytest.mark.parametrize("kind", [2, 13], ids=["device", "managed"])
def test_a_tensor_is_borrowed_with_its_gpu_current(monkeypatch, kind):
    class Tensor:
        def __dlpack_device__(self):
            return kind, 1

        def __dlpack__(self, stream):
            torch.cuda.device.assert_called_once_with(1)
            return X.__dlpack__()

    monkeypatch.setitem(sys.modules, "torch", torch := MagicMock(Tensor=Tensor))
    assert rw._arrays.numbers(Tensor(), "values").gpu == 1


def test_ranks_follow_their_arrays_to_another_gpu(monkeypatch):
    sessions, alone = {}, Mock(rank=0, allgather=lambda own: [own])
    monkeypatch.setattr(rw._calls, "sessions_of", lambda _: sessions)
    monkeypatch.setattr(rw._calls, "rank_on_host", lambda _: 0)
    monkeypatch.setattr(rw._core, "Session", lambda *how: Mock(gpu=how[3], is_broken=False))
    values, call = rw._arrays.numbers(X, "values"), rw._calls.Call({"comm": alone})
    assert [call.session([replace(values, gpu=gpu)], 0).gpu for gpu in (None, 1, None, 0)] == [0, 1, 1, 0]


def test_arrays_on_a_gpu_follow_their_stream(rng):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    values = rng.random((2000, 2000), "f4")
    with torch.cuda.stream(torch.cuda.Stream()):
        late = torch.as_tensor(values, device="cuda")
        for _ in range(200):
            late = late.T.contiguous()
        found = torch.from_dlpack(rw.sort(late, axis=1).sorted)
        assert found.is_cuda
        assert_array_equal(found.cpu().numpy(), np.sort(values))


def test_ranks_whose_files_have_only_gaps_or_other_cells():
    answers = run_script(
        """
        import io, pandas as pd, xarray as xr
        parts = ["a,1,0\\nb,2,1\\n", ",3,0\\n,4,1\\n", ""]
        own, whole = (pd.read_csv(io.StringIO("kind,x,y\\n" + s)) for s in (parts[rank], "".join(parts)))
        answer = [
            rw.train_tree(own, label="y", comm=world).show() == rw.train_tree(whole, label="y").show(),
            rw.group(own, "kind", comm=world).max.tolist() == rw.group(whole, "kind").max.tolist(),
        ]
        band = xr.DataArray(np.eye(2), {"row": [0, 1], "lat": [2 * rank, 2 * rank + 1]})
        for call in (
            lambda: rw.percentile(band, 50, comm=world),
            lambda: rw.knn(band, k=1, comm=world),
            lambda: rw.train_tree(band, label=[0, 1], comm=world),
            lambda: rw.sort(np.eye(2), axis=rank % 2, comm=world),
        ):
            try:
                call()
            except rw.InputError as error:
                answer.append("the ranks differ" in str(error))
        answer.append(rw.group(band, "lat", comm=world).max.shape == (6, 2))""",
        3,
    )
    assert answers == [[True] * 7] * 3
