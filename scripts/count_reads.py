from pathlib import Path

from readtrend.counts.count import count_person
from readtrend.workflow.job import running

with running(snakemake) as job:
    reference, counting = Path(job.params.reference), job.plan.counting
    for sample, paths in counting.bundles[job.wildcards.bundle].items():
        store = job.files.counts / counting.stores[sample]
        if not store.exists():
            print(f"Counting {sample}", flush=True)
            alignments = [Path(path) for path in paths]
            count_person(alignments, reference, job.input.targets, store, **job.params.reads)
    job.output.counted.touch()
