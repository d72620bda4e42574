"""A layer sees the headers of those below it, and no others."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

JOBS = ["src/apsp", "src/group", "src/knn", "src/percentile", "src/tree"]
BASE = ["kernels", "comm", "src/core"]
LAYERS = [*BASE, *JOBS, "src/io", "src/bench", "src/cli"]
SEEN = {
    **{layer: BASE[: index + 1] for index, layer in enumerate(BASE)},
    **{job: [*BASE, job] for job in JOBS},
    "src/io": [*BASE, "src/tree", "src/io"],
    "src/bench": LAYERS[:-1],
}


@pytest.mark.parametrize("layer", SEEN)
def test_headers_that_a_layer_finds(request, layer):
    listing = Path(request.config.getoption("--programs")) / "compile_commands.json"
    if not listing.exists():
        pytest.skip("the programs were built elsewhere")
    target = f"/rankwise_{Path(layer).name}.dir/"
    commands = (entry["command"] for entry in json.loads(listing.read_text()))
    words = shlex.split(next(each for each in commands if target in each and "nvcc" not in each))
    probe = "".join(
        f"#if __has_include(<{next((ROOT / other).rglob('*.hpp')).relative_to(ROOT)}>)\n{other}\n#endif\n"
        for other in LAYERS
    )
    found = subprocess.check_output(
        [*words[: words.index("-o")], "-E", "-P", "-x", "c++", "-"],
        input=probe,
        text=True,
        cwd=listing.parent,
    )
    assert found.split() == SEEN[layer]
