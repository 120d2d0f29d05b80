from readtrend.pipeline.aggregate import write_igv_script
from readtrend.pipeline.study.cohort import read_alignments
from readtrend.workflow.job import running

with running(snakemake) as job:
    alignments = read_alignments(job.config)
    write_igv_script(job.input.sitters, alignments, job.config.reference, job.output.script)
