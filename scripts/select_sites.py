from readtrend.pipeline.select_sites import select_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    select_sites(
        job.config,
        job.input.genes,
        job.shard,
        job.input.cohort,
        job.input.manifest,
        job.input.listed,
        job.output.sites,
    )
