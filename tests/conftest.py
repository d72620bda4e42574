"""Runs the built programs as a user would."""

import itertools
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = dict(os.environ, OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
# Open MPI otherwise waits a second before it ends a job that has failed.
ENVIRONMENT["OMPI_MCA_odls_base_sigkill_timeout"] = "0"
ENVIRONMENT["OMPI_MCA_rmaps_base_oversubscribe"] = "1"
ENVIRONMENT["PRTE_MCA_rmaps_default_mapping_policy"] = ":oversubscribe"  # for Open MPI 5
# Tests have more threads than cores, and those that spin would hold up the others.
ENVIRONMENT["OMP_WAIT_POLICY"] = "passive"
# NCCL refuses two ranks on one GPU, unless each claims a host of its own and they talk over loopback.
OWN_HOST = (
    "NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_P2P_DISABLE=1 NCCL_SHM_DISABLE=1 "
    'NCCL_HOSTID=rank${OMPI_COMM_WORLD_RANK:-$PMI_RANK} exec "$@"'
)

collect_ignore = ["python"]  # test_python.py runs those.

AXIS_UNITS = {"time": "days since 1990-01-01", "lat": "degrees_north", "lon": "degrees_east"}
LONG_WORK = ("bench", "apsp-1k", "--repeat", 1_000_000, "--device", "cpu")


def pytest_addoption(parser):
    parser.addoption("--programs", default=ROOT / "build", help="the folder of rankwise and rankwise_tests")
    parser.addoption("--require-gpu", action="store_true", help="fail, and not skip, if there is no GPU")
    parser.addoption("--as-t4", action="store_true", help="hold the GPU to a T4's limits, and to its code")


def pytest_configure(config):
    if config.getoption("--as-t4"):
        # The driver then compiles the PTX for sm_75, once, and passes over the machine code.
        ENVIRONMENT.update(RANKWISE_AS_T4="1", CUDA_FORCE_PTX_JIT="1", CUDA_CACHE_MAXSIZE=str(2**32))


def comm_between_gpus():
    """NCCL has no PTX for the driver to compile."""
    return "mpi" if "RANKWISE_AS_T4" in ENVIRONMENT else "nccl"


def launcher(ranks):
    if ranks == 1:
        return []
    return ["mpirun", "--bind-to", "none", "-n", str(ranks), "sh", "-c", OWN_HOST, "sh"]


def ranks_of(process):
    """The process numbers of the ranks that `Rankwise.start` has started."""
    if process.args[0] != "mpirun":
        return [process.pid]
    return leaves_below(process.pid)


def leaves_below(pid):
    """MPICH has a proxy between its launcher and the ranks."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [leaf for child in children for leaf in leaves_below(child) or [child]]


def wait_for_line(process, text):
    if not any(text in line for line in process.stderr):
        pytest.fail(f"the run ended before it printed {text}")


@dataclass
class Outcome:
    path: Path
    datasets: dict
    report: dict
    stderr: str

    def __getitem__(self, name):
        return self.datasets[name]

    @property
    def result(self):
        return self.report["result"]

    def bits(self):
        return self.result, {name: (a.dtype, a.shape, a.tobytes()) for name, a in self.datasets.items()}


def read_datasets(path):
    with h5py.File(path) as file:
        return {
            name: np.array(item.asstr()[()], dtype=str) if item.dtype.kind == "O" else item[()]
            for name, item in file.items()
            if b"not a netCDF variable" not in item.attrs.get("NAME", b"")
        }


class Rankwise:
    def __init__(self, programs, folder, has_gpu):
        self.programs, self.folder, self.has_gpu = programs, folder, has_gpu
        self.serial = itertools.count()
        self.options = ()

    def command(self, *words, ranks=1, program="rankwise"):
        return [*launcher(ranks), str(self.programs / program), *map(str, words), *self.options]

    def start(self, *words, ranks=1, program="rankwise", environment=None, **how):
        how = {
            "cwd": self.folder,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "stdin": subprocess.DEVNULL,
            **how,
        }
        command = self.command(*words, ranks=ranks, program=program)
        return subprocess.Popen(command, env=ENVIRONMENT | (environment or {}), text=True, **how)

    def raw(self, *words, **how):
        with self.start(*words, **how) as process:
            try:
                stdout, stderr = process.communicate(timeout=300)
            finally:
                process.terminate()
        return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)

    def lines(self, *words, **how):
        done = self.raw(*words, **how)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def once(self, *words, ranks=1):
        path = self.folder / f"out{next(self.serial)}.h5"
        done = self.raw(*words, "-o", path, "--report", path.with_suffix(".json"), ranks=ranks)
        assert done.returncode == 0, done.stderr
        return Outcome(
            path, read_datasets(path), json.loads(path.with_suffix(".json").read_text()), done.stderr
        )

    def everywhere(self, *words, ranks=3, also=()):
        """The outcome on one CPU rank, after checking that other ranks and devices give the same bits."""
        reference = self.once(*words, "--device", "cpu")
        others = [(ranks, "cpu", "mpi")] + [
            (count, "gpu", comm_between_gpus()) for count in (1, ranks) if self.has_gpu
        ]
        for count, device, comm in others:
            other = self.once(*words, *also, "--device", device, "--comm", comm, ranks=count)
            assert [other.report[key] for key in ("ranks", "device", "comm")] == [count, device, comm]
            assert other.bits() == reference.bits(), f"{count} ranks on the {device} differ"
        return reference

    def refuses(self, status, *words, naming=(), ranks=(1,)):
        """Checks for one message that is the same on all `ranks`, and that no file is left. Returns it."""
        before, messages = set(self.folder.iterdir()), set()
        output = () if "-o" in words else ("-o", "refused.h5")
        for count in ranks:
            done = self.raw(*words, *output, ranks=count)
            errors = [line for line in done.stderr.splitlines() if line.startswith("rankwise: error:")]
            assert (done.returncode, len(errors)) == (status, 1), done.stderr
            assert all(str(word) in errors[0] for word in naming), errors[0]
            assert set(self.folder.iterdir()) == before
            messages.add(errors[0])
        assert status == 4 or len(messages) == 1, messages
        return messages.pop()

    def asks(self, job, option, value):
        """Checks that `job` is refused for want of the option, and returns its outcome with it."""
        self.refuses(3, *job, naming=[option])
        return self.once(*job, option, value)

    def text(self, content, suffix=".txt"):
        path = self.folder / f"in{next(self.serial)}{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def dimacs(self, vertices, arcs):
        lines = "".join(f"a {u + 1} {v + 1} {weight}\n" for u, v, weight in arcs)
        return self.text(f"p sp {vertices} {len(arcs)}\n{lines}", ".gr")

    def netcdf(self, name, values, attributes=None, others=None, form="NETCDF4", **axes):
        """A file with the variable `v`, which is returned as a SOURCE.

        An axis is its points, or those and their attributes. Others are (axes, values, attributes).
        """
        variables = {"v": (tuple(axes) or ("n",), values, attributes or {}), **(others or {})}
        for axis, given in axes.items():
            points, more = given if isinstance(given, tuple) else (given, {})
            if points is not None:
                variables[axis] = ((axis,), points, {"units": AXIS_UNITS.get(axis, "m"), **more})
        with netCDF4.Dataset(self.folder / name, "w", format=form) as file:
            for axis, length in zip(variables["v"][0], np.shape(values)):
                file.createDimension(axis, length)
            for key, (along, content, more) in variables.items():
                variable = file.createVariable(
                    key, np.asarray(content).dtype, along, fill_value=more.get("_FillValue")
                )
                variable[...] = content
                variable.setncatts({key: value for key, value in more.items() if key != "_FillValue"})
        return f"{name}:v"

    def array(self, values, attributes=None, **layout):
        path = self.folder / f"in{next(self.serial)}.h5"
        with h5py.File(path, "w") as file:
            file.create_dataset("x", data=values, **layout).attrs.update(attributes or {})
        return path


@pytest.fixture(scope="session")
def programs(request):
    return Path(request.config.getoption("--programs")).resolve()


@pytest.fixture(scope="session")
def why_no_gpu(request, programs):
    probe = [programs / "rankwise", "bench", "apsp-1k", "--dry-run", "--device", "gpu", "--quiet"]
    done = subprocess.run(probe, capture_output=True, text=True, check=False)
    assert done.returncode == 0 or (
        "has no GPU" in done.stderr and not request.config.getoption("--require-gpu")
    ), done.stderr
    return done.stderr.strip() if done.returncode else None


@pytest.fixture
def gpu(why_no_gpu):
    if why_no_gpu:
        pytest.skip(why_no_gpu)


@pytest.fixture
def rw(programs, tmp_path, why_no_gpu):
    return Rankwise(programs, tmp_path, not why_no_gpu)


@pytest.fixture(scope="session")
def open_mpi():
    version = subprocess.run(["mpirun", "--version"], capture_output=True, text=True).stdout
    if "HYDRA" in version:
        pytest.skip("this test needs Open MPI, and mpirun is MPICH's")


@pytest.fixture
def own_mounts():
    probe = subprocess.run("unshare -rm mount -t tmpfs none /mnt", shell=True, capture_output=True, text=True)
    if probe.returncode:
        pytest.skip(f"a test cannot mount a file system of its own here: {probe.stderr}")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def samples():
    return ROOT / "input"
