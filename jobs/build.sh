#!/usr/bin/env bash
# Builds build/rankwise, for GPUs too if nvcc is found. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
cmake -S . -B build --log-level=NOTICE "$@"
# Compilers spend much time on small pages.
GLIBC_TUNABLES=glibc.malloc.hugetlb=1 cmake --build build --parallel "$(nproc)"
