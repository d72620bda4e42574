#!/usr/bin/env bash
# Percentiles of columns. The arguments go to rankwise percentile, which is found on the PATH or as $RANKWISE.
#
#   sbatch -A ACCOUNT -p PARTITION percentile.sbatch tas.nc -p 5,50,95 -o percentiles.h5
#
# Reading is the limit, so more nodes help more than more GPUs on one.
#SBATCH --job-name=rankwise-percentile
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1 --gpus-per-node=1
#SBATCH --cpus-per-task=8 --mem-per-cpu=2G
#SBATCH --time=00:30:00

exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" "${RANKWISE:-rankwise}" percentile "$@"
