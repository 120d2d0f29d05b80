from readtrend.pipeline.estimate_read_model import estimate_read_model
from readtrend.workflow.job import running

with running(snakemake) as job:
    estimate_read_model(
        job.config,
        job.input.cohort,
        job.input.people,
        job.input.sites,
        job.input.matrices,
        job.output.read_model,
        job.output.quality,
    )
