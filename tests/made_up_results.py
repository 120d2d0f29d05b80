"""Per-shard results of any size, made up at random, for the result tables and the report."""

import numpy as np
import pandas as pd

from readtrend.arrays import Reads
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.inspect import GeneDetail
from readtrend.report.page import write_report
from readtrend.results.results import write_results
from readtrend.results.shards import ShardFiles
from readtrend.results.summary import describe_settings
from readtrend.variants.annotated import MaskFacts

P_VALUES = ["ltt_p", "skat_p", "cmat_p", "hard_call_p"]


class MadeUpStudy:
    """A null study. Change its tables, then `write` it."""

    def __init__(self, genes=30, masks=("lof", "missense", "synonymous"), people=200, sites=4):
        rng = np.random.default_rng(1)
        self.names = [f"GENE{n}" for n in range(genes)] if isinstance(genes, int) else genes
        self.masks = masks
        self.config = Config(samples="/secret/s.tsv", genes="/secret/g.bed", reference="/secret/r")
        self.people = _people(people, rng)
        self.genes = _genes(self.names, masks, sites, rng)
        self.variants = _variants(self.genes, masks, sites, rng)
        self.hot_spots = set()
        """Genes whose first site has many errors in cases."""

    def set(self, gene, mask=None, **values):
        rows = (self.genes["gene"] == gene) & (self.genes["mask"] == (mask or self.masks[0]))
        self.genes.loc[rows, list(values)] = list(values.values())

    def plant(self, gene, p=1e-9, mask=None):
        self.set(gene, mask, **dict.fromkeys(P_VALUES, p), case_carriers=30.0, odds_ratio=8.0)

    def plant_artefact(self, gene):
        self.set(gene, ltt_p=0.4, skat_p=0.5, cmat_p=0.6, hard_call_p=1e-12)
        self.variants.loc[self.variants["gene"].eq(gene).idxmax(), "case_error"] = 0.08
        self.hot_spots.add(gene)

    def leave_untested(self, genes, status):
        rows = self.genes["gene"].isin(genes)
        self.genes.loc[rows, [*P_VALUES, "odds_ratio", "ci_lower", "ci_upper", "ltt_stat"]] = np.nan
        self.genes.loc[rows, "status"] = status

    def write(self, outdir, shards=2):
        """Write the result tables and the report."""
        write_results(*self.write_shards(outdir / "work", shards), outdir)
        write_report(outdir / "work" / "report.json", outdir / "report.html")
        return outdir

    def write_shards(self, work, shards):
        """Write what the stages would have, and return the inputs of `write_results`."""
        work.mkdir(parents=True)
        self.people.to_parquet(work / "cohort.parquet")
        self.people[self.people["excluded"] == ""].to_parquet(work / "quality.parquet")
        parts = np.array_split(self.names, shards)
        files = [self._write_shard(work, n, list(names)) for n, names in enumerate(parts)]
        settings = describe_settings(self.config, dict.fromkeys(self.masks, MaskFacts(0.01)))
        return settings, work / "cohort.parquet", work / "quality.parquet", files, self.inspect

    def _write_shard(self, work, number, names):
        files = ShardFiles(*(work / f"{number}.{field}" for field in ShardFiles._fields))
        genes = self.genes[self.genes["gene"].isin(names)]
        coverage, tests = ["case_covered", "control_covered"], ["skat_p", "cmat_p"]
        genes[["gene", *coverage]].drop_duplicates("gene").to_parquet(files.coverage, index=False)
        genes[["gene", "mask", *tests]].to_parquet(files.skat_cmat, index=False)
        genes.drop(columns=coverage + tests).to_parquet(files.ltt_genes, index=False)
        sites = self.variants[self.variants["gene"].isin(names if number else [*names, ""])]
        ps4 = sites.filter(like="ps4_")
        ps4.to_parquet(files.posterior_variants, index=False)
        sites.drop(columns=ps4.columns).to_parquet(files.ltt_variants, index=False)
        return files

    def inspect(self, files, gene, mask):
        """Reads that suit the row's carriers. The last site is the most influential."""
        rng = np.random.default_rng(self.names.index(gene))
        row = self.genes[(self.genes["gene"] == gene) & (self.genes["mask"] == mask)].iloc[0]
        rows = np.flatnonzero(pd.read_parquet(files.ltt_variants, columns=["gene"])["gene"] == gene)
        case = self.people.loc[self.people["excluded"] == "", "case"].to_numpy()
        carrier = np.zeros((len(rows), len(case)))
        for arm, count in [(case, row["case_carriers"]), (~case, row["control_carriers"])]:
            who = rng.permutation(np.flatnonzero(arm))[: round(count)]
            carrier[rng.integers(len(rows), size=len(who)), who] = 1
        share = np.where(carrier, 0.5, 0.002)
        share[0, case] += 0.08 * (gene in self.hot_spots)
        depth = rng.poisson(np.where(case, 20, 35), carrier.shape)
        without = row["ltt_p"] ** np.linspace(1, 0.6, len(rows))
        return GeneDetail(rows, Reads(rng.binomial(depth, share), depth), carrier, without)


def _people(n, rng):
    case = np.arange(n) % 2 == 0
    centre = np.where(np.arange(n) % 4 < 2, "North", "South")
    return pd.DataFrame(
        {
            "sample": [f"person{i:05}" for i in range(n)],
            "case": case,
            "batch": np.char.add(centre, np.where(case, ", case", ", control")),
            "sex": "female",
            "excluded": "",
            "mean_depth": np.where(case, 20, 35) * rng.lognormal(0, 0.15, n),
            "error_rate": 0.002 * rng.lognormal(0, 0.2, n),
            "sex_from_reads": "female",
            "duplicate_of": "",
        }
    )


def _genes(names, masks, sites, rng):
    order = np.arange(len(names))
    genes = pd.DataFrame(
        {
            "gene": names,
            "chrom": [f"chr{1 + 22 * i // len(names)}" for i in order],
            "start": 1 + 10_000 * order,
            "end": 5000 + 10_000 * order,
            "n_sites": sites,
            "case_covered": rng.uniform(0.85, 0.95, len(names)),
            "control_covered": rng.uniform(0.9, 1, len(names)),
            "status": "ok",
        }
    ).merge(pd.DataFrame({"mask": masks}), how="cross")
    n = len(genes)
    odds_ratio = rng.lognormal(0, 0.5, n)
    return genes.assign(
        case_carriers=rng.gamma(3, 2, n),
        control_carriers=rng.gamma(3, 2, n),
        odds_ratio=odds_ratio,
        ci_lower=odds_ratio / 3,
        ci_upper=odds_ratio * 3,
        ltt_stat=rng.chisquare(1, n),
        detectable_or=1 + rng.lognormal(2, 0.8, n),
        **{test: rng.random(n) for test in P_VALUES},
    )


def _variants(genes, masks, sites, rng):
    places = genes.drop_duplicates("gene").merge(pd.DataFrame({"step": range(sites)}), how="cross")
    n = len(places)
    return pd.DataFrame(
        {
            "chrom": places["chrom"],
            "pos": places["start"] + places["step"],
            **{"id": "", "ref": "A", "alt": "G"},
            "gene": places["gene"],
            "consequence": "missense_variant",
            "frequency": rng.random(n) / 100,
            "minor_allele": "alt",
            "masks": ", ".join(masks),
            **{
                f"{arm}_{name}": rng.gamma(5, mean / 5, n)
                for name, mean in [("carriers", 2), ("depth", 30), ("error", 0.001)]
                for arm in ("case", "control")
            },
            "ltt_stat": rng.chisquare(1, n),
            "ltt_p": rng.random(n),
            "excluded": "",
            "ps4_evidence_points": rng.uniform(2, 4, n),
            "ps4_strength": "moderate",
            "ps4_reason": "",
        }
    )
