"""Recessive masks, conditioning, gene sets and further traits, through one run of the workflow."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from cohorts import certain_reads, null_model
from study_files import configure, vcf

from readtrend import Cohort
from readtrend.arrays import Phase
from readtrend.association.inbreeding import goes_with_inbreeding
from readtrend.association.recessive import Recessive
from readtrend.association.scores import Sets

PEOPLE = 600
CASE = np.arange(PEOPLE) < PEOPLE // 2


def in_people(*spans):
    return sum(np.isin(np.arange(PEOPLE), span).astype(int) for span in spans)


def genotypes(rng):
    """Each gene's sites. The first three genes lie within a megabase."""

    def sites(count, in_cases, in_controls):
        return rng.binomial(2, np.where(CASE, in_cases, in_controls), (count, PEOPLE))

    causal = sites(1, 0.45, 0.15)
    return {
        "CAUSAL": causal,
        "LINKED": np.vstack([rng.binomial(causal, 0.7), rng.binomial(causal, 0.5)]),
        "INDEPENDENT": sites(10, 0.012, 0.001),
        "RECESSIVE": np.array(
            [
                in_people(range(12), range(4), range(300, 320)),
                in_people(range(4, 12), range(320, 345)),
            ]
        ),
        **{f"WEAK{number}": sites(6, 0.006, 0.002) for number in range(8)},
        **{f"QUIET{number}": sites(6, 0.004, 0.004) for number in range(8)},
    }


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("analyses"), np.random.default_rng(0)
    genes, records, bed = genotypes(rng), [], ""
    for number, (gene, genotype) in enumerate(genes.items()):
        chrom = 1 if number < 3 else number
        bed += f"{chrom}\t{1000 * number}\t{1000 * number + 500}\t{gene}\n"
        depth = rng.poisson(np.where(CASE, 6 if number < 3 else 25, 30), genotype.shape)
        alt = rng.binomial(depth, np.choose(genotype, [0.001, 0.5, 0.999]))
        for site, cells in enumerate(np.stack([depth - alt, alt], axis=2)):
            reads = " ".join(f"{ref},{other}" for ref, other in cells)
            records.append(f"{chrom} {1000 * number + site + 1} . A C . . . AD {reads}")
    ldl = 3 + rng.normal(size=PEOPLE) / 2 + genes["QUIET0"].any(axis=0)
    people = pd.DataFrame(
        {"sample": [f"p{n:03}" for n in range(PEOPLE)], "status": CASE * 1, "ldl": ldl}
    ).assign(sex=["male", "female"] * (PEOPLE // 2))
    haplotype = np.full(PEOPLE, "30,0", object)
    haplotype[[*range(0, 60, 2), 300, 302]], haplotype[1:9:2] = "0,15", "15,15"
    haplotype[301:361:2] = "15,15"
    records += [f"X {pos} . A C . . . AD {' '.join(haplotype)}" for pos in (1, 2)]
    records.append("X 3 . A C . . . AD" + " 0,0" * PEOPLE)
    bed += "X\t0\t9\tON_X\n"
    sets = {kind: "\t".join(gene for gene in genes if kind in gene) for kind in ("WEAK", "QUIET")}
    configure(
        folder,
        samples=people.to_csv(index=False),
        genes=bed,
        allele_depths=vcf(*records, samples=" ".join(people["sample"])),
        gene_sets="".join(f"{name}\t\t{members}\n" for name, members in sets.items()),
        masks={"all": {"max_maf": 0.5}, "both": {"max_maf": 0.05, "inheritance": "recessive"}},
        condition_on=["1:1:A:C", "X:1:A:C"],
        traits=["ldl"],
        genes_per_job=7,
    )
    command = [sys.executable, "-c", "from readtrend.cli import main; main()", "run", "config.yaml"]
    subprocess.run(command, cwd=folder, check=True)
    return lambda name: pd.read_table(folder / "results" / name, index_col=[0, 1]).sort_index()


def test_conditioning_removes_a_linked_signal_and_leaves_an_independent_one(results):
    genes = results("genes.tsv").xs("all", level="mask")
    assert genes.case_carriers.LINKED > 2 * genes.control_carriers.LINKED
    assert genes.combined_p.LINKED > 0.01
    assert genes.combined_p.INDEPENDENT < 1e-6
    conditioned = genes.index[genes.conditioned_on.notna()]
    assert set(conditioned) == {"CAUSAL", "LINKED", "INDEPENDENT", "ON_X"}
    assert genes.hard_call_p.LINKED < 1e-6
    assert "hard calls" not in str(genes["flags"].LINKED)


def test_conditioning_leaves_nothing_of_the_variant_itself_or_of_its_haplotype_on_x(results):
    p = results("variants.tsv").ltt_p
    assert p["1", 1] == p["X", 1] == 1
    assert p["X", 2] > 0.05


def test_a_site_without_reads_has_no_carriers(results):
    assert "under one read" in results("variants.tsv").excluded["X", 3]
    assert results("genes.tsv").carriers["ON_X", "all"] == pytest.approx(66, abs=0.5)


def test_a_recessive_mask_counts_homozygotes_and_compound_heterozygotes(results):
    genes = results("genes.tsv").loc["RECESSIVE"]
    both = genes.loc["both"]
    assert (both.case_carriers, both.control_carriers) == pytest.approx((12, 0), abs=0.1)
    assert both.combined_p == pytest.approx(2**-12, rel=0.5)
    assert genes.odds_ratio["all"] < 1 < both.ci_lower


def test_a_gene_set_adds_up_genes_of_several_shards_and_names_its_drivers(results):
    genes, sets = (results(name).xs("all", level="mask") for name in ("genes.tsv", "gene_sets.tsv"))
    weak = genes.filter(like="WEAK", axis=0)
    assert sets.combined_p.WEAK < 1e-7 < weak.combined_p.min() / 10
    assert weak.n_sites.sum() == sets.n_sites.WEAK
    assert sets.drivers.WEAK.split(", ") == list(
        weak.query("ltt_p < 0.05").ltt_p.sort_values().index
    )
    assert sets.combined_p.QUIET > 0.01


def test_a_quantitative_trait_gets_its_effect_in_its_own_units(results):
    genes = results("traits/ldl/genes.tsv").xs("all", level="mask")
    assert genes.combined_p.idxmin() == "QUIET0"
    assert pytest.approx(1, abs=0.25) == genes.beta.QUIET0


@pytest.mark.parametrize(
    ("second", "on_fragments", "biallelic"),
    [
        (in_people(range(6)), False, 0),
        (in_people([0], range(100, 110)), False, 1),
        (in_people([0], range(100, 110)), True, 0),
    ],
    ids=["always together", "mostly apart", "on one fragment"],
)
def test_two_alleles_on_one_haplotype_count_once(second, on_fragments, biallelic):
    reads = certain_reads([in_people(range(6)), second])
    gene = Cohort(*reads, CASE).gene(*reads)
    phase = Phase(*np.array([[0], [0], [1], [9 * on_fragments], [2]]))
    found = Recessive.of(gene.analysis, phase).trends(Sets(np.array([0, 2]), np.arange(2)))
    assert found["carriers"] == pytest.approx(biallelic, abs=0.01)


def test_inbreeding_in_one_arm_is_noticed_unless_it_is_a_covariate():
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.015, PEOPLE)
    inbred = noise + 0.06 * (CASE & (rng.random(PEOPLE) < 0.4))
    assert goes_with_inbreeding(inbred, null_model(CASE))
    assert not goes_with_inbreeding(noise, null_model(CASE))
    assert not goes_with_inbreeding(inbred, null_model(CASE, inbred[:, None]))


def test_a_site_s_sample_size_leaves_out_a_batch_that_did_not_read_it():
    alt, depth = certain_reads(np.eye(3, PEOPLE))
    other_kit = np.arange(PEOPLE) >= PEOPLE - 100
    depth[1, other_kit] = 0
    gene = Cohort(alt, depth, CASE, batch=other_kit).gene(alt, depth)
    assert gene.analysis.sites()["n"].tolist() == [PEOPLE, PEOPLE - 100, PEOPLE]
