#!/usr/bin/env bash
# Installs the missing packages of the named sets (build, package, python, test, slurm, sanitize, lint) on Debian or Ubuntu.
# Elsewhere it says what is needed, and leaves it to the build to find it. Without an Arrow of the system's, `build`
# unpacks that of the pyarrow wheel in build/arrow.
set -euo pipefail

declare -A packages=(
  [build]="g++ cmake ninja-build libopenmpi-dev openmpi-bin libhdf5-openmpi-dev libboost-program-options-dev
           libboost-iostreams-dev libfmt-dev libhwy-dev nlohmann-json3-dev libxxhash-dev zlib1g-dev
           libnetcdf-mpi-dev libpugixml-dev libdeflate-dev libblosc-dev libzstd-dev libprotozero-dev libabsl-dev
           tzdata python3-pip"
  [package]="dpkg-dev file"
  [python]="python3-dev python3-venv"
  [test]="libgtest-dev python3-pytest python3-pytest-xdist python3-numpy python3-scipy python3-h5py
          python3-netcdf4 python3-xarray python3-sklearn python3-tables python3-networkx graphviz iproute2 cdo"
  [slurm]="slurmctld slurmd slurm-client munge"
  [sanitize]="clang lld libclang-rt-dev libomp-dev"
  [lint]="git clang-format clang-tidy libomp-dev shellcheck python3-venv"
)
declare -A in_words=(
  [build]="a C++20 compiler, CMake, Open MPI, parallel HDF5, Boost (Program_options, Iostreams), fmt, Highway,
    libdeflate, C-Blosc, Zstandard, netCDF-C, pugixml, protozero, xxHash and nlohmann-json; for Parquet also Abseil, and Arrow C++ or pip; for GPUs also the CUDA Toolkit and NCCL"
  [package]="dpkg-dev and file"
  [python]="Python 3.10 or later, with its headers and venv"
  [slurm]="slurmctld, slurmd and MUNGE"
  [test]="GoogleTest, Graphviz, CDO, and Python with pytest, pytest-xdist, NumPy, SciPy, scikit-learn, h5py, netCDF4,
    xarray, PyTables and NetworkX"
  [sanitize]="LLD, and Clang with its runtimes for sanitizers and OpenMP"
  [lint]="git, clang-format, clang-tidy, ShellCheck and Python's venv"
)

sets=" $* "
fetch_arrow() {
  local folder python=/usr/bin/python3
  folder=$(dirname "$0")/../build/arrow
  [[ $sets == *" build "* && ! -d $folder/pyarrow ]] || return 0
  pkg-config --atleast-version=21 parquet 2>/dev/null && return 0
  "$python" -m pip --version >/dev/null 2>&1 || python=python3
  "$python" -m pip install -q --no-deps --only-binary :all: --target "$folder" pyarrow==25.0.1 ||
    echo "Arrow could not be fetched. Going on, without Parquet." >&2
}
trap fetch_arrow EXIT

if ! command -v apt-get >/dev/null; then
  for set in "$@"; do echo "This is not Debian or Ubuntu. For '$set', install ${in_words[$set]}." >&2; done
  exit 0
fi

missing=()
for set in "$@"; do
  for package in ${packages[$set]}; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
done
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}" >&2
if ! { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}"; }; then
  echo "These could not be installed: ${missing[*]}. Going on, in case they are here by other means." >&2
fi
