from readtrend.pipeline.weigh_variants import weigh_variants
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(weigh_variants)
