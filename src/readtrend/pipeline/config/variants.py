"""Settings that choose and group variants."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from readtrend.pipeline.config.section import File, Names, Section, expecting

MAX_MASKS = 100
SINGLETON = "singleton"


def _mask_name(name: str) -> str:
    if not name or "," in name or not name.isprintable():
        raise ValueError("a mask's name must be printable text without commas")
    return name


def _cut_offs(given: object) -> object:
    """`singleton` may stand alone, and in the plural."""
    given = [given] if given in (SINGLETON, "singletons") else given
    if isinstance(given, list):
        return [SINGLETON if each == "singletons" else each for each in given] or None
    return given


MaskName = Annotated[str, AfterValidator(_mask_name)]
Maf = Annotated[float, Field(gt=0, le=0.5)]
CutOffs = Annotated[
    Maf | list[Maf | Literal["singleton"]] | None,
    BeforeValidator(_cut_offs),
    expecting(
        "a number above 0 and up to 0.5, with a decimal point, or a list of such numbers "
        "and `singleton`"
    ),
]


class Bounds(Section):
    min: float | None = None
    max: float | None = None


def _wanted(given: Any) -> Bounds | list[str]:
    """What `where` asks of one field: bounds, or any of some values."""
    if isinstance(given, dict) and given and set(given) <= {"min", "max"}:
        return Bounds(**given)
    values = given if isinstance(given, list) else [given]
    if not values or any(isinstance(value, list | dict) for value in values):
        raise ValueError("give a value, a list of values, or `min` and `max`")
    if any(str(value).startswith(("<", ">")) for value in values):
        raise ValueError("write a bound like {min: 20} or {max: 0.05}")
    return ["" if value is None else str(value) for value in values]


class Conditions(Section):
    max_maf: Maf | None = None
    consequences: Names = []
    """Classes (`lof`, `missense`, `inframe`, `synonymous`), Sequence Ontology terms, or a group
    file's annotations. By default any consequence."""
    frequency: str | None = None
    """Field that holds the allele frequency. By default it is the cohort's."""
    score: str | None = None
    """Field that `min_score` and `max_score` apply to."""
    min_score: float | None = None
    """Lowest score that enters the mask."""
    max_score: float | None = None
    """Highest score that enters the mask."""
    where: dict[str, Annotated[Bounds | list[str], BeforeValidator(_wanted)]] = {}
    """For each field, a value, a list of values, or bounds like `{min: 20}`."""

    @model_validator(mode="after")
    def _score_has_threshold(self) -> Self:
        if (self.score is None) != (self.min_score is None and self.max_score is None):
            raise ValueError("give `score` together with `min_score` or `max_score`")
        return self


class Mask(Conditions):
    max_maf: CutOffs = None  # type: ignore[assignment]
    """Highest minor allele frequency, or a list of them and `singleton`, each of which makes a
    mask. By default 0.01, or 0.05 with fewer than 250 people or recessive inheritance."""
    any_of: list[Conditions] = Field(default=[], max_length=MAX_MASKS)
    """Further sets of the conditions above, of which a site must meet one."""
    max_mac: int | None = Field(default=None, ge=1)
    """Most copies of the minor allele in the cohort. 1 takes singletons."""
    inheritance: Literal["additive", "recessive"] = "additive"
    """`additive`, or `recessive` to count only people with no unaffected copy of the gene."""


def named_fields(masks: dict[str, dict[str, Any]]) -> dict[str, str]:
    """The fields that dumped masks use, each with a mask that uses it."""
    return {
        field: name
        for name, mask in masks.items()
        for part in [mask, *mask["any_of"]]
        for field in filter(None, [part["frequency"], part["score"], *part["where"]])
    }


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
