"""The commented config and its reference, both written from the config's definition."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from itertools import pairwise

import yaml
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from readtrend.pipeline.config.schema import SECTIONS, Config
from readtrend.pipeline.config.section import Section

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
    for name, field, meaning in _keys(Config):
        lines += ["", *textwrap.wrap(meaning, 98, initial_indent="## ", subsequent_indent="## ")]
        if field.examples or name == "outdir":
            lines.append(f"{name}: {(field.examples or [field.default])[0]}")
        elif name == "masks":
            lines += ["# masks:", _MASK_EXAMPLES]
        elif name in SECTIONS:
            lines.append(f"# {name}:")
            for key, inner, about in _keys(SECTIONS[name]):
                lines.append(f"#   {key}: {_default(inner)}".ljust(28) + f"  # {about}")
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
    rows = []
    for name, field, meaning in _keys(Config):
        rows.append(f"| `{name}` | {_default(field)} | {meaning} |")
        prefix = "masks.NAME" if name == "masks" else name
        for key, inner, about in _keys(SECTIONS.get(name, Section)):
            rows.append(f"| `{prefix}.{key}` | {_default(inner)} | {about} |")
    return _INTRODUCTION + "\n".join(rows)


def _keys(section: type[Section]) -> Iterator[tuple[str, FieldInfo, str]]:
    """Each with its docstring. pydantic would parse the source for these at every start."""
    source = "".join(inspect.getsource(each) for each in section.mro() if issubclass(each, Section))
    meanings: dict[str, str] = {}
    for node in ast.parse(source).body:
        for pair in pairwise(ast.iter_child_nodes(node)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    meanings.setdefault(name, " ".join(text.split()))
    return ((name, field, meanings[name]) for name, field in section.model_fields.items())


def _default(field: FieldInfo) -> str:
    value = None if field.is_required() else to_jsonable_python(field.default)
    if value is None or isinstance(value, dict):
        return ""
    return yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]


if __name__ == "__main__":
    print(config_reference())
