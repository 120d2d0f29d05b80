import gzip

import numpy as np
import pandas as pd
import pysam
import pysam.bcftools
import pytest
from study_files import configure, rows, select, sheet_of, vcf

from readtrend.errors import InputError
from readtrend.pipeline.study.check import check
from readtrend.variants import listed

#            1234567890123456
REFERENCE = ">chr1\nGGCAAAATCGCGTACC" + "T" * 184 + "\n"
READS = ". . . GT:AD:DP"


def depths(tmp_path, *records, **settings):
    return select(configure(tmp_path, allele_depths=vcf(*records), **settings))


def test_alternates_are_split_normalised_and_keep_each_others_reads(tmp_path):
    record = f"1 6 rs1 AAT AT,AAC,*,<NON_REF> {READS} 1/2:0,7,8,0,0 0/3:5,0,0,4,1 0/0:300,1,0,0,0"
    sites = depths(tmp_path, record, reference=REFERENCE)
    usable = sites[sites["excluded"] == ""]
    assert rows(usable, "chrom pos id ref alt reads") == [
        ("chr1", 3, "rs1", "CA", "C", [[7, 0, 1], [15, 10, 301], [8, 5, 0]]),
        ("chr1", 8, "rs1", "T", "C", [[8, 0, 0], [15, 10, 301], [7, 5, 1]]),
    ]
    assert sorted(sites["excluded"])[2:] == [
        "stands for a deletion that starts earlier",
        "symbolic allele",
    ]


def test_an_indel_knows_how_far_it_could_slide(tmp_path):
    alleles = "3 . CA C,CAA,CTA", "5 . A G", "8 . TCG T", "16 . CT C"
    records = [f"1 {a} {READS} " + " ".join(["0/1:5,5" + ",0" * a.count(",")] * 3) for a in alleles]
    assert rows(depths(tmp_path, *records, reference=REFERENCE), "ref alt repeat") == [
        ("C", "CA", 4),
        ("C", "CT", 0),
        ("CA", "C", 3),
        ("A", "G", 0),
        ("TCG", "T", 2),
        ("CT", "C", 40),
    ]


@pytest.mark.parametrize(
    "split", [("0,7 6,0 9,0", "0,8 6,5 9,0"), ("8,7 11,0 9,0", "7,8 6,5 9,0")], ids=["drop", "sum"]
)
def test_split_records_give_the_reads_of_the_joint_record(tmp_path, split):
    joint = depths(tmp_path, "1 5 . A C,G . . . AD 0,7,8 6,0,5 9,0,0")
    apart = depths(tmp_path, f"1 5 . A C . . . AD {split[0]}", f"1 5 . A G . . . AD {split[1]}")
    assert rows(apart, "alt reads") == rows(joint, "alt reads")


def test_calls_without_depths_are_taken_at_their_word(tmp_path):
    sites = depths(
        tmp_path,
        f"1 1 . G C {READS} ./. 0/1:.:9 0/0:.:30",
        f"1 2 . G C {READS} ./.:3,1 0/0:12,. 0|0:20:20",
        "1 3 . C T . . . GT:DP:AD 0/1:9:4,5 0/0:7 ./.:7:.,.",
        f"1 4 . A T {READS} 1:.:9 1|1:.,.:5 ./.:0:0",
        f"1 5 . A T {READS} 0/1:4.5,4.5:9 0/0:9,0 0/0:9,0",
    )
    assert [reads[:2] for reads in sites["reads"]] == [
        [[0, 5, 0], [0, 9, 30]],
        [[1, 0, 0], [4, 12, 20]],
        [[5, 0, 0], [9, 7, 0]],
        [[9, 5, 0], [9, 5, 0]],
        [[0, 0, 0], [0, 0, 0]],
    ]
    assert sites["excluded"][4].startswith("AD is absent, or")


def test_every_record_has_a_fate(tmp_path):
    counts = "AD 5,5 9,0 9,0"
    records = [
        f"1 150 . T C . . . {counts}",
        f"1 9 . C T . LowQual . {counts}",
        f"1 6 . AA A . PASS . {counts}",
        f"1 3 . CA C . . . {counts}",
        f"1 10 . A T . . . {counts}",
        f"2 10 . A T . . . {counts}",
        f"1 11 . C A,T . . . {counts}",
        "1 12 . G T . . . GT 0/1 0/0 0/0",
        "1 13 . T . . . . AD 1 1 1",
    ]
    sites = depths(tmp_path, *records, reference=REFERENCE)
    assert rows(sites, "pos gene excluded") == [
        (3, "G", ""),
        (3, "G", "duplicate of an earlier record"),
        (9, "G", "failed the caller's filters"),
        (10, "G", "REF differs from the reference"),
        *[(pos, "G", "AD is absent, or is not one count per allele") for pos in (11, 11, 12)],
        (13, "G", "no alternate allele"),
        (150, "", "outside every gene"),
        (10, "", "outside every gene"),
    ]
    assert not np.any(sites["reads"][1:8].tolist())
    assert sites["mask:rare"].notna().tolist() == [True] + [False] * 9
    assert depths(tmp_path, records[1], keep_filtered=True)["excluded"][0] == ""


def test_alleles_far_from_genes_are_counted_past_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(listed, "MAX_LISTED_OUTSIDE", 2)
    monkeypatch.setattr(listed, "_BATCH_RECORDS", 3)
    records = [f"1 {pos} . A C . . . AD 1,{pos} 1,1 1,1" for pos in [*range(101, 109), 7]]
    sites = depths(tmp_path, *records)
    assert sites["reads"][0][0] == [7, 1, 1]
    assert rows(sites, "pos excluded")[2:] == [
        (102, "outside every gene"),
        (108, "outside every gene, as are 5 more that have no row"),
    ]


def test_alleles_that_reads_cannot_show_are_excluded(tmp_path):
    records = ["1 8 . TCG TAA . . .", "1 8 . TC TA . . .", "1 16 . C" + "T" * 40 + " C . . ."]
    sites = select(
        configure(
            tmp_path,
            samples="id status bam\nA 1 a\nB 0 b\n",
            genes="1\t0\t10\tG\n1\t50\t60\tH\n",
            reference=REFERENCE,
            sites=vcf(*records, samples=""),
        )
    )
    assert [(alt, reason[:14]) for alt, reason in rows(sites, "alt excluded")] == [
        ("A", ""),
        ("AA", "multi-base sub"),
        ("C", "starts outside"),
    ]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (["1 5 . A C . . . AD 1,1 1,1"], "a column for each of the 3 samples"),
        (["1 5 . A C . . . GT:AD 0/1:5,5 0/0:. 0/0"], "1 of 1 sites read, many 0/0 calls"),
        (["1 x . A C . . . AD 1,1 1,1 1,1"], "record 1"),
        (["1 150 . T C . . . AD 1,1 1,1 1,1"], r"no usable site \(1 outside every gene"),
        ([f"1 {pos} . A C . . . AD 1,1 1,1 1,1" for pos in (1, 2, 3)], "Use one genome build"),
    ],
)
def test_unusable_files_are_refused(tmp_path, records, message):
    with pytest.raises(InputError, match=message):
        depths(tmp_path, *records, reference=REFERENCE)


def test_copies_on_sex_chromosomes(tmp_path):
    places = [("X", 2781479), ("X", 2781480), ("Y", 5), ("M", 5)]
    text = vcf(
        *(f"chr{chrom} {pos} . A C . . . AD 1,1 1,1 1,1" for chrom, pos in places),
        header=["##contig=<ID=chrX,length=156040895>"],
    )
    genes = "X\t0\t3000000\tGX\nY\t0\t9\tGY\nMT\t0\t9\tGM\n"
    sites = select(configure(tmp_path, genes=genes, allele_depths=text))
    assert list(sites["copies"]) == ["two", "male one", "male only", "one"]


def test_container_order_and_sharding_change_nothing(tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    records = [
        f"1 {pos} . A C . . . GQ:AD "
        + " ".join(f"9:{r},{a}" for r, a in rng.integers(0, 400, (3, 2)))
        for pos in range(1, 60)
    ]
    header = [
        "##contig=<ID=1>",
        *(f'##FORMAT=<ID={key},Number=.,Type=Integer,Description="">' for key in ("GQ", "AD")),
    ]
    text = vcf(*records, header=header)
    genes = "1\t0\t50\tA\n1\t5\t9\tB\n1\t8\t20\tC\n"

    def result(content, **options):
        sites = select(configure(tmp_path, genes=genes, allele_depths=content), **options)
        sites["reads"] = sites["reads"].where(sites["gene"] != "", "")
        return sorted(rows(sites, "gene pos excluded reads"))

    expected = result(text)
    assert len(expected) == 50 + 4 + 12 + 9
    coverage = pd.read_parquet(tmp_path / "results/work/coverage").set_index("gene")
    deep = [reads[1][0] >= 8 for gene, _, _, reads in expected if gene == "A"]
    assert coverage.loc["A", "covered:case"] == np.mean(deep)
    (tmp_path / "x.bcf").write_bytes(pysam.bcftools.view("-Ob", str(tmp_path / "allele_depths")))
    monkeypatch.setattr(listed, "_BATCH_RECORDS", 20)
    assert result(tmp_path / "x.bcf") == expected
    assert result(gzip.compress(text.replace("\n", "\r\n").encode())) == expected
    assert result(vcf(*rng.permutation(records), header=header), genes_per_shard=1) == expected
    with pytest.raises(InputError, match="truncated"):
        result((tmp_path / "x.bcf").read_bytes()[:-28])


@pytest.mark.parametrize(
    ("name", "chrom", "n_excluded"),
    [
        ("exome-chr20", "20", 0),
        ("lowdepth-multiallelic-chr22", "22", 3),  # the `*` alleles
        ("mouse-snpeff-ann", "1", 4),  # records that were split without splitting AD
    ],
)
def test_real_callers_depths_are_htslibs(tmp_path, shared_data, name, chrom, n_excluded):
    path = shared_data / "vcf" / f"{name}.vcf.gz"
    expected = []
    with pysam.VariantFile(path) as file:
        samples = sorted(file.header.samples)
        for record in file:
            counts = np.zeros((len(record.alleles), len(samples)), dtype=int)
            for person, call in enumerate(record.samples[sample] for sample in samples):
                if any(count is not None for count in call["AD"]):
                    counts[:, person] = call["AD"][: len(counts)]
                elif call["GT"] == (0, 0):
                    counts[0, person] = call["DP"] or 0
            expected += [(counts[0], alternate) for alternate in counts[1:]]
    genes = f"chr{chrom}\t0\t200000000\tall\n"
    settings = {"samples": sheet_of(samples), "genes": genes, "keep_filtered": True}
    sites = select(configure(tmp_path, allele_depths=path, **settings)).sort_values("listed_row")
    usable = (sites["excluded"] == "").to_numpy()
    assert (~usable).sum() == n_excluded
    alt, depth, other = np.array(sites["reads"].tolist()).transpose(1, 0, 2)
    found = np.stack([depth - alt - other, alt], axis=1)
    np.testing.assert_array_equal(found[usable], np.array(expected)[usable])


def test_a_few_common_variants_outside_genes_keep_their_reads(tmp_path):
    common, rare = "AD 5,5 9,0 0,9", "AD 50,1 50,0 50,0"
    records = [
        f"1 5 . A C . . . {rare}",
        f"1 200 . A C . . . {rare}",
        f"1 201 . A AC . . . {common}",
        f"1 202 . A C . Low . {common}",
        *(f"1 {pos} . A C . . . {common}" for pos in (203, 204, 20_000)),
    ]
    sites = depths(tmp_path, *records)
    assert [pos for pos, reads in rows(sites, "pos reads") if np.any(reads)] == [5, 203, 20_000]


def test_a_file_for_each_chromosome(tmp_path):
    files = [
        vcf("1 5 . A C . . . AD 1,1 2,2 3,3"),
        vcf("2 5 . A C . . . AD 3,3 1,1 2,2", samples="C A B"),
        vcf("Y 5 . A C . . . AD 2,2", samples="B"),
    ]
    genes = "1\t0\t9\tG\n2\t0\t9\tH\nY\t0\t9\tK\n"
    config = configure(tmp_path, allele_depths=files, genes=genes)
    assert "Sites: from allele_depths.0, allele_depths.1, allele_depths.2" in check(config)
    assert [reads[0] for reads in select(config)["reads"]] == [[1, 2, 3], [1, 2, 3], [0, 2, 0]]
    by_arm = [vcf("1 5 . A C . . . AD 1,1", samples=one) for one in "AB"]
    with pytest.raises(InputError, match="has no column for B"):
        check(configure(tmp_path, allele_depths=by_arm))
