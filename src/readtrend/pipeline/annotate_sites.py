"""The stages that annotate the study's sites. Nothing before the evidence depends on them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import pysam

from readtrend.files import atomic, write_table
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.masks import Sources, study_masks
from readtrend.variants.alleles import ALLELE
from readtrend.variants.annotate import Companions, annotate, describe
from readtrend.variants.annotated import write_annotated
from readtrend.variants.codons import companions
from readtrend.variants.described import of_own_gene
from readtrend.variants.entries import RECORD, read_entries
from readtrend.variants.fields import find_field
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.listed import read_listed
from readtrend.variants.look_up import look_up
from readtrend.variants.masks import Mask


def annotation_files(config: Config) -> list[tuple[str, int]]:
    """Each file as the name that it is listed under, and its place there."""
    return [(name, n) for name, paths in config.annotations.items() for n in range(len(paths))]


def look_up_annotations(
    config: Config,
    genes_dir: Path,
    number: int,
    fields: Sequence[str],
    sites: Sequence[Path],
    output: Path,
) -> None:
    """Write what one of `annotation_files` says of the sites of all shards."""
    sources = Sources(config, GeneModel.read(genes_dir))
    # Without the masks themselves, so that a new threshold does not read the file again.
    sources.fields = {label: find_field(label, sources.layouts) for label in fields}
    write_table(read_source(sources, *annotation_files(config)[number], _usable(sites)), output)


def annotate_sites(
    config: Config,
    genes_dir: Path,
    shard: range,
    sites: Path,
    matrices: Path,
    listed: Path | None,
    looked_up: Sequence[Path],
    output: Path,
) -> None:
    """Write a shard's sites with their consequences, the fields that masks use, and the masks."""
    sources, table = Sources(config, GeneModel.read(genes_dir)), pd.read_parquet(sites)
    with MatrixFile(matrices) as file:
        n_people = file.shape[1]
        together = companions(table, file.phase(), file.reads, n_people)
    records = None
    if listed and ("" in sources.annotators or sources.fields_of("")):
        records = table[["listed_row"]].merge(read_listed(listed, shard), how="left")
    found: dict[str, list[pd.DataFrame]] = {}
    extents = table[table["gene"] != ""].groupby("chrom")["pos"].agg(["min", "max"]).itertuples()
    near = [
        [("chrom", "=", c), ("pos", ">=", low), ("pos", "<=", high)] for c, low, high in extents
    ]
    for (name, _), path in zip(annotation_files(config), looked_up, strict=True):
        entries = pd.read_parquet(path, filters=near or [[("pos", "<", 0)]])
        found.setdefault(name, []).append(entries)
    masks = study_masks(sources, n_people)
    annotated = annotate_table(table, sources, shard, masks, records, found, together)
    write_annotated(annotated, {name: mask.facts() for name, mask in masks.items()}, output)


def list_sites(genes_dir: Path, sites: Sequence[Path], output: Path) -> None:
    """Write the study's alleles as a VCF without samples, for VEP and the like."""
    alleles, lengths = _usable(sites).drop_duplicates(), GeneModel.read(genes_dir).lengths
    order, contigs = pd.factorize(alleles["chrom"])
    alleles = alleles.assign(order=order).sort_values(["order", "pos", "ref", "alt"])
    header = ["##fileformat=VCFv4.2", "##source=readtrend"]
    for name in contigs:
        length = f",length={lengths[name]}" if name in lengths else ""
        header.append(f"##contig=<ID={name}{length}>")
    header.append("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO")
    chrom, pos, ref, alt = (alleles[name].astype(str) for name in ALLELE)
    lines = chrom + "\t" + pos + "\t.\t" + ref + "\t" + alt + "\t.\t.\t."
    with atomic(output) as partial, pysam.BGZFile(str(partial), "wb", None) as file:
        file.write("\n".join([*header, *lines.tolist(), ""]).encode())


def read_source(sources: Sources, name: str, place: int, alleles: pd.DataFrame) -> pd.DataFrame:
    file, fields = sources.files[name][place], sources.fields_of(name)
    present = [each for each in fields if file.layout.has(each.name, each.nested)]
    by_transcript = name in sources.annotators and bool(file.layout.nested)
    build, reference = sources.model.build, sources.config.reference
    entries = look_up(file, alleles, present, by_transcript, build, reference)
    return entries.assign(**{each.column: "" for each in fields if each not in present})


def annotate_table(
    sites: pd.DataFrame,
    sources: Sources,
    shard: range,
    masks: Mapping[str, Mask],
    records: pd.DataFrame | None,
    found: Mapping[str, Sequence[pd.DataFrame]],
    together: Companions,
) -> pd.DataFrame:
    """`records` has each site's record in the study's VCF, and `found` the files' entries."""
    config, model = sources.config, sources.model.shard(shard)
    entries = {}
    if records is not None:
        own = records[RECORD].assign(group=sites["gene"]).dropna()
        own = own[own["group"] != ""].astype({"vcf_pos": int, "allele": int})
        layout = sources.layouts[""]
        entries[""] = read_entries(own, layout, sources.fields_of(""), "" in sources.annotators)
    for name, parts in found.items():
        matched = sites[list(ALLELE)].reset_index().merge(pd.concat(parts))
        entries[name] = matched.set_index("index").drop(columns=list(ALLELE))
    flags = {f"found:{name}": sites.index.isin(entries[name].index) for name in found}
    entries = {
        name: of_own_gene(each, sites["gene"], model.genes) for name, each in entries.items()
    }
    described = describe(
        sites, model, entries, sources.annotators, sources.fields, config.reference, together
    )
    grouped, labelled = config.groups.given, bool(sources.model.labels)
    return annotate(sites, described, model, masks, grouped, labelled).assign(**flags)


def _usable(sites: Sequence[Path]) -> pd.DataFrame:
    tables = (pd.read_parquet(path, columns=[*ALLELE, "excluded"]) for path in sites)
    return pd.concat(table.loc[table["excluded"] == "", list(ALLELE)] for table in tables)
