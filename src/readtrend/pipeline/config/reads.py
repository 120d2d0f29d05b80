"""Settings of the counting."""

from pydantic import Field

from readtrend.counts.header import Filters
from readtrend.pipeline.config.section import Section


class ReadFilters(Section):
    min_mapping_quality: int = Field(default=20, ge=0, le=255)
    """Reads with a lower mapping quality are not counted."""
    min_base_quality: int = Field(default=20, ge=0, le=93)
    """Bases with a lower quality are not counted."""
    keep_duplicates: bool = False
    """Also count reads that are marked as duplicates, as those of amplicons all are."""
    keep_improper_pairs: bool = False
    """Also count paired reads that are not in a proper pair."""
    check_sample_names: bool = True
    """Refuse a file whose SM tag is another row's id, or differs from the person's other files'."""

    @property
    def filters(self) -> Filters:
        return Filters(*(getattr(self, name) for name in Filters._fields))
