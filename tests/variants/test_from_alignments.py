"""A paper's mask, from alignments and annotation files in one run."""

import gzip

import pysam
import pytest
from pileups import write_bam, write_fasta
from study_files import configure, vcf
from workflow_runs import Study, read_rows

from readtrend.pipeline.study.check import check

START = 60
#         Met   Gln   Ser   Gly   Trp   Ala   Lys   Leu   Tyr   Asp
CODING = "ATG" "CAA" "TCG" "GGA" "TGG" "GCT" "AAA" "TTA" "TAC" "GAT" "TAA"  # fmt: skip
GENOME = "CGTACGATCAGCTAGTCATG" * 3 + CODING + "GCATCGTAGCTAGATCGTCA" * 3
HAPLOTYPES = {
    "rescued": {3: "T", 5: "C"},  # CAA > TAC, where the first alone would be a stop
    "gained": {10: "A", 9: "T"},  # GGA > TAA
    "stop": {14: "A"},
    "high": {15: "C"},
    "low": {18: "G"},
    "common": {22: "G"},
}
IN_TRANS = [{24: "C"}, {26: "A"}]


def site(offset, alt):
    return f"1 {START + offset + 1} . {CODING[offset]} {alt} . ."


def alignments(folder, name, haplotypes):
    reads = []
    for n in range(24):
        bases = list(GENOME)
        for offset, alt in haplotypes[n % 2].items():
            bases[START + offset] = alt
        start = 20 + n
        read = "".join(bases[start : start + 90])
        reads.append((f"r{n}", 16 * (n // 2 % 2), "1", start, "90M", read, None))
    return write_bam(folder / f"{name}.bam", {"1": GENOME}, reads)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    people = {name: [{}, changes] for name, changes in HAPLOTYPES.items()} | {"trans": IN_TRANS}
    sheet = "".join(
        f"{name}\t{n % 2}\t{alignments(folder, name, haplotypes)}\n"
        for n, (name, haplotypes) in enumerate(people.items())
    )
    keys = "Allele|Consequence|SYMBOL|LoF"
    gnomad = vcf(
        f"{site(3, 'T')} AF=1e-5;vep=T|stop_gained|G|HC",
        f"{site(14, 'A')} AF=1e-5;vep=A|stop_gained|G|HC",
        f"{site(22, 'G')} AF=0.005;vep=G|stop_gained|G|HC",
        samples="",
        header=[
            '##INFO=<ID=AF,Number=A,Type=Float,Description="">',
            f'##INFO=<ID=vep,Number=.,Type=String,Description="Format: {keys}">',
        ],
    )
    (folder / "gnomad.vcf").write_text(gnomad)
    revel = f"chr,hg19_pos,grch38_pos,ref,alt,REVEL\n1,{START + 16},1,G,C,0.5\n"
    damaging = [
        {"consequences": ["lof"], "where": {"LoF": "HC"}},
        {"consequences": ["missense"], "score": "revel.REVEL", "min_score": 0.5},
    ]
    config = configure(
        folder,
        samples="sample\tstatus\talignment\n" + sheet,
        reference=write_fasta(folder / "genome.fa", {"1": GENOME}),
        genes=f'1\tx\tCDS\t{START + 1}\t{START + len(CODING)}\t.\t+\t0\tgene_id "G";\n',
        annotations={
            "gnomad": pysam.tabix_index(f"{folder}/gnomad.vcf", preset="vcf"),
            "revel": revel + f"1,{START + 19},2,A,G,0.49\n",
        },
        masks={
            "damaging": {"frequency": "gnomad.AF", "max_maf": [0.01, 0.001], "any_of": damaging}
        },
    )
    return Study(folder).run(), check(config)


def by_offset(study):
    return {int(row["pos"]) - START - 1: row for row in read_rows(study.results / "variants.tsv")}


def test_the_mask_takes_what_the_paper_would(study):
    masks = {at: row["masks"] for at, row in by_offset(study[0]).items() if row["masks"] != "NA"}
    both = "damaging_0.01, damaging_0.001"
    assert masks == {14: both, 15: both, 22: "damaging_0.01"}


def test_substitutions_on_the_same_fragments_get_their_codons_consequence(study):
    found = {at: row["consequence"] for at, row in by_offset(study[0]).items()}
    assert [found[at] for at in (3, 5)] == ["missense_variant"] * 2
    assert [found[at] for at in (9, 10)] == ["stop_gained"] * 2
    assert [found[at] for at in (24, 26)] == ["missense_variant", "stop_gained"]


def test_check_says_what_each_mask_takes(study):
    assert "damaging_0.01 takes 3 lof, 1 missense\n" in study[1]
    assert "gnomad lacks" in study[1]


def test_the_sites_are_listed_for_an_annotator(study):
    path = study[0].results / "sites.vcf.gz"
    with pysam.VariantFile(path) as file:
        assert [record.pos - START - 1 for record in file] == sorted(by_offset(study[0]))
    assert f"##contig=<ID=1,length={len(GENOME)}>" in gzip.decompress(path.read_bytes()).decode()


def test_a_new_threshold_reads_neither_alignments_nor_annotations_again(study, tmp_path):
    changed = study[0].copy(tmp_path / "copy")
    changed.config.write_text(changed.config.read_text().replace("score: 0.5", "score: 0.4"))
    ran = changed.run().rules_run()
    assert "annotate_sites" in ran
    assert not ran & {"count_reads", "select_sites", "assemble_matrices", "look_up_annotations"}
    assert by_offset(changed)[18]["masks"] != "NA"
