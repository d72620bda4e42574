"""Results and models of each format. Checkpoints and converted files are tested with their kind."""

import gzip
import json

import h5py
import pytest
from conftest import ROOT


def stored(rw, name):
    return rw.text(gzip.decompress((ROOT / f"tests/stored/{name}.h5.gz").read_bytes()), ".h5")


def test_result_of_format_1(rw, samples):
    old = stored(rw, "result")
    new = rw.once("group", samples / "ferry_trips.csv", "--by", "line", "--stats", "count,min,sum").path
    for name in ("count", "min", "sum"):
        assert rw.lines("group", f"{old}:{name}", "--by", "key_line") == rw.lines(
            "group", f"{new}:{name}", "--by", "key_line"
        )


def test_model_of_format_1(rw, samples):
    source, old = samples / "weather.arff", stored(rw, "model")
    new = rw.once("tree", "train", source, "--label", "play", "--algorithm", "id3").path
    assert rw.lines("tree", "show", old, "--format", "json") == rw.lines(
        "tree", "show", new, "--format", "json"
    )
    assert rw.everywhere("tree", "predict", old, source).result["accuracy"] == 1


def test_counts_of_format_1_are_all_kept_and_checked(rw):
    old = stored(rw, "model")
    shown = json.loads("".join(rw.lines("tree", "show", old, "--format", "json")))
    with h5py.File(old, "r+") as file:
        assert [node["counts"] for node in shown["nodes"]] == file["counts"][()].tolist()
        file["counts"][2, 0] = 5
    rw.refuses(3, "tree", "show", old, "-o", "rules.txt", naming=["damaged", "do not add up"])


@pytest.mark.parametrize(
    ("name", "options"),
    [("cart", ["--label", "line"]), ("forest", ["--target", "delay", "--trees", 3, "--max-depth", 3])],
)
def test_cart_of_format_1_and_a_forest_of_format_2(rw, samples, name, options):
    source = samples / "ferry_trips.csv"
    old, new = (
        rw.once("tree", "predict", model, source)
        for model in (stored(rw, name), rw.once("tree", "train", source, *options).path)
    )
    assert old.bits() == new.bits()


def test_booleans_stay_categories_in_a_model_of_format_1(rw):
    """It was trained on the rows True,1,eel and False,1,ant."""
    out = rw.once("tree", "predict", stored(rw, "booleans"), rw.text("wet,x\nFALSE,1\ntrue,1\n"))
    assert out["prediction"].tolist() == ["ant", "eel"]
