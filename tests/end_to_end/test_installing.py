"""The installed program and the Debian package work away from the checkout."""

import os
import shutil
import subprocess

import pytest
from conftest import ENVIRONMENT, ROOT

pytestmark = pytest.mark.heavy


def output_of(*words, **how):
    done = subprocess.run(words, capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def build(programs):
    if not (programs / "cmake_install.cmake").exists():
        pytest.skip(f"{programs} is no build folder")
    return programs


def check_installation(rw, prefix):
    job, shared = ("apsp", "--config", "input/apsp.conf"), prefix / "share/rankwise"
    bare = {name: value for name, value in ENVIRONMENT.items() if name not in ("LD_LIBRARY_PATH", "RANKWISE")}
    for program in ("rankwise", "rankwise-node"):
        assert output_of(prefix / "bin" / program, *job, cwd=shared, env=bare).splitlines() == rw.lines(
            *job, cwd=ROOT
        )
    assert str(ROOT) not in output_of("ldd", prefix / "bin/rankwise", env=bare)
    assert os.access(shared / "slurm/long-run.sbatch", os.X_OK)
    assert (prefix / "share/doc/rankwise/clusters.md").exists()


def test_install(rw, build):
    output_of("cmake", "--install", build, "--prefix", rw.folder / "prefix")
    check_installation(rw, rw.folder / "prefix")


@pytest.mark.usefixtures("open_mpi")
def test_debian_package(rw, build):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    output_of("cpack", "--config", build / "CPackConfig.cmake", cwd=rw.folder)
    (package,) = rw.folder.glob("rankwise_*.deb")
    needs = output_of("dpkg-deb", "--field", package, "Depends")
    assert "libhdf5" in needs and "openmpi-bin" in needs
    output_of("dpkg-deb", "--extract", package, rw.folder / "root")
    check_installation(rw, rw.folder / "root/usr")
