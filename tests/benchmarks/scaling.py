"""Projects the time on many GPUs from a rank's share timed alone and its counted exchanges.

The counts come from real runs on 2, 4 and 8 CPU ranks. Nothing is taken to overlap, and more ranks are taken
to need as many collectives as 8.
"""

import argparse
import json
import math
from pathlib import Path

import numpy as np
from program import Program, add_options
from scipy.optimize import nnls

# The size at which a case is counted, and the powers of the size with which collectives and bytes grow.
CASES = {
    "apsp-32k": (4096, 1, 2),
    "apsp-road": (10_000, 0, 1),
    "percentile-tall": (2**28, 0, 0),
    "group-5k": (2**22, 0, 0),
    "knn-128": (20_000, 0, 0),
    "tree-floats": (10**6, 0, 1),
}
COUNTED, PROJECTED = (2, 4, 8), (8, 64, 1024)


def link(ranks):
    """A collective's seconds and a rank's bytes a second: NVLink up to 8, and 400 Gb/s InfiniBand beyond."""
    return (10e-6, 300e9) if ranks <= 8 else (5e-6 * math.log2(ranks), 45e9)


def extend(counts, ranks):
    """Bytes are a rank's share of something, the others' shares, and something from each of the others."""

    def terms(n):
        return [1 / n, 1 - 1 / n, n - 1]

    return nnls(np.array([terms(n) for n in COUNTED]), np.array(counts, dtype=float))[0] @ terms(ranks)


def count(program, case):
    words = ("bench", case, "--size", CASES[case][0], "--repeat", 1, "--device", "cpu")
    launcher = ("mpirun", "--oversubscribe", "--bind-to", "none", "-n")
    return [program.report(*words, launcher=(*launcher, ranks))["result"][case] for ranks in COUNTED]


def project(program, case, counted):
    def bench(*words):
        return program.report("bench", case, "--repeat", 3, "--device", "gpu", *words)["result"][case]

    whole = bench()
    size, of_collectives, of_bytes = CASES[case]
    growth = whole["size"] / size
    collectives = [round(run["collectives"] * growth**of_collectives) for run in counted]
    moved = [round(max(run["bytes_sent"], run["bytes_received"]) * growth**of_bytes) for run in counted]
    print(f"{case}: {whole['milliseconds']:.4g} ms alone; {collectives} collectives and {moved} bytes")
    for ranks in PROJECTED:
        latency, bandwidth = link(ranks)
        share = bench("--share-of", ranks)["milliseconds"]
        waiting, moving = 1e3 * latency * collectives[-1], 1e3 * extend(moved, ranks) / bandwidth
        total = share + waiting + moving
        print(
            f"  projected for {ranks}: {share:.3g} of work + {waiting:.3g} of latency + {moving:.3g} of bytes"
            f" = {total:.3g} ms, efficiency {whole['milliseconds'] / total / ranks:.1%}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--counts", type=Path, help="keeps the counts, which need no GPU, for another run")
    options = parser.parse_args()
    program = Program(options)
    kept = options.counts or program.folder / "counts.json"
    counts = json.loads(kept.read_text()) if kept.exists() else {}
    for case in options.cases:
        counts[case] = counts.get(case) or count(program, case)
        kept.write_text(json.dumps(counts))
    if not program.has_gpu():
        raise SystemExit("there is no GPU on which to time the shares")
    for case in options.cases:
        project(program, case, counts[case])


if __name__ == "__main__":
    main()
