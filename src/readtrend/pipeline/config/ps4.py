"""Settings of the PS4 evidence."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from readtrend.pipeline.config.section import Section

OddsRatio = Annotated[float, Field(gt=0)]


class Ps4(Section):
    target_or: OddsRatio = 5
    """Odds ratio at or above which a variant is taken to be pathogenic."""
    null_or: OddsRatio = 1
    """Odds ratio at or below which a variant is taken to be benign."""
    confidence: float | None = Field(default=None, gt=0, lt=1)
    """Confidence level, such as 0.95, with which to dampen both hypotheses."""
    threshold: Literal["paper", "revised"] = "paper"
    """How an odds ratio becomes a share of carriers: `paper`, or the authors' `revised` way."""
    gene_target_or: dict[str, OddsRatio] = {}
    """Target odds ratios of single genes, such as `{BRCA1: 10}`."""

    @model_validator(mode="after")
    def _hypotheses_in_order(self) -> Self:
        if min([self.target_or, *self.gene_target_or.values()]) < self.null_or:
            raise ValueError("no target odds ratio may be below `null_or`")
        return self
