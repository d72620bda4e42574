"""The C++ tests, alone and on several ranks."""

import re

import pytest


def run_units(rw, selection, ranks):
    done = rw.raw(
        f"--gtest_filter={selection}",
        "--gtest_brief=1",
        "--gtest_color=no",
        program="rankwise_tests",
        ranks=ranks,
    )
    assert done.returncode == 0 and "SKIPPED" not in done.stdout, done.stdout + done.stderr
    assert len(re.findall(r"PASSED  \] [1-9]", done.stdout)) == ranks, done.stdout


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_on_cpus(rw, ranks):
    run_units(rw, ("*" if ranks == 1 else "*OnRanks*") + "-*/gpu_*", ranks)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_on_gpus(rw, ranks):
    run_units(rw, ("*" if ranks == 1 else "*OnRanks*") + "/gpu_*", ranks)
