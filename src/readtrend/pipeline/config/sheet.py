"""Settings of the sample sheet."""

from readtrend.pipeline.config.section import Section


class Columns(Section):
    sample: str | None = None
    """Column of ids. By default `sample`, `sample_id`, `IID`, `IND_ID` or `id`."""
    status: str | None = None
    """Column of status. By default `status`, `phenotype`, `pheno`, `PHENO1` or `disease`."""
    alignment: str | None = None
    """Column of BAM or CRAM paths. By default `alignment`, `bam` or `cram`."""
    batch: str | None = None
    """Column of sequencing batches. By default `batch`, if there is one."""
    sex: str | None = None
    """Column of sexes. By default `sex` or `gender`, if there is one."""
