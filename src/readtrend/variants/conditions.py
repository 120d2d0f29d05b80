"""The variants of `condition_on`, which the tests of nearby genes are adjusted for."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs
from readtrend.formats.frames import typed_table
from readtrend.formats.intervals import IntervalIndex, spans
from readtrend.formats.reference import open_genome
from readtrend.variants.alleles import ALLELE, normalise, parse_allele


def locate_conditions(
    names: Sequence[str], contigs: Sequence[str], reference: Path | None
) -> pd.DataFrame:
    """Each `variant` as it is written, with its normalised allele."""
    rows = []
    with open_genome(reference) as genome:
        for name in names:
            allele = parse_allele(name)
            if not allele or allele[2] == allele[3]:
                raise InputError(f"condition_on: write '{name:.80}' as chrom:pos:ref:alt.")
            contig, pos, ref, alt = allele
            if not (chrom := match_contigs([contig], contigs).get(contig)):
                raise InputError(f"condition_on: the study has no contig {contig}, for {name}.")
            fetch = genome.fetcher(chrom)
            if fetch and (found := fetch(pos - 1, pos - 1 + len(ref))) != ref:
                raise InputError(
                    f"condition_on: {reference} has {found or 'no base'} at {name}. "
                    "Give its base as ref, and the position in its genome build."
                )
            rows.append((name, chrom, *normalise(pos, ref, alt, fetch)))
    table = typed_table(rows, {"variant": "str"} | ALLELE)
    return table.drop_duplicates(list(ALLELE), ignore_index=True)


def with_genes(conditions: pd.DataFrame, bases: pd.DataFrame) -> pd.DataFrame:
    """Add the `name` of a gene for each. One in no gene is `alone`: a gene of its own name."""
    names = pd.Series(index=conditions.index, dtype="str")
    if len(conditions):
        rows, touched = IntervalIndex(bases).overlaps(spans(conditions))
        names = names.fillna(bases["name"].take(touched).groupby(rows).min())
    return conditions.assign(name=names.fillna(conditions["variant"]), alone=names.isna())
