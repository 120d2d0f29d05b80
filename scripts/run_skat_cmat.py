from readtrend.pipeline.run_skat_cmat import run_skat_cmat
from readtrend.workflow.job import running

with running(snakemake) as job:
    run_skat_cmat(job.config, job.input.cohort, job.input.fits, job.output.genes)
