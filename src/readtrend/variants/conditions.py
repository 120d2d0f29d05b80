"""The variants of `condition_on`, which the tests of nearby genes are adjusted for."""

from collections.abc import Sequence

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs
from readtrend.formats.frames import typed_table
from readtrend.formats.intervals import IntervalIndex, spans
from readtrend.formats.reference import open_genome
from readtrend.variants.alleles import ALLELE, normalise, parse_allele
from readtrend.variants.assembly import Assembly


def locate_conditions(
    names: Sequence[str], assembly: Assembly, bases: pd.DataFrame
) -> pd.DataFrame:
    """Each `variant` as it is written, its normalised allele, and the `name` of its gene.

    One that lies in none of the genes' `bases` stands for a gene of its own name.
    """
    rows = []
    with open_genome(assembly.reference) as genome:
        for name in names:
            allele = parse_allele(name)
            if not allele or allele[2] == allele[3]:
                raise InputError(f"condition_on: write '{name:.80}' as chrom:pos:ref:alt.")
            contig, pos, ref, alt = allele
            if not (chrom := match_contigs([contig], assembly.contigs).get(contig)):
                raise InputError(f"condition_on: the study has no contig {contig}, for {name}.")
            fetch = genome.fetcher(chrom)
            if fetch and (found := fetch(pos - 1, pos - 1 + len(ref))) != ref:
                raise InputError(
                    f"condition_on: {assembly.reference} has {found or 'no base'} at {name}. "
                    "Give its base as ref, and the position in its genome build."
                )
            rows.append((name, chrom, *normalise(pos, ref, alt, fetch)))
    table = typed_table(rows, {"variant": "str"} | ALLELE)
    table = spans(table.drop_duplicates(list(ALLELE), ignore_index=True))
    table["name"] = table["variant"]
    if names:
        inside, touched = IntervalIndex(bases).overlaps(table)
        table.update(bases["name"].take(touched).groupby(inside).min())
    return table
