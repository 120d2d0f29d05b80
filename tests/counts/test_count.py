import os
import shutil
import subprocess
import sys

import numpy as np
import pysam
import pytest
from pileups import (
    as_cram,
    count,
    mpileup_bases,
    sort_and_index,
    stored_bases,
    write_bam,
    write_fasta,
)

from readtrend.counts import bgzf, layout
from readtrend.counts.container import read_header
from readtrend.errors import InputError
from readtrend.simulate.genome import random_bases

REAL_WINDOW = [("20", 20_000_000, 20_120_000)]


def content_digest(store):
    return read_header(store).digest


def random_read(reference, start, gaps, rng):
    """A CIGAR with clips and gaps, and bases that are sometimes wrong or unknown."""
    cigar, bases, at = "", "", start
    kinds = ["S"] * rng.integers(2) + ["M"]
    for gap in rng.choice(list(gaps), rng.integers(3)):
        kinds += [gap, "M"]
    for kind in kinds + ["S"] * rng.integers(2):
        length = int(rng.integers(10, 40) if kind == "M" else rng.integers(1, 8))
        cigar += f"{length}{kind}"
        bases += {"M": reference[at : at + length], "D": "", "N": ""}.get(
            kind, random_bases(length, rng)
        )
        at += length * (kind in "MDNX")
    lots = rng.integers(120, size=len(bases)).tolist()
    return cigar, "".join(
        "ACGTN="[lot] if lot < 6 else b for b, lot in zip(bases, lots, strict=True)
    )


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """Two contigs of overlapping pairs with all flags and qualities, and scattered targets."""
    directory, rng = tmp_path_factory.mktemp("messy"), np.random.default_rng(1)
    contigs = {"chr1": random_bases(40_000, rng), "chr2": random_bases(3000, rng)}
    lines = [f"@SQ\tSN:{name}\tLN:{len(bases)}" for name, bases in contigs.items()]
    for pair in range(4000):
        contig = "chr1" if pair % 5 else "chr2"
        starts = rng.integers(len(contigs[contig]) - 400) + np.array([0, rng.integers(90)])
        # mpileup loses step between overlapping mates that are spliced or both have deletions.
        flags, gaps = ([99, 147], rng.permutation(["IDDX", "IX"])) if pair % 9 else ([0, 16], "NN")
        for start, mate, flag, kinds in zip(starts, starts[::-1], flags, gaps, strict=True):
            cigar, bases = random_read(contigs[contig], start, kinds, rng)
            flag ^= rng.choice([0] * 30 + [flag & 2, 4, 256, 512, 1024, 2048])
            quality = "".join(map(chr, rng.integers(33 + 5, 33 + 41, len(bases))))
            fields = pair, flag, contig, start + 1, rng.choice([19, 20, 60, 60, 60, 60]), cigar
            lines.append("\t".join(map(str, (*fields, "=", mate + 1, 0, bases, quality))))
    (directory / "messy.sam").write_text("\n".join(lines) + "\n")
    edges = np.sort(rng.choice(40_000, 200, replace=False)).reshape(-1, 2)
    targets = [("chr1", *edge) for edge in edges] + [("chr2", 0, 3000)]
    bam = sort_and_index(directory / "messy.sam", directory / "messy.bam")
    return bam, write_fasta(directory / "genome.fa", contigs), targets


@pytest.mark.parametrize(("mapping", "base"), [(20, 20), (0, 0), (30, 35)])
def test_messy_reads_equal_mpileup(messy, tmp_path, mapping, base):
    bam, reference, targets = messy
    store = count([bam], reference, targets, tmp_path, mapping=mapping, base=base)
    # At -Q 0 mpileup counts overlapping mates twice.
    expected = mpileup_bases([bam], reference, tmp_path, mapping, max(base, 1))
    assert len(expected) > 10_000
    assert stored_bases(store) == expected


def test_counts_depend_on_neither_chunks_nor_blocks(messy, tmp_path, monkeypatch):
    bam, reference, targets = messy
    usual = count([bam], reference, targets, tmp_path)
    blocks = bgzf.inflate

    def in_crumbs(stream, **options):
        whole = blocks(stream, **options)
        return (block[i : i + 777] for block in whole for i in range(0, len(block), 777))

    monkeypatch.setattr("readtrend.counts.cram.inflate", in_crumbs)
    pysam.index("-c", str(shutil.copy(bam, tmp_path / "csi.bam")))
    crumbled = count([tmp_path / "csi.bam"], reference, targets, tmp_path, "crumbled")
    assert content_digest(crumbled) == content_digest(usual)
    monkeypatch.setattr(layout, "BLOCK_BASES", 300)
    monkeypatch.setattr(layout, "PHASE_REACH", 0)
    assert stored_bases(count([bam], reference, targets, tmp_path, "small")) == stored_bases(usual)


def test_an_amplicon_is_counted_past_what_a_word_or_a_chunk_holds(tmp_path):
    contigs = {"c": random_bases(300, np.random.default_rng(1))}
    reads = [
        (pair, flag, "c", start, "100M", contigs["c"][start : start + 100], mate)
        for flag, start, mate in [(99, 50, 110), (147, 110, 50)]
        for pair in range(3000)
    ]
    bam = write_bam(tmp_path / "a.bam", contigs, reads)
    store = count([bam], write_fasta(tmp_path / "g.fa", contigs), [("c", 0, 300)], tmp_path)
    assert stored_bases(store) == {("c", position, "depth"): 3000 for position in range(51, 211)}


def test_files_of_one_person_add_up(messy, tmp_path):
    bam, reference, targets = messy
    once = stored_bases(count([bam], reference, targets, tmp_path))
    assert stored_bases(count([bam, bam], reference, targets, tmp_path)) == once + once


def test_bam_and_cram_give_one_store_under_other_contig_names(messy, tmp_path):
    bam, reference, targets = messy
    cram = as_cram(bam, shutil.copy(reference, tmp_path / "gone.fa"), tmp_path / "messy.cram")
    (tmp_path / "gone.fa").unlink()
    with pysam.FastaFile(str(reference)) as fasta:
        plain = {name[3:]: fasta.fetch(name).lower() for name in reversed(fasta.references)}
    pysam.tabix_compress(str(write_fasta(tmp_path / "b.fa", plain)), str(tmp_path / "b.fa.gz"))
    targets = [(contig[3:], start, end) for contig, start, end in targets]
    stores = [count([f], tmp_path / "b.fa.gz", targets, tmp_path, f.suffix) for f in (bam, cram)]
    assert sum(stored_bases(stores[0]).values()) > 50_000
    assert content_digest(stores[0]) == content_digest(stores[1])


def test_a_cram_is_never_decoded_with_the_reference_in_its_header(messy, tmp_path):
    bam, reference, targets = messy
    cram = as_cram(bam, reference, tmp_path / "messy.cram")
    rng = np.random.default_rng(2)
    contigs = {"chr1": random_bases(40_000, rng), "chr2": random_bases(3000, rng)}
    with pytest.raises(InputError, match=r"messy\.cram cannot be read on chr1"):
        count([cram], write_fasta(tmp_path / "other.fa", contigs), targets, tmp_path)
    assert not (tmp_path / "person.counts").exists()


@pytest.mark.parametrize("part", ["content", "length"])
def test_a_damaged_block_is_reported(messy, tmp_path, part):
    bam, reference, targets = messy
    data = bytearray(bam.read_bytes())
    end = data.index(bgzf.BLOCK_HEADER, len(data) // 2)
    place = end - (4 if part == "length" else 99)
    data[place : place + 4] = bytes(4)
    (tmp_path / "bad.bam").write_bytes(data)
    shutil.copy(f"{bam}.bai", tmp_path / "bad.bai")
    with pytest.raises(InputError, match="block is damaged"):
        count([tmp_path / "bad.bam"], reference, targets, tmp_path)


def test_contigs_without_reads_or_missing_from_the_file_have_no_depth(tmp_path):
    contigs = {"a": "ACGT" * 50, "b": "ACGT" * 50}
    bam = write_bam(tmp_path / "x.bam", contigs, [("r", 0, "b", 4, "4M", "ACTT", None)])
    reference = write_fasta(tmp_path / "x.fa", contigs | {"c": "ACGT"})
    store = count([bam], reference, [("a", 0, 9), ("b", 5, 7), ("c", 0, 4)], tmp_path)
    assert stored_bases(store) == {("b", 6, "depth"): 1, ("b", 7, "depth"): 1, ("b", 7, "T"): 1}
    with pytest.raises(InputError, match="b has 200 bases, but 4 in"):
        count([bam], write_fasta(tmp_path / "y.fa", {"b": "ACGT"}), [("b", 0, 2)], tmp_path)


def test_counting_loads_no_heavy_library(messy, tmp_path):
    bam, reference, targets = messy
    count([bam], reference, targets, tmp_path)
    script = (
        "import sys; from pathlib import Path; from readtrend.counts.count import count_person\n"
        "from readtrend.counts import header, layout\n"
        "bam, fasta, bed, store = map(Path, sys.argv[1:])\n"
        "count_person('a', [bam], fasta, layout.read_layout(bed), header.Filters(), store)\n"
        "assert not {'pandas', 'pydantic', 'scipy.stats'} & set(sys.modules)"
    )
    arguments = bam, reference, tmp_path / "targets.bed", tmp_path / "out.arrow"
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)


def test_real_reads_equal_mpileup(shared_data, tmp_path):
    """One person with an Illumina and a 454 file, or all 59 if EVERYBODY is set."""
    folder = shared_data / "1kg-chr20"
    everybody = {path.name.split(".")[0] for path in folder.glob("bams/*.bam")}
    for person in sorted(everybody) if "EVERYBODY" in os.environ else ["NA11918"]:
        files = sorted(folder.glob(f"bams/{person}.*.bam"))
        found = stored_bases(count(files, folder / "20.fa.gz", REAL_WINDOW, tmp_path))
        assert len(found) > 50_000
        assert found == mpileup_bases(files, folder / "20.fa.gz", tmp_path), person


def test_a_panel_is_found_through_the_index(shared_data, tmp_path, monkeypatch):
    files = [shared_data / "1kg-chr20" / "bams" / "NA07051.ILLUMINA.bam"]
    reference = shared_data / "1kg-chr20" / "20.fa.gz"
    panel = [("20", start, start + 300) for start in (5, 20_003_000, 20_110_000, 50_000_000)]
    inflated = []
    inflate = bgzf.deflate.gzip_decompress
    monkeypatch.setattr(bgzf.deflate, "gzip_decompress", lambda b: inflated.append(b) or inflate(b))
    found = stored_bases(count(files, reference, panel, tmp_path))
    assert found == mpileup_bases(files, reference, tmp_path)
    assert sum(map(len, inflated)) < files[0].stat().st_size / 2


def test_real_bam_and_cram_give_one_store(shared_data, tmp_path):
    folder = shared_data / "1kg-chr17"
    for cram in sorted(folder.glob("*.cram")):
        stores = [
            count([file], folder / "mpileup.ref.fa", [("17", 0, 4200)], tmp_path, file.suffix)
            for file in (cram, cram.with_suffix(".bam"))
        ]
        assert len(stored_bases(stores[0])) > 3000
        assert content_digest(stores[0]) == content_digest(stores[1])


def near_the_start(source, directory):
    """The file's reads, moved to the start of contigs that are no longer than they need be."""
    with pysam.AlignmentFile(str(source)) as file:
        reads = [read for read in file if not read.is_unmapped]
    shift = min(read.reference_start for read in reads)
    lengths = {}
    for read in reads:
        read.reference_start -= shift
        read.next_reference_start = max(read.next_reference_start - shift, -1)
        end = read.reference_end or 0
        lengths[read.reference_name] = max(lengths.get(read.reference_name, 1), end)
    lines = [f"@SQ\tSN:{name}\tLN:{length}" for name, length in lengths.items()]
    (directory / "odd.sam").write_text("\n".join(lines + [r.to_string() for r in reads]) + "\n")
    return sort_and_index(directory / "odd.sam", directory / "odd.bam"), lengths


def test_legal_oddities_equal_mpileup(shared_data, tmp_path):
    rng, with_counts = np.random.default_rng(1), 0
    for source in sorted(shared_data.glob("alignment-formats/*/*.[sb]am")):
        bam, lengths = near_the_start(source, tmp_path)
        contigs = {name: random_bases(length, rng) for name, length in lengths.items()}
        reference = write_fasta(tmp_path / "odd.fa", contigs)
        targets = [(name, 0, min(length, 5000)) for name, length in lengths.items()]
        found = stored_bases(count([bam], reference, targets, tmp_path, mapping=0, base=1))
        if source.name == "xx#triplet.bam":
            # Its reads share one name across contigs, and mpileup then counts an overlap twice.
            assert [found["yy", position, "depth"] for position in range(1, 16)] == [1] * 15
        else:
            assert found == mpileup_bases([bam], reference, tmp_path, 0, 1), source.name
        with_counts += bool(found)
    assert with_counts >= 35


def test_a_cram_is_counted_with_a_reference_that_lacks_its_other_contigs(tmp_path):
    """Small contigs share slices of a CRAM, so the missing ones are decoded too."""
    contigs = {f"c{n}": random_bases(500, np.random.default_rng(n)) for n in range(9)}
    reads = [(name, 0, name, 400, "50M", bases[400:450], None) for name, bases in contigs.items()]
    bam = write_bam(tmp_path / "a.bam", contigs, reads)
    cram = as_cram(bam, write_fasta(tmp_path / "all.fa", contigs), tmp_path / "a.cram")
    reference = write_fasta(tmp_path / "one.fa", {"c6": contigs["c6"]})
    found = stored_bases(count([cram], reference, [("c6", 0, 500)], tmp_path))
    assert found == {("c6", position, "depth"): 1 for position in range(401, 451)}


@pytest.mark.parametrize("suffix", [".bam", ".cram"])
def test_a_cigar_too_long_for_its_field_is_read_from_the_cg_tag(tmp_path, suffix):
    rng = np.random.default_rng(1)
    contigs = {"c": random_bases(140_000, rng)}
    bases = "".join(contigs["c"][at : at + 3] for at in range(0, 136_000, 4))
    read = pysam.AlignedSegment(header := pysam.AlignmentHeader.from_references(["c"], [140_000]))
    read.query_name, read.reference_id, read.reference_start, read.mapping_quality = "r", 0, 0, 60
    read.query_sequence, read.cigarstring = bases, ("3M1D" * 34_000)[:-2]
    read.query_qualities = [40] * len(bases)
    read.set_tags([("XZ", "CGBI"), ("XB", [1, 2, 300]), ("XI", 7)])
    with pysam.AlignmentFile(str(tmp_path / "long.bam"), "wb", header=header) as file:
        file.write(read)
    path, reference = tmp_path / "long.bam", write_fasta(tmp_path / "g.fa", contigs)
    pysam.index(str(path))
    path = path if suffix == ".bam" else as_cram(path, reference, path.with_suffix(suffix))
    found = stored_bases(count([path], reference, [("c", 100_000, 100_008)], tmp_path))
    assert found == {("c", 100_000 + at, "depth"): 1 for at in (1, 2, 3, 5, 6, 7)}


@pytest.mark.parametrize("suffix", [".bam", ".cram"])
def test_every_read_is_accounted_for_and_two_filters_can_be_turned_off(tmp_path, suffix):
    contigs = {"c": random_bases(3000, np.random.default_rng(1))}
    flags = [0] * 2 + [512] + [1024] * 3 + [256, 2048]
    reads = [
        (n, flag, "c", 100, "50M", contigs["c"][100:150], None) for n, flag in enumerate(flags)
    ]
    reads += [("far", 1024, "c", 2000, "50M", contigs["c"][2000:2050], None)]
    for flag, start, mate in (97, 100, 110), (145, 110, 100):
        reads.append(("improper", flag, "c", start, "50M", contigs["c"][start : start + 50], mate))
    path, reference = write_bam(tmp_path / "a.bam", contigs, reads), tmp_path / "g.fa"
    write_fasta(reference, contigs)
    path = path if suffix == ".bam" else as_cram(path, reference, path.with_suffix(suffix))

    def fates(**filters):
        header = read_header(count([path], reference, [("c", 120, 130)], tmp_path, **filters))
        return {fate: n for fate, n in header.fates.items() if n}

    dropped = {"failed": 1, "duplicate": 3, "improper_pair": 2}
    assert fates() == {"kept": 2, "kept_bases": 20, **dropped}
    assert fates(base=41) == {"kept": 2, "base_quality": 20, **dropped}
    assert fates(mapping=61) == {"mapping_quality": 2, **dropped}
    everything = fates(keep_duplicates=True, keep_improper_pairs=True)
    assert everything == {"kept": 7, "kept_bases": 60, "failed": 1}
