from readtrend.pipeline.export_statistics import export_statistics
from readtrend.workflow.job import running

with running(snakemake) as job:
    export_statistics(
        job.input.genes,
        job.input.trait,
        job.input.people,
        job.input.variants,
        job.output.data,
        job.output.metadata,
    )
