#!/usr/bin/env bash
# Runs rankwise with one rank on each visible GPU of this host. Each is bound to its own share of the cores
# that are nearest to its GPU. The arguments go to rankwise, which is found beside this script, in the build
# folder, on the PATH or as $RANKWISE.
#
#   jobs/one-node.sh apsp roads.gr -o distances.h5
#   CUDA_VISIBLE_DEVICES=2,3 jobs/one-node.sh doctor
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
rankwise=${RANKWISE:-$(PATH=$here:$here/../build:$PATH command -v rankwise || echo rankwise)}

# CUDA then counts GPUs as nvidia-smi does. Rank n takes the n-th that is visible.
export CUDA_DEVICE_ORDER=PCI_BUS_ID
query_gpus() { nvidia-smi --format=csv,noheader --query-gpu="$1" "${@:2}" 2>/dev/null; }
visible=${CUDA_VISIBLE_DEVICES-$(query_gpus index | grep -x '[0-9]*' | paste -sd, || true)}
IFS=, read -ra listed <<<"${visible// /}"
gpus=()
for gpu in "${listed[@]}"; do
  [[ $gpu =~ ^([0-9]+$|GPU-|MIG-) ]] || break # CUDA's list ends at an entry that is neither an index nor a UUID.
  gpus+=("$gpu")
done
if ((${#gpus[@]} == 0)); then
  echo "$(basename "$0"): no GPU is visible, so one rank runs on the CPUs" >&2
  exec "$rankwise" "$@"
fi

# From a list such as 0-3,8 to one number a line.
expand_list() { tr , '\n' | while IFS=- read -r first last; do seq "$first" "${last:-$first}"; done; }

# The threads of one core stand together, so that two ranks do not share it.
allowed=$(lscpu -p=CORE,CPU | grep -v '^#' | sort -t, -k1,1n -k2,2n | cut -d, -f2 |
  grep -Fxf <(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status | expand_list))

cores_near() {
  local bus near
  bus=$(query_gpus pci.bus_id --id="$1" | tr A-F a-f) || true
  near=/sys/bus/pci/devices/${bus: -12}/local_cpulist
  [[ -r $near ]] && grep -Fxf <(expand_list <"$near") <<<"$allowed" || echo "$allowed"
}

near=()
declare -A ranks_at served_at
for gpu in "${gpus[@]}"; do
  near+=("$(cores_near "$gpu" | paste -sd,)")
  ranks_at[${near[-1]}]=$((${ranks_at[${near[-1]}]:-0} + 1))
done

shares=()
for list in "${near[@]}"; do
  IFS=, read -ra cores <<<"$list"
  turn=${served_at[$list]:-0}
  served_at[$list]=$((turn + 1))
  first=$((turn * ${#cores[@]} / ${ranks_at[$list]}))
  end=$(((turn + 1) * ${#cores[@]} / ${ranks_at[$list]}))
  shares+=("$(IFS=, && echo "${cores[*]:first:end > first ? end - first : 1}")")
done

# shellcheck disable=SC2016 # Each rank expands this itself.
bind='read -ra shares <<<"$0" && exec taskset -c "${shares[${OMPI_COMM_WORLD_RANK:-$PMI_RANK}]}" "$@"'
# Open MPI and MPICH both take these options.
exec mpirun --host "localhost:${#gpus[@]}" -n "${#gpus[@]}" --bind-to none \
  bash -c "$bind" "${shares[*]}" "$rankwise" "$@"
