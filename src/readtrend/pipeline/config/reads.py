"""Settings of the counting."""

from pydantic import (
    Field,
)

from readtrend.pipeline.config.section import Section


class ReadFilters(Section):
    min_mapping_quality: int = Field(default=20, ge=0, le=255)
    """Reads with a lower mapping quality are not counted."""
    min_base_quality: int = Field(default=20, ge=0, le=93)
    """Bases with a lower quality are not counted."""
