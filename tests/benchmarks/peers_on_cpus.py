"""rankwise against the Python that one would write, as whole processes on the same cores."""

import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec

import h5py
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from program import median_seconds

OPENING = """
import sys, h5py, numpy as np
source = h5py.File("input.h5") if sys.argv[1].startswith("input.h5") else None
output = h5py.File("peer.h5", "w")
"""
FLOYD_WARSHALL = """
from scipy.sparse.csgraph import floyd_warshall
output["distances"] = floyd_warshall(source["weights"][()].astype(float))
"""
SUMMARY = """
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import shortest_path
lines = [line for line in open(sys.argv[1]) if not line.startswith("%")][1:]
ends = np.array([(u, int(v) - 1) for u, line in enumerate(lines) for v in line.split()])
distances = shortest_path(coo_matrix((np.ones(len(ends)), ends.T)).tocsr(), unweighted=True)
output["eccentricity"], output["distance_sum"] = distances.max(1), distances.sum(1)
"""
PERCENTILES = """
output["percentiles"] = np.percentile(source["values"][()], [5, 25, 50, 75, 95], axis=0)
"""
GROUPS = """
import pandas
table = pandas.Series(source["values"][()]).groupby(source["keys"][()]).agg(["count", "min", "max"])
output.update({name: table[name].to_numpy() for name in table}, key_keys=table.index.to_numpy())
"""
NEIGHBOURS = """
from sklearn.neighbors import NearestNeighbors
search = NearestNeighbors(n_neighbors=10).fit(source["data"][()])
output["distances"], output["neighbors"] = search.kneighbors(source["queries"][()])
"""
EMBEDDINGS = """
import faiss
index = faiss.IndexFlatL2(source["data"].shape[1])
index.add(source["data"][()])
output["distances"] = np.sqrt(index.search(source["queries"][()], 100)[0])
"""
BETWEENNESS = """
import networkit
graph = networkit.readGraph(sys.argv[1], networkit.Format.METIS)
output["betweenness"] = networkit.centrality.Betweenness(graph, normalized=True).run().scores()
"""
TREE = """
from sklearn.tree import DecisionTreeClassifier
tree = DecisionTreeClassifier().fit(source["values"][()], source["labels"][()]).tree_
output["outcomes"], output["threshold"] = tree.value[:, 0], tree.threshold
output["split_feature"], output["left"] = tree.feature, tree.children_left
"""
FOREST = """
import pickle
from sklearn.ensemble import RandomForestClassifier
forest = RandomForestClassifier(20, n_jobs=-1, random_state=0)
with open("peer.pickle", "wb") as file:
    pickle.dump(forest.fit(source["values"][:100_000], source["labels"][:100_000]), file)
"""
PACKAGES = {
    "SciPy": "scipy",
    "NumPy": "numpy",
    "pandas": "pandas",
    "scikit-learn": "sklearn",
    "faiss-cpu": "faiss",
    "NetworKit": "networkit",
}


def assert_like_trees(ours, theirs):
    """scikit-learn breaks ties at random, so only the first split and the size can be compared."""
    assert ours[0] == theirs[0]
    assert_allclose(len(ours), len(theirs), rtol=0.02)


def held_out_accuracies(program):
    scored = program.report("tree", "predict", "rankwise.h5", "input.h5:values", "--rows", "100000:")
    peer = pickle.loads((program.folder / "peer.pickle").read_bytes())
    theirs = peer.score(*(program.read("input.h5", name)[100_000:] for name in ("values", "labels")))
    return f", {scored['result']['accuracy']:.1%} and {theirs:.1%} right"


def write_embeddings(program):
    points = np.random.default_rng(0).standard_normal((102_000, 384), "f4")
    with h5py.File(program.folder / "input.h5", "w") as file:
        file.update(data=points[:100_000], queries=points[100_000:])


@dataclass
class Contest:
    work: str
    case: object  # Words for `generate`, or a function that writes the input.
    command: str
    peer: str
    script: str
    dataset: str
    assert_same: object = assert_array_equal
    operands: tuple = ("input.h5",)
    score: object = None  # For answers that cannot be the same. Its text follows the work.


def list_contests(graph):
    yield Contest(
        "Shortest paths, 2,000 vertices, dense",
        "apsp-4k --size 2000",
        "apsp",
        "SciPy",
        FLOYD_WARSHALL,
        "distances",
    )
    if graph:
        yield Contest(
            f"Shortest paths, summary of {graph.name}",
            "",
            "apsp --summary",
            "SciPy",
            SUMMARY,
            "distance_sum",
            operands=(graph.resolve(),),
        )
        yield Contest(
            f"Betweenness in {graph.name}",
            "",
            "centrality --stats betweenness",
            "NetworKit",
            BETWEENNESS,
            "betweenness",
            partial(assert_allclose, rtol=1e-12),
            (graph.resolve(),),
        )
    # NumPy subtracts neighbours in float32.
    yield Contest(
        "Five percentiles, 25,600 × 1,024",
        "percentile-columns",
        "percentile -p 5,25,50,75,95",
        "NumPy",
        PERCENTILES,
        "percentiles",
        partial(assert_allclose, atol=1e-6),
    )
    yield Contest(
        "Count, min and max, 2²⁵ rows in 5,000 groups",
        f"group-5k --size {2**25}",
        "group --by keys",
        "pandas",
        GROUPS,
        "max",
    )
    yield Contest(
        "10 nearest of 10⁵ × 128, 2,000 queries",
        "knn-128 --size 100000 --queries 2000",
        "knn -k 10",
        "scikit-learn",
        NEIGHBOURS,
        "distances",
        partial(assert_allclose, rtol=1e-6),
        ("input.h5:data", "input.h5:queries"),
    )
    yield Contest(
        "100 nearest of 10⁵ × 384, 2,000 queries",
        write_embeddings,
        "knn -k 100",
        "faiss-cpu",
        EMBEDDINGS,
        "distances",
        partial(assert_allclose, rtol=1e-5),
        ("input.h5:data", "input.h5:queries"),
    )
    yield Contest(
        "CART, 10⁶ poker hands",
        "tree-poker-cart",
        "tree train --label labels",
        "scikit-learn",
        TREE,
        "split_feature",
        assert_like_trees,
    )
    yield Contest(
        "20 trees on 10⁵ × 28",
        "forest --size 200000",
        "tree train --label labels --trees 20 --rows 0:100000",
        "scikit-learn",
        FOREST,
        "",
        score=held_out_accuracies,
    )


def contests(program, cores, graph):
    """Yields the fields of bars."""
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    pinned = ("taskset", "-c", ",".join(map(str, chosen)))
    panel = f"On {len(chosen)} CPU cores, whole process from file to file"
    for contest in list_contests(graph):
        if not find_spec(PACKAGES[contest.peer]):
            print(f"{contest.peer} is not installed")
            continue
        if callable(contest.case):
            contest.case(program)
        elif contest.case:
            program.generate(*contest.case.split())
        words = (
            *contest.command.split(),
            *contest.operands,
            "-o",
            "rankwise.h5",
            "--force",
            "--device",
            "cpu",
        )
        ours = median_seconds(partial(program.run, *words, launcher=pinned))
        script = [
            *pinned,
            sys.executable,
            "-c",
            OPENING + contest.script + "output.close()",
            *contest.operands,
        ]
        theirs = median_seconds(partial(subprocess.run, script, cwd=program.folder, check=True))
        if contest.score:
            contest.work += contest.score(program)
        else:
            contest.assert_same(*(program.read(file, contest.dataset) for file in ("rankwise.h5", "peer.h5")))
        release = ".".join(version(contest.peer).split(".")[:2])
        yield panel, contest.work, "rankwise", 1000 * ours
        yield panel, contest.work, f"{contest.peer} {release}", 1000 * theirs
