"""Times whole commands, from the start of the process to its exit, on inputs that the system has cached."""

import argparse
import os
import statistics
import time
from pathlib import Path

from program import Program, add_options

TINY = Path(__file__).resolve().parents[2] / "input/weather.arff"


def time_command(program, *words):
    """Prints the median of three runs, with its phases. The first run before them fills the cache."""
    runs = []
    for run in range(4):
        (program.folder / "output.h5").unlink(missing_ok=True)
        start = time.perf_counter()
        phases = program.report(*words, "-o", "output.h5", *["--dry-run"] * (run == 0))["seconds"]
        runs.append(
            (time.perf_counter() - start, {name: round(seconds, 2) for name, seconds in phases.items()})
        )
    seconds, phases = statistics.median_low(runs[1:])
    print(
        f"{words[0]}: {seconds:.3f} s, from {min(runs[1:])[0]:.3f} to {max(runs[1:])[0]:.3f}; {phases}",
        flush=True,
    )


def time_plain_write(path, size):
    piece, start = os.urandom(2**25), time.perf_counter()
    with open(path, "wb", buffering=0) as file:
        for _ in range(size // len(piece)):
            file.write(piece)
        os.fsync(file.fileno())
    print(f"writing and syncing as many bytes: {time.perf_counter() - start:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--tiny", type=Path, default=TINY, help="a small table to train on")
    parser.add_argument("--label", default="last", help="its column of classes")
    options = parser.parse_args()
    program = Program(options)

    time_command(program, "tree", "train", options.tiny.resolve(), "--label", options.label)
    program.generate("percentile-large")
    time_command(program, "percentile", "input.h5", "-p", "5,25,50,75,95")
    program.generate("apsp-32k")
    time_command(program, "apsp", "input.h5", "--dtype", "int32")
    (program.folder / "output.h5").unlink()
    time_plain_write(program.folder / "plain", 4 * 32768**2)


if __name__ == "__main__":
    main()
