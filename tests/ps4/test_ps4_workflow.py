"""PS4 from the reads, through `readtrend run`."""

import numpy as np
import pytest
from workflow_runs import Study, read_rows

from readtrend.ps4.evidence import ps4_evidence

PEOPLE = np.arange(400)
CASES, CONTROLS = PEOPLE[:200], PEOPLE[200:]
BATCH = PEOPLE % 2
# Each is a gene of one site: who shows the variant, in what share of their reads.
SITES = {
    "PLAIN": ([*CASES[:8], CONTROLS[0]], 0.5),
    "OWN_TARGET": ([*CASES[:8], CONTROLS[0]], 0.5),
    "FEW_CONTROLS": (CASES[:8], 0.5),
    "ONE_BATCH": (CASES[:16:2], 0.5),
    "FEW_READS": (CASES[:8], 0.2),
    "HOT_SPOT": (CASES, 0.1),
}
WITHOUT_READS = CONTROLS[50:]


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    rng = np.random.default_rng(1)
    background = {f"G{number}": (rng.choice(PEOPLE, 3), 0.5) for number in range(100)}
    names = [f"person{person}" for person in PEOPLE]
    bed, vcf = [], ["##fileformat=VCFv4.2", '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="">']
    vcf.append("\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names]))
    for position, (gene, (who, balance)) in enumerate((SITES | background).items(), 1):
        depth = np.where(np.isin(PEOPLE, WITHOUT_READS) & (gene == "FEW_CONTROLS"), 0, 60)
        alt = rng.binomial(depth, np.where(np.isin(PEOPLE, who), balance, 0.002))
        cells = "\t".join(map("{},{}".format, depth - alt, alt))
        vcf.append(f"1\t{100 * position}\t.\tA\tG\t.\t.\t.\tAD\t{cells}")
        bed.append(f"1\t{100 * position - 10}\t{100 * position + 10}\t{gene}")

    study = Study(tmp_path_factory.mktemp("ps4"))
    (study.folder / "reads.vcf").write_text("\n".join(vcf) + "\n")
    (study.folder / "genes.bed").write_text("\n".join(bed) + "\n")
    study.write_sheet(
        {"sample": name, "status": "case" if person in CASES else "control", "batch": batch}
        for person, name, batch in zip(PEOPLE, names, BATCH, strict=True)
    )
    study.config.write_text("samples: samples.tsv\ngenes: genes.bed\nallele_depths: reads.vcf\n")
    study.configure(ps4={"target_or": 4, "gene_target_or": {"OWN_TARGET": 20}})
    return {row["gene"]: row for row in read_rows(study.run().results / "variants.tsv")}


@pytest.mark.parametrize(
    ("gene", "counts", "target_or"),
    [
        ("PLAIN", [8, 200, 1, 200], 4),
        ("OWN_TARGET", [8, 200, 1, 200], 20),
        ("FEW_CONTROLS", [8, 200, 0, 50], 4),
    ],
)
def test_clear_reads_give_the_evidence_of_their_counts(variants, gene, counts, target_or):
    row = variants[gene]
    columns = "case_carriers", "cases", "control_carriers", "controls"
    assert [int(row[f"ps4_{column}"]) for column in columns] == counts
    (expected,) = ps4_evidence(*counts, target_or=target_or).points
    assert float(row["ps4_evidence_points"]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("gene", ["ONE_BATCH", "FEW_READS", "HOT_SPOT"])
def test_artefacts_earn_nothing(variants, gene):
    assert float(variants[gene]["ps4_evidence_points"]) == 0
    assert variants[gene]["ps4_reason"] != "NA"


def test_the_batch_column_is_used(variants):
    assert "one batch" in variants["ONE_BATCH"]["ps4_reason"]
