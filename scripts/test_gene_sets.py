from readtrend.pipeline.sum_gene_sets import sum_gene_sets
from readtrend.pipeline.trait_shard import TraitFiles
from readtrend.workflow.job import running

with running(snakemake) as job:
    sum_gene_sets(job.config, TraitFiles.of_every_shard(job.input), job.output.sets)
