# Grid Engine. grep takes the job's number from among all that qsub prints.
executor: cluster-generic
jobs: 500
retries: 2
latency-wait: 60
cluster-generic-submit-cmd: >-
  mkdir -p "$(dirname {log:q})" &&
  sh -c 'qsub "$@" | grep -xE "[0-9]+"' sh
  -terse -cwd -V -S /bin/sh -N readtrend.{rule} -j y -o {log:q}.scheduler
  -l mem_free={resources.mem_mb}M,h_rt=0:{resources.runtime}:0
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: qdel
