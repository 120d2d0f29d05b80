from readtrend.counts.container import read_header
from readtrend.counts.gather import write_manifest
from readtrend.workflow.job import running

with running(snakemake) as job:
    stores = {sample: job.files.counts / name for sample, name in job.plan.counting.stores.items()}
    headers = {sample: read_header(path) for sample, path in stores.items()}
    write_manifest(stores, headers, job.output.manifest)
