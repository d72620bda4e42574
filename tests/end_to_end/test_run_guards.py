"""What keeps a run from blending inputs, or from destroying a file."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest
from conftest import ENVIRONMENT, wait_for_line


def run_apart(rw, *ranks):
    """Each rank is a folder and the words of its command."""
    command = ["mpirun"]
    for folder, *words in ranks:
        command += ["-n", "1", "-wdir", str(folder), *rw.command(*words), ":"]
    return subprocess.run(command[:-1], env=ENVIRONMENT, capture_output=True, text=True, timeout=300)


def test_ranks_with_other_arguments(rw):
    job = (rw.folder, "percentile", rw.array([1, 2]), "-p")
    done = run_apart(rw, (*job, 10), (*job, 90))
    assert (done.returncode, done.stdout) == (2, "") and "rank 1" in done.stderr, done.stderr


@pytest.mark.parametrize("other", [[1, 2, 3], [1, 9]], ids=["size", "values"])
def test_ranks_with_other_files(rw, other):
    for folder, values in [("a", [1, 2]), ("b", other)]:
        (rw.folder / folder).mkdir()
        np.save(rw.folder / folder / "x.npy", values)
    done = run_apart(rw, *[(rw.folder / folder, "percentile", "x.npy", "-p", 50) for folder in "ab"])
    assert (done.returncode, done.stdout) == (2, "") and "another x.npy" in done.stderr, done.stderr


@pytest.fixture
def paused(rw, rng):
    """Starts a search of x.npy with more words, and stops it once it has opened its files."""
    np.save(rw.folder / "x.npy", rng.random((4000, 24)))
    job = ("knn", "x.npy", "-k", 200, "--device", "cpu", "--threads", 1, "--memory", "1M")
    started = []

    def start(*words):
        started.append(rw.start(*job, "-o", "first.h5", *words))
        wait_for_line(started[0], "rank 0 on")
        started[0].send_signal(signal.SIGSTOP)
        return started[0], job

    yield start
    started[0].kill()
    started[0].communicate()


@pytest.mark.heavy
@pytest.mark.parametrize("change", [os.utime, lambda path: os.truncate(path, 999)], ids=["written", "cut"])
def test_input_that_changes(rw, paused, change):
    process, _ = paused()
    change(rw.folder / "x.npy")
    process.send_signal(signal.SIGCONT)
    assert process.wait(300) == 3 and "x.npy" in process.stderr.read()
    assert [path.name for path in rw.folder.iterdir()] == ["x.npy"]


@pytest.mark.heavy
def test_checkpoint_in_use(rw, paused):
    process, job = paused("--checkpoint", "state")
    second = rw.raw(*job, "-o", "second.h5", "--checkpoint", "state")
    assert second.returncode != 0 and "state" in second.stderr and "in use" in second.stderr, second.stderr
    process.send_signal(signal.SIGCONT)
    assert process.wait(300) == 0
    assert sorted(path.name for path in rw.folder.iterdir()) == ["first.h5", "x.npy"]


def test_report_replaces_only_a_report(rw):
    job = ("percentile", rw.array([1, 2]), "-p", 50)
    result = rw.once(*job).path
    before = result.read_bytes()
    rw.refuses(2, *job, "--report", result, naming=["--force"], ranks=(1, 2))
    assert result.read_bytes() == before
    for more in [("--force",), ()]:
        rw.lines(*job, "--report", result, *more)
        assert json.loads(result.read_text())["command"] == "percentile"


def test_shielded_text_gets_a_notice(rw):
    for key, is_told in [("=a", True), ("a=", False)]:
        assert (
            "leading '" in rw.raw("group", rw.text(f"k,v\n{key},1\nb,2\n"), "--by", "k").stderr
        ) == is_told


def test_suggestions_and_help(rw):
    for typed, meant in [(["gruop"], "group"), (["sort", "x.npy", "--indeces"], "--indices")]:
        done = rw.raw(*typed)
        assert done.returncode == 2 and meant in done.stderr, done.stderr
    assert rw.lines("help", "tree", "show") == rw.lines("tree", "show", "--help")
