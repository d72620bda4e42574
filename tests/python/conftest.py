"""They need the package, and the command in $RANKWISE_COMMAND. tests/test_python.py sees to both."""

import json
import os
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("RANKWISE_COMMAND", ROOT / "build/rankwise")
ENVIRONMENT = dict(
    os.environ, OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", OMP_WAIT_POLICY="passive"
)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def trips():
    return pd.read_csv(ROOT / "input/ferry_trips.csv", comment="#")


def command(*words, output="out.csv"):
    """What it has written, and its report's result."""
    subprocess.run(
        [COMMAND, *map(str, words), "-o", output, "--report", "report.json", "--force", "--quiet"], check=True
    )
    found = pd.read_csv(output) if output.endswith(".csv") else xr.load_dataset(output)
    return found, json.loads(Path("report.json").read_text())["result"]


def run(*words, ranks=1):
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
    return subprocess.run(
        [*launcher, COMMAND, *map(str, words)], env=ENVIRONMENT, capture_output=True, text=True, timeout=120
    )


def lines(*words, ranks=1):
    done = run(*words, ranks=ranks)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def refusal(*words, ranks=1):
    done = run(*words, ranks=ranks)
    (error,) = (line for line in done.stderr.splitlines() if line.startswith("rankwise: error:"))
    assert done.returncode == 3, error
    return error


def run_script(body, ranks=1):
    """What each rank has left in `answer`."""
    start = "import pickle, numpy as np, rankwise as rw\nrank = 0\n"
    if ranks > 1:
        start += "from mpi4py import MPI\nworld = MPI.COMM_WORLD\nrank = world.rank\n"
    end = "\nwith open(f'answer{rank}', 'wb') as file:\n    pickle.dump(answer, file)\n"
    Path("script.py").write_text(start + textwrap.dedent(body) + end)
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
    done = subprocess.run(
        [*launcher, sys.executable, "script.py"], env=ENVIRONMENT, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    return [pickle.loads(Path(f"answer{rank}").read_bytes()) for rank in range(ranks)]
