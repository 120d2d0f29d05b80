"""The stage that lists a study's alleles for annotators."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pysam

from readtrend.files import atomic, load_table
from readtrend.variants.alleles import ALLELE
from readtrend.variants.gene_model import GeneModel


def list_sites(genes_dir: Path, sites: Sequence[Path], output: Path) -> None:
    """Write the study's alleles as a VCF without samples, for VEP and the like."""
    alleles, lengths = usable_alleles(sites), GeneModel.read(genes_dir).lengths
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


def usable_alleles(sites: Sequence[Path]) -> pd.DataFrame:
    """Those of all shards, each once."""
    tables = (load_table(path, [*ALLELE, "excluded"]) for path in sites)
    usable = (table.loc[table["excluded"] == "", list(ALLELE)] for table in tables)
    return pd.concat(usable).drop_duplicates()
