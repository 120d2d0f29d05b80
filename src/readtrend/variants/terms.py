"""Sequence Ontology terms for consequences, and the classes that masks name."""

import re

CLASSES = {
    "lof": [
        "transcript_ablation",
        "exon_loss_variant",
        "splice_acceptor_variant",
        "splice_donor_variant",
        "stop_gained",
        "frameshift_variant",
        "stop_lost",
        "start_lost",
    ],
    "inframe": [
        "inframe_insertion",
        "inframe_deletion",
        "disruptive_inframe_insertion",
        "disruptive_inframe_deletion",
        "conservative_inframe_insertion",
        "conservative_inframe_deletion",
        "protein_altering_variant",
    ],
    "missense": ["missense_variant"],
    "synonymous": ["synonymous_variant", "stop_retained_variant", "start_retained_variant"],
}
_OTHERS = """splice_donor_5th_base_variant splice_region_variant splice_donor_region_variant
    splice_polypyrimidine_tract_variant initiator_codon_variant incomplete_terminal_codon_variant
    coding_sequence_variant mature_miRNA_variant 5_prime_UTR_premature_start_codon_gain_variant
    5_prime_UTR_variant 3_prime_UTR_variant non_coding_transcript_exon_variant intron_variant
    NMD_transcript_variant non_coding_transcript_variant upstream_gene_variant
    downstream_gene_variant TF_binding_site_variant regulatory_region_variant intergenic_variant"""
TERMS = [*(term for terms in CLASSES.values() for term in terms), *_OTHERS.split()]
"""From the most severe to the least."""

RANKS = {term: rank for rank, term in enumerate(TERMS)}
FROM_GENE_MODEL = {
    *("splice_acceptor_variant", "splice_donor_variant", "stop_gained", "frameshift_variant"),
    *("stop_lost", "start_lost", "inframe_insertion", "inframe_deletion", "missense_variant"),
    *CLASSES["synonymous"],
    *("coding_sequence_variant", "5_prime_UTR_variant", "3_prime_UTR_variant", "intron_variant"),
}
"""The terms that are worked out without an annotator."""

_CLASS_OF = {word: name for name, terms in CLASSES.items() for word in [name, *terms]}
_FROM_BCFTOOLS = {term.lower().removesuffix("_variant"): term for term in TERMS} | {
    "inframe_altering": "protein_altering_variant",
    "non_coding": "non_coding_transcript_variant",
}


def worst_first(terms: str) -> str:
    """Spell and sort an annotator's terms, which are joined by &."""
    spelled = (_FROM_BCFTOOLS.get(term, term) for term in terms.lstrip("*").split("&"))
    return "&".join(sorted(spelled, key=severity))


def severity(terms: str) -> list[int]:
    """A key that sorts the worst first."""
    return [*(RANKS.get(term, len(TERMS)) for term in terms.split("&")), len(TERMS)]


def class_of(terms: str) -> str:
    """The class of the first term, or of a label like pLoF or UK Biobank's missense(5/5)."""
    word = re.split(r"[&(]", terms.lower())[0]
    word = "lof" if word == "plof" else _FROM_BCFTOOLS.get(word, word)
    return _CLASS_OF.get(word, "other")
