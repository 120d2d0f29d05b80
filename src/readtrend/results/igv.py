"""A batch script with which IGV photographs the reads of the top results' carriers."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import pandas as pd

VARIANTS_OF_A_RESULT, CARRIERS_OF_A_VARIANT = 3, 6
FLANK = 40
SITTER_COLUMNS = ["gene", "variant", "sample", "status"]


def sitters(carriers: pd.DataFrame) -> pd.DataFrame:
    """The likely carriers of each result's foremost variants."""
    foremost = carriers["place"] < VARIANTS_OF_A_RESULT
    return carriers.loc[foremost & carriers["likely"], SITTER_COLUMNS].astype(str)


def igv_script(
    sitters: pd.DataFrame, alignments: Mapping[str, Sequence[str]], reference: str, pictures: Path
) -> str:
    """One picture of each variant, with carriers from both arms in turn."""
    aligned = pd.Index([sample for sample, files in alignments.items() if files])
    shown = sitters[sitters["sample"].isin(aligned)].drop_duplicates(["variant", "sample"])
    if shown.empty:
        return "# No carrier of a top gene has an alignment file in the sample sheet.\n"
    shown = shown.assign(turn=shown.groupby(["variant", "status"]).cumcount())
    lines = [f"genome {_word(reference)}", f"snapshotDirectory {_word(str(pictures))}"]
    for variant, carriers in shown.groupby("variant", sort=False):
        samples = carriers["sample"].iloc[carriers["turn"].argsort(kind="stable")]
        files = [file for sample in samples[:CARRIERS_OF_A_VARIANT] for file in alignments[sample]]
        lines += _scene(carriers["gene"].iloc[0], str(variant), files)
    return "\n".join([*lines, ""])


def _scene(gene: str, variant: str, files: list[str]) -> Iterator[str]:
    chrom, pos, *_ = variant.rsplit(":", 3)
    yield "new"
    yield from (f"load {_word(file)}" for file in files)
    yield f"goto {chrom}:{max(int(pos) - FLANK, 1)}-{int(pos) + FLANK}"
    yield f"sort base {chrom}:{pos}"
    yield "colorBy READ_STRAND"
    yield f"snapshot {quote(gene + '_' + variant.replace(':', '_'), safe='')[:200]}.png"


def _word(path: str) -> str:
    """IGV splits at spaces and commas outside quotes, and cannot escape a quote or a line break."""
    path = "".join(c if c.isprintable() and c != '"' else "?" for c in path)
    return f'"{path}"' if " " in path or "," in path else path
