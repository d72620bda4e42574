"""Saving the work of a long call, and going on from it."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _core
from ._arrays import Numbers
from ._calls import Call, Machine
from ._core import InputError


class LongRun(Machine, total=False):
    """The further keywords of the jobs that can save their work."""

    checkpoint: str | os.PathLike[str] | None
    checkpoint_every: float | None
    time_limit: float | None


def fingerprint(call: Call, rows: Numbers) -> str:
    """Collective. The same however the rows are shared over ranks."""
    values = rows.on_host()
    counts = call.of_ranks(len(values))
    first = sum(counts[: call.rank])
    at_once = max(1, 2**24 // max(1, values[:1].nbytes))
    total = 0
    for start in range(0, len(values) if values.size else 0, at_once):
        some = np.ascontiguousarray(values[start : start + at_once])
        total += _core.checksum_of_rows(some.reshape(len(some), -1).view(np.uint8), first + start)
    return f"{(sum(counts), *rows.shape[1:])} {rows.dtype}, {sum(call.of_ranks(total)) % 2**64:016x}"


def seconds(keywords: LongRun, keyword: str, default: float) -> float:
    if (given := keywords.get(keyword)) is None:
        return default
    if keywords.get("checkpoint") is None:
        raise InputError(f"`{keyword}` needs `checkpoint`")
    if not isinstance(given, int | float | np.integer | np.floating) or not given >= 0:
        raise InputError(f"`{keyword}` is a number of seconds, not {given!r}")
    return float(given)


@contextmanager
def checkpoint_of(
    call: Call, keywords: LongRun, identity: dict[str, Any], is_shared: bool
) -> Iterator[_core.Checkpoint | None]:
    """Collective. `identity` has all that decides the answer. `is_shared` says if ranks share its rows."""
    with call.together():
        times = seconds(keywords, "checkpoint_every", 600), seconds(keywords, "time_limit", math.inf)
        path = None if (given := keywords.get("checkpoint")) is None else os.fspath(given)
    call.require_same("`checkpoint`", path)
    if path is None:
        yield None
        return
    holders = call if is_shared else Call({})
    lines = [
        (name, fingerprint(holders, value) if isinstance(value, Numbers) else str(value))
        for name, value in identity.items()
    ]
    call.require_same("their inputs or options", lines)
    saved = _core.Checkpoint(None if call.comm is None else call.comm.py2f())
    try:
        saved.open(path, lines, *times)
        yield saved
    except RuntimeError:
        raise  # Only this rank has failed, and it must not wait for the others.
    except BaseException as error:
        saved.close(False)
        if saved.has_stopped and isinstance(error, KeyboardInterrupt):
            raise TimeoutError(*error.args) from None
        raise
    saved.close(True)
