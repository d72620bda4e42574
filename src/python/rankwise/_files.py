"""Parquet and Arrow files in place of a table, which pyarrow reads."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from ._calls import Call
from ._core import InputError

NO_KEY = "__HIVE_DEFAULT_PARTITION__"


def type_of_folders(values: set[str], guessed: Any) -> Any:
    import pyarrow

    if all(re.fullmatch(r"\d{4}-\d\d-\d\d", each) for each in values):
        return pyarrow.date32()
    return pyarrow.string() if any(re.match(r"-?0\d", each) for each in values) else guessed


def open_dataset(source: str) -> tuple[Any, list[str]]:
    """Of FILE or FILE:COLUMNS, where FILE may be a folder or a pattern."""
    import pyarrow.dataset

    path, columns = source, ""
    if not os.path.exists(path) and not glob.glob(path) and ":" in path:
        path, _, columns = source.rpartition(":")
    files = [path] if os.path.exists(path) else glob.glob(path)
    if not files:
        raise FileNotFoundError(f"{path}: no such file")
    kind = "arrow" if files[0].endswith((".arrow", ".feather", ".ipc")) else "parquet"
    given = path if os.path.isdir(path) else files
    dataset = pyarrow.dataset.dataset(given, format=kind, partitioning="hive")
    # pyarrow would take the folder zip=00501 for a number, and a day for text.
    keys = {
        name: {
            unquote(each)
            for file in dataset.files
            for each in re.findall(f"(?:^|/){re.escape(name)}=([^/]*)/", file)
        }
        - {NO_KEY}
        for name in dataset.schema.names
    }
    folders = [
        (name, type_of_folders(values, dataset.schema.field(name).type))
        for name, values in keys.items()
        if values
    ]
    if any(own != dataset.schema.field(name).type for name, own in folders):
        partitioning = pyarrow.dataset.partitioning(pyarrow.schema(folders), flavor="hive")
        dataset = pyarrow.dataset.dataset(given, format=kind, partitioning=partitioning)
    if os.path.isdir(os.path.join(path, "_delta_log")):
        raise InputError(f"{path} is a table of Delta Lake, whose files may hold deleted rows")
    # pyarrow goes by the first part, and fills in a column that another lacks.
    parts = sorted(
        dataset.get_fragments(), key=lambda part: re.sub(r"\d+", lambda run: run[0].zfill(40), part.path)
    )
    for part in parts:
        if set(part.physical_schema.names) != set(parts[0].physical_schema.names):
            raise InputError(f"{part.path} has other columns than {parts[0].path}")
    dataset = pyarrow.dataset.FileSystemDataset(parts, dataset.schema, dataset.format, dataset.filesystem)
    return dataset, columns.split(",") if columns else []


def opened(call: Call, given: Any, also: Iterable[Any] = (), with_times: bool = False) -> Any:
    """Collective. A path becomes a table, with the columns that `also` names.

    Ranks that give the same path share its files. The table's `attrs` list the columns that are `selected`.
    """
    source = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    is_shared = len(set(sources := call.of_ranks(source))) == 1
    if all(each is None for each in sources):
        return given
    with call.together():
        if source is None:
            return given
        import pandas
        import pyarrow

        try:
            dataset, columns = open_dataset(source)
            names = [name for name in dataset.schema.names if not name.startswith("__index_level_")]
            if absent := [name for name in columns if name not in names]:
                raise InputError(f"{source} has no column {absent[0]!r}")
            times = [
                field.name
                for field in dataset.schema
                if with_times and str(field.type).startswith(("timestamp", "date"))
            ]
            named = [name for name in also if isinstance(name, str) and name in names]
            wanted = list(dict.fromkeys([*columns, *named, *times[:1]])) if columns else names
            parts = list(dataset.get_fragments())
            rank, ranks = (call.rank, len(sources)) if is_shared else (0, 1)
            own = parts[len(parts) * rank // ranks : len(parts) * (rank + 1) // ranks]
            table = type(dataset)(own, dataset.schema, dataset.format, dataset.filesystem).to_table(wanted)
        except pyarrow.ArrowInvalid as error:
            raise InputError(f"{source} cannot be read: {error}") from None
        frame = table.to_pandas(types_mapper=pandas.ArrowDtype, ignore_metadata=True)
        frame.attrs["selected"] = columns
        return frame
