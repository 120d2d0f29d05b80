"""Where a run keeps its own files, under `outdir`."""

from pathlib import Path


class RunFiles:
    def __init__(self, outdir: Path) -> None:
        self.outdir, self.work = outdir, outdir / "work"
        self.plan = self.work / "plan" / "study.json"
        # The checked inputs, as the jobs read them.
        self.frozen = self.work / "plan" / "inputs"
        self.cohort = self.frozen / "cohort.parquet"
        self.trait = self.frozen / "traits" / "{trait}.parquet"
        self.genes = self.frozen / "genes"
        self.targets = self.frozen / "targets.bed"
        self.counts = self.work / "counts"
        self.manifest = self.counts / "manifest.json"
        # The digests of large files, as last read.
        self.digests = self.work / "digests"
        # Where the last run's results wait until this one has succeeded, and which are to go there.
        self.outdated = self.work / "outdated"
        self.to_withdraw = self.work / "outdated.json"

    def is_result(self, output: Path) -> bool:
        return not output.is_relative_to(self.work)

    def recipe(self, output: Path) -> Path:
        """What the job with this first output is to be made from."""
        return self.work / "recipes" / f"{output.relative_to(self.outdir)}.json"

    def receipt(self, output: Path) -> Path:
        """What it was last made from, and what came out."""
        return self.work / "receipts" / f"{output.relative_to(self.outdir)}.json"
