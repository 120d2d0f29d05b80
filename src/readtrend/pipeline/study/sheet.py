"""The tables about people: the sample sheet and the covariate file."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats import codings
from readtrend.formats.ids import ID_HEADERS, refuse_mangled, refuse_unusable
from readtrend.formats.tables import Table, read_table
from readtrend.formats.text import extension, locate, some
from readtrend.pipeline.config.schema import Config

MAX_ROWS = 1_000_000

_USUAL_HEADERS = {
    "sample": ID_HEADERS,
    "status": ["status", "phenotype", "pheno", "PHENO1", "disease"],
    "alignment": ["alignment", "alignments", "bam", "cram"],
    "batch": ["batch"],
    "sex": ["sex", "gender"],
}
_HEADERLESS = {
    **dict.fromkeys(codings.PLINK_SUFFIXES, ("FID", "IID", "PAT", "MAT", "sex", "phenotype")),
    ".eigenvec": ("FID", "IID", *(f"PC{number}" for number in range(1, 101))),
}


class Sheet:
    """A table in which every row is about a person, and a person may have several rows."""

    def __init__(self, path: Path, headers: dict[str, list[str]], others: Collection[str]) -> None:
        self._headers, self._named = _USUAL_HEADERS | headers, set(headers)
        expect = [*(name for names in self._headers.values() for name in names), *others]
        default_header = _HEADERLESS.get(extension(path), ())
        self.table: Table = read_table(path, expect, header=default_header, max_rows=MAX_ROWS)
        column = self.column("sample")
        refuse_unusable(self.table, column)
        self.samples = self.table.cells[column]

    def find(self, role: str) -> str | None:
        return self.table.find(*self._headers[role])

    def column(self, role: str) -> str:
        if header := self.find(role):
            return header
        raise InputError(
            f"{self.table.path} has no column '{self._headers[role][0]}', only "
            f"{some(self.table.cells, 20)}. Add it, or put `columns: {{{role}: NAME}}` "
            "in the config."
        )

    def optional_column(self, role: str) -> str | None:
        """A column that only has to be there if the config names it."""
        return self.column(role) if role in self._named else self.find(role)

    def per_person(self, values: "pd.Series") -> "pd.Series":
        """The one value that each person's rows give, sorted by sample."""
        rows = values.groupby(self.samples)
        conflicts = values.notna() & (values != rows.transform("first"))
        if conflicts.any():
            advice = (
                f"differs from an earlier row of {self.samples[conflicts].iloc[0]}. Correct it."
            )
            raise InputError(self.table.problem(conflicts, str(values.name), advice))
        return rows.first()

    def batches(self) -> "pd.Series[str]":
        """Each person's batch, if one is named. Those with files of several are in `A + B`."""
        column = self.optional_column("batch")
        if not column:
            return pd.Series(dtype=str)
        labels = codings.read_labels(self.table, column)
        rows = pd.DataFrame({"sample": self.samples, "batch": labels}).dropna()
        rows = rows.drop_duplicates().sort_values("batch")
        return (rows["batch"] + " + ").groupby(rows["sample"]).sum().str.removesuffix(" + ")

    def files(self) -> dict[str, list[str]]:
        """Each person's files, in order."""
        files: dict[str, set[str]] = {sample: set() for sample in self.samples.tolist()}
        column = self.column("alignment")
        names = self.table.cells[column][~self.table.missing(column)]
        for sample, name in zip(self.samples[names.index].tolist(), names.tolist(), strict=True):
            files[sample].add(str(locate(name, self.table.path.parent)))
        return {sample: sorted(paths) for sample, paths in files.items()}


def sample_sheet(config: Config) -> Sheet:
    named = {role: [name] for role, name in config.columns if name}
    return Sheet(config.samples, named, config.covariates + config.traits)


def all_sheets(config: Config) -> list[Sheet]:
    """The sample sheet, and then the covariate file, whose columns may be named either way."""
    sheet = sample_sheet(config)
    if not config.covariate_file:
        return [sheet]
    named = {role: [name, *_USUAL_HEADERS[role]] for role, name in config.columns if name}
    second = Sheet(config.covariate_file, named, config.covariates + config.traits)
    refuse_mangled(second.samples, config.covariate_file, sheet.samples, config.samples)
    return [sheet, second]


def read_status(sheet: Sheet, traits: Collection[str]) -> "pd.Series[str]":
    """Each person's status: "case", "control" or "". With traits, there need not be one."""
    nobody = pd.Series("", index=sheet.samples.unique()).sort_index()
    column = sheet.optional_column("status") if traits else sheet.column("status")
    if not column:
        return nobody
    try:
        status = codings.read_status(sheet.table, column)
    except InputError:
        if column in map(sheet.table.find, traits):  # such as a measured `phenotype`
            return nobody
        raise
    return sheet.per_person(status).fillna("").astype(str)
