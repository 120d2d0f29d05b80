from readtrend.workflow.job import running
from readtrend.workflow.record import record_run
from readtrend.workflow.results import tidy

with running(snakemake) as job:
    record_run(job.plan, job.output.config, job.output.run)
    tidy(job.files, job.plan.shards)
