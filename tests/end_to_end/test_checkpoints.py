"""Runs that stop, or are killed, and go on."""

import contextlib
import gzip
import os
import random
import re
import signal
import time

import numpy as np
import pytest
from conftest import ROOT, ranks_of, read_datasets, wait_for_line
from numpy.testing import assert_equal

SAVED = ("--checkpoint", "saved")
ONE_STEP = (*SAVED, "--time-limit", 0)


def ring(rw, vertices, weights, rng=None):
    """With chords if there is an `rng`."""
    arcs = [(v, (v + 1) % vertices, weights[v]) for v in range(vertices)]
    if rng:
        arcs += [(u, v, 10**6) for u, v in rng.integers(0, vertices, (vertices, 2))]
    return rw.dimacs(vertices, arcs)


def dense(rw, rng):
    return "apsp", rw.array(rng.integers(1, 10**6, (700, 700))), "--method", "dense", "--predecessors"


def negative(rw, rng):
    height = rng.integers(0, 500, 600)
    return "apsp", rw.array((rng.integers(1, 99, (600, 600)) + height - height[:, None]) / 4), "--zero-edges"


def widening(rw, rng):
    """Its edges fit 16 bits, and its distances turn out not to."""
    return "apsp", ring(rw, 600, rng.integers(200, 300, 600)), "--method", "dense", "--summary"


def sparse(rw, rng):
    graph = ring(rw, 900, rng.integers(-5, 99, 900), rng)
    return "apsp", graph, "--method", "sparse", "--predecessors", "--dtype", "int32", "--memory", "1M"


def sparse_summary(rw, rng):
    graph = ring(rw, 900, rng.integers(1, 99, 900), rng)
    return "apsp", graph, "--method", "sparse", "--summary", "--sources", "900,1-800", "--memory", "1M"


def neighbours(rw, rng):
    return "knn", rw.array(rng.normal(size=(3000, 8)), dtype="f4"), "-k", 40, "--memory", "2M"


def pairs(rw, rng):
    return "knn", rw.array(rng.normal(size=(2000, 2))), "--radius", 0.2, "--memory", "2M"


def votes(rw, rng):
    table = rw.text("".join(f"{x},{y},{'abc'[x % 3]}\n" for x, y in rng.integers(0, 50, (3000, 2))), ".csv")
    return "knn", table, "--label", "last", "-k", 30, "--weights", "distance", "--memory", "2M"


def stop(rw, *job, ranks=1):
    done = rw.raw(*job, *ONE_STEP, "-o", "late.h5", ranks=ranks)
    assert done.returncode == 75 and done.stderr.count("rankwise: stopped:") == 1, done.stderr
    assert not (rw.folder / "late.h5").exists()


def hidden_files(rw):
    return list(rw.folder.glob(".*"))


@pytest.mark.parametrize(
    "make", [dense, negative, widening, sparse, sparse_summary, neighbours, pairs, votes]
)
def test_each_step_may_run_on_other_ranks_and_devices(rw, rng, make):
    job = make(rw, rng)
    devices = ["gpu", "cpu"] if rw.has_gpu else ["cpu"]
    for runs in range(40):
        machine = ("--device", devices[runs % len(devices)], "--comm", "nccl")
        done = rw.raw(*job, *machine, *ONE_STEP, "-o", "late.h5", ranks={0: 2, 1: 3}.get(runs, 1))
        assert ("resuming from saved" in done.stderr) == (runs > 0) and not hidden_files(rw), done.stderr
        if done.returncode != 75:
            break
    assert done.returncode == 0 and runs > 1 and not (rw.folder / "saved").exists(), done.stderr
    assert_equal(read_datasets(rw.folder / "late.h5"), rw.once(*job).datasets)


@pytest.mark.parametrize("make", [dense, sparse, votes])
@pytest.mark.heavy
def test_text_and_result_are_those_of_an_unbroken_run(rw, rng, make):
    job = make(rw, rng)
    stop(rw, *job)
    assert rw.lines(*job, *SAVED, "-o", "-", ranks=2) == rw.lines(*job, "-o", "-")
    assert rw.once(*job, *SAVED, "--checkpoint-every", 0, ranks=2).bits() == rw.once(*job).bits()


@pytest.mark.parametrize("make", [sparse, neighbours])
def test_finished_rows_are_not_written_again(rw, rng, make):
    job, saved = make(rw, rng), rw.folder / "saved"
    stop(rw, *job)
    before, inode = saved.read_bytes(), saved.stat().st_ino
    stop(rw, *job)
    after = saved.read_bytes()
    assert (
        saved.stat().st_ino == inode and len(after) > len(before) and after[512 : len(before)] == before[512:]
    )


@pytest.mark.parametrize("number, ranks", [(signal.SIGTERM, 1), (signal.SIGUSR1, 1), (signal.SIGUSR1, 3)])
@pytest.mark.heavy
def test_signal_to_one_rank_stops_all(rw, rng, number, ranks):
    job = (
        "apsp",
        rw.array(rng.integers(1, 10**6, (2500, 2500)), dtype="i4"),
        "--summary",
        "--device",
        "cpu",
        "--threads",
        1,
    )
    with rw.start(*job, *SAVED, ranks=ranks) as process:
        wait_for_line(process, "rank 0 on")
        os.kill(max(ranks_of(process)), number)
        printed, log = process.communicate(timeout=300)
    assert process.returncode == 75 and not printed, log
    assert rw.lines(*job, *SAVED) == rw.lines(*job)


@pytest.mark.parametrize("make, ranks", [(dense, 1), (sparse, 1), (neighbours, 1), (dense, 2), (sparse, 2)])
@pytest.mark.heavy
def test_kills_at_random_moments_lose_no_bits(rw, rng, make, ranks):
    job = (*make(rw, rng), "--device", "cpu", "--threads", 1)
    words = (*job, *SAVED, "--checkpoint-every", 0, "--force")
    expected, seconds = rw.once(*job), rw.once(*words, ranks=ranks).report["seconds"]
    working, moments = seconds["total"] - seconds["startup"], random.Random(0)
    output, kills = rw.folder / "late.h5", 0
    while kills < (20 if ranks == 1 else 5):
        with rw.start(*words, "-o", output, ranks=ranks) as process:
            wait_for_line(process, "rank 0 on")
            time.sleep(moments.uniform(0, working))
            with contextlib.suppress(ProcessLookupError, IndexError):
                os.kill(moments.choice(ranks_of(process)), signal.SIGKILL)
        if process.returncode == 0:
            working *= 0.8
        else:
            kills += 1
            if output.exists():
                assert_equal(read_datasets(output), expected.datasets)
            rw.lines(*words, "-o", output)
        assert_equal(read_datasets(output), expected.datasets)
        assert not hidden_files(rw) and not (rw.folder / "saved").exists()
        output.unlink()


def test_checkpoint_of_another_run_is_refused_and_kept(rw, rng):
    weights = rng.integers(1, 99, (600, 600))
    graph = rw.array(weights)
    stop(rw, "apsp", graph)
    before, changed = (rw.folder / "saved").read_bytes(), weights.copy()
    changed[599, 3] += 1
    for words, cause in [
        (("apsp", rw.array(changed)), "graph"),
        (("apsp", graph, "--undirected"), "graph"),
        (("apsp", graph, "--unweighted"), "graph"),
        (("apsp", graph, "--missing", 7), "graph"),
        (("apsp", graph, "--grid", 2), "grid"),
        (("apsp", graph, "--sources", 5), "sources"),
        (("apsp", graph, "--summary"), "answer"),
        (("knn", graph, "-k", 1), "command"),
    ]:
        rw.refuses(3, *words, *SAVED, naming=["saved", "another run", cause])
    assert "would be resumed" in rw.lines("apsp", graph, *SAVED, "--dry-run")[-1]
    assert (rw.folder / "saved").read_bytes() == before
    assert "resuming" in rw.once("apsp", rw.array(weights, compression="gzip"), *SAVED).stderr


def test_other_neighbours_are_refused(rw, rng):
    _, data, *_ = job = neighbours(rw, rng)
    stop(rw, *job)
    for words, cause in [
        (("-k", 39), "k"),
        (("-k", 40, "--metric", "dot"), "metric"),
        ((data, "-k", 40), "queries"),
    ]:
        rw.refuses(3, "knn", data, *words, *SAVED, naming=[f"'{cause} ="], ranks=(1, 2))


@pytest.mark.parametrize("make", [dense, neighbours])
def test_damaged_checkpoint_is_refused_and_kept(rw, rng, make):
    job, saved = make(rw, rng), rw.folder / "saved"
    stop(rw, *job)
    whole = saved.read_bytes()
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (0, 24, 50, 600, 5000, len(whole) - 1)
    ]
    for damaged in (b"", whole[:100], whole[:-1], *flipped):
        saved.write_bytes(damaged)
        rw.refuses(
            3, *job, *SAVED, naming=["saved", "damaged"], ranks=(1, 2) if damaged is flipped[-1] else (1,)
        )
        assert saved.read_bytes() == damaged
    saved.write_bytes(whole + b"rows that a killed run had not committed")
    assert rw.once(*job, *SAVED).bits() == rw.once(*job).bits()


def test_wrong_usage_of_checkpoints(rw):
    graph = rw.text("a b 1\n")
    rw.refuses(2, "apsp", graph, "--time-limit", 5, naming=["--checkpoint"])
    rw.refuses(2, "apsp", graph, *SAVED, "--checkpoint-every", "soon", naming=["soon"])
    rw.refuses(2, "apsp", graph, "--checkpoint", graph, naming=["input"])
    rw.refuses(2, "apsp", graph, "--checkpoint", "out.h5", "-o", "out.h5", naming=["both"])
    rw.refuses(2, "apsp", graph, "--checkpoint", "absent/saved", naming=["absent"])
    rw.refuses(3, "apsp", rw.text("a a -1\n"), *SAVED, naming=["negative"])


def stored_job(rw, name):
    """The inputs of the checkpoints in tests/stored, which were stopped after one step."""
    if name == "knn":
        return "knn", rw.array(np.arange(3000).reshape(-1, 2) ** 2 % 101), "-k", 3
    return "apsp", ring(rw, 300, np.arange(300) % 7), "--predecessors", "--dtype", "uint16", "--method", name


@pytest.mark.parametrize("name", ["dense", "sparse", "knn"])
def test_checkpoints_of_format_1_resume(rw, name):
    job = stored_job(rw, name)
    (rw.folder / "saved").write_bytes(
        gzip.decompress((ROOT / f"tests/stored/{name}.checkpoint.gz").read_bytes())
    )
    resumed = rw.once(*job, *SAVED)
    done, total = map(int, re.search(r"resuming from saved, after (\d+) of (\d+)", resumed.stderr).groups())
    assert 0 < done < total and resumed.bits() == rw.once(*job).bits()
