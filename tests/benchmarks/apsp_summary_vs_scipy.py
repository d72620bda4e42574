"""Times rankwise and SciPy on the same cores, file to file, and compares their answers.

Usage: python3 tests/benchmarks/apsp_summary_vs_scipy.py GRAPH [PROGRAM]

GRAPH is a connected, unweighted METIS file, such as the power grid of Watts and Strogatz.
"""

import sys
from pathlib import Path

import numpy as np
from race import race

WITH_SCIPY = """
import sys, h5py, numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import shortest_path
lines = [line for line in open(sys.argv[1]) if not line.startswith("%")][1:]
ends = np.array([(u, int(v) - 1) for u, line in enumerate(lines) for v in line.split()])
distances = shortest_path(coo_matrix((np.ones(len(ends)), ends.T)).tocsr(), unweighted=True)
with h5py.File("peer.h5", "w") as output:
    output["eccentricity"], output["distance_sum"] = distances.max(1), distances.sum(1)
"""


def main(graph, program="build/rankwise"):
    operands = [str(Path(graph).resolve())]
    ours, theirs = race(program, None, ["apsp", "--summary"], WITH_SCIPY, "distance_sum", operands)
    np.testing.assert_array_equal(ours, theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
