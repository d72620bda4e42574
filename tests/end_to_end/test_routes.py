"""Travel tables, many paths, nearest targets and centralities, against SciPy and exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from conftest import read_datasets
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import csgraph_from_dense, floyd_warshall, shortest_path


def tangle(rng, vertices, lightest=1):
    """A matrix with many ties, in which the last vertices are cut off."""
    weights = np.where(
        rng.random((vertices, vertices)) < 4 / vertices,
        rng.integers(lightest, 4, (vertices, vertices)),
        np.inf,
    )
    weights[-3:], weights[:, -3:] = np.inf, np.inf
    np.fill_diagonal(weights, np.inf)
    return weights


def lengths(weights):
    return floyd_warshall(csgraph_from_dense(weights, null_value=np.inf))


def as_edges(rw, weights):
    return rw.dimacs(
        len(weights), [(u, v, int(weights[u, v])) for u, v in zip(*np.nonzero(weights < np.inf))]
    )


@pytest.mark.parametrize("method", ["dense", "sparse"])
def test_a_table_between_some_vertices_of_the_reversed_graph(rw, rng, method):
    height = rng.integers(0, 9, 150)
    weights = tangle(rng, 150) + height - height[:, None]
    targets, expected = [7, 149, 3, 7, 20], lengths(weights).T[:, [7, 149, 3, 7, 20]]
    graph = rw.array(weights) if method == "dense" else as_edges(rw, weights)
    listed = ",".join(str(each + (method == "sparse")) for each in targets)
    job = ("apsp", graph, "--zero-edges", "--reverse", "--targets", listed, "--method", method)
    assert_array_equal(rw.everywhere(*job)["distances"], expected)
    counts = (expected < np.inf) & (np.arange(150)[:, None] != targets)
    summary = rw.once(*job, "--summary", "--checkpoint", "saved", ranks=2)
    assert_array_equal(summary["distance_sum"], np.where(counts, expected, 0).sum(1))
    assert len(rw.lines(*job)) - 1 == summary.result["pairs"] == counts.sum()


@pytest.mark.parametrize("method", ["dense", "sparse"])
def test_a_cutoff_takes_out_the_same_pairs_from_every_output(rw, rng, method):
    weights = tangle(rng, 150)
    expected = np.where(lengths(weights) <= 3, lengths(weights), np.inf)
    job = ("apsp", rw.array(weights / 10), "--cutoff", 0.3, "--method", method)
    out = rw.everywhere(*job, "--predecessors")
    assert_array_equal(out["distances"], expected / 10)
    assert_array_equal(out["predecessors"] >= 0, (expected > 0) & (expected < np.inf))
    pairs = [f"{u},{v},{expected[u, v] / 10}" for u, v in np.argwhere((expected > 0) & (expected < np.inf))]
    assert rw.lines(*job, ranks=2)[1:] == pairs == rw.lines(*job, "--checkpoint", "saved")[1:]
    counts = [f"{tenths / 10},{(expected == tenths).sum()}" for tenths in (1, 2, 3)]
    assert rw.lines(*job, "--histogram", ranks=2) == ["distance,pairs", *counts]
    assert_array_equal(rw.once(*job, "--nearest", "4,9")["distance"], expected[:, [4, 9]].min(1) / 10)


@pytest.mark.parametrize("method", ["dense", "sparse"])
def test_a_histogram_of_distances_that_lie_far_apart(rw, rng, method):
    weights = (rng.random((450, 450)) < 0.02) * rng.choice([10**9 + 1, 10**9 + 70, 123_456_789], (450, 450))
    weights[:150] += (weights[:150] > 0) * rng.integers(0, 10**6, (150, 450))
    expected = lengths(np.where(weights > 0, weights, np.inf))
    values, counts = np.unique(expected[(expected > 0) & (expected < np.inf)], return_counts=True)
    out = rw.everywhere("apsp", rw.array(weights), "--histogram", "--method", method)
    assert_array_equal(out["distance"], values)
    assert_array_equal(out["pairs"], counts)


def test_a_summary_of_many_targets_in_a_mesh_that_is_numbered_at_random(rw, rng):
    mesh = rng.permutation(12**3).reshape(12, 12, 12)
    weights = np.full((mesh.size, mesh.size), np.inf)
    for axis in range(3):
        ends = np.delete(mesh, 0, axis).ravel(), np.delete(mesh, -1, axis).ravel()
        for start, end in (ends, ends[::-1]):
            weights[start, end] = np.where(rng.random(len(start)) < 0.8, 1, np.inf)
    targets = rng.integers(0, mesh.size, 1500)
    expected = shortest_path(csgraph_from_dense(weights, null_value=np.inf), "D")[:, targets]
    is_pair = (expected > 0) & (expected < np.inf)
    job = ("apsp", as_edges(rw, weights), "--method", "sparse", "--targets", ",".join(map(str, targets + 1)))
    out = rw.everywhere(*job, "--summary")
    assert_array_equal(out["reachable"], is_pair.sum(1))
    assert_array_equal(out["distance_sum"], expected.sum(1, where=is_pair))
    assert_array_equal(rw.once(*job, "--histogram")["pairs"], np.bincount(expected[is_pair].astype(int))[1:])


def test_no_pair_is_cut_off_because_its_weights_were_rounded_up(rw):
    graph = rw.text("a,b,21.718\nb,c,81.10799999999999\nd,e,21.71800001\nf,g,9999\n")
    assert [line[:3] for line in rw.lines("apsp", graph, "--cutoff", 21.718)[1:]] == ["a,b"]
    assert rw.once("apsp", graph, "--cutoff", 21.718, "--nearest", "b,e")["nearest"][[0, 3]].tolist() == [
        0,
        -1,
    ]


def test_what_a_cutoff_or_a_histogram_cannot_do(rw):
    graph = rw.text("a,b,5\nb,c,-4\n")
    assert rw.lines("apsp", graph, "--cutoff", 2) == ["source,target,distance", "a,c,1", "b,c,-4"]
    rw.refuses(3, "apsp", graph, "--cutoff", 2, "--path", "a,c", naming=["negative", "--cutoff"])
    rw.refuses(2, "apsp", graph, "--cutoff=-1", naming=["--cutoff"])
    rw.refuses(2, "apsp", graph, "--histogram", "--checkpoint", "saved", naming=["--histogram"])


def test_the_nearest_of_equals_is_the_first_listed(rw, rng):
    height, targets = rng.integers(0, 3, 90), [40, 2, 17, 88, 5]
    weights = tangle(rng, 90, lightest=0) + height - height[:, None]
    expected = lengths(weights)[:, targets]
    out = rw.everywhere("apsp", rw.array(weights), "--zero-edges", "--nearest", ",".join(map(str, targets)))
    assert_array_equal(out["distance"], expected.min(1))
    assert_array_equal(out["nearest"], np.where(expected.min(1) < np.inf, expected.argmin(1), -1))


def test_many_paths_are_each_that_of_path(rw):
    graph = rw.text("from,to,km\na,c,.1\na,b,.1\nc,z,.2\nb,z,.2\n")
    trips = rw.text("to,trip,from\nz,first,b\na,none,z\nz,tie,a\n")
    expected = [
        "route,vertex,distance",
        "0,b,0",
        "0,z,0.2",
        *(f"2,{line}" for line in rw.lines("apsp", graph, "--path", "a,z")[1:]),
    ]
    assert rw.lines("apsp", graph, "--paths", trips, ranks=2) == expected
    assert rw.everywhere("apsp", graph, "--paths", trips, "--method", "dense")["offsets"].tolist() == [
        0,
        2,
        2,
        5,
    ]
    rw.refuses(3, "apsp", graph, "--paths", rw.text("a,z\na,y\n"), naming=["line 2", "'y'"])
    rw.refuses(3, "apsp", graph, "--paths", rw.text("A,Z\na,b\n"), naming=["from and to"])
    rw.refuses(2, "apsp", graph, "--paths", trips, "--targets", "a", naming=["--targets"])


def exact_centralities(weights):
    far, size = lengths(weights), len(weights)
    edges = list(zip(*np.nonzero(weights < np.inf)))
    counts = np.eye(size, dtype=int).astype(object)
    for s in range(size):
        for u, v in sorted(edges, key=lambda edge: far[s, edge[0]]):
            counts[s, v] += counts[s, u] * bool(far[s, u] + weights[u, v] == far[s, v] < np.inf)

    def share(u, v, between):
        on = np.argwhere((far[:, u, None] + between + far[v] == far) & (far < np.inf))
        return sum(
            Fraction(counts[s, u] * counts[v, t], counts[s, t]) for s, t in on if u != v or v not in (s, t)
        )

    inward = np.where(far < np.inf, far, 0)
    reaching = (inward > 0).sum(0)
    return {
        "closeness": reaching**2 / np.maximum(inward.sum(0), 1) / (size - 1),
        "harmonic": (1 / np.where(inward > 0, inward, np.inf)).sum(0),
        "betweenness": [float(share(v, v, 0) / ((size - 1) * (size - 2))) for v in range(size)],
        "edge_betweenness": [float(share(u, v, weights[u, v]) / (size * (size - 1))) for u, v in edges],
    }


@pytest.mark.parametrize("lightest", [1, 3])
def test_centralities(rw, rng, lightest):
    weights = tangle(rng, 70, lightest)
    out = rw.everywhere("centrality", as_edges(rw, weights), "--edges")
    for name, expected in exact_centralities(weights).items():
        assert_allclose(out[name], expected, rtol=1e-14, err_msg=name)
    assert_array_equal([out["edge_source"] - 1, out["edge_target"] - 1], np.nonzero(weights < np.inf))


@pytest.mark.heavy
def test_more_paths_than_float64_counts_and_a_share_of_one_in_that_many(rw):
    """A chain of diamonds, and beside it one detour of the same length."""
    count = 1000
    end, detour = 3 * count, 3 * count + 1
    arcs = [
        arc
        for at in range(0, end, 3)
        for side in (1, 2)
        for arc in ((at, at + side, 1), (at + side, at + 3, 1))
    ]
    graph = rw.dimacs(detour + 1, [*arcs, (0, detour, count), (detour, end, count)])
    found = rw.once("centrality", graph, "--stats", "betweenness")["betweenness"] * detour * (detour - 1)
    assert found[detour] == pytest.approx(2.0**-count, rel=1e-12, abs=0)
    assert found[end // 2] == pytest.approx((end // 2) ** 2, rel=1e-12)


def test_no_other_weight_breaks_a_tie_or_rounds_a_length(rw):
    graph = rw.text("from,to,w\n1,2,0.1\n2,3,0.2\n1,3,0.3\n4,5,3.333333333333333e-9\n6,7,1e9\n")
    out = rw.everywhere("centrality", graph)
    assert out["betweenness"][1] == 0.5 / 30 and out["harmonic"][4] == pytest.approx(3e8, rel=1e-15)
    rw.refuses(3, "centrality", rw.text("a,b,1e-30\nb,c,1e30\n"), naming=["--grid"])
    assert rw.once("centrality", graph, "--grid", 1)["betweenness"][1] == 0
    rw.refuses(3, "apsp", graph, "--grid", 1, "--nearest", rw.text("1O\n3\n"), naming=["1O"])


def test_a_centrality_resumes_on_other_ranks(rw, rng):
    job = ("centrality", as_edges(rw, tangle(rng, 200)), "--undirected", "--edges")
    saved = ("--checkpoint", "saved", "-o", "late.h5")
    assert rw.raw(*job, *saved, "--time-limit", 0, ranks=3).returncode == 75
    rw.refuses(3, *job[:-1], *saved, naming=["'answer ="])
    assert "resuming from saved" in rw.raw(*job, *saved, ranks=2).stderr
    np.testing.assert_equal(read_datasets(rw.folder / "late.h5"), rw.once(*job).datasets)


def test_lengths_that_a_centrality_cannot_take(rw):
    rw.refuses(
        3, "centrality", rw.text("a,b,2\nb,c,-1\n"), "--stats", "closeness", naming=["b to c", "negative"]
    )
    zero = rw.text("a,b,2\nb,c,0\n")
    rw.refuses(3, "centrality", zero, naming=["b to c", "betweenness"], ranks=(1, 2))
    assert rw.lines("centrality", zero, "--stats", "harmonic") == ["vertex,harmonic", "a,0", "b,0.5", "c,0.5"]
