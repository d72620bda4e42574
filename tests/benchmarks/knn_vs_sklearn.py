"""Times rankwise and scikit-learn on the same cores, file to file, and compares their answers.

Usage: python3 tests/benchmarks/knn_vs_sklearn.py [PROGRAM]
"""

import sys

import numpy as np
from race import race

WITH_SKLEARN = """
import h5py
from sklearn.neighbors import NearestNeighbors
with h5py.File("input.h5") as source, h5py.File("peer.h5", "w") as output:
    search = NearestNeighbors(n_neighbors=10).fit(source["data"][()])
    output["distances"], output["neighbors"] = search.kneighbors(source["queries"][()])
"""


def main(program="build/rankwise"):
    case = ["knn-128", "--size", "100000", "--queries", "2000"]
    operands = ["input.h5:data", "input.h5:queries"]
    ours, theirs = race(program, case, ["knn", "-k", "10"], WITH_SKLEARN, "distances", operands)
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)


if __name__ == "__main__":
    main(*sys.argv[1:])
