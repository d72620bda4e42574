"""Ranks share the reading and the memory, and what passes the memory goes through scratch files."""

import gzip

import numpy as np
import pytest
from scipy.spatial import KDTree
from test_faults import run_on_disk

ALL_STATS = ("--stats", "count,min,max,argmin,argmax,sum,mean")


def csv(header, *columns):
    return "".join([header, *(",".join(row) + "\n" for row in zip(*(map(str, each) for each in columns)))])


@pytest.mark.parametrize(
    ("shape", "chunks", "axis"),
    [((300, 30, 41), (1, 30, 41), 0), ((37, 50, 200), (37, 50, 3), 2), ((301, 1300), (70, 1000), 0)],
)
@pytest.mark.parametrize("memory", ["600K", "64M"])
def test_chunks_that_cross_slabs_are_dealt(rw, rng, shape, chunks, axis, memory):
    values = rng.integers(0, 999, shape).astype("f4")
    source = (rw.array(values, chunks=chunks, compression="gzip"), "--axis", axis, "--memory", memory)
    found = rw.everywhere("percentile", *source, "-p", "10,50", "--method", "lower")
    np.testing.assert_array_equal(found["percentiles"], np.percentile(values, [10, 50], axis, method="lower"))
    found = rw.once("sort", *source, "--indices", ranks=2)
    np.testing.assert_array_equal(found["indices"], np.argsort(values, axis, kind="stable"))


def test_ranks_share_the_chunks_of_regions(rw, rng):
    values = rng.integers(0, 999, (300, 30, 41)).astype("f4")
    regions = rng.integers(0, 4, (30, 41)).astype("f4")
    regions[0, :3] = np.nan
    words = (rw.array(values, chunks=(1, 30, 41), compression="gzip"), "--by", rw.array(regions))
    sums = rw.everywhere("group", *words, *ALL_STATS)
    medians = rw.everywhere("percentile", *words, "-p", 50, also=("--memory", "600K"))
    for region in range(4):
        np.testing.assert_array_equal(sums["sum"][region], values[:, regions == region].sum(1, dtype="f8"))
        np.testing.assert_array_equal(
            medians["percentiles"][0, region], np.median(values[:, regions == region], 1)
        )
    assert "dropped 3 rows" in rw.once("group", *words, ranks=3).stderr


@pytest.mark.heavy
@pytest.mark.parametrize("form", ["header", "no header", "parts", "quoted lines"])
def test_ranks_keep_their_own_rows_of_text(rw, rng, form):
    rows = 90_000
    keys = rng.choice(["Alder", "Birch", "TRUE", "true", "Cedar"], rows)
    small, large = rng.integers(0, 9999, rows), rng.integers(0, 10**9, rows) / 8
    notes = ['"a\n1,2,3,4\n5,6,7,8\nb"' if form == "quoted lines" else "note"] * rows
    header = "" if form == "no header" else "k,a,b,note\n"
    if form == "parts":
        for part, some in enumerate(np.array_split(np.arange(rows), 7)):
            text = csv(header, keys[some], small[some], large[some], notes)
            (rw.folder / f"part{part}.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    path = "part*.csv.gz" if form == "parts" else rw.text(csv(header, keys, small, large, notes), ".csv")
    table, tight = np.column_stack([small, large]), ("--memory", "1M", "--threads", 2)

    def agrees(job, *words, dataset, expected):
        found = rw.everywhere(job, f"{path}:1,2", *words, also=tight)
        np.testing.assert_array_equal(found[dataset], expected)

    agrees(
        "percentile",
        "-p",
        50,
        "--rows",
        "5:60000",
        dataset="percentiles",
        expected=[np.median(table[5:60000], 0)],
    )
    agrees("percentile", "-p", 50, "--axis", "all", dataset="percentiles", expected=[np.median(table)])
    groups = [table[np.char.lower(keys) == key] for key in ("alder", "birch", "cedar", "true")]
    agrees("group", "--by", 0, "--stats", "sum", dataset="sum", expected=[rows.sum(0) for rows in groups])
    agrees(
        "percentile",
        "--by",
        0,
        "-p",
        50,
        dataset="percentiles",
        expected=[[np.median(rows, 0) for rows in groups]],
    )
    np.testing.assert_array_equal(rw.once("sort", f"{path}:1,2", ranks=5)["sorted"], np.sort(table, 0))
    model = rw.everywhere("tree", "train", f"{path}:1,2", "--label", 0, "--max-depth", 3)
    rw.everywhere("tree", "predict", model.path, f"{path}:1,2", also=tight)
    near = rw.everywhere("knn", f"{path}:1,2", "-k", 2, "--label", 0, "--metric", "chebyshev")
    np.testing.assert_array_equal(near["distances"], KDTree(table).query(table, 3, p=np.inf)[0][:, 1:])


@pytest.mark.heavy
def test_a_rank_parses_the_rows_of_others_if_it_must(rw, rng):
    """Long keys in the first rows put the ranks' borders far from equal shares of the rows."""
    rows = 120_000
    keys = np.where(np.arange(rows) < 20_000, "k" * 90, rng.choice(["False", "FALSE", "x"], rows))
    values = rng.integers(0, 99, rows)
    path = rw.text(csv("k,v\n", keys, values), ".csv")
    found = rw.everywhere("group", rw.array(values), "--by", f"{path}:k", "--stats", "sum")
    in_order = [np.char.lower(keys) == key for key in ("false", "k" * 90, "x")]
    np.testing.assert_array_equal(found["sum"], [values[rows].sum() for rows in in_order])

    gappy = rw.text(csv("k,v\n", keys, np.where(np.arange(rows) == rows - 9, "", values.astype(str))), ".csv")
    rw.refuses(
        3, "percentile", f"{gappy}:v", "-p", 50, "--nan", "error", naming=[f"row {rows - 9}"], ranks=(1, 3)
    )


@pytest.mark.parametrize("flaw", ["7,seven", "7,8,9", '7,"8"x'])
def test_lines_are_counted_across_stretches(rw, flaw):
    lines = ["a,b", *(f"{row},{row}.5" for row in range(150_000))]
    lines[1000:1000] = ["", "# a remark"]
    lines[140_000] = flaw
    path = rw.text("\r\n".join(lines), ".csv")
    rw.refuses(3, "percentile", path, "-p", 50, "--threads", 2, naming=["line 140001"], ranks=(1, 3))


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["integers", "scattered", "names", "two keys", "wide sums"])
def test_groups_past_the_memory(rw, rng, kind):
    rows = 40_000
    codes = rng.integers(0, 12_000, rows)
    values = rng.integers(-99, 99, (rows, 2)) * (
        2.0 ** rng.integers(-900, 900, (rows, 2)) if kind == "wide sums" else 1
    )
    keys = {
        "scattered": lambda: rw.array(codes << 30),
        "names": lambda: rw.text(csv("name\n", (f"n{code:05}" for code in codes))),
        "two keys": lambda: rw.text(csv("a,b\n", codes // 100, codes % 100)),
    }.get(kind, lambda: rw.array(codes.astype("i4")))()
    words = ("group", rw.array(values), "--by", keys, *ALL_STATS)
    ample = rw.everywhere(*words, also=("--memory", "900K"))
    np.testing.assert_array_equal(ample["count"][:, 0], np.unique(codes, return_counts=True)[1])
    tight = rw.once(*words, "--memory", "300K")
    assert "found in parts" in tight.stderr and "in parts" not in ample.stderr
    assert tight.bits() == ample.bits() and tight.report["peak_bytes"] <= 300 << 10
    assert rw.lines(*words, "--memory", "900K", ranks=2) == rw.lines(*words)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    "layout", [{}, {"chunks": (1, 600), "compression": "gzip"}], ids=["plain", "chunked"]
)
@pytest.mark.heavy
def test_groups_of_many_columns_go_in_slabs(rw, rng, axis, layout):
    values = rng.integers(0, 999, (500, 600)).astype("f4")
    keys = np.arange(values.shape[axis]) % 40
    words = ("group", rw.array(values, **layout), "--by", rw.array(keys), "--axis", axis, *ALL_STATS)
    ample = rw.everywhere(*words, also=("--memory", "300K"))
    np.testing.assert_array_equal(
        ample["sum"], [values.compress(keys == key, axis).sum(axis) for key in range(40)]
    )
    if not layout:  # Such tables need no scratch file.
        assert rw.lines(*words, "--memory", "200K", environment={"TMPDIR": "/absent"}) == rw.lines(*words)


@pytest.mark.heavy
def test_one_row_among_stretches_of_comments(rw):
    path = rw.text("p,c\n" + "# a remark\n" * 60_000 + "0.1,a\n" + "# a remark\n" * 60_000, ".csv")
    assert rw.everywhere("tree", "train", path, "--label", "c", "--comments", "yes").result["nodes"] == 1


@pytest.mark.heavy
@pytest.mark.parametrize(
    "job",
    ["percentile", "by group", "sort", "group", "knn", "wide knn", "tree", "deep tree", "dense", "sparse"],
)
def test_more_memory_or_ranks_never_hurt(rw, rng, job):
    table = rw.array(rng.normal(size=(12_000, 5)).astype("f4"))
    keys = rw.array(rng.integers(0, 5000 if job == "group" else 3, 12_000))
    arcs = [(u, v, 1 + (u + v) % 9) for u, v in rng.integers(0, 300, (900, 2))]
    words = {
        "percentile": ("percentile", table, "-p", 50),
        "by group": ("percentile", table, "-p", 50, "--by", keys),
        "sort": ("sort", table, "--indices"),
        "group": ("group", table, "--by", keys, "--stats", "mean"),
        "knn": ("knn", table, "-k", 20, "--rows", "0:900"),
        "wide knn": ("knn", table, "-k", 5, "--rows", "0:900", "--metric", "cosine"),
        "deep tree": ("tree", "train", table, "--label", keys, "--rows", "0:3000"),
        "tree": ("tree", "train", table, "--label", keys, "--max-depth", 6),
    }.get(job) or ("apsp", rw.dimacs(300, arcs), "--method", job)
    sizes = np.sort(np.geomspace(2**13, 2**23, 6) * rng.uniform(0.7, 1.4, 6)).astype(int)

    def status(size, ranks):
        return rw.raw(
            *words, "--memory", size, "--device", "cpu", "-o", "o.h5", "--force", ranks=ranks
        ).returncode

    statuses = np.array([[status(size, ranks) for size in sizes] for ranks in (1, 2, 3)])
    assert set(statuses.flat) <= {0, 4} and statuses[0, -1] == 0, statuses
    assert (np.diff(statuses, axis=0) <= 0).all() and (np.diff(statuses, axis=1) <= 0).all(), (
        sizes,
        statuses,
    )


def test_a_wide_tree_needs_no_more_memory_on_more_ranks(rw, rng):
    cells, labels = rw.array(rng.integers(0, 60, (5000, 2))), rw.array(rng.integers(0, 100, 5000))
    words = ("tree", "train", cells, "--label", labels, "--algorithm", "id3", "--device", "cpu")
    alone = rw.once(*words)
    for ranks in (2, 3):
        assert (
            rw.once(*words, "--memory", alone.report["peak_bytes"] * 11 // 10, ranks=ranks).bits()
            == alone.bits()
        )


def test_elimination_goes_in_parts_within_little_memory(rw, rng):
    side = 70
    pairs = [(v, v + step) for v in range(side * side - side) for step in (1, side)]
    arcs = [(u, v, int(w)) for (u, v), w in zip(pairs, rng.integers(1, 99, len(pairs)))]
    words = (
        "apsp",
        rw.dimacs(side * side, arcs),
        "--undirected",
        "--summary",
        "--sources",
        "1-400",
        "--method",
        "sparse",
    )
    ample = rw.once(*words, "--device", "cpu", "--threads", 1)
    for ranks in (1, 3):
        tight = rw.once(*words, "--device", "cpu", "--threads", 1, "--memory", "2400K", ranks=ranks)
        assert tight.bits() == ample.bits() and "slow" not in tight.stderr
    assert "lack of memory" in rw.once(*words, "--device", "cpu", "--threads", 1, "--memory", "1950K").stderr


def test_missing_points_are_named_though_they_would_crowd_a_region(rw, rng):
    points = np.where(np.arange(40_000)[:, None] % 10 == 0, rng.normal(size=(40_000, 2)), np.nan)
    rw.refuses(
        3, "knn", rw.array(points), "-k", 2, "--memory", "2600K", naming=["row 1:", "missing"], ranks=(3,)
    )


def spilling_job(rw):
    chunked = rw.array(np.zeros((300, 2000), "f4"), chunks=(1, 2000), compression="gzip")
    return ("percentile", chunked, "-p", 50, "--memory", "500K", "--device", "cpu", "-o", "out.h5")


def test_scratch_files_go_where_they_are_told_and_leave_nothing(rw):
    job = spilling_job(rw)
    done = rw.raw(*job, environment={"TMPDIR": "/absent"})
    assert done.returncode == 4 and "the temporary folder" in done.stderr and "--scratch" in done.stderr
    rw.refuses(2, *job, "--scratch", "absent", naming=["--scratch", "absent"])
    (rw.folder / "scratch").mkdir()
    rw.lines(*job, "--scratch", "scratch", environment={"TMPDIR": "/absent"})
    assert not list((rw.folder / "scratch").iterdir())


@pytest.mark.usefixtures("own_mounts")
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_full_scratch_disk(rw, ranks):
    done = run_on_disk(rw, "size=1m", (*spilling_job(rw), "--scratch", "disk"), ranks)
    assert done.returncode == 4 and done.stderr.count("rankwise: error:") == 1, done.stderr
    assert "No space left" in done.stderr and not done.stdout and not (rw.folder / "out.h5").exists()
