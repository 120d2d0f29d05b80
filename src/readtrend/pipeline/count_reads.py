"""Make one person's store, from their alignments or from a store over other targets."""

from collections.abc import Sequence
from pathlib import Path

from readtrend.counts.count import count_person
from readtrend.counts.header import Header
from readtrend.counts.layout import Stretch
from readtrend.counts.recut import recut_store


def make_store(
    header: Header,
    inputs: Sequence[Path],
    is_counted: bool,
    reference: Path,
    layout: Sequence[Stretch],
    output: Path,
) -> None:
    """`inputs` are alignments or, if the person is counted already, one store."""
    if is_counted:
        print(f"Taking the counts of {header.sample} from {inputs[0]}", flush=True)
        recut_store(inputs[0], header, layout, output)
    else:
        print(f"Counting {header.sample}", flush=True)
        sample, filters = header.sample, header.filters
        count_person(sample, inputs, reference, layout, filters, output, header.reference)
