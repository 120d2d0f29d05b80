from readtrend.report.page import write_report
from readtrend.results.results import Summary
from readtrend.workflow.job import running

with running(snakemake) as job:
    summary = Summary.read(job.input.facts, job.input.ranked)
    write_report(summary, job.output.report, job.output.figures, job.params.traits_page)
