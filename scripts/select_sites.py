from readtrend.pipeline.select_sites import select_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    select_sites(
        job.config,
        job.files.genes,
        job.shard,
        job.files.cohort,
        job.input.manifest,
        job.input.listed,
        job.output.sites,
    )
