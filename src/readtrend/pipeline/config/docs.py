"""The commented config and its reference, both written from the config's definition."""

import textwrap
from collections.abc import Iterator

import yaml
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from readtrend.pipeline.config.schema import SECTIONS, Config

_MASK_EXAMPLES = """\
#   rare: {max_maf: 0.01}
#   lof: {max_maf: 0.01, consequences: [lof]}
#   damaging: {consequences: [missense], frequency: gnomAD_AF, score: CADD_PHRED, min_score: 20}"""

_INTRODUCTION = """\
# Config reference

A study is one YAML file; `readtrend init DIR` writes one to fill in. Only `samples`, `genes` and
either `reference` or `allele_depths` are required. Paths are relative to the file that names
them. An unknown or repeated key is an error. [Inputs](../docs/inputs.md) describes the files.

<!-- Written by: python -m readtrend.pipeline.config.docs > config/README.md -->

| key | default | meaning |
|---|---|---|
"""


def config_template() -> str:
    """A config to fill in. The optional keys are commented out, and show their defaults."""
    lines = ["# Paths are relative to this file. Remove the # before a key to set it."]
    for name, field in Config.model_fields.items():
        lines += [
            "",
            *textwrap.wrap(_meaning(field), 98, initial_indent="## ", subsequent_indent="## "),
        ]
        if field.examples or name == "outdir":
            lines.append(f"{name}: {(field.examples or [field.default])[0]}")
        elif name == "masks":
            lines += ["# masks:", _MASK_EXAMPLES]
        elif name in SECTIONS:
            lines.append(f"# {name}:")
            for key, inner in SECTIONS[name].model_fields.items():
                lines.append(f"#   {key}: {_default(inner)}".ljust(28) + f"  # {_meaning(inner)}")
        else:
            lines.append(f"# {name}: {_default(field)}".rstrip())
    return "\n".join(lines) + "\n"


def sheet_template() -> str:
    """A sample sheet to fill in."""
    return (
        "sample\tstatus\talignment\n"
        "patient1\tcase\tbams/patient1.bam\n"
        "control1\tcontrol\tbams/control1.bam\n"
    )


def config_reference() -> str:
    """A Markdown page with a row for every key."""
    rows = (f"| `{key}` | {_default(field)} | {_meaning(field)} |" for key, field in _all_fields())
    return _INTRODUCTION + "\n".join(rows)


def _all_fields() -> Iterator[tuple[str, FieldInfo]]:
    for name, field in Config.model_fields.items():
        yield name, field
        if name in SECTIONS:
            prefix = "masks.NAME" if name == "masks" else name
            yield from (
                (f"{prefix}.{k}", inner) for k, inner in SECTIONS[name].model_fields.items()
            )


def _meaning(field: FieldInfo) -> str:
    return " ".join(str(field.description).split())


def _default(field: FieldInfo) -> str:
    value = None if field.is_required() else to_jsonable_python(field.default)
    if value is None or isinstance(value, dict):
        return ""
    return yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]


if __name__ == "__main__":
    print(config_reference())
