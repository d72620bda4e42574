#!/usr/bin/env bash
# Builds for CPUs in build/sanitized, with Clang's address and undefined-behaviour sanitizers, and runs the tests
# there. Arguments go to pytest. $TARGETS may name fewer programs to build, and $CXXFLAGS other flags than
# those that fuzzing needs.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/support/sanitizers.sh
. tests/support/sanitizers.sh

jobs/install-packages.sh build test sanitize
CC=clang CXX=clang++ cmake -S . -B build/sanitized -G Ninja --log-level=NOTICE -DRANKWISE_SANITIZE=ON -DRANKWISE_CUDA=OFF \
  -DRANKWISE_ARROW=OFF  -DRANKWISE_TESTS=ON -DRANKWISE_WERROR=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="${CXXFLAGS:--O1 -fsanitize=fuzzer-no-link}"
read -ra targets <<<"${TARGETS:-all}"
GLIBC_TUNABLES=glibc.malloc.hugetlb=1 cmake --build build/sanitized --parallel "$(nproc)" --target "${targets[@]}"
# Ranks start sooner if Open MPI looks for no networks or devices.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp HWLOC_COMPONENTS=-linuxio HWLOC_PLUGINS_PATH=
exec tests/run.sh --programs=build/sanitized "$@"
