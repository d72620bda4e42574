"""Runs tests/python, which needs newer libraries than the other tests, in the Python that the build has."""

import re
import subprocess
from pathlib import Path

import pytest
from conftest import ENVIRONMENT, ROOT


@pytest.mark.heavy
@pytest.mark.parametrize(
    "file", sorted((ROOT / "tests/python").glob("test_*.py")), ids=lambda path: path.stem
)
def test_the_package(request, file):
    programs = Path(request.config.getoption("--programs")).resolve()
    if not list(programs.glob("python/rankwise/_core*.so")):
        pytest.skip("the Python package was not built")
    python = re.search(r"^Python_EXECUTABLE:\w+=(.*)", (programs / "CMakeCache.txt").read_text(), re.M)[1]
    own = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(
        [python, "-m", "pytest", f"--confcutdir={file.parent}", file],
        env=dict(own, PYTHONPATH=str(programs / "python"), RANKWISE_COMMAND=str(programs / "rankwise")),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
