"""Times the saves of a checkpoint against writing and syncing as many bytes.

Usage: checkpoint_vs_write.py RANKWISE FOLDER [OPTIONS FOR RANKWISE]
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 5
VERTICES, QUERIES, K = 16384, 1_000_000, 32
program, options = Path(sys.argv[1]).resolve(), sys.argv[3:]


def command(*words):
    return [program, *map(str, words), *options]


def plain_write(size):
    piece, start = os.urandom(1 << 20), time.perf_counter()
    with open("plain", "wb", buffering=0) as file:
        for offset in range(0, size, len(piece)):
            file.write(piece[: size - offset])
        os.fsync(file.fileno())
    seconds = time.perf_counter() - start
    os.remove("plain")
    return seconds


def dense_saves():
    subprocess.run(
        command("generate", "apsp-32k", "--size", VERTICES, "-o", "graph.h5", "--quiet"), check=True
    )
    words = command("apsp", "graph.h5", "--summary", "--checkpoint", "matrix", "--checkpoint-every", 0)
    with subprocess.Popen(words, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as run:
        notices = (re.search(r"saved .*\((\S+) s\)", line) for line in run.stderr)
        seconds = [float(notice[1]) for _, notice in zip(range(ROUNDS), filter(None, notices))]
        run.kill()
    return seconds, os.path.getsize("matrix")


def knn_saves():
    """The output is small or the same in both runs, so the difference in writing is the checkpoint's."""
    subprocess.run(
        command("generate", "knn-plane", "--size", 1000, "--queries", QUERIES, "-o", "points.h5", "--quiet"),
        check=True,
    )

    def writing(*more):
        words = (
            "knn",
            "points.h5:data",
            "points.h5:queries",
            "-k",
            K,
            "-o",
            "out.ibin",
            "--report",
            "out.json",
        )
        subprocess.run(command(*words, "--quiet", *more), check=True)
        os.remove("out.ibin")
        return json.loads(Path("out.json").read_text())["seconds"]["write"]

    return [writing("--checkpoint", "lists") - writing() for _ in range(ROUNDS)], QUERIES * K * 16


with tempfile.TemporaryDirectory(dir=Path(sys.argv[2]).resolve()) as folder:
    os.chdir(folder)
    for name, saves in (("dense apsp", dense_saves), ("knn", knn_saves)):
        seconds, size = saves()
        save, plain = statistics.median(seconds), statistics.median(plain_write(size) for _ in range(ROUNDS))
        print(f"{name}, {size >> 20} MiB: save {save:.3f} s, write {plain:.3f} s, ratio {save / plain:.2f}")
