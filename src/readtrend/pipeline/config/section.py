"""What the sections of the config share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

from readtrend.formats.text import locate


def _absolute(path: Path, info: ValidationInfo) -> Path:
    return locate(path, info.context or Path()).absolute()


def _as_list(value: object) -> object:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


def _one_or_several(value: object) -> object:
    return value if isinstance(value, list) else [value]


File = Annotated[Path, AfterValidator(_absolute)]
Files = Annotated[list[File], BeforeValidator(_one_or_several)]
Names = Annotated[list[str], BeforeValidator(_as_list)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        validate_default=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        known = cls.model_fields
        return {key: value for key, value in given.items() if value is not None or key not in known}


def expecting(allowed: str) -> WrapValidator:
    """Gives a union one message, in place of one for each of its members."""

    def validate(given: object, parse: Callable[[object], object]) -> object:
        try:
            return parse(given)
        except ValueError:
            raise ValueError(f"'{given!s:.80}' should be {allowed}") from None

    return WrapValidator(validate)
