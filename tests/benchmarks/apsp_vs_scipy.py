"""Times rankwise and SciPy on the same cores, whole process and file to file, and compares their answers.

Usage: python3 tests/benchmarks/apsp_vs_scipy.py [PROGRAM] [VERTICES]
"""

import sys

import numpy as np
from race import race

WITH_SCIPY = """
import h5py
from scipy.sparse.csgraph import floyd_warshall
with h5py.File("input.h5") as source, h5py.File("peer.h5", "w") as output:
    output["distances"] = floyd_warshall(source["weights"][()].astype(float))
"""


def main(program="build/rankwise", vertices="2000"):
    ours, theirs = race(program, ["apsp-4k", "--size", vertices], ["apsp"], WITH_SCIPY, "distances")
    np.testing.assert_array_equal(ours, theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
