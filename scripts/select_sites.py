from readtrend.pipeline.select_sites import select_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    given = job.input
    select_sites(job.config, given.genes, job.shard, given.manifest, given.listed, job.output.sites)
