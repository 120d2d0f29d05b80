# Slurm, for run.sh.
tools="slurmctld slurmd munged"
packages="slurm-wlm munge"
options="--slurm-init-seconds-before-status-checks 1"

start_cluster() {
    hostname localhost  # The one name that resolves to the loopback everywhere.
    ip address add 127.0.0.2/8 dev lo  # Slurm resolves no names while 127.0.0.1 is the only address.

    # srun looks for its config in the default place, whatever SLURM_CONF says.
    mount -t tmpfs tmpfs /etc/slurm
    mount -t tmpfs -o mode=755 tmpfs /run
    sed "s|STATE|$state|; s|CORES|$(nproc)|" "$here/slurm.conf" >/etc/slurm/slurm.conf
    mkdir /run/munge
    mungekey --create --keyfile munge.key
    munged --force --key-file "$state/munge.key" --log-file "$state/munge.log" --seed-file "$state/seed"
    slurmctld
    slurmd
    timeout 60 sh -c 'until sinfo --noheader --format %T | grep -qx idle; do sleep 1; done'
}

completed_jobs() {
    grep -c JobState=COMPLETED jobs.txt
}
