from readtrend.pipeline.select_sites import select_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(select_sites)
