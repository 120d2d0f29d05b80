"""Summaries of studies whose genotypes are known."""

import numpy as np
from cohorts import certain_reads

from readtrend import Cohort
from readtrend.meta.analysis import Meta
from readtrend.meta.summary import OF_TRAIT, Study, write_summary
from readtrend.simulate.summary import write_simulated_summary


def summarise(path, genotype, trait, gene=0, pos=None, max_maf=0.01, covariates=None):
    """`trait` is status, or several traits by name. Sites that nobody carries are not listed."""
    gene = np.broadcast_to(gene, len(genotype))
    pos = np.arange(1, len(genotype) + 1) if pos is None else np.asarray(pos)
    seen = np.any(genotype, axis=1)
    reads = certain_reads(np.asarray(genotype)[seen])
    cohort = Cohort(reads.alt[:100], reads.depth[:100])
    given = trait if isinstance(trait, dict) else {"status": trait}
    traits = {name: cohort.trait(values, covariates) for name, values in given.items()}
    fitted = cohort.gene(*reads, gene=gene[seen])
    write_simulated_summary(fitted, traits, pos[seen], gene.max() + 1, max_maf, path)
    return path


def edited(path, target, genes=None, sites=None, **about):
    """A copy in which columns of the two tables, and fields of the record, have other values."""
    study = Study(path)
    names = [f"{trait.name}/{table}" for trait in study.about.traits for table in OF_TRAIT]
    tables = {name: [study.table(name)] for name in names}
    tables["genes"] = [study.genes.assign(**genes or {})]
    tables["sites"] = [study.table("sites").assign(**sites or {})]
    write_summary(study.about._replace(**about), tables, target)
    return target


def combine(*paths):
    """The first trait's table."""
    return Meta([Study(path) for path in paths]).test()[0]


def carried_by(n_people, *carriers):
    """A site for each list of heterozygous people."""
    return np.array([np.isin(np.arange(n_people), who) for who in carriers], dtype=int)


def draw_rare(rng, frequency, n_people):
    return rng.binomial(2, frequency[:, None], (len(frequency), n_people))
