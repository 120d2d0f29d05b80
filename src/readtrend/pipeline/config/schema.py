"""The keys of the config. Validation, defaults and the reference all come from them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from readtrend.counts.header import Filters
from readtrend.pipeline.config.section import File, Files, Names, Section, expecting
from readtrend.pipeline.config.variants import MAX_MASKS, Groups, Mask, MaskName

OddsRatio = Annotated[float, Field(gt=0)]
Components = Annotated[
    Literal["auto"] | Annotated[int, Field(ge=0, le=50)],
    expecting("`auto` or a whole number from 0 to 50"),
]
JobSize = Annotated[
    Literal["auto"] | Annotated[int, Field(ge=1)], expecting("`auto` or a whole number from 1 up")
]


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


class People(Section):
    ancestry: Components = "auto"
    """Components of ancestry to adjust for: `auto`, or a number. 0 adjusts for none."""
    relatives: Literal["drop", "keep"] = "drop"
    """`drop` leaves no duplicate and no pair of second degree or closer; `keep` only lists them."""
    max_contamination: float = Field(default=0.1, gt=0, le=1)
    """People with a larger share of reads from somebody else are left out."""
    exclude: File | None = None
    """File of ids to leave out, one on each line."""


class ReadFilters(Section):
    min_mapping_quality: int = Field(default=20, ge=0, le=255)
    """Reads with a lower mapping quality are not counted."""
    min_base_quality: int = Field(default=20, ge=0, le=93)
    """Bases with a lower quality are not counted."""
    keep_duplicates: bool = False
    """Also count reads that are marked as duplicates, as those of amplicons all are."""
    keep_improper_pairs: bool = False
    """Also count paired reads that are not in a proper pair."""
    check_sample_names: bool = True
    """Refuse a file whose SM tag is another row's id, or differs from the person's other files'."""
    check_aligners: bool = True
    """If the files name several aligners, leave out the sites that those would see differently."""

    @property
    def filters(self) -> Filters:
        return Filters(*(getattr(self, name) for name in Filters._fields))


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
    sites: Files = []
    """VCF or BCF of the sites to test, or a list. Without it, sites are found in the reads."""
    allele_depths: Files = []
    """Instead of alignments: a VCF or BCF with FORMAT/AD, or a list. Its records are the sites."""
    outdir: File = Path("results")
    """Folder for the results."""
    model: Literal["robust", "published"] = "robust"
    """`robust`, or `published` to reproduce the paper, which is not calibrated on real reads."""
    covariates: Names = Field(default=[], max_length=100)
    """Columns to adjust for. A column of words is categorical."""
    categorical: Names = []
    """Those of the covariates and traits whose numbers stand for categories."""
    quantitative: Names = []
    """Those of the traits whose few whole numbers are a scale or a count."""
    covariate_file: File | None = None
    """Table of ids with covariates or traits, if they are not in the sample sheet."""
    columns: Columns = Columns()
    """Which column of the sample sheet is which, where its name is not a usual one."""
    traits: Names = Field(default=[], max_length=1000)
    """Further columns to test, of the sheet or the covariate file: binary or quantitative."""
    people: People = People()
    """What is done about ancestry, relatives and contamination."""
    masks: dict[MaskName, Mask] = Field(default={}, max_length=MAX_MASKS)
    """Sets of sites to test in each gene, by name. By default `lof`, `lof_missense` and the
    negative control `synonymous` where consequences are known, and otherwise `rare`."""
    groups: Groups = Groups()
    """regenie or SAIGE files that say which variants belong to which gene."""
    annotations: dict[str, Files] = {}
    """Files of variant annotations by name, as their makers publish them. A field is NAME.FIELD."""
    exclude_sites: File | None = None
    """BED or VCF of sites to leave out."""
    gene_sets: File | None = None
    """GMT file of sets of genes, each of which is tested as a whole."""
    condition_on: Names = Field(default=[], max_length=1000)
    """Variants, as `chrom:pos:ref:alt`, to adjust the tests of nearby genes for."""
    noncoding_genes: bool = False
    """Also test the exons of genes that have no coding sequence."""
    keep_filtered: bool = False
    """Also use VCF records whose FILTER is neither `PASS` nor `.`."""
    reads: ReadFilters = ReadFilters()
    """Which reads and bases are counted."""
    ps4: Ps4 = Ps4()
    """The hypotheses behind each variant's PS4 evidence."""
    genes_per_job: JobSize = "auto"
    """Genes in each job, or `auto`. It never changes the results."""
    export_vcf: bool = False
    """Write genotype posteriors to `posteriors.vcf.gz`."""
    export_summary: bool = False
    """Write `study.summary`, which `readtrend meta` combines with those of other studies."""
    seed: int = Field(default=1, ge=0, lt=2**32)
    """Seed of all random numbers."""

    @model_validator(mode="after")
    def _inputs_fit_together(self) -> Self:
        recessive = any(mask.inheritance == "recessive" for mask in self.masks.values())
        beyond_the_paper = {
            "`covariates`": self.covariates,
            "`traits`": self.traits,
            "`condition_on`": self.condition_on,
            "recessive mask": recessive,
        }
        unknown = " or ".join(name for name, given in beyond_the_paper.items() if given)
        problems = {
            "`genes` is missing": not self.genes and not self.groups.given,
            "give `reference` (with alignments) or `allele_depths`": not self.reference
            and not self.allele_depths,
            "remove `sites`: the records of `allele_depths` are the sites": self.sites
            and self.allele_depths,
            f"`model: published` takes no {unknown}: use `robust`": self.model == "published"
            and unknown,
            "list the columns of `covariate_file` to use under `covariates`": self.covariate_file
            and not self.covariates + self.traits,
            "list every `categorical` column under `covariates` or `traits` too": (
                set(self.categorical) - {*self.covariates, *self.traits}
            ),
            "list every `quantitative` column under `traits` too, and not under `categorical`": (
                set(self.quantitative) - (set(self.traits) - set(self.categorical))
            ),
        }
        if any(problems.values()):
            raise ValueError("; ".join(text for text, found in problems.items() if found))
        return self

    @property
    def vcfs(self) -> list[Path]:
        """The files that list the sites, unless they are to be discovered."""
        return self.allele_depths or self.sites

    def named_files(self) -> dict[str, list[Path]]:
        """The input files under each key."""
        return {key: _files_in(value) for key, value in self if key != "outdir"}

    def input_files(self) -> list[Path]:
        return _files_in(self.named_files())


SECTIONS: dict[str, type[Section]] = {
    "columns": Columns,
    "people": People,
    "masks": Mask,
    "groups": Groups,
    "reads": ReadFilters,
    "ps4": Ps4,
}


def _files_in(value: object) -> list[Path]:
    if isinstance(value, Section | dict):
        value = list(dict(value).values())
    if isinstance(value, list):
        return [file for item in value for file in _files_in(item)]
    return [value] if isinstance(value, Path) else []
