from readtrend.association.stage import run_skat_cmat
from readtrend.workflow.job import running

with running(snakemake) as job:
    run_skat_cmat(job.config, job.files.cohort, job.input.fits, job.output.genes)
