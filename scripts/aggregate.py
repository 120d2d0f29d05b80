from itertools import zip_longest

from readtrend.pipeline.aggregate import Outputs, aggregate
from readtrend.pipeline.people_files import PeopleFiles
from readtrend.pipeline.result_inputs import ShardFiles, read_inputs
from readtrend.pipeline.trait_shard import TraitFiles
from readtrend.workflow.job import running

with running(snakemake) as job:
    columns = (getattr(job.input, name) or [] for name in ShardFiles._fields)
    shards = [ShardFiles(*files) for files in zip_longest(*columns)]
    of_trait, of_people = TraitFiles.of(job.input), PeopleFiles.of(job.input)
    inputs = read_inputs(job.config, of_trait, of_people, shards, job.input.gene_sets)
    outputs = Outputs(*(getattr(job.output, name) for name in Outputs._fields))
    aggregate(inputs, outputs)
