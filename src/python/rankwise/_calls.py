"""What every call has: keywords for the machine, a context that is kept, and errors that all ranks share."""

from __future__ import annotations

import logging
import operator
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import cache
from typing import Any, Literal, TypedDict, TypeVar

import numpy as np

from . import _core
from ._arrays import Numbers, converted
from ._core import InputError

T = TypeVar("T")
logger = logging.getLogger("rankwise")
of_thread = threading.local()

# A CPU does about so many steps in the time that a GPU needs to start.
FEW_STEPS = 10**9


class Machine(TypedDict, total=False):
    """The keywords that every job takes."""

    device: Literal["auto", "gpu", "cpu"]
    memory: int | str | None
    threads: int | None
    scratch: str | os.PathLike[str] | None
    comm: Any
    transport: Literal["auto", "nccl", "mpi"]
    progress: bool | Callable[[str, int, int], object]


def choice(kind: type[Enum], keyword: str, name: object) -> Enum:
    if (found := kind.__members__.get(str(name).replace("-", "_"))) is not None:
        return found
    raise InputError(f"`{keyword}` is one of {', '.join(kind.__members__)}, not {name!r}")


def whole_number(keyword: str, number: Any) -> int:
    if not hasattr(number, "__index__") or abs(number) >= 2**63:
        raise InputError(f"`{keyword}` is a whole number, not {number!r}")
    return operator.index(number)


def count_bytes(size: int | str) -> int:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?)([KMGT]?)(?:I?B)?", str(size).upper())
    if not parts:
        raise InputError(f"`memory` is a number of bytes, or a size such as '4G', not {size!r}")
    return int(float(parts[1]) * 1024 ** " KMGT".index(parts[2] or " "))


def progress_lines() -> Callable[[str, int, int], None]:
    last = time.monotonic()

    def show(task: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > 2:
            last = time.monotonic()
            print(f"rankwise: {task}: {done / max(total, 1):.0%}", file=sys.stderr, flush=True)

    return show


@cache
def attribute_key() -> Any:
    return sys.modules["mpi4py.MPI"].Comm.Create_keyval()


def sessions_of(comm: Any) -> dict[object, tuple[object, _core.Session]]:
    """One for each device, beside its settings. Freeing a communicator ends them on all its ranks."""
    if comm is None:
        return vars(of_thread).setdefault("sessions", {})  # type: ignore[no-any-return]
    key = attribute_key()
    if comm.Get_attr(key) is None:
        comm.Set_attr(key, {})
    return comm.Get_attr(key)  # type: ignore[no-any-return]


def release_memory(comm: Any = None) -> None:
    """Gives back the working memory that this thread's calls keep for the next, or that of calls with `comm`.

    Results stay valid. With `comm`, all its ranks must call this.

    >>> release_memory()
    """
    sessions_of(comm).clear()


os.register_at_fork(before=_core.end_threads)


def rank_on_host(comm: Any) -> int:
    host = comm.Split_type(sys.modules["mpi4py.MPI"].COMM_TYPE_SHARED)
    rank: int = host.rank
    host.Free()
    return rank


class Call:
    def __init__(self, machine: Machine, kind: type = Machine) -> None:
        if unknown := machine.keys() - kind.__annotations__.keys():
            raise TypeError(f"there is no keyword {min(unknown)!r}")
        self.machine = machine
        self.comm = machine.get("comm")
        if self.comm is not None and not hasattr(self.comm, "py2f"):
            raise InputError(f"`comm` is a communicator of mpi4py, not {self.comm!r}")
        self.rank: int = 0 if self.comm is None else self.comm.rank
        self.gpu = -1

    def of_ranks(self, own: T) -> list[T]:
        """Collective."""
        return [own] if self.comm is None else list(self.comm.allgather(own))

    @contextmanager
    def together(self) -> Iterator[None]:
        """Collective. What goes wrong within it on one rank is raised on all. It may hold no collective."""
        try:
            yield
        except Exception as error:
            self.of_ranks(str(error))
            raise
        for rank, message in enumerate(self.of_ranks(None)):
            if message is not None:
                raise InputError(f"on rank {rank}: {message}")

    def require_same(self, what: str, own: object) -> None:
        """Collective."""
        first, *others = self.of_ranks(own)
        for rank, other in enumerate(others, 1):
            if other != first:
                raise InputError(
                    f"the ranks differ in {what}: rank 0 has {first}, and rank {rank} has {other}"
                )

    def in_common_type(self, given: Numbers, keyword: str) -> Numbers:
        """Collective. Ranks that read their own files often get other types, as where only one has gaps."""
        if self.comm is None:
            return given
        types = self.of_ranks((given.size > 0, given.dtype, given.missing))
        types = [each for each in types if each[0]] or types[:1]
        dtype = np.result_type(*(dtype for _, dtype, _ in types))
        missing = next((each for *_, each in types if each is not None and dtype.kind != "f"), None)
        with self.together():
            return converted(given, dtype, missing, keyword)

    def session(self, inputs: Iterable[Numbers | None], steps: float) -> _core.Session:
        """Collective. `steps` is about how much work there is."""
        gpus = [each.gpu for each in inputs if each is not None and each.gpu is not None]
        with self.together():
            how = self.machine
            device = choice(_core.Device, "device", how.get("device", "auto"))
            if device.name == "auto" and self.comm is None and not gpus and steps < FEW_STEPS:
                device = _core.Device["cpu"]
            transport = choice(_core.Transport, "transport", how.get("transport", "auto"))
            size, count = how.get("memory"), how.get("threads")
            memory = None if size is None else count_bytes(size)
            threads = None if count is None else min(whole_number("threads", count), 2**16)
            scratch = os.fspath(how.get("scratch") or "")
        self.require_same("`device`", device.name)
        sessions = sessions_of(self.comm)
        key = device.name == "cpu", gpus[0] if gpus and self.comm is None else 0
        settings = device, transport, memory, threads, scratch
        is_kept = key in sessions and sessions[key][0] == settings and not sessions[key][1].is_broken
        is_kept = is_kept and (not gpus or sessions[key][1].gpu in (-1, gpus[0]))
        if not all(self.of_ranks(is_kept)):
            sessions.pop(key, None)  # Its memory is free before the next one measures that.
            handle, gpu = (None, 0) if self.comm is None else (self.comm.py2f(), rank_on_host(self.comm))
            chosen = device, transport, gpus[0] if gpus else gpu, memory, threads, scratch
            sessions[key] = settings, _core.Session(handle, *chosen, logger.info)
        session = sessions[key][1]
        progress = how.get("progress") or None
        session.on_progress = progress if progress is None or callable(progress) else progress_lines()
        self.gpu = session.gpu
        return session
