from readtrend.pipeline.fit_ltt import fit_ltt
from readtrend.workflow.job import running

with running(snakemake) as job:
    fit_ltt(
        job.config,
        job.input.genes,
        job.shard,
        job.input.cohort,
        job.input.read_model,
        job.input.sites,
        job.input.matrices,
        job.output.genes,
        job.output.variants,
        job.output.fits,
    )
