from readtrend.pipeline.find_people import find_people
from readtrend.workflow.job import running

with running(snakemake) as job:
    find_people(
        job.config,
        job.input.cohort,
        job.input.sites,
        job.input.matrices,
        job.output.people,
        job.output.relatives,
        job.output.checks,
    )
