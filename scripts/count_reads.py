from pathlib import Path

from readtrend.counts.header import Header
from readtrend.counts.layout import read_layout
from readtrend.pipeline.count_reads import make_store
from readtrend.workflow.job import running

with running(snakemake) as job:
    reference, layout = Path(job.params.reference), read_layout(job.input.targets)
    for sample, order in job.plan.counting.bundles[job.wildcards.bundle].items():
        store = job.files.counts / job.plan.counting.stores[sample]
        header, inputs = Header.from_json(order["header"]), [*map(Path, order["inputs"])]
        make_store(header, inputs, order["is_counted"], reference, layout, store)
    job.output.counted.touch()
