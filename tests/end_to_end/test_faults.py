"""Each fault ends the whole job with its cause, and leaves no file that looks finished."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from conftest import ENVIRONMENT, LONG_WORK, ranks_of, wait_for_line


@pytest.mark.parametrize("output", ["out.h5", "out.csv"])
def test_write_that_fails_leaves_nothing(rw, output):
    graph = rw.array(np.ones((300, 300)))
    done = rw.raw(
        "apsp",
        graph,
        "-o",
        output,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert done.returncode == 4 and f"cannot write {output}: File too large" in done.stderr
    assert list(rw.folder.iterdir()) == [graph]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_signal_leaves_nothing(rw, number):
    with rw.start(*LONG_WORK, "-o", "out.h5", "--report", "out.json") as process:
        wait_for_line(process, "rank 0 on")
        process.send_signal(number)
    assert process.returncode == -number and not list(rw.folder.iterdir())


@pytest.mark.parametrize("number, cause", [(signal.SIGSTOP, "--comm-timeout"), (signal.SIGKILL, "signal 9")])
def test_stalled_or_killed_rank_ends_the_job(rw, number, cause):
    with rw.start(*LONG_WORK, "-o", "out.h5", "--comm-timeout", 3, ranks=2) as process:
        try:
            wait_for_line(process, "rank 0 on")
            os.kill(max(ranks_of(process)), number)
            log = "".join(process.communicate(timeout=120))  # MPICH tells of it on standard output.
        finally:
            process.terminate()
    assert process.returncode % 128 == (4 if number == signal.SIGSTOP else 9) and cause in log
    assert not list(rw.folder.glob("*" if number == signal.SIGSTOP else "[!.]*"))


@pytest.mark.heavy
def test_any_rank_that_ends_the_job_removes_the_lock(rw):
    job = ("apsp", rw.dimacs(8000, [(0, 1, 1)]), "--method", "dense", "--summary", "--device", "cpu")
    with rw.start(*job, "--threads", 1, "--checkpoint", "saved", "--comm-timeout", 3, ranks=2) as process:
        try:
            wait_for_line(process, "rank 0 on")
            os.kill(min(ranks_of(process)), signal.SIGSTOP)
            assert list(rw.folder.glob(".*lock"))
            log = process.communicate(timeout=120)[1]
        finally:
            process.terminate()
    assert "--comm-timeout" in log and not list(rw.folder.glob(".*lock"))


def run_on_disk(rw, mount_options, words, ranks, meanwhile=":"):
    """The folder disk is a file system of its own. Standard output lists what it holds at the end."""
    (rw.folder / "disk").mkdir()
    script = (
        f'mount -t tmpfs -o {mount_options} none disk || exit; "$@" & {meanwhile}; wait $!; status=$?;'
        "ls -A disk; cp disk/saved . 2>/dev/null; exit $status"
    )
    command = ["unshare", "-rm", "sh", "-c", script, "sh", *rw.command(*words, ranks=ranks)]
    return subprocess.run(
        command, cwd=rw.folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=300
    )


@pytest.mark.usefixtures("own_mounts")
@pytest.mark.parametrize("disk, cause", [("size=64k", "free"), ("ro", "Read-only file system")])
@pytest.mark.parametrize(
    "option", [("-o", "disk/out.h5"), ("-o", "disk/out.csv"), ("--checkpoint", "disk/saved")]
)
def test_disk_that_is_small_or_unwritable(rw, disk, cause, option):
    done = run_on_disk(rw, disk, ("apsp", rw.array(np.ones((300, 300))), *option), ranks=2)
    assert done.returncode == 4 and done.stderr.count("rankwise: error:") == 1, done.stderr
    assert option[1] in done.stderr and cause in done.stderr and not done.stdout


@pytest.mark.usefixtures("own_mounts")
@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("output", ["disk/out.h5", "disk/out.csv", "out.h5"])
@pytest.mark.heavy
def test_disk_that_fills_during_the_run(rw, rng, output, ranks):
    job = (
        "apsp",
        rw.array(rng.integers(1, 10**6, (2500, 2500)), dtype="i4"),
        "--sources",
        "0-99",
        "--device",
        "cpu",
        "--threads",
        1,
    )
    saved = "disk/saved" if output == "out.h5" else "saved"
    fill = (
        f"until [ -e {saved} ]; do sleep 0.01; done; "
        "while kill -0 $! 2>/dev/null; do cat /dev/zero >>disk/filler 2>/dev/null; sleep 0.01; done"
    )
    done = run_on_disk(
        rw, "size=60m", (*job, "-o", output, "--checkpoint", saved, "--checkpoint-every", 0), ranks, fill
    )
    assert done.returncode == 4 and ("No space left" in done.stderr or " free" in done.stderr), done.stderr
    assert set(done.stdout.split()) <= {"filler", "saved"} and not (rw.folder / "out.h5").exists()
    resumed = rw.once(*job, "--checkpoint", "saved")
    assert "resuming" in resumed.stderr and resumed.bits() == rw.once(*job).bits()


def test_too_little_memory(rw):
    rw.refuses(
        4, "apsp", rw.array(np.ones((2000, 2000), "i1")), "--memory", "1M", naming=["2000"], ranks=(1, 3)
    )


@pytest.mark.heavy
@pytest.mark.skipif(
    "ASAN_OPTIONS" in ENVIRONMENT, reason="the address sanitizer cannot start in so little space"
)
def test_too_little_address_space(rw):
    limit = 1 << 30
    done = rw.raw(
        *("bench", "apsp-32k", "--device", "cpu", "--threads", 1, "-o", "refused.csv"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
    )
    assert done.returncode == 4 and "memory" in done.stderr and not list(rw.folder.glob("*refused*"))


def run_two_ranks(rw, first, second):
    command = ["mpirun", *first, ":", *second]
    return subprocess.run(
        command, cwd=rw.folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=300
    )


def test_ranks_that_are_told_to_use_different_devices(rw):
    job = ["-n", "1", *rw.command("apsp", rw.text("a b 1\n"), "-o", "refused.csv", "--device")]
    done = run_two_ranks(rw, [*job, "cpu"], [*job, "gpu"])
    assert done.returncode == 2 and "other arguments" in done.stderr
    assert not (rw.folder / "refused.csv").exists()


@pytest.mark.usefixtures("gpu")
def test_one_rank_that_sees_no_gpu(rw):
    def run(*options):
        doctor = rw.command("doctor", *options)
        return run_two_ranks(rw, ["-n", "1", *doctor], ["-n", "1", "env", "CUDA_VISIBLE_DEVICES=", *doctor])

    strict, automatic = run("--device", "gpu"), run()
    assert strict.returncode == 4 and "rank 1 on" in strict.stderr and "has no GPU" in strict.stderr
    assert automatic.returncode == 0 and "1 of 2 ranks see no GPU" in automatic.stderr
