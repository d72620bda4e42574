"""Times rankwise and scikit-learn on the same cores, file to file, and compares their answers.

Usage: python3 tests/benchmarks/tree_vs_sklearn.py [PROGRAM]
"""

import sys

import numpy as np
from race import race

WITH_SKLEARN = """
import h5py
from sklearn.tree import DecisionTreeClassifier
with h5py.File("input.h5") as source, h5py.File("peer.h5", "w") as output:
    tree = DecisionTreeClassifier().fit(source["values"][()], source["labels"][()]).tree_
    output["counts"], output["threshold"] = tree.value[:, 0], tree.threshold
    output["split_feature"], output["left"] = tree.feature, tree.children_left
"""


def main(program="build/rankwise"):
    ours, theirs = race(
        program, ["tree-poker-cart"], ["tree", "train", "--label", "labels"], WITH_SKLEARN, "counts"
    )
    # scikit-learn breaks ties at random, so only the first split and the size can be compared.
    np.testing.assert_allclose(ours[1] / ours[1].sum(), theirs[1] / theirs[1].sum())
    np.testing.assert_allclose(len(ours), len(theirs), rtol=0.02)


if __name__ == "__main__":
    main(*sys.argv[1:])
