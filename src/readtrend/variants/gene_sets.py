"""Sets of genes, from a GMT file."""

import re
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.frames import convert_each
from readtrend.formats.gene_files import SPREADSHEET_DATE
from readtrend.formats.rows import read_rows
from readtrend.formats.text import some
from readtrend.variants.gene_model import GeneModel, gene_names, plain_gene

MAX_SETS = 100_000


def read_gene_sets(path: Path, model: GeneModel) -> pd.DataFrame:
    """A row for each `set` and `member` as written: its `gene`, or "" and why it is `left_out`.

    A member may be a gene's name or id, or else an alias that no other gene has.
    """
    members = _read_gmt(path)
    names = gene_names(model.genes, aliases=True).merge(model.genes[["gene", "excluded"]])
    # Of one name on several contigs, that which keeps it bare comes first.
    rank = 4 * names["alias"] + 2 * (names["excluded"] != "") + names["gene"].str.contains("@")
    names = names[rank == rank.groupby(names["name"]).transform("min")]
    shared = names.duplicated("name", keep=False) & names["alias"]
    names = names.assign(left_out=names["excluded"].mask(shared, "an alias of several genes"))
    names = names.drop_duplicates("name")[["name", "gene", "left_out"]]

    table = members.assign(name=convert_each(members["member"], plain_gene)).merge(
        names, how="left"
    )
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


def _read_gmt(path: Path) -> pd.DataFrame:
    """Each line holds a set's name, a description that may be empty, and its genes."""
    sets: dict[str, list[str]] = {}
    for line, (name, *cells) in read_rows(path, lambda cells: len(cells) > 2):
        # Enrichr writes a weight after a gene.
        members = [re.sub(r",[\d.]+$", "", cell) for cell in cells[1:] if cell]
        if not name or not members:
            raise InputError(
                f"{path}, line {line}: expected a set's name, a description and its genes, "
                "separated by tabs, with no title."
            )
        if odd := [each for each in members if SPREADSHEET_DATE.fullmatch(each)]:
            raise InputError(
                f"{path}, line {line}: '{odd[0]}' is no gene name. Has a spreadsheet changed it?"
            )
        if sets.setdefault(name, members) != members:
            raise InputError(f"{path}, line {line}: there is another set named {name}. Rename it.")
    if not 0 < len(sets) <= MAX_SETS:
        raise InputError(f"{path} has {len(sets):,} sets. Give from 1 to {MAX_SETS:,}.")
    rows = ((name, member) for name, members in sets.items() for member in dict.fromkeys(members))
    return pd.DataFrame(rows, columns=["set", "member"], dtype="str")
