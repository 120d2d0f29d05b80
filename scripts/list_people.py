from readtrend.pipeline.aggregate import write_people
from readtrend.pipeline.people_files import PeopleFiles
from readtrend.pipeline.study.traits import Trait
from readtrend.workflow.job import running

with running(snakemake) as job:
    people = job.call(PeopleFiles).read(job.input.trait and Trait.read(job.input.trait))
    write_people(people, job.output.quality, job.output.relatives, job.output.ledger)
