"""Projects the time on many GPUs from a rank's share timed alone and its counted exchanges.

The counts come from real runs on 2, 4 and 8 ranks, which may share a GPU. Nothing is taken to overlap,
and more ranks are taken to need as many collectives as 8.
"""

import argparse
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from program import Program, add_options
from scipy.optimize import nnls

CASES = ["apsp-32k", "apsp-road", "percentile-tall", "group-5k", "knn-128", "tree-floats"]
COUNTED, PROJECTED = (2, 4, 8), (8, 64, 1024)


def link(ranks):
    """A collective's seconds and a rank's bytes a second: NVLink up to 8, and 400 Gb/s InfiniBand beyond."""
    return (10e-6, 300e9) if ranks <= 8 else (5e-6 * math.log2(ranks), 45e9)


def extend(counts, ranks):
    """Bytes are a rank's share of something, the others' shares, and something from each of the others."""

    def terms(n):
        return [1 / n, 1 - 1 / n, n - 1]

    return nnls(np.array([terms(n) for n in COUNTED]), np.array(counts, dtype=float))[0] @ terms(ranks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument(
        "--launcher", default="mpirun --oversubscribe --bind-to none -n", help="is given the number of ranks"
    )
    parser.add_argument("--options", default="", help="more for bench, such as --options='--size 1000'")
    options = parser.parse_args()
    program = Program(options)

    def bench(*words, launcher=()):
        words = ("bench", *options.cases, *options.options.split(), *words)
        return program.report(*words, launcher=launcher)["result"]

    def count(ranks):
        """The runs go at the same time, and must leave one another memory."""
        launcher = [*options.launcher.split(), ranks]
        return bench("--repeat", 1, "--memory", f"{20_000 // ranks}M", launcher=launcher)

    with ThreadPoolExecutor() as pool:
        counted = list(pool.map(count, COUNTED))
    alone = bench("--repeat", 3)
    shares = {ranks: bench("--share-of", ranks, "--repeat", 5) for ranks in PROJECTED}

    for case in options.cases:
        collectives = [run[case]["collectives"] for run in counted]
        moved = [max(run[case]["bytes_sent"], run[case]["bytes_received"]) for run in counted]
        whole = alone[case]["milliseconds"]
        print(
            f"{case}: {whole:.4g} ms alone; on {COUNTED} ranks, {collectives} collectives and {moved} bytes"
        )
        for ranks in PROJECTED:
            latency, bandwidth = link(ranks)
            share = shares[ranks][case]["milliseconds"]
            waiting, moving = (
                1e3 * latency * collectives[-1],
                1e3 * extend(moved, ranks) / bandwidth,
            )
            total = share + waiting + moving
            print(
                f"  projected for {ranks}: {share:.3g} of work + {waiting:.3g} of latency"
                f" + {moving:.3g} of bytes = {total:.3g} ms, efficiency {whole / total / ranks:.1%}"
            )


if __name__ == "__main__":
    main()
