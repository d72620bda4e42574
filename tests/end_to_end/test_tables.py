"""Tables as people save them, on every command that reads text; large text; and the limits."""

import csv
import gzip
import io
import json
import os
import pty
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

HEADER = ["Ort", "Ziel", "Größe", "Вес"]
ROWS = [
    ["Köln", "東京", "1.5", "60"],
    ["東京", "São Paulo", "1.75", "70.25"],
    ["Köln", "São Paulo", "4", "95"],
    ["São Paulo", "Köln", "0.5", "12.5"],
]


def written(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


CLEAN = written()
SAVED = {
    "Excel": "\ufeff" + written(lineterminator="\r\n"),
    "Excel in German": "sep=;\r\n" + written(delimiter=";", lineterminator="\r\n").replace(".", ","),
    "old Mac": written(lineterminator="\r").rstrip(),
    "doubled returns": written(lineterminator="\r\r\n"),
    "tabs": written(delimiter="\t").replace(".", ","),
    "all quoted": written(quoting=csv.QUOTE_ALL, delimiter=" "),
    "padded": CLEAN.replace(",", " ,  "),
    "title and empty rows": written([["Survey 2024", "", "", ""], [""] * 4, HEADER, *ROWS, [""] * 4]),
    "comments": "# made by hand\n\n" + CLEAN.replace("\n東京", "\n% later\n東京"),
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "capitals": written([[name.upper().replace("SS", "ß") for name in HEADER], *ROWS]),
    "gzip in two members": gzip.compress(CLEAN.encode()[:40]) + gzip.compress(CLEAN.encode()[40:]),
}
JOBS = {
    "percentile": ("percentile", "{}:Größe,Вес", "-p", 30),
    "sort": ("sort", "{}:Вес"),
    "group": ("group", "{}:Größe", "--by", "Ort", "--stats", "sum"),
    "data": ("knn", "{}", "clean.csv", "--label", "Ort", "-k", 2),
    "queries": ("knn", "clean.csv", "{}", "--label", "Ort", "-k", 2),
    "train": ("tree", "train", "{}", "--label", "Ziel"),
    "predict": ("tree", "predict", "model.h5", "{}"),
    "edges": ("apsp", "{}:Ort,Ziel,Größe"),
    "sources": ("apsp", "clean.csv:Ort,Ziel,Größe", "--sources", "{}:Ziel"),
    "convert": ("convert", "{}"),
}


def job_on(rw, job, source):
    (rw.folder / "clean.csv").write_text(CLEAN)
    if job == "predict":
        rw.lines("tree", "train", "clean.csv", "--label", "Ziel", "-o", "model.h5", "--force")
    return [str(word).format(source) for word in JOBS[job]]


@pytest.mark.parametrize("job", JOBS)
def test_tables_as_saved_give_the_clean_result(rw, job):
    def answer(source):
        result, datasets = rw.once(*job_on(rw, job, source)).bits()
        return result, {
            name: bits for name, bits in datasets.items() if not name.endswith(("column", "name", "flags"))
        }

    expected = answer("clean.csv")
    for name, text in SAVED.items():
        found = answer(rw.text(text))
        assert (found[0], list(found[1].values())) == (expected[0], list(expected[1].values())), name


@pytest.mark.parametrize("job", JOBS)
def test_doubtful_tables_are_refused_with_the_cause(rw, job):
    for text, naming in [
        (CLEAN.encode("utf-16"), ["line 1", "UTF-8"]),
        (CLEAN.encode() + "Köln,Köln,1,2\n".encode("cp1252"), ["line 6", "UTF-8"]),
        (CLEAN.replace(",95", ",95,3"), ["line 4", "5 cells"]),
        (CLEAN.replace("\n東京", '\n"東京'), ["line 3", "quote"]),
        (gzip.compress(CLEAN.encode())[:-9], ["cut off"]),
    ]:
        rw.refuses(3, *job_on(rw, job, rw.text(text)), naming=naming)


def test_thousands_or_decimals(rw):
    source = rw.text("a;b\n1,234;5\n2,500;6\n")
    rw.refuses(3, "percentile", source, "-p", 0, naming=["line 2", "--decimal"])
    assert rw.once("sort", f"{source}:a", "--decimal", ",")["sorted"].tolist() == [1.234, 2.5]
    assert rw.once("sort", f"{source}:a", "--decimal", ".")["sorted"].tolist() == [1234, 2500]


@pytest.mark.parametrize(
    ("text", "is_doubtful"),
    [
        ("a;b\n1.234;2\n3.250;4\n900;1\n", True),
        ("a\tb\n1.234\t2,5\n3.250\t4\n900\t1\n", True),
        ("a;b\n1.234;2.5\n3.250;4\n900;1\n", False),
        ("a\tb\n1.234\t2\n3.250\t4\n900\t1\n", False),
    ],
)
def test_points_that_could_separate_thousands(rw, text, is_doubtful):
    source = f"{rw.text(text)}:a"
    out = rw.asks(("sort", source), "--decimal", ".") if is_doubtful else rw.once("sort", source)
    assert out["sorted"].tolist() == [1.234, 3.25, 900]
    assert rw.once("sort", source, "--decimal", ",")["sorted"].tolist() == [900, 1234, 3250]


@pytest.mark.parametrize("header", ["#id,b", "# id,b"])
def test_a_header_that_is_a_comment(rw, header):
    source = rw.text(f"{header}\n1,2\n3,4\n")
    assert rw.lines("sort", source, "--header", "yes") == ["id,b", "1,2", "3,4"]
    assert rw.once("sort", source, "--header", "no")["sorted"].tolist() == [[1, 2], [3, 4]]
    assert rw.lines("sort", rw.text(f"{header}\nx,y\n3,4\n"), "--header", "yes") == ["x,y", "3,4"]


def test_numbers_are_rounded_as_python_rounds_them(rw, rng):
    digits = ["".join(map(str, rng.integers(0, 10, rng.integers(1, 22)))) for _ in range(20_000)]
    cells = [f"{rng.choice(['', '-'])}{int(text[:3])}.{text[3:]}" for text in digits]
    cells += ["9007199254740993.0", "900719925474099.3", "0.9007199254740993", "1e-320", "+.5"]
    found = rw.once("convert", rw.text("x\n" + "\n".join(cells)), "--numbers", "x")["float64"][:, 0]
    assert found.tobytes() == np.array([float(cell) for cell in cells]).tobytes()


@pytest.mark.parametrize("header", ["a,b\n", ""])
def test_long_integers_stay_exact_on_any_ranks(rw, rng, header):
    """Only the first rank's stretch and the last one's have any."""
    edges = [2**63 - 1, 2**63 - 512, 2**63 - 513, -(2**63) + 1, 2**53 + 1, -(2**53) - 1, 10**18, 10**18 - 1]
    long = rng.integers(-(2**63), 2**63, 20_000) >> rng.integers(0, 12, 20_000)
    column = np.concatenate([edges, rng.integers(0, 10**8, 300_000), long])
    source = rw.text(header + "".join(f"{row},{value}\n" for row, value in enumerate(column.tolist())))
    assert np.array_equal(rw.everywhere("sort", f"{source}:1")["sorted"], np.sort(column))


def test_long_cells_that_are_no_plain_integers(rw):
    grouped = rw.text("a;b\n1;9.007.199.254.740.993\n2;5\n")
    assert rw.once("sort", f"{grouped}:b", "--decimal", ",")["sorted"].tolist() == [5, 2**53 + 1]
    cells = ["9223372036854775808", "9999999999999999999", "12345678901234567.5", "1e00000000000000002"]
    rounded = rw.asks(("sort", rw.text("\n".join(cells))), "--numbers", 0)
    assert rounded["sorted"].tolist() == sorted(map(float, cells))
    for place in (1, 2, 3, 10, 11, 18):
        word = "1" * place + ":" + "1" * (18 - place)
        rw.refuses(3, "sort", rw.text("1\n" * 20 + word), naming=[word, "line 21"])


@pytest.mark.parametrize("mark", ["", "."])
def test_keys_past_int64_stay_apart(rw, mark):
    keys = [f"{2**63 + step:,}".replace(",", mark) for step in (1, 2)]
    source = rw.text(f"a;b\n1;{keys[0]}\n2;{keys[1]}\n")
    found = rw.lines("group", f"{source}:a", "--by", "b", "--stats", "sum", "--decimal", ",")
    assert found[1:] == [f"{keys[0]},a,1", f"{keys[1]},a,2"]


def test_the_lowest_integer_is_not_taken_for_a_gap(rw):
    lowest = -(2**63)
    source = rw.text(f"a,b\n1,{lowest}\n,5\n")
    assert rw.once("sort", f"{source}:b")["sorted"].tolist() == [lowest, 5]
    assert rw.lines("group", f"{source}:a", "--by", "b", "--stats", "sum")[1:] == [f"{lowest},a,1", "5,a,0"]
    rw.refuses(3, "sort", source, naming=["'b'", f"--missing={lowest}"])
    assert rw.once("percentile", source, "-p", "0", f"--missing={lowest}")["count"].tolist() == [1, 1]


def test_arff_with_a_list_over_lines(rw):
    text = "@relation r\n@attribute a {q,\n  p}\n@attribute b real\n@inputs b\n@data\np,1\nq,2\np,5\n"
    assert rw.lines("group", rw.text(text), "--by", "a", "--stats", "sum")[1:] == ["q,b,2", "p,b,6"]


@pytest.fixture
def large(rng):
    """Rows that are enough for several ranks, most of whose lines lie within quotes."""
    notes = ["plain", "two\n1,2,3\nlines", '"\n"', "x\n" * 9, "é,"]
    return [
        [notes[n], int(i), float(x)]
        for n, i, x in zip(rng.integers(0, 5, 90_000), rng.integers(0, 9, 90_000), rng.normal(size=90_000))
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_ranks_share_large_text(rw, large, line_end):
    source = rw.text(written([["note", "key", "x"], *large]).replace("\n", line_end))
    out = rw.everywhere(
        "group", f"{source}:x", "--by", "note", "--stats", "count,argmax", also=("--threads", 2)
    )
    notes, values = (np.array([row[column] for row in large]) for column in (0, 2))
    assert out["key_note"].tolist() == sorted(set(notes))
    for note, count, place in zip(out["key_note"], out["count"], out["argmax"]):
        assert (count, place) == ((notes == note).sum(), np.where(notes == note, values, -np.inf).argmax())


@pytest.mark.parametrize("fault", [b"a,1,oops\n", b"a,1\n", b"\xe9,1,2\n", b'"a"b,1,2\n'])
def test_earliest_fault_is_named_on_any_ranks(rw, large, fault):
    before, after = written(large[:50_000]).encode(), written(large[50_000:]).encode()
    source = rw.text(b"note,key,x\n" + before + fault + after + fault)
    line = before.count(b"\n") + 2
    rw.refuses(3, "percentile", source, "-p", 50, naming=[f"line {line}:"], ranks=(1, 3))


@pytest.mark.parametrize("form", ["ids", "far ids", "names", "dimacs", "metis", "array"])
def test_ranks_share_large_graphs(rw, rng, form):
    n = 700
    weights = np.tril(rng.integers(1, 10**6, (n, n)), -1)
    weights += weights.T
    arcs = [(u, v, weights[u, v]) for u, v in zip(*np.nonzero(np.triu(weights)))]
    label = {"ids": "{}", "far ids": "1{:03}000000000000", "names": "v{:03}"}.get(form)
    if label:
        source = rw.text("".join(f"{label.format(u)} {label.format(v)} {w}\n" for u, v, w in arcs))
    elif form == "dimacs":
        source = rw.dimacs(n, arcs)
    elif form == "metis":
        lines = (" ".join(f"{v + 1} {w}" for v, w in enumerate(row) if w) for row in weights)
        source = rw.text(f"{n} {len(arcs)} 1\n" + "\n% next\n".join(lines), ".graph")
    else:
        lower = "\n".join(map(str, weights[np.triu_indices(n)]))
        source = rw.text(f"%%MatrixMarket matrix array integer symmetric\n{n} {n}\n{lower}", ".mtx")
    found = rw.once("apsp", source, "--undirected", ranks=3)
    assert np.array_equal(found["distances"], rw.once("apsp", rw.array(weights))["distances"])


@pytest.mark.parametrize("dialect", [{}, {"delimiter": " "}, {"delimiter": "\t", "lineterminator": "\r\n"}])
@pytest.mark.parametrize("odd", ["7", "-3", "+4", "2.5", "123456789", "99999999", "1e3"])
def test_integers_around_another_number(rw, rng, dialect, odd):
    rows = (rng.integers(0, 10**8, (9000, 3)) // 10 ** rng.integers(0, 9, (9000, 3))).astype(str).tolist()
    rows[5000][1] = odd
    source = rw.text(written(rows, **dialect))
    expected = np.array(rows, dtype=float)
    assert np.array_equal(rw.once("sort", source)["sorted"], np.sort(expected, axis=0))
    assert np.array_equal(rw.once("sort", f"{source}:2,1")["sorted"], np.sort(expected[:, [2, 1]], axis=0))


def test_integers_that_are_codes_missing_or_ragged(rw):
    start = "key,x\n" + "7,1\n" * 200
    assert rw.lines("group", rw.text(start + "07,2\n"), "--by", "key", "--stats", "count")[1:] == [
        "07,x,1",
        "7,x,200",
    ]
    assert rw.once("percentile", rw.text(start + "7,9\n"), "-p", 50, "--missing", 9)["count"].tolist() == [
        201,
        200,
    ]
    for line in ("7\n", "7,1,1\n", "7,1x\n"):
        rw.refuses(3, "percentile", rw.text(start + line + "7,1\n"), "-p", 50, naming=["line 202:"])


@pytest.mark.parametrize("kinds", [3, 70_000])
@pytest.mark.parametrize("header", ["yes", "no"])
def test_keys_of_few_and_of_many_kinds(rw, kinds, header):
    keys = [
        "only here",
        *(
            ["", "NA", "?", 'a "b"'][row % 4] if row % 1001 == 0 else f"k {row % kinds}"
            for row in range(150_000)
        ),
    ]
    source = rw.text(written(zip(keys, range(5, 5 + len(keys))), quoting=csv.QUOTE_NONNUMERIC))
    expected = Counter(key for key in keys[header == "yes" :] if key not in ("", "?"))
    for ranks in (1, 3):
        out = rw.once("group", source, "--by", 0, "--header", header, "--threads", 1, ranks=ranks)
        names = out["key_only here" if header == "yes" else "key_0"]
        assert list(zip(names, out["count"].ravel())) == sorted(expected.items())


@pytest.mark.heavy
def test_text_that_is_not_used_is_not_held(rw):
    def peak_kibibytes(note):
        source = rw.text("x,note\n" + "".join(f"{row},{note(row)}{'.' * 4000}\n" for row in range(20_000)))
        command = rw.command("percentile", source, "-p", 50, "--threads", 1)
        measure = (
            "import resource, subprocess, sys; subprocess.check_output(sys.argv[1:]);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        return int(subprocess.check_output([sys.executable, "-S", "-c", measure, *command]))

    assert peak_kibibytes(lambda row: f"n{row}") < peak_kibibytes(lambda row: "same") + 20_000


@pytest.mark.parametrize("vertex", [0, 10])
def test_stray_vertex_among_usual_lines(rw, vertex):
    arcs = "a 1 2 3\n" * 3000
    source = rw.text(f"p sp 9 6001\n{arcs}a 1 {vertex} 3\n{arcs}", ".gr")
    rw.refuses(3, "apsp", source, naming=["line 3002:", f"'{vertex}'", "from 1 to 9"])


@pytest.mark.heavy
def test_limits_of_text(rw):
    rw.refuses(
        3, "inspect", rw.text(gzip.compress(b"1\n" + b"2" * (2**26 + 1), 1)), naming=["line 2", "64.0 MiB"]
    )
    rw.refuses(3, "inspect", rw.text("1," * (2**21 + 1)), naming=["line 1", 2**21])
    rw.refuses(3, "apsp", rw.text(f"p sp 5 {10**15}\na 1 2 3\n"), naming=[10**15, "cut off"])
    rw.refuses(3, "apsp", rw.text(f"{2**31} 0\n", ".graph"), naming=[2**31 - 1])
    assert len(rw.once("percentile", rw.text(("1," * 50_000 + "\n") * 3), "-p", 50)["count"]) == 50_000


HOSTILE = ['=cmd|"a"', "\x1b]0;title\x07", "\x9b2J", "a\u202eb", '\\"<b>&amp;', "@x\ny"]


def test_names_stay_text(rw):
    source = rw.text(written([["\x1b[31m", "+x"], *zip(HOSTILE, range(6))], quoting=csv.QUOTE_NONNUMERIC))
    done = rw.raw("group", source, "--by", 0, "--stats", "max")
    keys = [row[0] for row in csv.reader(io.StringIO(done.stdout, newline=""))][1:]
    assert keys == [f"'{name}" if name[0] in "=@" else name for name in sorted(HOSTILE)]

    trained = rw.raw("tree", "train", source, "--label", 0, "-o", "model.h5")
    shown = {
        form: rw.raw("tree", "show", "model.h5", "--format", form).stdout for form in ("text", "dot", "json")
    }
    assert json.loads(shown["json"])["classes"] == sorted(HOSTILE)

    ours, theirs = pty.openpty()
    assert rw.raw("group", source, "--by", 0, stdout=theirs).returncode == 0
    terminal = os.read(ours, 4096).decode()
    for text in (terminal, shown["text"], shown["dot"], done.stderr, trained.stderr):
        assert not set(text) & set("\x1b\x07\x9b\u202e")
    assert "\\x1b]0;title\\x07" in terminal
