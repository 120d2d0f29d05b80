from readtrend.pipeline.export_summary import export_summary
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(export_summary)
