"""Standard input, and results as .npy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("ranks", [1, 3])
def test_standard_input_is_read_as_a_file_is(rw, samples, ranks):
    trips, words = samples / "ferry_trips.csv", ("--by", "line", "--where", "weather==calm")
    with trips.open() as pipe:
        assert rw.lines("group", "-:delay", *words, stdin=pipe, ranks=ranks) == rw.lines(
            "group", f"{trips}:delay", *words
        )


def test_empty_standard_input(rw):
    rw.refuses(3, "sort", "-", naming=["stdin", "no data"])


@pytest.mark.parametrize(
    ("words", "dataset"),
    [
        (("percentile", "-p", "5,50"), "percentiles"),
        (("sort",), "sorted"),
        (("group", "--stats", "max", "--axis", "all"), "max"),
        (("knn", "-k", 3), "neighbors"),
        (("apsp", "--dtype", "int32"), "distances"),
    ],
)
def test_npy_has_the_main_dataset(rw, rng, words, dataset):
    job = words[0], rw.array(rng.integers(1, 99, (50, 50)).astype("u2")), *words[1:]
    rw.lines(*job, "-o", "out.npy", ranks=3)
    assert_array_equal(np.load(rw.folder / "out.npy"), rw.once(*job)[dataset], strict=True)


def test_npy_cannot_hold_gaps_among_integers_or_a_summary(rw):
    rw.refuses(3, "sort", rw.text("a,b\n1,2\n,3\n"), "-o", "out.npy", naming=["missing integers"])
    rw.refuses(2, "apsp", rw.array(np.ones((4, 4))), "--summary", "-o", "out.npy", naming=[".npy"])
