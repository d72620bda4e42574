#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Where there is a GPU, the tests also run on it and
# compare its bits with the CPU's. Arguments go to pytest, such as --require-gpu or -k PATTERN.
#
# With --programs=DIR, tests the rankwise and rankwise_tests in DIR, and installs and builds nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

python=python3
if [[ " $* " != *" --programs="* ]]; then
  jobs/install-packages.sh build package python test
  # A host that belongs to a cluster must not get another Slurm.
  command -v sbatch >/dev/null || jobs/install-packages.sh slurm
  package_python=$(tests/python/environment.sh)
  jobs/build.sh -DRANKWISE_TESTS=ON -DRANKWISE_PYTHON=ON -DPython_EXECUTABLE="$package_python"
fi
# Debian's Python packages are for Debian's Python, which may not be the first on the PATH.
if /usr/bin/python3 -c 'import h5py, scipy, xdist' 2>/dev/null; then python=/usr/bin/python3; fi
# Tests also wait, so there is one more worker than cores.
exec "$python" -m pytest tests --numprocesses=$(($(nproc) + 1)) --maxprocesses=6 "$@"
