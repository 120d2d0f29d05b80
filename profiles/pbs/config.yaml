# PBS Professional and OpenPBS, with job history enabled. grep takes the job's id from qsub.
executor: cluster-generic
jobs: 500
retries: 2
latency-wait: 60
cluster-generic-submit-cmd: >-
  mkdir -p "$(dirname {log:q})" &&
  sh -c 'qsub "$@" | grep -xE "[0-9]+([.][^ ]+)?"' sh
  -V -N readtrend.{rule} -j oe -o {log:q}.scheduler
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime={resources.runtime}:00
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: qdel
