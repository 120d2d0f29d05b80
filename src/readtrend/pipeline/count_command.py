"""`readtrend count`: a store for each person, which any study can list in place of alignments."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

from readtrend.counts.container import DamagedStore, is_whole, read_header
from readtrend.counts.header import SUFFIX, describe
from readtrend.errors import InputError
from readtrend.formats.problems import Problems
from readtrend.pipeline.config.loading import load_config
from readtrend.pipeline.count_reads import make_store
from readtrend.pipeline.genes import read_genes
from readtrend.pipeline.study.check_alignments import check_sources
from readtrend.pipeline.study.cohort import read_alignments
from readtrend.pipeline.study.stores import StoreFinder, layout_of


def count_into(config_path: Path, directory: Path, cores: int | None = None) -> None:
    """Count everybody who has no store in the folder yet. No file there is ever replaced."""
    config = load_config(config_path)
    if config.allele_depths or not config.reference:
        raise InputError(f"{config_path}: only alignments are counted. Remove `allele_depths`.")
    files, layout = read_alignments(config), layout_of(read_genes(config))
    if not files:
        raise InputError(f"{config.samples} lists nobody with an alignment. Add some.")
    finder, problems = StoreFinder(config, layout), Problems()
    outputs = _outputs(list(files), directory)
    done = {sample for sample, output in outputs.items() if output.exists()}
    for sample in sorted(done):
        with problems.noted():
            listed, store = describe(map(Path, files[sample])), outputs[sample]
            if why := finder.difference(listed, read_header(store), store):
                problems.append(f"{store}: Counted {why}. Move it, or choose another folder.")
            elif not is_whole(store):  # The alignments may be deleted on this command's word.
                raise DamagedStore(store)
    with problems.noted():
        sources = check_sources(config, files, finder, done)
    problems.raise_any()

    jobs = [
        (
            source.header,
            source.inputs,
            bool(source.store),
            config.reference,
            layout,
            outputs[sample],
        )
        for sample, source in sources.items()
    ]
    if cores == 1 or len(jobs) < 2:
        for job in jobs:
            make_store(*job)
    else:
        with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(_make_in_worker, *zip(*jobs, strict=True)))
    print(f"{directory} has the stores of {len(files):,} people, {len(jobs):,} of them new.")
    print("They identify people as their genomes do: share them only as you would the reads.")


def _make_in_worker(*job: Any) -> None:
    try:
        make_store(*job)
    except InputError as error:  # Its subclasses would not survive the way back.
        raise InputError(*error.problems) from None


def _outputs(samples: list[str], directory: Path) -> dict[str, Path]:
    """Signs that a file's name cannot hold are written as in a URL."""
    unsafe = set('/\\%:*?"<>|')
    names = {
        sample: "".join(quote(sign, safe="") if sign in unsafe else sign for sign in sample)
        for sample in samples
    }
    return {sample: directory / f"{name}{SUFFIX}" for sample, name in names.items()}
