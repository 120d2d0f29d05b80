# PBS Professional and OpenPBS, with job history enabled.
executor: cluster-generic
jobs: 500
retries: 2
latency-wait: 60
cluster-generic-submit-cmd: >-
  qsub -V -N readtrend.{rule} -j oe -o {log:q}.scheduler
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime={resources.runtime}:00
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: qdel
