from readtrend.pipeline.compute_posteriors import compute_posteriors
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(compute_posteriors)
