"""The answers of both methods of apsp, against SciPy, exact fractions and closed forms."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import shortest_path

INF = np.inf


@pytest.fixture(params=["dense", "sparse"])
def rw(rw, request):
    rw.options = ("--method", request.param)
    return rw


def slow_paths(vertices, arcs, source):
    """Bellman-Ford on (length, edges, predecessor), whose order is the rule for ties."""
    best = {source: (0, 0, -9999)}
    changed = True
    while changed:
        changed = False
        for u, v, weight in arcs:
            if u in best and (offer := (best[u][0] + weight, best[u][1] + 1, u)) < best.get(v, (INF,)):
                best[v], changed = offer, True
    return [best.get(vertex, (INF, 0, -9999)) for vertex in range(vertices)]


@pytest.mark.parametrize(
    "vertices, heaviest, density",
    [
        (3, 9, 1),
        (65, 9, 0.05),
        pytest.param(700, 10**6, 1, marks=pytest.mark.heavy),
        pytest.param(1500, 10**9, 0.002, marks=pytest.mark.heavy),
    ],
)
def test_matrix_and_totals_as_scipy(rw, rng, vertices, heaviest, density):
    weights = rng.integers(1, heaviest, (vertices, vertices), "i4") * (
        rng.random((vertices, vertices)) < density
    )
    expected = shortest_path(weights.astype(float))
    out = rw.everywhere("apsp", rw.array(weights), "--format", "matrix", ranks=5)
    assert_array_equal(out["distances"], expected)
    lengths = expected[np.isfinite(expected) & ~np.eye(vertices, dtype=bool)]
    total = math.fsum(lengths)
    assert out.result == {
        "vertices": vertices,
        "step": 1,
        "directed": True,
        "pairs": lengths.size,
        "distance_sum": total,
        "diameter": lengths.max(),
        "mean_distance": total / lengths.size,
    }


@pytest.mark.parametrize("unit", [1, 10**5, 10**13])
def test_predecessors_with_ties_zero_cycles_and_negative_weights(rw, rng, unit):
    vertices = 150
    height = rng.integers(0, 9, vertices).tolist()
    arcs = [
        (u, v, unit * (w % 3 + height[u] - height[v]))
        for u, v, w in rng.integers(0, vertices, (500, 3)).tolist()
    ]
    expected = np.array([slow_paths(vertices, arcs, source) for source in range(vertices)], float)
    out = rw.everywhere("apsp", rw.dimacs(vertices, arcs), "--predecessors")
    assert_array_equal(out["distances"], expected[..., 0])
    assert_array_equal(out["predecessors"], expected[..., 2])
    assert out["predecessors"].dtype == "i4"


def test_predecessors_when_every_edge_is_a_shortest_path(rw):
    position = np.arange(600)
    out = rw.everywhere("apsp", rw.array(abs(position - position[:, None])), "--predecessors")
    assert_array_equal(out["predecessors"], np.where(np.eye(600), -9999, position[:, None]))


def test_decimal_weights_add_exactly_and_sums_round_once(rw, rng):
    vertices = 90
    arcs = [
        (u, v, f"{rng.integers(0, 10**6)}.{rng.integers(0, 10**9):09}")
        for u, v in rng.integers(0, vertices, (200, 2))
    ]
    exact = [(u, v, Fraction(text)) for u, v, text in arcs]
    rows = [[length for length, _, _ in slow_paths(vertices, exact, source)] for source in range(vertices)]
    graph = rw.dimacs(vertices, arcs)
    assert_array_equal(rw.everywhere("apsp", graph)["distances"], np.array(rows, float))

    reached = [
        [length for v, length in enumerate(row) if v != u and length != INF] for u, row in enumerate(rows)
    ]
    out = rw.everywhere("apsp", graph, "--summary")
    assert out["reachable"].tolist() == [len(row) for row in reached]
    assert out["eccentricity"].tolist() == [float(max(row, default=0)) for row in reached]
    assert out["distance_sum"].tolist() == [float(sum(row)) for row in reached]
    assert (out.result["distance_sum"], out.result["step"]) == (float(sum(map(sum, reached))), 1e-9)
    assert "distances" not in out.datasets


def test_other_real_weights_take_a_power_of_two(rw, rng):
    weights = (rng.random((200, 200)) + 0.001) * (rng.random((200, 200)) < 0.03)
    out = rw.everywhere("apsp", rw.array(weights))
    assert_allclose(out["distances"], shortest_path(weights), rtol=1e-12)
    assert (
        2**61 <= 199 * weights.max() / out.result["step"] < 2**62 and math.frexp(out.result["step"])[0] == 0.5
    )


def test_rounding_is_refused_or_accepted(rw):
    uneven = rw.text("0 1 1.23456789e-5\n1 2 1e9\n")
    step = rw.refuses(3, "apsp", uneven).split("--grid ")[1].split(",")[0]
    assert 0 < rw.once("apsp", uneven, "--grid", step)["distances"][0, 1] - 1.23456789e-5 < float(step)
    rw.refuses(3, "apsp", rw.text("0 1 1e-12\n1 2 1e9\n"), naming=["from 0 to 1", "--grid"], ranks=(1, 3))
    huge = rw.text(f"0 1 1000001\n1 2 {2**62}\n")
    rw.refuses(3, "apsp", huge, naming=["from 0 to 1"])
    rw.refuses(3, "apsp", huge, "--grid", 1, naming=["coarser"])
    assert rw.once("apsp", huge, "--grid", 4)["distances"][0, 1] == 1000004
    out = rw.everywhere("apsp", rw.text("0 1 0.26\n1 2 -0.26\n2 3 0.3\n"), "--grid", 0.1)
    assert out["distances"][0].tolist() == [0, 0.3, 0.1, 0.4] and "warning" not in out.stderr
    rw.refuses(3, "apsp", rw.text("0 1 1e308\n1 2 1e308\n"), naming=["range of float64"])


def test_zero_means_no_edge_only_in_a_matrix(rw):
    matrix = rw.array([[0, 0, 7], [np.nan, 0, 5], [INF, INF, 0]])
    assert rw.everywhere("apsp", matrix)["distances"][0].tolist() == [0, INF, 7]
    assert rw.everywhere("apsp", matrix, "--zero-edges")["distances"][0].tolist() == [0, 0, 5]
    assert rw.once("apsp", rw.text("0 1 0\n1 2 5\n0 2 7\n"))["distances"][0].tolist() == [0, 0, 5]


@pytest.mark.parametrize("options", [["--undirected"], ["--unweighted"], ["--undirected", "--unweighted"]])
def test_direction_and_weights_can_be_dropped(rw, rng, options):
    weights = rng.integers(1, 99, (150, 150)) * (rng.random((150, 150)) < 0.02)
    expected = shortest_path(
        weights, directed="--undirected" not in options, unweighted="--unweighted" in options
    )
    edges = rw.dimacs(150, [(u, v, weights[u, v]) for u, v in np.argwhere(weights)])
    assert_array_equal(rw.everywhere("apsp", rw.array(weights), *options)["distances"], expected)
    assert_array_equal(rw.once("apsp", edges, *options)["distances"], expected)


@pytest.mark.parametrize("dtype", ["float32", "int64", "int32", "uint16"])
def test_types_of_the_matrix(rw, dtype):
    none = INF if dtype == "float32" else np.iinfo(dtype).max
    distances = rw.everywhere("apsp", rw.text("0 1 65534\n0 2 3.0\n"), "--dtype", dtype)["distances"]
    assert distances.dtype == dtype and distances[:2].tolist() == [[0, 65534, 3], [none, 0, none]]


def test_integers_past_a_double_stay_exact(rw):
    out = rw.everywhere("apsp", rw.text(f"0 1 {2**60 + 1}\n1 2 2\n"), "--dtype", "int64")
    assert out["distances"][0].tolist() == [0, 2**60 + 1, 2**60 + 3]


@pytest.mark.parametrize(
    "weight, dtype", [(65535, "uint16"), (-1, "uint16"), (2**31, "int32"), (0.5, "int64"), (1e39, "float32")]
)
def test_distance_that_does_not_fit_its_type(rw, weight, dtype):
    graph = rw.text(f"a b {weight}\nc d 0\n")
    rw.refuses(3, "apsp", graph, "--dtype", dtype, naming=["from a to b", dtype])
    assert rw.once("apsp", graph, "--dtype", dtype, "--sources", "c")["distances"][0, 3] == 0


def test_sources_keep_their_order(rw, rng):
    graph = rw.array(rng.integers(1, 99, (200, 200)))
    whole = rw.once("apsp", graph, "--predecessors")
    rows = [199, *range(60, 71), 3, 3]
    out = rw.everywhere("apsp", graph, "--predecessors", "--sources", "199,60-70,3,3")
    assert out["sources"].tolist() == rows and out.result["pairs"] == len(rows) * 199
    assert_array_equal(out["distances"], whole["distances"][rows])
    assert_array_equal(out["predecessors"], whole["predecessors"][rows])
    table = rw.text("note,v\na,199\nb,3\n")
    for listed in (rw.text("id\n199\n3\n"), rw.array([199, 3]), f"{table}:v"):
        assert rw.once("apsp", graph, "--summary", "--sources", listed)["sources"].tolist() == [199, 3]
    rw.refuses(3, "apsp", graph, "--sources", "5,200", naming=["200"])
    rw.refuses(3, "apsp", graph, "--sources", "150-250", naming=["150-250"])
    rw.refuses(3, "apsp", graph, "--sources", rw.text("1\n2\n999\n"), naming=["line 3", "999"])


def test_path(rw):
    chain = rw.dimacs(200, [(v + 1, v, 0.5) for v in range(199)])
    out = rw.everywhere("apsp", chain, "--path", "200,197")
    assert out["vertex"].tolist() == [200, 199, 198, 197] and out["distance"].tolist() == [0, 0.5, 1, 1.5]
    assert rw.lines("apsp", chain, "--path", "7,7") == ["vertex,distance", "7,0"]
    none = rw.everywhere("apsp", chain, "--path", "1,2")
    assert none["vertex"].size == 0 and "no path" in none.stderr
    rw.refuses(3, "apsp", chain, "--path", "1,201", naming=["201"])


def test_negative_cycle_is_named_alike_on_any_ranks(rw):
    ring = rw.dimacs(300, [(0, 5, -1), (5, 150, 2), (150, 290, 2), (290, 5, -4.5), (7, 8, -100)])
    rw.refuses(3, "apsp", ring, naming=["6 -> 151 -> 291 -> 6", "-0.5"], ranks=(1, 2, 5))
    rw.refuses(
        3, "apsp", rw.dimacs(300, [(299, 299, -1), (200, 200, -2)]), naming=["201 -> 201"], ranks=(1, 3)
    )
    rw.refuses(3, "apsp", rw.text("a b -1\n"), "--undirected", naming=["a -> b -> a"])
    rw.refuses(3, "apsp", rw.array([[0, -INF], [1, 0]]), naming=["-inf"])
