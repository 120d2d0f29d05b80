from readtrend.pipeline.export_summary import summarise_sites
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(summarise_sites)
