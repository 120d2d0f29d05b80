"""Settings that choose and group variants."""

from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from readtrend.pipeline.config.section import File, Names, Section

MAX_MASKS = 100


def _mask_name(name: str) -> str:
    if not name or "," in name or not name.isprintable():
        raise ValueError("a mask's name must be printable text without commas")
    return name


MaskName = Annotated[str, AfterValidator(_mask_name)]


class Mask(Section):
    max_maf: float | None = Field(default=None, gt=0, le=0.5)
    """Highest minor allele frequency. By default 0.01, or 0.05 with fewer than 250 people."""
    consequences: Names = []
    """Classes (`lof`, `missense`, `inframe`, `synonymous`), Sequence Ontology terms, or a group
    file's annotations. By default any consequence."""
    frequency: str | None = None
    """INFO or CSQ field that holds the allele frequency. By default it is the cohort's."""
    score: str | None = None
    """INFO or CSQ field that `min_score` and `max_score` apply to."""
    min_score: float | None = None
    """Lowest score that enters the mask."""
    max_score: float | None = None
    """Highest score that enters the mask."""

    @model_validator(mode="after")
    def _score_has_threshold(self) -> Self:
        if (self.score is None) != (self.min_score is None and self.max_score is None):
            raise ValueError("give `score` together with `min_score` or `max_score`")
        return self


class Groups(Section):
    saige: File | None = None
    """SAIGE group file."""
    annotations: File | None = None
    """regenie annotation file."""
    set_list: File | None = None
    """regenie set list. Without it, every set in the annotation file is tested."""
    masks: File | None = None
    """regenie mask definitions."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.saige and (self.annotations or self.set_list):
            raise ValueError("give either SAIGE's file or regenie's, not both")
        if self.masks and not self.given:
            raise ValueError("`masks` needs the `annotations` file that it refers to")
        return self

    @property
    def given(self) -> bool:
        return bool(self.saige or self.annotations or self.set_list)
