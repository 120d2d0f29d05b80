from readtrend.pipeline.list_sites import list_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(list_sites)
