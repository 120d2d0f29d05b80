"""Write small studies' input files, and run the stages that read them."""

import numpy as np
import pandas as pd
import yaml

from readtrend.files import write_table
from readtrend.matrices.file import MatrixFile
from readtrend.matrices.writer import write_matrices
from readtrend.pipeline.annotate_sites import annotate_sites, look_up_annotations
from readtrend.pipeline.annotation_sources import Sources
from readtrend.pipeline.assemble_matrices import assemble
from readtrend.pipeline.config.loading import load_config
from readtrend.pipeline.genes import read_genes
from readtrend.pipeline.index_sites import index_sites
from readtrend.pipeline.select_sites import select_sites
from readtrend.pipeline.study.cohort import read_cohort

SHEET = "sample\tstatus\nA\tcase\nB\tcontrol\nC\tcontrol\n"


def configure(folder, **settings):
    """A config in which each setting that is several lines of text has become a file."""

    def as_file(key, value):
        if isinstance(value, dict) and key in ("groups", "people", "annotations"):
            return {inner: as_file(f"{key}.{inner}", text) for inner, text in value.items()}
        if isinstance(value, list):
            return [as_file(f"{key}.{number}", item) for number, item in enumerate(value)]
        if isinstance(value, bytes) or (isinstance(value, str) and "\n" in value):
            (folder / key).write_bytes(value if isinstance(value, bytes) else value.encode())
            return key
        return str(value) if hasattr(value, "exists") else value

    defaults = {"samples": SHEET, "genes": "1\t0\t100\tG\n"}
    if "reference" not in settings:
        defaults["allele_depths"] = vcf("1 10 . A C . . . AD 5,5 9,0 9,0")
    given = {key: as_file(key, value) for key, value in (defaults | settings).items()}
    (folder / "config.yaml").write_text(yaml.safe_dump(given, sort_keys=False))
    return load_config(folder / "config.yaml")


def vcf(*records, samples="A B C", header=()):
    """A VCF with no contig lines, from records whose columns are separated by spaces."""
    columns = "#CHROM POS ID REF ALT QUAL FILTER INFO" + (f" FORMAT {samples}" if samples else "")
    body = [line.replace(" ", "\t") for line in [columns, *records]]
    return "\n".join(["##fileformat=VCFv4.2", *header, *body, ""])


def sheet_of(samples):
    """A sample sheet in which every other person is a case."""
    return "sample\tstatus\n" + "".join(f"{name}\t{n % 2}\n" for n, name in enumerate(samples))


def select(config, genes_per_shard=10**6):
    """The sites of all shards; with allele depths, also each one's alt, depth and other reads."""
    work = config.outdir / "work"
    model = read_genes(config)
    genes, listed = work / "genes", work / "listed"
    model.write(genes)
    write_table(read_cohort(config), work / "cohort")
    index_sites(config, genes, listed)
    size = genes_per_shard
    shards = {work / f"sites{n}": range(n, n + size) for n in range(0, len(model.genes), size)}
    select_sites(config, genes, list(shards.values()), None, listed, list(shards))
    sources = Sources(config, model)
    fields, found = list(sources.fields), [work / f"found{n}" for n in range(len(sources.files))]
    for number, path in enumerate(found):
        look_up_annotations(config, genes, number, fields, list(shards), path)
    tables, matrices = [], work / "matrices"
    for sites, shard in shards.items():
        if config.allele_depths:
            given = work / "cohort", [sites], None, listed, [matrices], [work / "coverage"]
            assemble(config, genes, [shard], *given)
        else:
            shape = len(pd.read_parquet(sites)), len(pd.read_parquet(work / "cohort"))
            with write_matrices(matrices, *shape) as writer:
                writer.write(*np.zeros((3, *shape), dtype=int))
        annotate_sites(config, genes, shard, sites, matrices, listed, found, work / "annotated")
        table = pd.read_parquet(work / "annotated")
        if config.allele_depths:
            with MatrixFile(matrices) as matrix:
                counts = np.stack(matrix.counts(slice(None)), axis=1)
            table["reads"] = pd.Series(counts.tolist(), dtype=object)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def rows(table, columns):
    return list(table[columns.split()].itertuples(index=False, name=None))
