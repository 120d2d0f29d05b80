from readtrend.pipeline.fit_ltt import fit_ltt
from readtrend.pipeline.trait_shard import TraitFiles
from readtrend.workflow.job import running

with running(snakemake) as job:
    fit_ltt(job.config, TraitFiles.of(job.input), job.shard, job.output.genes, job.output.variants)
