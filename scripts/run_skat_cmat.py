from readtrend.pipeline.run_skat_cmat import run_skat_cmat
from readtrend.pipeline.trait_shard import TraitFiles
from readtrend.workflow.job import running

with running(snakemake) as job:
    run_skat_cmat(job.config, TraitFiles.of(job.input), job.input.trends, job.output.genes)
