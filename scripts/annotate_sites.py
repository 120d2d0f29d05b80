from readtrend.pipeline.annotate_sites import annotate_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    annotate_sites(
        job.config,
        job.input.genes,
        job.shard,
        job.input.sites,
        job.input.matrices,
        job.input.listed,
        job.input.entries or [],
        job.output.sites,
    )
