"""Sets of genes, from a GMT file."""

import re
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.frames import convert_each
from readtrend.formats.gene_files import gene_name
from readtrend.formats.rows import read_rows
from readtrend.formats.text import some
from readtrend.variants.gene_model import GeneModel, gene_names, plain_gene

MAX_SETS = 100_000


def read_gene_sets(path: Path, model: GeneModel) -> pd.DataFrame:
    """A row for each `set` and `member` as written: its `gene`, or "" and why it is `left_out`.

    A member may be a gene's name or id, or else an alias that no other gene has.
    """
    names = gene_names(model.genes, aliases=True).merge(model.genes[["gene", "excluded"]])
    members = _read_gmt(path, set(names["name"][~names["alias"]].tolist()) - {"NA"})
    # Of one name on several contigs, that which keeps it bare comes first.
    rank = 4 * names["alias"] + 2 * (names["excluded"] != "") + names["gene"].str.contains("@")
    names = names[rank == rank.groupby(names["name"]).transform("min")]
    shared = names.duplicated("name", keep=False) & names["alias"]
    names = names.assign(left_out=names["excluded"].mask(shared, "an alias of several genes"))
    names = names.drop_duplicates("name")[["name", "gene", "left_out"]]

    members["name"] = convert_each(members["member"], plain_gene)
    table = members.merge(names, how="left")
    left_out = table["left_out"].fillna("not among the study's genes")
    repeated = table.duplicated(["set", "gene"]) & (left_out == "")
    left_out = left_out.mask(repeated, "in the set already, under another name")
    if (left_out != "").all():
        raise InputError(
            f"{path} names none of the study's genes: it has {some(table['member'].unique(), 3)}, "
            f"and the study {some(model.genes['gene'], 3)}. Use one kind of name in both."
        )
    gene = table["gene"].where(left_out == "", "")
    return table[["set", "member"]].assign(gene=gene, left_out=left_out)


def _read_gmt(path: Path, genes: set[str]) -> pd.DataFrame:
    """Each line holds a set's name, a description that may be empty, and its genes."""
    sets: dict[str, list[str]] = {}
    for line, (name, *cells) in read_rows(path, lambda cells: len(cells) > 2):
        try:
            members = _members(name, cells, genes)
            if sets.setdefault(name, members) != members:
                raise ValueError(f"there is another set named {name}. Rename it.")
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not 0 < len(sets) <= MAX_SETS:
        raise InputError(f"{path} has {len(sets):,} sets. Give from 1 to {MAX_SETS:,}.")
    rows = ((name, member) for name, members in sets.items() for member in dict.fromkeys(members))
    return pd.DataFrame(rows, columns=["set", "member"], dtype="str")


def _members(name: str, cells: list[str], genes: set[str]) -> list[str]:
    # Enrichr writes a weight after a gene.
    members = [gene_name(re.sub(r",[\d.]+$", "", cell)) for cell in cells[1:] if cell]
    if not name or not members:
        raise ValueError(
            "expected a set's name, a description and its genes, separated by tabs, with no title."
        )
    description = cells[0]
    if plain_gene(description) in genes and description not in members and description not in name:
        raise ValueError(
            f"the gene {description} stands where the description belongs, and would not be in "
            "the set. Put a description, or `na`, in column 2."
        )
    return members
