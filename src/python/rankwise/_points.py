"""Rows of coordinates or features, and how predictions for them are scored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arrays import Numbers, as_floats, host_numbers, is_frame, numbers, of_array, on_host
from ._axes import row_axis
from ._core import InputError
from ._keys import is_gap


def column_names(given: Any, keyword: str) -> list[str]:
    """Empty unless it is a table."""
    names = list(map(str, given.columns)) if is_frame(given) else []
    if len(set(names)) < len(names):
        raise InputError(f"`{keyword}` has two columns of one name")
    return names


def in_order(given: Any, names: Sequence[str], keyword: str) -> Any:
    """A table's columns are found by their names."""
    own = column_names(given, keyword)
    if not own or not names:
        return given
    if absent := [name for name in names if name not in own]:
        raise InputError(f"`{keyword}` has no column {absent[0]!r}")
    return given.iloc[:, [own.index(name) for name in names]]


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
    pairs = zip(
        np.asarray(predicted).tolist(), (truth if np.ma.isMaskedArray(truth) else on_host(truth)).tolist()
    )
    hits = [guess == true for guess, true in pairs if not is_gap(true)]
    return {"correct": sum(hits), "accuracy": sum(hits) / len(hits)} if hits else {}


def root_mean_square(predicted: Any, truth: Any) -> dict[str, Any]:
    """Added in order and in extended precision, as by the command."""
    one_for_each(truth, predicted)
    errors = np.asarray(predicted, np.longdouble) - as_floats(*host_numbers(truth, "truth"), "truth")
    errors = errors[~np.isnan(errors)]
    return {"rmse": float(np.sqrt(np.cumsum(errors**2)[-1] / len(errors)))} if len(errors) else {}
