from readtrend.pipeline.trait_shard import TraitFiles
from readtrend.pipeline.weigh_variants import weigh_variants
from readtrend.workflow.job import running

with running(snakemake) as job:
    weigh_variants(job.config, TraitFiles.of(job.input), job.output.variants)
