"""An annotation belongs to one allele."""

import numpy as np
import pysam.bcftools
import pytest
from study_files import configure, rows, select, vcf

from readtrend.errors import InputError
from readtrend.pipeline.study.check import check
from readtrend.variants.alleles import normalise
from readtrend.variants.masks import UNCLEAR_ALLELE

RARE = {"rare": {"frequency": "POP", "max_maf": 0.001}, "lof": {"consequences": ["lof"]}}


def header(keys, name="CSQ"):
    return [f'##INFO=<ID={name},Number=.,Type=String,Description="Format: {keys}">']


def depths(head, *records):
    """Records are position, REF, ALT and INFO."""
    cells = (record.split() for record in records)
    lines = (
        f"1 {pos} . {ref} {alts} . . {info} AD" + f" 9{',1' * len(alts.split(','))}" * 3
        for pos, ref, alts, info in cells
    )
    return vcf(*lines, header=head)


def annotated(tmp_path, head, *records, masks=RARE):
    return select(configure(tmp_path, allele_depths=depths(head, *records), masks=masks))


def vep_alleles(ref, alts, minimal):
    if minimal:
        trimmed = (normalise(9, ref, alt, None)[1:] for alt in alts)
        return [(alt[1:] if ref[0] == alt[0] else alt) or "-" for ref, alt in trimmed]
    drop = all(alt[0] == ref[0] for alt in alts) and any(len(alt) != len(ref) for alt in alts)
    return [alt[drop:] or "-" for alt in alts]


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("minimal", [False, True])
@pytest.mark.parametrize("kept", [1, 0.6])
def test_no_allele_gets_another_ones_value_after_bcftools_norm(tmp_path, minimal, numbered, kept):
    """Records of repeats, annotated as VEP does, then split, normalised, and perhaps filtered."""
    rng, genome, records, truth = np.random.default_rng(1), "", [], {}
    for number in range(150):
        unit = "".join(rng.choice(list("ACT"), rng.integers(1, 4)))
        pos, copies = len(genome) + 120, rng.choice([-3, -2, -1, 1, 2, 3], 3, replace=False)
        genome += "G" * 120 + unit * 6
        longest = max(0, -copies.min())
        ref, alts = "G" + unit * longest, ["G" + unit * (longest + n) for n in copies]
        alts = [*alts[: rng.integers(2, 4)], *["A" + ref[1:]] * (number % 4 == 0)]
        entries = []
        for n, (alt, spelled) in enumerate(zip(alts, vep_alleles(ref, alts, minimal), strict=True)):
            growth = len(alt) - len(ref)
            term = "frameshift_variant" if growth % 3 else "inframe_deletion" if growth else "x"
            truth[normalise(pos, ref, alt, lambda a, b: genome[a:b])] = 10 * number + n  # noqa: B023
            entries.append(f"{spelled}|{term}|G|T1|{10 * number + n}|{n + 1 if numbered else ''}")
        records.append(f"1 {pos} . {ref} {','.join(alts)} . . CSQ={','.join(entries)}")
    head = ["##contig=<ID=1>", *header("Allele|Consequence|SYMBOL|Feature|X|ALLELE_NUM")]
    (tmp_path / "joint.vcf").write_text(vcf(*records, samples="", header=head))
    (tmp_path / "g.fa").write_text(f">1\n{genome}G\n")
    split = pysam.bcftools.norm("-m-", "-f", f"{tmp_path}/g.fa", f"{tmp_path}/joint.vcf")
    split = "".join(x for x in split.splitlines(True) if x[0] == "#" or rng.random() < kept)
    settings = {"genes": f"1\t0\t{len(genome)}\tG\n", "reference": tmp_path / "g.fa"}
    settings["samples"] = "id status bam\nA 1 a\nB 0 b\n"
    settings["masks"] = {"x": {"score": "X", "min_score": 0}}
    for text in [split, *[tmp_path / "joint.vcf"] * (kept == 1)]:
        sites = select(configure(tmp_path, sites=text, **settings))
        told = sites[sites["field:X"].notna()]
        assert list(told["field:X"]) == [truth[allele] for allele in rows(told, "pos ref alt")]
        assert set(sites["barred"][sites["field:X"].isna()]) <= {UNCLEAR_ALLELE}
        assert len(told) >= len(sites) * (1 if kept == 1 and not minimal else 0.5)


def test_a_frameshift_keeps_its_own_consequence_and_frequency_after_a_split(tmp_path):
    csq = "CSQ=AA|frameshift_variant|G|0,-|inframe_deletion|G|0,AAAA|frameshift_variant|G|0.03"
    records = (f"20 {alleles} {csq}" for alleles in ["CA C", "CAAA C", "C CA"])
    sites = annotated(tmp_path, header("Allele|Consequence|SYMBOL|POP"), *records)
    assert rows(sites.fillna(0), "ref alt consequence mask:rare") == [
        ("C", "CA", "frameshift_variant", 0),
        ("CA", "C", "frameshift_variant", 0.5),
        ("CAAA", "C", "inframe_deletion", 0.5),
    ]


def test_minimal_deletions_are_told_by_frame_or_not_at_all(tmp_path):
    sites = annotated(
        tmp_path,
        header("Allele|Consequence|SYMBOL|POP"),
        "20 CAAA C,CAA CSQ=-|inframe_deletion|G|0,-|frameshift_variant|G|0",
        "40 CAA C,CA CSQ=-|frameshift_variant|G|0.2,-|frameshift_variant|G|0",
    )
    assert rows(sites.fillna(0), "ref consequence mask:rare barred") == [
        ("CA", "frameshift_variant", 0.5, ""),
        ("CAAA", "inframe_deletion", 0.5, ""),
        ("CA", "", 0, UNCLEAR_ALLELE),
        ("CAA", "", 0, UNCLEAR_ALLELE),
    ]


def test_the_gene_model_stands_in_where_bcftools_names_no_allele(tmp_path):
    keys = "Consequence|gene|transcript|biotype|strand|amino_acid_change|dna_change"
    text = depths(
        header(keys, "BCSQ"),
        "9 C A,CGTA BCSQ=splice_donor|G|T|protein_coding,synonymous|G|T|protein_coding|+|2P|9C>A",
        "10 G A,C BCSQ=splice_donor|G|T|protein_coding",
    )
    model = {
        "reference": ">1\n" + "CCC" + "ATGCCC" + "GTATTTTTTCAG" + "GCATAA" + "CCC\n",
        "genes": "G\tT\t1\t+\t0\t30\t3\t27\t2\t0,21,\t9,30,\n",
    }
    donors = ["splice_donor_variant"] * 2
    sites = select(configure(tmp_path, allele_depths=text, **model))
    assert list(sites["consequence"]) == ["synonymous_variant", "intron_variant", *donors]
    sites = select(configure(tmp_path, allele_depths=text))
    assert list(sites["consequence"]) == ["", "", *donors]


@pytest.mark.parametrize(
    ("value", "number"),
    [
        ("C:0.05&T:0.00001", 1e-5),
        ("C:0.05", -1),
        ("A:0.25", 0.75),
        ("0.01%3B0.02", 0.02),
        ("0.01\\x3b0.02", 0.02),
        (".%3B0.5%2C0.25", 0.5),
        ("deleterious_low_confidence(0.01)", 0.01),
        ("-3.5e-2", -0.035),
    ],
)
def test_values_as_vep_writes_them(tmp_path, value, number):
    record = f"5 A T CSQ=T|stop_gained|G|{value}"
    sites = annotated(tmp_path, header("Allele|Consequence|SYMBOL|POP"), record)
    assert list(sites["field:POP"].fillna(-1)) == [number]


def test_a_list_that_a_splitter_left_whole_is_nobodys(tmp_path):
    head = ['##INFO=<ID=POP,Number=A,Type=Float,Description="">']
    sites = annotated(tmp_path, head, "5 A T POP=0,0.3", masks={"rare": RARE["rare"]})
    assert list(sites["barred"]) == [UNCLEAR_ALLELE]


def test_entries_that_do_not_fit_their_header_are_refused(tmp_path):
    with pytest.raises(InputError, match="have 5 values, but the VCF's header names 4"):
        annotated(tmp_path, header("Allele|Consequence|SYMBOL|POP"), "5 A T CSQ=T|x|G|0|0.2")


def test_a_field_in_both_info_and_csq_must_be_told_apart(tmp_path):
    head = ['##INFO=<ID=AF,Number=A,Type=Float,Description="">', *header("Allele|SYMBOL|AF")]
    record = "5 A T AF=0.008;CSQ=T|G|0.2"
    config = configure(
        tmp_path, allele_depths=depths(head, record), masks={"m": {"frequency": "AF"}}
    )
    with pytest.raises(InputError, match="Write INFO/AF or CSQ/AF"):
        check(config)
    masks = {name: {"frequency": f"{name}/AF"} for name in ["INFO", "CSQ"]}
    sites = annotated(tmp_path, head, record, masks=masks)
    assert rows(sites.fillna(0), "field:CSQ/AF mask:CSQ mask:INFO") == [(0.2, 0, 0.5)]
