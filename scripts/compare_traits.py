from functools import partial

from readtrend.pipeline.people_files import PeopleFiles
from readtrend.report.traits import write_comparison
from readtrend.results.results import Summary
from readtrend.workflow.job import running

with running(snakemake) as job:
    traits = zip(job.params.pages, job.input.facts, job.input.ranked, strict=True)
    summaries = {page: partial(Summary.read, *files) for page, *files in traits}
    write_comparison(summaries, job.call(PeopleFiles).read(None), job.output.page)
