"""Settings of the checks on people."""

from typing import Annotated, Literal

from pydantic import (
    Field,
)

from readtrend.pipeline.config.section import File, Section


class People(Section):
    ancestry: Literal["auto"] | Annotated[int, Field(ge=0, le=50)] = "auto"
    """Components of ancestry to adjust for: `auto`, or a number. 0 adjusts for none."""
    relatives: Literal["drop", "keep"] = "drop"
    """`drop` leaves no duplicate and no pair of second degree or closer; `keep` only lists them."""
    max_contamination: float = Field(default=0.1, gt=0, le=1)
    """People with a larger share of reads from somebody else are left out."""
    exclude: File | None = None
    """File of ids to leave out, one on each line."""
