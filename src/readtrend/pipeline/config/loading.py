"""Read a config file, and explain what is wrong with it."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from readtrend.errors import InputError
from readtrend.formats.text import read_text, suggest
from readtrend.pipeline.config.schema import SECTIONS, Config

_SECTION_OF = {key: name for name, section in SECTIONS.items() for key in section.model_fields}


class _TextLoader(yaml.BaseLoader):
    """Leaves values as text for the model to convert, so that names like 007 and NO survive."""

    def construct_scalar(self, node: Any) -> Any:
        blank = not node.style and node.value in ("", "~", "null", "Null", "NULL")
        return None if blank else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(key.value)
        return {**mapping.pop("<<", {}), **mapping}


def load_config(path: Path) -> Config:
    """Read a YAML config. Its paths are taken from its own folder and made absolute."""
    return validate_config(read_settings(path), path)


def read_settings(path: Path) -> Any:
    """What a YAML file says, not yet validated."""
    try:
        return yaml.load(read_text(path, max_megabytes=1), _TextLoader)
    except (yaml.YAMLError, RecursionError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: "
            f"{getattr(error, 'problem', error)}. "
            "Write each setting once, as `key: value`, and indent with spaces."
        ) from None


def validate_config(given: Any, source: Path) -> Config:
    """The config made of the settings in the file `source`."""
    try:
        return Config.model_validate(given, context=source.parent)
    except ValidationError as error:
        problems = dict.fromkeys(f"{source}: {_explain(found)}" for found in error.errors())
        raise InputError(*problems) from None


def _explain(error: ErrorDetails) -> str:
    *parents, name = [str(part) for part in error["loc"]] or [""]
    key = ".".join([*parents, name])
    match error["type"]:
        case "extra_forbidden" if name.isdecimal():
            return f"a comma cuts a number before '{name}'. Use a decimal point."
        case "extra_forbidden" if "any_of" in parents and name in SECTIONS["masks"].model_fields:
            return f"unknown key '{key}'. It holds for a whole mask: put it beside `any_of`."
        case "extra_forbidden" if not parents and name in _SECTION_OF:
            return f"unknown key '{key}'. It belongs under `{_SECTION_OF[name]}`."
        case "extra_forbidden":
            section = SECTIONS[parents[0]] if parents else Config
            return f"unknown key '{key}'. {suggest(name, section.model_fields)}"
        case "missing":
            return f"`{key}` is missing."
        case "value_error":
            return f"{key}{key and ': '}{error['ctx']['error']}."
        case "path_type":
            return f"{key} should be the path of one file. If you have several, join them."
        case "float_parsing":
            return f"{key} should be a number like 0.05, not '{error['input']:.80}'."
        case "model_type" | "dict_type":
            return f"{key or 'the file'} should hold `key: value` pairs."
    given = f", not '{error['input']:.80}'" if isinstance(error["input"], str) else ""
    return f"{key}: {error['msg']}{given}."
