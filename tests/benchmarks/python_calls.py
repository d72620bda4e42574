"""Times calls from Python beside the same cases of `rankwise bench`. On a GPU, CuPy holds the input."""

import argparse
import statistics
import timeit

import numpy as np
from program import Program, add_options

import rankwise as rw

PERCENTS = [5, 25, 50, 75, 95]
CALLS = {
    "apsp-1k": (["weights"], rw.apsp, {}),
    "apsp-4k": (["weights"], rw.apsp, {}),
    "percentile-columns": (["values"], rw.percentile, {"percent": PERCENTS}),
    "percentile-wide": (["values"], rw.percentile, {"percent": PERCENTS}),
    "sort-columns": (["values"], rw.sort, {}),
    "group-image": (["values", "keys"], rw.group, {"stats": ["min", "max"]}),
    "knn-128": (["data", "queries"], rw.knn, {"k": 10}),
    "knn-plane": (["data", "queries"], rw.knn, {"k": 10}),
    "knn-points": (["data"], rw.knn, {"k": 30}),
    "tree-poker-id3": (
        ["values", "labels"],
        lambda x, y, **how: rw.train_tree(x, label=y, **how),
        {"algorithm": "id3"},
    ),
    "tree-floats": (["values", "labels"], lambda x, y, **how: rw.train_tree(x, label=y, **how), {}),
}


def milliseconds(job, *inputs, **keywords):
    """The median of about a second's calls, after one to warm up."""
    timer = timeit.Timer(lambda: job(*inputs, **keywords))
    timer.timeit(1)
    return 1000 * statistics.median(timer.repeat(min(1000, 3 + int(1 / timer.timeit(1))), 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("cases", nargs="*", default=list(CALLS))
    options = parser.parse_args()
    program = Program(options)
    device, place = "cpu", np.asarray
    if program.has_gpu():
        import cupy

        device, place = "gpu", cupy.asarray

    print("case,device,bench_ms,python_ms")
    x, y = np.arange(100.0).reshape(10, 10), np.arange(10) % 2
    tiny = {
        "percentile": lambda: rw.percentile(x, 50),
        "sort": lambda: rw.sort(x),
        "group": lambda: rw.group(x, y),
        "knn": lambda: rw.knn(x, k=3),
        "apsp": lambda: rw.apsp(x),
        "train_tree": lambda: rw.train_tree(x, label=y),
    }
    for name, call in tiny.items():
        print(f"{name} of 100 numbers,auto,,{milliseconds(call):.3g}")
    for case in options.cases:
        datasets, job, keywords = CALLS[case]
        alone = program.report("bench", case, "--device", device, "--unchecked")["result"][case][
            "milliseconds"
        ]
        program.generate(case)
        inputs = [place(program.read("input.h5", name)) for name in datasets]
        print(
            f"{case},{device},{alone:.4g},{milliseconds(job, *inputs, device=device, **keywords):.4g}",
            flush=True,
        )
        rw.release_memory()


if __name__ == "__main__":
    main()
