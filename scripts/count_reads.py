from pathlib import Path

from readtrend.counts.count import count_person
from readtrend.counts.header import Filters
from readtrend.counts.layout import read_layout
from readtrend.workflow.job import running

with running(snakemake) as job:
    reference, counting = Path(job.params.reference), job.plan.counting
    layout, filters = read_layout(job.input.targets), Filters(**job.params.reads)
    for sample, paths in counting.bundles[job.wildcards.bundle].items():
        store = job.files.counts / counting.stores[sample]
        if not store.exists():
            print(f"Counting {sample}", flush=True)
            alignments = [Path(path) for path in paths]
            count_person(sample, alignments, reference, layout, filters, store)
    job.output.counted.touch()
