"""The sample sheet and config of a simulated study."""

from collections.abc import Callable, Mapping
from pathlib import Path

from readtrend.files import atomic


def name_people(n_cases: int, n_controls: int) -> dict[str, bool]:
    """Whether each sample is a case. Cases come first, also in the order of their names."""
    digits = len(str(max(n_cases, n_controls)))
    cases = {f"case{number + 1:0{digits}}": True for number in range(n_cases)}
    return cases | {f"control{number + 1:0{digits}}": False for number in range(n_controls)}


def bam_path(directory: Path, sample: str) -> Path:
    return directory / "bams" / f"{sample}.bam"


def write_sheet_and_config(
    directory: Path, people: Mapping[str, bool], path: Callable[[Path, str], Path] = bam_path
) -> Path:
    """Write samples.tsv and then config.yaml, which therefore marks a finished study."""
    rows = [
        f"{sample}\t{'case' if case else 'control'}\t{path(Path(), sample)}\n"
        for sample, case in people.items()
    ]
    (directory / "samples.tsv").write_text("".join(["sample\tstatus\talignment\n", *rows]))
    with atomic(directory / "config.yaml") as partial:
        partial.write_text(
            "samples: samples.tsv\ngenes: genes.gtf\nreference: genome.fa\noutdir: results\n"
        )
    return directory / "config.yaml"
