from readtrend.pipeline.export_statistics import export_statistics
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(export_statistics)
