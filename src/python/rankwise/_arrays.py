"""Arrays of numbers from NumPy, pandas, xarray or DLPack as the library takes them, and its tensors back."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import InputError

Array = NDArray[Any]
CUDA = 2  # in DLPack, as are the next two
CUDA_MANAGED = 13
DEFAULT_STREAM = 1
MISSING_INTEGER = -(2**63)


def is_a(given: object, package: str, *kinds: str) -> bool:
    """Imports nothing: whoever has such an object has imported its package."""
    return package in sys.modules and isinstance(
        given, tuple(getattr(sys.modules[package], kind) for kind in kinds)
    )


def is_frame(given: object) -> bool:
    return is_a(given, "pandas", "DataFrame")


def is_labelled(given: object) -> bool:
    return is_a(given, "xarray", "DataArray")


def is_pandas_gap(value: object) -> bool:
    return "pandas" in sys.modules and value is sys.modules["pandas"].NA


def familiar(given: Any) -> Any:
    """In a form that keeps what `numpy.asarray` or DLPack would lose: names, gaps and large integers."""
    if isinstance(given, np.ndarray):
        return given
    if is_a(given, "polars", "DataFrame", "Series"):
        return given.to_pandas(use_pyarrow_extension_array=True)
    if is_a(given, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray"):
        import pandas

        return given.to_pandas(types_mapper=pandas.ArrowDtype)
    if is_a(given, "pandas.api.extensions", "ExtensionArray"):
        return sys.modules["pandas"].Series(given)
    if is_a(given, "netCDF4", "Variable"):
        return given[...]
    if is_a(given, "torch", "Tensor"):
        given = given.detach().resolve_neg()
        return given.float() if str(given.dtype) == "torch.bfloat16" else given
    if isinstance(given, list | tuple) and given and np.ma.isMaskedArray(given[0]):
        return np.ma.masked_array(given)
    return given


@dataclass(slots=True)
class Numbers:
    """A caller's array, where it lies."""

    owner: Any  # a NumPy array, unless it is on a GPU
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    gpu: int | None = None
    missing: int | None = None
    row_axes: int = 1

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rows(self) -> int:
        return math.prod(self.shape[: self.row_axes])

    def along(self, axes: Sequence[int]) -> Numbers:
        """With these axes first, to count the rows."""
        if self.row_axes == len(axes) == 1 and axes[0] == 0:
            return self
        order = [*axes, *(axis for axis in range(len(self.shape)) if axis not in axes)]
        shape, strides = (tuple(each[axis] for axis in order) for each in (self.shape, self.strides))
        return replace(self, shape=shape, strides=strides, row_axes=len(axes))

    def on_host(self) -> Array:
        """What lies on a GPU is copied."""
        if not self.size:
            return np.empty(self.shape, self.dtype)
        strides = [stride * self.dtype.itemsize for stride in self.strides]
        if self.gpu is None:
            return np.lib.stride_tricks.as_strided(self.owner, self.shape, strides, writeable=False)
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, strides)]
        before = -sum(min(0, reach) for reach in reaches)
        memory = _core.download(self.address - before, sum(map(abs, reaches)) + self.dtype.itemsize, self.gpu)
        return np.ndarray(self.shape, self.dtype, memory, before, strides)

    def view(self) -> _core.View:
        on_gpu = self.gpu is not None
        return _core.View(
            self.address, self.dtype.str[1:], self.shape, self.strides, on_gpu, self.row_axes, self.missing
        )


def gpu_of(given: Any) -> int | None:
    if isinstance(given, np.ndarray) or not hasattr(given, "__dlpack_device__"):
        return None
    kind, number = given.__dlpack_device__()
    return int(number) if kind in (CUDA, CUDA_MANAGED) else None


def on_host(given: Any) -> Array:
    """pandas' missing values become None among objects."""
    if gpu_of(given) is not None:
        return numbers(given, "").on_host()
    if is_a(given, "pandas", "Series", "Index") and not isinstance(given.dtype, np.dtype):
        # A category's integers would pass through floats beside a gap.
        values, known = np.full(len(given), None), ~np.asarray(given.isna())
        values[known] = given[known].to_numpy(object)
        return values
    if not isinstance(given, np.ndarray) and hasattr(given, "__dlpack__"):
        return np.from_dlpack(given)
    return np.asarray(given)


def with_gaps(values: Array, gaps: Array, keyword: str) -> tuple[Array, int | None]:
    if values.dtype.kind == "f":
        return np.where(gaps, values.dtype.type(np.nan), values), None
    wide = values.astype(np.int64)
    if np.any(~gaps & ((wide == MISSING_INTEGER) | ((wide < 0) & (values > 0)))):
        if not gaps.any():
            return values, None
        raise InputError(f"`{keyword}` may have gaps, and so takes only integers between -2**63 and 2**63")
    return np.where(gaps, MISSING_INTEGER, wide), MISSING_INTEGER


def of_objects(objects: Array, keyword: str) -> Array:
    cells = [
        np.nan if each is None or is_pandas_gap(each) else float(each) if isinstance(each, Decimal) else each
        for each in objects.flat
    ]
    if strangers := [each for each in cells if not isinstance(each, int | float | np.number | np.bool_)]:
        held = "text" if isinstance(strangers[0], str) else f"a {type(strangers[0]).__name__}"
        raise InputError(f"`{keyword}` holds {held}, and numbers in a dense array are needed")
    values = np.array(cells)
    for place in np.flatnonzero(np.abs(values) >= 2**53) if values.dtype == np.float64 else np.arange(0):
        if isinstance(cells[place], int | np.integer) and int(cells[place]) != int(values[place]):
            raise InputError(f"`{keyword}` has {cells[place]}, which float64 would round; use pandas' Int64")
    return values.reshape(objects.shape)


def host_numbers(given: Any, keyword: str) -> tuple[Array, int | None]:
    """The values, and the integer that stands for a missing one."""
    if is_frame(given):
        return table_numbers(given, keyword)
    if (
        is_a(given, "pandas", "Series", "Index")
        and hasattr(given.dtype, "numpy_dtype")
        and given.dtype.kind in "biuf"
    ):
        plain = given.dtype.numpy_dtype
        return with_gaps(
            given.to_numpy(plain, na_value=plain.type(0).item()), np.asarray(given.isna()), keyword
        )
    values = on_host(given)
    if isinstance(given, list | tuple) and values.dtype == np.float64 and np.any(np.abs(values) >= 2**53):
        values = np.array(given, object)
    if values.dtype.kind == "O":
        values = of_objects(values, keyword)
    if values.dtype.kind not in "biuf" or values.itemsize > 8:
        held = "text" if values.dtype.kind in "UST" else values.dtype
        raise InputError(f"`{keyword}` holds {held}, and numbers are needed")
    if isinstance(given, np.ma.MaskedArray):
        return with_gaps(values, np.ma.getmaskarray(given), keyword)
    return (values.view(np.uint8) if values.dtype == bool else values), None


def as_floats(values: Array, missing: int | None, keyword: str) -> Array:
    floats = values.astype(np.float64)
    if values.dtype.kind == "f":
        return floats
    floats[values == missing] = np.nan
    large = np.abs(floats) >= 2**53
    for exact, near in zip(values[large].tolist(), floats[large].tolist()):
        if exact != near:
            raise InputError(f"`{keyword}` has {exact}, which float64 would round; pass that column alone")
    return floats


def table_numbers(frame: Any, keyword: str) -> tuple[Array, int | None]:
    if (
        len(set(frame.dtypes)) == 1
        and isinstance(frame.dtypes.iloc[0], np.dtype)
        and frame.dtypes.iloc[0].kind in "biuf"
    ):
        return host_numbers(frame.to_numpy(), keyword)
    names = [f"{keyword}[{name!r}]" for name in frame.columns]
    columns = [host_numbers(column, name) for name, (_, column) in zip(names, frame.items())]
    if not columns:
        raise InputError(f"`{keyword}` has no columns")
    types = {values.dtype for values, _ in columns}
    if len(types) > 1 and np.result_type(*types).kind == "f":
        return np.array([as_floats(*column, name) for column, name in zip(columns, names)]).T, None
    markers = {missing for _, missing in columns} - {None}
    return np.array([values for values, _ in columns]).T, min(markers, default=None)  # type: ignore[type-var]


def numbers(given: Any, keyword: str) -> Numbers:
    """Copies only what the library cannot read where it is."""
    if is_labelled(given) and gpu_of(given.data) is not None:
        given = given.data
    if (gpu := gpu_of(given)) is not None:
        # PyTorch lends only what lies on its current GPU.
        with sys.modules["torch"].cuda.device(gpu) if is_a(given, "torch", "Tensor") else nullcontext():
            held = _core.Borrowed(given.__dlpack__(stream=DEFAULT_STREAM))
        return Numbers(
            held,
            held.address,
            np.dtype(held.dtype),
            tuple(held.shape) or (1,),
            tuple(held.strides) or (1,),
            gpu,
        )
    values, missing = host_numbers(given, keyword)
    return of_array(values, missing)


def of_array(values: Array, missing: int | None = None) -> Numbers:
    values = np.atleast_1d(values)
    if not values.dtype.isnative or not values.flags.aligned:
        values = values.astype(values.dtype.newbyteorder("="))
    strides = tuple(stride // values.itemsize for stride in values.strides)
    return Numbers(
        values, values.__array_interface__["data"][0], values.dtype, values.shape, strides, None, missing
    )


def converted(given: Numbers, dtype: np.dtype[Any], missing: int | None, keyword: str) -> Numbers:
    """To a type that holds all its values."""
    if (given.dtype, given.missing) == (dtype, missing):
        return given
    values = given.on_host()
    if dtype.kind == "f":
        values = as_floats(values, given.missing, keyword)
    elif missing is not None:
        values, _ = with_gaps(values, values == given.missing, keyword)
    return replace(of_array(values.astype(dtype, copy=False), missing), row_axes=given.row_axes)


class DeviceArray:
    """A result in GPU memory. Pass it to `torch.from_dlpack` or `cupy.from_dlpack`, which copy nothing."""

    def __init__(self, tensor: _core.Tensor, gpu: int, order: Sequence[int]) -> None:
        self._tensor, self._gpu, self._order = tensor, gpu, order
        self.dtype = np.dtype(tensor.dtype)
        self.shape = tuple(tensor.shape[axis] for axis in order)

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: object = None,
        dl_device: object = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray is shared where it lies; numpy.asarray copies it to the host")
        # The call has waited for its work, so no stream needs to. The last owner waits for all streams.
        strides = [math.prod(self._tensor.shape[axis + 1 :]) for axis in self._order]
        return self._tensor.dlpack(self.shape, strides, self._gpu)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a DeviceArray reaches the host only as a copy")
        return np.asarray(self._tensor.numpy().view(self.dtype).transpose(self._order), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, gpu={self._gpu})"


def returned(tensor: _core.Tensor, gpu: int, first_to: int = 0, missing: int | None = None) -> Any:
    """With its first axis moved to `first_to`. Missing integers are masked."""
    order = list(range(len(tensor.shape)))
    if first_to:
        order.insert(first_to, order.pop(0))
    if tensor.on_gpu:
        return DeviceArray(tensor, gpu, order)
    values = tensor.numpy().view(tensor.dtype).transpose(order)
    return values if missing is None else np.ma.masked_array(values, values == missing)
