from readtrend.pipeline.sum_gene_sets import sum_gene_sets
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(sum_gene_sets)
