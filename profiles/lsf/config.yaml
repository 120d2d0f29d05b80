# IBM Spectrum LSF. grep takes the job's number from among all that bsub prints.
executor: cluster-generic
jobs: 500
retries: 2
latency-wait: 60
cluster-generic-submit-cmd: >-
  mkdir -p "$(dirname {log:q})" &&
  sh -c 'bsub "$@" | grep -oE "Job <[0-9]+> is submitted" | grep -oE "[0-9]+"' sh
  -J readtrend.{rule} -o {log:q}.scheduler -n {threads} -W {resources.runtime}
  -M {resources.mem_mb}MB -R "rusage[mem={resources.mem_mb}MB]"
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: bkill
