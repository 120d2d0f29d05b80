"""Refuse studies that must not be added up: of different builds, or of the same people."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtr

from readtrend.arrays import Floats, Ints, sum_by
from readtrend.errors import InputError
from readtrend.meta.match import Alleles
from readtrend.meta.summary import Study

FEWEST_SITES = 30
TOO_ALIKE = 0.75
"""Of the scatter that chance gives two studies' allele counts. Shared people take from it."""
FALSE_ALARM = 1e-6


def check_studies(studies: Sequence[Study], rows: Ints) -> None:
    """By what they say of themselves, and by their genes."""
    for (j, one), (k, other) in combinations(enumerate(studies), 2):
        if one.about.fingerprint == other.about.fingerprint != "":
            raise InputError(
                f"{one.path} and {other.path} are the same study: they come from the same reads. "
                "Give each study once."
            )
        both = rows[(rows[:, j] >= 0) & (rows[:, k] >= 0)]
        spans = one.genes.iloc[both[:, j]], other.genes.iloc[both[:, k]]
        if cause := _other_build(one, other, *spans):
            raise _builds_differ(one, other, cause)
    if len(studies) > 1 and ((rows >= 0).sum(axis=1) < 2).all():
        listed = "; ".join(f"{s.path} has {', '.join(s.genes['name'][:3])}" for s in studies)
        raise InputError(f"No two studies share a gene: {listed}. Rerun them with one gene file.")


def check_alleles(studies: Sequence[Study], alleles: Alleles) -> None:
    """By their reference bases and their frequencies."""
    listed = alleles.listed[alleles.listed["ref"].str.len() == 1]
    places = [
        listed.loc[listed["study"] == k, ["number", "pos", "ref", "alt"]]
        for k in range(len(studies))
    ]
    gene = alleles.pooled["number"].to_numpy()
    for (j, one), (k, other) in combinations(enumerate(studies), 2):
        unmeasured = one.lengths.keys().isdisjoint(other.lengths)
        if unmeasured and (cause := _other_bases(places[j], places[k])):
            raise _builds_differ(one, other, cause)
        if (share := _overlap(alleles.copies[:, [j, k]], alleles.chromosomes[:, [j, k]], gene)) > 0:
            raise InputError(
                f"{one.path} and {other.path} are the same study, or share many people: their "
                f"allele counts differ {share:.0%} less than those of different people would. "
                "Give each study once, and each person in one study."
            )


def _builds_differ(one: Study, other: Study, cause: str) -> InputError:
    return InputError(
        f"{one.path} and {other.path} are of different genome builds: {cause}. "
        "Run every study on one build."
    )


def _other_build(one: Study, other: Study, own: pd.DataFrame, others: pd.DataFrame) -> str:
    """By the builds' names, or else the contigs' lengths, or else the places of shared genes."""
    builds = one.about.build, other.about.build
    if all(builds):
        return " and ".join(builds) if builds[0] != builds[1] else ""
    lengths = [(c, n, other.lengths[c]) for c, n in one.lengths.items() if c in other.lengths]
    for contig, here, there in reversed(lengths):
        if here != there:
            return f"contig {contig} has {here:,} bases in one and {there:,} in the other"
    first, second = (genes[["start", "end"]].to_numpy().T for genes in (own, others))
    apart = (first[0] > second[1]) | (second[0] > first[1])
    if not lengths and apart.sum() > len(apart) / 2:
        return f"most genes lie in other places, such as {own['name'][apart].iloc[0]}"
    return ""


def _other_bases(one: pd.DataFrame, other: pd.DataFrame) -> str:
    both = one.merge(other, on=["number", "pos"])
    swapped = (both["ref_x"] == both["alt_y"]) & (both["alt_x"] == both["ref_y"])
    differ = int(((both["ref_x"] != both["ref_y"]) & ~swapped).sum())
    if differ > max(len(both) / 4, 3):
        return f"the reference base differs at {differ:,} of {len(both):,} positions"
    return ""


def _overlap(copies: Floats, chromosomes: Floats, gene: Ints) -> float:
    """The share of their scatter that two studies' counts clearly lack, or else 0.

    Between different people an allele's copies divide binomially, or more unevenly still if they
    differ in ancestry. The chi-square of that is 1 or more on average.
    """
    total, frequency = copies.sum(axis=1), copies.sum(axis=1) / chromosomes.sum(axis=1).clip(1)
    telling = (total > 1.5) & (frequency < 0.9) & chromosomes.all(axis=1)
    if telling.sum() < FEWEST_SITES:
        return 0.0
    total, share = total[telling], chromosomes[telling, 0] / chromosomes[telling].sum(axis=1)
    spread = share * (1 - share)
    square = (copies[telling, 0] - total * share) ** 2 / (total * spread * (1 - frequency[telling]))
    weight = 1 / (2 + (1 - 6 * spread) / (total * spread))
    scatter = float(np.average(square, weights=weight))
    # As if all of a gene's sites were linked. Whole counts may agree exactly by chance.
    freedom = 2 * weight.sum() ** 2 / np.sum(sum_by(gene[telling], np.sqrt(weight)) ** 2)
    chance = chdtr(freedom, freedom * max(scatter, 0.05))
    return 1 - scatter if scatter < TOO_ALIKE and chance < FALSE_ALARM else 0.0
