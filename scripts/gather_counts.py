from readtrend.pipeline.gather_counts import gather_counts
from readtrend.workflow.job import running

with running(snakemake) as job:
    stores = {sample: job.files.counts / name for sample, name in job.plan.counting.stores.items()}
    gather_counts(stores, job.input.cohort, job.output.manifest, job.output.dropped)
    job.plan.counting.vouch_for_stores(job.files)
