"""Take the people out of a study's scores.

A score is a sum of two-point terms, one for each possible carrier. It is kept as some number of
like carriers, whose size and chance of being a case give the sum its variance and skew.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, triu

from readtrend.arrays import Floats, Ints, blocks, sum_by
from readtrend.association.analysis import Analysis
from readtrend.association.null_model import CERTAINTY, NullModel
from readtrend.association.scores import REPORTED, SD, SD_CHANCE, Scores
from readtrend.association.tables import count_carriers
from readtrend.genotypes.evidence import Evidence
from readtrend.meta.summary import TraitFacts

_STEPS = np.geomspace(0.02, 20, 25)
SHIFTS = np.concatenate([-_STEPS[::-1], [0], _STEPS])
"""Effects on a quantitative trait, in its standard deviations."""
BITS = 12


def trait_facts(name: str, label: str, null: NullModel) -> TraitFacts:
    controls, cases = map(round, null.strata.people.sum(axis=1))
    ranks, response = null.ranks, np.zeros(0 if null.binary else len(SHIFTS))
    for batch in range(0 if null.binary else len(ranks.knots)):
        own = null.present & (ranks.batch == batch)
        shifted = ranks.residual[own] + ranks.unit * SHIFTS[:, None]
        response += np.interp(shifted, ranks.knots[batch], ranks.normal[batch]) @ ranks.weight[own]
    response = ((response - response[len(response) // 2 :][:1]) / controls).round(4)
    variance = float(null.variance.sum())
    return TraitFacts(
        name, label, null.binary, controls, cases, variance, ranks.unit, response.tolist()
    )


def site_figures(evidence: Evidence, pos: Ints) -> pd.DataFrame:
    """What frequencies over several studies need. The sum of `digest` tells a study's reads."""
    sites, cells = evidence.sites, evidence.cells
    reads = {"pos": pos[cells.site], "who": cells.person, "minor": cells.minor, "of": cells.depth}
    digests = pd.util.hash_pandas_object(pd.DataFrame(reads)[cells.called], index=False)
    digest = np.zeros(len(pos), np.uint64)
    np.add.at(digest, cells.site[cells.called], digests.to_numpy())
    minor = _rounded(sites.frequency)
    return pd.DataFrame(
        {
            "flipped": sites.flipped.astype(np.int8),
            "frequency": minor,
            "chromosomes": sites.chromosomes * sites.depth.any(axis=1),
            "digest": digest.view(np.int64),
        }
    )


def site_tables(analysis: Analysis, names: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A summary's scores and pairs. `names` has the `gene` and `site` of each site."""
    scores, null, names = analysis.alleles, analysis.null, names.reset_index(drop=True)
    gene, site = names[["gene", "site"]].T.to_numpy(np.int64)
    figures = score_figures(scores, gene, null)
    pairs = _pair_figures(scores, gene, figures["variance"].to_numpy(), null)
    pairs = pairs.assign(
        gene=gene[pairs["site"]], site=site[pairs["site"]], other=site[pairs["other"]]
    )
    return names.join(figures)[analysis.testable], pairs


def score_figures(scores: Scores, gene: Ints, null: NullModel) -> pd.DataFrame:
    """The `summary.FIGURES` of each score."""

    def total(values: Floats) -> Floats:
        return sum_by(scores.of_cell, values, len(scores.score)) + 1e-300

    sd = scores.cells[:, SD]
    chance = (scores.cells[:, SD_CHANCE] / (sd + 1e-300)).clip(CERTAINTY, 1 - CERTAINTY)
    spread = np.sqrt(chance * (1 - chance))
    squares, cubes = total(sd**2), total(sd**3 / spread)
    usual_chance = (total(sd**3 / spread * chance) / cubes).clip(CERTAINTY, 1 - CERTAINTY)
    usual_spread = np.sqrt(usual_chance * (1 - usual_chance))
    size = cubes / squares * usual_spread
    explained, mean = _explained(scores, gene, null)
    carriers = count_carriers(scores, null)
    cases = np.nan_to_num(carriers["case_carriers"])
    figures = {
        "score": scores.score,
        "variance": (squares * null.inflation - np.sum(explained**2, axis=1)).clip(0) + mean**2,
        "mean": mean,
        "size": size,
        "chance": usual_chance,
        "risk": total(sd**3 / spread * null.risk[scores.person]) / cubes,
        "exposure": total(sd * spread * scores.cells[:, REPORTED]) / usual_spread * size / squares,
        "control_carriers": carriers["carriers"] - cases,
        "case_carriers": cases,
    }
    return pd.DataFrame({name: _rounded(values) for name, values in figures.items()})


def _pair_figures(scores: Scores, gene: Ints, variance: Floats, null: NullModel) -> pd.DataFrame:
    """The `correlation` of each `site` and `other` of one gene that share a possible carrier."""
    owner = gene[scores.of_cell].astype(np.int64) * len(null.risk) + scores.person
    people, row = np.unique(owner, return_inverse=True)
    terms = csc_array((scores.cells[:, SD], row, scores.start), (len(people), len(gene)))
    products = triu(terms.T @ terms, 1)
    kept = products.data > scores.noise * null.variance[null.present].mean()
    site, other, shared = products.row[kept], products.col[kept], products.data[kept]
    explained, mean = _explained(scores, gene, null)
    shared = shared * null.inflation + mean[site] * mean[other]
    for rows in blocks(len(site), explained.shape[1]):
        shared[rows] -= np.sum(explained[site[rows]] * explained[other[rows]], axis=1)
    correlation = shared / np.sqrt(variance[site] * variance[other] + 1e-300)
    pairs = {"site": site, "other": other, "correlation": correlation.clip(-1, 1).round(3)}
    return pd.DataFrame(pairs).sort_values(["site", "other"])


def _explained(scores: Scores, gene: Ints, null: NullModel) -> tuple[Floats, Floats]:
    """Each score's part along the covariates, and along the one mix of them that its gene has.

    That mix, mostly the intercept, gives the covariance of sites that share no carrier. The whole
    would give away a lone carrier's covariates, so it never enters a summary.
    """
    weighted = scores.cells[:, SD] * np.sqrt(null.variance[scores.person] * null.inflation)
    terms = csc_array((weighted, scores.person, scores.start), (len(null.risk), len(gene)))
    explained, rarity = terms.T @ null.covariates, np.exp(-10 * scores.listed / null.present.sum())
    mix = np.zeros((gene.max(initial=0) + 1, explained.shape[1]))
    np.add.at(mix, gene, explained * rarity[:, None])
    length = np.linalg.norm(mix, axis=1) + 1e-300
    mean = np.sum(explained * mix[gene], axis=1) / length[gene]
    # A mix also follows its sites' noise. So their products are cut to their true sum.
    true, by_mix = (
        length**2 - sum_by(gene, rarity**2 * squares, len(mix))
        for squares in (np.sum(explained**2, axis=1), mean**2)
    )
    slack = 1e-9 * length**2 + 1e-300
    return explained, mean * np.sqrt((true.clip(0) + slack) / (by_mix.clip(0) + slack))[gene]


def _rounded(values: Floats) -> Floats:
    """Further digits would make the file larger and tell more of single people."""
    mantissa, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.round(mantissa * 2**BITS), exponent - BITS))
