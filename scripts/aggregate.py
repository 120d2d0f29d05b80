from readtrend.pipeline.aggregate import aggregate
from readtrend.results.shards import ShardFiles
from readtrend.workflow.job import running

with running(snakemake) as job:
    columns = [getattr(job.input, name) for name in ShardFiles._fields]
    shards = [ShardFiles(*files) for files in zip(*columns, strict=True)]
    aggregate(
        job.config,
        job.input.cohort,
        job.input.read_model,
        job.input.quality,
        shards,
        job.output.genes.parent,
    )
