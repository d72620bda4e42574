#!/usr/bin/env bash
# Nearest neighbours. The arguments go to rankwise knn, which is found on the PATH or as $RANKWISE.
#
#   sbatch -A ACCOUNT -p PARTITION knn.sbatch base.fvecs queries.fvecs -k 10 -o neighbours.h5
#
# The data is read only once if it fits the GPUs together.
#SBATCH --job-name=rankwise-knn
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4 --gpus-per-node=4
#SBATCH --cpus-per-task=8 --mem-per-cpu=2G
#SBATCH --time=02:00:00

exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" "${RANKWISE:-rankwise}" knn "$@"
