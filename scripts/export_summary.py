from readtrend.pipeline.export_summary import SummaryFiles, export_summary
from readtrend.workflow.job import running

with running(snakemake) as job:
    files = SummaryFiles(*(getattr(job.input, name) for name in SummaryFiles._fields))
    export_summary(job.config, files, job.output.summary)
