"""Whole commands on tables of CSV and Parquet, beside Polars and DuckDB, whose answers must agree.

A peer's time is from the file to its written answer, after its import. Each time is the best of three.
"""

import argparse
import time

import duckdb
import numpy as np
import polars
import pyarrow
import pyarrow.csv
import pyarrow.parquet
from program import Program, add_options

# The file, its values, keys and statistics, and the kind of output.
WORKS = {
    "csv-few": ("csv", "v1", "id1", "sum", "csv"),
    "csv-names": ("csv", "v1,v3", "id3", "sum,mean", "csv"),
    "csv-median": ("csv", "v3", "id4,id5", "median,std", "csv"),
    "csv-two-keys": ("csv", "v3", "id4,id6", "sum,count", "csv"),
    "csv-six-keys": ("csv", "v3", "id1,id2,id3,id4,id5,id6", "sum,count", "parquet"),
    "parquet-few": ("parquet", "v1", "id1", "sum", "csv"),
    "parquet-names": ("parquet", "v1,v3", "id3", "sum,mean", "csv"),
    "parquet-median": ("parquet", "v3", "id4,id5", "median,std", "csv"),
}


def write_inputs(folder, rows):
    """The columns of the H2O benchmark: keys of 100 values, or of a hundredth as many as there are rows."""
    random = np.random.default_rng(0)

    def names(count):
        texts = [f"id{each:07d}" for each in range(count)]
        return pyarrow.DictionaryArray.from_arrays(random.integers(0, count, rows), texts).cast(
            pyarrow.string()
        )

    columns = {"id1": names(100), "id2": names(100), "id3": names(rows // 100)}
    for name, count in {"id4": 100, "id5": 100, "id6": rows // 100, "v1": 5, "v2": 15}.items():
        columns[name] = random.integers(0, count, rows)
    table = pyarrow.table({**columns, "v3": random.integers(0, 10**8, rows) / 1e6})
    pyarrow.csv.write_csv(table, folder / "in.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
    pyarrow.parquet.write_table(table, folder / "in.parquet")


def by_polars(source, values, keys, stats, output):
    rows = polars.scan_csv(source) if source.suffix == ".csv" else polars.scan_parquet(source)
    found = (
        rows.group_by(keys)
        .agg(getattr(polars.col(v), s)().alias(f"{v}_{s}") for v in values for s in stats)
        .collect()
    )
    found.write_csv(output) if output.suffix == ".csv" else found.write_parquet(output)


def by_duckdb(source, values, keys, stats, output):
    functions = ", ".join(f"{s.replace('std', 'stddev')}({v}) AS {v}_{s}" for v in values for s in stats)
    duckdb.execute(f"COPY (SELECT {', '.join(keys)}, {functions} FROM '{source}' GROUP BY ALL) TO '{output}'")


def read(path):
    return (
        polars.read_csv(path, infer_schema_length=10_000)
        if path.suffix == ".csv"
        else polars.read_parquet(path)
    )


def require_agreement(ours, theirs, values, keys, stats):
    theirs = theirs.sort(keys)
    for value in values:
        own = ours.filter(polars.col("column") == value)
        assert own.select(keys).equals(theirs.select(keys))
        for stat in stats:
            np.testing.assert_allclose(
                own[stat].cast(float), theirs[f"{value}_{stat}"].cast(float), rtol=1e-9
            )


def best_seconds(work, *arguments):
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        work(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("works", nargs="*", default=list(WORKS))
    parser.add_argument("--rows", type=int, default=30_000_000)
    options = parser.parse_args()
    program = Program(options)
    write_inputs(program.folder, options.rows)
    print(f"work,groups,rankwise,Polars {polars.__version__},DuckDB {duckdb.__version__}")
    for work in options.works:
        kind, values, keys, stats, written = WORKS[work]
        source, output = program.folder / f"in.{kind}", program.folder / f"out.{written}"
        words = "group", f"{source}:{values}", "--by", keys, "--stats", stats, "-o", output, "--force"
        seconds = [best_seconds(program.run, *words)]
        ours, lists = read(output), [each.split(",") for each in (values, keys, stats)]
        for peer in by_polars, by_duckdb:
            seconds.append(best_seconds(peer, source, *lists, output))
            require_agreement(ours, read(output), *lists)
        print(work, len(ours) // len(lists[0]), *(f"{each:.3f}" for each in seconds), sep=",", flush=True)


if __name__ == "__main__":
    main()
