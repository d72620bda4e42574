"""`exceed` and `--window`, against pools that are sorted anew for every day and every pair of years."""

import datetime

import cftime
import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN", "ignore:Mean of empty")


class Days:
    """Every day of some years. One that is not `kept` is left out of the file."""

    def __init__(self, rng, first, last, calendar, cells=3, ties=False):
        self.calendar, self.units = calendar, f"days since {first}-01-01"
        count = int(cftime.date2num(cftime.datetime(last + 1, 1, 1, calendar=calendar), self.units))
        self.dates = cftime.num2date(np.arange(count), self.units, calendar)
        self.year, self.month, self.day, self.of_year = np.array(
            [(d.year, d.month, d.day, d.dayofyr) for d in self.dates]
        ).T
        spells = np.lib.stride_tricks.sliding_window_view(rng.normal(size=(count + 5, cells)), 6, axis=0).sum(
            -1
        )
        self.values = (np.maximum(spells, 0).round() if ties else spells).astype("f4")
        self.values[rng.random(self.values.shape) < np.linspace(0, 0.7, cells)] = np.nan
        self.kept = rng.random(count) > 0.02
        self.kept[[0, -1]] = True
        self.values[~self.kept] = np.nan

    def save(self, rw, step=1):
        time = np.flatnonzero(self.kept)[::step] + 0.5, {"units": self.units, "calendar": self.calendar}
        return rw.netcdf(
            "days.nc", self.values[self.kept][::step], time=time, site=np.arange(self.values.shape[1])
        )

    def pools(self, values, inside, window):
        of_year, values = self.of_year[inside], values[inside].astype(float)
        for day in range(1, self.of_year.max() + 1):
            near = (np.flatnonzero(of_year == day)[:, None] + np.arange(window) - window // 2).ravel()
            yield values[near[(near >= 0) & (near < len(values))]]

    def thresholds(self, values, inside, percent, window, method):
        pools = list(self.pools(values, inside, window))[:365]
        padded = np.full((len(pools), max(map(len, pools)), values.shape[1]), np.nan)
        for own, pool in zip(padded, pools):
            own[: len(pool)] = pool
        padded.sort(axis=1)
        counts = (~np.isnan(padded)).sum(1)
        level = np.full(counts.shape, np.nan)
        for count in np.unique(counts[counts > 0]):
            level[counts == count] = np.percentile(
                padded.transpose(0, 2, 1)[counts == count, :count], percent, 1, method=method
            )
        if self.of_year.max() < 366:
            return level
        return np.array([np.interp(np.arange(366) * 364 / 365, np.arange(365), cell) for cell in level.T]).T

    def replaced(self, year, other):
        rows = {key: row for row, key in enumerate(zip(self.year, self.month, self.day))}
        origins = np.array([rows.get((other if y == year else y, m, d), -1) for y, m, d in rows])
        return np.where(origins[:, None] < 0, np.nan, self.values[origins])

    def exceed(
        self,
        percent,
        base,
        group,
        window=5,
        method="median_unbiased",
        below=False,
        min_run=1,
        bootstrap=False,
    ):
        inside = (self.year >= base[0]) & (self.year <= base[1])

        def passes(values):
            level = self.thresholds(values, inside, percent, window, method)[self.of_year - 1]
            hits = self.values < level if below else self.values > level
            starts = np.vstack(
                [hits[:1] | True, (hits[1:] != hits[:-1]) | (group[1:] != group[:-1])[:, None]]
            )
            return np.array(
                [hit & (np.bincount(run)[run] >= min_run) for hit, run in zip(hits.T, starts.cumsum(0).T)],
                float,
            ).T

        counted, years = passes(self.values), range(base[0], base[1] + 1)
        for year in years if bootstrap else ():
            trials = [passes(self.replaced(year, other)) for other in years if other != year]
            counted[self.year == year] = np.mean(trials, axis=0)[self.year == year]
        level = self.thresholds(self.values, inside, percent, window, method)
        known = ~np.isnan(self.values + level[self.of_year - 1])
        days, count = (
            np.array([each[group == g].sum(0) for g in np.unique(group)]) for each in (counted, known)
        )
        return {"threshold": level, "count": count, "days": np.where(np.isnan(level).all(0), np.nan, days)}


def words_of(options):
    return [
        word
        for name, value in options.items()
        for word in ("--" + name.replace("_", "-"), value)
        if word is not True
    ]


def agrees(found, expected):
    for name, values in expected.items():
        assert_allclose(found[name], values, rtol=1e-11, atol=1e-11, err_msg=name)


@pytest.mark.parametrize(
    ("calendar", "percent", "ties", "options"),
    [
        ("standard", 90, False, {}),
        ("standard", 90, False, {"bootstrap": True}),
        ("julian", 20, False, {"bootstrap": True, "below": True, "min_run": 3, "window": 15}),
        ("noleap", 50, True, {"bootstrap": True, "min_run": 2, "method": "linear", "window": 7}),
        ("360_day", 100, False, {"bootstrap": True, "window": 1}),
        ("all_leap", 0, False, {"bootstrap": True, "below": True, "window": 3, "method": "higher"}),
    ],
)
def test_days_of_each_season(rw, rng, calendar, percent, ties, options):
    """A winter's runs cross the end of a year, and with it the border of the base."""
    days = Days(rng, 1998, 2004, calendar, ties=ties)
    season = np.array([0, 2, 1, 3])[days.month % 12 // 3]
    words = "exceed", days.save(rw), "-p", percent, "--base", "1999:2002", "--by", "time.season"
    found = rw.everywhere(*words, *words_of(options), also=("--memory", "700K"))
    agrees(found, days.exceed(percent, (1999, 2002), season, **options))


def test_more_years_than_one_round_of_trials(rw, rng):
    """Each year is one value throughout, so a day passes just where its year is among the warmest."""
    levels = rng.permutation(34).astype(float)
    time = np.arange(34 * 360.0), {"units": "days since 1900-01-01", "calendar": "360_day"}
    source = rw.netcdf("years.nc", levels.repeat(360), time=time)
    found = rw.once("exceed", source, "-p", 80, "--base", "1900:1932", "--bootstrap", "--window", 1)

    def passes(year, other):
        pool = np.where(np.arange(33) == year, levels[other], levels[:33])
        return levels[year] > np.percentile(pool, 80, method="median_unbiased")

    expected = [
        360 * np.mean([passes(year, other) for other in range(33) if other != year]) for year in range(34)
    ]
    assert_allclose(found["days"], expected)


def test_a_cell_without_thresholds_counts_no_days(rw, rng):
    days = Days(rng, 2000, 2002, "standard")
    days.values[days.year < 2002, 0] = np.nan
    found = rw.once("exceed", days.save(rw, step=-1), "-p", 90, "--base", ":2001")
    assert np.isnan(found["days"][:, 0]).all() and not found["count"][:, 0].any()
    agrees(found, days.exceed(90, (2000, 2001), days.year))
    with netCDF4.Dataset(found.path) as file:
        assert file["threshold"].dimensions == ("dayofyear", "site")
        assert file["days"].dimensions == ("year", "site")


def test_packed_values_that_fall_as_the_stored_ones_rise(rw, rng):
    stored = rng.integers(-99, 99, (4 * 365, 2)).astype("i2")
    time = np.arange(len(stored)), {"calendar": "noleap"}
    packed = rw.netcdf(
        "packed.nc", stored, {"scale_factor": -0.5, "_FillValue": np.int16(7)}, time=time, x=None
    )
    plain = rw.netcdf("plain.nc", np.where(stored == 7, np.nan, -0.5 * stored), time=time, x=None)
    words = "-p", 75, "--base", "1990:1992", "--bootstrap"
    agrees(rw.once("exceed", packed, *words), rw.once("exceed", plain, *words).datasets)


def test_a_stations_table_is_counted_as_its_array_is(rw, rng):
    days = Days(rng, 2000, 2003, "standard", cells=2)
    lines = [
        f"{date.strftime('%d.%m.%Y')},Aas,{a},{b}\n"
        for date, (a, b) in zip(days.dates[days.kept], days.values[days.kept].tolist())
    ]
    table = rw.text("day,station,high,low\n" + "".join(lines), ".csv")
    words = "-p", 90, "--base", "2001:2002", "--time", "2001:"
    found, expected = rw.everywhere("exceed", table, *words), rw.once("exceed", days.save(rw), *words)
    agrees(found, {name: expected[name] for name in ("days", "count", "threshold", "year")})
    assert rw.lines("exceed", table, *words)[0] == "day.year,column,days,count"
    summers = rw.once("exceed", table, *words, "--where", "day.season==JJA")
    assert_array_equal(
        summers["days"], rw.once("exceed", days.save(rw), *words, "--where", "time.season==JJA")["days"]
    )
    rw.refuses(
        3, "exceed", table, "-p", 90, "--base", "2000:2002", "--time", "2001:", naming=["--base", "--time"]
    )


@pytest.mark.parametrize(("calendar", "window"), [("standard", 5), ("360_day", 31), ("noleap", 365)])
def test_a_window_goes_by_dates(rw, rng, calendar, window):
    days = Days(rng, 1999, 2004, calendar)
    days.kept[days.of_year == 366] = True
    days.kept[(days.of_year == 1) | (days.of_year == days.of_year[-1])] = True
    words = (
        "percentile",
        days.save(rw),
        "-p",
        "10,90",
        "--by",
        "time.dayofyear",
        "--window",
        window,
        "--time",
        "2000:",
    )
    found = rw.everywhere(*words, also=("--memory", "8M"))
    pools = list(days.pools(days.values, days.year >= 2000, window))
    assert_array_equal(found["count"], [(~np.isnan(pool)).sum(0) for pool in pools])
    assert_allclose(
        found["percentiles"], np.stack([np.nanpercentile(pool, [10, 90], 0) for pool in pools], 1)
    )
    assert found.result["missing"] >= 0


def test_a_window_takes_all_steps_of_its_days(rw):
    start = datetime.datetime(2020, 12, 29)
    table = rw.text(
        "t,v\n" + "".join(f"{start + datetime.timedelta(hours=6 * step)},{step}\n" for step in range(20))
    )
    assert rw.lines("percentile", table, "-p", 100, "--by", "t.dayofyear", "--window", 3, "--where", "v!=19")[
        1:
    ] == [
        "1,v,11,18",
        "2,v,7,18",
        "364,v,8,7",
        "365,v,12,11",
        "366,v,12,15",
    ]


def test_what_cannot_be_counted(rw):
    def source(steps):
        return rw.netcdf(f"in{next(rw.serial)}.nc", np.ones(len(steps)), time=steps)

    daily, usual = source(np.arange(1200)), ("-p", 90, "--base", "1990:1991")
    rw.refuses(
        3, "exceed", source(np.arange(3000) / 2), *usual, naming=["several steps on 1990-01-01"], ranks=(1, 2)
    )
    rw.refuses(3, "exceed", source(np.arange(200) * 7), *usual, naming=["not daily"])
    rw.refuses(3, "exceed", source(np.arange(1, 1200)), *usual, naming=["1990-01-02", "--base"])
    rw.refuses(3, "exceed", rw.array([1.0, 2.0]), *usual, naming=["dates"])
    for base in "1990:1990", "1990-02:1992":
        rw.refuses(3, "exceed", daily, "-p", 90, "--base", base, "--bootstrap", naming=["whole years"])
    for words in ["--window", 4], ["--window", 99, "--bootstrap"], ["--by", "v"], ["--min-run", 0]:
        rw.refuses(2, "exceed", daily, *usual, *words, naming=[words[0]])
    rw.refuses(2, "percentile", daily, "-p", 90, "--window", 5, naming=["dayofyear"])
    rw.refuses(4, "exceed", daily, *usual, "--memory", "20K", naming=["--memory"])
