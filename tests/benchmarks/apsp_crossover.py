"""Times both methods of apsp on random directed graphs with weights 1 to 1,000, and shows what auto chooses.

Usage: python3 tests/benchmarks/apsp_crossover.py PROGRAM DEVICE VERTICES DEGREE...
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def compare(program, device, graph, folder):
    words = [program, "apsp", graph, "--summary", "--device", device, "--quiet"]
    report = Path(folder, "report.json")
    seconds, results = {}, []
    for method in ("dense", "sparse"):
        subprocess.run([*words, "--method", method, "--report", report], check=True, capture_output=True)
        outcome = json.loads(report.read_text())
        seconds[method] = round(outcome["seconds"]["compute"] + outcome["seconds"]["transfer"], 4)
        results.append(outcome["result"])
    assert results[0] == results[1]
    plan = subprocess.run([*words, "--dry-run"], check=True, capture_output=True, text=True).stdout
    return f"{seconds}, auto takes {'sparse' if 'method: sparse' in plan else 'dense'}"


def main(program, device, vertices, *degrees):
    size, rng = int(vertices), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for degree in map(int, degrees):
            weights = np.zeros((size, size), "i2")
            weights.flat[rng.choice(size * size, size * degree, False)] = rng.integers(1, 1001, size * degree)
            np.save(f"{folder}/graph.npy", weights)
            print(
                f"{size} vertices, degree {degree}:", compare(program, device, f"{folder}/graph.npy", folder)
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
