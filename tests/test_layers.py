"""A layer sees the headers of those below it and no others, and those above the library see no job's."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

JOBS = ["src/apsp", "src/climate", "src/group", "src/knn", "src/percentile", "src/tree"]
BASE = ["kernels", "comm", "src/core/base", "src/core"]
ABOVE = ["src/io", "src/bench", "src/cli"]
LAYERS = [*BASE, *JOBS, *ABOVE]
SEEN = {
    **{layer: BASE[: index + 1] for index, layer in enumerate(BASE)},
    **{job: [*BASE, job] for job in JOBS},
    **{layer: BASE[:-1] + ABOVE[: index + 1] for index, layer in enumerate(ABOVE)},
}


@pytest.mark.parametrize("layer", SEEN)
def test_headers_that_a_layer_finds(request, layer):
    listing = Path(request.config.getoption("--programs")) / "compile_commands.json"
    if not listing.exists():
        pytest.skip("the programs were built elsewhere")
    target = f"/rankwise_{Path(layer).name}.dir/"
    commands = (entry["command"] for entry in json.loads(listing.read_text()))
    words = shlex.split(next(each for each in commands if target in each and "nvcc" not in each))
    headers = {
        other: min((ROOT / other).rglob("*.hpp"), key=lambda path: len(path.parts)) for other in LAYERS
    }
    probe = "".join(
        f"#if __has_include(<{header.relative_to(ROOT)}>)\n{other}\n#endif\n"
        for other, header in headers.items()
    )
    found = subprocess.check_output(
        [*words[: words.index("-o")], "-E", "-P", "-x", "c++", "-"],
        input=probe,
        text=True,
        cwd=listing.parent,
    )
    assert found.split() == SEEN[layer]
