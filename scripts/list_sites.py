from readtrend.pipeline.list_sites import list_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    list_sites(job.input.genes, job.input.sites, job.output.vcf)
