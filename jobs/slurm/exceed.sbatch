#!/usr/bin/env bash
# Days past a percentile. The arguments go to rankwise exceed, which is found on the PATH or as $RANKWISE.
#
#   sbatch -A ACCOUNT -p PARTITION exceed.sbatch 'tasmax_*.nc' -p 90 --base 1981:2010 -o tx90p.nc
#
# Reading is the limit, so more nodes help more than more GPUs on one.
#SBATCH --job-name=rankwise-exceed
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1 --gpus-per-node=1
#SBATCH --cpus-per-task=8 --mem-per-cpu=2G
#SBATCH --time=00:30:00

exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" "${RANKWISE:-rankwise}" exceed "$@"
