from readtrend.pipeline.annotate_sites import annotate_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(annotate_sites, looked_up=job.input.entries or [])
