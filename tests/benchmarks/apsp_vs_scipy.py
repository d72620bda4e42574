"""Times rankwise and SciPy on the same cores, whole process and file to file, and compares their answers.

Usage: python3 tests/benchmarks/apsp_vs_scipy.py [PROGRAM] [VERTICES]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

WITH_SCIPY = """
import h5py
from scipy.sparse.csgraph import floyd_warshall
with h5py.File("graph.h5") as source, h5py.File("scipy.h5", "w") as output:
    output["distances"] = floyd_warshall(source["weights"][()].astype(float))
"""


def median_seconds(command, folder, runs):
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main(program="build/rankwise", vertices="2000"):
    program = Path(program).resolve()
    with tempfile.TemporaryDirectory() as folder:
        generate = [program, "generate", "apsp-4k", "--size", vertices, "-o", "graph.h5", "--quiet"]
        subprocess.run(generate, cwd=folder, check=True)
        solve = [program, "apsp", "graph.h5", "-o", "rankwise.h5", "--device", "cpu", "--force", "--quiet"]
        ours = median_seconds(solve, folder, 5)
        theirs = median_seconds([sys.executable, "-c", WITH_SCIPY], folder, 3)
        with h5py.File(f"{folder}/rankwise.h5") as a, h5py.File(f"{folder}/scipy.h5") as b:
            np.testing.assert_array_equal(a["distances"], b["distances"])
    print(f"{vertices} vertices: rankwise {ours:.3f} s, SciPy {theirs:.2f} s, {theirs / ours:.1f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
