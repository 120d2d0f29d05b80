from readtrend.pipeline.gather_known import gather_known
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(gather_known)
