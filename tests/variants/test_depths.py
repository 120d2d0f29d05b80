import numpy as np
import pysam.bcftools
import pytest
from study_files import vcf

from readtrend.formats.vcf import read_header, read_records
from readtrend.variants.depths import BARE_CALLS, NO_DEPTHS, DepthReader

KEYS = ["AD", "DP", "LAD", "LAA", "RO", "AO", "RD"]
HEADER = [
    "##contig=<ID=1>",
    '##FILTER=<ID=Low,Description="">',
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
    *(f'##FORMAT=<ID={key},Number=.,Type=Integer,Description="">' for key in KEYS),
]


def written(tmp_path, kind, *records, header=HEADER, samples="A B C"):
    text = vcf(*records, header=header, samples=samples).replace("VCFv4.2", "VCFv4.4")
    (tmp_path / "x.vcf").write_text(text)
    if kind == "bcf":
        (tmp_path / "x.bcf").write_bytes(pysam.bcftools.view("-Ob", str(tmp_path / "x.vcf")))
    return tmp_path / f"x.{kind}"


def depths_of(path, samples="A B C"):
    reader = DepthReader(path, samples.split())
    found = reader.counts([*read_records(path)])
    return [
        each
        if isinstance(each, str)
        else np.c_[each[0, 1] - each[0, 0] - each[0, 2], each[:, 0].T].tolist()
        for each in found
    ]


@pytest.mark.parametrize("kind", ["vcf", "bcf"])
@pytest.mark.parametrize(
    "calls",
    [
        "GT:AD 1/2:1,7,300 0/0:20,0,0 0/2:4,.,4",
        "GT:LAA:LAD 1/2:2,1:1,300,7 0/0:.:20 0/2:2:4,4",
        "GT:LAD:LAA:AD 1/2:1,7,300:1,2:. 0/0:20,0 0/2:.:.:4,0,4",
        "GT:RO:AO 1/2:1:7,300 0/0:20:. 0/2:4:0,4",
        "GT:AD:DP |1|2:1,7,300:308 /0/0:.:20 |0|2:.:8",
    ],
)
def test_each_callers_fields_give_the_same_reads(tmp_path, kind, calls):
    path = written(tmp_path, kind, f"1 5 . A C,G . . . {calls}")
    assert depths_of(path) == [[[1, 7, 300], [20, 0, 0], [4, 0, 4]]]


@pytest.mark.parametrize("kind", ["vcf", "bcf"])
@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        ("GT:LAA:LAD 0/1:2:5,5 0/0:.:9 0/0:.:9", NO_DEPTHS),  # split, but LAA was not
        ("GT:LAA:LAD 0/1:.:5,5 0/0:.:9 0/0:.:9", NO_DEPTHS),
        ("GT:RO:AO 0/1:5:5,3 0/0:9:0 0/0:9:0", NO_DEPTHS),
        ("GT:AD 0/1:5,-1 0/0:9,0 0/0:9,0", NO_DEPTHS),
        ("GT:AD 0/1:5 0/0:9,0 0/0:9,0", NO_DEPTHS),
        ("GT:AD:DP 0/1:5,5 0/0:.:. 0/0", BARE_CALLS),
    ],
)
def test_reads_that_cannot_be_told_are_not_guessed(tmp_path, kind, calls, reason):
    assert depths_of(written(tmp_path, kind, f"1 5 . A C . . . {calls}")) == [reason]


@pytest.mark.parametrize("kind", ["vcf", "bcf"])
def test_a_polyploid_call_without_ad_is_not_cut_to_two_alleles(tmp_path, kind):
    path = written(tmp_path, kind, "1 5 . A C . . . GT:AD:DP 0/0/1:.:9 0/0/1:6,3:9 1:.:4")
    assert depths_of(path) == [[[0, 0], [6, 3], [0, 4]]]


@pytest.mark.parametrize("declared", ["String", "Float"])
def test_a_bcf_whose_ad_is_not_whole_numbers_has_no_reads(tmp_path, declared):
    header = [*HEADER[:3], f'##FORMAT=<ID=AD,Number=R,Type={declared},Description="">']
    path = written(tmp_path, "bcf", "1 5 . A C . . . GT:AD 0/1:4,5 0/0:9,0 ./.:.", header=header)
    assert depths_of(path) == [NO_DEPTHS]


def test_varscans_ad_is_the_alternate_alone(tmp_path):
    header = ["##FORMAT=<Number=1,ID=AD,Type=Integer>"]
    path = written(tmp_path, "vcf", "1 5 . A C . . . GT:RD:AD 0/1:5:4 0/0:9:0 ./.", header=header)
    assert depths_of(path, "C B Z A") == [[[0, 0], [9, 0], [0, 0], [5, 4]]]


def test_text_and_bcf_agree_on_random_calls(tmp_path):
    rng = np.random.default_rng(1)
    genotypes = ["0/0", "0|1", "1/1", "./.", ".", "1", "0", "./1", "0/0/1"]
    lists = [".", ".,.", "5,6", "0,40000", "3,.", "0", "7", "1,2,3"]
    shares = [0.15, 0.05, 0.4, 0.2, 0.1, 0.04, 0.04, 0.02]
    records = [
        f"1 {pos} . A C . . . GT:AD:DP "
        + " ".join(f"{rng.choice(genotypes)}:{rng.choice(lists, p=shares)}:{dp}" for dp in "93.")
        for pos in range(1, 300)
    ]
    text, binary = (depths_of(written(tmp_path, kind, *records)) for kind in ("vcf", "bcf"))
    assert text == binary
    assert text[:20] == [depths_of(written(tmp_path, "vcf", alone))[0] for alone in records[:20]]
    assert 150 < sum(isinstance(each, list) for each in text) < 290


def test_a_bcf_has_the_sites_of_its_text(tmp_path):
    kinds = {"AF": "A Float", "AC": "A Integer", "DB": "0 Flag", "CSQ": ". String"}
    header = HEADER + [
        '##INFO=<ID={},Number={},Type={},Description="a, \\"b\\"">'.format(key, *kind.split())
        for key, kind in kinds.items()
    ]
    records = [
        "1 5 rs1;rs2 A C,<*> . PASS AF=1e-05,.;AC=.,70000;DB;CSQ=C|x,G|y GT 0/1 0/0 0/0",
        "1 6 . at . . Low . GT 0/0 0/0 0/0",
    ]
    text, binary = (written(tmp_path, kind, *records, header=header) for kind in ("vcf", "bcf"))
    expected = [record[:7] for record in read_records(text)]
    for samples in True, False:
        assert [record[:7] for record in read_records(binary, samples=samples)] == expected
    assert read_header(binary) == read_header(text)


def test_the_keys_of_header_lines_may_come_in_any_order(tmp_path):
    header = [
        "##contig=<assembly=x,length=90,ID=1>",
        '##INFO=<Description="length=3, ID=B",Source="s",Type=Float,ID=AF,Number=A>',
    ]
    found = read_header(written(tmp_path, "vcf", header=header))
    assert found.lengths == {"1": 90}
    assert found.info == {"AF": 'Number=A,Type=Float,Description="length=3, ID=B"'}
