# shellcheck shell=bash
# MPI and HDF5 keep memory until the process ends, so leaks are not looked for.
export ASAN_OPTIONS=detect_leaks=0:abort_on_error=1 UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1
