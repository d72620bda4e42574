#!/usr/bin/env bash
# Trains a decision tree. The arguments go to rankwise tree train, which is found on the PATH or as $RANKWISE.
#
#   sbatch -A ACCOUNT -p PARTITION tree.sbatch hands.csv --label hand -o model.h5
#
# The columns must fit the GPUs together; rankwise tree train --dry-run tells how many that takes.
#SBATCH --job-name=rankwise-tree
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1 --gpus-per-node=1
#SBATCH --cpus-per-task=8 --mem-per-cpu=2G
#SBATCH --time=00:30:00

exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" "${RANKWISE:-rankwise}" tree train "$@"
