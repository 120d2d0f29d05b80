"""Who is in the study and how they were sequenced. No covariate or trait bears on it."""

from pathlib import Path

import pandas as pd

from readtrend.files import load_table
from readtrend.formats import codings
from readtrend.formats.ids import read_ids, refuse_mangled
from readtrend.formats.problems import Problems
from readtrend.formats.vcf import read_header
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.study.sheet import read_status, sample_sheet


def read_cohort(config: Config) -> pd.DataFrame:
    """A row for each person, sorted by sample; `excluded` says why one is not analysed."""
    return _people(config, with_status=True)


def read_alignments(config: Config) -> dict[str, list[str]]:
    """The files of everybody who is not left out, whatever their status."""
    people = _people(config, with_status=False).query("excluded == ''")
    return dict(people[["sample", "alignments"]].to_numpy())


def analysed(path: Path) -> pd.DataFrame:
    """The people who are not excluded, in the column order of every matrix."""
    cohort = load_table(path)
    return cohort[cohort["excluded"] == ""].reset_index(drop=True)


def _people(config: Config, *, with_status: bool) -> pd.DataFrame:
    sheet, problems = sample_sheet(config), Problems()
    listed = pd.Index(sheet.samples.unique())
    status = sex = pd.Series(dtype=str)
    in_vcf, files, withdrawn = [], {}, set()
    with problems.noted():
        if with_status:
            status = read_status(sheet, config.traits)
    with problems.noted():
        if column := sheet.optional_column("sex"):
            sex = sheet.per_person(codings.read_sex(sheet.table, column))
    with problems.noted():
        if config.allele_depths:
            in_vcf = read_header(*config.vcfs).samples
            refuse_mangled(listed, config.samples, in_vcf, config.vcfs[0])
        else:
            files = sheet.files()
    samples = listed.union(pd.Index(in_vcf, dtype=str)).sort_values().rename("sample")
    with problems.noted():
        if config.people.exclude:
            withdrawn = read_ids(config.people.exclude, samples)
            refuse_mangled(withdrawn, config.people.exclude, samples, config.samples)
    with problems.noted():
        named_batch = sheet.batches().reindex(samples, fill_value="")
    problems.raise_any()

    status = status.reindex(samples, fill_value="")
    own_files = [files.get(sample, []) for sample in samples.tolist()]
    reasons = {
        "not in the sample sheet": ~samples.isin(listed),
        "listed in people.exclude": samples.isin(withdrawn),
        "commented out with #": samples.str.startswith("#"),
        "status is missing": (status == "") & (with_status and not config.traits),
        "not in allele_depths": ~samples.isin(in_vcf) & bool(config.allele_depths),
        "no alignment is listed": [not (own or config.allele_depths) for own in own_files],
    }
    cohort = {
        "alignments": own_files,
        "status": status,
        "case": status == "case",
        "batch": _split_by_status(named_batch, status),
        "sex": sex.reindex(samples).fillna("").astype(str),
        "excluded": first_reason(reasons, samples),
    }
    return pd.DataFrame(cohort, index=samples).reset_index()


def first_reason(reasons: dict[str, object], index: pd.Index) -> "pd.Series[str]":
    """For each person, the first of the reasons that is true, or ""."""
    return pd.DataFrame({**reasons, "": True}, index=index).idxmax(axis="columns").astype(str)


def _split_by_status(batch: "pd.Series[str]", status: "pd.Series[str]") -> "pd.Series[str]":
    if (status == "").all():
        return batch.replace("", "unnamed")
    return batch.where(batch == "", batch + ", ") + status.replace("", "no status")
