#!/usr/bin/env bash
# Run the demo on a real one-node cluster, and compare its genes.tsv with a local run's.
# Usage, as root: run.sh READTREND slurm|sge
#
# The cluster lives in its own network, mount and process namespaces. It listens on a private
# loopback, leaves the machine's own scheduler alone, and ends when this script does.
set -euo pipefail

readtrend=$(realpath "$1")
scheduler=$2
here=$(dirname "$(realpath "$0")")
source "$here/$scheduler.sh"

if [[ $$ != 1 ]]; then
    for tool in $tools ip; do
        command -v $tool >/dev/null || {
            echo "$tool is missing. On Debian: apt-get install $packages iproute2" >&2
            exit 1
        }
    done
    state=$(mktemp -d)
    trap '[[ $? == 0 ]] && rm -rf "$state" || echo "The logs are in $state" >&2' EXIT
    unshare --net --mount --uts --pid --fork --kill-child --mount-proc \
        "$0" "$readtrend" "$scheduler" "$state"
    exit
fi

state=$3
cd "$state"
ip link set lo up
start_cluster

# A retry would hide a job that fails at first.
"$readtrend" demo "on a cluster" --profile "$scheduler" --retries 0 \
    --seconds-between-status-checks 1 $options
"$readtrend" run "on a cluster/config.yaml" --config outdir=local
cmp "on a cluster/results/genes.tsv" "on a cluster/local/genes.tsv"
echo "$scheduler ran $(completed_jobs) jobs, and their genes.tsv equals the local run's."
