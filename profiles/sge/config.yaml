# Grid Engine.
executor: cluster-generic
jobs: 500
retries: 2
latency-wait: 60
cluster-generic-submit-cmd: >-
  qsub -terse -cwd -V -S /bin/sh -N readtrend.{rule} -j y -o {log:q}.scheduler
  -l mem_free={resources.mem_mb}M,h_rt=0:{resources.runtime}:0
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: qdel
