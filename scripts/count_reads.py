from pathlib import Path

from readtrend.counts.count import count_person
from readtrend.workflow.job import running

with running(snakemake) as job:
    reference, filters = Path(job.plan.config["reference"]), job.plan.config["reads"]
    for sample in job.plan.bundles[job.wildcards.bundle]:
        if not job.store(sample).exists():
            print(f"Counting {sample}", flush=True)
            alignments = [Path(file) for file in job.plan.alignments[sample]]
            count_person(alignments, reference, job.files.targets, job.store(sample), **filters)
    job.output.receipt.touch()
