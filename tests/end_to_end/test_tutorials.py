"""The commands of the tutorials print what the pages show."""

import re
import shlex

import pytest
from conftest import ROOT


def follow(rw, page):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    steps = "".join(blocks).split("$ rankwise ")[1:]
    assert steps
    for step in steps:
        command, *shown = step.splitlines()
        assert rw.lines(*shlex.split(command)) == shown, command


@pytest.mark.heavy
def test_trips(rw):
    (rw.folder / "trips").symlink_to(ROOT / "input/trips")
    if "Arrow" in rw.raw("inspect", "trips").stderr:
        pytest.skip("this build has no Arrow")
    follow(rw, "trips.md")
