from readtrend.pipeline.export_summary import summarise_scores
from readtrend.pipeline.trait_shard import TraitFiles
from readtrend.workflow.job import running

with running(snakemake) as job:
    outputs = job.output.scores, job.output.pairs, job.output.recessive
    summarise_scores(job.config, TraitFiles.of(job.input), *outputs)
