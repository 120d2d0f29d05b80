"""Where a run keeps its own files, under `outdir`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RunFiles:
    outdir: Path

    @property
    def work(self) -> Path:
        return self.outdir / "work"

    @property
    def frozen(self) -> Path:
        """The folder of the checked inputs, as the jobs read them."""
        return self.work / "plan" / "inputs"

    @property
    def plan(self) -> Path:
        return self.work / "plan" / "study.json"

    @property
    def cohort(self) -> Path:
        """Who was sequenced how."""
        return self.frozen / "cohort.parquet"

    @property
    def trait(self) -> Path:
        """A trait's values and covariates, with a wildcard for its name."""
        return self.frozen / "traits" / "{trait}.parquet"

    @property
    def genes(self) -> Path:
        return self.frozen / "genes"

    @property
    def targets(self) -> Path:
        return self.frozen / "targets.bed"

    @property
    def counts(self) -> Path:
        return self.work / "counts"

    @property
    def manifest(self) -> Path:
        return self.counts / "manifest.json"

    @property
    def digests(self) -> Path:
        """The digests of large files, as last read."""
        return self.work / "digests"

    @property
    def outdated(self) -> Path:
        """The folder in which the last run's results wait until this run has succeeded."""
        return self.work / "outdated"

    @property
    def to_withdraw(self) -> Path:
        """The list of the results that are to go there."""
        return self.work / "outdated.json"

    def is_result(self, output: Path) -> bool:
        return not output.is_relative_to(self.work)

    def recipe(self, output: Path) -> Path:
        """What the job with this first output is to be made from."""
        return self.work / "recipes" / f"{output.relative_to(self.outdir)}.json"

    def receipt(self, output: Path) -> Path:
        """What it was last made from, and what came out."""
        return self.work / "receipts" / f"{output.relative_to(self.outdir)}.json"
