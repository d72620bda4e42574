"""Times rankwise and NumPy on the same cores, whole process and file to file, and compares their answers.

Usage: python3 tests/benchmarks/percentile_vs_numpy.py [PROGRAM] [CASE] [SIZE]
"""

import sys

import numpy as np
from race import race

WITH_NUMPY = """
import h5py, numpy
with h5py.File("input.h5") as source, h5py.File("peer.h5", "w") as output:
    output["percentiles"] = numpy.percentile(source["values"][()], [5, 25, 50, 75, 95], axis=0)
"""


def main(program="build/rankwise", case="percentile-columns", size="25600"):
    command = ["percentile", "-p", "5,25,50,75,95"]
    ours, theirs = race(program, [case, "--size", size], command, WITH_NUMPY, "percentiles")
    np.testing.assert_allclose(ours, theirs, atol=1e-6)  # NumPy subtracts neighbours in float32.


if __name__ == "__main__":
    main(*sys.argv[1:])
