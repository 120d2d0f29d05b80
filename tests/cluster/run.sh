#!/usr/bin/env bash
# Run the demo on a real one-node Slurm, and compare its genes.tsv with a local run's.
# Usage, as root: run.sh READTREND
#
# The cluster lives in its own network, mount and process namespaces. It listens on a private
# loopback, leaves the machine's own Slurm alone, and ends when this script does.
set -euo pipefail

readtrend=$(realpath "$1")
here=$(dirname "$(realpath "$0")")

if [[ $$ != 1 ]]; then
    for tool in slurmctld slurmd munged ip; do
        command -v $tool >/dev/null || {
            echo "$tool is missing. On Debian: apt-get install slurm-wlm munge iproute2" >&2
            exit 1
        }
    done
    state=$(mktemp -d)
    trap '[[ $? == 0 ]] && rm -rf "$state" || echo "The logs are in $state" >&2' EXIT
    unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$readtrend" "$state"
    exit
fi

state=$2
hostname localhost  # The one name that resolves to the loopback everywhere.
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # Slurm resolves no names while 127.0.0.1 is the only address.

# srun looks for its config in the default place, whatever SLURM_CONF says.
mount -t tmpfs tmpfs /etc/slurm
mount -t tmpfs -o mode=755 tmpfs /run
sed "s|STATE|$state|; s|CORES|$(nproc)|" "$here/slurm.conf" >/etc/slurm/slurm.conf
mkdir /run/munge
mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --log-file "$state/munge.log" --seed-file "$state/seed"
slurmctld
slurmd
timeout 60 sh -c 'until sinfo --noheader --format %T | grep -qx idle; do sleep 1; done'

cd "$state"
"$readtrend" demo "on slurm" --profile slurm \
    --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1
"$readtrend" run "on slurm/config.yaml" --config outdir=local
cmp "on slurm/results/genes.tsv" "on slurm/local/genes.tsv"

completed=$(grep -c JobState=COMPLETED "$state/jobs.txt")
scontrol shutdown
echo "Slurm ran $completed jobs, and their genes.tsv equals the local run's."
