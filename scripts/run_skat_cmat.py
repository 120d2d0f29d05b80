from readtrend.pipeline.run_skat_cmat import run_skat_cmat
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(run_skat_cmat)
