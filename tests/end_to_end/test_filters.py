"""--where, on tables and on arrays."""

import operator

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

SIGNS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
TABLE = """when,zone,zip,paid,seats,fare
2020-02-28 23:59:59,north,00501,True,1,1
2020-02-29,New York,501,false,,2
2020-02-29T23:30:00+05:00,east,10001,TRUE,3,4
2020-03-01,,00501,,4,8
NaT,north,99,False,5,16
"""


@pytest.mark.parametrize(
    ("conditions", "total"),
    [
        (["seats != 3"], 25),
        (["seats>2.5", "fare<=8"], 12),
        (["zone = New York"], 2),
        (["'zone'!='north'"], 6),
        (["zone>f"], 17),
        (["zone==south"], 0),
        (["zip==00501"], 9),
        (["zip<600"], 27),
        (["paid==true"], 5),
        (["when==2020-02-29"], 6),
        (["when!=2020-02-29"], 9),
        (["when>2020-02"], 8),
        (["when<=2020"], 15),
        (["when<2020-02-29T23:30"], 3),
        (["when.hour==23"], 5),
        (["when.season==MAM"], 8),
    ],
)
def test_rows_of_a_table(rw, conditions, total):
    where = [word for each in conditions for word in ("--where", each)]
    assert rw.lines("group", f"{rw.text(TABLE)}:fare", "--stats", "sum", *where)[1] == f"fare,{total}"


def test_rows_that_fail_take_their_groups_with_them(rw):
    source = f"{rw.text(TABLE)}:seats"
    found = rw.everywhere(
        "group", source, "--by", "zone", "--where", "fare>2", "--stats", "argmin,median", "--rows", "1:"
    )
    assert (found["key_zone"].tolist(), found["argmin"].tolist()) == (["east", "north"], [2, 4])
    assert rw.lines("group", source, "--by", "zone", "--where", "fare>99") == ["zone,column,count,min,max"]
    kept = rw.everywhere("percentile", source, "-p", 50, "--where", "fare!=2", "--nan", "error")
    assert (kept["percentiles"], kept.result["missing"]) == (3.5, 0)


@pytest.mark.parametrize(
    ("status", "condition", "word"),
    [
        (2, "fare", "NAME OP VALUE"),
        (2, "fare=>1", "NAME OP VALUE"),
        (2, "fare>1 and seats<3", "repeat"),
        (2, "zone==a or zone==b", "repeat"),
        (3, "tip>0", "tip"),
        (3, "fare>1,5", "one number"),
        (3, "fare>2020-01-01", "one number"),
        (3, "when>1/2/2020", "2020-03-04"),
        (3, "when>2021-02-29", "2020-03-04"),
        (3, "zone>2020-01-01", "--date-format"),
    ],
)
def test_conditions_that_mean_nothing(rw, status, condition, word):
    rw.refuses(status, "group", f"{rw.text(TABLE)}:fare", "--where", condition, naming=[word])


@pytest.mark.parametrize("dtype", ["i1", "u8", "i8", "f2", "f4", "f8"])
def test_every_comparison_at_the_ends_of_a_type(rw, dtype):
    kind = np.dtype(dtype)
    ends = np.iinfo(kind) if kind.kind != "f" else None
    tested = np.array([ends.min, ends.max - 1, ends.max, 1] if ends else [-np.inf, -0.0, 0.1, np.nan], kind)
    wanted = ends.max if ends else 0.1
    source = rw.array(np.ones(4))
    with h5py.File(source, "a") as file:
        file["t"] = tested
    for sign, passes in SIGNS.items():
        expected = passes(tested, kind.type(wanted)) & (tested == tested)
        assert rw.lines("group", f"{source}:x", "--stats", "count", "--where", f"t{sign}{wanted}")[
            1
        ].endswith(f",{expected.sum()}")


def test_values_of_an_array_become_missing(rw, rng):
    stored = rng.integers(-99, 99, (50, 4, 3)).astype("i2")
    values, lat = stored * -0.5 + 1, np.array([-30, 0, 30, 60])
    mask = rng.integers(0, 2, (3, 4))
    source = rw.netcdf(
        "in.nc",
        stored,
        {"scale_factor": -0.5, "add_offset": 1.0},
        {"land": (("lon", "lat"), mask, {})},
        time=np.arange(50),
        lat=lat,
        lon=[1, 2, 3],
    )
    where = "--where", "v>=-7.5", "--where", "lat>-1", "--where", "land==1", "--where", "time<1990-02-10"
    passes = (values >= -7.5) & (lat > -1)[:, None] & (mask.T == 1) & (np.arange(50) < 40)[:, None, None]
    assert_array_equal(rw.everywhere("percentile", source, "-p", 50, *where)["count"], passes.sum(0))
    found = rw.everywhere("group", source, "--axis", "lat,lon", "--rows", "5:", "--stats", "sum", *where)
    assert_allclose(found["sum"], (values * passes).sum((1, 2))[5:])
    assert rw.once("group", source, "--by", "land", *where)["count"].sum(1).tolist() == [0, passes.sum()]


def test_a_value_that_would_pass_for_one_that_is_left_out(rw):
    source = rw.array(np.array([-(2**63), 5]))
    rw.refuses(3, "group", f"{source}:x", "--where", "x<9", naming=["-2^63"])
    assert rw.once("group", f"{source}:x", "--where", "x>0")["min"] == 5


def test_ranks_share_the_rows_of_a_long_table(rw, rng):
    days = np.datetime64("2020-01-01") + rng.integers(0, 90, 60_000)
    names, fares = rng.integers(0, 20_000, 60_000), rng.integers(0, 50, 60_000)
    table = rw.text(
        "day,name,fare\n" + "".join(f"{d} 12:00:00,n{n:05},{f}\n" for d, n, f in zip(days, names, fares))
    )
    found = rw.everywhere(
        "group",
        f"{table}:fare",
        "--by",
        "day.month",
        "--where",
        "name<n10000",
        "--where",
        "day>2020-01-09",
        "--stats",
        "sum,p100",
    )
    kept = (names < 10_000) & (days > np.datetime64("2020-01-09"))
    assert (
        found["sum"].tolist()
        == np.bincount(days[kept].astype("M8[M]").astype(int) % 12, fares[kept]).tolist()
    )


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        (['"1,200",a,"3.5"', '"2,400",a,"1,000.25"'], "3600"),
        (['"1.200",a,"3,5"', '"2.400",a,"1.000,25"'], "3600"),
        (["1.200,a,x", "2.300,a,y"], "3.5"),
    ],
)
def test_columns_that_are_not_used_still_show_the_decimal_mark(rw, rows, total):
    delimiter = ";" if "3,5" in rows[0] else ","
    lines = ["v,k,other", *rows]
    table = rw.text(
        "".join(
            line.replace(",a,", f"{delimiter}a{delimiter}").replace("v,k,", f"v{delimiter}k{delimiter}")
            + "\n"
            for line in lines
        )
    )
    selected = rw.raw("group", f"{table}:v", "--by", "k", "--stats", "sum")
    by_position = rw.raw("group", f"{table}:0", "--by", "k", "--stats", "sum")
    assert (selected.returncode, selected.stdout) == (by_position.returncode, by_position.stdout)
    assert selected.returncode == 3 or selected.stdout.splitlines()[1] == f"a,v,{total}"
