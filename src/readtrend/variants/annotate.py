"""Give each site of each gene its consequence, its fields and its masks."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.formats.frames import among, convert_each
from readtrend.formats.reference import open_genome
from readtrend.variants.alleles import ALLELE
from readtrend.variants.codons import joint_effect
from readtrend.variants.described import EFFECT, OVERRULING, Described, worst_effects
from readtrend.variants.effects import consequence
from readtrend.variants.entries import UNCLEAR
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.masks import UNCLEAR_ALLELE, Consequences, Mask, OneOf
from readtrend.variants.members import match_members
from readtrend.variants.terms import class_of
from readtrend.variants.transcripts import read_transcripts

Companions = Mapping[int, Sequence[int]]

NO_MASK = "meets the conditions of no mask"


def find_effects(
    sites: pd.DataFrame,
    told: Mapping[str, pd.DataFrame],
    model: GeneModel,
    reference: Path | None,
    companions: Companions,
) -> pd.DataFrame:
    """`Described.effects`: by the first annotator that `told` of a site, or else the gene model.

    Annotators see one allele at a time, so the gene model judges those that act together.
    """
    known = [worst_effects(entries).assign(source=source) for source, entries in told.items()]
    if reference:
        has_one = np.any([sites.index.isin(each.index) for each in known], axis=0)
        wanted = (sites["excluded"] == "") & (~has_one | sites.index.isin(companions))
        modelled = _from_gene_model(sites, wanted, model, reference, companions)
        known = [modelled[modelled["joint"]].assign(source=OVERRULING), *known, modelled]
    empty = pd.DataFrame("", sites.index, EFFECT, dtype="str").assign(source=None)
    effects = pd.concat([*known, empty])
    return effects.loc[~effects.index.duplicated(), [*EFFECT, "source"]].sort_index()


def annotate(
    sites: pd.DataFrame, described: Described, model: GeneModel, masks: Mapping[str, Mask]
) -> pd.DataFrame:
    """The sites with what masks choose by, and "mask:NAME" as `Mask.caps` gives it.

    With group files only their members enter masks, and by their labels if they have any.
    """
    members = match_members(sites, model.members[among(model.members["gene"], sites["gene"])])
    members = members.drop_duplicates("row").set_index("row").reindex(sites.index)
    if model.labels:
        effects = described.effects.assign(terms=members["label"].fillna(""), source=OVERRULING)
        described = Described(effects, described.entries, described.fields)
    terms = described.effects["terms"]
    columns = {
        "consequence": convert_each(terms, lambda each: each.partition("&")[0]),
        "class": convert_each(terms, class_of),
        "transcript": described.effects["transcript"],
        "protein_change": described.effects["protein_change"],
        "weight": members["weight"],
    }
    conditions = [each for mask in masks.values() for each in mask.conditions]
    as_words = {each.field for each in conditions if isinstance(each, OneOf)}
    for label in described.fields:
        values = described.words(label) if label in as_words else described.numbers(label)
        columns[f"field:{label}"] = pd.Series(values, sites.index)

    eligible = (sites["excluded"] == "") & ~sites["gene"].isin(model.conditions["name"])
    if len(model.members):
        eligible &= members["label"].notna()
    caps = {f"mask:{n}": np.where(eligible, m.caps(described), np.nan) for n, m in masks.items()}
    barred = _why_barred(described, masks.values()).where(eligible, NO_MASK)
    barred = barred.mask(np.asarray(np.isfinite(list(caps.values())).any(axis=0)), "")
    columns["barred"] = sites["excluded"].where(sites["excluded"] != "", barred)
    return sites.join(pd.DataFrame(columns | caps, sites.index))


def _why_barred(described: Described, masks: Collection[Mask]) -> "pd.Series[str]":
    """The reason to give for each site, should it be in no mask."""
    terms = described.effects["terms"]
    reasons = pd.Series(NO_MASK, terms.index)
    for mask in masks:
        if any(isinstance(each, Consequences) for each in mask.conditions):
            reasons = reasons.mask(terms == "", "has no known consequence")
        for reason, lacking in mask.lacking(described):
            reasons = reasons.mask(lacking, reason)
    for entries in described.entries.values():
        unclear = terms.index.isin(entries.index[entries["terms"] == UNCLEAR])
        reasons = reasons.mask(unclear & (terms == ""), UNCLEAR_ALLELE)
    return reasons


def _from_gene_model(
    sites: pd.DataFrame,
    wanted: "pd.Series[bool]",
    model: GeneModel,
    reference: Path,
    companions: Companions,
) -> pd.DataFrame:
    """`EFFECT` under the rows of the wanted sites, and whether it is a `joint` one."""
    alleles = list(zip(*(sites[name].tolist() for name in list(ALLELE)[1:]), strict=True))
    rows_of = sites[wanted].groupby("gene").groups
    coding = model.coding[model.coding["gene"].isin(list(rows_of))]
    found, joint = {}, set()
    with open_genome(reference) as genome:
        for gene, transcripts, fetch in read_transcripts(coding, genome):
            for row in rows_of[gene].tolist():
                others = [alleles[other] for other in companions.get(row, ())]
                effect = others and joint_effect(alleles[row], others, transcripts, fetch)
                pos, ref, alt = alleles[row]
                found[row] = effect or consequence(pos, ref, alt, transcripts, fetch)
                if effect:
                    joint.add(row)
    table = pd.DataFrame(found.values(), pd.Index(found, dtype=int), EFFECT, dtype="str")
    return table.assign(joint=table.index.isin(joint), source=None)
