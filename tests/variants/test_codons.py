from functools import partial

import numpy as np
import pandas as pd
import pytest
from pileups import write_bam, write_fasta
from study_files import configure
from workflow_runs import Study, read_rows

from readtrend.arrays import Phase, Reads, take
from readtrend.variants.codons import companions, joint_effect
from readtrend.variants.transcripts import Transcript, reverse_complement, translate

FLANK = "CGTACGATCAGCTAGTCATG" * 3
CODING = "ATGCAATCGGGATGGGCTAAGTTCTACGATCCGAGTCACGTGATCGAACGTTCAGGCTAA"
GENOME = FLANK + CODING + FLANK


def test_a_rare_allele_goes_with_a_common_neighbour_but_not_the_reverse():
    sites = pd.DataFrame({"pos": [5, 6, 9], "ref": "A", "alt": "C", "gene": "G", "excluded": ""})
    # Stray reads in many people must not outweigh the one carrier.
    alt = np.array([[30, 15, 15, *[0] * 50], [15, 0, 0, *[1] * 50], [15, *[0] * 52]])
    phase = Phase(*np.array([(0, 0, 1, 15, 15), (0, 1, 2, 15, 0)]).T)
    read = partial(take, Reads(alt, np.full(alt.shape, 30)))
    assert companions(sites, phase, read, alt.shape[1]) == {1: [0]}


@pytest.mark.parametrize(("alone", "found"), [(0, {0: [1], 1: [0]}), (3, {1: [0]})])
def test_a_frameshift_that_shallow_people_carry_alone_has_no_companion(alone, found):
    alleles = {"pos": [5, 80], "ref": ["A", "AT"], "alt": ["AC", "A"]}
    sites = pd.DataFrame(alleles | {"gene": "G", "excluded": ""})
    alt = np.array([[50] * 10 + [2] * alone, [50] * 10 + [0] * alone])
    # Few fragments reach from one to the other.
    phase = Phase(*np.array([(person, 0, 1, 5, 0) for person in range(10)]).T)
    assert companions(sites, phase, partial(take, Reads(alt, 2 * alt)), alt.shape[1]) == found


def test_a_frameshift_on_both_chromosomes_is_not_restored_by_an_indel_on_one():
    alleles = {"pos": [5, 20], "ref": ["A", "AT"], "alt": ["AC", "A"]}
    sites = pd.DataFrame(alleles | {"gene": "G", "excluded": ""})
    reads, phase = Reads(np.array([[30], [15]]), np.full((2, 1), 30)), np.array([(0, 0, 1, 14, 14)])
    assert companions(sites, Phase(*phase.T), partial(take, reads), 1) == {}


def allele(offset, deleted, inserted):
    """As a VCF has it."""
    start = len(FLANK) + offset
    anchor = "" if deleted == len(inserted) else GENOME[start - 1]
    return start + 1 - len(anchor), anchor + GENOME[start : start + deleted], anchor + inserted


def edited(edits):
    bases = CODING
    for offset, deleted, inserted in sorted(edits, reverse=True):
        bases = bases[:offset] + inserted + bases[offset + deleted :]
    return bases


@pytest.mark.parametrize("reverse", [False, True])
def test_two_frameshifts_have_the_effect_that_translation_shows(reverse):
    read = reverse_complement if reverse else str
    start, end = len(FLANK), len(FLANK) + len(CODING)
    gene = Transcript(
        "T", [start], [end], [0, len(CODING)], reverse, 0, read(CODING), False, "standard"
    )
    rng, seen = np.random.default_rng(0), set()
    for _ in range(500):
        first, second = rng.integers(22, 26), rng.integers(32, 45)
        inserted = "".join(rng.choice([*"ACGT"], rng.choice([1, 2, 4, 5])))
        base = rng.choice([each for each in "ACGT" if each != CODING[31]])
        edits = [(first, rng.choice([1, 2, 4, 5]), ""), (31, 1, base), (second, 0, inserted)]
        before, after = (translate(read(each), "standard") for each in (CODING, edited(edits)))
        gain = len(edited(edits)) - len(CODING)
        term = {0: "missense_variant", 3: "inframe_insertion", -3: "inframe_deletion"}.get(gain)
        term = None if after.count("*") > before.count("*") else term
        seen.add((gain % 3 == 0, term))
        alleles = [allele(*edit) for edit in edits]
        for own in alleles:
            others = [each for each in alleles if each != own]
            effect = joint_effect(own, others, [gene], lambda start, end: GENOME[start:end])
            assert (effect and effect.terms) == term
    assert len(seen) == 5


def alignments(path, haplotypes):
    reads = []
    for n in range(24):
        edits, cigar, at = haplotypes[n % 2], "", n - len(FLANK)
        for offset, deleted, inserted in edits:
            cigar += f"{offset - at}M" + (f"{deleted}D" if deleted else f"{len(inserted)}I")
            at = offset + deleted
        cigar += f"{len(CODING + FLANK) - at}M"
        reads.append((f"r{n}", 8 * (n & 2), "1", n, cigar, FLANK[n:] + edited(edits) + FLANK, None))
    return write_bam(path, {"1": GENOME}, reads)


def test_indels_that_restore_the_frame_on_one_haplotype_leave_lof(tmp_path):
    restored, stopped = [(7, 0, "A"), (12, 1, "")], [(26, 0, "AT"), (33, 2, "")]
    in_trans = [(39, 0, "A")], [(48, 1, "")]
    assert translate(edited(restored), "standard").startswith("MQYGRAK")
    assert "*" in translate(edited(stopped), "standard")[:-1]
    people = [([], restored), ([], stopped), in_trans, ([], [])]
    sheet = "".join(
        f"p{n}\t{n % 2}\t{alignments(tmp_path / f'{n}.bam', haplotypes)}\n"
        for n, haplotypes in enumerate(people)
    )
    configure(
        tmp_path,
        samples="sample\tstatus\talignment\n" + sheet,
        reference=write_fasta(tmp_path / "genome.fa", {"1": GENOME}),
        genes=f'1\tx\tCDS\t{len(FLANK) + 1}\t{len(FLANK + CODING)}\t.\t+\t0\tgene_id "G";\n',
        masks={"lof": {"consequences": ["lof"], "max_maf": 0.5}},
    )
    rows = read_rows(Study(tmp_path).run().results / "variants.tsv")
    assert [(row["consequence"], row["masks"]) for row in rows] == [
        *[("missense_variant", "NA")] * 2,
        *[("frameshift_variant", "lof")] * 4,
    ]
    assert rows[0]["protein_change"] == "p.Ser3_Trp5delinsTyrGlyArg"
