"""What the stages after the evidence share: one trait, and one shard of sites and masks."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd

from readtrend.arrays import Bools, Floats, Ints, Phase, Reads, take
from readtrend.association.analysis import Analysis
from readtrend.association.conditioning import REACH, imputed_dosage
from readtrend.association.inbreeding import goes_with_inbreeding
from readtrend.association.null_model import NullModel, fit_null_model
from readtrend.association.recessive import Recessive
from readtrend.association.scores import Sets
from readtrend.errors import InputError
from readtrend.files import load_table
from readtrend.formats.contigs import human_name
from readtrend.genotypes.evidence import Evidence
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.stored import StoredEvidence, StoredModel, load
from readtrend.pipeline.study.traits import Trait
from readtrend.variants.alleles import ALLELE
from readtrend.variants.annotated import read_annotated
from readtrend.variants.gene_model import GeneModel


class TraitFiles(NamedTuple):
    """The inputs of every such stage."""

    trait: Path
    people: Path
    read_model: Path
    genes: Path
    sites: Path
    matrices: Path
    evidence: Path
    known: Path | None
    """The evidence of the variants of `condition_on`."""

    def by_shard(self) -> list[Self]:
        """For a rule that lists the files of all shards."""
        shards = zip(*cast(Any, (self.sites, self.matrices, self.evidence)), strict=True)
        return [self._replace(sites=s, matrices=m, evidence=e) for s, m, e in shards]


class TraitModel:
    """A trait of the kept people, and its null model."""

    def __init__(self, config: Config, trait: Path, people: Path, read_model: Path) -> None:
        self.stored, self.trait = load(StoredModel, read_model), Trait.read(trait)
        self.method, self._seed = self.stored.method(config), config.seed
        found = load_table(people).drop(columns=["sample", "excluded"])
        self.people = self.trait.people.join(found).iloc[self.stored.columns]
        if self.people["value"].nunique() < 2:
            raise InputError(
                f"The checks on people leave nobody to compare for {self.trait.label}. "
                "Remove that trait, or keep more people by the settings under `people`."
            )
        self.null = self.adjusted_for([])

    def adjusted_for(self, further: list[Floats]) -> NullModel:
        """Regress the trait on the user's covariates, ancestry, and any further ones."""
        covariates = self.people.filter(regex=r"^(covariate:|pc\d+$)").to_numpy(float)
        model = self.stored.read_model
        return fit_null_model(
            self.people["value"].to_numpy(float),
            np.column_stack([covariates, *further]),
            model.stratum,
            model.batch[model.group],
            binary=self.trait.binary,
            seed=self._seed,
        )

    @cached_property
    def goes_with_inbreeding(self) -> bool:
        return goes_with_inbreeding(self.people["inbreeding"].to_numpy(float), self.null)


class Part(NamedTuple):
    """Some genes of a shard that share a null model."""

    analysis: Analysis
    rows: Ints
    """The place of each of its sites in the shard's table."""
    genes: pd.Index
    gene: Ints
    """Each site's place among `genes`."""
    conditioned_on: str


class TraitShard:
    """A shard's sites, ready to be tested against a trait."""

    def __init__(self, config: Config, files: TraitFiles) -> None:
        self.files, self.model = files, TraitModel(config, *files[:3])
        self.masks = read_annotated(files.sites, [])[1]
        columns = ["gene", "weight", *(f"mask:{name}" for name in self.masks)]
        self.sites = read_annotated(files.sites, columns)[0]
        self.rows, self.evidence = load(StoredEvidence, files.evidence)

    @cached_property
    def members(self) -> dict[str, Bools]:
        """For each mask, which rows of the table of sites are in it."""
        members = {name: np.zeros(len(self.sites), dtype=bool) for name in self.masks}
        for name, mask in self.masks.items():
            caps = self.sites[f"mask:{name}"].to_numpy(float)[self.rows]
            members[name][self.rows] = self.evidence.rare_enough(caps, mask.max_mac)
        return members

    def parts(self, wanted: Bools | None = None) -> Iterator[Part]:
        """The evidence of the `wanted` rows, cut by the known variants near each gene."""
        here = np.ones(len(self.rows), dtype=bool) if wanted is None else wanted[self.rows]
        near, known = self._near
        for number in np.unique(near[here]) if here.any() else [0]:
            chosen, names = here & (near == number), known[number]
            dosages = [self._known_dosages[name] for name in names.split(", ") if name]
            null = self.model.adjusted_for(dosages) if dosages else self.model.null
            evidence = self.evidence if chosen.all() else self.evidence.of_sites(chosen)
            codes, genes = pd.factorize(self.sites["gene"].iloc[self.rows[chosen]])
            yield self._part(evidence, null, self.rows[chosen], codes, genes, names)

    def sets(self, part: Part, mask: str) -> Sets:
        """The mask's sites in each of the part's genes."""
        return Sets.of(part.gene, self.members[mask][part.rows], len(part.genes))

    def analysis(self, part: Part, mask: str) -> Analysis:
        """The part's, under the mask's inheritance."""
        if self.masks[mask].inheritance != "recessive":
            return part.analysis
        place = np.full(len(self.sites), -1)
        place[part.rows] = np.arange(len(part.rows))
        site, other = place[self._phase.site], place[self._phase.other_site]
        phase = take(self._phase._replace(site=site, other_site=other), (site >= 0) & (other >= 0))
        return Recessive.of(part.analysis, phase)

    @cached_property
    def matrices(self) -> MatrixFile:
        """Of the kept people."""
        return MatrixFile(self.files.matrices, people=self.model.stored.columns)

    @cached_property
    def matrices_of_trait(self) -> MatrixFile:
        """Of those who have the trait."""
        return MatrixFile(self.files.matrices, self.model.stored.columns[self.model.null.present])

    @cached_property
    def _phase(self) -> Phase:
        return self.matrices.phase()

    def _part(
        self, evidence: Evidence, null: NullModel, rows: Ints, gene: Ints, genes: pd.Index, on: str
    ) -> Part:
        def read(sites: Ints) -> Reads:
            return self.matrices.reads(rows[sites])

        known = self._is_known[rows] if on else False
        analysis = Analysis(self.model.method, evidence, null, read, known=known)
        return Part(analysis, rows, genes, gene, on)

    @cached_property
    def _is_known(self) -> Bools:
        tables = (
            load_table(self.files.sites, [*ALLELE]),
            GeneModel.read(self.files.genes).conditions,
        )
        sites, known = (pd.MultiIndex.from_frame(table[[*ALLELE]]) for table in tables)
        return np.asarray(sites.isin(known))

    @cached_property
    def _known_dosages(self) -> dict[str, Floats]:
        """On X the sexes differ in effect and in sensitivity, so each gets a column."""
        assert self.files.known
        rows, evidence = load(StoredEvidence, self.files.known)
        known, dosages = GeneModel.read(self.files.genes).conditions.iloc[rows], {}
        male = self.model.people["sex"].to_numpy() == "male"
        for k, (name, chrom) in enumerate(known[["name", "chrom"]].to_numpy()):
            parts = np.column_stack([male, ~male]) if human_name(chrom) == "X" else 1
            dosages[name] = imputed_dosage(evidence, k, self.model.null)[:, None] * parts
        return dosages

    @cached_property
    def _near(self) -> tuple[Ints, list[str]]:
        """Each site's place among the lists of known variants near a gene. The first is empty."""
        if not self.files.known:
            return np.zeros(len(self.rows), dtype=int), [""]
        model = GeneModel.read(self.files.genes)
        pairs = model.genes[["gene", "chrom", "start", "end"]].merge(
            model.conditions[["name", "chrom", "pos"]]
        )
        near = pairs["pos"].between(pairs["start"] - REACH, pairs["end"] + REACH)
        of_gene = dict(pairs[near].groupby("gene")["name"].agg(", ".join))
        place, lists = pd.factorize(self.sites["gene"].iloc[self.rows].map(of_gene), sort=True)
        return place + 1, ["", *lists]
