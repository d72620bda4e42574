"""Runs rankwise for the benchmarks, in a scratch folder."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import h5py

BUILT = Path(__file__).resolve().parents[2] / "build/rankwise"


def add_options(parser):
    parser.add_argument("--program", default=BUILT, help="default: build/rankwise")
    parser.add_argument("--folder", help="for the inputs, which take up to 9 GB")


def median_seconds(work, most_runs=5):
    """Stops repeating after two seconds."""
    seconds = []
    while len(seconds) < most_runs and sum(seconds) < 2:
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


class Program:
    def __init__(self, options):
        self.path = Path(options.program).resolve()
        self.scratch = tempfile.TemporaryDirectory(dir=options.folder)
        self.folder = Path(self.scratch.name)

    def run(self, *words, launcher=()):
        command = [*launcher, self.path, *words, "--quiet"]
        subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def report(self, *words, launcher=()):
        with tempfile.TemporaryDirectory(dir=self.folder) as own:
            self.run(*words, "--report", f"{own}/report.json", launcher=launcher)
            return json.loads(Path(own, "report.json").read_text())

    def has_gpu(self):
        probe = [self.path, "bench", "apsp-1k", "--dry-run", "--device", "gpu"]
        return subprocess.run(probe, capture_output=True, check=False).returncode == 0

    def generate(self, *case):
        self.run("generate", *case, "-o", "input.h5", "--force")

    def read(self, file, dataset):
        with h5py.File(self.folder / file) as opened:
            return opened[dataset][()]
