"""Direction, weights and labels are taken from what a graph's file says."""

import netCDF4
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

INF = np.inf
ONE_WAY = [[0, 4, 6], [INF, 0, 2], [INF, INF, 0]]
BOTH_WAYS = [[0, 4, 6], [4, 0, 2], [6, 2, 0]]


def distances(rw, *words):
    return rw.once("apsp", *words)["distances"].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "Source,Target,Type,Id,Weight\na,b,undirected,0,4\nb,c,Undirected,1,2\n",
        "% sym posweighted\n1 2 4 1262304000\n2 3 2 1262304007\n",
        "# Undirected graph (each pair once)\n5\t6\t4\n6\t7\t2\n",
    ],
    ids=["gephi", "konect", "snap"],
)
def test_declared_direction(rw, text):
    source = rw.text(text)
    out = rw.everywhere("apsp", source)
    assert (out["distances"].tolist(), out.result["directed"]) == (BOTH_WAYS, False)
    assert distances(rw, source, "--directed") == ONE_WAY
    assert distances(rw, rw.once("convert", source, "--format", "edges").path) == BOTH_WAYS


def test_mixed_directions(rw):
    source = rw.text("Source,Target,Type\na,b,Undirected\nb,c,Directed\n")
    assert distances(rw, source) == [[0, 1, 2], [1, 0, 1], [INF, INF, 0]]


def test_dimacs_edges(rw):
    assert distances(rw, rw.text("p edge 2 1\ne 2 1\n")) == [[0, 1], [1, 0]]


def test_longest_distance_from_some_sources(rw):
    source = rw.text("src,dst\n1,2\n2,3\n")
    assert "diameter" in rw.once("apsp", source).stderr
    assert "diameter" not in rw.once("apsp", source, "--sources", 2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "u,v,key,osmid,oneway,length\n1,2,0,881,True,4\n2,3,0,882,False,2\n",
        "year,to,from,duration\n1999,2,1,4\n2004,3,2,2\n",
        ",src,dst,date,cost\n0,1,2,20200101,4\n1,2,3,20200107,2\n",
        "1 2 {'colour': 'red', 'weight': 4}\n2 3 {'weight': 2.0}\n",
    ],
    ids=["osmnx", "year", "pandas", "networkx"],
)
def test_the_weight_is_found(rw, text):
    assert distances(rw, rw.text(text)) == ONE_WAY


def test_several_weights(rw):
    source = rw.text("from,to,hours,fare\n1,2,4,30\n2,3,2,10\n")
    rw.refuses(3, "apsp", source, naming=["hours, fare", f"{source}:hours"])
    assert distances(rw, f"{source}:hours") == ONE_WAY
    rw.refuses(3, "apsp", rw.text("from,to,fare\n1,2,$4\n2,3,$2\n"), naming=["fare"])


@pytest.mark.parametrize("text", ["caller callee\nx y\ny z\n", "3 2\n1 2\n2 3\n", "0,1\n7,8\n8,9\n"])
def test_doubtful_first_line(rw, text):
    assert rw.asks(("apsp", rw.text(text)), "--header", "yes")["distances"][0].tolist() == [0, 1, 2]


def test_arrays_of_edges(rw):
    assert distances(rw, rw.array([[1, 2, 4], [2, 3, 2]])) == ONE_WAY
    square = ("apsp", rw.array([[1, 2, 4], [2, 3, 2], [1, 3, 9]]))
    assert rw.asks(square, "--format", "edges")["distances"].tolist() == ONE_WAY
    assert distances(rw, rw.array([[0, 4, 0], [0, 0, 2], [0, 0, 0]])) == ONE_WAY


@pytest.mark.parametrize("kind", ["i2", "u2", "i4"])
def test_unwritten_cells_are_no_edges(rw, kind):
    weights = np.full((3, 3), netCDF4.default_fillvals[kind], kind)
    weights[[0, 1, 2, 0, 1], [0, 1, 2, 1, 2]] = [0, 0, 0, 4, 2]
    source = rw.netcdf("w.nc", weights, a=None, b=None)
    assert distances(rw, source) == distances(rw, source, "--zero-edges") == ONE_WAY


def test_labels_pair_rows_with_columns(rw):
    names = ["z", "m", "a", "k"]
    frame = pd.DataFrame(np.diag([4, 2, 1], 1), index=names, columns=names)
    for columns in [names, sorted(names)]:
        out = rw.once("apsp", rw.text(frame[columns].to_csv()))
        assert (out["vertices"].tolist(), out["distances"][0].tolist()) == (names, [0, 4, 6, 7])
    pytest.importorskip("tables")
    numbered = frame.set_axis([7, 5, 3, 1]).set_axis([7, 5, 3, 1], axis=1)[[1, 3, 5, 7]]
    for layout in ["fixed", "table"]:
        numbered.to_hdf(rw.folder / f"{layout}.h5", key="m", format=layout)
        assert distances(rw, f"{layout}.h5")[0] == [0, 4, 6, 7]


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_graphml(rw, rng, kind):
    graph = kind()
    graph.add_nodes_from(f"<stop {number}>" for number in rng.permutation(12))
    for source, target in rng.choice(list(graph), (30, 2)).tolist():
        graph.add_edge(source, target, hours=int(rng.integers(1, 99)) / 4, lanes=2, name="a & b")
    nx.write_graphml(graph, rw.folder / "g.graphml")
    rw.refuses(3, "apsp", "g.graphml", naming=["hours", "lanes"])
    out = rw.everywhere("apsp", "g.graphml:hours")
    assert out["vertices"].tolist() == list(graph)
    assert_array_equal(out["distances"], nx.floyd_warshall_numpy(graph, weight="hours"))
    rw.refuses(3, "apsp", rw.text((rw.folder / "g.graphml").read_bytes()[:-40], ".graphml"), naming=["XML"])
