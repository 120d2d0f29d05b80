from readtrend.pipeline.aggregate import Outputs, aggregate
from readtrend.pipeline.result_inputs import read_inputs
from readtrend.workflow.job import running

with running(snakemake) as job:
    aggregate(job.call(read_inputs), Outputs(**vars(job.output)))
