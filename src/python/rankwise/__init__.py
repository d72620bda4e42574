"""Exact percentiles, groups, neighbours, shortest paths and decision trees, on GPUs or CPUs."""

try:
    from ._core import InputError
except ImportError as error:
    raise ImportError(
        f"rankwise needs the system libraries that it was built with: {error}. On Debian or Ubuntu, "
        "`jobs/install-packages.sh build` in its source installs them. On a cluster, load their modules."
    ) from None

from ._arrays import DeviceArray
from ._calls import release_memory
from ._centrality import centrality
from ._columns import percentile, sort
from ._exceed import exceed
from ._groups import group
from ._model import Model, load_model
from ._neighbors import knn
from ._paths import apsp
from ._results import Result
from ._tree import train_tree

__all__ = [
    "DeviceArray",
    "InputError",
    "Model",
    "Result",
    "apsp",
    "centrality",
    "exceed",
    "group",
    "knn",
    "load_model",
    "percentile",
    "release_memory",
    "sort",
    "train_tree",
]
