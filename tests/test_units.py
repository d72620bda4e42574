"""The C++ tests, alone and on several ranks."""

import re

import pytest
from conftest import comm_between_gpus

pytestmark = pytest.mark.heavy


def run_units(rw, selection, ranks, shard=0, shards=1):
    done = rw.raw(
        f"--gtest_filter={selection}",
        "--gtest_brief=1",
        "--gtest_color=no",
        program="rankwise_tests",
        ranks=ranks,
        environment={"GTEST_SHARD_INDEX": str(shard), "GTEST_TOTAL_SHARDS": str(shards)},
    )
    assert done.returncode == 0 and "SKIPPED" not in done.stdout, done.stdout + done.stderr
    assert len(re.findall(r"PASSED  \] [1-9]", done.stdout)) == ranks, done.stdout


@pytest.mark.parametrize("shard", range(6))
def test_on_one_cpu_rank(rw, shard):
    run_units(rw, "*-*/gpu_*", 1, shard, 6)


@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_on_cpus(rw, ranks):
    run_units(rw, "*OnRanks*-*/gpu_*", ranks)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_on_gpus(rw, ranks):
    run_units(
        rw,
        ("*" if ranks == 1 else "*OnRanks*") + ("/gpu_*" if comm_between_gpus() == "nccl" else "/gpu_mpi"),
        ranks,
    )
