from readtrend.pipeline.fit_ltt import fit_ltt
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(fit_ltt, gene_rows=job.shard)
