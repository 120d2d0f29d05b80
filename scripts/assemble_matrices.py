from readtrend.pipeline.assemble_matrices import assemble
from readtrend.workflow.job import running

with running(snakemake) as job:
    assemble(
        job.config,
        job.input.genes,
        job.shard,
        job.input.cohort,
        job.input.sites,
        job.input.manifest,
        job.input.listed,
        job.output.matrices,
        job.output.coverage,
    )
