#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh SECONDS [TARGET...]
# Fuzzes each target, or all, for so long; 0 only replays the corpus. It needs the build that tests/sanitize.sh
# makes, where the corpus stays and an input that fails is left.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tests/support/sanitizers.sh
. tests/support/sanitizers.sh

export build=$PWD/build/sanitized extent=-max_total_time=$1
(($1 > 0)) || extent=-runs=0
/usr/bin/python3 tests/fuzz/seeds.py "$build/corpus"

fuzz() {
  local folder status=0
  folder=$(mktemp -d -p /dev/shm)
  (cd "$folder" && "$build/rankwise_fuzz" "--target=$1" "$extent" -timeout=25 -max_len=2048 \
    -malloc_limit_mb=1024 -close_fd_mask=3 -artifact_prefix="$build/$1-" "$build/corpus/$1") 2>"$build/$1.log" || status=$?
  rm -r "$folder"
  if ((status == 0)); then echo "$1: $(tail -n 1 "$build/$1.log")"; else tail -n 60 "$build/$1.log"; fi
  return "$status"
}
export -f fuzz

# shellcheck disable=SC2016 # Each shell expands this itself.
if (($# > 1)); then printf '%s\n' "${@:2}"; else "$build/rankwise_fuzz"; fi | xargs -P "$(nproc)" -n 1 bash -c 'fuzz "$0"'
