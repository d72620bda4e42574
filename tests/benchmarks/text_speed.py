"""Times the reading of text on one core, and measures its memory.

Usage: text_speed.py RANKWISE FOLDER MEGABYTES [OPTIONS FOR RANKWISE]

A dry run reads its input whole and computes nothing.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROWS = 100_000
program, size, options = Path(sys.argv[1]).resolve(), int(sys.argv[3]) * 10**6, sys.argv[4:]
rng = np.random.default_rng(0)


def lines(values, form, delimiter=","):
    text = io.StringIO()
    np.savetxt(text, values, form, delimiter)
    return text.getvalue()


def trips():
    towns = [f'"Town {number}"' for number in range(5000)]
    return "".join(f"{towns[row * 7919 % 5000]},{row},{row % 997 / 8}\r\n" for row in range(ROWS))


NORMAL = rng.normal(size=(ROWS // 4, 16))
EDGES = np.column_stack([rng.integers(1, 10**6, (ROWS, 2)), rng.integers(1, 1000, ROWS)])
ARFF = "@relation r\n" + "".join(f"@attribute a{column} real\n" for column in range(16)) + "@data\n"
MEDIAN = ("percentile", "in.txt", "-p", "50")
PATH = ("apsp", "in.txt", "--method", "sparse", "--sources", str(EDGES[0, 0]))
# A name, the start of the file for a number of rows, some rows, the cells kept of each, and the command.
CASES = [
    ("six decimals", lambda _: "", lines(NORMAL, "%.6f"), 16, MEDIAN),
    ("17 digits", lambda _: "", lines(NORMAL, "%.17g"), 16, MEDIAN),
    ("NumPy's savetxt", lambda _: "", lines(NORMAL, "%.18e", " "), 16, MEDIAN),
    ("decimal commas", lambda _: "", lines(NORMAL, "%.6f", ";").replace(".", ","), 16, MEDIAN),
    ("integers below 14", lambda _: "", lines(rng.integers(1, [5, 14] * 5, (ROWS, 10)), "%d"), 10, MEDIAN),
    ("ARFF", lambda _: ARFF, lines(NORMAL, "%.6f"), 16, MEDIAN),
    ("quoted keys", lambda _: "town,id,price\r\n", trips(), 2, ("group", "in.txt:price", "--by", "town")),
    ("edge list", lambda _: "", lines(EDGES, "%d", " "), 3, PATH),
    ("DIMACS", lambda rows: f"p sp 1000000 {rows}\n", lines(EDGES, "a %d %d %d"), 3, PATH),
]


# A child's peak starts from that of its parent, which must therefore be small.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def run(words):
    """The seconds of reading, and the peak of resident bytes."""
    command = [program, *words, "--dry-run", "--quiet", "--report", "report.json", "--device", "cpu"]
    peak = subprocess.check_output(
        [sys.executable, "-S", "-c", MEASURE, *command, *(options or ["--threads", "1"])]
    )
    return json.loads(Path("report.json").read_text())["seconds"]["read"], int(peak) * 1024


with tempfile.TemporaryDirectory(dir=Path(sys.argv[2]).resolve()) as folder:
    os.chdir(folder)
    for name, start, some, cells, words in CASES:
        copies = size // len(some)
        rows = copies * some.count("\n")
        with open("in.txt", "w", newline="") as file:
            file.writelines([start(rows), *[some] * copies])
        seconds, peak = min(run(words) for _ in range(3 if size < 10**9 else 1))
        speed, parsed = os.path.getsize("in.txt") / seconds / 1e6, 8 * rows * cells
        print(f"{name}: {speed:.0f} MB/s; {peak / 1e6:.0f} MB resident for {parsed / 1e6:.0f} MB of values")
