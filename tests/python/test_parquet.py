"""The command on Parquet and Arrow files, against pandas and against the same table as CSV."""

import datetime
import io
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from conftest import ROOT, lines, refusal, run


def saved(columns, path="in.parquet", **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


@pytest.fixture(autouse=True)
def with_arrow(in_own_folder):
    if "without Arrow" in run("inspect", saved({"a": [1]}, "probe.parquet")).stderr:
        pytest.skip("the command was built without Arrow")


@pytest.fixture
def rides(rng):
    count = 4000
    frame = pd.DataFrame(
        {
            "pickup": np.datetime64("2019-12-20", "s") + np.sort(rng.integers(0, 90 * 86400, count)),
            "zone": rng.choice(["Bronx", "New York", "Zoë", "a/b"], count),
            "seats": pd.array(rng.integers(1, 5, count), "Int64"),
            "paid": rng.random(count) < 0.5,
            "fare": rng.normal(12, 9, count).round(2),
        }
    )
    for name in "zone", "seats", "fare":
        frame[name] = frame[name].mask(rng.random(count) < 0.03)
    frame.to_csv("rides.csv", index=False)
    return frame


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write_table(table, max_chunksize=300)


WRITERS = {
    "a.parquet": lambda table, path: pq.write_table(table, path, row_group_size=300),
    "plain": lambda table, path: pq.write_table(table, path, use_dictionary=False, compression="zstd"),
    "a.feather": lambda table, path: pyarrow.feather.write_feather(table, path, chunksize=300),
    "a.arrows": write_stream,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_command_gives_what_it_does_for_csv(rides, name):
    WRITERS[name](pa.table(rides), name)
    for command, selection, *words in [
        (
            "group",
            ":fare",
            "--by",
            "pickup.month,zone,paid",
            "--where",
            "seats>1",
            "--stats",
            "argmax,std,p90,distinct",
        ),
        (
            "percentile",
            ":seats,fare",
            "-p",
            50,
            "--where",
            "pickup>=2020-02",
            "--where",
            "zone!=Bronx",
            "--rows",
            "7:3900",
        ),
        ("sort", ":seats", "--indices"),
        ("group", ":zone", "--by", "pickup.date", "--stats", "distinct"),
    ]:
        assert lines(command, name + selection, *words, ranks=3) == lines(
            command, "rides.csv" + selection, *words
        )


def test_trees_neighbours_graphs_and_convert(rides):
    whole = rides.dropna().drop(columns="pickup").set_axis(rides.dropna().index[::-1])
    whole.to_csv("whole.csv", index=False)
    whole.to_parquet("whole.parquet", row_group_size=500)
    edges = pd.read_csv(ROOT / "input/ferries.csv", comment="#")
    edges.to_parquet("edges.parquet", row_group_size=4)
    lines("convert", "whole.parquet", "-o", "whole.h5")
    answers = []
    for source in "whole.csv", "whole.parquet", "whole.h5":
        lines("tree", "train", source, "--label", "zone", "--max-depth", 3, "-o", "model.h5", "--force")
        answers.append(
            [
                lines("tree", "show", "model.h5"),
                lines("tree", "predict", "model.h5", source),
                lines("knn", source, "-k", 2, "--label", "zone", ranks=2),
            ]
        )
    assert answers[0] == answers[1] == answers[2]
    assert lines("apsp", "edges.parquet", ranks=2) == lines("apsp", ROOT / "input/ferries.csv")


def test_a_folder_of_parts_and_its_keys(rides):
    pq.write_to_dataset(pa.table(rides), "rides", partition_cols=["zone", "seats"])
    Path("rides/_SUCCESS").touch()
    Path("rides/.part.crc").write_text("x")
    words = "--by", "zone,seats", "--stats", "count,sum", "--where", "seats>=3", "--where", "zone!=Zoë"
    expected = lines("group", "rides.csv:fare", *words)
    assert (
        lines("group", "rides:fare", *words, ranks=3)
        == lines("group", "rides/*/*/*.parquet:fare", *words)
        == expected
    )
    assert "rules out 19 of its 25 row groups" in run("group", "rides:fare", *words).stderr
    saved({"v": [4]}, "one/month=01/part.parquet")
    assert lines("group", "one:v", "--by", "month", "--where", "month==1")[1:] == ["01,v,1,4,4"]
    Path("rides/notes.txt").write_text("x")
    assert "notes.txt" in refusal("inspect", "rides")
    Path("one/_delta_log").mkdir()
    assert "Delta Lake" in refusal("inspect", "one")


@pytest.mark.parametrize("sign", ["<", "<=", ">", ">=", "==", "!="])
def test_row_groups_that_are_skipped_change_no_answer(sign):
    steps = np.repeat(np.arange(8), 3)
    columns = {
        "integer": (pa.array(steps, pa.int8()), 3),
        "large": (pa.array(steps.astype("u8") + 2**63), 2**63 + 3),
        "single": (pa.array(steps / 10, pa.float32()), 0.3),
        "decimal": (pa.array([Decimal(int(step)) / 10 for step in steps]), 0.3),
        "text": (pa.array([f"é{step}" for step in steps]), "é3"),
        "day": (pa.array((18262 + steps).astype("i4"), pa.date32()), "2020-01-04"),
        "zoned": (pa.array((18262 + steps) * 86400 - 7200, pa.timestamp("s", "+05:00")), "2020-01-04"),
    }
    saved({"v": steps, **{name: column for name, (column, _) in columns.items()}}, row_group_size=3)
    passing = pd.eval(f"steps {sign} 3")
    for name, (_, value) in columns.items():
        done = run("group", "in.parquet:v", "--stats", "count,sum", "--where", f"{name}{sign}{value}")
        assert done.stdout.splitlines()[1] == f"v,{passing.sum()},{steps[passing].sum()}", name
        assert ("rules out" in done.stderr) == (
            name != "large" and (name, sign) != ("zoned", "!=")
        ) or name == "single"


def test_declared_types_hold():
    saved(
        {
            "key": ["", "?", "NA", None, "1.10", "1.1"],
            "single": pa.array([0.1, None, 1e20, 1, 2, 3], pa.float32()),
            "large": pa.array([2**64 - 2, 0, None, 1, 2, 3], pa.uint64()),
            "price": pa.array(
                [Decimal("0.1"), Decimal("12345678901234567890.12"), None, 1, 2, 3], pa.decimal128(30, 2)
            ),
            "wait": pa.array([5000] * 6, pa.duration("ms")),
            "at": pa.array(
                [datetime.datetime(1969, 12, 31, 23, 59, 59, 500_000)] * 6, pa.timestamp("ms", "+01:00")
            ),
            "nested": [[1]] * 6,
        },
        row_group_size=2,
    )

    def highest(name, *words):
        return [
            line.split(",")[::2]
            for line in lines(
                "group", f"in.parquet:{name}", "--by", "key", "--stats", "max", *words, ranks=2
            )[1:]
        ]

    assert highest("single") == [["", "0.1"], ["1.1", "3"], ["1.10", "2"], ["?", ""], ["NA", "1e+20"]]
    assert highest("single", "--missing", "1e20,?")[3:] == [["NA", ""]]
    assert highest("large")[0] == ["", str(2**64 - 2)]
    assert float(highest("price")[3][1]) == 12345678901234567890.12
    assert (
        lines("group", "in.parquet:wait", "--by", "at", "--stats", "sum")[1]
        == "1970-01-01 00:59:59.500+01:00,wait,30"
    )
    assert "nested" in lines("inspect", "in.parquet")[-1]
    assert "list<" in refusal("sort", "in.parquet:nested") and "list<" in refusal(
        "group", "in.parquet:wait", "--by", "nested"
    )
    assert "holds text" in refusal("sort", "in.parquet:key")
    assert "--numbers large" in refusal("sort", "in.parquet:large,single")


def test_ranks_read_rows_that_others_have_decoded():
    """Keys of one file go with values of another, which has other row groups."""
    saved({"v": pa.array(np.arange(900) / 10, pa.float32())}, row_group_size=100)
    saved({"k": np.arange(900) % 2}, "keys.parquet", row_group_size=450)
    words = "group", "in.parquet", "--by", "keys.parquet", "--stats", "max,median"
    assert lines(*words, ranks=3) == lines(*words)


def test_parts_whose_columns_differ():
    saved({"a": [1], "b": pa.nulls(1)}, "good/1.parquet")
    saved({"b": [2.5], "a": [0.5]}, "good/2.parquet")
    assert lines("group", "good", "--stats", "sum")[1:] == ["a,1.5", "b,2.5"]
    for other, word in (
        ({"a": [1]}, "'b'"),
        ({"a": [1], "b": [1], "c": [1]}, "'c'"),
        ({"a": ["x"], "b": [1]}, "string"),
    ):
        saved(other, "good/3.parquet")
        assert word in refusal("group", "good", ranks=2)


def test_damage_and_unknown_zones(rng):
    whole = Path(
        saved({"v": rng.integers(0, 9, 3000)}, row_group_size=1000, write_page_checksum=True)
    ).read_bytes()
    middle = pq.read_metadata("in.parquet").row_group(2).column(0).data_page_offset + 200
    for damaged in b"", whole[:-9], whole[:middle] + b"abcdef" + whole[middle + 6 :]:
        Path("bad.parquet").write_bytes(damaged)
        assert "bad.parquet is damaged" in refusal("sort", "bad.parquet", ranks=3)
    saved({"t": pa.array([0], pa.timestamp("s", "Mars/Olympus")), "v": [1]})
    assert "Mars/Olympus" in refusal("group", "in.parquet", "--by", "t.hour")
    saved({"t": [b"\xff"], "v": [1]})
    assert "UTF-8" in refusal("group", "in.parquet", "--by", "t")


def test_times_are_those_of_their_zone(rng):
    times = pd.Series(
        pd.to_datetime(rng.integers(-(10**9), 3 * 10**9, 2000), unit="s", utc=True)
    ).dt.tz_convert("Australia/Lord_Howe")
    saved({"t": times, "v": np.ones(2000)})
    expected = sorted({(time.strftime("%Y-%m-%d"), time.hour) for time in times})
    assert [
        line.rsplit(",", 2)[0]
        for line in lines("group", "in.parquet", "--by", "t.date,t.hour", "--stats", "count")[1:]
    ] == [f"{day},{hour}" for day, hour in expected]


@pytest.mark.parametrize(
    "words",
    [
        ("group", "rides.csv:fare,seats", "--by", "zone,pickup.date", "--stats", "count,min,var"),
        ("group", "rides.csv:seats", "--by", "zone", "--where", "fare>999"),
        ("percentile", "rides.csv:fare", "-p", "2.5,50"),
        ("sort", "rides.csv:seats,fare", "--indices"),
        ("knn", ROOT / "input/ferry_trips.csv", "-k", 3),
        ("knn", ROOT / "input/ferry_trips.csv", "-k", 3, "--label", "weather"),
        ("apsp", ROOT / "input/ferries.csv", "--predecessors"),
        ("apsp", ROOT / "input/ferries.csv", "--summary"),
    ],
)
def test_a_result_has_the_columns_of_its_csv(rides, words):
    lines(*words, "-o", "out.parquet", ranks=3)
    expected = pd.read_csv(io.StringIO("\n".join(lines(*words))))
    pd.testing.assert_frame_equal(
        pd.read_parquet("out.parquet"), expected, check_dtype=False, check_exact=True
    )


def test_a_long_result_from_all_ranks_keeps_its_text_and_gaps():
    keys = [f"={each:06}" for each in range(50_000)]
    saved({"k": keys, "n": pa.array([None, 2**60 + 1] * 25_000)}, row_group_size=9000)
    lines("group", "in.parquet", "--by", "k", "--stats", "max", "-o", "out.parquet", ranks=3)
    assert pq.read_table("out.parquet").select(["k", "max"]).to_pydict() == {
        "k": keys,
        "max": [None, 2**60 + 1] * 25_000,
    }


def test_durations_are_seconds_and_bytes_are_listed():
    pq.write_table(
        pa.table({"wait": pa.array([1500, 90_000], pa.duration("ms")), "id": [b"\xff", b"a"]}), "t.parquet"
    )
    assert lines("group", "t.parquet:wait", "--where", "wait<60", "--stats", "sum")[1:] == ["wait,1.5"]
    assert lines("inspect", "t.parquet")[1:] == ["wait,float64,2,0,", "id,bytes,2,,"]


def test_row_groups_that_threads_encode_make_one_file(rng):
    rows = 250_000
    names = np.char.add("n", rng.integers(0, 900, rows).astype(str))
    saved({"id": np.arange(rows), "name": names, "v": np.where(rng.random(rows) < 0.1, np.nan, 2.5)})
    words = ["group", "in.parquet:v", "--by", "id,name", "--stats", "max"]
    lines(*words, "--threads", 3, "-o", "one.parquet")
    lines(*words, "--threads", 1, "-o", "two.parquet", ranks=2)
    assert Path("one.parquet").read_bytes() == Path("two.parquet").read_bytes()
    assert pq.read_metadata("one.parquet").num_row_groups == 3
    found = pd.read_parquet("one.parquet").drop(columns="column")
    pd.testing.assert_frame_equal(found, pd.read_parquet("in.parquet").rename(columns={"v": "max"}))
    assert pd.read_parquet("one.parquet", filters=[("id", "==", 240_001)]).name.item() == names[240_001]
