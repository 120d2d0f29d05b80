"""The one definition of the config. Validation, defaults and the reference all come from it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from readtrend.errors import InputError
from readtrend.inputs.text import locate, read_text, suggest

MAX_MASKS = 100


def _absolute(path: Path, info: ValidationInfo) -> Path:
    return locate(path, info.context or Path()).absolute()


def _as_list(value: object) -> object:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


def _mask_name(name: str) -> str:
    if not name or "," in name or not name.isprintable():
        raise ValueError("a mask's name must be printable text without commas")
    return name


File = Annotated[Path, AfterValidator(_absolute)]
Names = Annotated[list[str], BeforeValidator(_as_list)]
MaskName = Annotated[str, AfterValidator(_mask_name)]
OddsRatio = Annotated[float, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        validate_default=True,
        use_attribute_docstrings=True,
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

    def input_files(self) -> list[Path]:
        """Every file that is named here or in a section below."""
        files = [value for key, value in self if isinstance(value, Path) and key != "outdir"]
        sections = [value for _, value in self if isinstance(value, Section)]
        return files + [file for section in sections for file in section.input_files()]


class Columns(Section):
    sample: str | None = None
    """Column of ids. By default `sample`, `sample_id`, `IID`, `IND_ID` or `id`."""
    status: str | None = None
    """Column of status. By default `status`, `phenotype`, `pheno`, `PHENO1` or `disease`."""
    alignment: str | None = None
    """Column of BAM or CRAM paths. By default `alignment`, `bam` or `cram`."""
    batch: str | None = None
    """Column of sequencing batches. By default `batch`, if there is one."""
    sex: str | None = None
    """Column of sexes. By default `sex` or `gender`, if there is one."""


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


class ReadFilters(Section):
    min_mapping_quality: int = Field(default=20, ge=0, le=255)
    """Reads with a lower mapping quality are not counted."""
    min_base_quality: int = Field(default=20, ge=0, le=93)
    """Bases with a lower quality are not counted."""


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


class Config(Section):
    samples: File = Field(examples=["samples.tsv"])
    """Sample sheet: `sample`, `status`, `alignment`; optionally `batch`, `sex`, covariates."""
    genes: File | None = Field(default=None, examples=["genes.gtf.gz"])
    """GTF, GFF3, refFlat, or BED with gene names in column 4. Required, except with `groups`."""
    reference: File | None = Field(default=None, examples=["genome.fa"])
    """Indexed FASTA, plain or bgzipped. Required with alignments."""
    sites: File | None = None
    """VCF or BCF of the sites to test. Without it, sites are discovered from the reads."""
    allele_depths: File | None = None
    """Instead of alignments: a VCF or BCF with FORMAT/AD. Its records are the sites."""
    outdir: File = Path("results")
    """Folder for the results."""
    model: Literal["robust", "published"] = "robust"
    """`robust`, or `published` to reproduce the paper, which is not calibrated on real reads."""
    covariates: Names = Field(default=[], max_length=100)
    """Columns to adjust for. A column of words is categorical."""
    categorical: Names = []
    """Those of the covariates whose numbers stand for categories."""
    covariate_file: File | None = None
    """Table of ids and covariates, if they are not in the sample sheet."""
    columns: Columns = Columns()
    """Which column of the sample sheet is which, where its name is not a usual one."""
    masks: dict[MaskName, Mask] = Field(default={}, max_length=MAX_MASKS)
    """Sets of sites to test in each gene, by name. By default `lof`, `lof_missense` and the
    negative control `synonymous` where consequences are known, and otherwise `rare`."""
    groups: Groups = Groups()
    """regenie or SAIGE files that say which variants belong to which gene."""
    noncoding_genes: bool = False
    """Also test the exons of genes that have no coding sequence."""
    keep_filtered: bool = False
    """Also use VCF records whose FILTER is neither `PASS` nor `.`."""
    reads: ReadFilters = ReadFilters()
    """Which reads and bases are counted."""
    ps4: Ps4 = Ps4()
    """The hypotheses behind each variant's PS4 evidence."""
    genes_per_job: Literal["auto"] | Annotated[int, Field(ge=1)] = "auto"
    """Genes in each job, or `auto`. It never changes the results."""
    export_vcf: bool = False
    """Write genotype posteriors to `posteriors.vcf.gz`."""
    seed: int = Field(default=1, ge=0, lt=2**32)
    """Seed of all random numbers."""

    @model_validator(mode="after")
    def _inputs_fit_together(self) -> Self:
        problems = {
            "`genes` is missing": not self.genes and not self.groups.given,
            "give `reference` (with alignments) or `allele_depths`": not self.reference
            and not self.allele_depths,
            "remove `sites`: the records of `allele_depths` are the sites": self.sites
            and self.allele_depths,
            "`model: published` takes no `covariates`: use `robust`": self.model == "published"
            and self.covariates,
            "list the columns of `covariate_file` to use under `covariates`": self.covariate_file
            and not self.covariates,
            "list every `categorical` column under `covariates` too": set(self.categorical)
            - set(self.covariates),
        }
        if any(problems.values()):
            raise ValueError("; ".join(text for text, found in problems.items() if found))
        return self

    @property
    def vcf(self) -> Path | None:
        """The file that lists the sites, unless they are to be discovered."""
        return self.allele_depths or self.sites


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
        case _ if parents == ["genes_per_job"]:
            return "genes_per_job should be `auto` or a whole number from 1 up."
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


SECTIONS: dict[str, type[Section]] = {
    "columns": Columns,
    "masks": Mask,
    "groups": Groups,
    "reads": ReadFilters,
    "ps4": Ps4,
}
_SECTION_OF = {key: name for name, section in SECTIONS.items() for key in section.model_fields}
