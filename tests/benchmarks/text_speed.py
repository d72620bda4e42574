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

ROWS, VERTICES = 100_000, 10**6
program, size, options = Path(sys.argv[1]).resolve(), int(sys.argv[3]) * 10**6, sys.argv[4:]
rng = np.random.default_rng(0)


def lines(values, form, delimiter=","):
    text = io.StringIO()
    np.savetxt(text, values, form, delimiter)
    return text.getvalue()


def trips():
    towns = [f'"Town {number}"' for number in range(5000)]
    return "".join(f"{towns[row * 7919 % 5000]},{row},{row % 997 / 8}\r\n" for row in range(ROWS))


def same(text):
    return lambda: text


def edges(form, ids):
    """Other edges on each call, since repeated ones are easier to sort. The first starts at `ids[0]`."""

    def some():
        values = np.column_stack([rng.choice(ids, (ROWS, 2)), rng.integers(1, 1000, ROWS)])
        values[0, 0] = ids[0]
        return (form + "\n") * ROWS % tuple(values.ravel().tolist())

    return some


def paths_from(vertex):
    return "apsp", "in.txt", "--method", "sparse", "--sources", str(vertex)


NORMAL = rng.normal(size=(ROWS // 4, 16))
CLOSE_IDS, FAR_IDS = np.arange(1, VERTICES + 1), rng.integers(1, 2**62, VERTICES)
ARFF = "@relation r\n" + "".join(f"@attribute a{column} real\n" for column in range(16)) + "@data\n"
MEDIAN = ("percentile", "in.txt", "-p", "50")
# A name, the start of the file, a source of rows, the cells kept of each, and the command.
CASES = [
    ("six decimals", "", same(lines(NORMAL, "%.6f")), 16, MEDIAN),
    ("17 digits", "", same(lines(NORMAL, "%.17g")), 16, MEDIAN),
    ("NumPy's savetxt", "", same(lines(NORMAL, "%.18e", " ")), 16, MEDIAN),
    ("decimal commas", "", same(lines(NORMAL, "%.6f", ";").replace(".", ",")), 16, MEDIAN),
    ("integers below 14", "", same(lines(rng.integers(1, [5, 14] * 5, (ROWS, 10)), "%d")), 10, MEDIAN),
    ("ARFF", ARFF, same(lines(NORMAL, "%.6f")), 16, MEDIAN),
    ("quoted keys", "town,id,price\r\n", same(trips()), 2, ("group", "in.txt:price", "--by", "town")),
    ("edge list", "", edges("%d %d %d", CLOSE_IDS), 3, paths_from(1)),
    ("DIMACS", f"p sp {VERTICES} {{rows}}\n", edges("a %d %d %d", CLOSE_IDS), 3, paths_from(1)),
    ("edges between 62-bit ids", "", edges("%d %d %d", FAR_IDS), 3, paths_from(FAR_IDS[0])),
    ("edges between names", "from,to,km\n", edges("stop%d,stop%d,%d", CLOSE_IDS), 3, paths_from("stop1")),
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
        sample = some()
        turns = size // len(sample)
        rows = turns * sample.count("\n")
        with open("in.txt", "w", newline="") as file:
            file.write(start.format(rows=rows))
            file.writelines(some() for _ in range(turns))
        seconds, peak = min(run(words) for _ in range(3 if size < 10**9 else 1))
        speed, parsed = os.path.getsize("in.txt") / seconds / 1e6, 8 * rows * cells
        print(f"{name}: {speed:.0f} MB/s; {peak / 1e6:.0f} MB resident for {parsed / 1e6:.0f} MB of values")
