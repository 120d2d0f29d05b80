from readtrend.pipeline.aggregate import aggregate
from readtrend.pipeline.trait_shard import TraitFiles
from readtrend.results.shards import ShardFiles
from readtrend.workflow.job import running

with running(snakemake) as job:
    columns = [getattr(job.input, name) for name in ShardFiles._fields]
    shards = [ShardFiles(*files) for files in zip(*columns, strict=True)]
    aggregate(
        job.config,
        job.input.cohort,
        TraitFiles.of(job.input),
        job.input.quality,
        shards,
        job.output.genes.parent,
    )
