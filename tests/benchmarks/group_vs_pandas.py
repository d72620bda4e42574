"""Times rankwise and pandas on the same cores, whole process and file to file, and compares their answers.

Usage: python3 tests/benchmarks/group_vs_pandas.py [PROGRAM] [CASE] [ROWS]
"""

import sys

import numpy as np
from race import race

WITH_PANDAS = """
import h5py, pandas
with h5py.File("input.h5") as source, h5py.File("peer.h5", "w") as output:
    table = pandas.Series(source["values"][()]).groupby(source["keys"][()]).agg(["count", "min", "max"])
    output.update({name: table[name].to_numpy() for name in table}, key_keys=table.index.to_numpy())
"""


def main(program="build/rankwise", case="group-5k", rows=str(2**25)):
    ours, theirs = race(program, [case, "--size", rows], ["group", "--by", "keys"], WITH_PANDAS, "max")
    np.testing.assert_array_equal(ours, theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
