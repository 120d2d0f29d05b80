from readtrend.pipeline.find_people import find_people
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(find_people)
