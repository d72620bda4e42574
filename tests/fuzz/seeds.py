"""Writes the first inputs of each fuzz target into FOLDER/TARGET. Usage: seeds.py FOLDER"""

import gzip
import io
import sys
import tempfile
from pathlib import Path

import netCDF4
import numpy as np

SAMPLES = Path(__file__).resolve().parents[2] / "input"
TABLES = [
    "a,b,c\n1,2.5,p\n-3,,q r\n4,NA,?\n",
    '\ufeffTitle\r\n# note\r\na;b;c\r\n1,5;"x\r\n""y""";007\r\n1.234,5;é;1e9\r\n;;\r\n',
    "a b\tc\r1   2 3\r9007199254740993 -0.0 inf\r",
    "a,b,c\n" + "1,2,p\n" * 12 + '#1,2,3\n"1",x,p,\n',
]
ARFF = (
    "% c\n@relation r\n@attribute a {p,\n'q r'}\n@attribute b real\n@attribute 'c\\'' string\n"
    "@data\np,1,x\n{1 2}\n"
)
EDGES = ["from,to,w\na,b,1\nb,c,2.5\n", "1 2\n2 9000000000\n", ",a,b\na,0,1\nb,2,0\n", "0 1 2 3\n" * 4]
MTX = "%%MatrixMarket matrix {}\n% c\n{}\n"


def npy(values):
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


def classic_netcdf(version):
    with tempfile.NamedTemporaryFile() as saved:
        with netCDF4.Dataset(saved.name, "w", format=version) as file:
            file.createDimension("t", None)
            file.createDimension("x", 3)
            file.createVariable("t", "f8", ("t",)).units = "days since 2000"
            file.createVariable("name", "S1", ("x", "x"))
            values = file.createVariable("v", "i2", ("t", "x"), fill_value=-1)
            values.scale_factor = 0.5
            values[:] = np.ones((2, 3))
        return Path(saved.name).read_bytes()


SEEDS = {
    "table": [*TABLES, gzip.compress(TABLES[0].encode())],
    "arff": [ARFF, (SAMPLES / "weather.arff").read_text()],
    "edges": [*EDGES, "11 10\n" + "1 2\n" * 10],
    "dimacs": ["c x\np sp 3 3\na 1 2 5\nc y\na 2 3 -1.5\na 3 1 inf\n"],
    "metis": ["% c\n3 2\n2\n1 3\n2\n", "4 1 011 2\n1 1 2 7\n1 1 1 7\n1 1\n1 1\n"],
    "mtx": [
        MTX.format("coordinate real general", "3 3 2\n1 2 .5\n3 1 2"),
        MTX.format("coordinate pattern symmetric", "3 3 1\n1 2"),
        MTX.format("array integer symmetric", "3 3\n0\n1\n2\n0\n3\n0"),
    ],
    "npy": [npy(np.eye(2, dtype=">f4")), npy(np.ones((2, 1, 3), "i2", order="F"))],
    "vectors": [np.uint32(words).tobytes() for words in ([2, 5, 6, 2, 7, 8], [2, 2, 1, 2, 3, 4], [1, 4, 9])],
    "netcdf": [classic_netcdf(f"NETCDF3_{name}") for name in ("CLASSIC", "64BIT_OFFSET", "64BIT_DATA")],
    "options": [
        'rows = 1:4\nignore = 0-1,"a,b"\nmissing = -9,x\ndelimiter = ,\naxis = all\nmethod = linear\n',
        "sources = 1-2,4\ngrid = 0.25\npath = 1,3\nformat = dimacs\ncomm-timeout = 1e3\n",
        "stats = min,sum\ncategorical = last\nmax-depth = 2\nmetric = cosine\ntarget = heat\nheader = yes\n",
    ],
    **{name: [bytes(range(1, 9)), b"\x05\x06\x07" * 4] for name in ("model", "stored", "checkpoint")},
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        for choice in (0, 1, 2, 3, 4, 68, 133, 194):
            body = seed if isinstance(seed, bytes) else seed.encode()
            (folder / f"seed-{number}-{choice}").write_bytes(bytes([choice]) + body)
