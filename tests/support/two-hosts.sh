#!/usr/bin/env bash
# Runs mpirun on two hosts, near and far, that are namespaces of this machine and reach only one another.
# They share all files except those in the folder $UNSHARED, if that is set. Two ranks run on near, one on far.
set -euo pipefail

case $1 in
--on-far) exec nsenter --target "$FAR" --net --uts --mount sh -c "${*:3}" ;; # in place of ssh
--on-near) shift ;;
*) exec unshare --map-root-user --net --uts --pid --fork --kill-child --mount-proc "$0" --on-near "$@" ;;
esac

hostname near
exec 3< <(unshare --net --uts --mount sh -c 'echo $$ && exec sleep infinity')
read -r FAR <&3
export FAR
ip link add name cable type veth peer name cable netns "$FAR"
connect() { echo "ip link set lo up && ip address add $1/24 dev cable && ip link set cable up"; }
sh -c "$(connect 192.0.2.1)"
"$0" --on-far far "hostname far && $(connect 192.0.2.2)${UNSHARED:+ && mount -t tmpfs none $UNSHARED}"

# Open MPI names its files after process numbers, which every run of this script has the same.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
TMPDIR=$scratch mpirun --mca plm_rsh_agent "$0 --on-far" --mca btl self,tcp --host 192.0.2.1:2,192.0.2.2:1 -n 3 --bind-to none "$@"
