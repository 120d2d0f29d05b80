# IBM Spectrum LSF. grep takes the job's number from bsub's sentence.
executor: cluster-generic
jobs: 500
retries: 2
latency-wait: 60
cluster-generic-submit-cmd: >-
  sh -c 'bsub -J readtrend.{rule} -o {log:q}.scheduler -n {threads} -W {resources.runtime}
  -M {resources.mem_mb}MB -R "rusage[mem={resources.mem_mb}MB]" "$0" | grep -oE -m1 "[0-9]+"'
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: bkill
