"""The files that describe a study's sites, and the fields that its masks take from each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.annotation_files import AnnotationFile, open_annotation_file
from readtrend.formats.annotations import Layout
from readtrend.formats.contigs import match_contigs, plain_name
from readtrend.formats.problems import Problems
from readtrend.formats.text import some
from readtrend.formats.vcf import read_header
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.config.variants import named_fields
from readtrend.variants.entries import Field
from readtrend.variants.fields import find_field
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.look_up import look_up

OWN_VCF = ""
"""The source that is the study's `sites` or `allele_depths`."""


@dataclass
class Sources:
    """Each has the name that `annotations` gives it, or is `OWN_VCF`."""

    config: Config
    model: GeneModel

    @cached_property
    def files(self) -> list[tuple[str, AnnotationFile]]:
        """Those under `annotations`, in order, each after its source."""
        given = self.config.annotations
        if not all(given) or not all(given.values()):
            raise InputError("Give each entry of `annotations` a name and at least one file.")
        return [(name, open_annotation_file(path)) for name in given for path in given[name]]

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        vcfs = self.config.vcfs
        layouts = {OWN_VCF: Layout.of_vcf(read_header(*vcfs))} if vcfs else {}
        for name, file in self.files:
            # gnomAD's files of X and Y have some fields that the others lack.
            first = layouts.get(name, file.layout)
            layouts[name] = replace(first, fields=first.fields | file.layout.fields)
        return layouts

    @cached_property
    def annotators(self) -> list[str]:
        """Those that give consequences. gnomAD's `vep` would give them for known alleles only."""
        others = [
            name
            for name, layout in self.layouts.items()
            if name != OWN_VCF and layout.key_for("terms") and layout.nested != "vep"
        ]
        return [OWN_VCF, *others] if self.model.annotation else others

    @cached_property
    def consequences(self) -> list[str]:
        """Where they come from, in words and in order."""
        if self.model.labels:
            return ["the group file"]
        annotators = [name or f"INFO/{self.model.annotation}" for name in self.annotators]
        is_modelled = self.config.reference and len(self.model.coding)
        return [*annotators, "the gene model"] if is_modelled else annotators

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Those that masks use, by the names that they give them."""
        masks = {name: mask.model_dump() for name, mask in self.config.masks.items()}
        fields, problems = {}, Problems()
        for label, name in named_fields(masks).items():
            try:
                fields[label] = find_field(label, self.layouts)
            except InputError as error:
                problems.append(f"The mask {name} needs {error}")
        problems.raise_any()
        return fields

    @cached_property
    def frequencies(self) -> list[str]:
        """The names of the fields in which an allele with no value counts as rare."""
        parts = (part for mask in self.config.masks.values() for part in [mask, *mask.any_of])
        return sorted({part.frequency for part in parts if part.frequency})

    def fields_of(self, source: str) -> list[Field]:
        return list(dict.fromkeys(each for each in self.fields.values() if each.source == source))

    def shared_columns(self, source: str) -> list[str]:
        """Those that hold for an allele in any gene: frequencies, and a VCF's own INFO fields."""
        frequencies = [self.fields[label] for label in self.frequencies]
        return [
            each.column
            for each in self.fields_of(source)
            if each in frequencies or (self.layouts[source].nested and not each.nested)
        ]

    def look_up(self, number: int, fields: Iterable[Field], alleles: pd.DataFrame) -> pd.DataFrame:
        """The entries of one of the `files`, with those of the fields that are its source's."""
        name, file = self.files[number]
        wanted = [each for each in dict.fromkeys(fields) if each.source == name]
        present = [each for each in wanted if file.layout.has(each.name, each.nested)]
        by_transcript = name in self.annotators and bool(file.layout.nested)
        build, reference = self.model.build, self.config.reference
        entries = look_up(file, alleles, present, by_transcript, build, reference)
        return entries.assign(**{each.column: "" for each in wanted if each not in present})

    def uncovered(
        self, label: str, contigs: "pd.Series[str]", found: Sequence[pd.DataFrame]
    ) -> list[str]:
        """The contigs on which no file gives a frequency, so that lacking one is not being rare.

        A numbered chromosome or X among them is a file forgotten. `found` has each file's entries.
        """
        field, wanted = self.fields[label], list(contigs.unique())
        covered = [
            contig
            for (name, file), entries in zip(self.files, found, strict=True)
            if name == field.source and file.layout.has(field.name, field.nested)
            for contig in entries.attrs["contigs"]
        ]
        known = wanted if field.source == OWN_VCF else match_contigs(wanted, covered)
        lacking = [contig for contig in wanted if contig not in known]
        if main := [contig for contig in lacking if re.fullmatch(r"\d+|X", plain_name(contig))]:
            raise InputError(
                f"A mask would take every allele on {some(main)} for rare: no file with {label} "
                "has a record there. List the missing files, or leave those genes out. If none "
                "of their alleles is known, add a row for each such chromosome."
            )
        return lacking
