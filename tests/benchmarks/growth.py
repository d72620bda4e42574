"""Compares the time and memory of cases at two sizes, a factor of ten apart, with what their jobs need."""

import argparse

from program import Program, add_options

# The smaller size, and the powers of the size with which time and memory must grow. The larger
# one is ten times the usual size, unless that passes a GPU's memory or takes minutes.
CASES = {
    "apsp-4k": (4000, 3, 2),
    "apsp-mesh": (62_032, 2, 1),
    "apsp-road": (40_000, 2, 1),
    "percentile-columns": (25_600, 1, 1),
    "percentile-tall": (2**27, 1, 1),
    "percentile-wide": (2**20, 1, 1),
    "sort-columns": (25_600, 1, 1),
    "group-5k": (2**27, 1, 1),
    "group-1m": (2**27, 1, 1),
    "knn-128": (10**6, 1, 1),
    "knn-plane": (2**24, 1, 1),
    "knn-points": (10**6, 1, 1),
    "tree-poker-id3": (10**6, 1, 1),
    "tree-floats": (10**6, 1, 1),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    options = parser.parse_args()
    program = Program(options)
    for case in options.cases:
        size, of_time, of_memory = CASES[case]
        small, large = (program.report("bench", case, "--size", n, "--repeat", 1) for n in (size, 10 * size))
        times = [report["result"][case]["milliseconds"] for report in (small, large)]
        print(
            f"{case} from {size}: time x {times[1] / times[0]:.1f} (needs {10**of_time}) "
            f"to {times[1]:.4g} ms, "
            f"memory x {large['peak_bytes'] / small['peak_bytes']:.1f} (needs {10**of_memory})",
            flush=True,
        )


if __name__ == "__main__":
    main()
