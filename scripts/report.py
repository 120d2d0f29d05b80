from readtrend.report.page import write_report
from readtrend.workflow.job import running

with running(snakemake) as job:
    write_report(job.input.page, job.output.report)
