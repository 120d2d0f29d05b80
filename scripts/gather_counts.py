from readtrend.counts.gather import write_manifest
from readtrend.workflow.job import running

with running(snakemake) as job:
    write_manifest({sample: job.store(sample) for sample in job.plan.stores}, job.output.manifest)
