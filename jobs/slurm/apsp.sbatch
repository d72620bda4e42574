#!/usr/bin/env bash
# Shortest paths. The arguments go to rankwise apsp, which is found on the PATH or as $RANKWISE.
#
#   sbatch -A ACCOUNT -p PARTITION apsp.sbatch roads.gr -o distances.h5
#
# A dense matrix must fit the GPUs together; rankwise apsp --dry-run tells how many that takes.
#SBATCH --job-name=rankwise-apsp
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4 --gpus-per-node=4
#SBATCH --cpus-per-task=8 --mem-per-cpu=2G
#SBATCH --time=02:00:00

exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" "${RANKWISE:-rankwise}" apsp "$@"
