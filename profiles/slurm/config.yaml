executor: slurm
jobs: 500
retries: 2
latency-wait: 60
# squeue forgets a job soon after it ends. `readtrend run` turns to it only without accounting.
slurm-status-command: sacct
slurm-init-seconds-before-status-checks: 10
