"""Ranks share the different texts of keys, and the making of CSV."""

import io
import subprocess

import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import ENVIRONMENT

ROWS = 60_000


@pytest.fixture
def sales(rng):
    """Over 1 MB as text, with too many names for every rank to hold them."""
    forms = np.array(["customer {:09}", 'é, "{}"', "{}x", "z" * 140 + "{}"])
    numbers = rng.integers(0, 30_000, ROWS)
    names = [
        form.format(number)
        for form, number in zip(forms[np.digitize(numbers % 100, [80, 90, 99])], numbers, strict=True)
    ]
    return pd.DataFrame(
        {
            "name": names,
            "shop": rng.choice(["north", "south", "east"], ROWS),
            "a": rng.integers(-999, 999, ROWS),
            "b": rng.integers(0, 999, ROWS),
        }
    )


def table_of(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""], float_precision="round_trip")


def csv_everywhere(rw, *words, also=()):
    """The result, which must be the same in a file and on standard output, and on any number of ranks."""
    alone = rw.raw(*words, "-o", "-", "--threads", 1)
    assert alone.returncode == 0, alone.stderr
    assert rw.raw(*words, *also, "-o", "-", ranks=2).stdout == alone.stdout
    for ranks in (3, 5):
        rw.lines(*words, *also, "-o", "out.csv", "--force", "--threads", 2, ranks=ranks)
        assert (rw.folder / "out.csv").read_text() == alone.stdout
    return table_of(alone.stdout)


def assert_lines(found, expected):
    """`expected` has a row for each group, and a column for each column of values."""
    lines = (
        expected.reset_index().melt(list(expected.index.names), ignore_index=False).sort_index(kind="stable")
    )
    np.testing.assert_array_equal(found, lines)


@pytest.mark.heavy
@pytest.mark.parametrize("form", ["header", "no header", "parts", "compound rows", "other file"])
def test_many_names(rw, sales, form):
    values, by = rw.text(sales.to_csv(index=False, header=form != "no header"), ".csv"), "name"
    if form == "no header":
        values, by = f"{values}:2,3", 0
    elif form == "parts":
        for part in range(7):
            sales[part * 9000 : (part + 1) * 9000].to_csv(rw.folder / f"part{part}.csv", index=False)
        values = "part*.csv"
    elif form == "compound rows":
        sales = pd.concat([sales] * 3)[:-7]
        columns = [sales["name"].str.encode("utf-8").to_numpy("S"), sales["a"], sales["b"]]
        values = rw.array(np.rec.fromarrays(columns, names="name,a,b"))
    elif form == "other file":
        values, by = rw.array(sales[["a", "b"]].to_numpy()), f"{values}:name"
    expected = sales.groupby("name")[["a", "b"]].sum()
    found = rw.everywhere("group", values, "--by", by, "--stats", "sum", also=("--threads", 2))
    np.testing.assert_array_equal(found["key_0" if by == 0 else "key_name"], expected.index)
    np.testing.assert_array_equal(found["sum"], expected)


@pytest.mark.heavy
@pytest.mark.parametrize("keys", [["name"], ["shop", "name"]])
def test_lines_of_many_names(rw, sales, keys):
    words = (rw.text(sales.to_csv(index=False), ".csv"), "--by", ",".join(keys), "--rows", "7:55000")
    groups = sales[7:55000].groupby(keys)[["a", "b"]]
    found = csv_everywhere(rw, "group", *words, "--stats", "max", also=("--memory", "2M"))
    assert_lines(found, groups.max())
    found = csv_everywhere(rw, "percentile", *words, "-p", "0,50")
    assert_lines(found.drop(columns=["count", "p0"]), groups.median())


@pytest.mark.heavy
def test_spellings_and_gaps_among_many_names(rw, sales):
    sales.loc[[5, 30_000, 59_000], "name"] = ["true", "True", "tRUE"]
    sales.loc[[6, 40_000], "name"] = ["false", "FALSE"]
    sales.loc[[7, 50_000], "name"] = [None, "=1+1"]
    text = sales.to_csv(index=False).splitlines()
    gaps = [9, 10, 20_000, 30_001, 59_990]
    for row in gaps:
        text[1 + row] = ",,,"
    words = ("group", rw.text("\n".join(text), ".csv"), "--by", "name", "--stats", "argmax")
    sales["name"] = sales["name"].replace({"true": "True", "tRUE": "True", "false": "FALSE"})
    expected = sales.drop(gaps).groupby("name")[["a", "b"]].idxmax()
    assert_lines(csv_everywhere(rw, *words), expected.rename({"=1+1": "'=1+1"}))


def test_a_formula_that_only_the_last_rank_writes(rw):
    names = [*(f"{number}x" for number in range(20_000)), "@sum"]
    path = rw.text("k,v\n" + "".join(f"{name},1\n" for name in names), ".csv")
    done = rw.raw("group", path, "--by", "k", "-o", "out.csv", ranks=3)
    assert done.stderr.count("has got a leading '") == 1
    assert (rw.folder / "out.csv").read_text().endswith("\n'@sum,v,1,1,1\n")


@pytest.mark.heavy
def test_an_error_names_a_key_that_another_rank_holds(rw, sales):
    """With most groups in one shop, the rank that sums a group is not the one that holds its name."""
    sales.loc[[0, 1], ["name", "shop", "a"]] = ["0 first", "west", 2**62]
    words = ("group", rw.text(sales.to_csv(index=False), ".csv"), "--by", "shop,name", "--stats", "sum")
    rw.refuses(3, *words, naming=["shop = west, name = 0 first"], ranks=(1, 3))


@pytest.mark.heavy
@pytest.mark.parametrize("shape", [(150_000,), (30_000, 7), (3, 50_000), (900, 11, 13)])
def test_lines_of_sorted_columns(rw, rng, shape):
    values = rng.integers(-999, 999, shape).astype("i2")
    found = csv_everywhere(rw, "sort", rw.array(values), "--indices", also=("--memory", "4M"))
    parts = [np.sort(values, 0), np.argsort(values, 0, kind="stable")]
    np.testing.assert_array_equal(found, np.hstack([part.reshape(shape[0], -1) for part in parts]))


@pytest.mark.heavy
def test_a_long_result_waits_in_a_scratch_file(rw, rng):
    values = rng.integers(0, 99, (1000, 2500))
    job = ("sort", rw.array(values), "--memory", "4M", "--device", "cpu", "-o", "out.csv")
    done = rw.raw(*job, environment={"TMPDIR": "/absent"})
    assert done.returncode == 4 and "--scratch" in done.stderr
    rw.lines(*job)
    np.testing.assert_array_equal(pd.read_csv(rw.folder / "out.csv"), np.sort(values, 0))


@pytest.mark.usefixtures("open_mpi", "own_mounts")
def test_a_rank_that_cannot_see_the_output_writes_through_the_root(rw, rng):
    values = rng.integers(0, 999, 50_000)
    (rw.folder / "local").mkdir()
    job = rw.command("sort", rw.array(values), "--device", "cpu", "-o", "local/out.csv")
    apart = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none local && exec "$@"', "sh", *job]
    command = ["unshare", "-r", "mpirun", "--bind-to", "none", "-n", "1", *job, ":", "-n", "1", *apart]
    subprocess.run(command, cwd=rw.folder, env=ENVIRONMENT, capture_output=True, check=True, timeout=300)
    np.testing.assert_array_equal(pd.read_csv(rw.folder / "local/out.csv")["x"], np.sort(values))


@pytest.mark.heavy
def test_a_tree_passes_over_empty_rows(rw, sales):
    lines = sales.to_csv(index=False).splitlines()
    gappy = [*lines[:9], ",,,", *lines[9:40_000], ",,,", ",,,", *lines[40_000:]]
    plain, found = (
        rw.everywhere("tree", "train", f"{path}:a,b", "--label", "shop", "--max-depth", 4)
        for path in (rw.text("\n".join(each), ".csv") for each in (lines, gappy))
    )
    assert found.bits() == plain.bits()


@pytest.mark.heavy
@pytest.mark.parametrize("job", ["knn", "tree"])
@pytest.mark.parametrize("classes", [["low", "high"], [7, 3]])
def test_predictions_for_a_text_past_the_memory(rw, rng, job, classes):
    rows = 150_000
    training = rw.text(f"x,y,c\n0,0,{classes[0]}\n1000,0,{classes[1]}\n", ".csv")
    x = rng.integers(0, 1000, rows) + 0.25
    expected = pd.Series(np.where(x > 500, classes[1], classes[0]))
    truth = rng.choice(classes, rows)
    stranger = 120_000
    truth[stranger] = 9
    lines = pd.DataFrame({"x": x, "y": 0, "c": truth}).to_csv(index=False).splitlines()
    gaps = [3, 4, 75_000, rows - 2]
    for row in gaps:
        lines[1 + row] = ",,"
    queries = rw.text("\n".join(lines), ".csv")
    words = ("knn", training, queries, "--label", "c", "-k", 1)
    if job == "tree":
        words = ("tree", "predict", rw.once("tree", "train", training, "--label", "c").path, queries)

    found = csv_everywhere(rw, *words, also=("--memory", "1M"))
    np.testing.assert_array_equal(found.iloc[:, 0], np.arange(rows))
    np.testing.assert_array_equal(found["prediction"].drop(gaps), expected.drop(gaps))
    assert found["prediction"][gaps].isna().all()
    stored = rw.everywhere(*words, also=("--memory", "1M"))
    np.testing.assert_array_equal(np.delete(stored["prediction"], gaps), expected.drop(gaps))
    assert stored.result["correct"] == (expected == truth).drop(gaps).sum()
    assert f"row {stranger}: the true label '9' is no class" in rw.once(*words, ranks=3).stderr
    if job == "tree":
        gaps.append(stranger)
        assert (
            stored.result["confusion"]
            == pd.crosstab(np.delete(truth, gaps), expected.drop(gaps)).values.tolist()
        )
    with h5py.File(stored.path) as file:
        assert ("_FillValue" in file["prediction"].attrs) == (classes == [7, 3])
