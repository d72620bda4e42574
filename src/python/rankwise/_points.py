"""Rows of coordinates or features, and how predictions for them are scored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arrays import Numbers, as_floats, host_numbers, is_a, is_frame, is_labelled, numbers, of_array, on_host
from ._axes import row_axis
from ._core import InputError
from ._keys import at_points_of, is_gap, kind_of


def column_names(given: Any, keyword: str) -> list[str]:
    """Empty unless it is a table."""
    names = list(map(str, given.columns)) if is_frame(given) else []
    if len(set(names)) < len(names):
        raise InputError(f"`{keyword}` has two columns of one name")
    return names


def in_order(given: Any, names: Sequence[str], keyword: str) -> Any:
    """A table's columns are found by their names, and so are the entries of a row that was taken from one."""
    if len(names) > 1 and is_a(given, "pandas", "Series") and not is_a(given.index, "pandas", "RangeIndex"):
        given = given.to_frame().T
    own = column_names(given, keyword)
    if not own or not names:
        return given
    if absent := [name for name in names if name not in own]:
        raise InputError(f"`{keyword}` has no column {absent[0]!r}")
    return given.iloc[:, [own.index(name) for name in names]]


def laid_out_as(data: Any, queries: Any) -> Any:
    """Queries that have the dimensions of a row of the data meet it by their coordinates."""
    if not (is_labelled(data) and is_labelled(queries)):
        return queries
    dims = [name for axis, name in enumerate(data.dims) if axis != row_axis(data)]
    if not set(dims) <= set(queries.dims):
        return queries
    queries = at_points_of(data, queries, dims, "queries").transpose(..., *dims)
    return queries.expand_dims("query") if queries.ndim == len(dims) else queries


def points(given: Any, keyword: str) -> Numbers:
    """[row, coordinate]. All axes but that of the rows make up the coordinates."""
    found, axis = numbers(given, keyword), row_axis(given)
    if len(found.shape) <= 2 or found.gpu is not None:
        return found.along([axis])
    rows = np.moveaxis(found.owner, axis, 0)
    return of_array(rows.reshape(len(rows), int(np.prod(rows.shape[1:]))), found.missing)


def width_of(rows: Numbers) -> int:
    return rows.shape[1] if len(rows.shape) > 1 else 1


def one_for_each(truth: Any, predicted: Any) -> None:
    if np.shape(truth) != predicted.shape:
        raise InputError(f"`truth` has the shape {np.shape(truth)}, and the predictions {predicted.shape}")


def accuracy(predicted: Any, truth: Any) -> dict[str, Any]:
    """Over the rows whose true class is known."""
    one_for_each(truth, predicted)
    answers = (truth if np.ma.isMaskedArray(truth) else on_host(truth)).tolist()
    pairs = [pair for pair in zip(np.asarray(predicted).tolist(), answers) if not is_gap(pair[1])]
    hits = [guess == true for guess, true in pairs]
    if pairs and not any(hits) and len(set(kinds := list(map(kind_of, pairs[0])))) > 1:
        raise InputError(f"`truth` holds {kinds[1]}, and the classes are {kinds[0]}")
    return {"correct": sum(hits), "accuracy": sum(hits) / len(hits)} if hits else {}


def root_mean_square(predicted: Any, truth: Any) -> dict[str, Any]:
    """Added in order and in extended precision, as by the command."""
    one_for_each(truth, predicted)
    errors = np.asarray(predicted, np.longdouble) - as_floats(*host_numbers(truth, "truth"), "truth")
    errors = errors[~np.isnan(errors)]
    return {"rmse": float(np.sqrt(np.cumsum(errors**2)[-1] / len(errors)))} if len(errors) else {}
