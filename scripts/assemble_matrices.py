from readtrend.pipeline.assemble_matrices import assemble
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(assemble)
