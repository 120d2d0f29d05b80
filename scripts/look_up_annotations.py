from readtrend.pipeline.annotate_sites import look_up_annotations
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(look_up_annotations, number=int(job.wildcards.number), fields=job.params.fields)
