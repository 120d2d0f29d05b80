from readtrend.variants.listed import index_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    index_sites(job.config, job.files.genes, job.output.listed)
