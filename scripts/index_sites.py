from readtrend.pipeline.index_sites import index_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(index_sites)
