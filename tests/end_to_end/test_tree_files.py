"""Models: their files, and the forms in which they are shown. And ARFF."""

import gzip
import json
import shutil
import subprocess
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest


@pytest.fixture
def weather(rw, samples):
    return rw.once("tree", "train", samples / "weather.arff", "--label", "play", "--algorithm", "id3").path


def test_rules_are_quinlans(rw, weather):
    assert rw.lines("tree", "show", weather, ranks=2) == [
        "outlook = sunny",
        "|  humidity = high: no (3)",
        "|  humidity = normal: yes (2)",
        "outlook = overcast: yes (4)",
        "outlook = rain",
        "|  windy = true: no (2)",
        "|  windy = false: yes (3)",
    ]
    assert rw.lines("tree", "show", weather, "--max-depth", 1)[0] == "outlook = sunny: no (3 of 5) ..."
    assert rw.lines("tree", "show", weather, "--max-depth", 0) == ["yes (9 of 14) ..."]


def test_json(rw, weather):
    rw.lines("tree", "show", weather, "--max-depth", 1, "-o", "weather.json")
    root = {"feature": 0, "children": [1, 2, 3], "values": ["sunny", "overcast", "rain"], "missing": None}
    assert json.loads((rw.folder / "weather.json").read_text()) == {
        "features": ["outlook", "temperature", "humidity", "windy"],
        "classes": ["yes", "no"],
        "nodes": [{"counts": [9, 5], **root}, {"counts": [2, 3]}, {"counts": [4, 0]}, {"counts": [3, 2]}],
    }


@pytest.mark.parametrize(
    ("algorithm", "split", "rules"),
    [
        ("cart", {"threshold": 1.5, "missing": 1}, ["<= 1.5 or missing: 7 (2)", "> 1.5: 8 (1)"]),
        ("id3", {"values": [1, 2, None], "missing": 3}, ["= 1: 7 (1)", "= 2: 8 (1)", "is missing: 7 (1)"]),
    ],
)
def test_missing_values_are_shown(rw, algorithm, split, rules):
    model = rw.once("tree", "train", rw.text("1,7\n2,8\n?,7\n"), "--label", 1, "--algorithm", algorithm).path
    assert rw.lines("tree", "show", model) == ["column 0 " + rule for rule in rules]
    root = json.loads("".join(rw.lines("tree", "show", model, "--format", "json")))["nodes"][0]
    assert split.items() <= root.items()


def test_graphviz_shows_text_as_it_is(rw):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    name, value, label = r'a"] b\N', "<b>&lt;é\\", "{x|y}<b>&amp;"
    source = rw.text(f'"a""] b\\N",kind\n{value},{label}\nplain,"two\nlines"\n')
    model = rw.once("tree", "train", source, "--label", "kind", "--algorithm", "id3").path
    rw.lines("tree", "show", model, "-o", "tree.dot")
    picture = subprocess.run(["dot", "-Tsvg", rw.folder / "tree.dot"], capture_output=True, check=True)
    texts = {text.text.strip() for text in ElementTree.fromstring(picture.stdout).findall(".//{*}text")}
    assert texts == {name, f"= {value}", "= plain", f"{label} (1)", r"two\x0alines (1)"}


@pytest.mark.parametrize(
    ("name", "place", "value", "cause"),
    [
        ("first_child", 1, 0, "children of node 1"),
        ("children", 0, 2**62, "children of node 0"),
        ("children", 0, 0, "outcomes of node 0"),
        ("split_feature", 0, 4, "split of node 0"),
        ("missing", 0, 7, "split of node 0"),
        ("value", 3, 3, "split of node 0"),
        ("outcomes", 2, 100, "outcomes of node 2"),
        ("outcome_class", 0, 2, "outcomes of node 2"),
        ("outcome_weight", 0, -4, "outcomes of node 2"),
        ("tree_nodes", 0, 7, "size of /children"),
        ("feature_texts", 0, 99, "feature_texts"),
        ("feature_column", 0, 5, "columns"),
    ],
)
def test_changed_values_are_noticed(rw, weather, samples, name, place, value, cause):
    with h5py.File(weather, "r+") as file:
        file[name][place] = value
    rw.refuses(3, "tree", "predict", weather, samples / "weather.arff", naming=["damaged", cause])


def test_damaged_bytes_are_noticed(rw, weather):
    whole = weather.read_bytes()
    for place in range(0, len(whole) - 50, len(whole) // 20):
        damaged = rw.text(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :], ".h5")
        rw.refuses(3, "tree", "show", damaged, "-o", "rules.txt", naming=["checksum"])


def test_files_that_are_no_usable_model(rw, weather, samples):
    def refuses(model, cause):
        rw.refuses(3, "tree", "show", model, "-o", "rules.txt", naming=[cause])

    refuses(samples / "weather.arff", "not HDF5")
    refuses(rw.array([1]), "not a model")
    refuses(rw.text(weather.read_bytes()[:4000], ".h5"), "HDF5")
    with h5py.File(weather, "r+") as file:
        del file["outcomes"]
    refuses(weather, "/outcomes is missing")
    with h5py.File(weather, "r+") as file:
        file["outcomes"] = np.ones((8, 3), int)
    refuses(weather, "size of /outcomes")
    with h5py.File(weather, "r+") as file:
        file.attrs["format_version"] = 3
    refuses(weather, "version 3")


ARFF = r"""% A comment
@RELATION 'of things'

@attribute 'the size' REAL % in metres
@ATTRIBUTE grade{3, 1,2}
@attribute note string
@attribute when date "yyyy-MM-dd HH:mm"
@attribute kind {'z, last', "it\'s", unused}
@data
007, 1, '#1 "x"', '2020-01-01 10:00', 'z, last'
% Another
?,3,two words,?,'it\'s' % trailing
{0 2.5, 2 x, 4 "it's"}
1 2 y% ? "it's" % with, a comma
"""


def test_arff(rw):
    source = rw.text(gzip.compress(ARFF.replace("\n", "\r\n").encode()), ".arff.gz")
    assert [line.split(",")[:4] for line in rw.lines("inspect", source)[1:]] == [
        ["the size", "float64", "4", "1"],
        ["grade", "text", "4", "0"],
        ["note", "text", "4", "0"],
        ["when", "text", "4", "3"],
        ["kind", "text", "4", "0"],
    ]
    model = rw.once("tree", "train", source, "--label", "kind")
    assert model["classes"].tolist() == ["z, last", "it's", "unused"]
    assert model["text"].tolist() == ["3", "1", "2", '#1 "x"', "two words", "x", "y%", "2020-01-01 10:00"]
    groups = rw.once("group", source, "--by", "grade")
    assert (groups["key_grade"].tolist(), groups["max"].tolist()) == (["3", "1", "2"], [2.5, 7, 1])


@pytest.mark.parametrize(
    ("old", "new", "naming"),
    [
        ("007, 1,", "007, 4,", ["line 10", "'4'", "declared"]),
        ("007", "seven", ["line 10", "seven", "the size"]),
        ("?,3,", "3,", ["line 12", "4 values"]),
        ("% trailing", ", {2}", ["line 12", "weights"]),
        ("{0 2.5", "{5 2.5", ["line 13", "sparse"]),
        ("1,2}", "1,2", ["line 6", "brace"]),
        ("note string", "note relational", ["line 6", "relational"]),
        ("'the size'", "'the size", ["line 4", "quote"]),
        ("@data", "", ["line 10", "@data"]),
    ],
)
def test_arff_is_refused(rw, old, new, naming):
    rw.refuses(3, "percentile", rw.text(ARFF.replace(old, new), ".arff"), "-p", 50, naming=naming)
