"""Raw BAM records from a CRAM, or any indexed alignment, decoded by the samtools inside pysam."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

from readtrend.counts.alignment import Alignment
from readtrend.counts.bam import Runs
from readtrend.counts.bgzf import after_header, in_chunks, inflate
from readtrend.counts.layout import Stretch
from readtrend.counts.records import NOT_PRIMARY
from readtrend.formats.contigs import match_contigs

# pysam holds the interpreter while samtools runs, so it needs a process of its own.
_SAMTOOLS_VIEW = """
import sys, pysam
try:
    pysam.view(*sys.argv[1:], catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(error.value)
"""
_ALL_FIELDS_BUT_TAGS = 0x7FF
# By default glibc hands the memory of each slice back to the system, at a third of the whole cost.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 28), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}


def read_with_samtools(file: Alignment, contig: str, stretch: Stretch, reference: Path) -> Runs:
    """The records that touch any zone, as one run."""
    with TemporaryDirectory() as directory:
        scratch = Path(directory)
        zones = zip(stretch.starts, stretch.ends, strict=True)
        (scratch / "zones.bed").write_text("".join(f"{contig}\t{a}\t{b}\n" for a, b in zones))
        command = [
            sys.executable,
            "-P",
            "-c",
            _SAMTOOLS_VIEW,
            "-u",
            "--no-PG",
            "-F",
            str(NOT_PRIMARY),
        ]
        command += ["-M", "-L", str(scratch / "zones.bed")]
        if file.is_cram:
            command += ["-T", str(_link_reference(reference, file, scratch))]
            command += ["--input-fmt-option", f"required_fields={_ALL_FIELDS_BUT_TAGS}"]
            command += ["--input-fmt-option", "decode_md=0"]
        command += ["-X", str(file.path.absolute()), str(file.index.absolute())]
        offline = {"REF_PATH": f"{scratch}/%s", "REF_CACHE": f"{scratch}/%s"}
        env = os.environ | offline | _KEEP_MEMORY
        with (
            (scratch / "messages").open("w+") as messages,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages, env=env) as view,
        ):
            output = cast(BinaryIO, view.stdout)
            try:
                yield slice(None), in_chunks(after_header(inflate(output)))
            finally:
                output.read()
                if view.wait():
                    messages.seek(0)
                    raise ValueError(" ".join(messages.read().split()))


def _link_reference(reference: Path, file: Alignment, directory: Path) -> Path:
    """The reference, with an index that lists every contig of the CRAM by the CRAM's name for it.

    htslib would look for any other contig on the network, or at the path in the CRAM's header.
    """
    link = directory / "reference.fa"
    link.symlink_to(reference.absolute())
    Path(f"{link}.gzi").symlink_to(f"{reference.absolute()}.gzi")
    rows = [line.split("\t") for line in Path(f"{reference}.fai").read_text().splitlines()]
    places = {name: "\t".join(place) for name, *place in rows}
    known = match_contigs(file.lengths, places)
    Path(f"{link}.fai").write_text(
        "".join(
            f"{name}\t{places[known[name]]}\n" if name in known else f"{name}\t{length}\t0\t1\t1\n"
            for name, length in file.lengths.items()
        )
    )
    return link
