import gzip
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pysam
import pytest
from pileups import as_cram, count, sort_and_index, stored_bases, write_bam, write_fasta

from readtrend.counts.alignment import inspect_alignment
from readtrend.counts.bgzf import END_MARKER
from readtrend.pipeline.study.check_alignments import check_alignments
from readtrend.simulate.genome import random_bases

CONTIGS = {name: random_bases(3000, np.random.default_rng(1)) for name in ("chr1", "chr2")}


def reads(per_contig):
    return [
        (f"r{start}", 0, name, start, "50M", bases[start : start + 50], None)
        for name, bases in CONTIGS.items()
        for start in range(per_contig)
    ]


@pytest.fixture
def reference(tmp_path):
    return write_fasta(tmp_path / "genome.fa", CONTIGS)


@pytest.fixture
def bam(tmp_path):
    return write_bam(tmp_path / "a.bam", CONTIGS, reads(900), "@RG\tID:1\tSM:a\n@RG\tID:2\tSM:a")


@pytest.fixture(params=["bam", "csi", "cram"])
def alignment(request, bam, reference):
    """An alignment, its index, and a function that makes both anew from a BAM."""

    def make(source):
        if request.param == "cram":
            return as_cram(source, reference, bam.with_name("x.cram"))
        path = Path(shutil.copy(source, bam.with_name("x.bam")))
        pysam.index("-c" if request.param == "csi" else "-b", str(path))
        return path

    path = make(bam)
    return path, next(path.parent.glob(f"{path.name}.*")), make


def problem(path, reference):
    (only,) = check_alignments({"a": [path]}, reference)
    assert only.startswith(f"{path}: ")
    return only


def age(path, seconds):
    os.utime(path, (path.stat().st_mtime - seconds,) * 2)


@pytest.mark.parametrize("index_age", [0, 1000])
def test_good_files_pass_in_whichever_order_they_were_copied(alignment, reference, index_age):
    path, index, _ = alignment
    age(index, index_age)
    assert check_alignments({"a": [path]}, reference) == []


def test_an_index_may_replace_the_suffix(alignment, reference):
    path, index, _ = alignment
    index.rename(path.with_suffix(index.suffix))
    assert check_alignments({"a": [path]}, reference) == []


def test_missing_index(alignment, reference):
    path, index, _ = alignment
    index.unlink()
    assert "index beside it. Run `samtools index`" in problem(path, reference)


@pytest.mark.parametrize("index_age", [0, 1000])
@pytest.mark.parametrize("per_contig", [100, 2500])
def test_stale_index(alignment, reference, tmp_path, per_contig, index_age):
    path, index, make = alignment
    stale = index.read_bytes()
    make(write_bam(tmp_path / "new.bam", CONTIGS, reads(per_contig)))
    index.write_bytes(stale)
    age(index, index_age)
    assert "index is stale" in problem(path, reference)


@pytest.mark.parametrize("kept", [0, 0.1, 0.7])
def test_cut_index(alignment, reference, kept):
    path, index, _ = alignment
    index.write_bytes(index.read_bytes()[: int(kept * index.stat().st_size)])
    assert "stale or damaged" in problem(path, reference)


@pytest.mark.parametrize("lost", [len(END_MARKER), 38, 500])
def test_truncated(alignment, reference, lost):
    path, *_ = alignment
    path.write_bytes(path.read_bytes()[:-lost])
    assert "Truncated" in problem(path, reference)


def test_sorted_by_name(bam, reference, tmp_path):
    pysam.sort("-n", "-o", str(tmp_path / "named.bam"), str(bam))
    assert "`samtools sort`" in problem(tmp_path / "named.bam", reference)


def test_other_kinds_of_file(bam, reference, tmp_path):
    sam = bam.with_suffix(".sam")
    pysam.tabix_compress(str(sam), f"{sam}.gz")
    (tmp_path / "empty.bam").touch()
    pysam.AlignmentFile(str(tmp_path / "raw.bam"), "wb", header={"HD": {"VN": "1.6"}}).close()
    assert "Neither BAM nor CRAM" in problem(sam, reference)
    assert "no readable BAM or CRAM header" in problem(Path(f"{sam}.gz"), reference)
    assert "Truncated" in problem(tmp_path / "empty.bam", reference)
    assert "not aligned" in problem(tmp_path / "raw.bam", reference)
    assert "directory" in problem(tmp_path, reference)


def test_wrong_reference(alignment, tmp_path):
    path, *_ = alignment
    longer = write_fasta(tmp_path / "longer.fa", {"1": CONTIGS["chr1"] + "A"})
    assert "chr1 has 3,000 bases, not 3,001" in problem(path, longer)
    assert "its contigs are" in problem(path, write_fasta(tmp_path / "worm.fa", {"IV": "ACGT"}))


def test_a_cram_needs_the_same_bases_in_any_letter_case(bam, reference, tmp_path):
    cram = as_cram(bam, reference, tmp_path / "a.cram")
    masked = write_fasta(tmp_path / "masked.fa", {"2": CONTIGS["chr2"].lower()})
    assert check_alignments({"a": [cram]}, masked) == []
    assert "MD5" in problem(cram, write_fasta(tmp_path / "b.fa", {"2": CONTIGS["chr2"][::-1]}))


def test_all_problems_come_at_once(bam, reference, tmp_path):
    pooled = write_bam(tmp_path / "p.bam", CONTIGS, reads(1), "@RG\tID:1\tSM:b\n@RG\tID:2\tSM:c")
    (tmp_path / "link.bam").symlink_to(bam)
    (tmp_path / "link.bai").symlink_to(f"{bam}.bai")
    files = {"a": [bam], "twin": [tmp_path / "link.bam"], "b": [pooled]}
    files |= {f"lost{number}": [tmp_path / f"lost{number}.bam"] for number in range(30)}
    twice, several, missing = check_alignments(files, reference, check_names=False)
    assert "Listed more than once" in twice
    assert "twin" in twice
    assert "several samples" in several
    assert "and 10 more: No such file" in missing


def test_real_files_pass(shared_data):
    """The CRAM is of version 2.0, which has no end marker."""
    old_cram = shared_data / "alignment-formats" / "samtools-mpileup" / "ce#5b.cram"
    assert inspect_alignment(old_cram).is_cram
    files = {path.stem: [path] for path in shared_data.glob("1kg-chr20/bams/*.bam")}
    assert check_alignments(files, shared_data / "1kg-chr20" / "20.fa.gz") == []


def test_a_header_need_not_be_utf8(reference, tmp_path):
    sam = tmp_path / "old.sam"
    sam.write_bytes("@SQ\tSN:chr1\tLN:3000\n@RG\tID:1\tSM:a\tCN:Génopole\n".encode("latin-1"))
    assert check_alignments({"a": [sort_and_index(sam, tmp_path / "old.bam")]}, reference) == []


def test_files_are_checked_also_without_a_reference(bam, tmp_path):
    problems = check_alignments({"a": [bam], "b": [tmp_path / "lost.bam"]}, tmp_path / "lost.fa")
    assert [Path(problem.split(":")[0]).name for problem in problems] == ["lost.fa", "lost.bam"]


def depth_of(path, reference):
    store = count([path], reference, [("chr2", 500, 501)], path.parent)
    return stored_bases(store)["chr2", 501, "depth"]


@pytest.mark.parametrize("ends_at_the_start_of", ["its contig", "the first contig"])
def test_an_index_is_good_whatever_its_last_summary_says(bam, reference, ends_at_the_start_of):
    """samtools 0.1 wrote the first of these for the 1000 Genomes Project."""
    index = bam.with_suffix(".bam.bai")
    data, summary = bytearray(index.read_bytes()), struct.pack("<II", 37450, 2)
    at = data.rfind(summary) + 8
    source = at if ends_at_the_start_of == "its contig" else data.find(summary) + 8
    data[at + 8 : at + 16] = data[source : source + 8]
    index.write_bytes(data)
    assert pysam.AlignmentFile(str(bam)).count("chr2", 500, 501) == 50
    assert check_alignments({"a": [bam]}, reference) == []
    assert depth_of(bam, reference) == 50


def test_the_index_of_an_empty_file_fits_no_other(bam, reference, tmp_path):
    empty = write_bam(tmp_path / "empty.bam", CONTIGS, [])
    assert check_alignments({"a": [empty]}, reference) == []
    shutil.copy(f"{empty}.bai", f"{bam}.bai")
    assert "index is stale" in problem(bam, reference)


@pytest.mark.parametrize("version", ["2.1", "3.0", "3.1"])
def test_a_cram_may_have_many_slices_in_a_container(bam, reference, version):
    cram, options = bam.with_suffix(".cram"), ["-C", "-T", str(reference)]
    for option in "seqs_per_slice=3", "slices_per_container=300", f"version={version}":
        options += ["--output-fmt-option", option]
    pysam.view(*options, "-o", str(cram), str(bam), catch_stdout=False)
    pysam.index(str(cram))
    index = cram.with_suffix(".cram.crai")
    lines = gzip.decompress(index.read_bytes()).splitlines(keepends=True)
    assert sum(line.split()[3] == lines[-1].split()[3] for line in lines) >= 100
    assert check_alignments({"a": [cram]}, reference) == []
    assert depth_of(cram, reference) == 50
    index.write_bytes(gzip.compress(b"".join(line for line in lines if line.startswith(b"0"))))
    assert "index is stale" in problem(cram, reference)


@pytest.fixture
def named(tmp_path):
    """Makes a file of its own reads for each of the given SM names."""

    def files(*names):
        return [
            write_bam(tmp_path / f"{n}.bam", CONTIGS, reads(n + 1), f"@RG\tID:1\tSM:{name}")
            for n, name in enumerate(names)
        ]

    return files


def test_files_swapped_between_rows_are_refused(named, reference):
    ann, bob, other = named("ann", "bob", "lab7")
    files = {"ann": [bob], "bob": [ann], "cyril": [other]}
    (only,) = check_alignments(files, reference)
    assert f"{bob} (listed for ann, but of bob)" in only and "cyril" not in only
    assert check_alignments(files, reference, check_names=False) == []


def test_two_people_under_one_id_are_refused(named, reference):
    first, second, third = named("lab1", "lab1", "lab2")
    assert check_alignments({"ann": [first, second], "bob": [third]}, reference) == []
    (only,) = check_alignments({"ann": [first, second, third]}, reference)
    assert "several samples (lab1, lab2)" in only


def test_a_name_that_every_file_has_says_nothing(named, reference):
    files = {str(row): [path] for row, path in enumerate(named("1", "1", "1"))}
    assert check_alignments(files, reference) == []


def test_a_copy_under_another_id_is_refused_and_so_is_its_store(named, reference, tmp_path):
    (bam,) = named("lab1")
    copy = Path(shutil.copy(bam, tmp_path / "copy.bam"))
    shutil.copy(f"{bam}.bai", f"{copy}.bai")
    for second in copy, count([bam], reference, [("chr1", 0, 9)], tmp_path, "bob"):
        (only,) = check_alignments({"ann": [bam], "bob": [second]}, reference)
        assert "Listed more than once, for ann, bob" in only
