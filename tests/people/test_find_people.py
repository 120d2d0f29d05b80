import json

import numpy as np
import pandas as pd
import pytest
from populations import World, alternating, genotypes
from study_files import configure, vcf

from readtrend.files import write_table
from readtrend.formats.vcf import read_header
from readtrend.pipeline.assemble_matrices import assemble
from readtrend.pipeline.find_people import find_people
from readtrend.pipeline.genes import read_genes
from readtrend.pipeline.index_sites import index_sites
from readtrend.pipeline.select_sites import select_sites
from readtrend.pipeline.study.cohort import read_cohort

SAMPLES = [f"p{number:02}" for number in range(41)]
MALE = np.arange(41) % 3 == 1


def run(folder, genes_per_shard=10**6, **settings):
    """The stage's two tables and its checks."""
    folder.mkdir()
    config = configure(folder, **settings)
    cohort, genes, listed = (folder / f"{name}.work" for name in ("cohort", "genes", "listed"))
    model = read_genes(config)
    model.write(genes)
    write_table(read_cohort(config), cohort)
    index_sites(config, genes, listed)
    starts = range(0, len(model.genes), genes_per_shard)
    sites, matrices = ([folder / f"{kind}{n}" for n in starts] for kind in ("sites", "matrices"))
    shards = [range(start, start + genes_per_shard) for start in starts]
    select_sites(config, genes, shards, None, listed, sites)
    assemble(
        config, genes, shards, cohort, sites, None, listed, matrices, [folder / "c"] * len(sites)
    )
    *tables, checks = (folder / f"{name}.out" for name in ("people", "relatives", "checks"))
    find_people(config, cohort, sites, matrices, *tables, checks)
    return *map(pd.read_parquet, tables), json.loads(checks.read_text())


@pytest.fixture(scope="module")
def study():
    """Two populations. The last person is a copy of the first; the second's sex is misstated."""
    world, case = World(n_sites=700, fst=0.2), alternating(41)
    people = world.people(20, 20)[..., [*range(40), 0]]
    people[1, 600:, MALE] = people[0, 600:, MALE]
    records = [
        f"{'1' if row < 600 else 'X'} {10**7 + 10 * row} . A C . . . AD "
        + " ".join(f"{v - k},{k}" for k, v in zip(alt, depth, strict=True))
        for row, (alt, depth) in enumerate(zip(*world.reads(genotypes(people), case), strict=True))
    ]
    sheet = pd.DataFrame(
        {"sample": SAMPLES, "status": case * 1, "sex": ["NA", "female", *["NA"] * 39]}
    )
    genes = [("1", 0, 3000, "A"), ("1", 2500, 6000, "B"), ("X", 0, 7000, "C")]
    return {
        "samples": sheet.to_csv(index=False),
        "allele_depths": vcf(*records, samples=" ".join(SAMPLES)),
        "genes": "".join(f"{c}\t{10**7 + a}\t{10**7 + b}\t{name}\n" for c, a, b, name in genes),
    }


def test_the_tables_say_who_is_who_however_genes_are_sharded(study, tmp_path):
    people, relatives, checks = run(tmp_path / "one", **study)
    assert people["sample"].tolist() == SAMPLES
    assert people["sex_from_reads"].tolist() == np.where(MALE, "male", "female").tolist()
    assert people["sex"][:5].tolist() == ["female"] * 4 + ["male"]
    assert people["duplicate_of"].tolist() == ["p40", *[""] * 39, "p00"]
    assert sorted(people["excluded"])[-2:] == ["", "duplicate of somebody who is kept"]
    assert relatives.drop(columns="kinship").to_numpy().tolist() == [["p00", "p40", "duplicate"]]
    assert abs(people["pc1"][:40].corr(pd.Series(np.arange(40) // 20))) > 0.95
    assert (checks["components"], set(checks["unchecked"])) == (1, {"ancestry", "relatives"})
    pd.testing.assert_frame_equal(run(tmp_path / "three", 1, **study)[0], people, check_exact=True)


@pytest.mark.parametrize(
    "off", [{"model": "published"}, {"people": {"ancestry": 0, "relatives": "keep"}}]
)
def test_people_can_be_taken_as_given(study, tmp_path, off):
    people, relatives, _ = run(tmp_path / "study", **study, **off)
    assert set(people["excluded"]) == {""}
    assert "pc1" not in people
    assert len(relatives) == 1


def test_a_study_needs_no_status(study, tmp_path):
    sheet = "sample,height\n" + "".join(f"{name},{n}.5\n" for n, name in enumerate(SAMPLES))
    people, _, checks = run(tmp_path / "study", **study | {"samples": sheet, "traits": ["height"]})
    assert ((people["excluded"] != "").sum(), checks["components"]) == (1, 1)


def test_real_exomes_that_were_sequenced_again_are_found_on_a_few_dozen_sites(
    shared_data, tmp_path
):
    path = shared_data / "vcf/exome-chr20.vcf.gz"
    sheet = "".join(f"{name}\t{int('::' in name)}\n" for name in read_header(path).samples)
    genes = shared_data / "1kg-chr20/refFlat.chr20.txt"
    _, pairs, _ = run(
        tmp_path / "study", samples="sample\tstatus\n" + sheet, allele_depths=path, genes=genes
    )
    assert len(pairs) == 26
    assert pairs["sample"].str[-7:].equals(pairs["other"].str[-7:])
