"""Raw BAM records from a CRAM, or any indexed alignment, decoded by the samtools inside pysam."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

from readtrend.counts.alignment import Alignment
from readtrend.counts.bam import Reader, Runs
from readtrend.counts.bgzf import after_header, inflate
from readtrend.counts.layout import Stretch
from readtrend.counts.records import NOT_PRIMARY
from readtrend.formats.contigs import match_contigs

# pysam holds the interpreter while samtools runs, so it needs a process of its own. For each line
# that it is sent, it writes a BAM file and then, if all went well, one more byte.
_SAMTOOLS_VIEW = """
import os, sys, pysam
for _ in sys.stdin:
    try:
        pysam.view(*sys.argv[1:], catch_stdout=False)
    except pysam.SamtoolsError as error:
        sys.exit(error.value)
    os.write(1, b".")
"""
_ALL_FIELDS_BUT_TAGS = 0x7FF
_PIPE_BYTES = 1 << 20
# By default glibc hands the memory of each slice back to the system, at a third of the whole cost.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 28), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}


@contextmanager
def samtools_reader(file: Alignment, reference: Path) -> Iterator[Reader]:
    """Gives the records that touch any zone of a stretch, as one run."""
    with TemporaryDirectory() as directory:
        scratch = Path(directory)
        command = [sys.executable, "-P", "-c", _SAMTOOLS_VIEW, "-u", "-o", "/dev/fd/1", "--no-PG"]
        command += ["-F", str(NOT_PRIMARY), "-M", "-L", str(scratch / "zones.bed")]
        if file.is_cram:
            command += ["-T", str(_link_reference(reference, file, scratch))]
            command += ["--input-fmt-option", f"required_fields={_ALL_FIELDS_BUT_TAGS}"]
            command += ["--input-fmt-option", "decode_md=0"]
        command += ["-X", str(file.path.absolute()), str(file.index.absolute())]
        offline = {"REF_PATH": f"{scratch}/%s", "REF_CACHE": f"{scratch}/%s"}
        env, pipe = os.environ | offline | _KEEP_MEMORY, subprocess.PIPE
        with (
            (scratch / "messages").open("w+") as messages,
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=messages, env=env) as view,
        ):
            with suppress(AttributeError, OSError):  # Only Linux lets a pipe grow, up to a quota.
                fcntl.fcntl(cast(BinaryIO, view.stdout), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            requests, output = cast(BinaryIO, view.stdin), cast(BufferedReader, view.stdout)

            def read(contig: str, stretch: Stretch) -> Runs:
                zones = zip(stretch.starts.tolist(), stretch.ends.tolist(), strict=True)
                lines = (f"{contig}\t{start}\t{end}\n" for start, end in zones)
                (scratch / "zones.bed").write_text("".join(lines))
                with suppress(BrokenPipeError):  # Its messages say why.
                    os.write(requests.fileno(), b"\n")
                blocks = inflate(output, up_to_marker=True)
                try:
                    yield slice(None), after_header(blocks)
                finally:
                    with suppress(ValueError):
                        sum(map(len, blocks))
                    if not output.read(1):
                        view.wait()
                        messages.seek(0)
                        raise ValueError(" ".join(messages.read().split()))

            yield read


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
