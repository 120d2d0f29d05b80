from readtrend.pipeline.compute_posteriors import compute_posteriors
from readtrend.workflow.job import running

with running(snakemake) as job:
    compute_posteriors(
        job.config,
        job.input.cohort,
        job.input.read_model,
        job.input.sites,
        job.input.matrices,
        job.output.evidence,
        job.output.vcf,
    )
