"""The scripts in jobs/slurm, under a real Slurm."""

import json

import pytest
from conftest import ENVIRONMENT, ROOT, read_datasets
from numpy.testing import assert_equal
from slurm_site import private_slurm, wait_until

pytestmark = pytest.mark.heavy

SCRIPTS = ROOT / "jobs/slurm"


@pytest.fixture(scope="module")
def slurm(programs, open_mpi):
    # Its GPUs are pretended, and its nodes are one host, whose ranks would otherwise share memory.
    settings = {
        "RANKWISE": str(programs / "rankwise"),
        "OMPI_MCA_btl": "self,tcp",
        "OMPI_MCA_btl_tcp_if_include": "lo",
    }
    with private_slurm(ENVIRONMENT | settings) as site:
        yield site


def read_log(rw):
    return (rw.folder / "job.log").read_text() if (rw.folder / "job.log").exists() else ""


def read_report(rw):
    return json.loads((rw.folder / "job.json").read_text())


@pytest.mark.parametrize(
    "job, nodes, ranks",
    [("apsp", 1, 4), ("percentile", 2, 2), ("group", 1, 1), ("exceed", 2, 2), ("knn", 2, 8), ("tree", 2, 2)],
)
def test_script_of_each_job(rw, slurm, samples, job, nodes, ranks):
    (rw.folder / "input").symlink_to(samples)
    options = ("--config", f"input/{job}.conf")
    number = slurm.submit(
        f"--nodes={nodes}",
        SCRIPTS / f"{job}.sbatch",
        *options,
        "-o",
        "job.h5",
        "--report",
        "job.json",
        cwd=rw.folder,
    )
    assert slurm.await_end(number)["ExitCode"] == "0:0", read_log(rw)
    assert read_report(rw)["ranks"] == ranks
    command = ("tree", "train") if job == "tree" else (job,)
    assert_equal(read_datasets(rw.folder / "job.h5"), rw.once(*command, *options).datasets)


def test_mpirun_inside_a_job(rw, slurm):
    command = 'mpirun --bind-to none "$RANKWISE" doctor --device cpu --report job.json'
    number = slurm.submit("--nodes=1", "--ntasks=3", "--wrap", command, cwd=rw.folder)
    assert slurm.await_end(number)["ExitCode"] == "0:0", read_log(rw)
    assert read_report(rw)["ranks"] == 3


def test_scaling_script_inside_a_job(rw, slurm):
    command = f"{ROOT}/jobs/scaling.sh 4 apsp-1k --size 200 --device cpu --report job.json >scaling.csv"
    number = slurm.submit("--nodes=2", "--ntasks-per-node=2", "--wrap", command, cwd=rw.folder)
    assert slurm.await_end(number)["ExitCode"] == "0:0", read_log(rw)
    lines = (rw.folder / "scaling.csv").read_text().splitlines()
    assert [line.split(",")[0] for line in lines] == ["ranks", "1", "2", "4"]
    assert read_report(rw)["ranks"] == 4


def test_srun_without_pmix_is_refused(rw, slurm, programs):
    words = ("apsp", rw.text("a b 1\n"), "-o", "job.h5")
    done = slurm.run(
        "srun", "-p", "gpus", "--mem=1G", "--mpi=none", "-n", 2, programs / "rankwise", *words, cwd=rw.folder
    )
    assert done.returncode == 2 and "--mpi=pmix" in done.stderr and not (rw.folder / "job.h5").exists()


@pytest.fixture
def long_work(rw, rng):
    return (
        "apsp",
        rw.array(rng.integers(1, 10**6, (4500, 4500)), dtype="i4"),
        "--summary",
        "--device",
        "cpu",
        "--threads",
        1,
    )


def start_long_run(rw, slurm, work):
    words = ("saved", *work, "-o", "job.h5")
    number = slurm.submit("--ntasks-per-node=2", SCRIPTS / "long-run.sbatch", *words, cwd=rw.folder)
    wait_until(lambda: "rank 0 on" in read_log(rw), "the banner")
    return number


def test_long_run_is_signalled_requeued_and_finished(rw, slurm, long_work):
    number = start_long_run(rw, slurm, long_work)
    slurm.run("scancel", "--signal=USR1", number)
    wait_until(lambda: slurm.describe(number)["Restarts"] == "1", "the requeue")
    assert (slurm.await_end(number)["ExitCode"], slurm.describe(number)["Restarts"]) == (
        "0:0",
        "1",
    ), read_log(rw)
    assert "stopped:" in read_log(rw) and "resuming from saved" in read_log(rw)
    assert_equal(read_datasets(rw.folder / "job.h5"), rw.once(*long_work).datasets)
    assert not (rw.folder / "saved").exists()


def test_long_run_that_is_cancelled_or_fails_is_not_requeued(rw, slurm, long_work):
    number = start_long_run(rw, slurm, long_work)
    slurm.run("scancel", number)
    ending = slurm.await_end(number)
    assert (ending["JobState"], ending["Restarts"]) == ("CANCELLED", "0")
    assert (rw.folder / "saved").exists() and not (rw.folder / "job.h5").exists(), read_log(rw)

    ending = slurm.await_end(
        slurm.submit(SCRIPTS / "long-run.sbatch", "saved", "apsp", "absent.gr", cwd=rw.folder)
    )
    assert (ending["ExitCode"], ending["Restarts"]) == ("3:0", "0")
