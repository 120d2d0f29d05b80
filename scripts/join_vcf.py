from readtrend.results.posteriors_vcf import join_vcf
from readtrend.workflow.job import running

with running(snakemake) as job:
    job.call(join_vcf)
