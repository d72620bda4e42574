"""rankwise against GPU libraries, from the input lying in device memory to the answer lying there."""

import ctypes
import shutil
import subprocess
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from peers_on_cpus import assert_like_trees
from program import median_seconds

PERCENTS = [5, 25, 50, 75, 95]
GROUPS = 5000  # The peers are told so, and rankwise is not.
PANEL = "On one GPU, from device memory to device memory"


class Torch:
    name, needs = "PyTorch", "torch"

    def __init__(self, _program):
        import torch

        self.torch, self.wait, self.release = torch, torch.cuda.synchronize, torch.cuda.empty_cache

    def upload(self, array):
        return self.torch.from_numpy(array).cuda()

    def download(self, array):
        return array.cpu().numpy()

    def apsp(self, weights):
        distances = weights.clone().fill_diagonal_(0)
        for pivot in range(len(distances)):
            self.torch.minimum(distances, distances[:, pivot, None] + distances[pivot], out=distances)
        return distances

    def percentile(self, values):
        return values.quantile(values.new_tensor(PERCENTS) / 100, dim=0)

    def sort(self, values):
        return values.sort(dim=0).values

    def group(self, keys, values):
        index = keys.long()
        values.new_full((GROUPS,), np.inf).scatter_reduce_(0, index, values, "amin")
        return values.new_full((GROUPS,), -np.inf).scatter_reduce_(0, index, values, "amax")

    def knn(self, data, queries):
        norms = data.square().sum(1)
        scores = [
            norms.addmm(some, data.T, alpha=-2).topk(10, largest=False).values for some in queries.split(1000)
        ]
        return (self.torch.cat(scores) + queries.square().sum(1, keepdim=True)).sqrt()


class OnCupyArrays:
    needs = "cupy"

    def __init__(self, _program):
        import cupy

        self.cupy, self.upload, self.download = cupy, cupy.asarray, cupy.asnumpy
        self.wait, self.release = (
            cupy.cuda.runtime.deviceSynchronize,
            cupy.get_default_memory_pool().free_all_blocks,
        )


class Cupy(OnCupyArrays):
    name = "CuPy"

    def percentile(self, values):
        return self.cupy.percentile(values, PERCENTS, axis=0)

    def sort(self, values):
        return self.cupy.sort(values, axis=0)


class Cub(OnCupyArrays):
    """It is given the columns of a matrix contiguous."""

    name = "CUB"

    def __init__(self, program):
        super().__init__(program)
        source, library = Path(__file__).with_name("peers_cub.cu"), program.folder / "cub.so"
        subprocess.run(
            ["nvcc", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", source, "-o", library], check=True
        )
        self.library = ctypes.CDLL(library)
        self.upload = lambda array: self.cupy.ascontiguousarray(self.cupy.asarray(array).T)

    def call(self, name, *arguments):
        words = [ctypes.c_int64(each if isinstance(each, int) else each.data.ptr) for each in arguments]
        assert getattr(self.library, name)(*words) == 0, f"CUB failed in {name}"

    def scratch(self, like):
        memory = self.cupy.empty(like.nbytes * 3 + 2**24, "u1")
        return memory, memory.nbytes

    def sort(self, columns):
        result, starts = (
            self.cupy.empty_like(columns),
            self.cupy.arange(0, columns.size + 1, columns.shape[1], "i4"),
        )
        self.call("sort_columns", columns, result, starts, *columns.shape, *self.scratch(columns))
        return result.T

    def group(self, keys, values):
        moved = [self.cupy.empty_like(each) for each in (keys, values)]
        found, extremes = self.cupy.empty(GROUPS + 1, "i4"), self.cupy.empty((GROUPS, 2), "f4")
        self.call(
            "find_extremes", keys, values, *moved, keys.size, GROUPS, found, extremes, *self.scratch(keys)
        )
        return extremes[:, 1]


class ScikitLearn:
    name, needs = "scikit-learn, on the CPU", "sklearn"
    upload = download = staticmethod(np.asarray)
    wait = release = staticmethod(lambda: None)

    def __init__(self, _program):
        from sklearn.tree import DecisionTreeClassifier

        self.classifier = DecisionTreeClassifier

    def tree(self, values, labels):
        return self.classifier().fit(values, labels).tree_.value[:, 0]


@dataclass
class Contest:
    work: str
    case: str
    command: str
    inputs: tuple
    dataset: str
    assert_same: object = assert_array_equal
    taken_elsewhere: dict = field(default_factory=dict)


CONTESTS = [
    Contest(
        "Shortest paths, 4,000 vertices, dense",
        "apsp-4k",
        "apsp input.h5",
        ("weights",),
        "distances",
        taken_elsewhere={"a public blocked kernel": 9.9},
    ),
    Contest(
        "Five percentiles, 25,600 × 1,024",
        "percentile-columns",
        "percentile input.h5 -p 5,25,50,75,95",
        ("values",),
        "percentiles",
        partial(assert_allclose, atol=1e-5),
    ),
    Contest("Sorting the columns of 25,600 × 1,024", "sort-columns", "sort input.h5", ("values",), "sorted"),
    Contest(
        "Min and max, 2³⁰ rows in 5,000 groups",
        "group-5k",
        "group input.h5 --by keys",
        ("keys", "values"),
        "max",
        lambda ours, theirs: assert_array_equal(ours.ravel(), theirs),
    ),
    Contest(
        "10 nearest of 10⁶ × 128, 10,000 queries",
        "knn-128",
        "knn input.h5:data input.h5:queries -k 10",
        ("data", "queries"),
        "distances",
        partial(assert_allclose, rtol=1e-4),
        {"FAISS": 106},
    ),
    Contest(
        "CART, 10⁶ poker hands",
        "tree-poker-cart",
        "tree train input.h5 --label labels",
        ("values", "labels"),
        "counts",
        assert_like_trees,
        {"XGBoost, two classes": 3100},
    ),
]


def installed_peers(program):
    kinds = []
    for kind in (Torch, Cupy, Cub, ScikitLearn):
        if find_spec(kind.needs) and (kind is not Cub or shutil.which("nvcc")):
            kinds.append(kind)
        else:
            print(f"{kind.name} is not installed")
    return [kind(program) for kind in kinds]


def time_peer(peer, job, arrays):
    """Returns milliseconds and the answer."""
    inputs, answers = [peer.upload(array) for array in arrays], [None]

    def work():
        answers[0] = getattr(peer, job)(*inputs)
        peer.wait()

    if not isinstance(peer, ScikitLearn):
        work()
    return 1000 * median_seconds(work, 21), peer.download(answers[0])


def contests(program):
    """Yields the fields of bars."""
    peers = installed_peers(program)
    for contest in CONTESTS:
        job = contest.command.split()[0]
        program.generate(contest.case)
        program.run(*contest.command.split(), "-o", "rankwise.h5", "--force", "--device", "gpu")
        ours = program.read("rankwise.h5", contest.dataset)
        yield (
            PANEL,
            contest.work,
            "rankwise",
            program.report("bench", contest.case, "--device", "gpu")["result"][contest.case]["milliseconds"],
        )
        arrays = [program.read("input.h5", name) for name in contest.inputs]
        for peer in (peer for peer in peers if hasattr(peer, job)):
            milliseconds, theirs = time_peer(peer, job, arrays)
            peer.release()
            contest.assert_same(ours, theirs)
            yield PANEL, contest.work, peer.name, milliseconds
        for name, milliseconds in contest.taken_elsewhere.items():
            yield PANEL, contest.work, name, milliseconds, True
