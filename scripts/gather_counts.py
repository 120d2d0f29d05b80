from readtrend.counts.gather import write_manifest
from readtrend.workflow.job import running

with running(snakemake) as job:
    stores = {sample: job.files.counts / name for sample, name in job.plan.counting.stores.items()}
    write_manifest(stores, job.output.manifest)
