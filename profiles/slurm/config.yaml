executor: slurm
jobs: 500
retries: 2
latency-wait: 60
# squeue works with or without an accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
