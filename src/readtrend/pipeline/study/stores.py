"""Find where each person's counts come from: a listed store, an earlier run, or alignments."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from readtrend.counts.container import DamagedStore, read_blocks, read_header
from readtrend.counts.header import (
    COUNTING,
    LACKING,
    Filters,
    Header,
    describe,
    fingerprint,
    is_store,
)
from readtrend.counts.layout import Stretch, by_contig, layout_digest, read_layout, shared
from readtrend.counts.reference import checksums
from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs
from readtrend.formats.reference import open_reference
from readtrend.formats.text import some
from readtrend.pipeline.config.schema import Config
from readtrend.variants.gene_model import GeneModel

SHOWN_PATHS = 20


class Source(NamedTuple):
    files: list[Path]
    """As the sheet lists them."""
    header: Header
    """As it will be in the person's store for this study."""
    store: Path | None = None
    ready: bool = False
    """Whether `store` has the study's targets. If not, it is cut to them."""
    covered: float = 1
    """The share of the targets that `store` has."""
    why: str = ""
    """How earlier counts differ, if there are some that cannot be used."""

    @property
    def inputs(self) -> list[Path]:
        return [self.store] if self.store else self.files


class StoreFinder:
    """Knows the stores in a results folder, and which stores fit the study."""

    def __init__(self, config: Config, layout: Sequence[Stretch]) -> None:
        assert config.reference
        self._reference, self._filters = config.reference, config.reads.filters
        self._targets, self._layout = by_contig(layout), layout_digest(layout)
        with open_reference(self._reference) as fasta:
            self._checksums = checksums(fasta, layout)
        self._compared = {self._layout: (1.0, self._checksums)}
        counts = config.outdir / "work" / "counts"
        self._folder = counts / _name([self._layout, self._filters, self._checksums])
        self._earlier = sorted({*counts.glob("?" * len(self._folder.name))} - {self._folder})
        self._version_1 = _Version1Run(config.outdir / "work", self._reference)

    def path(self, sample: str) -> Path:
        """Where the person's store belongs. Other settings have another folder."""
        name = _name(sample)
        return self._folder / name[:2] / f"{name}.counts"

    def sources(
        self, files: Mapping[str, Sequence[str]], damaged: Collection[Path] = ()
    ) -> tuple[dict[str, Source], list[str]]:
        """Each person's source, and the problems of those who have none."""
        sources, files_with = {}, dict[str, list[Path]]()
        for sample, names in files.items():
            paths = [Path(name) for name in names]
            try:
                sources[sample] = self._source(sample, paths, damaged)
            except InputError as error:
                files_with.setdefault(str(error).replace(str(paths[0]), "", 1), []).append(paths[0])
        return sources, [some(paths, SHOWN_PATHS) + text for text, paths in files_with.items()]

    def _source(self, sample: str, files: list[Path], damaged: Collection[Path]) -> Source:
        if len(files) > 1 and any(map(is_store, files)):
            raise InputError(f"{files[0]}: A store must be a person's only file. List one.")
        found = Source(files, Header(sample, [], self._filters, self._checksums))
        if is_store(files[0]) and files[0].is_file():
            found = self._judge(files, read_header(files[0]), files[0])
            if found.why:
                raise InputError(f"{files[0]}: Counted {found.why}. Use the same, or count again.")
            if found.ready:
                return found
        listed = describe(files)
        found = found._replace(header=replace(found.header, sample=sample, files=listed))
        why = ""
        for header, store in self._counted_before(sample):
            if store not in damaged and not (why := self.difference(listed, header, store)):
                return self._judge(files, header, store)
        if why and not found.store and not all(path.exists() for path in files):
            raise InputError(
                f"{files[0]}: Not found, and the earlier counts were made {why}. Restore the file "
                "or the settings. With the earlier settings, `readtrend count` writes the counts "
                "to files that any study can list."
            )
        return found._replace(why="" if found.store else why)

    def difference(self, files: list[tuple[str, str]], header: Header, store: Path) -> str:
        """Why a store does not stand for these files, as a phrase after "counted", or ""."""
        found = self._judge([], header, store)
        if not _same_files(files, header.files):
            return "from other files"
        return found.why or ("over other genes" if found.covered < 1 else "")

    def _counted_before(self, sample: str) -> Iterator[tuple[Header, Path]]:
        name = self.path(sample).relative_to(self._folder)
        for folder in [self._folder, *self._earlier]:
            with suppress(DamagedStore, OSError):
                yield read_header(folder / name), folder / name
        yield from self._version_1.stores(sample)

    def _judge(self, files: list[Path], header: Header, store: Path) -> Source:
        if header.layout not in self._compared:
            blocks = read_blocks(store) if header.layout else self._version_1.layout()
            self._compared[header.layout] = self._compare(blocks)
        covered, expected = self._compared[header.layout]
        differences = [
            f"with {name}: {json.dumps(theirs)}, not {json.dumps(ours)}"
            for name, theirs, ours in zip(
                Filters._fields, header.filters, self._filters, strict=True
            )
            if theirs != ours
        ]
        if header.layout:
            other = [name for name in expected if header.reference[name] != expected[name]]
        else:
            other = [] if self._version_1.same_reference else ["the file"]
        if other or not expected:
            what = f"{some(other, 3)} differs" if other else "it has none of the genes' contigs"
            differences.append(f"on another reference than {self._reference} ({what})")
        if header.counting > COUNTING:
            differences.append(f"by a later readtrend (counting version {header.counting})")
        ready = header.layout == self._layout
        header = replace(header, reference=self._checksums)
        return Source(files, header, store, ready, covered, " and ".join(differences))

    def _compare(self, blocks: Sequence[Stretch]) -> tuple[float, dict[str, str]]:
        """The share of the targets in these blocks, and the checksums that their store needs."""
        theirs = by_contig(blocks)
        names = {name: ours for ours, name in match_contigs(self._targets, theirs).items()}
        common = [shared(self._targets[ours], theirs[name]) for name, ours in names.items()]
        bases = sum(np.diff(targets).sum() for targets in self._targets.values())
        with open_reference(self._reference) as fasta:
            found = checksums(fasta, [Stretch(names[name], theirs[name]) for name in names])
        covered = sum((ends - starts).sum() for starts, ends in common) / bases
        return float(covered), {name: found[ours] for name, ours in names.items()}


class _Version1Run:
    """Stores of version 1 have no header. The plan of their run says what it would."""

    def __init__(self, work: Path, reference: Path) -> None:
        self._work, self._plan = work, {}
        with suppress(OSError, ValueError):
            self._plan = json.loads((work / "plan" / "plan.json").read_bytes())
        self.same_reference = bool(self._plan.get("stores")) and fingerprint(reference).startswith(
            self._fingerprint(self._plan["config"]["reference"])
        )

    def layout(self) -> list[Stretch]:
        return read_layout(self._work / "plan" / "targets.bed")

    def stores(self, sample: str) -> Iterator[tuple[Header, Path]]:
        name = self._plan.get("stores", {}).get(sample)
        if name and (store := self._work / "counts" / name).exists():
            files = [(Path(f).name, self._fingerprint(f)) for f in self._plan["alignments"][sample]]
            filters = Filters(**self._plan["config"]["reads"])
            yield Header(sample, sorted(files), filters, {}, counting=1), store

    def _fingerprint(self, path: str) -> str:
        """Of a large file, only the size was kept, with a time that copying changes."""
        return str(self._plan["fingerprints"][path].partition(", modified")[0])


def layout_of(genes: GeneModel) -> list[Stretch]:
    """The blocks of the study's stores."""
    with TemporaryDirectory() as scratch:
        genes.write_targets(Path(scratch, "targets.bed"))
        return read_layout(Path(scratch, "targets.bed"))


def about_sources(sources: Collection[Source], counts: Path) -> Iterator[str]:
    """What the user should know of where the counts come from."""
    for why, people in Counter(source.why for source in sources if source.why).items():
        yield f"To be counted again: {people:,} people, who were counted {why}"
    if partial := [source.covered for source in sources if source.covered < 1]:
        yield (
            f"Stores over other targets: {len(partial):,}, with as little as {min(partial):.1%} "
            "of the genes' bases. Elsewhere these people have no reads"
        )
    for version, people in Counter(source.header.counting for source in sources).items():
        if version < COUNTING:
            yield (
                f"Counts of version {version}, which {LACKING[version]}: {people:,} people. "
                f"If the sheet lists everybody's alignments, and you still have them, delete "
                f"{counts} to count again"
            )


def _same_files(now: list[tuple[str, str]], then: list[tuple[str, str]]) -> bool:
    """A file that is there is known by its content, and one that is gone by its name."""
    return len(now) == len(then) and all(
        any(content.startswith(was) if content else name == called for called, was in then)
        for name, content in now
    )


def _name(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]
