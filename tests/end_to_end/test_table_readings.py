"""A table's evident reading is taken, and a doubtful one is refused with the option that settles it."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

TOTALS = ("--stats", "sum")
FRAME = pd.DataFrame({"depth": [4.5, -2.0, 9.25, 7.0], "fish": [12, 3, 40, 8]})
EXTREMES = {"depth": [-2, 9.25], "fish": [3, 40]}


def extremes(rw, source, *more):
    out = rw.once("percentile", source, "-p", "0,100", *more)
    return dict(zip(out["column"].tolist(), out["percentiles"].reshape(2, -1).T.tolist()))


def totals(out):
    return dict(zip(out["key_port"].tolist(), out["sum"].ravel().tolist()))


def by_port(rw, rows):
    return ("group", rw.text(f"port,tons\n{rows}"), "--by", "port", *TOTALS)


def nearest(out):
    return out["neighbors"][:, 0].tolist()


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_marks_of_other_delimiters_in_cells(rw, delimiter):
    for note in ["cod;ling", "cod|ling|eel", "cod, ling", "one two three"]:
        frame = FRAME.assign(note=note)[["depth", "note", "fish"]]
        assert extremes(rw, rw.text(frame.to_csv(sep=delimiter, index=False))) == EXTREMES


def saved_by_numpy(**how):
    text = io.StringIO()
    np.savetxt(text, FRAME, **how)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(index=False, lineterminator=",\n"),
        FRAME.to_csv(index=False, lineterminator=",\n").replace(",\n", "\n", 1),
        FRAME.rename(index=str).to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
        FRAME.to_csv(index=False).replace("\n", "\n[m],count\n", 1),
        "Catch of the spring,\n" + FRAME.to_csv(index=False),
        "sep=;\n" + FRAME.to_csv(index=False, sep=";", decimal=","),
        saved_by_numpy(header="Taken at noon\ndepth fish"),
        saved_by_numpy(header="depth,fish", delimiter=","),
        FRAME.to_csv(index=False) + "null,NONE\n#n/a,\\N\nN/A,NaT\n",
    ],
    ids=["ends", "ends-of-rows", "R", "units", "title", "sep", "savetxt", "savetxt-commas", "null-words"],
)
def test_layouts(rw, text):
    assert extremes(rw, rw.text(text)).items() >= EXTREMES.items()


@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_data_frames_in_hdf5(rw, layout):
    pytest.importorskip("tables")
    frame = FRAME.assign(
        port=["Åsa", "Bo", "Åsa", None],
        wet=[True, False, True, True],
        day=pd.to_datetime(["2020-02-29", "2020-03-01", "2020-02-29", None]),
    )
    frame.to_hdf(rw.folder / "frame.h5", key="trips/catch", format=layout)
    assert extremes(rw, "frame.h5") == EXTREMES | {"wet": [0, 1]}
    assert totals(rw.everywhere("group", "frame.h5:fish", "--by", "port", *TOTALS)) == {"Åsa": 52, "Bo": 3}
    by_day = rw.once("group", "frame.h5:fish", "--by", "day", *TOTALS)
    assert by_day["key_day"].tolist() == ["2020-02-29", "2020-03-01"]


def test_categories_of_a_data_frame(rw):
    pytest.importorskip("tables")
    FRAME.assign(port=pd.Categorical(list("baab"))).to_hdf(rw.folder / "frame.h5", key="f", format="table")
    assert totals(rw.once("group", "frame.h5:fish", "--by", "port", *TOTALS)) == {"a": 43, "b": 20}


@pytest.mark.parametrize("kind", ["<U4", ">U9", "S6"])
def test_text_in_npy(rw, kind):
    np.save(rw.folder / "port.npy", np.array(["oslo", "bo", "oslo"], kind))
    out = rw.once("group", rw.array([1, 2, 4]), "--by", "port.npy", *TOTALS)
    assert out["sum"].tolist() == [2, 5]


def test_words_among_numbers(rw):
    source = rw.text("depth,fish\n1,5\n2,few\n3,7\n4,9\n")
    for job in [("percentile", source, "-p", 50), ("sort", source), ("knn", source, "-k", 1)]:
        rw.refuses(3, *job, naming=["'few'", "fish", "--missing", "--text", "--ignore"])
    assert extremes(rw, source, "--missing", "few") == {"depth": [1, 4], "fish": [5, 9]}
    for option in ["--text", "--ignore"]:
        assert extremes(rw, source, option, "fish") == {"depth": [1, 4]}
    assert len(rw.once("group", f"{source}:depth", "--by", "fish")["key_fish"]) == 4


def test_booleans(rw):
    source = rw.text("port,wet\ntrue,TRUE\nFalse,false\nTRUE,True\nfalse,true\n")
    found = totals(rw.everywhere("group", source, "--by", "port", *TOTALS))
    assert {key.lower(): total for key, total in found.items()} == {"true": 2, "false": 1}
    model = rw.once("tree", "train", rw.text("wet,kind\nTrue,eel\nFalse,ant\n"), "--label", "kind")
    asked = rw.once("tree", "predict", model.path, rw.text("wet\nFALSE\ntrue\n"))
    assert asked["prediction"].tolist() == ["ant", "eel"]


@pytest.mark.parametrize(
    ("rows", "total"), [('a,"3,000.25"\na,"1,000"\n', 4000.25), ('a,"3.000,25"\na,"1.000.000"\n', 1003000.25)]
)
def test_evident_thousands(rw, rows, total):
    assert totals(rw.everywhere(*by_port(rw, rows))) == {"a": total}


@pytest.mark.parametrize(("cell", "point", "comma"), [("2,500", 2507, 9.5), ("2.500", 9.5, 2507)])
def test_doubtful_thousands(rw, cell, point, comma):
    job = ("group", rw.text(f"port;tons\na;{cell}\na;7\n"), "--by", "port", *TOTALS)
    assert totals(rw.asks(job, "--decimal", ".")) == {"a": point}
    assert totals(rw.once(*job, "--decimal", ",")) == {"a": comma}


@pytest.mark.parametrize(
    "names", ["0,1,2,3", "1990,1995,2000,2005", "2023,2022,2021,2020", "2001.0,2002.0,2003.0,2004.0"]
)
def test_numbers_that_could_be_names(rw, names):
    job = ("percentile", rw.text(f"{names}\n7,5,9,4\n8,6,3,2\n"), "-p", 50)
    assert rw.asks(job, "--header", "yes")["column"].tolist() == names.split(",")
    assert rw.once(*job, "--header", "no")["count"].tolist() == [3] * 4


def test_names_of_pandas_above_queries(rw):
    data, frame = rw.array([[0, 0, 0], [9, 9, 9]]), pd.DataFrame([[8.5, 8.5, 8.5], [0.5, 0.5, 0.5]])
    job = ("knn", data, rw.text(frame.to_csv(index=False)), "-k", 1)
    assert nearest(rw.asks(job, "--header", "yes")) == [1, 0]
    assert nearest(rw.once("knn", data, rw.text(frame.to_csv()), "-k", 1)) == [1, 0]
    series = ("percentile", rw.text(frame[0].to_csv(index=False)), "-p", 0)
    assert rw.asks(series, "--header", "yes")["percentiles"].tolist() == [0.5]


def test_first_rows_are_not_lost(rw):
    assert extremes(rw, rw.text("5.5,1,gi|12\n6.5,2,gi|45\n")) == {"0": [5.5, 6.5], "1": [1, 2]}
    assert totals(rw.once(*by_port(rw, "L,NA\n38,1\n40,2\n38,2\n"))) == {"38": 3, "40": 2, "L": 0}
    assert rw.once("apsp", rw.text("from,to\nA,V\n1,2\n2,3\n")).result["vertices"] == 5
    rw.refuses(3, "sort", rw.text("New York 8 783\nBoston 1 232\nSalem 0 47\nLynn 0 35\n"), naming=["line 1"])


def test_a_table_without_any_number(rw):
    rw.refuses(3, "percentile", rw.text("| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n"), "-p", 50)


def test_empty_rows_keep_their_numbers(rw):
    source = rw.text("x,y\n0,0\n,\n5,0\n6,0\n,\n")
    assert rw.everywhere("sort", source, "--indices")["indices"][:, 0].tolist() == [0, 2, 3, 1]
    out = rw.everywhere("knn", source, "-k", 1)
    assert nearest(out) == [2, -1, 3, 2] and "empty" in out.stderr
    converted = rw.once("convert", source).path
    assert nearest(rw.once("knn", converted, "-k", 1)) == [2, -1, 3, 2]


def test_empty_query_gets_no_prediction(rw):
    data, queries = rw.text("x,y,kind\n0,0,a\n,,\n9,9,b\n"), rw.text("x,y\n8,8\n,\n1,1\n")
    assert rw.once("knn", data, queries, "-k", 1, "--label", "kind")["prediction"].tolist() == ["b", "", "a"]
    model = rw.once("tree", "train", data, "--label", "kind").path
    assert rw.once("tree", "predict", model, queries)["prediction"].tolist() == ["b", "", "a"]


def test_row_of_totals(rw):
    assert totals(rw.asks(by_port(rw, "a,1\nb,2\nTOTAL,3\n"), "--rows", "0:2")) == {"a": 1, "b": 2}


def test_line_that_could_be_a_comment(rw):
    job = by_port(rw, "a,1\n#7,2\na,4\n")
    assert totals(rw.asks(job, "--comments", "no")) == {"#7": 2, "a": 5}
    assert totals(rw.once(*job, "--comments", "yes")) == {"a": 5}


def test_keys_that_would_merge(rw):
    job = by_port(rw, "2.5,1\n2.50,2\n")
    assert totals(rw.asks(job, "--text", "port")) == {"2.5": 1, "2.50": 2}
    assert totals(rw.once(*job, "--numbers", "port")) == {2.5: 3}
    assert totals(rw.once(*by_port(rw, '"2.5",1\n"2.50",2\n'))) == {"2.5": 1, "2.50": 2}
    assert totals(rw.once(*by_port(rw, "2,1\n2.0,2\n"))) == {2: 3}


def test_long_keys_stay_apart(rw):
    out = rw.once(*by_port(rw, "9007199254740993.0,1\n9007199254740992.0,2\n"))
    assert sorted(out["sum"].ravel()) == [1, 2]


def test_long_integers_beside_fractions(rw):
    source = rw.text(f"big,x\n{2**53 + 1},0.5\n3,1.5\n")
    assert rw.asks(("sort", source), "--numbers", "big")["sorted"][1, 0] == 2**53
    assert rw.once("sort", f"{source}:big")["sorted"].ravel().tolist() == [3, 2**53 + 1]


def test_least_integer_is_a_key(rw):
    keys = rw.array(np.int64([-(2**63), 7, 0]), {"_FillValue": np.int64(7)})
    out = rw.once("group", rw.array([1, 2, 4]), "--by", keys, *TOTALS)
    assert (out["key_x"].tolist(), out["sum"].tolist()) == ([-(2**63), 0], [1, 4])


def test_zero_padded_column(rw):
    job = ("knn", rw.text("month,x\n01,0\n12,1\n02,3\n"), "-k", 1)
    assert nearest(rw.asks(job, "--numbers", "month")) == [2, 2, 0]
    assert nearest(rw.once(*job, "--text", "month")) == [1, 0, 1]


def test_identifiers_are_no_coordinates(rw):
    frame = pd.DataFrame({"x": [0, 9, 1, 8]}, index=[100, 200, 500, 600])
    for label in [None, "Unnamed: 0", "Index", "boat_ID"]:
        source = rw.text(frame.to_csv(index_label=label))
        assert nearest(rw.once("knn", source, "-k", 1)) == [2, 3, 0, 1]
    assert nearest(rw.once("knn", f"{source}:boat_ID,x", "-k", 1)) == [1, 0, 3, 2]
    repeated = rw.text("boat_id,x\n100,0\n200,1\n100,5\n200,6\n")
    assert nearest(rw.once("knn", repeated, "-k", 1)) == [2, 3, 0, 1]


@pytest.mark.parametrize(
    ("encoding", "port"), [("latin1", "Tromsø"), ("UTF-16", "Łeba"), ("KOI8-R", "Сочи"), ("GBK", "青岛")]
)
def test_encodings(rw, encoding, port):
    job = ("group", rw.text(f"port,tons\r\n{port},3\r\n".encode(encoding)), "--by", "port", *TOTALS)
    assert totals(rw.asks(job, "--encoding", encoding)) == {port: 3}


def test_unknown_encoding(rw):
    rw.refuses(2, *by_port(rw, "a,1\n"), "--encoding", "runes", naming=["runes"])


def test_fractions_are_no_classes(rw):
    source = rw.text("x,tons\n0,0.5\n1,0.5\n7,2.25\n8,2.25\n")
    rw.refuses(3, "knn", source, "-k", 1, "--label", "tons", naming=["--target", "--text"])
    model = rw.asks(("tree", "train", source, "--label", "tons"), "--text", "tons")
    assert model["classes"].tolist() == ["0.5", "2.25"]


def test_places_need_a_metric(rw):
    job = ("knn", rw.text("LON,lat\n0,70\n3,70\n0,72\n"), "-k", 1)
    assert nearest(rw.asks(job, "--metric", "euclidean")) == [2, 0, 0]
