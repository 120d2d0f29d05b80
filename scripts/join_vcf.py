from readtrend.results.posteriors_vcf import join_vcf
from readtrend.workflow.job import running

with running(snakemake) as job:
    join_vcf(job.input.parts, job.output.vcf, job.output.index)
