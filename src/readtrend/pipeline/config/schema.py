"""The keys of the config. Validation, defaults and the reference all come from them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from readtrend.pipeline.config.people import People
from readtrend.pipeline.config.ps4 import Ps4
from readtrend.pipeline.config.reads import ReadFilters
from readtrend.pipeline.config.section import File, Files, Names, Section
from readtrend.pipeline.config.sheet import Columns
from readtrend.pipeline.config.variants import MAX_MASKS, Groups, Mask, MaskName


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
    genes_per_job: Literal["auto"] | Annotated[int, Field(ge=1)] = "auto"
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


SECTIONS: dict[str, type[Section]] = {
    "columns": Columns,
    "people": People,
    "masks": Mask,
    "groups": Groups,
    "reads": ReadFilters,
    "ps4": Ps4,
}
