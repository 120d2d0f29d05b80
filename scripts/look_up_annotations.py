from readtrend.pipeline.annotate_sites import look_up_annotations
from readtrend.workflow.job import running

with running(snakemake) as job:
    look_up_annotations(
        job.config,
        job.input.genes,
        int(job.wildcards.number),
        job.params.fields,
        job.input.sites,
        job.output.entries,
    )
