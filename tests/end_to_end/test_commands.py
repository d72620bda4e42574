"""What every command shares: options, outputs and messages."""

import contextlib
import json
import os
import pty
import time

import h5py
import numpy as np
import pytest
from conftest import LONG_WORK

CHAIN = "a b 1\nb c 0.5\n"


@pytest.mark.parametrize("words", [["--help"], ["apsp", "--help"], ["bench", "-h"], ["generate", "--help"]])
def test_help_has_an_example_and_starts_no_mpi(rw, words):
    # Were MPI started, this would make it fail.
    lines = rw.lines(*words, environment={"PMIX_RANK": "0", "OMPI_MCA_pml": "absent"})
    assert lines[0].startswith("Usage: rankwise") and lines[-2] == "Example:"


def test_version(rw):
    assert rw.lines("--version")[0].startswith("rankwise 0.")


def test_no_library_is_loaded_from_the_current_folder(rw):
    version = rw.lines("--version")
    for name in ("libz.so.1", "libstdc++.so.6"):
        (rw.folder / name).write_text("This came with the data.")
    assert rw.lines("--version") == version


@pytest.mark.parametrize(
    "words, naming",
    [
        (["--bogus"], "--bogus"),
        (["--summ"], "--summ"),
        (["second.txt"], "one graph"),
        (["--device", "tpu"], "tpu"),
        (["--memory", "lots"], "lots"),
        (["--threads", "0"], "--threads"),
        (["--comm-timeout", "-1"], "--comm-timeout"),
        (["--grid", "0"], "--grid"),
        (["--grid", "1e-30"], "a power of two"),
        (["--path", "a"], "FROM,TO"),
        (["--report", "--quiet"], "needs a value"),
        (["--summary", "--predecessors"], "together"),
        (["-o", "out.xyz"], ".csv"),
        (["-o", "absent/out.h5"], "absent"),
        (["-o", "same.csv", "--report", "./same.csv"], "both"),
    ],
)
def test_wrong_usage(rw, words, naming):
    rw.refuses(2, "apsp", rw.text(CHAIN), *words, naming=[naming])


def test_wrong_usage_is_told_once(rw):
    rw.refuses(2, "fly", naming=["fly"], ranks=(1, 3))


def test_tasks_that_mpi_has_not_joined_stop(rw):
    done = rw.raw("apsp", rw.text(CHAIN), environment={"SLURM_STEP_NUM_TASKS": "4"})
    assert done.returncode == 2 and "--mpi=pmix" in done.stderr and not done.stdout


def test_gpu_never_falls_back(rw):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = rw.raw("apsp", rw.text(CHAIN), "--device", "gpu", environment=hidden, ranks=2)
    assert done.returncode == 4 and done.stderr.count("has no GPU") == 1


def test_auto_leaves_small_work_to_the_cpu(rw):
    assert rw.once("apsp", rw.text(CHAIN)).report["device"] == "cpu"


@pytest.mark.usefixtures("gpu")
def test_auto_takes_the_gpu_for_large_work(rw):
    graph = rw.text("".join(f"{v} {v + 1}\n" for v in range(5000)))
    out = rw.once("apsp", graph, "--summary", "--method", "dense", "--threads", 1, ranks=2)
    assert out.report["device"] == "gpu" and out.result["diameter"] == 5000
    assert out.report["comm"] == ("mpi" if "shared by" in out.stderr else "nccl")


def test_csv(rw):
    graph = rw.text('from,to,w\n=1+1,"x, ""y""",0.1\n"x, ""y""",z,0.2\n')
    expected = ["source,target,distance", '\'=1+1,"x, ""y""",0.1', "'=1+1,z,0.3", '"x, ""y""",z,0.2']
    assert rw.lines("apsp", graph) == expected
    assert rw.lines("apsp", graph, "-o", "out.csv") == []
    assert (rw.folder / "out.csv").read_text().splitlines() == expected
    assert rw.lines("apsp", rw.text("-1 2 5\n"), "--predecessors") == [
        "source,target,distance,predecessor",
        "-1,2,5,-1",
    ]
    summary = ["vertex,reachable,eccentricity,distance_sum", "a,2,1.5,2.5", "b,1,0.5,0.5", "c,0,0,0"]
    assert rw.lines("apsp", rw.text(CHAIN), "--summary") == summary


def test_csv_of_several_ranks_is_in_order(rw, rng):
    words = ("apsp", rw.array(rng.integers(0, 9, (150, 150))), "--sources", "140-149,0-139")
    lines = rw.lines(*words, ranks=3)
    assert lines == rw.lines(*words) and len(lines) == 1 + 150 * 149 and lines[1].startswith("140,0,")


def test_flood_on_standard_output_must_be_asked_for(rw):
    graph = rw.text("p sp 1001 1\na 1 2 3\n", ".gr")
    done = rw.raw("apsp", graph)
    assert done.returncode == 2 and "-o" in done.stderr and not done.stdout
    assert rw.lines("apsp", graph, "-o", "-") == ["source,target,distance", "1,2,3"]


def test_outputs_and_inputs_are_protected(rw):
    graph, old = rw.text(CHAIN, ".csv"), rw.text("precious", ".csv")
    (rw.folder / "link.csv").symlink_to(graph)
    rw.refuses(2, "apsp", graph, "-o", old, naming=["--force"], ranks=(1, 2))
    rw.refuses(3, "apsp", rw.text("a a -1\n"), "-o", old, "--force")
    rw.refuses(2, "apsp", graph, "-o", "link.csv", "--force", naming=["input"])
    rw.refuses(2, "apsp", graph, "--report", graph, naming=["input"])
    assert (old.read_text(), graph.read_text()) == ("precious", CHAIN)
    rw.refuses(2, "apsp", graph, "-o", graph, naming=["input"])
    old.chmod(0o600)
    rw.lines("apsp", graph, "-o", old, "--force", preexec_fn=lambda: os.close(2))
    assert old.read_text().startswith("source,") and old.stat().st_mode & 0o777 == 0o600


def test_report_banner_and_times(rw):
    out = rw.once("apsp", rw.text(CHAIN), "--threads", 3, "--memory", "1.5M", ranks=2)
    assert list(out.report) == [
        "command",
        "ranks",
        "device",
        "comm",
        "peak_bytes",
        "bytes_sent",
        "seconds",
        "result",
        "bytes_received",
        "collectives",
        "host_peak_bytes",
    ]
    assert out.report["host_peak_bytes"] > out.report["peak_bytes"]
    phases = ["startup", "read", "transfer", "compute", "communicate", "write", "total"]
    assert list(out.report["seconds"]) == phases and all(phase in out.stderr for phase in phases)
    assert all(words in out.stderr for words in ("2 ranks", "rank 1 on", "3 threads", "1.5 MiB"))
    assert rw.raw("apsp", rw.text(CHAIN), "--quiet").stderr == ""


def test_option_file_counts_for_less_than_the_command_line(rw):
    options = rw.text(
        f"\ufeff# note\r\ninput = {rw.text(CHAIN)}\r\nsummary = yes\r\nundirected = no\r\nsources = a\r\n"
    )
    assert rw.lines("apsp", "--config", options)[1:] == ["a,2,1.5,2.5"]
    assert rw.lines("apsp", "--config", options, "--sources", "c", "--undirected")[1:] == ["c,2,1.5,2"]
    assert rw.lines("apsp", "--config", options, "--path", "b,c")[1:] == ["b,0", "c,0.5"]
    rw.refuses(2, "apsp", "--config", rw.text("bogus = 1\n"), naming=["bogus"])


def test_dry_run_prints_the_plan_and_writes_nothing(rw):
    graph = rw.array(np.ones((100, 100)))
    plan = "\n".join(rw.lines("apsp", graph, "--dry-run", "-o", "out.h5", ranks=3))
    assert all(
        words in plan for words in ("100 x 100", "dense", "rows 64:100", "rank 2: no rows", "memory per rank")
    )
    assert list(rw.folder.iterdir()) == [graph]
    rw.refuses(4, "bench", "apsp-32k", "--memory", "1M", "--dry-run", naming=["32768"])
    rw.refuses(4, "generate", "apsp-1k", "--size", 2 * 10**9, "--dry-run", naming=["disk"])


def test_attributes_and_units(rw):
    out = rw.once("apsp", rw.array(np.ones((4, 4)), {"units": "km"}), ranks=2)
    with h5py.File(out.path) as file:
        assert file.attrs["format_version"] == 1 and file.attrs["command_line"].startswith("rankwise apsp ")
        assert file.attrs["rankwise_version"] in rw.lines("--version")[0]
        assert file["distances"].attrs["units"] == "km"


def test_outputs_open_as_netcdf(rw):
    pytest.importorskip("netCDF4")
    xarray = pytest.importorskip("xarray")
    graph = rw.text(CHAIN)
    with xarray.open_dataset(
        rw.once("apsp", graph, "--predecessors", ranks=2).path, engine="netcdf4"
    ) as result:
        assert result.distances.dims == result.predecessors.dims == ("sources", "vertices")
        assert result.distances.sel(sources="a", vertices="c") == 1.5
    with xarray.open_dataset(rw.once("apsp", graph, "--summary").path, engine="netcdf4") as result:
        assert result.eccentricity.sel(sources="b") == 0.5
    for ends, route in (("a,c", ["a", "b", "c"]), ("c,a", [])):
        with xarray.open_dataset(rw.once("apsp", graph, "--path", ends).path, engine="netcdf4") as result:
            assert result.vertex.dims == ("hop",) and result.vertex.values.tolist() == route


def test_terminal_gets_a_bar(rw):
    reader, terminal = pty.openpty()
    shown, deadline = b"", time.monotonic() + 120
    with rw.start(*LONG_WORK, stderr=terminal) as process, contextlib.ExitStack() as cleanup:
        cleanup.callback(os.close, reader)
        cleanup.callback(process.terminate)
        os.close(terminal)
        while b" left" not in shown and time.monotonic() < deadline:
            shown += os.read(reader, 4096)
    assert b"\rapsp-1k [" in shown


def test_generate_is_seeded_and_the_same_everywhere(rw):
    words = ("generate", "apsp-32k-small", "--size", 301)
    out = rw.everywhere(*words, also=["--memory", "50K"])
    weights = out["weights"]
    assert (weights.shape, weights.dtype, weights.min(), weights.max()) == ((301, 301), "i4", 1, 1000)
    assert abs(weights.mean() - 500.5) < 5 and (rw.once(*words, "--seed", 1)["weights"] != weights).any()
    assert rw.once("apsp", out.path).result["pairs"] == 301 * 300
    rw.refuses(2, "generate", "apsp-2k", naming=["apsp-1k"])


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.heavy
def test_bench_reports_each_case(rw, ranks):
    lines = rw.lines(
        "bench", "--size", 130, "--queries", 50, "--repeat", 2, "--report", "times.json", ranks=ranks
    )
    result = json.loads((rw.folder / "times.json").read_text())["result"]
    assert [line.split(",")[0] for line in lines[1:]] == list(result)
    assert {"apsp-1k", "apsp-32k-small"} <= set(result) and all(
        case["milliseconds"] > 0 for case in result.values()
    )


def test_bench_counts_what_a_run_exchanges(rw):
    words = ("bench", "apsp-1k", "--size", 256, "--repeat", 1, "--device", "cpu")
    alone, shared = (rw.once(*words, ranks=ranks).result["apsp-1k"] for ranks in (1, 2))
    assert alone["collectives"] == alone["bytes_sent"] == alone["bytes_received"] == 0
    half_of_the_matrix = 128 * 256 * 4
    assert shared["collectives"] >= 2
    assert all(
        half_of_the_matrix <= shared[way] < 1.2 * half_of_the_matrix
        for way in ("bytes_sent", "bytes_received")
    )


@pytest.mark.parametrize(
    "case", ["apsp-1k", "apsp-road", "percentile-tall", "group-few", "knn-plane", "tree-floats"]
)
@pytest.mark.heavy
def test_a_projection_runs_all_ranks_and_adds_their_exchanges(rw, case):
    words = ("bench", case, "--size", 600 if "apsp" in case else 20_000, "--repeat", 1, "--device", "cpu")
    plain, projected = rw.once(*words, ranks=3), rw.once(*words, "--project", ranks=3)
    assert "projected, answer checked" in projected.stderr and "projected" not in plain.stderr
    found = projected.result[case]
    assert all(found[count] == plain.result[case][count] for count in ("collectives", "bytes_sent"))
    exchanges = 0.01 * found["collectives"] + max(found["bytes_sent"], found["bytes_received"]) / 300e6
    assert found["work_milliseconds"] > 0
    assert found["milliseconds"] == pytest.approx(found["work_milliseconds"] + exchanges)


def test_a_refusal_ends_the_turns(rw):
    words = ("bench", "tree-floats", "--size", 20_000, "--memory", "1M", "--project", "--device", "cpu")
    rw.refuses(4, *words, naming=["attributes"], ranks=(3,))


@pytest.mark.parametrize("ranks", [1, 3])
def test_long_csv_has_the_cells_of_hdf5(rw, rng, ranks):
    source = rw.array(rng.integers(-99, 99, (3, 50_021), dtype=np.int16))
    table = np.loadtxt(rw.lines("percentile", source, "-p", "0,25,100", ranks=ranks)[1:], delimiter=",")
    assert np.array_equal(table[:, 2:].T, rw.once("percentile", source, "-p", "0,25,100")["percentiles"])
    table = np.loadtxt(rw.lines("sort", source, "--indices", ranks=ranks)[1:], delimiter=",")
    stored = rw.once("sort", source, "--indices")
    assert np.array_equal(table, np.hstack([stored["sorted"], stored["indices"]]))


def test_samples_run(rw, samples):
    for options in samples.glob("*.conf"):
        job = ("tree", "train", "--dry-run") if options.stem == "tree" else (options.stem,)
        assert len(rw.lines(*job, "--config", options, cwd=samples.parent)) > 1


def test_percent_signs_stay_as_typed(rw):
    rw.refuses(2, "apsp", "--%original_token%", naming=["--%original_token%"])
    rw.refuses(2, "apsp", "--config", rw.text("a%original_token% = 1\n"), naming=["a%original_token%"])
    source = rw.text("5%value%,b\n1,2\nn%,3\n", "%.csv")
    assert rw.lines("sort", f"{source}:5%value%", "--missing", "n%") == ["5%value%", "1", '""']
