from readtrend.pipeline.gather_known import gather_known
from readtrend.workflow.job import running

with running(snakemake) as job:
    gather_known(job.input.genes, job.input.sites, job.input.evidence, job.output.known)
