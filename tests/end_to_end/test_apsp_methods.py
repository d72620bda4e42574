"""What sets the methods of apsp apart: memory, the sizes that they take, and the choice between them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import shortest_path

DENSE = ("--method", "dense")
SPARSE = ("--method", "sparse")


@pytest.mark.parametrize("vertices", [10**6, 2**31 - 1])
def test_matrix_that_cannot_fit(rw, vertices):
    rw.refuses(
        4, "apsp", rw.dimacs(vertices, [(0, 1, 1)]), *DENSE, naming=[vertices, "more ranks"], ranks=(1, 3)
    )


@pytest.mark.heavy
def test_memory_is_the_row_block_and_the_panels(rw, rng):
    rw.options = DENSE
    vertices, ranks = 1536, 3
    graph = rw.array(rng.integers(10**7, 10**8, (vertices, vertices), "i4"))
    block, panel = vertices // ranks * vertices * 4, 128 * vertices * 4
    assert rw.once("apsp", graph, "--device", "cpu").report["peak_bytes"] <= 1.15 * ranks * block
    shared = rw.once("apsp", graph, "--device", "cpu", ranks=ranks).report
    assert shared["peak_bytes"] <= 1.15 * block + 3 * panel and block <= shared["bytes_sent"] < 1.05 * block

    limit = block + 2 * panel
    assert rw.once("apsp", graph, "--memory", limit, ranks=ranks).report["peak_bytes"] <= limit
    rw.everywhere("apsp", graph, also=["--memory", ranks * block + 2 * panel])
    rw.refuses(4, "apsp", graph, "--memory", block, naming=["32-bit"], ranks=(ranks,))


@pytest.mark.usefixtures("gpu")
def test_more_entries_than_int32_counts(rw):
    vertices = 46_400
    ring = rw.dimacs(vertices, [(v, (v + 1) % vertices, 1) for v in range(vertices)])
    out = rw.once(
        "apsp", ring, "--undirected", "--predecessors", "--sources", vertices, *DENSE, "--device", "gpu"
    )
    ahead = np.arange(1, vertices + 1)
    assert_array_equal(out["distances"][0], np.minimum(ahead, vertices - ahead))
    assert out["predecessors"][0, [0, 1, -2, -1]].tolist() == [vertices - 1, 0, vertices - 1, -9999]
    # bench checks its last row too, here of a matrix that is dense from the start.
    assert len(rw.lines("bench", "apsp-32k-small", "--size", vertices, "--repeat", 1, "--device", "gpu")) == 2


@pytest.mark.parametrize("case", ["apsp-mesh", "apsp-road"])
@pytest.mark.heavy
def test_lattices_stream_through_little_memory(rw, case):
    edges = rw.once("generate", case, "--size", 1500)
    arcs = list(zip(edges["source"], edges["target"], edges["weight"]))
    expected = shortest_path(coo_matrix((edges["weight"], (edges["source"], edges["target"]))))
    words = ("apsp", rw.dimacs(1500, arcs), "--predecessors", "--dtype", "int32")
    out = rw.everywhere(*words, *SPARSE, also=("--memory", "3M"))
    assert_array_equal(out["distances"], expected)
    assert out.bits() == rw.once(*words, *DENSE).bits()
    tight = rw.once(*words, "--memory", "200K")
    assert (
        tight.bits() == out.bits()
        and tight.report["peak_bytes"] <= 200 << 10
        and "one by one" in tight.stderr
    )
    rw.refuses(4, *words, *SPARSE, "--memory", "50K", naming=["1500 vertices", "--memory"], ranks=(1, 2))


def test_a_late_distance_that_does_not_fit_prints_nothing(rw):
    graph = rw.dimacs(300, [(v + 1, v, 220) for v in range(299)])
    words = ("apsp", graph, "--dtype", "uint16", *SPARSE, "--memory", "100K")
    rw.refuses(3, *words, naming=["from 299 to 1"], ranks=(1, 3))
    done = rw.raw(*words)
    assert (done.returncode, done.stdout) == (3, "")


def test_a_path_among_a_million_vertices_and_negative_edges(rw):
    vertices = 10**6
    chain = rw.dimacs(vertices, [(v, v + 1, -1) for v in range(200_000)] + [(200_000, vertices - 1, 7)])
    out = rw.once("apsp", chain, "--path", f"200000,{vertices}")
    assert (out["vertex"].tolist(), out["distance"].tolist()) == ([200_000, 200_001, vertices], [0, -1, 6])
    rw.refuses(4, "apsp", chain, *SPARSE, naming=["disk"])


def test_auto_goes_by_edges_sources_and_memory(rw, rng):
    def method(graph, *options):
        return next(line for line in rw.lines("apsp", graph, "--dry-run", *options) if "method" in line)

    full = rw.array(rng.integers(1, 99, (500, 500)))
    assert "dense" in method(full)
    ring = rw.array(np.roll(np.diag(rng.integers(1, 99, 3000, "i1")), 1, 1))
    assert "sparse" in method(ring) and "Dijkstra" in method(ring, "--sources", "0-9")
    assert "sparse" in method(rw.dimacs(10**6, [(0, 1, 1)]), "--summary", "--memory", "1G")


def test_auto_is_not_misled(rw, rng):
    holes = rng.integers(1, 99, (1600, 1600), "i1")
    holes[50::100] = 0
    assert "method: dense" in rw.lines("apsp", rw.array(holes), "--dry-run", "--device", "cpu")[2]
    gaps = abs(np.arange(3000, dtype="i2") - np.arange(3000, dtype="i2")[:, None])
    assert "method: dense" in rw.lines("apsp", rw.array(gaps <= 20), "--dry-run", "--device", "cpu")[2]
    ring = rw.dimacs(20_000, [(v, (v + 1) % 20_000, 1) for v in range(20_000)])
    assert (
        rw.once("apsp", ring, "--summary", "--sources", 1, "--memory", "1200K").result["diameter"] == 19_999
    )
    rw.refuses(4, "apsp", ring, "--summary", "--sources", 1, "--memory", "500K", naming=["on every rank"])


def test_bench_takes_a_graph(rw):
    words = ("bench", "apsp-mesh", "--repeat", 1)
    assert "generated" in rw.once(*words, "--size", 200).stderr
    ring = rw.dimacs(90, [(v, (v + 1) % 90, 1) for v in range(90)])
    assert rw.once(*words, "--graph", ring).result["apsp-mesh"]["size"] == 90
