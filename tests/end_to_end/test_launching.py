"""Ranks on two hosts, one rank for each GPU of a host, and what doctor tells of them."""

import csv
import json
import os
import socket
import subprocess

import h5py
import pytest
from conftest import ENVIRONMENT, ROOT, comm_between_gpus, read_datasets
from numpy.testing import assert_equal

pytestmark = pytest.mark.heavy

CHECKS = ["broadcast", "all-reduce", "all-to-all", "write", "read"]


def run(rw, *words, **environment):
    words = list(map(str, words))
    return subprocess.run(
        words, cwd=rw.folder, env=ENVIRONMENT | environment, capture_output=True, text=True, timeout=300
    )


def test_scaling_script_doubles_the_ranks(rw):
    words = (
        ROOT / "jobs/scaling.sh",
        3,
        "apsp-1k",
        "group-few",
        "--size",
        200,
        "--repeat",
        1,
        "--device",
        "cpu",
    )
    done = run(rw, *words, RANKWISE=str(rw.programs / "rankwise"), LAUNCHER="mpirun -n")
    assert done.returncode == 0, done.stderr
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [(row["ranks"], row["case"]) for row in rows] == [
        (n, case) for n in "123" for case in ("apsp-1k", "group-few")
    ]
    alone, on_three = (float(rows[index]["milliseconds"]) for index in (0, 4))
    assert float(rows[4]["efficiency"]) == pytest.approx(alone / on_three / 3, abs=1e-3)


def doctor_result(rw, done):
    assert done.returncode == 0, done.stderr
    return json.loads((rw.folder / "doctor.json").read_text())["result"]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_doctor(rw, request, ranks, device):
    if device == "gpu":
        request.getfixturevalue("gpu")
    done = rw.raw(
        "doctor", "--device", device, "--comm", comm_between_gpus(), "--report", "doctor.json", ranks=ranks
    )
    result = doctor_result(rw, done)
    assert [(rank["host"], rank["device"][:3], set(rank["cores"])) for rank in result["ranks"]] == ranks * [
        (socket.gethostname(), device.upper(), os.sched_getaffinity(0))
    ]
    assert list(result["checks"]) == (CHECKS if ranks > 1 else CHECKS[3:])
    assert all(f"\n{check},correct" in done.stdout for check in result["checks"])
    assert {job.split("-")[0] for job in result["jobs"]} == {
        "apsp",
        "percentile",
        "sort",
        "group",
        "knn",
        "tree",
    }
    if device == "gpu" and "RANKWISE_AS_T4" in ENVIRONMENT:
        assert "held to a T4's limits" in done.stdout
    assert {"rankwise", "MPI", "HDF5"} <= set(result["libraries"])
    assert os.listdir(rw.folder) == ["doctor.json"]


def test_doctor_names_what_is_missing(rw):
    rw.refuses(2, "doctor", "absent", naming=["no folder absent"], ranks=(1, 2))
    lines = rw.lines("doctor", "--memory", "1K", environment={"CUDA_VISIBLE_DEVICES": ""}, ranks=2)
    assert any(line.startswith("GPU,") and "has no GPU to use, because" in line for line in lines)


def test_auto_says_why_it_takes_the_cpus(rw):
    done = rw.raw("bench", "apsp-1k", "--dry-run", environment={"CUDA_VISIBLE_DEVICES": ""})
    assert "using the CPUs: rank 0 on" in done.stderr and "because" in done.stderr, done.stderr


@pytest.mark.usefixtures("gpu")
def test_a_gpu_that_cannot_run_the_kernels_is_not_chosen(rw):
    no_code = {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}
    job = ("bench", "apsp-1k", "--size", 200, "--repeat", 1)
    done = rw.raw(*job, environment=no_code, ranks=2)
    assert done.returncode == 0 and "warning: all ranks use their CPUs" in done.stderr, done.stderr
    done = rw.raw(*job, "--device", "gpu", environment=no_code)
    assert done.returncode == 4 and "CMAKE_CUDA_ARCHITECTURES" in done.stderr, done.stderr


@pytest.mark.parametrize("folder", ["nfs:12:00", "/".join(["long" * 50] * 6)], ids=["colon", "long"])
def test_ranks_write_to_any_folder(rw, folder):
    (rw.folder / folder).mkdir(parents=True)
    path = rw.folder / folder / f"a:{'b' * 200}.h5"
    for component in ["^romio321,romio341", "^ompio"]:
        rw.lines(
            "sort",
            rw.array([3, 1, 2]),
            "-o",
            path,
            "--force",
            ranks=2,
            environment={"OMPI_MCA_io": component},
        )
        assert read_datasets(path)["sorted"].tolist() == [1, 2, 3]
    assert os.listdir(path.parent) == [path.name]


def test_checkpoint_on_a_host_that_remembers_its_absence(rw, rng):
    job = ("knn", rw.array(rng.random((300, 4))), "-k", 2, "--checkpoint", "saved", "-o", "out.h5")
    stale = {"LD_PRELOAD": str(rw.folder / "stale.so")}
    source = ROOT / "tests/support/stale_names.cpp"
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", stale["LD_PRELOAD"]], check=True)
    assert rw.raw(*job, "--memory", "64K", "--time-limit", 0, ranks=2, environment=stale).returncode == 75
    rw.lines(*job, ranks=2, environment=stale)
    assert_equal(read_datasets(rw.folder / "out.h5"), rw.once(*job[:4]).datasets)


@pytest.fixture
def two_hosts(rw, open_mpi):
    script = ROOT / "tests/support/two-hosts.sh"
    if (probe := run(rw, script, "true")).returncode:
        pytest.skip(f"two hosts cannot be made of namespaces here: {probe.stderr}")
    return lambda *words, **environment: run(
        rw, script, rw.programs / "rankwise", *words, "--device", "cpu", **environment
    )


def test_run_begun_on_two_hosts_ends_on_them(rw, rng, two_hosts):
    result = doctor_result(rw, two_hosts("doctor", "--report", "doctor.json"))
    assert [rank["host"] for rank in result["ranks"]] == ["near", "near", "far"]

    job = ("apsp", rw.array(rng.integers(1, 99, (700, 700))), "--predecessors")
    assert two_hosts(*job, "--checkpoint", "saved", "--time-limit", 0, "-o", "both.h5").returncode == 75
    done = two_hosts(*job, "--checkpoint", "saved", "-o", "both.h5")
    assert done.returncode == 0 and "3 ranks on 2 hosts" in done.stderr, done.stderr
    assert_equal(read_datasets(rw.folder / "both.h5"), rw.once(*job).datasets)


def test_files_that_one_host_lacks_are_named(rw, rng, two_hosts):
    local, graph = rw.folder / "local", rw.array(rng.integers(1, 99, (200, 200)))
    local.mkdir()
    with h5py.File(local / "graph.h5", "w") as file:
        file["x"] = [[1]]
    for status, words in [
        (4, ("doctor", local)),
        (4, ("apsp", graph, "-o", local / "out.h5")),
        (4, ("apsp", graph, "--checkpoint", local / "saved")),
        (3, ("apsp", local / "graph.h5")),
    ]:
        done = two_hosts(*words, UNSHARED=str(local))
        assert done.returncode == status and "rank 2 on far" in done.stderr, done.stderr
        assert os.listdir(local) == ["graph.h5"]


@pytest.fixture
def one_node(rw):
    """The cores of each rank on a host whose nvidia-smi lists `gpus`, and that has `cores`."""

    def cores_of_ranks(gpus, cores, *wrapper, **environment):
        mock = rw.folder / "nvidia-smi"
        mock.write_text(
            f'#!/bin/sh\ncase $2 in *index) seq 0 {gpus - 1};; *) echo "00000000:F${{3#--id=}}:1F.7";; esac\n'
        )
        mock.chmod(0o755)
        words = (
            ROOT / "jobs/one-node.sh",
            "doctor",
            "--device",
            "cpu",
            "--memory",
            "1M",
            "--report",
            "doctor.json",
        )
        settings = [f"{name}={value}" for name, value in environment.items()]
        done = run(
            rw,
            *wrapper,
            "env",
            "-u",
            "CUDA_VISIBLE_DEVICES",
            *settings,
            "taskset",
            "-c",
            ",".join(map(str, cores)),
            *words,
            PATH=f"{rw.folder}:{os.environ['PATH']}",
            RANKWISE=str(rw.programs / "rankwise"),
        )
        return [rank["cores"] for rank in doctor_result(rw, done)["ranks"]]

    return cores_of_ranks


@pytest.fixture
def two_cores():
    if len(cores := sorted(os.sched_getaffinity(0))) < 2:
        pytest.skip("only one core may be used")
    return cores[:2]


def test_launcher_gives_each_visible_gpu_a_rank_and_its_cores(one_node, two_cores):
    a, b = two_cores
    assert one_node(0, two_cores) == one_node(1, two_cores) == [[a, b]]
    assert one_node(2, two_cores) == one_node(8, two_cores, CUDA_VISIBLE_DEVICES="5,3") == [[a], [b]]
    assert one_node(3, two_cores) == [[a], [a], [b]]
    assert one_node(2, [b]) == [[b], [b]]
    assert one_node(8, two_cores, CUDA_VISIBLE_DEVICES="") == [[a, b]]
    uuids = "GPU-5d0c-11e2-1f,GPU-1b77-1a00"
    assert one_node(8, two_cores, CUDA_VISIBLE_DEVICES=uuids) == [[a], [b]]
    assert one_node(8, two_cores, CUDA_VISIBLE_DEVICES="0,1,-1,2") == [[a], [b]]


@pytest.mark.usefixtures("own_mounts")
def test_launcher_takes_the_cores_near_each_gpu(rw, one_node, two_cores):
    a, b = two_cores
    for gpu, near in enumerate([f"{b},5000-5003", a]):
        (rw.folder / f"pci/0000:f{gpu}:1f.7").mkdir(parents=True)
        (rw.folder / f"pci/0000:f{gpu}:1f.7/local_cpulist").write_text(f"{near}\n")
    described = ("unshare", "-rm", "sh", "-c", 'mount --bind pci /sys/bus/pci/devices && exec "$@"', "sh")
    assert one_node(2, two_cores, *described) == [[b], [a]]
