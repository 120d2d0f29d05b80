"""Count alignments with readtrend and with pysam's mpileup, in one form that can be compared."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pysam

from readtrend.counts.alleles import BASES, is_indel
from readtrend.counts.count import count_person
from readtrend.counts.header import Filters
from readtrend.counts.layout import read_layout
from readtrend.counts.store import Stores
from readtrend.matrices.file import MatrixFile
from readtrend.matrices.from_counts import assemble_from_counts


def count(alignments, reference, targets, directory, name="person", mapping=20, base=20, **keep):
    bed = directory / "targets.bed"
    bed.write_text("".join(f"{contig}\t{start}\t{end}\n" for contig, start, end in targets))
    store = directory / f"{name}.counts"
    filters = Filters(mapping, base, **keep)
    count_person(name, alignments, reference, read_layout(bed), filters, store)
    return store


def stored_bases(store):
    """Reads by contig, 1-based position and "depth" or an alternate base."""
    stores = Stores([store])
    found = Counter()
    for block, counts in zip(
        stores.layout, stores.counts(0, range(len(stores.layout))), strict=True
    ):
        positions = block.position_of(block.target_offsets()) + 1
        for position, depth in zip(positions.tolist(), counts.depth.tolist(), strict=True):
            found[block.contig, position, "depth"] = depth
        positions, allele, reads, _ = (c[~is_indel(counts.cells.allele)] for c in counts.cells)
        for position, base, n in zip(positions + 1, allele, reads, strict=True):
            found[block.contig, int(position), BASES[base]] = int(n)
    return +found


def mpileup_bases(alignments, reference, directory, mapping=20, base=20):
    """The same from mpileup, on the targets that were last counted in the directory."""
    options = f"-B -d 0 -q {mapping} -Q {base} --ff 0xF04 --no-output-ends".split()
    options += ["--no-output-ins", "--no-output-del"] * 2
    options += ["-f", str(reference), "-l", str(directory / "targets.bed")]
    found = Counter()
    for line in pysam.mpileup(*options, *map(str, alignments)).splitlines():
        contig, position, ref, *columns = line.split("\t")
        shown = re.sub("[^ACGT.,]", "", "".join(columns[1::3]).upper())
        found[contig, int(position), "depth"] = len(shown)
        if ref.upper() in BASES:
            found.update((contig, int(position), b) for b in shown if b in BASES)
    return +found


def write_fasta(path, contigs):
    path.write_text("".join(f">{name}\n{bases}\n" for name, bases in contigs.items()))
    pysam.faidx(str(path))
    return path


def write_bam(path, contigs, reads, header=""):
    """Reads are (name, flag, contig, 0-based start, CIGAR, bases, start of the mate or None)."""
    sam = path.with_suffix(".sam")
    lines = [f"@SQ\tSN:{name}\tLN:{len(bases)}" for name, bases in contigs.items()]
    lines += header.splitlines()
    for name, flag, contig, start, cigar, bases, mate in reads:
        pairing = ("*", 0, 0) if mate is None else ("=", mate + 1, 0)
        fields = name, flag, contig, start + 1, 60, cigar, *pairing, bases, "I" * len(bases)
        lines.append("\t".join(map(str, fields)))
    sam.write_text("\n".join(lines) + "\n")
    return sort_and_index(sam, path)


def sort_and_index(source, path):
    pysam.sort("--no-PG", "-o", str(path), str(source))
    pysam.index(str(path))
    return path


def as_cram(bam, reference, path):
    pysam.view("-C", "-T", str(reference), "-o", str(path), str(bam), catch_stdout=False)
    pysam.index(str(path))
    return path


def regions_of(targets):
    """A gene for each target."""
    regions = pd.DataFrame(targets, columns=["chrom", "start", "end"])
    return regions.assign(gene=[f"G{number}" for number in range(len(regions))])


def assembled(alleles, stores, reference, targets, directory):
    """The alt, depth and other reads of (chrom, pos, ref, alt), each sites by people."""
    sites = pd.DataFrame(alleles, columns=["chrom", "pos", "ref", "alt"]).assign(excluded="")
    batch = np.zeros(len(stores), dtype=int)
    assemble_from_counts(
        {directory / "matrices.arrow": sites}, regions_of(targets), stores, batch, reference
    )
    with MatrixFile(directory / "matrices.arrow") as matrices:
        return matrices.counts(slice(None))
