"""Masks as papers define them."""

import pytest
from study_files import configure, rows, select, sheet_of, vcf

from readtrend.errors import InputError
from readtrend.pipeline.annotation_sources import Sources
from readtrend.pipeline.genes import read_genes
from readtrend.pipeline.masks import study_masks
from readtrend.pipeline.study.check import check
from readtrend.variants.annotated import MaskFacts

HEADER = [
    '##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: '
    'Allele|Consequence|SYMBOL|CANONICAL|LoF|LoF_flags|REVEL">',
    '##INFO=<ID=POP,Number=A,Type=Float,Description="">',
    '##INFO=<ID=CLNSIG,Number=.,Type=String,Description="">',
    '##INFO=<ID=lcr,Number=0,Type=Flag,Description="">',
]
INFO = [
    "CSQ=C|stop_gained|G|YES|HC||;CLNSIG=Pathogenic/Likely_pathogenic",
    "POP=0.005;CSQ=C|stop_gained|G||HC|NAGNAG|,C|stop_gained|G|YES|LC||",
    "lcr;CSQ=C|stop_gained|G||||,C|missense_variant|G|YES|||0.2",
    "CSQ=C|missense_variant|G|YES|||0.5;CLNSIG=Conflicting_classifications_of_pathogenicity",
    "POP=0.02;CSQ=C|missense_variant|G|YES|||0.9;CLNSIG=criteria_provided,_single_submitter",
    "CSQ=C|missense_variant|G|YES|||;lcr",
    "CSQ=C|synonymous_variant|G|YES|||",
]
DAMAGING = [
    {"consequences": ["lof"], "where": {"LoF": "HC"}},
    {"consequences": ["missense"], "score": "REVEL", "min_score": 0.5},
]


def study(tmp_path, **masks):
    records = (f"1 {pos} . A C . . {info} AD 1,1 1,1 1,1" for pos, info in enumerate(INFO, 1))
    return configure(tmp_path, allele_depths=vcf(*records, header=HEADER), masks=masks)


def caps(sites):
    masks = sites.set_index("pos").filter(like="mask:")
    return {name[5:]: dict(column.dropna()) for name, column in masks.items()}


def test_every_cut_off_of_a_mask_named_synonymous_is_a_control(tmp_path):
    config = study(tmp_path, synonymous={"where": {"lcr": "true"}, "max_maf": [0.2, 0.3]})
    masks = study_masks(Sources(config, read_genes(config)), 3)
    assert [mask.is_control for mask in masks.values()] == [True, True]


def test_the_frequency_of_an_entry_does_not_cancel_that_of_its_mask(tmp_path):
    config = study(tmp_path, m={"frequency": "POP", "any_of": [{"frequency": "REVEL"}]})
    (clause,) = study_masks(Sources(config, read_genes(config)), 1000)["m"].clauses
    assert {(each.field, each.max_maf) for each in clause} == {("POP", 0.01), ("REVEL", 0.01)}


def test_any_of_with_several_cut_offs(tmp_path):
    mask = {"frequency": "POP", "max_maf": [0.01, 1e-05, "singleton"], "any_of": DAMAGING}
    config = study(tmp_path, m=mask)
    sites = select(config)
    assert {name: list(taken) for name, taken in caps(sites).items()} == {
        "m_0.01": [1, 2, 4],
        "m_0.00001": [1, 4],
        "m_singleton": [1, 4],
    }
    assert list(sites["barred"][[2, 5]]) == ["has no value of LoF", "has no value of REVEL"]
    summary = check(config)
    assert "m_0.01 takes 2 lof, 1 missense" in summary
    assert (
        "Mask m_0.01: loss-of-function variants with LoF HC, or missense variants with REVEL at "
        "least 0.5, among all variants with minor allele frequency up to 0.01 in POP"
    ) in summary


def test_where(tmp_path):
    wanted = {
        "one transcript": ({"where": {"LoF": "HC", "CANONICAL": "YES"}}, [1]),
        "unflagged": ({"where": {"LoF": "hc", "LoF_flags": None}}, [1]),
        "or unknown": ({"consequences": ["lof"], "where": {"LoF": ["HC", ""]}}, [1, 2, 3]),
        "its term": ({"consequences": ["missense"], "where": {"CANONICAL": True}}, [3, 4, 5, 6]),
        "clinvar": ({"where": {"CLNSIG": "Likely pathogenic"}}, [1]),
        "whole words": ({"where": {"CLNSIG": ["Pathogenic", "criteria"]}}, [1]),
        "commas": ({"where": {"CLNSIG": "criteria_provided,_single_submitter"}}, [5]),
        "flag": ({"where": {"lcr": True}}, [3, 6]),
        "no flag": ({"where": {"lcr": False}}, [1, 2, 4, 5, 7]),
        "bounds": ({"where": {"REVEL": {"min": 0.3, "max": 0.5}}}, [4]),
    }
    found = caps(select(study(tmp_path, **{name: mask for name, (mask, _) in wanted.items()})))
    assert {name: list(taken) for name, taken in found.items()} == {
        name: positions for name, (_, positions) in wanted.items()
    }


def test_an_entry_may_have_a_cut_off_of_its_own(tmp_path):
    parts = [DAMAGING[0] | {"max_maf": 0.4}, DAMAGING[1]]
    outside = {"frequency": "POP", "max_maf": 0.001, "any_of": [{"max_maf": 0.01}]}
    both = {"max_maf": 0.3, "any_of": [{"frequency": "POP", "max_maf": 0.01}]}
    config = study(
        tmp_path, a={"any_of": parts}, b={"any_of": parts, "max_maf": 0.2}, c=outside, d=both
    )
    assert caps(select(config)) == {
        "a": {1: 0.4, 2: 0.4, 4: 1 / 6, 5: 1 / 6},
        "b": dict.fromkeys([1, 2, 4, 5], 0.2),
        "c": dict.fromkeys([1, 3, 4, 6, 7], 0.5),
        "d": dict.fromkeys([1, 2, 3, 4, 6, 7], 0.3),
    }


def test_what_later_stages_learn_of_a_mask(tmp_path):
    config = study(
        tmp_path,
        silent={"any_of": [{"consequences": ["synonymous_variant"]}], "max_maf": 0.02},
        mixed={"consequences": ["synonymous", "missense"]},
        synonymous={"where": {"CLNSIG": "silent"}},
        few={"max_mac": 3},
        once={"max_maf": "singleton"},
        both={"inheritance": "recessive"},
    )
    masks = study_masks(Sources(config, read_genes(config)), 1000)
    assert {name: mask.facts()._replace(description="") for name, mask in masks.items()} == {
        "silent": MaskFacts(0.02, control=True),
        "mixed": MaskFacts(0.01),
        "synonymous": MaskFacts(0.01, control=True),
        "few": MaskFacts(0.5, max_mac=3),
        "once_singleton": MaskFacts(0.5, max_mac=1),
        "both": MaskFacts(0.05, inheritance="recessive"),
    }


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        ({"max_maf": 0.16}, "can take no site: one allele among 3 people has a frequency of 0.167"),
        ({"max_maf": [0.5, 0.1]}, "The mask m_0.1 can take no site"),
        ({"score": "LoF", "min_score": 1}, "needs a number in LoF, which holds text such as 'HC'"),
        ({"frequency": "CLNSIG"}, "needs a number in CLNSIG"),
        ({"score": "REVEL", "min_score": 2, "max_score": 1}, "at least 2 and at most 1"),
        ({"where": {"REVEL": ">0.5"}}, "write a bound like"),
        ({"where": {"REVEL": {"minimum": 1}}}, "`min` and `max`"),
        ({"any_of": [{"where": {"LoFF": "HC"}}]}, "Did you mean 'LoF'"),
        ({"max_maf": [0.01, 2]}, "should be a number above 0 and up to 0.5"),
    ],
)
def test_masks_that_nothing_can_enter(tmp_path, mask, message):
    with pytest.raises(InputError, match=message):
        check(study(tmp_path, m=mask))


def test_one_allele_is_enough(tmp_path):
    people = [f"p{n}" for n in range(50)]
    depths = vcf("1 5 . A C . . . AD" + " 5,0" * 50, samples=" ".join(people))
    masks = {"m": {"max_maf": 0.01}}
    config = configure(tmp_path, samples=sheet_of(people), allele_depths=depths, masks=masks)
    assert "m takes 1 other" in check(config)


def with_gnomad(tmp_path, infos, masks, genes="G", **settings):
    """Each site makes a stop of a CAG, in genes that all lie in one place."""
    header = [
        '##INFO=<ID=AF,Number=A,Type=Float,Description="">',
        '##INFO=<ID=vep,Number=.,Type=String,Description="Format: '
        'Allele|Consequence|SYMBOL|CANONICAL|LoF|AM|POP">',
    ]
    sites = [f"1 {4 + 3 * n} . C T . ." for n in range(len(infos))]
    known = (f"{site} {info}" for site, info in zip(sites, infos, strict=True) if info)
    defaults = {
        "reference": f">1\nATG{'CAG' * 8}TAA\n",
        "genes": "".join(f"{gene}\tT{gene}\t1\t+\t0\t30\t0\t30\t1\t0,\t30,\n" for gene in genes),
        "allele_depths": vcf(*(f"{site} . AD 1,1 1,1 1,1" for site in sites)),
        "annotations": {"gnomad": vcf(*known, samples="", header=header)},
    }
    return select(configure(tmp_path, masks=masks, **defaults | settings))


@pytest.mark.parametrize(("symbol", "label"), [("G", ""), ("RENAMED", ""), ("G", "severe")])
def test_the_transcript_that_passes_must_have_the_consequence(tmp_path, symbol, label):
    infos = [
        "vep=T|stop_gained|{0}|YES|LC||,T|upstream_gene_variant|{0}||||",
        "vep=T|stop_gained|{0}||HC||,T|intron_variant|{0}|YES|||",
        "vep=T|stop_gained|{0}|YES|HC||",
        "",
    ]
    wanted = {"hc": {"LoF": ["HC", ""]}, "canonical": {"CANONICAL": "YES"}}
    masks = {name: {"consequences": [label or "lof"], "where": wanted[name]} for name in wanted}
    group = f"G var 1:4:C:T 1:7:C:T 1:10:C:T 1:13:C:T\nG anno{f' {label}' * 4}\n"
    settings = {"groups": {"saige": group}} if label else {}
    found = caps(with_gnomad(tmp_path, [i.format(symbol) for i in infos], masks, **settings))
    assert (list(found["hc"]), list(found["canonical"])) == ([7, 10, 13], [4, 10])


def test_the_consequence_of_a_shared_codon_holds_in_the_chosen_transcript(tmp_path, monkeypatch):
    monkeypatch.setattr("readtrend.pipeline.annotate_sites.companions", lambda *_: {0: [1], 1: [0]})
    depths = vcf(*(f"1 {site} . . . AD 1,1 1,1 1,1" for site in ["4 . C T", "6 . G C"]))
    masks = {"m": {"consequences": ["missense"], "where": {"CANONICAL": "YES"}}}
    sites = with_gnomad(tmp_path, ["vep=T|stop_gained|G|YES|HC||"], masks, allele_depths=depths)
    assert list(caps(sites)["m"]) == [4]


def test_bounds_apply_to_the_chosen_transcript(tmp_path):
    infos = [
        f"vep=T|stop_gained|G|YES||{canonical}|,T|stop_gained|G|||{other}|"
        for canonical, other in [(0.1, 0.9), (0.9, 0.1), ("", 0.9)]
    ]
    masks = {
        "high": {"where": {"CANONICAL": "YES", "AM": {"min": 0.5}}},
        "low": {"where": {"CANONICAL": "YES"}, "score": "AM", "max_score": 0.5},
        "anywhere": {"score": "AM", "min_score": 0.5},
    }
    found = caps(with_gnomad(tmp_path, infos, masks))
    assert [list(taken) for taken in found.values()] == [[7], [4], [4, 7, 10]]


def test_a_gene_takes_only_frequencies_from_the_entries_of_another(tmp_path):
    infos = [
        "AF=0.3;vep=T|stop_gained|H|YES|HC||0.3",
        "AF=0;vep=T|stop_gained|H|YES|HC||0,T|stop_gained|RENAMED|YES|LC||0",
    ]
    masks = {
        "hc": {"where": {"LoF": "HC"}},
        "lc": {"where": {"LoF": "LC"}},
        "rare": {"frequency": "POP"},
        "common": {"where": {"AF": {"min": 0.1}}},
    }
    sites = with_gnomad(tmp_path, infos, masks, genes="GH")
    assert {name: rows(sites.dropna(subset=f"mask:{name}"), "gene pos") for name in masks} == {
        "hc": [("H", 4), ("H", 7)],
        "lc": [("G", 7)],
        "rare": [("G", 7), ("H", 7)],
        "common": [("G", 4), ("H", 4)],
    }


def test_a_row_of_a_table_gives_its_score_to_the_genes_that_it_names(tmp_path):
    table = "chr pos ref alt gene x AF\n1 4 C T H 1 0.3\n1 7 C T H;H;G 2 0\n"
    masks = {"m": {"score": "x", "min_score": 0, "frequency": "AF"}}
    sites = with_gnomad(tmp_path, ["", ""], masks, genes="GH", annotations={"db": table})
    assert rows(sites.fillna(-1), "gene field:x field:AF") == [
        ("G", -1, 0.3),
        ("G", 2, 0),
        ("H", 1, 0.3),
        ("H", 2, 0),
    ]
