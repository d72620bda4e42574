#!/usr/bin/env bash
# Installs what is missing, builds, and runs each job on the samples in input/.
set -euo pipefail
cd "$(dirname "$0")/.."

jobs/install-packages.sh build
jobs/build.sh

results=build/quickstart
mkdir -p "$results"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 # for containers
# Open MPI 4 and 5 otherwise refuse more ranks than cores.
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show build/rankwise apsp input/ferries.csv --undirected --path Alder,Juniper --quiet
show build/rankwise apsp --config input/apsp.conf --quiet
show build/rankwise percentile --config input/percentile.conf --quiet
show build/rankwise sort input/ferry_delays.csv --rows 0:7 --descending --quiet
show build/rankwise group --config input/group.conf --quiet
show build/rankwise exceed --config input/exceed.conf --quiet
show build/rankwise knn --config input/knn.conf --quiet
show build/rankwise tree train --config input/tree.conf -o "$results/weather.h5" --force --quiet
show build/rankwise tree show "$results/weather.h5" --quiet
show build/rankwise generate apsp-1k -o "$results/graph.h5" --force --quiet
show mpirun --bind-to none -n 4 build/rankwise apsp "$results/graph.h5" -o "$results/distances.h5" --force

printf '\nThe results are in %s/.\n' "$results"
