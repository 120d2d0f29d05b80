"""Who is in the study, from the sample sheet."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.files import write_table
from readtrend.formats import codings
from readtrend.formats.problems import Problems
from readtrend.formats.tables import Table, read_table
from readtrend.formats.text import locate, some, suggest
from readtrend.formats.vcf import read_header
from readtrend.pipeline.config.schema import Config

MAX_ROWS = 1_000_000

_USUAL_HEADERS = {
    "sample": ["sample", "sample_id", "IID", "IND_ID", "id", "sample_name"],
    "status": ["status", "phenotype", "pheno", "PHENO1", "disease"],
    "alignment": ["alignment", "alignments", "bam", "cram"],
    "batch": ["batch"],
    "sex": ["sex", "gender"],
}
_UNUSABLE_IDS = {
    "^$": "is empty. Give the row an id, or delete it.",
    r"[\x00-\x1f]": "holds a line break or tab. Remove it.",
    # Rounding would make one person of several.
    r"^\d[.,]\d+E\+\d+$": "was rounded by a spreadsheet. Enter the ids again, as text.",
}
_FAM_COLUMNS = ["FID", "IID", "father", "mother", "sex", "phenotype"]


class Sheet:
    """A table in which every row is about a person, and a person may have several rows."""

    def __init__(self, path: Path, config: Config) -> None:
        self._chosen: dict[str, str] = config.columns.model_dump(exclude_none=True)
        expect = [name for role in _USUAL_HEADERS for name in self._headers(role)]
        header = _FAM_COLUMNS if path.suffix.lower() == ".fam" else []
        self.table: Table = read_table(
            path, expect + config.covariates, header=header, max_rows=MAX_ROWS
        )
        column = self.column("sample")
        self.samples = self.table.cells[column]
        for pattern, advice in _UNUSABLE_IDS.items():
            if (unusable := self.samples.str.contains(pattern)).any():
                raise InputError(self.table.problem(unusable, column, advice))

    def optional_column(self, role: str) -> str | None:
        return self.column(role) if role in self._chosen else self.table.find(*self._headers(role))

    def column(self, role: str) -> str:
        if header := self.table.find(*self._headers(role)):
            return header
        raise InputError(
            f"{self.table.path} has no column '{self._headers(role)[0]}', only "
            f"{some(self.table.cells, 20)}. Add it, or put `columns: {{{role}: NAME}}` "
            "in the config."
        )

    def _headers(self, role: str) -> list[str]:
        return [self._chosen[role]] if role in self._chosen else _USUAL_HEADERS[role]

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

    def alignments(self) -> dict[str, list[str]]:
        files: dict[str, set[str]] = {sample: set() for sample in self.samples}
        column = self.column("alignment")
        named = self.table.cells[column][~self.table.missing(column)]
        for sample, name in zip(self.samples[named.index], named, strict=True):
            files[sample].add(str(locate(name, self.table.path.parent)))
        return {sample: sorted(paths) for sample, paths in files.items()}


def read_cohort(config: Config) -> pd.DataFrame:
    """A row for each person, sorted by sample; `excluded` says why one is not analysed."""
    sheet = Sheet(config.samples, config)
    people = pd.DataFrame(index=pd.Index(sheet.samples.unique(), name="sample").sort_values())
    people = people.assign(batch=None, sex=None, alignments=_no_files(people.index))
    covariates, in_vcf, problems = {}, [], Problems()
    with problems.noted():
        status = codings.read_status(sheet.table, sheet.column("status"))
        people["status"] = sheet.per_person(status)
    for role, read in [("batch", codings.read_labels), ("sex", codings.read_sex)]:
        with problems.noted():
            if column := sheet.optional_column(role):
                people[role] = sheet.per_person(read(sheet.table, column))
    with problems.noted():
        if config.allele_depths:
            in_vcf = read_header(config.allele_depths).samples
            _refuse_mangled_ids(config, people.index, in_vcf)
        else:
            people["alignments"] = pd.Series(sheet.alignments())
    with problems.noted():
        sheets = [sheet, *(Sheet(path, config) for path in [config.covariate_file] if path)]
        for name in config.covariates:
            with problems.noted():
                covariates[name] = _covariate(name, sheets, config).reindex(people.index)
    problems.raise_any()

    excluded = _exclusions(people, covariates, in_vcf if config.allele_depths else None)
    status = people["status"].fillna("no status").astype(str)
    cohort = people[["alignments"]].assign(
        case=status == "case",
        batch=(people["batch"].astype("string") + ", " + status).fillna(status).astype(str),
        sex=people["sex"].fillna("").astype(str),
        excluded=excluded,
    )
    for name, values in covariates.items():
        with problems.noted():
            cohort = cohort.join(codings.design_columns(name, values, excluded == ""))
    problems.raise_any()
    return _with_unlisted(cohort, in_vcf)


def write_cohort(cohort: pd.DataFrame, output: Path) -> None:
    write_table(cohort, output)


def analysed(path: Path) -> pd.DataFrame:
    """The people who are not excluded, in the column order of every matrix."""
    cohort = pd.read_parquet(path)
    return cohort[cohort["excluded"] == ""].reset_index(drop=True)


def _no_files(samples: pd.Index) -> "pd.Series":
    return pd.Series([[] for _ in samples], index=samples, dtype=object)


def _covariate(name: str, sheets: list[Sheet], config: Config) -> "pd.Series":
    for sheet in sheets:
        if column := sheet.table.find(name):
            if column == sheet.table.find(config.columns.sex or "sex"):
                sex = codings.read_sex(sheet.table, column)
                if sex.nunique() > 1:
                    return sheet.per_person(sex)
            categorical = name in config.categorical
            values = codings.read_covariate(sheet.table, column, categorical=categorical)
            return sheet.per_person(values)
    headers = [str(header) for sheet in sheets for header in sheet.table.cells]
    raise InputError(
        f"{sheets[-1].table.path} has no column for the covariate '{name}'. "
        + suggest(name, headers)
    )


def _exclusions(
    people: pd.DataFrame, covariates: dict[str, "pd.Series"], in_vcf: list[str] | None
) -> "pd.Series[str]":
    reasons: dict[str, object] = {
        "commented out with #": people.index.str.startswith("#"),
        "status is missing": people["status"].isna(),
    }
    if in_vcf is None:
        reasons["no alignment is listed"] = people["alignments"].map(len) == 0
    else:
        reasons["not in allele_depths"] = ~people.index.isin(in_vcf)
    reasons |= {f"covariate {name} is missing": value.isna() for name, value in covariates.items()}
    applies = pd.DataFrame({**reasons, "": True}, index=people.index)
    return applies.idxmax(axis="columns").astype(str)


def _refuse_mangled_ids(config: Config, listed: Collection[str], in_vcf: list[str]) -> None:
    """Spreadsheets turn 007 into 7. Such people should not just drop out."""
    unlisted = {name.casefold().lstrip("0"): name for name in set(in_vcf) - set(listed)}
    pairs = [
        f"{name} ({unlisted[key]})"
        for name in sorted(set(listed) - set(in_vcf))
        if (key := name.casefold().lstrip("0")) in unlisted
    ]
    if pairs:
        raise InputError(
            f"{config.samples}: these ids differ from those in {config.allele_depths} only in "
            f"case or leading zeros: {some(pairs)}. Spell them as the VCF does."
        )
    if set(listed).isdisjoint(in_vcf):
        raise InputError(
            f"{config.samples}: none of its ids ({some(listed, 3)}) is a sample of "
            f"{config.allele_depths} ({some(in_vcf, 3) or 'it has none'}). Use the same ids."
        )


def _with_unlisted(cohort: pd.DataFrame, in_vcf: list[str]) -> pd.DataFrame:
    unlisted = pd.DataFrame(index=pd.Index(in_vcf, dtype=str).difference(cohort.index))
    unlisted = unlisted.assign(
        alignments=_no_files(unlisted.index),
        case=False,
        batch="no status",
        sex="",
        excluded="not in the sample sheet",
    )
    everybody = pd.concat([cohort, unlisted]) if len(unlisted) else cohort
    return everybody.sort_index().rename_axis("sample").reset_index()
