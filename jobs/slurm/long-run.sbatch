#!/usr/bin/env bash
# Runs apsp or knn over as many allocations as it takes. rankwise is found on the PATH or as $RANKWISE.
#
#   sbatch -A ACCOUNT -p PARTITION long-run.sbatch CHECKPOINT apsp roads.gr -o distances.h5
#
# Ten minutes before the wall limit Slurm signals the ranks, which save and exit, and the job requeues itself.
# That time must cover one step and one save; sbatch --signal=USR1@SECONDS gives more.
#SBATCH --job-name=rankwise-long-run
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4 --gpus-per-node=4
#SBATCH --cpus-per-task=8 --mem-per-cpu=2G
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@600
#SBATCH --requeue --open-mode=append

if [[ $2 != apsp && $2 != knn ]]; then
  echo "usage: sbatch long-run.sbatch CHECKPOINT apsp|knn ARGUMENTS..." >&2
  exit 2
fi

# --kill-on-bad-exit would take the first rank's 75 for a failure, and kill the others on their way out.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit=0 --wait=60 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  "${RANKWISE:-rankwise}" "${@:2}" --checkpoint "$1"
status=$?

if ((status == 75)); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
