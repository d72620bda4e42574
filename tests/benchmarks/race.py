"""Times a command and a Python script that does the same, as whole processes."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py


def median_seconds(command, folder, runs):
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def race(program, case, command, script, dataset, operands=("input.h5",)):
    """Prints both times and returns both answers. The script turns the operands into peer.h5."""
    program = Path(program).resolve()
    with tempfile.TemporaryDirectory() as folder:
        if case:
            subprocess.run([program, "generate", *case, "-o", "input.h5", "--quiet"], cwd=folder, check=True)
        solve = [program, *command, *operands, "-o", "rankwise.h5", "--device", "cpu", "--force", "--quiet"]
        ours = median_seconds(solve, folder, 5)
        theirs = median_seconds([sys.executable, "-c", script, *operands], folder, 3)
        print(
            f"{' '.join(case or operands)}: rankwise {ours:.3f} s, peer {theirs:.2f} s, "
            f"{theirs / ours:.1f} times"
        )
        with h5py.File(f"{folder}/rankwise.h5") as a, h5py.File(f"{folder}/peer.h5") as b:
            return a[dataset][()], b[dataset][()]
