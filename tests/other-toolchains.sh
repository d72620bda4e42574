#!/usr/bin/env bash
# Builds with other toolchains than the system's, which micromamba installs from conda-forge under build/. Each
# takes too long for CI's usual run.
#
#   tests/other-toolchains.sh newest [OPTIONS OF PYTEST]   current GCC and libraries, with MPICH; runs the tests
#   tests/other-toolchains.sh oldest-cuda                  the least CUDA that is supported; needs NCCL and GCC 12 or 11
#   tests/other-toolchains.sh all-gpus                     the system's CUDA; compiles the kernels for every architecture
#   tests/other-toolchains.sh wheel                        pip builds the Python package, and its tests run on the wheel
set -euo pipefail
cd "$(dirname "$0")/.."

kind=${1-}
folder=$PWD/build/$kind
prefix=${PREFIX:-$folder/prefix}

install() { [[ -d $prefix ]] || micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@"; }
configure() { cmake -S . -B "$folder" -G Ninja --log-level=NOTICE -DRANKWISE_WERROR=ON "$@"; }
build() { cmake --build "$folder" --parallel "$(nproc)" "$@"; }

case $kind in
  newest)
    jobs/install-packages.sh build test
    install c-compiler cxx-compiler cmake ninja mpich 'hdf5=*=mpi_mpich*' 'libnetcdf=*=mpi_mpich*' libboost-devel fmt \
      libhwy nlohmann_json xxhash zlib libdeflate blosc zstd pugixml libiconv gtest libparquet libabseil
    ln -sfn /usr/include/protozero "$prefix/include/protozero" # conda-forge lacks these headers.
    export PATH=$prefix/bin:$PATH CC=$prefix/bin/cc CXX=$prefix/bin/c++
    configure -DCMAKE_PREFIX_PATH="$prefix" -DRANKWISE_CUDA=OFF -DRANKWISE_TESTS=ON
    build
    exec tests/run.sh --programs="$folder" "${@:2}"
    ;;
  oldest-cuda)
    jobs/install-packages.sh build
    install cuda-{nvcc-impl,cudart-dev,cudart-static,cccl}=12.0
    CUDACXX=$prefix/bin/nvcc configure
    build
    ;;
  all-gpus)
    jobs/install-packages.sh build
    configure -DCMAKE_CUDA_ARCHITECTURES="$(nvcc --list-gpu-code | sed -n 's/^sm_//p' | awk '$1 >= 75 { print $1 "-real" }' | paste -sd';')"
    build --target rankwise_kernels
    ;;
  wheel)
    jobs/install-packages.sh build python
    jobs/build.sh
    /usr/bin/python3 -m venv --clear "$folder"
    "$folder/bin/pip" wheel -q --no-deps --wheel-dir "$folder" .
    "$folder/bin/pip" install -q -r tests/python/requirements.txt "$folder"/rankwise-*.whl
    RANKWISE_COMMAND=$PWD/build/rankwise exec "$folder/bin/python" -m pytest --confcutdir=tests/python tests/python
    ;;
  *)
    echo "Usage: $0 newest|oldest-cuda|all-gpus|wheel" >&2
    exit 2
    ;;
esac
