"""The results of a study of any size, made up at random, for the tables and the report."""

import numpy as np
import pandas as pd

from readtrend.arrays import MARKS, Marks, Reads
from readtrend.pipeline.aggregate import Outputs, aggregate, write_people
from readtrend.report.page import write_report
from readtrend.results.detail import GeneDetail
from readtrend.results.genes import SET_COLUMNS, TESTS
from readtrend.results.inputs import Inputs
from readtrend.results.people import RELATIVE_COLUMNS, People
from readtrend.results.results import Summary

P_VALUES = [*TESTS, "combined_p", "hard_call_p"]
ARMS = ["case", "control"]
SETTINGS = {
    **{"version": "1.2.3", "model": "robust", "seed": 1, "covariates": []},
    **{"from_alignments": True, "discovered": True, "grouped": False, "condition_on": []},
    "combined": ["ltt_p", "skato_p", "acatv_p"],
    "reads": {"min_mapping_quality": 20, "min_base_quality": 20},
    "ps4": {"threshold": "", "target_or": 5, "null_or": 1, "gene_target_or": {}, "confidence": 0},
}


class MadeUpStudy:
    """A null study. Change its tables, then `write` it."""

    def __init__(self, genes=30, masks=("lof", "missense", "synonymous"), people=200, sites=4):
        rng = np.random.default_rng(1)
        self.names = [f"GENE{n}" for n in range(genes)] if isinstance(genes, int) else genes
        self.masks = {
            name: {"description": f"{name} variants below 1%", "inheritance": "additive"}
            | {"control": name == "synonymous"}
            for name in masks
        }
        self.trait = {"name": "status", "label": "status", "binary": True}
        self.settings, self.unchecked = dict(SETTINGS), {}
        self.people = _people(people, rng)
        self.relatives = pd.DataFrame(columns=RELATIVE_COLUMNS)
        self.genes = _genes(self.names, masks, sites, rng)
        self.variants = _variants(self.genes, masks, sites, rng)
        self.gene_sets = pd.DataFrame(columns=SET_COLUMNS)

    def set(self, gene, mask=None, **values):
        mask = mask or next(iter(self.masks))
        rows = (self.genes["gene"] == gene) & (self.genes["mask"] == mask)
        self.genes.loc[rows, list(values)] = list(values.values())

    def set_site(self, gene, place=0, **values):
        row = self.variants.index[self.variants["gene"] == gene][place]
        self.variants.loc[row, list(values)] = list(values.values())

    def plant(self, gene, p=1e-9, mask=None):
        effect = {"odds_ratio": 8.0, "ci_lower": 3.6, "ci_upper": 19.0}
        carriers = {"case_carriers": 30.0, "control_carriers": 5.0, "carriers": 35.0}
        self.set(gene, mask, **dict.fromkeys(P_VALUES, p), **effect, **carriers)

    def plant_artefact(self, gene):
        self.set(gene, **dict.fromkeys(P_VALUES, 0.4) | {"hard_call_p": 1e-12})
        self.set_site(gene, case_error=0.08, artefact="errors on one strand")

    def plant_variant(self, gene, p=6e-9):
        """A stop-gain that is too common for any mask."""
        kind = {"consequence": "stop_gained", "class": "lof", "protein_change": "p.Arg7Ter"}
        effect = {"odds_ratio": 64.0, "ci_lower": 7.0, "ci_upper": 8000.0, "beta": 4.2}
        carriers = {"case_carriers": 14.0, "control_carriers": 0.0, "carriers": 14.0}
        self.set_site(gene, **kind, **effect, **carriers, ltt_p=p)
        self.set_site(gene, masks="", excluded="too common for any mask")
        self.genes.loc[self.genes["gene"] == gene, "n_sites"] -= 1

    def plant_sets(self, p_values):
        """A set for each p-value, driven by the first two genes."""
        rows = self.genes[: len(p_values)].reset_index(drop=True)
        self.gene_sets = rows.assign(
            **{"set": [f"PATHWAY_{n}" for n in rows.index], "mask": next(iter(self.masks))},
            **{"n_genes": 12, "combined_p": p_values, "drivers": ", ".join(self.names[:2])},
        )

    def leave_untested(self, genes, status):
        rows = self.genes["gene"].isin(genes)
        self.genes.loc[rows, [*P_VALUES, "odds_ratio", "ci_lower", "ci_upper", "ltt_stat"]] = np.nan
        self.genes.loc[rows, "status"] = status

    def make_quantitative(self, name):
        """Call it last: it takes the arms away."""
        self.trait = {"name": name, "label": name, "binary": False}
        self.people["status"] = ""
        for table in self.genes, self.variants:
            table["beta"] = np.log(table.pop("odds_ratio"))
            table[["ci_lower", "ci_upper"]] = np.log(table[["ci_lower", "ci_upper"]])
            for column in table.filter(regex="^case_(covered|depth|error)"):
                table[column.removeprefix("case_")] = table[column]
            for column in table.filter(regex="^case_|^control_|^ps4_|^hard"):
                del table[column]
        self.genes["detectable_beta"] = np.log(self.genes.pop("detectable_or"))

    def everybody(self):
        return People(self.people, self.relatives, self.unchecked)

    def inputs(self, shards=2):
        genes = self.genes.drop_duplicates("gene")
        exons = pd.concat(
            genes.assign(start=genes["start"] + at, end=genes["start"] + at + 300, strand="+")
            for at in (-1, 1000, 2000)
        )
        made_up = MadeUpShards(self, shards)
        return Inputs(
            trait=self.trait,
            people=self.everybody(),
            genes=self.genes.assign(shard=self.genes["gene"].map(made_up.shard_of)),
            gene_sets=self.gene_sets,
            shards=made_up,
            masks=self.masks,
            exons=exons[["gene", "start", "end", "strand"]],
            settings=self.settings,
        )

    def write_tables(self, outdir, shards=2):
        aggregate(self.inputs(shards), outputs_in(outdir))
        write_people(self.everybody(), outdir / "quality.tsv", outdir / "relatives.tsv", None)
        return outdir

    def write(self, outdir, shards=2):
        """Write the tables and the report, and return the path of the report."""
        summary = read_summary(self.write_tables(outdir, shards))
        write_report(summary, outdir / "report.html", outdir / "figures")
        return outdir / "report.html"


def outputs_in(outdir):
    tables = [outdir / f"{name}.tsv" for name in Outputs._fields[:5]]
    return Outputs(*tables, *(outdir / "work" / name for name in Outputs._fields[5:]))


def read_summary(outdir):
    outputs = outputs_in(outdir)
    return Summary.read(outputs.facts, outputs.ranked)


class MadeUpShards:
    """Reads that suit each result's carriers. The last site is the most influential."""

    def __init__(self, study, count):
        self.study, self.count = study, count
        self.shard_of = {name: n * count // len(study.names) for n, name in enumerate(study.names)}
        shard = study.variants["gene"].map(self.shard_of).fillna(0).astype(int)
        self.sites = study.variants.assign(shard=shard, row=shard.groupby(shard).cumcount())
        self.status = study.people.loc[study.people["excluded"] == "", "status"].to_numpy()

    def __len__(self):
        return self.count

    def variants(self, shards):
        return self.sites[self.sites["shard"].between(shards[0], shards[-1])].reset_index(drop=True)

    def gene(self, shard, gene, mask):
        genes, sites = self.study.genes, self.variants([shard])
        row = genes[(genes["gene"] == gene) & (genes["mask"] == mask)].iloc[0]
        sites = sites[(sites["gene"] == gene) & (sites["masks"] != "")]
        return self._detail(row, sites, row["ltt_p"] ** np.linspace(1, 0.6, len(sites)))

    def site(self, shard, row):
        sites = self.variants([shard]).iloc[[row]]
        return self._detail(sites.iloc[0], sites, np.array([np.nan]))

    def _detail(self, row, sites, without):
        rng = np.random.default_rng(sites["pos"].iloc[0])
        carrier = np.zeros((len(sites), len(self.status)))
        for arm in set(ARMS) & set(self.status) or [""]:
            count = round(row[f"{arm}_carriers".lstrip("_")])
            who = np.random.default_rng(len(arm)).permutation(np.flatnonzero(self.status == arm))
            carrier[who[:count] // 2 % len(sites), who[:count]] = 1
        hot = np.outer(sites.get("case_error", sites["pos"] * 0) > 0.01, self.status == "case")
        depth = rng.poisson(np.where(self.status == "case", 20, 35), carrier.shape)
        alt = rng.binomial(depth, np.where(carrier, 0.5, 0.002 + 0.08 * hot))
        cells = np.nonzero(alt)
        share = np.tile([0.5, 0.5, 0.2, 0.1, 0.02, 0.05], (len(cells[0]), 1))
        rest = rng.binomial((depth - alt)[cells][:, None], share)
        share[hot[cells], MARKS.index("reverse strand")] = 1
        marks = Marks(*cells, rng.binomial(alt[cells][:, None], share), rest)
        rows = sites["row"].to_numpy()
        return GeneDetail(rows, Reads(alt, depth), carrier, without, 0 * carrier, marks)


def _people(n, rng):
    case = np.arange(n) % 2 == 0
    status, names = np.where(case, *ARMS), [f"person{i:05}" for i in range(n)]
    continent = rng.choice(3, n, p=[0.7, 0.2, 0.1])
    return pd.DataFrame(
        {
            "sample": names,
            "status": status,
            "batch": np.char.add(np.where(np.arange(n) % 4 < 2, "North, ", "South, "), status),
            **{"sex": "female", "male": False, "sex_from_reads": "female"},
            **{"excluded": "", "duplicate_of": ""},
            "mean_depth": np.where(case, 20, 35) * rng.lognormal(0, 0.15, n),
            "error_rate": 0.002 * rng.lognormal(0, 0.2, n),
            "error_reads": 100_000,
            "contamination": rng.exponential(0.002, n),
            "pc1": rng.normal(np.array([-0.5, 2, 0])[continent], 0.15),
            "pc2": rng.normal(np.array([-0.2, -0.5, 3])[continent], 0.15),
            "dropped_duplicate": rng.beta(10, 90, n),
            "dropped_mapping_quality": rng.beta(2, 98, n),
        }
    )


def _effects(n, rng):
    odds_ratio, carriers = rng.lognormal(0, 0.5, n), rng.gamma(3, 2, n)
    return {
        "case_carriers": carriers * odds_ratio**0.5,
        "control_carriers": carriers / odds_ratio**0.5,
        "carriers": carriers * (odds_ratio**0.5 + odds_ratio**-0.5),
        **{"odds_ratio": odds_ratio, "ci_lower": odds_ratio / 3, "ci_upper": odds_ratio * 3},
        **{"beta": np.log(odds_ratio), "standard_error": 0.56, "ltt_stat": rng.chisquare(1, n)},
    }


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
    p_values = {test: rng.random(n) for test in P_VALUES}
    return genes.assign(**_effects(n, rng), detectable_or=1 + rng.lognormal(2, 0.8, n), **p_values)


def _variants(genes, masks, sites, rng):
    places = genes.drop_duplicates("gene").merge(pd.DataFrame({"step": range(sites)}), how="cross")
    n, coding = len(places), places["step"] * 900 // sites
    return pd.DataFrame(
        {
            "chrom": places["chrom"],
            "pos": places["start"] + coding // 300 * 1000 + coding % 300,
            **{"id": "", "ref": "A", "alt": "G", "gene": places["gene"], "copies": "two"},
            **{"consequence": "missense_variant", "class": "missense", "transcript": "T1"},
            "protein_change": "p.Lys" + (coding // 3 + 1).astype(str) + "Glu",
            "frequency": rng.random(n) / 100,
            **{"minor_allele": "alt", "masks": ", ".join(masks), "excluded": "", "artefact": ""},
            **{
                f"{arm}_{name}": rng.gamma(5, mean / 5, n)
                for name, mean in [("depth", 30), ("error", 0.001)]
                for arm in ARMS
            },
            **_effects(n, rng),
            "ltt_p": rng.random(n),
            "field:revel.REVEL": rng.random(n).round(3),
            "found:revel": places["step"] > 0,
            "ps4_evidence_points": rng.uniform(2, 4, n),
            "ps4_strength": "moderate",
            "ps4_reason": "",
        }
    )
