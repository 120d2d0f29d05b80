from readtrend.pipeline.export_summary import summarise_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    summarise_sites(job.input.genes, job.input.sites, job.input.evidence, job.output.sites)
