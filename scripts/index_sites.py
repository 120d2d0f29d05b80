from readtrend.pipeline.index_sites import index_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    index_sites(job.config, job.input.genes, job.output.listed)
