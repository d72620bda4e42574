"""What a job returns."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np


@dataclass
class Dataset:
    dims: Sequence[str]
    values: Any
    attrs: dict[str, Any] = field(default_factory=dict)
    is_coordinate: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)


class Deferred(Dataset):
    """Is made when it is first asked for."""

    def __init__(self, dims: Sequence[str], shape: tuple[int, ...], make: Callable[[], Any]) -> None:
        self.dims, self.attrs, self._shape, self._make = dims, {}, shape, make

    @cached_property
    def values(self) -> Any:
        return self._make()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.dims, self.values)


def coordinate(name: str, values: Any) -> dict[str, Dataset]:
    return {name: Dataset([name], values, is_coordinate=True)}


def unused(name: str, taken: Container[str]) -> str:
    return unused(name + "_", taken) if name in taken else name


def table_column(values: Any) -> Any:
    """In C order, with pandas' own gaps for masked integers."""
    if not isinstance(values, np.ma.MaskedArray):
        return np.asarray(values).ravel()
    import pandas

    return pandas.arrays.IntegerArray(values.data.ravel(), np.ma.getmaskarray(values).ravel())


class Result:
    """Has the datasets of the command's HDF5 file as attributes.

    They are NumPy arrays, or `DeviceArray`s if the input lay on a GPU. Pickling makes NumPy arrays of those.
    """

    def __init__(
        self,
        datasets: dict[str, Dataset],
        figures: Callable[[], dict[str, Any]],
        table: Callable[[], dict[str, Any]],
        keys: Sequence[Any] = (),
    ) -> None:
        self._datasets, self._figures, self._table = datasets, figures, table
        #: An array for each key of `by`.
        self.keys = list(keys)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._datasets:
            raise AttributeError(
                f"the result has no {name!r}, but {', '.join(vars(self).get('_datasets', ()))}"
            )
        return self._datasets[name].values

    def __reduce__(self) -> tuple[Any, ...]:
        table = self._table if isinstance(self._table, partial) else partial(dict, self._table())
        return Result, (self._datasets, partial(dict, self.result), table, self.keys)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._datasets]

    def __repr__(self) -> str:
        return f"Result({', '.join(f'{name}: {each.shape}' for name, each in self._datasets.items())})"

    @cached_property
    def result(self) -> dict[str, Any]:
        """The `result` of the command's report."""
        return self._figures()

    def to_pandas(self) -> Any:
        """A DataFrame with the columns of the command's CSV.

        >>> percentile([1, 2, 3, 4], [50]).to_pandas()
           column  count  p50
        0       0      4  2.5
        """
        import pandas

        return pandas.DataFrame({name: table_column(values) for name, values in self._table().items()})

    def to_xarray(self) -> Any:
        """A Dataset, as xarray opens the command's HDF5 file.

        >>> percentile([[1, 2], [3, 4]], [50]).to_xarray()["percentiles"].dims
        ('percent', 'axis_1')
        """
        import xarray

        variables = {
            name: xarray.Variable(each.dims, np.asanyarray(each.values), each.attrs)
            for name, each in self._datasets.items()
        }
        return xarray.Dataset(variables).set_coords(
            [name for name, each in self._datasets.items() if each.is_coordinate]
        )
