"""Find the same genes, masks, traits and alleles in several studies."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from readtrend.arrays import Bools, Floats, Ints
from readtrend.errors import InputError
from readtrend.genotypes.evidence import rare_enough
from readtrend.meta.summary import Study, TraitFacts
from readtrend.variants.annotated import MaskFacts
from readtrend.variants.gene_model import plain_gene

SharedTrait = dict[int, TraitFacts]
"""A trait, by the number of each study that has it."""


def match_genes(studies: Sequence[Study]) -> Ints:
    """Genes by studies: each gene's row in each study, or -1. Ids outrank names.

    A group of which a study found no variant is on no contig. It gives way to another study's.
    """
    placed = {name for s in studies for name in s.genes["name"][s.genes["chrom"] != ""].tolist()}
    known: dict[tuple[str, str], int] = {}
    rows: list[list[int]] = []
    for k, study in enumerate(studies):
        genes = study.genes[["gene_id", "name", "chrom"]]
        for row, (gene_id, name, chrom) in enumerate(genes.to_numpy()):
            if not chrom and name in placed:
                continue
            parts = name.removesuffix(f"@{chrom}").removesuffix(")").split("(")
            names = filter(None, [gene_id, *parts[::-1]])
            keys = [(study.contigs[chrom], plain_gene(each)) for each in names]
            free = (known[key] for key in keys if key in known and rows[known[key]][k] < 0)
            if (number := next(free, len(rows))) == len(rows):
                rows.append([-1] * len(studies))
            rows[number][k] = row
            for key in keys:
                known.setdefault(key, number)
    return np.array(rows, dtype=np.int64).reshape(-1, len(studies))


def gene_table(studies: Sequence[Study], rows: Ints) -> pd.DataFrame:
    """Each gene as the first study to have it names it, with a reason if all left it out."""
    each = pd.concat(
        s.genes.reindex(own).reset_index(drop=True) for s, own in zip(studies, rows.T, strict=True)
    )
    ways = {"name": "first", "chrom": "first", "start": "min", "end": "max", "excluded": "min"}
    genes = each.dropna(subset="name").groupby(level=0).agg(ways)
    spelt = {plain: contig for s in studies[::-1] for contig, plain in s.contigs.items()}
    respelt = {contig: spelt[plain] for s in studies for contig, plain in s.contigs.items()}
    chrom, name = genes["chrom"].map(respelt), genes.pop("name")
    places = name + "@" + chrom + ":" + genes["start"].astype(str)
    return genes.assign(gene=name.mask(name.duplicated(), places), chrom=chrom)


def match_masks(studies: Sequence[Study]) -> dict[str, MaskFacts]:
    """The masks by name, each with the strictest of its cut-offs."""
    named = defaultdict(list)
    for study in studies:
        for name, mask in study.about.masks.items():
            named[name].append(mask)
    for name, masks in named.items():
        if len({mask.inheritance for mask in masks}) > 1:
            kinds = (
                f"{s.about.masks[name].inheritance} in {s.path}"
                for s in studies
                if name in s.about.masks
            )
            raise InputError(f"The mask {name} is {', and '.join(kinds)}. Rename one and rerun.")
    if max(map(len, named.values())) < min(len(studies), 2):
        listed = "; ".join(f"{s.path} has {', '.join(s.about.masks)}" for s in studies)
        raise InputError(f"No two studies share a mask: {listed}. Rerun them with the same masks.")
    return {
        name: min(masks, key=lambda mask: mask.max_maf)._replace(
            max_mac=min((mask.max_mac for mask in masks if mask.max_mac), default=None)
        )
        for name, masks in named.items()
    }


def match_traits(studies: Sequence[Study]) -> tuple[list[SharedTrait], list[tuple[int, str, str]]]:
    """The traits to combine, status first; and the study, label and reason of each that is not."""
    named: dict[str, SharedTrait] = defaultdict(dict)
    for k, study in enumerate(studies):
        for trait in study.about.traits:
            # Not by its folder, in which "onset: <50" and "onset: >50" are alike.
            key = re.sub(r"[\s:_]+", "_", trait.label.casefold())
            named[f"{key} {trait.name}" if k in named[key] else key][k] = trait
    shared, left_out = [], []
    for name in sorted(named, key=lambda name: name != "status"):
        [(binary, count)] = Counter(trait.binary for trait in named[name].values()).most_common(1)
        alike = {k: trait for k, trait in named[name].items() if trait.binary == binary}
        shared += [alike] * (enough := count >= min(len(studies), 2))
        for k, trait in named[name].items():
            if not enough or k not in alike:
                kind = "binary" if trait.binary else "quantitative"
                why = f"it is {kind} here, but not in another study"
                left_out.append(
                    (k, trait.label, why if len(named[name]) > 1 else "no other study has it")
                )
    if not shared:
        causes = "; ".join(f"{label} of {studies[k].path}: {why}" for k, label, why in left_out)
        raise InputError(f"No two studies share a trait of one name and kind ({causes}).")
    return shared, left_out


class Alleles(NamedTuple):
    """The alleles of some genes, in all studies."""

    pooled: pd.DataFrame
    """Each once: its first study's row, with the minor allele and frequency of all the people."""
    listed: pd.DataFrame
    """Every study's rows, with `study`, `allele`, and the `sign` that turns a score to match."""
    copies: Floats
    """Of the minor allele, alleles by studies."""
    chromosomes: Floats
    """Alleles by studies: those that could have shown it."""

    def members(self, name: str, mask: MaskFacts, studies: Sequence[Study]) -> Bools:
        """Which of `listed` their own study's mask takes, at the frequency in all the people."""
        own = np.array([study.about.masks.get(name, mask).max_maf for study in studies])
        caps = self.listed[f"mask:{name}"].to_numpy(float)
        # A cap above its mask's cut-off is none: a population's frequency has chosen the site.
        caps = np.where(caps <= own[self.listed["study"]], caps.clip(max=mask.max_maf), caps)
        pooled = self.pooled[["frequency", "chromosomes"]].to_numpy()[self.listed["allele"]]
        return rare_enough(pooled[:, 0], pooled[:, 1], caps, mask.max_mac)


def match_alleles(studies: Sequence[Study], rows: Ints) -> Alleles:
    """Of the genes in `rows`. A table's `number` is its gene's place there."""
    listed = pd.concat(
        [numbered(study, "sites", rows[:, k]).assign(study=k) for k, study in enumerate(studies)],
        ignore_index=True,
    )
    # Some programs swap a substitution's alleles. An insertion's, swapped, are a deletion's.
    ref, alt = listed["ref"], listed["alt"]
    swapped = (ref > alt) & (ref.str.len() == alt.str.len())
    keys = [listed["number"], listed["pos"], ref.mask(swapped, alt), alt.mask(swapped, ref)]
    allele = listed.groupby([key.to_numpy() for key in keys]).ngroup().to_numpy()
    first = np.unique(allele, return_index=True)[1]
    pooled = listed.iloc[first].reset_index(drop=True)
    flipped = listed["flipped"].to_numpy() ^ swapped.to_numpy() ^ swapped.to_numpy()[first][allele]

    chromosomes, copies = np.zeros((2, len(pooled), len(studies)))
    own, frequency = (allele, listed["study"].to_numpy()), listed["frequency"].to_numpy(float)
    chromosomes[own] = listed["chromosomes"]
    copies[own] = np.where(flipped, 1 - frequency, frequency) * chromosomes[own]
    pooled["flipped"] = turned = copies.sum(axis=1) > chromosomes.sum(axis=1) / 2
    copies[turned] = (chromosomes - copies)[turned]
    # A study that read a gene and does not list a site has no carrier of its minor allele.
    for k, study in enumerate(studies):
        read = np.append(study.genes["excluded"] == "", False)[rows[pooled["number"], k]]
        chromosomes[:, k] = pooled["copies"].map(study.about.chromosomes).to_numpy(float) * read
    chromosomes[own] = listed["chromosomes"]
    total = chromosomes.sum(axis=1)
    pooled["frequency"], pooled["chromosomes"] = copies.sum(axis=1) / total.clip(1), total
    pooled["weight"] = listed["weight"].groupby(allele).mean()
    sign = np.where(flipped == turned[allele], 1.0, -1.0)
    return Alleles(pooled, listed.assign(allele=allele, sign=sign), copies, chromosomes)


def numbered(study: Study, table: str, rows: Ints) -> pd.DataFrame:
    """A study's table for the genes at its `rows`, with each one's place among those."""
    found = study.table(table, rows[rows >= 0])
    number = np.full(len(study.genes) + 1, -1)
    number[rows] = np.arange(len(rows))
    return found.assign(number=number[found.pop("gene")])
