#!/usr/bin/env bash
# Builds for CPUs in build/sanitized, with Clang's address and undefined-behaviour sanitizers, and runs the tests
# there. Arguments go to pytest. $TARGETS may name fewer programs to build.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/support/sanitizers.sh
. tests/support/sanitizers.sh

jobs/install-packages.sh build test sanitize
CC=clang CXX=clang++ cmake -S . -B build/sanitized -G Ninja --log-level=NOTICE -DRANKWISE_SANITIZE=ON -DRANKWISE_CUDA=OFF \
  -DRANKWISE_TESTS=ON -DRANKWISE_WERROR=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="${CXXFLAGS:--O1}" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=32
read -ra targets <<<"${TARGETS:-all}"
cmake --build build/sanitized --parallel "$(nproc)" --target "${targets[@]}"
exec tests/run.sh --programs=build/sanitized "$@"
