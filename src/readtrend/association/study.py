"""A study's people and read model, and the fit of one gene's sites under either model."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads, SiteTraits, blocks, stack, take
from readtrend.association.design import Design
from readtrend.genotypes.evidence import Evidence, face_value, sceptical, weigh
from readtrend.genotypes.genotypes import genotype_posteriors
from readtrend.genotypes.patterns import minor_reads, reference_is_minor, tabulate
from readtrend.genotypes.read_model import ReadModel
from readtrend.genotypes.site_fit import SiteFit, fit_sites
from readtrend.published.fit import fit_published

Method = Literal["robust", "published"]
ReadRows = Callable[[slice | Ints], Reads]
"""Fetches some of a gene's sites, since the largest genes do not fit in memory whole."""


class Study(NamedTuple):
    """What every gene's tests share."""

    method: Method
    design: Design
    read_model: ReadModel
    seed: int


class GeneFit(NamedTuple):
    """A gene's sites under the null."""

    sites: SiteFit
    evidence: Evidence


def fit_gene(study: Study, read: ReadRows, traits: SiteTraits) -> GeneFit:
    """Fit a gene's sites, and weigh what they show."""
    n_sites, model = len(traits.indel), study.read_model
    if study.method == "published":
        published = _published_sites(study, read(slice(0, n_sites)))
    fits, evidence = [], []
    for rows in blocks(n_sites, len(model.group)):
        reads = read(rows)
        flipped = reference_is_minor(reads)
        patterns = tabulate(reads, flipped, model)
        if study.method == "published":
            fit = take(published, rows)
            posterior = genotype_posteriors(patterns, fit, model)
            beliefs = face_value(posterior)
        else:
            fit, held_out = fit_sites(patterns, flipped, take(traits, rows), model)
            posterior = genotype_posteriors(patterns, fit, model)
            beliefs = sceptical(patterns, fit, held_out, model)
        fits.append(fit)
        copies = fit.copies_of(patterns, model)
        evidence.append(weigh(reads, patterns, beliefs, posterior, copies, study.design))
    return GeneFit(stack(fits), Evidence.join(evidence))


def rare_enough(evidence: Evidence, max_maf: Floats | float) -> Bools:
    """Which sites pass a cap on frequency, as estimated or by their nearest whole count."""
    totals = evidence.totals
    alleles = np.minimum(totals.frequency, 1 - totals.frequency) * totals.chromosomes
    passed: Bools = np.minimum(alleles, alleles.round()) <= max_maf * totals.chromosomes + 1e-9
    return passed


def _published_sites(study: Study, reads: Reads) -> SiteFit:
    """The joint null fit of all of a gene's sites, as parameters of the shared read model."""
    flipped = reference_is_minor(reads)
    joint = fit_published(minor_reads(reads, flipped), study.design.case, seed=study.seed)
    pairs = np.ones((len(flipped), 2))
    return SiteFit(
        flipped,
        *SiteTraits.autosomal(len(flipped)),
        prior=np.stack([np.maximum(joint.genotype_frequencies, 1e-12)] * 2, axis=1),
        error=pairs * joint.error,
        error_cv2=pairs * 0,
        balance=pairs / 2,
        mismapped=pairs * 0,
    )
