from readtrend.pipeline.estimate_read_model import estimate_read_model
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(estimate_read_model)
