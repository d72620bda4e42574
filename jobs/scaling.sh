#!/usr/bin/env bash
# Measures how the benchmark cases scale on a site's own hardware: on 1, 2, 4 and so on up to RANKS ranks. Prints
# CSV, in which the efficiency is the speed-up over the number of ranks. The other arguments go to rankwise bench.
#
#   jobs/scaling.sh 8 apsp-32k knn-768 >scaling.csv
#   salloc --nodes=16 --ntasks-per-node=4 --gpus-per-node=4 --cpus-per-task=8 jobs/scaling.sh 64 apsp-32k
#
# Ranks are started by srun inside a Slurm job, and otherwise by mpirun. $LAUNCHER names another command, to which
# the number of ranks is appended. rankwise is found beside this script, in the build folder, on the PATH or as $RANKWISE.
set -euo pipefail

if [[ ! ${1-} =~ ^[1-9][0-9]*$ || " $*" =~ \ (-o|--output|--dry-run|-h|--help) ]]; then
  echo "Usage: $(basename "$0") RANKS [CASE...] [options of rankwise bench, but not -o or --dry-run]" >&2
  exit 2
fi
most=$1
shift

here=$(dirname "$(readlink -f "$0")")
rankwise=${RANKWISE:-$(PATH=$here:$here/../build:$PATH command -v rankwise || echo rankwise)}

launch() {
  if [[ -n ${LAUNCHER-} ]]; then
    read -ra launcher <<<"$LAUNCHER"
    "${launcher[@]}" "$@"
  elif [[ -n ${SLURM_JOB_ID-} ]]; then
    # As few hosts as hold the ranks.
    local nodes=$((($1 * SLURM_JOB_NUM_NODES + most - 1) / most))
    srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --nodes="$nodes" -n "$@"
  else
    mpirun --bind-to none -n "$@"
  fi
}

echo ranks,case,size,milliseconds,efficiency
for ((ranks = 1; ; ranks = 2 * ranks < most ? 2 * ranks : most)); do
  launch "$ranks" "$rankwise" bench "$@" </dev/null | sed "1d; s/^/$ranks,/"
  ((ranks < most)) || break
done | LC_ALL=C awk -F, '$1 == 1 { alone[$2] = $4 } { printf "%s,%.3f\n", $0, alone[$2] / $4 / $1; fflush() }'
